_target_: textward.datamodules.TextDataModule
name: emotion
hub_id: dair-ai/emotion
hub_config: split
labels: [sadness, joy, love, anger, fear, surprise]

_target_: textward.datamodules.TextDataModule
name: imdb
hub_id: stanfordnlp/imdb
labels: [negative, positive]

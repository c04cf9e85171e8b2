_target_: textward.datamodules.TextDataModule
name: sst2
hub_id: stanfordnlp/sst2
labels: [negative, positive]
text_column: sentence
hub_test_split: validation  # the Hub hides the test labels

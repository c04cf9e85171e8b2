_target_: textward.datamodules.TextDataModule
name: amazon
hub_id: fancyzhx/amazon_polarity
labels: [negative, positive]
text_column: [title, content]

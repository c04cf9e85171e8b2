_target_: textward.datamodules.TextDataModule
name: yelp
hub_id: fancyzhx/yelp_polarity
labels: [negative, positive]
escaped_newlines: true

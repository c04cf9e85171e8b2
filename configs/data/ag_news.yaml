_target_: textward.datamodules.TextDataModule
name: ag_news
hub_id: fancyzhx/ag_news
labels: [World, Sports, Business, Sci/Tech]

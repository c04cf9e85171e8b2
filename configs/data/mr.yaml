_target_: textward.datamodules.TextDataModule
name: mr
hub_id: cornell-movie-review-data/rotten_tomatoes
labels: [negative, positive]

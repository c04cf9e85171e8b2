_target_: textward.datamodules.TextDataModule
name: file
manual: Name your files, as in data.train=train.csv data.test=test.csv.

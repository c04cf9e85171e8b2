_target_: textward.datamodules.TextDataModule
name: jigsaw
labels: [non-toxic, toxic]
text_column: comment_text
label_column: toxic
manual: >-
  Jigsaw needs a manual download. Get train.csv from Kaggle's Toxic Comment Classification Challenge,
  then add data.train=PATH.

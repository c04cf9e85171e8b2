_target_: textward.datamodules.TextDataModule
name: twitter
hub_id: tdavidson/hate_speech_offensive
labels: [neither, abusive]
text_column: tweet
label_column: class
label_values: {"0": abusive, "1": abusive, "2": neither}  # hate speech, offensive, neither

_target_: textward.lightning_modules.TransformerModule
name: distilbert/distilbert-base-uncased

_target_: textward.lightning_modules.TransformerModule
name: facebook/bart-base

_target_: textward.lightning_modules.TransformerModule
name: microsoft/deberta-v3-base

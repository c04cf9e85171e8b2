_target_: textward.lightning_modules.TransformerModule
name: FacebookAI/roberta-base

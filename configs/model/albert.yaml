_target_: textward.lightning_modules.TransformerModule
name: albert/albert-base-v2

_target_: textward.lightning_modules.RecurrentModule
bidirectional: false

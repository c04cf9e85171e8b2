# The TextDefense paper's LSTM: one bidirectional layer of 150.
_target_: textward.lightning_modules.RecurrentModule
hidden_size: 150
layers: 1

_target_: textward.lightning_modules.TransformerModule
name: google/bert_uncased_L-2_H-128_A-2
learning_rate: 3.0e-4

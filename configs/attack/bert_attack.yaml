name: bert_attack

about: >-
  How does defense.strength trade clean accuracy for robustness? Each model is attacked itself, with any WordNet synonym and,
  at the paper's size, under constraints=strict. This chooses a setting, so it is scored on validation data.

common:
  all: model=bilstm callbacks=none detector=none split=validation attack=guided constraints=recipe,strict
  toy: data=mr data.train_size=800 trainer.max_epochs=2 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03 model.pooling=sum samples=30 constraints=recipe
  small: data=imdb model.hidden_size=32 model.embedding_size=32 model.layers=1 trainer.max_epochs=2 samples=100 constraints=recipe
  paper: data=imdb,ag_news seed=0,1,2 samples=1000

grids:
  plain: defense=none
  online:
    all: defense=online defense.strength=0.1,0.3,1,3,10
    toy: defense.strength=0.3,3

labels: {data: Data, defense.strength: Strength}

measures:
  clean: {path: clean_accuracy, label: Clean, percent: true}
  held: {path: worst_case.accuracy_under_attack, label: Under attack, percent: true}
  success: {path: attacks.*.success_rate, label: Attack success, percent: true}

exhibits:
  curve:
    kind: lines
    title: Accuracy against the strength of online
    grids: [online]
    by: [data]
    x: defense.strength
    log_x: true
    series: constraints
    plots:
      Clean accuracy, %: [clean]
      Attack success, %: [success]
  strength:
    kind: means
    title: Accuracy by strength
    note: The row with no strength is the plain model. Clean accuracy is on all the texts, and the rest on a sample.
    by: [data, defense.strength]
    across: constraints
    once: [clean]
    measures: [clean, held, success]

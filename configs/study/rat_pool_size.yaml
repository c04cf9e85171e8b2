about: >-
  How many adversarial examples should be added to the training set? After Table III of the RAT paper: adversarial
  training alone, with no perturbation.

common:
  all: model=lstm callbacks=none detector=none attack=pwws victim=auto control=auto
  toy: data=mr data.train_size=800 seed=0,1 samples=30 clean_samples=100 trainer.max_epochs=2 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03
  small: data=imdb data.train_size=6000 model.max_length=200 trainer.max_epochs=4 seed=0,1 samples=300 clean_samples=5000
  paper: data=imdb trainer.max_epochs=100 model.decay=false seed=0,1,2 samples=1200

grids:
  plain: defense=none
  pools: defense=at defense.extra=0.05,0.1,0.15

labels: {model: Model, data: Data, defense.extra: Extra examples}

measures:
  clean: {path: clean_accuracy, label: Clean, percent: true}
  transfer: {path: transfer.pwws.accuracy, label: Transfer, percent: true}
  unattacked: {path: transfer.pwws.unattacked_accuracy, label: Unattacked, percent: true}
  control: {path: transfer.pwws.control_accuracy, label: Control, percent: true}
  reattack: {path: attacks.pwws.accuracy_under_attack, label: Re-attack, percent: true}

paper:
  model=lstm data=imdb defense=none: {clean: 87.616, transfer: 0}
  model=lstm data=imdb defense.extra=0.05: {clean: 87.024, transfer: 88.2}
  model=lstm data=imdb defense.extra=0.1: {clean: 86.100, transfer: 91.2}
  model=lstm data=imdb defense.extra=0.15: {clean: 85.992, transfer: 94.1}

exhibits:
  curves:
    kind: lines
    title: Accuracy against the size of the pool
    grids: [pools]
    by: [data, model]
    x: defense.extra
    plots:
      Clean accuracy, %: [clean]
      Accuracy under pwws, %: [transfer, control, reattack]
  pool_size:
    kind: means
    title: Accuracy by the size of the pool (the paper's Table III)
    note: The pool's size is a share of the training set. The control is a plain model with another seed.
    by: [data, model, defense.extra]
    measures: [clean, transfer, unattacked, control, reattack]

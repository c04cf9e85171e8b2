about: >-
  How do plain training, AT, RSE and RAT compare? After Tables IV and V and Fig. 5 of the RAT paper, whose accuracy
  under attack is transfer. Beside it stand a control with no defense, and an attack on each model itself.

common:
  all: callbacks=none detector=none attack=[pwws,random] victim=auto control=auto
  toy: data=mr data.train_size=800 seed=0,1 samples=30 clean_samples=100 trainer.max_epochs=2 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03
  small: data=imdb data.train_size=6000 model.max_length=200 trainer.max_epochs=4 seed=0,1 samples=200 clean_samples=5000
  medium: data=imdb samples=1200
  paper: data=imdb,ag_news trainer.max_epochs=100 model.decay=false seed=0,1,2 samples=1200

grids:
  defenses:
    all: model=lstm,bilstm defense=none,at,rse,rat
    toy: model=lstm
    medium: model=bilstm

labels: {model: Model, data: Data, defense: Defense, epochs: Epochs}

measures:
  clean: {path: clean_accuracy, label: Clean, percent: true}
  transfer: {path: transfer.pwws.accuracy, label: Transfer, percent: true}
  unattacked: {path: transfer.pwws.unattacked_accuracy, label: Unattacked, percent: true}
  control: {path: transfer.pwws.control_accuracy, label: Control, percent: true}
  reattack: {path: attacks.pwws.accuracy_under_attack, label: Re-attack, percent: true}
  random: {path: transfer.random.accuracy, label: Transfer, percent: true}
  random_unattacked: {path: transfer.random.unattacked_accuracy, label: Unattacked, percent: true}
  random_control: {path: transfer.random.control_accuracy, label: Control, percent: true}
  random_reattack: {path: attacks.random.accuracy_under_attack, label: Re-attack, percent: true}
  validation: {path: val/accuracy, label: Validation accuracy, percent: true}

paper:
  data=imdb model=lstm defense=none: {clean: 87.616, random: 0, transfer: 0}
  data=imdb model=lstm defense=at: {clean: 86.1, random: 88.0, transfer: 91.2}
  data=imdb model=lstm defense=rse: {clean: 87.084, random: 77.0, transfer: 81.7}
  data=imdb model=lstm defense=rat: {clean: 87.924, random: 95.9, transfer: 98.4}
  data=imdb model=bilstm defense=none: {clean: 88.836, random: 0, transfer: 0}
  data=imdb model=bilstm defense=at: {clean: 88.228, random: 72.0, transfer: 91.6}
  data=imdb model=bilstm defense=rse: {clean: 88.14, random: 54.0, transfer: 62.7}
  data=imdb model=bilstm defense=rat: {clean: 88.716, random: 75.4, transfer: 95.1}
  data=ag_news model=lstm defense=none: {clean: 89.513, random: 0, transfer: 0}
  data=ag_news model=lstm defense=at: {clean: 89.118, random: 59.4, transfer: 88.3}
  data=ag_news model=lstm defense=rse: {clean: 89.25, random: 57.0, transfer: 71.2}
  data=ag_news model=lstm defense=rat: {clean: 89.408, random: 65.0, transfer: 90.0}
  data=ag_news model=bilstm defense=none: {clean: 90.263, random: 0, transfer: 0}
  data=ag_news model=bilstm defense=at: {clean: 90.566, random: 67.8, transfer: 88.3}
  data=ag_news model=bilstm defense=rse: {clean: 89.974, random: 56.6, transfer: 64.5}
  data=ag_news model=bilstm defense=rat: {clean: 90.632, random: 69.2, transfer: 92.3}

exhibits:
  training:
    kind: lines
    title: Clean accuracy during training (the paper's Fig. 5, but on validation data)
    by: [data, model]
    over_training: true
    series: defense
    plots:
      Validation accuracy, %: [validation]
  pwws:
    kind: means
    title: Clean accuracy, and accuracy under pwws (the paper's Tables IV and V)
    note: &note Only re-attack is robustness. The control is a plain model with another seed.
    by: &rows [data, model, defense]
    measures: [clean, transfer, unattacked, control, reattack]
  random:
    kind: means
    title: Accuracy under random replacement (the paper's Table V)
    note: *note
    by: *rows
    measures: [random, random_unattacked, random_control, random_reattack]

about: >-
  Which text and word replacement rates serve RAT best? After Fig. 4 of the RAT paper. This chooses settings, so it is
  scored on validation data. Transfer is under pwws, and re-attack is by guided.

common:
  all: model=lstm callbacks=none detector=none split=validation attack=guided transfer_attack=pwws victim=auto control=auto
  toy: data=mr data.train_size=800 seed=0,1 samples=30 clean_samples=100 trainer.max_epochs=2 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03
  small: data=imdb data.train_size=6000 model.max_length=200 trainer.max_epochs=4 seed=0,1 samples=500
  paper: data=imdb trainer.max_epochs=100 model.decay=false seed=0,1,2 samples=1200

grids:
  plain: defense=none
  rates:
    all: defense=rat defense.trr=0.125,0.25,0.5,0.75 defense.wrr=0.125,0.25,0.5,0.75
    toy: defense.trr=0.25,0.75 defense.wrr=0.25,0.75 seed=0

labels: {model: Model, data: Data, defense.trr: TRR, defense.wrr: WRR}

measures:
  clean: {path: clean_accuracy, label: Clean, percent: true}
  transfer: {path: transfer.pwws.accuracy, label: Transfer, percent: true}
  unattacked: {path: transfer.pwws.unattacked_accuracy, label: Unattacked, percent: true}
  control: {path: transfer.pwws.control_accuracy, label: Control, percent: true}
  reattack: {path: attacks.guided.accuracy_under_attack, label: Re-attack, percent: true}

# The cells whose figures the paper prints. They are on test data.
paper:
  model=lstm data=imdb defense=none: {clean: 87.616, transfer: 0}
  model=lstm data=imdb defense.trr=0.125 defense.wrr=0.75: {clean: 84.124, transfer: 99.2}
  model=lstm data=imdb defense.trr=0.25 defense.wrr=0.25: {clean: 87.924, transfer: 98.4}

exhibits:
  heat_maps:
    kind: heat_maps
    title: Accuracy over TRR and WRR (the paper's Fig. 4, with its figures in brackets)
    grids: [rates]
    by: [data, model]
    x: defense.wrr
    y: defense.trr
    measures: [clean, transfer, reattack]
  rates:
    kind: means
    title: Accuracy by TRR and WRR
    note: The row with no rates is the plain model. The control is a plain model with another seed.
    by: [data, model, defense.trr, defense.wrr]
    measures: [clean, transfer, unattacked, control, reattack]

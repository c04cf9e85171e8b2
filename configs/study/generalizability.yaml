about: >-
  Does detection improve as a model generalises better? After section 5.4 of the TextDefense paper. The training
  callbacks attack fixed validation texts, and score detectors on the attacks that succeed.

common:
  all: evaluate=false callbacks.samples=500 callbacks.paired=true
  toy: model=lstm,bilstm data=mr seed=0,1 callbacks.samples=40 callbacks.k=5 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03
  small: model=lstm,bilstm,bert_tiny data=ag_news seed=0,1,2 model.max_length=32 callbacks.k=10 callbacks.attack=guided
  medium: model=bert model.max_length=128 callbacks.samples=200 callbacks.k=10 callbacks.attack=textfooler
  paper: model=lstm,bilstm,bert seed=0,1,2 callbacks.k=null callbacks.attack=textbugger,textfooler,pwws

grids:
  size:
    all: monitor=val/loss patience=2 model.decay=false model.warmup=0 callbacks.during_fit=false
    toy: data.train_size=200,400,800 trainer.max_epochs=2
    small: data.train_size=500,1500,4000,12000 trainer.max_epochs=20
    medium: data=amazon,yelp data.train_size=500,1500,4400 trainer.max_epochs=6 patience=1
    paper: data=amazon,yelp data.train_size=500,1500,5000,15000,50000,150000,500000 data.validation_share=0.01 trainer.max_epochs=20
  steps:
    all: trainer.max_epochs=4 trainer.val_check_interval=0.2
    toy: data.train_size=320 trainer.max_epochs=1
    small: data.train_size=4000
    medium: data=???
    paper: data=yelp data.validation_share=0.01

labels: {model: Model, data: Data, data.train_size: Training rows, epochs: Epochs}

measures:
  accuracy: {path: val/accuracy, label: Accuracy, percent: true}
  success: {path: attack/*/success_rate, label: Attack success, percent: true}
  textdefense: {path: detect/textdefense/auc, label: TextDefense}
  textdefense_paired: {path: detect/textdefense/paired_auc, label: TextDefense paired}
  low: {path: detect/textdefense/paired_auc_low, label: from}
  high: {path: detect/textdefense/paired_auc_high, label: to}
  msp: {path: detect/msp/auc, label: msp}
  msp_paired: {path: detect/msp/paired_auc, label: msp paired}
  training_loss: {path: train/recent_loss, label: Training loss}
  validation_loss: {path: val/loss, label: Validation loss}

# The figures that its text gives, which are means over three attacks.
paper:
  model=bert data=yelp data.train_size=500: {accuracy: 91.20, success: 83.26, textdefense_paired: 0.9378}
  model=bert data=yelp data.train_size=500000: {accuracy: 97.60, success: 94.67, textdefense_paired: 0.9725}
  model=bert data=amazon data.train_size=500: {success: 84.27}
  model=bert data=amazon data.train_size=500000: {success: 94.86}

exhibits:
  size_curves:
    kind: lines
    title: Over the size of the training set (the paper's Fig. 5)
    grids: [size]
    by: [data, model]
    x: data.train_size
    log_x: true
    plots:
      Detection AUC: &detectors [textdefense, textdefense_paired, msp, msp_paired]
      Clean accuracy, %: [accuracy]
      Attack success, %: [success]
  step_curves:
    kind: lines
    title: Over training, into overfitting (the paper's Fig. 6)
    grids: [steps]
    by: [data, model]
    over_training: true
    plots:
      Detection AUC: *detectors
      Loss: [training_loss, validation_loss]
      Clean accuracy, %: [accuracy]
  size:
    kind: means
    title: Detection AUC by training rows, at the lowest validation loss
    grids: [size]
    by: [data, model, data.train_size]
    measures: [accuracy, success, textdefense, textdefense_paired, low, high, msp, msp_paired]
  size_correlations:
    kind: correlations
    title: Rank correlations over the size of the training set
    grids: [size]
    by: [data, model]
    along: data.train_size
    pairs: [[accuracy, textdefense], [accuracy, textdefense_paired], [accuracy, msp], [data.train_size, success]]
  step_correlations:
    kind: correlations
    title: Rank correlations over training steps
    grids: [steps]
    by: [data, model]
    over_training: true
    pairs: [[accuracy, textdefense], [accuracy, textdefense_paired], [accuracy, msp], [validation_loss, textdefense]]

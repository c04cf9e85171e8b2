about: >-
  Does TextDefense work on other architectures? After Table 4 of the TextDefense paper.

common:
  all: callbacks=none attack.max_rate=null detector=textdefense paired=true confident_score=null calibration_samples=10
  toy: data=mr data.train_size=800 trainer.max_epochs=2 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03 model.pooling=sum model=lstm attack=[deepwordbug,pwws] samples=50
  small: data.train_size=4000 model.max_length=64 model=bert_tiny attack=[textbugger,textfooler,pwws] samples=60 clean_samples=1000
  paper: model=bert attack=[textbugger,textfooler,pwws] samples=500 detection_samples=500

grids:
  models:
    toy: model=lstm,bilstm
    small: model=bert_tiny,roberta data=mr data.train_size=1000 trainer.max_epochs=2 samples=25 clean_samples=300
    paper: model=roberta,deberta,albert,bart data=amazon

labels: {model: Model, attack: Attack}

measures:
  clean: {path: clean_accuracy, label: Clean, percent: true}
  success: {path: "attacks.{attack}.success_rate", label: ASR, percent: true}
  auc: {path: "detectors.textdefense.{attack}.auc", label: AUC}
  msp: {path: "detectors.msp.{attack}.auc", label: msp AUC}

paper:
  model=roberta attack=textbugger: {success: 78.95, auc: 0.9715}
  model=roberta attack=textfooler: {success: 98.95, auc: 0.9760}
  model=roberta attack=pwws: {success: 95.58, auc: 0.9796}
  model=deberta attack=textbugger: {success: 70.75, auc: 0.9802}
  model=deberta attack=textfooler: {success: 97.30, auc: 0.9900}
  model=deberta attack=pwws: {success: 91.49, auc: 0.9815}
  model=albert attack=textbugger: {success: 86.29, auc: 0.9836}
  model=albert attack=textfooler: {success: 97.26, auc: 0.9862}
  model=albert attack=pwws: {success: 93.88, auc: 0.9682}
  model=bart attack=textbugger: {success: 85.47, auc: 0.9842}
  model=bart attack=textfooler: {success: 98.95, auc: 0.9863}
  model=bart attack=pwws: {success: 95.37, auc: 0.9704}

exhibits:
  main:
    kind: means
    title: Detection by architecture (the paper's Table 4)
    by: [model, attack]
    measures: [clean, success, auc, msp]

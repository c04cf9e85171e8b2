about: >-
  Does TextDefense work through an HTTP endpoint that gives only probabilities? After Table 5 of the TextDefense paper,
  which calls three public services. Here a model trained on other data is served on this machine. As there, it is sent
  examples made against an Amazon model, and ASR is the share of those that fool it.

common:
  all: callbacks=none attack=random victim=auto detect_transfer=true detector=textdefense paired=true confident_score=null calibration_samples=10 serve=true http.batch_size=256
  toy: data=mr data.train_size=800 trainer.max_epochs=2 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03 model.pooling=sum model=lstm transfer_attack=[deepwordbug,pwws] samples=80
  small: data.train_size=4000 model.max_length=64 model=bert_tiny transfer_attack=[textbugger,textfooler,pwws] samples=100 clean_samples=1000
  paper: model=bert transfer_attack=[textbugger,textfooler,pwws] samples=500 detection_samples=500

grids:
  served:
    all: data=yelp evaluate.data=amazon victim.data=amazon
    toy: data=mr evaluate.data=mr victim.data=mr victim.seed=1
    paper: data=yelp,imdb

labels: {data: Endpoint, attack: Attack}

measures:
  clean: {path: clean_accuracy, label: Clean, percent: true}
  success: {path: "transfer.{attack}.accuracy", complement: true, label: ASR, percent: true}
  unattacked: {path: "transfer.{attack}.unattacked_accuracy", complement: true, label: Wrong unattacked, percent: true}
  auc: {path: "detectors.textdefense.transfer_{attack}.auc", label: AUC}
  msp: {path: "detectors.msp.transfer_{attack}.auc", label: msp AUC}

paper:
  data=Symanto attack=textbugger: {success: 19.91, auc: 0.8433}
  data=Symanto attack=textfooler: {success: 20.81, auc: 0.8406}
  data=Symanto attack=pwws: {success: 38.39, auc: 0.8244}
  data=NLPTown attack=textbugger: {success: 21.72, auc: 0.8794}
  data=NLPTown attack=textfooler: {success: 20.81, auc: 0.8906}
  data=NLPTown attack=pwws: {success: 30.80, auc: 0.9065}
  data=CardiffNLP attack=textbugger: {success: 14.90, auc: 0.8779}
  data=CardiffNLP attack=textfooler: {success: 12.53, auc: 0.9471}
  data=CardiffNLP attack=pwws: {success: 17.93, auc: 0.9176}

exhibits:
  main:
    kind: means
    title: Detection through an endpoint (the paper's Table 5)
    by: [data, attack]
    only: {attack: [textbugger, textfooler, pwws, deepwordbug]}
    measures: [clean, success, unattacked, auc, msp]

about: >-
  Does TextDefense detect examples made against another model? After Table 3 of the TextDefense paper. The surrogate
  shares no training row with the target. ASR is the share of the surrogate's examples that fool the target.

common:
  all: callbacks=none attack=random victim=auto detect_transfer=true detector=textdefense paired=true confident_score=null calibration_samples=10 victim.seed=1
  toy: data=mr data.train_size=760 trainer.max_epochs=4 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03 model.pooling=sum model=lstm transfer_attack=[deepwordbug,pwws] samples=160
  small: data.train_size=2000 model.max_length=64 model=bert_tiny transfer_attack=[textbugger,textfooler,pwws] samples=100 clean_samples=1000
  paper: model=bert transfer_attack=[textbugger,textfooler,pwws] samples=500 detection_samples=500

grids:
  pairs:
    toy: victim.data=mr victim.data.train_skip=40 transfer_attack.target_score=0.4 transfer_attack.max_rate=0.5
    small: data=amazon,yelp victim.data=amazon,yelp victim.data.train_skip=2000
    paper: data=amazon,yelp victim.data=amazon,yelp data.train_size=200000 victim.data.train_skip=200000

labels: {data: Target, victim.data: Surrogate, attack: Attack}

measures:
  success: {path: "transfer.{attack}.accuracy", complement: true, label: ASR, percent: true}
  unattacked: {path: "transfer.{attack}.unattacked_accuracy", complement: true, label: Wrong unattacked, percent: true}
  auc: {path: "detectors.textdefense.transfer_{attack}.auc", label: AUC}
  msp: {path: "detectors.msp.transfer_{attack}.auc", label: msp AUC}

paper:
  data=amazon victim.data=amazon attack=textbugger: {success: 61.83, auc: 0.9399}
  data=amazon victim.data=amazon attack=textfooler: {success: 78.04, auc: 0.9105}
  data=amazon victim.data=amazon attack=pwws: {success: 69.08, auc: 0.9285}
  data=amazon victim.data=yelp attack=textbugger: {success: 56.70, auc: 0.8628}
  data=amazon victim.data=yelp attack=textfooler: {success: 67.63, auc: 0.8129}
  data=amazon victim.data=yelp attack=pwws: {success: 65.36, auc: 0.8284}
  data=yelp victim.data=amazon attack=textbugger: {success: 50.42, auc: 0.9008}
  data=yelp victim.data=amazon attack=textfooler: {success: 61.23, auc: 0.8835}
  data=yelp victim.data=amazon attack=pwws: {success: 55.30, auc: 0.8782}
  data=yelp victim.data=yelp attack=textbugger: {success: 51.45, auc: 0.8680}
  data=yelp victim.data=yelp attack=textfooler: {success: 57.47, auc: 0.8529}
  data=yelp victim.data=yelp attack=pwws: {success: 54.77, auc: 0.8923}

exhibits:
  main:
    kind: means
    title: Detection of transferred examples (the paper's Table 3)
    by: [data, victim.data, attack]
    only: {attack: [textbugger, textfooler, pwws, deepwordbug]}
    measures: [success, unattacked, auc, msp]

about: >-
  What happens to detection when the attack goes on until the model is confidently wrong? After Table 8 of the TextDefense
  paper, with our restore beside it.

common:
  all: callbacks=none attack.max_rate=null detector=[textdefense,restore] paired=true confident_score=null calibration_samples=200
  toy: data=mr data.train_size=800 trainer.max_epochs=2 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03 model.pooling=sum model=lstm attack=[deepwordbug,pwws] samples=50
  small: data.train_size=4000 model.max_length=64 model=bert_tiny attack=[textbugger,textfooler,pwws] samples=60 clean_samples=1000 data=amazon
  paper: model=bert attack=[textbugger,textfooler,pwws] samples=500 detection_samples=500 data=amazon acceptability=true

grids:
  scores:
    all: attack.target_score=0.2,0.1,0.05,0.02
    toy: attack.target_score=0.4,0.2

labels: {attack.target_score: Target score, attack: Attack}

measures:
  success: {path: "attacks.{attack}.success_rate", label: ASR, percent: true}
  changed: {path: "attacks.{attack}.words_changed", label: Words changed, percent: true}
  acceptability: {path: "attacks.{attack}.acceptability", label: LA, optional: true}
  auc: {path: "detectors.textdefense.{attack}.auc", label: AUC}
  msp: {path: "detectors.msp.{attack}.auc", label: msp AUC}
  restore: {path: "detectors.restore.{attack}.auc", label: restore AUC}

paper:
  attack.target_score=0.2 attack=textbugger: {success: 66.94, changed: 35.05, auc: 0.8853, acceptability: 0.4601}
  attack.target_score=0.2 attack=textfooler: {success: 93.02, changed: 13.12, auc: 0.9295, acceptability: 0.4150}
  attack.target_score=0.2 attack=pwws: {success: 86.65, changed: 10.93, auc: 0.9104, acceptability: 0.4384}
  attack.target_score=0.1 attack=textbugger: {success: 56.91, changed: 37.99, auc: 0.7979, acceptability: 0.3464}
  attack.target_score=0.1 attack=textfooler: {success: 90.85, changed: 15.95, auc: 0.8601, acceptability: 0.3669}
  attack.target_score=0.1 attack=pwws: {success: 81.10, changed: 12.96, auc: 0.8398, acceptability: 0.4110}
  attack.target_score=0.05 attack=textbugger: {success: 45.55, changed: 39.50, auc: 0.6941, acceptability: 0.3022}
  attack.target_score=0.05 attack=textfooler: {success: 87.04, changed: 19.48, auc: 0.7833, acceptability: 0.3000}
  attack.target_score=0.05 attack=pwws: {success: 71.86, changed: 14.40, auc: 0.7661, acceptability: 0.3887}
  attack.target_score=0.02 attack=textbugger: {success: 30.10, changed: 40.99, auc: 0.6013, acceptability: 0.2215}
  attack.target_score=0.02 attack=textfooler: {success: 76.16, changed: 23.26, auc: 0.6624, acceptability: 0.2175}
  attack.target_score=0.02 attack=pwws: {success: 57.37, changed: 16.49, auc: 0.6710, acceptability: 0.3310}

exhibits:
  main:
    kind: means
    title: Detection of high-confidence examples (the paper's Table 8)
    by: [attack.target_score, attack]
    all_published: false
    measures: [success, changed, acceptability, auc, msp, restore]

about: >-
  What is left of TextDefense when the attacker knows it, and is that more than DNE and A2T give? After Tables 6 and 7 of
  the TextDefense paper. Every attack here changes at most 20% of words. Empirical robustness is the share of texts that
  are labelled right and withstand all the attacks.

common:
  all: callbacks=none attack.max_rate=0.2 paired=true confident_score=null calibration_samples=10
  toy: data=mr data.train_size=800 trainer.max_epochs=4 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.01 model.pooling=sum model=lstm samples=60 attack=[deepwordbug,pwws]
  small: model=textdefense_lstm data=mr samples=50 attack=[textbugger,textfooler,pwws]
  paper: model=bert data=amazon samples=500 detection_samples=500 attack=[textbugger,textfooler,pwws]

grids:
  thresholds:
    all: defense=none detector=textdefense adaptive=textdefense detector.threshold_by=0.04,0.05,0.06,0.07
    toy: detector.threshold_by=0.06
    small: attack=[textbugger,textfooler,pwws,bae,deepwordbug,pruthi,checklist,bert_attack,a2t] attack.masked_lm=distilbert/distilbert-base-uncased
    paper: attack=[textbugger,textfooler,pwws,bae,deepwordbug,pruthi,checklist,bert_attack,a2t]
  dne:
    all: defense=dne defense.candidates=counterfitted detector=none
    toy: defense.candidates=wordnet defense.members=2 defense.steps=1
  a2t:
    all: defense=a2t detector=none
    toy: defense.attack=guided

labels: {detector.threshold_by: Threshold, attack: Attack, defense: Defense}

measures:
  clean: {path: clean_accuracy, label: Clean, percent: true}
  success: {path: "attacks.{attack}.success_rate", label: ASR, percent: true}
  changed: {path: "attacks.{attack}.words_changed", label: Words changed, percent: true}
  unaware: {path: "attacks.{attack}.success_rate", label: ASR with no detector, percent: true}
  aware: {path: "detection.textdefense.adaptive.{attack}.success_rate", label: Adaptive ASR, percent: true}
  guarded: {path: "detection.textdefense.adaptive.{attack}.success_rate", label: Adaptive ASR, percent: true}
  aware_changed: {path: "detection.textdefense.adaptive.{attack}.words_changed", label: Adaptive words changed, percent: true, optional: true}
  tpr: {path: detectors.textdefense.*.tpr, label: TPR, digits: 2}
  fpr: {path: detectors.textdefense.*.fpr, label: FPR, digits: 2}
  undefended: {path: worst_case.accuracy_under_attack, label: With no detector, percent: true}
  held: {path: detection.textdefense.adaptive_accuracy, label: Empirical robustness, percent: true}

paper:
  adaptive=textdefense: {undefended: 8.2}
  attack=textbugger: {unaware: 69.38}
  attack=textfooler: {unaware: 82.92}
  attack=pwws: {unaware: 81.25}
  attack=bae: {unaware: 37.29}
  attack=deepwordbug: {unaware: 62.29}
  attack=pruthi: {unaware: 8.96}
  attack=checklist: {unaware: 0.85}
  attack=bert_attack: {unaware: 61.25}
  attack=a2t: {unaware: 29.79}
  detector.threshold_by=0.04: {tpr: 1.0, fpr: 0.17, held: 75}
  detector.threshold_by=0.04 attack=textbugger: {aware: 7.50}
  detector.threshold_by=0.04 attack=textfooler: {aware: 11.04}
  detector.threshold_by=0.04 attack=pwws: {aware: 7.92}
  detector.threshold_by=0.04 attack=bae: {aware: 3.12}
  detector.threshold_by=0.04 attack=deepwordbug: {aware: 2.29}
  detector.threshold_by=0.04 attack=pruthi: {aware: 1.04}
  detector.threshold_by=0.04 attack=checklist: {aware: 0.21}
  detector.threshold_by=0.04 attack=bert_attack: {aware: 8.33}
  detector.threshold_by=0.04 attack=a2t: {aware: 1.04}
  detector.threshold_by=0.05: {tpr: 0.98, fpr: 0.14, held: 64.6}
  detector.threshold_by=0.05 attack=textbugger: {aware: 14.79}
  detector.threshold_by=0.05 attack=textfooler: {aware: 21.04}
  detector.threshold_by=0.05 attack=pwws: {aware: 16.25}
  detector.threshold_by=0.05 attack=bae: {aware: 5.21}
  detector.threshold_by=0.05 attack=deepwordbug: {aware: 5.00}
  detector.threshold_by=0.05 attack=pruthi: {aware: 2.29}
  detector.threshold_by=0.05 attack=checklist: {aware: 0.21}
  detector.threshold_by=0.05 attack=bert_attack: {aware: 14.58}
  detector.threshold_by=0.05 attack=a2t: {aware: 3.12}
  detector.threshold_by=0.06: {tpr: 0.97, fpr: 0.11, held: 53.4}
  detector.threshold_by=0.06 attack=textbugger: {aware: 26.25}
  detector.threshold_by=0.06 attack=textfooler: {aware: 30.83}
  detector.threshold_by=0.06 attack=pwws: {aware: 23.33}
  detector.threshold_by=0.06 attack=bae: {aware: 10.21}
  detector.threshold_by=0.06 attack=deepwordbug: {aware: 11.46}
  detector.threshold_by=0.06 attack=pruthi: {aware: 3.54}
  detector.threshold_by=0.06 attack=checklist: {aware: 0.21}
  detector.threshold_by=0.06 attack=bert_attack: {aware: 20.00}
  detector.threshold_by=0.06 attack=a2t: {aware: 5.83}
  detector.threshold_by=0.07: {tpr: 0.95, fpr: 0.09, held: 45}
  detector.threshold_by=0.07 attack=textbugger: {aware: 34.17}
  detector.threshold_by=0.07 attack=textfooler: {aware: 36.67}
  detector.threshold_by=0.07 attack=pwws: {aware: 31.67}
  detector.threshold_by=0.07 attack=bae: {aware: 13.12}
  detector.threshold_by=0.07 attack=deepwordbug: {aware: 15.00}
  detector.threshold_by=0.07 attack=pruthi: {aware: 3.96}
  detector.threshold_by=0.07 attack=checklist: {aware: 0.21}
  detector.threshold_by=0.07 attack=bert_attack: {aware: 23.96}
  detector.threshold_by=0.07 attack=a2t: {aware: 8.96}
  defense=none attack=textbugger: {success: 83.90, changed: 27.88}
  defense=none attack=textfooler: {success: 94.70, changed: 9.92}
  defense=none attack=pwws: {success: 92.16, changed: 8.46}
  defense=dne attack=textbugger: {success: 75.37, changed: 32.17}
  defense=dne attack=textfooler: {success: 82.87, changed: 9.95}
  defense=dne attack=pwws: {success: 76.23, changed: 7.48}
  defense=a2t attack=textbugger: {success: 66.52, changed: 28.96}
  defense=a2t attack=textfooler: {success: 86.57, changed: 15.12}
  defense=a2t attack=pwws: {success: 85.50, changed: 9.97}
  defense=none adaptive=textdefense attack=textbugger: {guarded: 54.24, aware_changed: 42.28}
  defense=none adaptive=textdefense attack=textfooler: {guarded: 59.53, aware_changed: 15.36}
  defense=none adaptive=textdefense attack=pwws: {guarded: 45.76, aware_changed: 12.17}

exhibits:
  attacks:
    kind: means
    title: Success of adaptive attacks, by threshold (the paper's Table 6)
    grids: [thresholds]
    by: [attack]
    across: detector.threshold_by
    once: [unaware]
    measures: [unaware, aware]
    all_published: false
  robustness:
    kind: means
    title: Empirical robustness (the paper's Table 6)
    grids: [thresholds]
    by: [detector.threshold_by]
    measures: [tpr, fpr, undefended, held]
    all_published: false
  defenses:
    kind: means
    title: Against adversarial training (the paper's Table 7)
    note: The adaptive columns are the plain model's, with TextDefense at 0.06.
    by: [defense, attack]
    only: {attack: [textbugger, textfooler, pwws, deepwordbug], detector.threshold_by: ["0.06", "-"]}
    measures: [clean, success, changed, guarded, aware_changed]
    all_published: false

about: >-
  How well does TextDefense detect attacks, over data sets, models and attacks? After sections 3.2 and 5.1 of the
  TextDefense paper and its appendices B to E and I. As there, attacked texts are set against their own originals,
  attacks have no cap on edits, and the threshold has the best F1 on held-out texts.

common:
  all: callbacks=none guard=false attack.max_rate=null detector=textdefense paired=true confident_score=null detector.threshold_by=f1 diagnostics=true
  toy: data=mr data.train_size=800 trainer.max_epochs=4 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.01 model.pooling=sum model=lstm attack=[deepwordbug,pwws] samples=80
  small: data.train_size=4000 model.max_length=64 model=bert_tiny attack=[textbugger,textfooler,pwws] samples=60 clean_samples=1000 similarity=true
  medium: model.max_length=128 trainer.max_epochs=2 attack=[textbugger,textfooler,pwws] samples=200 clean_samples=1000 detector.k=10
  paper: model=bert attack=[textbugger,textfooler,pwws] samples=500 detection_samples=500 similarity=true acceptability=true

grids:
  main:
    small: model=textdefense_lstm,bert_tiny data=amazon,yelp,imdb,twitter,jigsaw,emotion,ag_news
    medium: model=bert data=amazon,yelp
    paper: model=textdefense_lstm,bert data=amazon,yelp,imdb,twitter,jigsaw,emotion,ag_news
  others:
    toy: attack=[pruthi,guided]
    small: >-
      data=twitter samples=30 attack=[bert_attack,bae,deepwordbug,iga,kuleshov]
      attack.masked_lm=distilbert/distilbert-base-uncased
      detector=[textdefense,textshield] detector.threshold_by=fpr detector.samples=3000 detector.learning_rate=0.001
    medium: attack=???
    paper: data=amazon attack=[bert_attack,bae,deepwordbug,iga,kuleshov] detector=[textdefense,textshield]

labels:
  model: Model
  data: Data
  attack: Attack
  name: Detector
  x: False-positive rate
  bin: Entropy
  fall: Fall in probability
  texts: Texts
  cut: Threshold
  size: Pairs
  swap: Swap

measures:
  clean: {path: clean_accuracy, label: Clean, percent: true}
  success: {path: "attacks.{attack}.success_rate", label: ASR, percent: true}
  similarity: {path: "attacks.{attack}.similarity", label: SIM, optional: true}
  acceptability: {path: "attacks.{attack}.acceptability", label: LA, optional: true}
  auc: {path: "detectors.textdefense.{attack}.auc", label: AUC}
  low: {path: "detectors.textdefense.{attack}.auc_interval.0", label: from}
  high: {path: "detectors.textdefense.{attack}.auc_interval.1", label: to}
  msp: {path: "detectors.msp.{attack}.auc", label: msp AUC}
  threshold: {path: "detectors.textdefense.{attack}.threshold", label: Threshold}
  tpr: {path: "detectors.textdefense.{attack}.tpr", label: TPR, digits: 2}
  fpr: {path: "detectors.textdefense.{attack}.fpr", label: FPR, digits: 2}
  each_auc: {path: "detectors.{name}.{attack}.auc", label: AUC}
  roc: {path: "detectors.textdefense.{attack}.diagnostics.roc.{x}", label: TPR}
  entropy: {path: "detectors.textdefense.pwws.diagnostics.{texts}.entropy.{bin}", label: Share}
  importance: {path: "detectors.textdefense.pwws.diagnostics.{texts}.importance.{fall}", label: Share}
  f1: {path: "detectors.textdefense.{attack}.diagnostics.by_threshold.{cut}.f1", label: F1, digits: 2}
  size_threshold: {path: "detectors.textdefense.*.diagnostics.by_size.{size}.threshold", label: Threshold}
  size_f1: {path: "detectors.textdefense.*.diagnostics.by_size.{size}.f1", label: F1, digits: 2}
  missed: {path: "detectors.textdefense.pwws.diagnostics.missed.{swap}", label: Times, digits: 0}

paper:
  model=bert data=amazon attack=textbugger: {auc: 0.9681}
  model=bert data=amazon attack=textfooler: {auc: 0.9754}
  model=bert data=amazon attack=pwws: {auc: 0.9589}
  model=bert data=yelp attack=textbugger: {auc: 0.9555}
  model=bert data=yelp attack=textfooler: {auc: 0.9609}
  model=bert data=yelp attack=pwws: {auc: 0.9536}
  model=bert data=twitter attack=textbugger: {auc: 0.8807}
  model=bert data=twitter attack=textfooler: {auc: 0.9298}
  model=bert data=twitter attack=pwws: {auc: 0.8352}
  name=textdefense attack=bert_attack: {each_auc: 0.8476}
  name=textdefense attack=bae: {each_auc: 0.9271}
  name=textdefense attack=deepwordbug: {each_auc: 0.9628}
  name=textdefense attack=iga: {each_auc: 0.9734}
  name=textdefense attack=kuleshov: {each_auc: 0.9874}
  name=textshield attack=bert_attack: {each_auc: 0.6414}
  name=textshield attack=bae: {each_auc: 0.6522}
  name=textshield attack=deepwordbug: {each_auc: 0.9238}
  name=textshield attack=iga: {each_auc: 0.7226}
  name=textshield attack=kuleshov: {each_auc: 0.9299}

exhibits:
  main:
    kind: means
    title: Detection by TextDefense (the tables of section 5.1, which the paper's text cites but omits)
    grids: &main [main]
    by: [data, model, attack]
    measures: [clean, success, similarity, threshold, tpr, fpr, auc, low, high, msp]
  roc:
    kind: lines
    title: ROC curves (the paper's Fig. 7)
    grids: *main
    by: &panels [data, model]
    x: x
    series: attack
    plots: {True-positive rate: [roc]}
  importance:
    kind: lines
    title: The importance of words, in clean texts and after pwws (the paper's Fig. 1)
    grids: *main
    by: *panels
    x: fall
    log_y: true
    series: texts
    plots: {Share of words: [importance]}
  entropy:
    kind: lines
    title: Entropy, in clean texts and after pwws (the paper's Fig. 2)
    grids: *main
    by: *panels
    x: bin
    series: texts
    plots: {Share of texts: [entropy]}
  thresholds:
    kind: means
    title: F1 by threshold and attack (the paper's Table 11)
    by: [data, model, attack]
    across: cut
    measures: [f1]
  calibration:
    kind: means
    title: The threshold with the best F1 on a few pairs, and its F1 on others (the paper's Table 12)
    note: Means over the attacks.
    grids: *main
    by: *panels
    across: size
    measures: [size_threshold, size_f1]
  others:
    kind: means
    title: Other attacks (the paper's Table 13)
    grids: [others]
    by: [data, attack]
    across: name
    once: [success, similarity, acceptability]
    measures: [success, similarity, acceptability, each_auc]
    all_published: false
  missed:
    kind: means
    title: The commonest swaps in the pwws examples that TextDefense misses (the paper's Tables 18 and 19)
    note: These words come from the data, which for twitter and jigsaw includes slurs.
    grids: *main
    by: [data, model, swap]
    measures: [missed]

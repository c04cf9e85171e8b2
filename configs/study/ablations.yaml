about: >-
  Which parts of TextDefense matter? After appendix A of the TextDefense paper: gradients in place of deletions, nine ways
  to sum up the importance scores, and sampling words. An AUC under 0.5 is not flipped.

common:
  all: callbacks=none attack.max_rate=null detector=textdefense paired=true confident_score=null calibration_samples=10
  toy: data=mr data.train_size=800 trainer.max_epochs=2 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03 model.pooling=sum model=lstm attack=[deepwordbug,pwws] samples=50
  small: data.train_size=4000 model.max_length=64 model=bert_tiny attack=[textbugger,textfooler,pwws] samples=60 clean_samples=1000 data=amazon,yelp
  paper: model=bert attack=[textbugger,textfooler,pwws] samples=500 detection_samples=500 data=amazon,yelp

grids:
  gradient: detector.importance=gradient
  metrics:
    all: data=amazon detector.metric=mean,deviation,range,midrange,first_quartile,third_quartile,quartile_deviation,variation,entropy
    toy: data=mr detector.metric=mean,entropy
  sampling:
    all: detector.k=2,5,10,20,50,null
    toy: detector.k=2,null
    paper: data=amazon,yelp,imdb,twitter,jigsaw

labels: {data: Data, attack: Attack, detector.metric: Metric, detector.k: Words sampled}

measures:
  auc: {path: "detectors.textdefense.{attack}.auc", label: AUC}
  seconds: {path: detection.textdefense.seconds_per_text, label: Seconds a text, digits: 4}

paper:
  detector.metric=mean attack=textbugger: {auc: 0.6807}
  detector.metric=mean attack=textfooler: {auc: 0.6753}
  detector.metric=mean attack=pwws: {auc: 0.7509}
  detector.metric=deviation attack=textbugger: {auc: 0.9067}
  detector.metric=deviation attack=textfooler: {auc: 0.9451}
  detector.metric=deviation attack=pwws: {auc: 0.9459}
  detector.metric=range attack=textbugger: {auc: 0.8888}
  detector.metric=range attack=textfooler: {auc: 0.9269}
  detector.metric=range attack=pwws: {auc: 0.9289}
  detector.metric=midrange attack=textbugger: {auc: 0.5905}
  detector.metric=midrange attack=textfooler: {auc: 0.6245}
  detector.metric=midrange attack=pwws: {auc: 0.7486}
  detector.metric=first_quartile attack=textbugger: {auc: 0.2234}
  detector.metric=first_quartile attack=textfooler: {auc: 0.2138}
  detector.metric=first_quartile attack=pwws: {auc: 0.2275}
  detector.metric=third_quartile attack=textbugger: {auc: 0.9007}
  detector.metric=third_quartile attack=textfooler: {auc: 0.8912}
  detector.metric=third_quartile attack=pwws: {auc: 0.9119}
  detector.metric=quartile_deviation attack=textbugger: {auc: 0.9653}
  detector.metric=quartile_deviation attack=textfooler: {auc: 0.9786}
  detector.metric=quartile_deviation attack=pwws: {auc: 0.9715}
  detector.metric=variation attack=textbugger: {auc: 0.3478}
  detector.metric=variation attack=textfooler: {auc: 0.3555}
  detector.metric=variation attack=pwws: {auc: 0.4027}
  detector.metric=entropy attack=textbugger: {auc: 0.9681}
  detector.metric=entropy attack=textfooler: {auc: 0.9826}
  detector.metric=entropy attack=pwws: {auc: 0.9754}
  data=amazon detector.importance=gradient attack=textbugger: {auc: 0.1796}
  data=amazon detector.importance=gradient attack=textfooler: {auc: 0.1741}
  data=amazon detector.importance=gradient attack=pwws: {auc: 0.1193}
  data=yelp detector.importance=gradient attack=textbugger: {auc: 0.2325}
  data=yelp detector.importance=gradient attack=textfooler: {auc: 0.2617}
  data=yelp detector.importance=gradient attack=pwws: {auc: 0.2189}
  data=amazon detector.k=2: {seconds: 0.0074}
  data=amazon detector.k=5: {seconds: 0.0146}
  data=amazon detector.k=10: {seconds: 0.0272}
  data=amazon detector.k=20: {seconds: 0.0518}
  data=amazon detector.k=50: {seconds: 0.118}
  data=amazon detector.k=null: {seconds: 0.2227}
  data=yelp detector.k=2: {seconds: 0.0073}
  data=yelp detector.k=5: {seconds: 0.0147}
  data=yelp detector.k=10: {seconds: 0.0271}
  data=yelp detector.k=20: {seconds: 0.0517}
  data=yelp detector.k=50: {seconds: 0.1197}
  data=yelp detector.k=null: {seconds: 0.3487}

exhibits:
  gradient:
    kind: means
    title: With gradients for importance (the paper's Table 9)
    grids: [gradient]
    by: [data]
    across: attack
    measures: [auc]
    all_published: false
  metrics:
    kind: means
    title: By scoring metric (the paper's Table 10)
    grids: [metrics]
    by: [detector.metric]
    across: attack
    measures: [auc]
    all_published: false
  sampling_curves:
    kind: lines
    title: AUC by the number of words sampled (the paper's Fig. 4)
    grids: [sampling]
    by: [data]
    x: detector.k
    log_x: true
    series: attack
    plots: {AUC: [auc]}
  sampling:
    kind: means
    title: AUC and time by the number of words sampled, where null is all (the paper's Fig. 4 and Table 15)
    grids: [sampling]
    by: [data, detector.k]
    across: attack
    once: [seconds]
    measures: [seconds, auc]
    all_published: false

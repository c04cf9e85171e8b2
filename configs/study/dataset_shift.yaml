about: >-
  Does TextDefense hold on other data than the model was trained on? After Table 2 of the TextDefense paper.

common:
  all: callbacks=none attack.max_rate=null detector=textdefense paired=true confident_score=null calibration_samples=10
  toy: data=mr data.train_size=800 trainer.max_epochs=2 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03 model.pooling=sum model=lstm attack=[deepwordbug,pwws] samples=50
  small: data.train_size=4000 model.max_length=64 model=bert_tiny attack=[textbugger,textfooler,pwws] samples=60 clean_samples=1000
  paper: model=bert attack=[textbugger,textfooler,pwws] samples=500 detection_samples=500

grids:
  amazon:
    all: data=amazon evaluate.data=yelp,imdb
    toy: data=mr evaluate.data=mr
  yelp:
    all: data=yelp evaluate.data=amazon,imdb
    toy: data=???
  imdb:
    all: data=imdb evaluate.data=amazon,yelp
    toy: data=???

labels: {data: Trained on, evaluate.data: Tested on, attack: Attack}

measures:
  clean: {path: clean_accuracy, label: Clean, percent: true}
  success: {path: "attacks.{attack}.success_rate", label: ASR, percent: true}
  auc: {path: "detectors.textdefense.{attack}.auc", label: AUC}
  msp: {path: "detectors.msp.{attack}.auc", label: msp AUC}

paper:
  data=amazon evaluate.data=imdb attack=textbugger: {success: 93.81, auc: 0.9305}
  data=amazon evaluate.data=imdb attack=textfooler: {success: 96.68, auc: 0.9378}
  data=amazon evaluate.data=imdb attack=pwws: {success: 96.24, auc: 0.9157}
  data=amazon evaluate.data=yelp attack=textbugger: {success: 92.96, auc: 0.9479}
  data=amazon evaluate.data=yelp attack=textfooler: {success: 99.57, auc: 0.9477}
  data=amazon evaluate.data=yelp attack=pwws: {success: 98.51, auc: 0.9352}
  data=yelp evaluate.data=amazon attack=textbugger: {success: 90.24, auc: 0.9757}
  data=yelp evaluate.data=amazon attack=textfooler: {success: 99.13, auc: 0.9820}
  data=yelp evaluate.data=amazon attack=pwws: {success: 97.83, auc: 0.9819}
  data=yelp evaluate.data=imdb attack=textbugger: {success: 98.65, auc: 0.9264}
  data=yelp evaluate.data=imdb attack=textfooler: {success: 100, auc: 0.9265}
  data=yelp evaluate.data=imdb attack=pwws: {success: 100, auc: 0.9128}
  data=imdb evaluate.data=amazon attack=textbugger: {success: 90.48, auc: 0.9394}
  data=imdb evaluate.data=amazon attack=textfooler: {success: 99.57, auc: 0.9534}
  data=imdb evaluate.data=amazon attack=pwws: {success: 96.97, auc: 0.9405}
  data=imdb evaluate.data=yelp attack=textbugger: {success: 91.14, auc: 0.8910}
  data=imdb evaluate.data=yelp attack=textfooler: {success: 98.92, auc: 0.9065}
  data=imdb evaluate.data=yelp attack=pwws: {success: 98.92, auc: 0.9029}

exhibits:
  main:
    kind: means
    title: Detection under a shift of data (the paper's Table 2)
    by: [data, evaluate.data, attack]
    measures: [clean, success, auc, msp]

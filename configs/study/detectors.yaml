about: >-
  How do the detectors compare, in AUC, time and storage? After Tables 1 and 14 of the TextDefense paper, with the rivals
  that it lacks. F1 is at the best threshold for the same texts, as there.

common:
  all: callbacks=none attack.max_rate=null detector=textdefense paired=true confident_score=null diagnostics=true
  toy: data=mr data.train_size=800 trainer.max_epochs=2 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03 model.pooling=sum model=lstm attack=[deepwordbug,pwws] samples=50
  small: data.train_size=4000 model.max_length=64 model=bert_tiny attack=[textbugger,textfooler,pwws] clean_samples=1000 data=twitter samples=120
  paper: model=bert attack=[textbugger,textfooler,pwws] samples=500 detection_samples=500 data=amazon,yelp,twitter

grids:
  counting: detector=[textdefense,restore,fgws,rde]
  disp:
    toy: detector=???
    small: detector=disp detector.base=distilbert/distilbert-base-uncased detector.samples=3000 detector.learning_rate=0.0001
    paper: detector=disp
  textshield:
    toy: detector=???
    small: detector=textshield detector.samples=3000 detector.learning_rate=0.001
    paper: detector=textshield

labels: {data: Data, attack: Attack, name: Detector}

measures:
  auc: {path: "detectors.{name}.{attack}.auc", label: AUC}
  f1: {path: "detectors.{name}.{attack}.diagnostics.best.f1", label: F1}
  seconds: {path: "detection.{name}.seconds_per_text", label: Seconds a text, digits: 4}
  megabytes: {path: "detection.{name}.megabytes", label: MB, digits: 1}

paper:
  data=amazon name=fgws attack=textbugger: {auc: 0.7030, f1: 0.6952}
  data=amazon name=fgws attack=textfooler: {auc: 0.8311, f1: 0.8210}
  data=amazon name=fgws attack=pwws: {auc: 0.8288, f1: 0.8101}
  data=amazon name=disp attack=textbugger: {auc: 0.8893, f1: 0.8364}
  data=amazon name=disp attack=textfooler: {auc: 0.8502, f1: 0.8150}
  data=amazon name=disp attack=pwws: {auc: 0.8381, f1: 0.8067}
  data=amazon name=textshield attack=textbugger: {auc: 0.9846, f1: 0.9680}
  data=amazon name=textshield attack=textfooler: {auc: 0.9538, f1: 0.9437}
  data=amazon name=textshield attack=pwws: {auc: 0.8490, f1: 0.8464}
  data=amazon name=textdefense attack=textbugger: {auc: 0.9681, f1: 0.9249}
  data=amazon name=textdefense attack=textfooler: {auc: 0.9754, f1: 0.9333}
  data=amazon name=textdefense attack=pwws: {auc: 0.9589, f1: 0.9333}
  data=yelp name=fgws attack=textbugger: {auc: 0.7647, f1: 0.7575}
  data=yelp name=fgws attack=textfooler: {auc: 0.7753, f1: 0.7637}
  data=yelp name=fgws attack=pwws: {auc: 0.8891, f1: 0.8790}
  data=yelp name=disp attack=textbugger: {auc: 0.8497, f1: 0.8174}
  data=yelp name=disp attack=textfooler: {auc: 0.7976, f1: 0.7919}
  data=yelp name=disp attack=pwws: {auc: 0.8023, f1: 0.7903}
  data=yelp name=textshield attack=textbugger: {auc: 0.9761, f1: 0.9428}
  data=yelp name=textshield attack=textfooler: {auc: 0.9586, f1: 0.9170}
  data=yelp name=textshield attack=pwws: {auc: 0.8975, f1: 0.8601}
  data=yelp name=textdefense attack=textbugger: {auc: 0.9555, f1: 0.9172}
  data=yelp name=textdefense attack=textfooler: {auc: 0.9609, f1: 0.9207}
  data=yelp name=textdefense attack=pwws: {auc: 0.9536, f1: 0.9110}
  data=twitter name=fgws attack=textbugger: {auc: 0.7889, f1: 0.7454}
  data=twitter name=fgws attack=textfooler: {auc: 0.7031, f1: 0.6351}
  data=twitter name=fgws attack=pwws: {auc: 0.7224, f1: 0.6584}
  data=twitter name=disp attack=textbugger: {auc: 0.7872, f1: 0.7112}
  data=twitter name=disp attack=textfooler: {auc: 0.6953, f1: 0.6410}
  data=twitter name=disp attack=pwws: {auc: 0.6492, f1: 0.5858}
  data=twitter name=textshield attack=textbugger: {auc: 0.8463, f1: 0.7848}
  data=twitter name=textshield attack=textfooler: {auc: 0.8243, f1: 0.7713}
  data=twitter name=textshield attack=pwws: {auc: 0.7226, f1: 0.6881}
  data=twitter name=textdefense attack=textbugger: {auc: 0.8807, f1: 0.8372}
  data=twitter name=textdefense attack=textfooler: {auc: 0.9298, f1: 0.8882}
  data=twitter name=textdefense attack=pwws: {auc: 0.8352, f1: 0.7609}
  name=disp: {seconds: 0.0317, megabytes: 876}
  name=fgws: {seconds: 3.9061, megabytes: 78349}
  name=textshield: {seconds: 1.888, megabytes: 242}
  name=textdefense: {seconds: 0.2227, megabytes: 0}

exhibits:
  detectors:
    kind: means
    title: AUC and F1 (the paper's Table 1)
    by: [data, name]
    across: attack
    lowest_over: &jobs [detector, detector.base, detector.samples, detector.learning_rate]  # msp is in every job
    measures: [auc, f1]
    all_published: false
  costs:
    kind: means
    title: Time and storage (the paper's Table 14)
    by: [data, name]
    lowest_over: *jobs
    measures: [seconds, megabytes]
    all_published: false

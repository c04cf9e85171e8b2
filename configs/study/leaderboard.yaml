about: >-
  Every defense under the standard attack, and every detector at its worst: over WordNet, counter-fitted and typo attacks,
  minimal and high-confidence. The defenses that use a lexicon train with WordNet alone. Add your own model with
  checkpoint=PATH, and data= if it is not for AG News.

common:
  all: data=ag_news attack=standard,counterfitted,typos detector=[restore,textdefense,fgws,rde]
  toy: data=mr attack=standard,typos detector=fgws samples=60
  small: samples=300 common_samples=150 detection_samples=150 calibration_samples=300
  paper: samples=1000 detector=[restore,textdefense,fgws,rde,disp,textshield]

grids:
  defenses:
    all: model=bilstm callbacks=none victim=auto defense=none,rse,sem,freelb,online,dne
    toy: defense=none,online data.train_size=800 trainer.max_epochs=2 model.min_count=2 model.hidden_size=16 model.layers=1 model.learning_rate=0.03 model.pooling=sum
  pools:
    all: model=bilstm callbacks=none victim=auto defense=at,rat,a2t defense.attack=guided
    toy: defense=???
  yours: checkpoint=???

labels: {defense: Defense, checkpoint: Checkpoint, model: Model, data: Data}

measures:
  clean: {path: clean_accuracy, label: Clean, percent: true}
  standard: {path: attacks.standard.accuracy_under_attack, label: Under standard, percent: true}
  held: {path: worst_case.accuracy_under_attack, label: Re-attack, percent: true}
  unattacked: {path: transfer.standard.unattacked_accuracy, label: Unattacked, percent: true}
  transfer: {path: transfer.standard.accuracy, label: Transfer, percent: true}
  seconds: {path: training_seconds, label: Seconds to train, digits: 0}
  auc: {path: "detectors.{name}.{cell}.auc", label: worst AUC, digits: 2}

exhibits:
  leaderboard:
    kind: means
    title: Leaderboard
    note: An attack that succeeds on fewer than 10 texts gives no AUC, so a robust model's worst cell is among fewer.
    by: [defense]
    lowest_over: [attack, cell]
    across: name
    once: [clean, standard]
    measures: [clean, standard, auc]
  defenses:
    kind: means
    title: Each defense under the lexicon that it trained with, and under two that it never saw
    note: Transfer is on the plain model's examples. The time leaves out the plain model and the pool that at and rat need.
    by: [defense]
    across: attack
    once: [clean, transfer, unattacked, seconds]
    measures: [clean, transfer, unattacked, seconds, held]

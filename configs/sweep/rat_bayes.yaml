# wandb sweep configs/sweep/rat_bayes.yaml, then wandb agent from the top of the repository.
program: train.py
method: bayes
metric:
  name: val/tradeoff  # the mean of clean and transfer accuracy, on validation data, at the checkpoint kept
  goal: maximize
run_cap: 24
parameters:
  defense.trr: {distribution: uniform, min: 0.05, max: 1.0}
  defense.wrr: {distribution: uniform, min: 0.05, max: 0.75}
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - model=bilstm
  - data=imdb
  - defense=rat
  - logger=wandb
  - callbacks.samples=500
  - attack=guided
  - detector.k=50
  - control=false
  - ${args_no_hyphens}

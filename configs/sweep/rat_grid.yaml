# wandb sweep configs/sweep/rat_grid.yaml, then wandb agent from the top of the repository.
program: train.py
method: grid
metric:
  name: val/tradeoff  # the mean of clean and transfer accuracy, on validation data, at the checkpoint kept
  goal: maximize
parameters:
  defense.trr:
    values: [0.125, 0.25, 0.5, 0.75]
  defense.wrr:
    values: [0.125, 0.25, 0.5, 0.75]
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

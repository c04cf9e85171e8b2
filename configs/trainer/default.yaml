# Any argument of lightning.Trainer may be set here, as in trainer.max_epochs=5.
max_epochs: 3
accelerator: auto
devices: 1
precision: auto  # mixed for transformers, where the device has it; otherwise 32-true
num_sanity_val_steps: 0

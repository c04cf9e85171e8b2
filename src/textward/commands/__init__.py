"""The command line: the only part of the engine that uses Lightning, Hydra and W&B."""

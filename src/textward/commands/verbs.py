"""Each verb, with what it does and an example of its options."""

VERBS = {
    "train": ("Train a classifier, with or without a defense, and evaluate it.", "model=bilstm defense=rat"),
    "evaluate": ("Attack a checkpoint, and score detectors on it.", "checkpoint=runs/a/model.ckpt samples=1000"),
    "attack": ("Write adversarial examples against a checkpoint.", "checkpoint=runs/a/model.ckpt attack=pwws"),
    "calibrate": ("Fit a detector to a model, and save them together.", "checkpoint=runs/a detector=restore"),
    "predict": (
        "Label a file's texts, and flag the attacked ones.",
        "checkpoint=runs/a input=texts.csv output=out.csv",
    ),
    "augment": ("Write perturbed copies of a file's rows.", "input=train.csv output=more.csv copies=2"),
    "study": ("Run a grid of jobs, and draw its tables and figures.", "study=rat_defenses size=small"),
    "report": ("Compare finished runs in one page.", "runs/a runs/b output=comparison.html"),
    "export": (
        "Write a transformer for Hugging Face, or a log for TextAttack.",
        "checkpoint=runs/bert output_dir=my-model",
    ),
}

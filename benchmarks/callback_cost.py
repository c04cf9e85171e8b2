"""Measures what the default callbacks add to a training epoch, both timed in one run."""

import argparse
import time
from typing import Any

from lightning import Trainer

import textward
from textward.callbacks import DetectionCallback
from textward.commands.memory import keep_freed_memory
from textward.datamodules import TextDataModule
from textward.lightning_modules import RecurrentModule


class Timed(DetectionCallback):
    def on_train_epoch_start(self, *_: Any) -> None:
        self.started = time.perf_counter()

    def on_validation_epoch_end(self, *arguments: Any) -> None:
        trained = time.perf_counter()
        super().on_validation_epoch_end(*arguments)
        epoch, added = trained - self.started, time.perf_counter() - trained
        print(f"epoch with validation {epoch:.1f} s, callbacks {added:.1f} s: {added / epoch:.1%} more")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="imdb")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--victim", help="a checkpoint, to time transfer accuracy too")
    options = parser.parse_args()
    keep_freed_memory()
    trainer = Trainer(
        max_epochs=options.epochs,
        callbacks=[Timed(victim=textward.load(options.victim) if options.victim else None)],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        num_sanity_val_steps=0,
    )
    trainer.fit(RecurrentModule(), TextDataModule.named(options.data))


if __name__ == "__main__":
    main()

"""Runs the GPU's tests, then times training, attacks and detection beside plain PyTorch loops. It downloads nothing."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from lightning import Trainer
from plain_pytorch import BATCH, QUIET, Packed
from torch.utils.data import DataLoader

import textward
from textward.data import Split
from textward.data.corpus import Corpus
from textward.datamodules import TextDataModule
from textward.lexicons import wordnet
from textward.lightning_modules import RecurrentModule

SENTENCES_A_REVIEW = 10


def reviews(split: Split, count: int) -> Split:
    """Texts of about IMDB's length, each joined from the embedded sentences of one class."""
    by_class = [[text for text, label in split if label == wanted] for wanted in (0, 1)]
    generator = torch.Generator().manual_seed(0)
    texts = []
    for row in range(count):
        sentences = by_class[row % 2]
        size = int(torch.randint(1, 2 * SENTENCES_A_REVIEW, (), generator=generator))
        texts.append(
            " ".join(sentences[place] for place in torch.randint(len(sentences), (size,), generator=generator))
        )
    return Split(texts, [row % 2 for row in range(count)])


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def plain_epoch(model: Packed, train: Split) -> None:
    rows = list(zip(map(model.encode, train.texts), train.labels, strict=True))
    optimizer = model.configure_optimizers()
    for batch in DataLoader(rows, BATCH, True, collate_fn=list):
        optimizer.zero_grad()
        model.training_step(batch, 0).backward()
        optimizer.step()


def plain_pwws(model: Packed, texts: Sequence[str]) -> None:
    """The search, a text at a time, against the class that the model gives it."""
    for text in texts:
        words = text.split()
        label = int(model.predict([text]).argmax())

        def wrong(changes: list[tuple[int, str]], words: list[str] = words, label: int = label) -> torch.Tensor:
            variants = [" ".join([*words[:at], new, *words[at + 1 :]]) for at, new in changes]
            return 1 - model.predict(variants).softmax(1)[:, label].cpu()

        options = {
            at: [(at, new) for new in found] for at, word in enumerate(words) if (found := wordnet().candidates(word))
        }
        if not options:
            continue
        saliency = wrong([(at, "unknown") for at in options]).softmax(0)
        effects = torch.stack([wrong(changes).max() for changes in options.values()])
        score = 0.0
        for place in (saliency * effects).argsort(descending=True)[: max(1, len(words) // 4)].tolist():
            changes = list(options.values())[place]
            scores = wrong(changes)
            if scores.max() > score:
                at, new = changes[scores.argmax()]
                words[at] = new
                score = float(scores.max())
            if score > 0.5:
                break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu tries the script out")
    parser.add_argument("--rows", type=int, default=10_000, help="texts to train on")
    parser.add_argument("--samples", type=int, default=300, help="texts to attack; the plain loops take a tenth")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("torch finds no CUDA GPU.")
    status = subprocess.call(
        [sys.executable, "-m", "pytest", "-q", "tests/gpu", "-m", "gpu"], cwd=Path(__file__).parents[1]
    )

    mr = TextDataModule.named("mr", source="embedded").corpus
    train = reviews(mr.splits["train"], options.rows)
    texts = reviews(mr.splits["test"], options.samples).texts
    few = texts[: max(1, len(texts) // 10)]
    plain = Packed(train).to(options.device)
    plain_epoch(plain, train.take(range(BATCH)))  # so that neither side pays for starting the device
    module = RecurrentModule()
    data = TextDataModule(loaded=Corpus({"train": train}, mr.labels, "joined"))
    trainer = Trainer(max_epochs=1, accelerator=options.device, devices=1, limit_val_batches=0, **QUIET)

    def report(job: str, ours: float, theirs: float) -> None:
        print(f"| {job} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.1f}x |", flush=True)

    print("| Job | Ours, s | Plain PyTorch, s | Speed-up |\n|---|--:|--:|--:|")
    report("An epoch", seconds(partial(trainer.fit, module, data)), seconds(partial(plain_epoch, plain, train)))
    model = module.classifier
    model.network.to(options.device)  # Lightning leaves it on the CPU
    labels = model.predict(texts)
    searching = seconds(partial(plain_pwws, plain, few)) / len(few)
    for recipe in ("pwws", "guided"):
        attacking = seconds(partial(textward.attack, model, texts, labels, recipe)) / len(texts)
        report(f"`{recipe}`, a text, against plain PWWS", attacking, searching)
    detecting = seconds(partial(textward.detector("textdefense", model).score, texts)) / len(texts)
    report("`textdefense`, a text", detecting, seconds(partial(plain.delete_each_word, few)) / len(few))
    sys.exit(status)


if __name__ == "__main__":
    main()

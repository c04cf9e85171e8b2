"""Runs the GPU's tests, then times training, attacks and detection beside plain PyTorch loops. It downloads nothing."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from lightning import Trainer
from plain_pwws import Predict, plain_pwws
from plain_pytorch import BATCH, QUIET, Packed, delete_each_word, transformer_epoch, transformer_predictor
from torch.utils.data import DataLoader

import textward
from textward.data import Split
from textward.data.corpus import Corpus
from textward.datamodules import TextDataModule
from textward.lightning_modules import ClassifierModule, RecurrentModule, TransformerModule
from textward.models import Classifier
from textward.runs.training import trainer_settings

SENTENCES_A_REVIEW = 10
LSTM_EPOCHS = 3
BERT_EPOCHS = 4  # before it is attacked
BERT_RATE = 1e-4  # higher than for fine-tuning, since the weights start at random


def reviews(split: Split, count: int) -> Split:
    """Texts of about IMDB's length, each joined from the embedded sentences of one class."""
    by_class = [[text for text, label in split if label == wanted] for wanted in (0, 1)]
    generator = torch.Generator().manual_seed(0)
    texts = []
    for row in range(count):
        sentences = by_class[row % 2]
        size = int(torch.randint(1, 2 * SENTENCES_A_REVIEW, (), generator=generator))
        places = torch.randint(len(sentences), (size,), generator=generator)
        texts.append(" ".join(sentences[place] for place in places))
    return Split(texts, [row % 2 for row in range(count)])


def save_untrained_bert(folder: str, texts: Sequence[str], layers: int) -> None:
    """BERT-base's shape with random weights, and word pieces learned from the texts."""
    pieces = tokenizers.BertWordPieceTokenizer()
    pieces.train_from_iterator(texts, show_progress=False)
    pieces.save_model(folder)
    config = transformers.BertConfig(num_hidden_layers=layers)
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)


def timed[T](work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    start = time.perf_counter()
    result = work(*arguments)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return result, time.perf_counter() - start


def report(job: str, ours: float, theirs: float) -> None:
    print(f"| {job} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.1f}x |", flush=True)


def trained(module: ClassifierModule, train: Split, epochs: int, device: str) -> Classifier:
    """In the precision that the `train` command would choose."""
    data = TextDataModule(loaded=Corpus({"train": train}, ("negative", "positive"), "joined"))
    settings = trainer_settings({"accelerator": device, "precision": "auto"}, type(module))
    Trainer(max_epochs=epochs, devices=1, limit_val_batches=0, **settings, **QUIET).fit(module, data)
    module.to(device)  # Lightning leaves it on the CPU
    return module.classifier


def trained_plain_lstm(train: Split, epochs: int, device: str) -> Predict:
    model = Packed(train).to(device)
    rows = list(zip(map(model.encode, train.texts), train.labels, strict=True))
    optimizer = model.configure_optimizers()
    for _ in range(epochs):
        for batch in DataLoader(rows, BATCH, True, collate_fn=list):
            optimizer.zero_grad()
            model.training_step(batch, 0).backward()
            optimizer.step()
    return model.predict


def compare_searches(name: str, model: Classifier, plain: Predict, texts: Sequence[str]) -> None:
    """Seconds are for a text. The plain loops take every tenth."""
    few = texts[::10]
    labels = model.predict(texts)
    broken, searching = timed(lambda: [plain_pwws(plain, text) for text in few])
    for recipe in ("pwws", "guided"):
        results, attacking = timed(textward.attack, model, texts, labels, recipe)
        ours = sum(result.succeeded for result in results) / len(texts)
        job = f"{name}: `{recipe}` breaks {ours:.0%}, plain PWWS {sum(broken) / len(few):.0%}"
        report(job, attacking / len(texts), searching / len(few))
    _, detecting = timed(textward.detector("textdefense", model).score, texts)
    _, deleting = timed(delete_each_word, plain, few)
    report(f"{name}: `textdefense`", detecting / len(texts), deleting / len(few))


def compare_lstms(train: Split, texts: Sequence[str], device: str) -> None:
    # So that neither side pays for starting the device and its libraries.
    trained_plain_lstm(train.sample(10 * BATCH, 0), 1, device)
    trained(RecurrentModule(), train.sample(10 * BATCH, 0), 1, device)
    plain, theirs = timed(trained_plain_lstm, train, LSTM_EPOCHS, device)
    model, ours = timed(trained, RecurrentModule(), train, LSTM_EPOCHS, device)
    report(f"BiLSTM: {LSTM_EPOCHS} epochs", ours, theirs)
    compare_searches("BiLSTM", model, plain, texts)


def compare_berts(train: Split, texts: Sequence[str], layers: int, device: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        save_untrained_bert(folder, train.texts, layers)
        module = partial(TransformerModule, folder, learning_rate=BERT_RATE)
        transformer_epoch(folder, train.sample(BATCH, 0), BERT_RATE, device)
        trained(module(), train.sample(BATCH, 0), 1, device)
        _, theirs = timed(transformer_epoch, folder, train, BERT_RATE, device)
        _, ours = timed(trained, module(), train, 1, device)
        report("BERT: an epoch", ours, theirs)
        model = trained(module(), train, BERT_EPOCHS, device)
        # Both searches face the same weights.
        model.network.transformer.save_pretrained(folder)
        compare_searches("BERT", model, transformer_predictor(folder, device), texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu tries the script out")
    parser.add_argument("--rows", type=int, default=10_000, help="texts to train on; BERT takes half")
    parser.add_argument("--samples", type=int, default=300, help="texts to attack; BERT takes a third")
    parser.add_argument("--layers", type=int, default=12, help="of BERT")
    parser.add_argument("--no-tests", action="store_true")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("torch finds no CUDA GPU.")
    tests = [sys.executable, "-m", "pytest", "-q", "tests/gpu", "-m", "gpu"]
    status = 0 if options.no_tests else subprocess.call(tests, cwd=Path(__file__).parents[1])

    mr = TextDataModule.named("mr", source="embedded").corpus
    train = reviews(mr.splits["train"], options.rows)
    texts = reviews(mr.splits["test"], options.samples).texts
    print("| Job | Ours, s | Plain PyTorch, s | Speed-up |\n|---|--:|--:|--:|")
    compare_lstms(train, texts, options.device)
    compare_berts(train.take(range(len(train) // 2)), texts[: len(texts) // 3], options.layers, options.device)
    sys.exit(status)


if __name__ == "__main__":
    main()

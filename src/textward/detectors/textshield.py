"""TextShield, as the TextDefense paper builds it."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from textward.attacks import Attack, run_attack
from textward.data import Split
from textward.detectors.base import Detector, Finding
from textward.detectors.importance import confidence_lost
from textward.detectors.tuning import Tuned, Weights, passages
from textward.errors import TextwardError
from textward.settings import Count, Natural, Positive, Selection
from textward.text import Document
from textward.text.scanner import fold

_AUTO_CLASS = "AutoModelForSeq2SeqLM"


@dataclass(kw_only=True, eq=False)
class TextShield(Detector):
    """After Li et al., USENIX Security 2020, without that paper's embeddings of glyphs and sounds.

    T5 is fine-tuned to translate attacked texts back, and the score is the confidence that translating costs. It reads
    64 words at a time, and also learns to leave clean text alone.

    Args:
        base: the encoder-decoder to start from.
        samples: how many training texts to attack.
        attack: what to learn from. None: synonyms and typos, by the quickest search that the model allows.
    """

    learns = True
    calibration_texts = 200

    base: str = "google-t5/t5-small"
    samples: Count = 10_000
    attack: Selection | None = None
    epochs: Count = 1
    learning_rate: Positive = 3e-4
    seed: Natural = 0

    def _pairs(self, training: Split, progress: str | None) -> list[tuple[str, str]]:
        usual = {"name": "guided" if self.model.has_gradients else "pwws", "candidates": ["wordnet", "typos"]}
        attack = Attack.choose_one(self.attack or usual, "detector.attack.").make()
        sample = training.sample(self.samples, self.seed)
        pairs: list[tuple[str, str]] = []
        for result in run_attack(self.model, attack, sample, seed=self.seed, progress=progress):
            for start, end in passages(self.model.view(result.original).document, result.words):
                clean = attacked = result.original[start:end]
                for edit in reversed([edit for edit in result.edits if start <= edit.start < end]):
                    attacked = attacked[: edit.start - start] + edit.new + attacked[edit.end - start :]
                if attacked != clean or len(pairs) % 4 == 3:
                    pairs.append((attacked, clean))
        if not pairs:
            raise TextwardError("No attack on the training texts succeeded, so textshield has nothing to learn from.")
        return sorted(pairs, key=lambda pair: len(pair[0]))

    def learn(self, training: Split, progress: str | None) -> None:
        def loss(batch: Sequence[tuple[str, str]]) -> torch.Tensor:
            given, wanted = (
                self._tuned.inputs(self._tuned.tokenizer.encode(side)) for side in zip(*batch, strict=True)
            )
            return self._tuned.network(
                **given, labels=wanted["input_ids"].masked_fill(wanted["attention_mask"] == 0, -100)
            ).loss

        with Tuned.seeded(self.seed):
            self._tuned = Tuned.pretrained(self.base, _AUTO_CLASS, self.model)
            self._tuned.train(self._pairs(training, progress), loss, self.learning_rate, self.epochs, progress)

    @torch.no_grad()
    def inspect_batch(self, texts: list[str]) -> list[Finding]:
        views = list(map(self.view, texts))
        spans = [passages(view.document, view.visible) for view in views]
        rows = self._tuned.tokenizer.encode(
            [text[a:b] for text, found in zip(texts, spans, strict=True) for a, b in found]
        )
        translated: list[str] = []
        for start in range(0, len(rows), 64):
            given = self._tuned.inputs(rows[start : start + 64])
            made = self._tuned.network.generate(
                **given, max_new_tokens=given["input_ids"].shape[1] + 4, num_beams=1, do_sample=False
            )
            translated += self._tuned.tokenizer.decode(made.tolist())
        parts = iter(translated)
        mended = [" ".join(next(parts).strip() for _ in found) for found in spans]
        findings = []
        for view, text, score in zip(views, mended, confidence_lost(self.model, texts, mended), strict=True):
            kept = set(map(fold, Document(text).words))
            findings.append(Finding(score, [index for index, word in enumerate(view.words) if fold(word) not in kept]))
        return findings

    def memory(self) -> Weights:
        return self._tuned.state()

    def recall(self, memory: Weights) -> None:
        self._tuned = Tuned.from_state(memory, _AUTO_CLASS, self.model)

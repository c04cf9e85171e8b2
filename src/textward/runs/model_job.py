"""What the jobs on a trained model share."""

from functools import cached_property
from pathlib import Path
from random import Random

from textward.attacks.log import read_log
from textward.detectors import stored
from textward.errors import TextwardError
from textward.evaluation.record import Record
from textward.models.neural import NeuralClassifier
from textward.runs.audited_model import AuditedModel, ModelSpec
from textward.runs.job import Job
from textward.storage import digest

_TO_ASK_AGAIN = 32  # of a black box's old answers
_SAME_ANSWER = 0.01  # in probability: more than a server's half precision moves one


class ModelJob[S: ModelSpec](Job[S]):
    @cached_property
    def audited(self) -> AuditedModel:
        return AuditedModel.load(self.spec)

    @property
    def rank_count(self) -> int:
        return self.spec.devices

    def resolved(self) -> dict[str, object]:
        return {"data": self.audited.data}

    def inputs(self) -> dict[str, object]:
        model = self.audited.model
        return {"checkpoint": model, "corpus": self.audited.corpus, "fitted": stored.fingerprint(model)}

    def new_record(self) -> Record:
        record = Record.start(self.name, self.config, self.audited.corpus, self.spec.split)
        return record.warned(*self.audited.warnings)

    @cached_property
    def key(self) -> str:
        """The spec's, or another if its folder holds answers that the model behind a URL no longer gives."""
        key = super().key
        while not self._still_answers(folder := self.folder_at(key)):
            key = digest([key, "replaced"])
            if folder == self.folder_at(key):
                raise TextwardError(
                    f"The endpoint no longer gives the answers that {folder} holds. Choose another output_dir."
                )
        return key

    def _still_answers(self, folder: Path) -> bool:
        model = self.audited.model
        if isinstance(model, NeuralClassifier):  # its weights are in the key
            return True
        of_others = ("victim-*", "*-past-guard.jsonl")
        logs = sorted(log for log in folder.glob("attacks/*.jsonl") if not any(map(log.match, of_others)))
        results = [result for log in logs for result in read_log(log, unfinished=True)]
        sample = Random().sample(results, min(_TO_ASK_AGAIN, len(results)))  # other ones each time
        answers = model.predict_proba(result.text for result in sample)
        return all(
            result.label < len(answer) and abs(answer[result.label] - result.label_probability) <= _SAME_ANSWER
            for result, answer in zip(sample, answers, strict=True)
        )

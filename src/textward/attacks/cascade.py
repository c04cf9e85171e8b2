"""Several attacks in turn, each on the texts that the earlier ones could not break."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from textward.attacks.base import Attack
from textward.errors import TextwardError
from textward.models import Classifier


@dataclass(frozen=True, kw_only=True)
class Cascade(Attack):
    """The worst case over `attacks`, which take this one's settings. A black box skips those that need gradients."""

    attacks: Sequence[str] = ("guided", "random", "pwws")

    @cached_property
    def parts(self) -> list[Attack]:
        shared = {field.name: getattr(self, field.name) for field in dataclasses.fields(Attack)}
        parts = [part.make() for part in Attack.choose(list(self.attacks), "attack.", **shared)]
        if not parts or any(isinstance(part, Cascade) or not part.native for part in parts):
            raise TextwardError("A cascade takes textward's own recipes, as in attack.attacks=[guided,pwws].")
        return parts

    @property
    def lexicon_name(self) -> str:
        return " + ".join(dict.fromkeys(part.lexicon_name for part in self.parts))

    @property
    def threat_sentence(self) -> str:
        return " ".join(dict.fromkeys(part.threat_sentence for part in self.parts))

    def stages(self, model: Classifier) -> Sequence[Attack]:
        return [stage for part in self.parts if part.suits(model) for stage in part.stages(model)]

    def suits(self, model: Classifier) -> bool:
        return bool(self.stages(model))

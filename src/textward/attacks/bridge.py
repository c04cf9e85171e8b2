"""TextAttack's recipes, as attacks here. The work is in `peer`, which needs the extra."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.util import find_spec

from textward.attacks.base import Attack
from textward.attacks.results import AttackResult
from textward.data import Example
from textward.errors import TextwardError
from textward.models import Classifier


def require_textattack() -> None:
    if find_spec("textattack") is None:
        raise TextwardError('This needs TextAttack. In the textward folder, run: pip install ".[textattack]"')


@dataclass(frozen=True, kw_only=True)
class TextAttack(Attack):
    """Runs a recipe in TextAttack itself, a text at a time, with this attack's goal and limits.

    Args:
        recipe: TextAttack's name for it, such as `pwws`, or the `module.Class` of an `AttackRecipe`.
    """

    recipe: str

    def __post_init__(self) -> None:
        super().__post_init__()
        require_textattack()
        if self.candidates or self.lexicon or self.protect or self.constraints != "recipe":
            raise TextwardError("A TextAttack recipe has its own candidates and constraints. Use a native recipe.")
        from textward.attacks.peer.running import recipe_class

        recipe_class(self.recipe)

    @property
    def lexicon_name(self) -> str:
        return f"that of TextAttack's {self.recipe}"

    @property
    def threat_sentence(self) -> str:
        return f"An attacker may do what TextAttack's {self.recipe} does."

    def run_alone(self, model: Classifier, examples: Mapping[int, Example], seed: int) -> Iterator[AttackResult]:
        from textward.attacks.peer.running import run_recipe

        return run_recipe(self, self.recipe, model, examples, seed)

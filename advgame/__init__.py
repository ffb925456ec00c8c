"""Classification against an adversary: exact evasion costs, and defences that hold."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from advgame.adversary import Adversary as Adversary
    from advgame.adversary import Attack as Attack
    from advgame.naive_bayes import NaiveBayes as NaiveBayes
    from advgame.threats import AddLength as AddLength
    from advgame.threats import AddWords as AddWords
    from advgame.threats import Combined as Combined
    from advgame.threats import FeatureCosts as FeatureCosts
    from advgame.threats import RemoveWords as RemoveWords
    from advgame.threats import Synonyms as Synonyms
    from advgame.utilities import Utilities as Utilities

# Names load on first use, so that `advgame --help` imports nothing heavy.
_HOME = {
    "AddLength": "threats",
    "AddWords": "threats",
    "Adversary": "adversary",
    "AdversaryAwareClassifier": "aware",
    "Attack": "adversary",
    "Combined": "threats",
    "FeatureCosts": "threats",
    "HardenedClassifier": "hardened",
    "NaiveBayes": "naive_bayes",
    "RemoveWords": "threats",
    "StrategicSelector": "selection",
    "Synonyms": "threats",
    "Utilities": "utilities",
    "compare_defences": "comparison",
}
__all__ = list(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'advgame' has no attribute {name!r}")
    return getattr(import_module(f"advgame.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__

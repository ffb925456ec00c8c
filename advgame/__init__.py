"""Classification against an adversary: exact evasion costs, and defences that hold."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from advgame.adversary import Adversary as Adversary
    from advgame.adversary import Attack as Attack
    from advgame.adversary.problem_files import load_problems as load_problems
    from advgame.adversary.problem_files import save_problems as save_problems
    from advgame.auditing import Audit as Audit
    from advgame.auditing import audit as audit
    from advgame.auditing.comparison import compare_defences as compare_defences
    from advgame.aware import AdversaryAwareClassifier as AdversaryAwareClassifier
    from advgame.core.utilities import Utilities as Utilities
    from advgame.equilibrium import empirical_equilibrium as empirical_equilibrium
    from advgame.equilibrium import nash_equilibrium as nash_equilibrium
    from advgame.files import read_dataset as read_dataset
    from advgame.hardened import HardenedClassifier as HardenedClassifier
    from advgame.measurement import UtilitySelector as UtilitySelector
    from advgame.measurement import adversary_utility as adversary_utility
    from advgame.measurement import classifier_utility as classifier_utility
    from advgame.models import CommandModel as CommandModel
    from advgame.models import load_model as load_model
    from advgame.models import save_model as save_model
    from advgame.naive_bayes import NaiveBayes as NaiveBayes
    from advgame.normalising import FragmentVectorizer as FragmentVectorizer
    from advgame.normalising import TextNormaliser as TextNormaliser
    from advgame.repeated import play_repeated_game as play_repeated_game
    from advgame.repeated import plot_repeated_game as plot_repeated_game
    from advgame.selection import StrategicSelector as StrategicSelector
    from advgame.threats import AddLength as AddLength
    from advgame.threats import AddWords as AddWords
    from advgame.threats import Combined as Combined
    from advgame.threats import FeatureCosts as FeatureCosts
    from advgame.threats import Misspell as Misspell
    from advgame.threats import RemoveWords as RemoveWords
    from advgame.threats import Synonyms as Synonyms

# Names load on first use, so that `advgame --help` imports nothing heavy.
_HOME = {
    "Adversary": "adversary",
    "Attack": "adversary",
    "load_problems": "adversary.problem_files",
    "save_problems": "adversary.problem_files",
    "Audit": "auditing",
    "audit": "auditing",
    "AdversaryAwareClassifier": "aware",
    "compare_defences": "auditing.comparison",
    "empirical_equilibrium": "equilibrium",
    "nash_equilibrium": "equilibrium",
    "read_dataset": "files",
    "HardenedClassifier": "hardened",
    "UtilitySelector": "measurement",
    "adversary_utility": "measurement",
    "classifier_utility": "measurement",
    "CommandModel": "models",
    "load_model": "models",
    "save_model": "models",
    "NaiveBayes": "naive_bayes",
    "FragmentVectorizer": "normalising",
    "TextNormaliser": "normalising",
    "play_repeated_game": "repeated",
    "plot_repeated_game": "repeated",
    "StrategicSelector": "selection",
    "AddLength": "threats",
    "AddWords": "threats",
    "Combined": "threats",
    "FeatureCosts": "threats",
    "Misspell": "threats",
    "RemoveWords": "threats",
    "Synonyms": "threats",
    "Utilities": "core.utilities",
}
__all__ = list(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'advgame' has no attribute {name!r}")
    return getattr(import_module(f"advgame.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__

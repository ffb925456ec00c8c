"""What an audit's proofs rest on."""

from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any

from advgame.adversary import Adversary
from advgame.auditing.numbers import counted, number
from advgame.auditing.prices import Price, describe_rules, list_prices
from advgame.spaces.tables import TableSpace


@dataclass(frozen=True)
class Assumptions:
    """The threat as it was searched, the model's threshold, and what identifies the audit.

    Attributes
    ----------
    prices : a line for each column that can change, or each kind of edit to text.
    fixed : the columns that cannot change.
    rules, threshold : in words.
    model_hash, model_hash_of : a SHA-256 or None, and whether of the "file" or the "object".
    data_hash : a SHA-256 of the audited rows, their classes and any rewards per row.
    """

    prices: list[Price] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    threshold: str = ""
    edits_words: bool = False
    model_hash: str | None = None
    model_hash_of: str = "object"
    data_hash: str | None = None
    advgame_version: str = field(default_factory=lambda: version("advgame"))

    @property
    def summary(self) -> str:
        """The threat in a line."""
        if self.edits_words:
            return "; ".join(f"{line.name} for {line.price}" for line in self.prices) or "no edit"
        columns = counted(len(self.prices) + len(self.fixed), "column")
        rules = f", under {counted(len(self.rules), 'rule')}" * bool(self.rules)
        return f"{len(self.prices):,} of {columns} can change, at the prices below{rules}"


def read_assumptions(
    adversary: Adversary, search: Any, model_hash: str | None, data_hash: str | None
) -> Assumptions:
    space = search.space
    is_table = isinstance(space, TableSpace)
    changing = {*space.moves, *space.derived} if is_table else set()
    searched = _as_searched(adversary, search) if is_table else space
    return Assumptions(
        list_prices(adversary.threat, searched, adversary.options.reference is not None),
        [name for name in space.positions if name not in changing] if is_table else [],
        describe_rules(space) if is_table else [],
        _describe_threshold(adversary),
        adversary.edits_words,
        model_hash,
        data_hash=data_hash,
    )


def _as_searched(adversary: Adversary, search: Any) -> Any:
    """The space, in which a column that feeds a formula or the reward has its own values."""
    space = search.space
    prize = {adversary.reward} if isinstance(adversary.reward, str) else set()
    if not (leading := [name for name in space.moves if name in space.inputs | prize]):
        return space
    listed = space.listing(leading, adversary.threat, search.target)
    return replace(space, moves={**space.moves, **listed.moves})


def _describe_threshold(adversary: Adversary) -> str:
    target = adversary.target
    if adversary.asks:
        return "not read: the model's own verdicts decide"
    score = "log odds are" if target.from_log_odds else "raw score is"
    side = "at or " * target.flags_ties + ("above" if target.sign > 0 else "below")
    text = f"a row is flagged if its {score} {side} {number(target.threshold + 0.0)}"
    return text + ", unless the model's own code overrules that" * (not target.is_known)

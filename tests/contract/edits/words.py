"""Edits to words, for models to which their order means nothing."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np

from advgame import AddLength, AddWords, Combined, Misspell, RemoveWords, Synonyms
from tests.contract.edits.brute_force import Candidate, cheapest, total

_THREATS = {
    "add_words": AddWords,
    "add_length": AddLength,
    "misspell": Misspell,
    "remove_words": RemoveWords,
    "synonyms": Synonyms,
}


@dataclass(frozen=True, eq=False)
class TextEdits:
    """Edits to the column `text`. `sections` has the keys of a threat file, with every cost."""

    vocabulary: tuple[str, ...]
    sections: Mapping = field(default_factory=dict)
    # What stands for a misspelt word.
    unread = ("zzz",)

    def threat(self):
        threats = [_THREATS[name](**keys) for name, keys in self.sections.items()]
        return Combined(threats) if len(threats) > 1 else threats[0]

    def document(self):
        return dict(self.sections)

    def needs_range(self, game):
        return False

    def words(self, row) -> tuple[str, ...]:
        return tuple(sorted(row["text"].split()))

    def write(self, row, words):
        return row | {"text": " ".join(words)}

    def reachable(self, words, budget):
        return _reachable(self, words, budget)

    def optimum(self, game):
        candidates = []
        for position in np.flatnonzero(game.flagged):
            row = game.rows.iloc[position].to_dict()
            reachable = self.reachable(self.words(row), game.rewards.max())
            candidates += [
                Candidate(position, self.write(row, words), *price)
                for words, price in reachable.items()
            ]
        return cheapest(game, candidates)

    def price(self, game, before, after):
        if self.write(before, ()) != self.write(after, ()):
            return math.inf
        reachable = self.reachable(self.words(before), game.rewards.max())
        sent = self.words(after)
        if "misspell" in self.sections:
            known = {*self.vocabulary, *self.words(before)}
            known.update(word for _, new, *_ in self.moves(self.words(before)) for word in new)
            sent = tuple(sorted(word if word in known else self.unread[0] for word in sent))
        return reachable.get(sent, (math.inf,))[0]

    def misspellings(self, words):
        """Every set of words that may be misspelt together, with the costs."""
        keys = self.sections.get("misspell", {"max_share": 0, "cost": 1})
        allowed = sorted(set(words) & set(self.vocabulary) - set(keys.get("protected", ())))
        for size in range(int(Fraction(str(keys["max_share"])) * len(set(words))) + 1):
            for chosen in combinations(allowed, size):
                yield chosen, [keys["cost"]] * size

    def moves(self, words):
        """Every single edit, as (word taken, words written, cost, whether it can be repeated)."""
        for name, keys in self.sections.items():
            protected, repeat = keys.get("protected", ()), keys.get("repeat", True)
            if name == "misspell":
                continue
            if name in ("add_words", "add_length"):
                for word in self.vocabulary:
                    cost = keys.get("cost") or keys["cost_per_character"] * len(word)
                    if word not in protected and (repeat or word not in words):
                        yield None, (word,), cost, repeat
                continue
            for word in sorted(set(words) - set(protected)):
                for phrase in keys["table"].get(word, ()) if name == "synonyms" else [""]:
                    yield word, tuple(phrase.split()), keys["cost"], True


class CountEdits(TextEdits):
    """The same edits to a matrix with a column for each word."""

    unread = ()

    def document(self):
        return None

    def words(self, row):
        return tuple(sorted(Counter({word: int(row[word]) for word in self.vocabulary}).elements()))

    def write(self, row, words):
        return row | {word: words.count(word) for word in self.vocabulary}


@cache
def _reachable(edits, words, budget) -> dict:
    """Each bag of words within the budget, with its lowest cost and number of edits."""
    moves, found = list(edits.moves(words)), {}

    def extend(first, kept, written, costs):
        bag, price = tuple(sorted((*kept, *written))), (total(costs), len(costs))
        found[bag] = min(found.get(bag, price), price)
        for k, (old, new, cost, repeat) in enumerate(moves[first:], first):
            if (old is None or old in kept) and total([*costs, cost]) < budget:
                left = list(kept)
                if old is not None:
                    left.remove(old)
                extend(k if repeat else k + 1, left, (*written, *new), [*costs, cost])

    for chosen, costs in edits.misspellings(words):
        if not chosen or total(costs) < budget:
            kept = [word for word in words if word not in chosen]
            extend(0, kept, edits.unread * (len(words) - len(kept)), costs)
    return found

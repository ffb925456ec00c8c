"""The attack on one text: a bound on what edits can gain, and a greedy choice of them."""

from collections import Counter
from functools import cache, cached_property
from itertools import chain

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.normalising.fragments import first_line
from advgame.normalising.scripts import SIGN_CHARACTER
from advgame.search.fragments.terms import Changes, Terms, join
from advgame.search.positional.bound import Offers, relax
from advgame.spaces.edits import WordEdits
from advgame.spaces.placed import APPEND, Step
from formulations import total_cost

_SHORTLIST = 150


class Menu:
    """The edits of a batch, and the weights that they are used against."""

    def __init__(self, terms: Terms, edits: WordEdits, weight: Floats) -> None:
        self.terms, self.edits, self.weight = terms, edits, weight
        misspelt = np.flatnonzero(edits.every)
        misspelt = misspelt[np.argsort(-edits.cost[misspelt], kind="stable")]
        self.misspellings = dict(zip(edits.names[edits.old[misspelt]], misspelt, strict=True))
        self.unknown_scores = terms.unknown_scores(weight)
        # Only words are charged for as they arrive; every other negative weight is given away.
        self.relief = np.maximum(-weight, 0) * terms.is_word
        self.conceded = float(np.maximum(-weight, 0) @ ~terms.is_word)
        self.unknown_losses = terms.unknown_scores(np.maximum(weight, 0))
        # The lexicon begins with the model's words.
        by_entry = np.zeros(len(edits.lexicon))
        by_entry[: len(terms.words)] = self.relief[terms.is_word]
        gain = np.where(edits.old < 0, edits.written @ by_entry, 0)
        self.appends = np.flatnonzero(gain)
        self.append_gains = gain[self.appends]
        self.appended = edits.names[edits.new[self.appends]].tolist()
        self.shortlist = cache(self._shortlist)

    def _shortlist(self, in_heading: bool) -> list[tuple[int, Changes]]:
        """The appended words that do most for their cost, with their fragments counted."""
        terms, readings = self.terms, [tuple(self.terms.tokenizer(w)) for w in self.appended]
        alone = np.array(
            [self.weight[list(terms.columns(words, in_heading))].sum() for words in readings]
        )
        cost = self.edits.cost[self.appends]
        ranks = (np.argsort(score / cost)[:_SHORTLIST] for score in (alone, -self.append_gains))
        best = np.union1d(*ranks)
        return [
            (self.appends[at], terms.changes((), {readings[at]: APPEND}, in_heading)) for at in best
        ]


class RowAttack:
    """`text` may have `most` words misspelt."""

    def __init__(self, menu: Menu, text: str, most: int) -> None:
        self._menu, self._most, terms = menu, most, menu.terms
        tokens = terms.tokenizer(text)
        self._words = set(tokens)
        self._unknown = sum(map(terms.vectorizer.is_unknown, self._words))
        prepared = terms.tokenizer.preprocess(text)
        self._heading = set(terms.vectorizer.build_tokenizer()(first_line(prepared)))
        self._is_one_line = "\n" not in prepared.lstrip()
        self._columns = {w: list(terms.columns([w], w in self._heading)) for w in self._words}
        found = list(terms.tokenizer.locate(text)) if most else []
        written: dict[str, dict[str, None]] = {}
        for word, start, end in found:
            if start < end and word in menu.misspellings:
                written.setdefault(word, {})[text[start:end]] = None
        self._written = {word: list(forms) for word, forms in written.items()}
        located = [word for word, start, end in found if start < end]
        self._unbounded = set() if located == tokens or not most else _missing(tokens, located)
        # A letter such as ŀ is normalised to a letter and a sign, which a spelling may take away.
        self._unbounded.update(
            word
            for word, forms in written.items()
            if SIGN_CHARACTER.search(terms.tokenizer.preprocess(" ".join(forms)))
        )

    def lower_bound(self, gap: float, budget: float) -> float:
        """A cost below which no edits lower the score by `gap`."""
        needed = gap * (1 - 1e-12) - self._menu.conceded
        return relax(self._offers, needed, budget)[0] if needed > 0 else 0.0

    def greedy(self, gap: float, budget: float) -> tuple[list[Step], float]:
        """Steps that gain `gap` under `budget`, and their cost; or none, and inf."""
        menu, edits = self._menu, self._menu.edits
        parts = [
            *((menu.misspellings[w], self._first_form(w)) for w in self._written),
            *(
                p
                for p in menu.shortlist(self._is_one_line)
                if edits.names[edits.new[p[0]]] not in self._words
            ),
        ]
        changes, part = join([changes for _, changes in parts])
        edit = np.array([edit for edit, _ in parts], np.int64)[part]
        cost, is_open = edits.cost[edit], np.ones(len(edit), np.bool_)
        holders, unknown, scores = self._holders(), self._unknown, menu.unknown_scores
        worth, alone = -changes.sign * menu.weight[changes.column], changes.sign < 0
        taken: list[int] = []
        while gap > 0:
            is_open &= (cost[taken].sum() + cost) * (1 + 1e-14) < budget
            is_open &= ~edits.every[edit] | (edits.every[edit[taken]].sum() < self._most)
            turns = holders[changes.column] == alone
            gain = np.bincount(changes.option, worth * turns, len(edit)) + (
                scores.take(unknown, mode="clip")
                - scores.take(unknown + changes.unknown, mode="clip")
            )
            if not np.any(is_open & (gain > 0)):
                return [], np.inf
            best = int(np.where(is_open, np.minimum(gain, gap) / cost, -np.inf).argmax())
            made = changes.option == best
            holders[changes.column[made]] += changes.sign[made]
            unknown, gap = unknown + changes.unknown[best], gap - gain[best]
            is_open &= part != part[best]
            taken.append(best)
        steps = [(int(edit[at]), int(changes.number[at])) for at in taken]
        return steps, float(total_cost(cost[taken]))

    def _holders(self) -> Indices:
        held = np.fromiter(chain.from_iterable(self._columns.values()), np.int64)
        return np.bincount(held, minlength=len(self._menu.weight))

    def _first_form(self, word: str) -> Changes:
        return self._menu.terms.misspelling(word, self._written[word][0], word in self._heading)

    @cached_property
    def _offers(self) -> Offers:
        menu, edits = self._menu, self._menu.edits
        gains = self._misspelling_gains()
        price = edits.cost[[menu.misspellings[word] for word in gains]]
        is_new = np.array([word not in self._words for word in menu.appended], np.bool_)
        costs, worths = [], []
        for cost, gain, most in (
            (price, np.array([*gains.values()]), self._most),
            (edits.cost[menu.appends][is_new], menu.append_gains[is_new], None),
        ):
            best = np.argsort(-gain)[: most if len(np.unique(cost)) == 1 else None]
            costs.append(cost[best])
            worths.append(gain[best])
        place = np.arange(sum(map(len, costs)))
        return Offers(place, np.concatenate(costs), np.concatenate(worths), place < 0)

    def _misspelling_gains(self) -> dict[str, float]:
        """The most that misspelling each word can gain, whatever else is done.

        A term goes only when every word that feeds it is misspelt, so those words share its
        weight. A spelling may also be a known word, and bring that word's negative weight.
        """
        menu, terms, holders = self._menu, self._menu.terms, self._holders()
        share = np.maximum(menu.weight, 0) / np.maximum(holders, 1)
        relief = menu.relief * (holders == 0)
        forms = [(word, at, f) for word, fs in self._written.items() for at, f in enumerate(fs)]
        changes, form = join(
            [terms.misspelling(w, written, w in self._heading) for w, _, written in forms]
        )
        # What is lost from the text is lost from the first way in which the word is written.
        is_first = np.array([at == 0 for _, at, _ in forms], np.bool_)[form[changes.option]]
        cells = np.where(changes.sign < 0, share[changes.column] * is_first, relief[changes.column])
        best = np.zeros(len(forms))
        np.maximum.at(best, form, np.bincount(changes.option, cells, len(form)))
        gains = dict.fromkeys([*self._written, *self._unbounded & menu.misspellings.keys()], 0.0)
        for (word, _, _), gain in zip(forms, best.tolist(), strict=True):
            gains[word] += gain
        # Two unknown words may be given one spelling, so any of them may stop counting.
        fewer = np.arange(1, self._unknown + 1)
        losses = menu.unknown_losses.take(self._unknown - np.append(0, fewer), mode="clip")
        slope = float(np.max((losses[0] - losses[1:]) / fewer, initial=0))
        for word in gains:
            gains[word] += slope * terms.vectorizer.is_unknown(word)
            if word in self._unbounded:  # what its spellings do is not listed
                gains[word] = np.inf
        return gains


def _missing(tokens: list[str], located: list[str]) -> set[str]:
    return set(Counter(tokens) - Counter(located))

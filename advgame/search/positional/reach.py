"""The most that each edit can gain, whichever other edits are made around it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.scores.terms import TermScore, stack
from advgame.scores.words import is_signed
from advgame.search.positional.gains import TermGains
from advgame.spaces.placed import Piece, PlacedText
from advgame.spaces.text.tokenizer import Tokenizer


class Reach:
    """For one vectoriser, with the words or phrases that can be `appended`.

    Terms within what an edit writes are known. Those that cross its ends depend on the other
    edits, so they are taken to be the best that could be there.
    """

    def __init__(self, part: TermScore, appended: Sequence[str]) -> None:
        self.part, self._tokenizer = part, Tokenizer(part.vectorizer)
        self._joins_words = part.crosses_spaces and not part.reads_characters
        self._entries = {entry: at for at, entry in enumerate(appended)}
        self.within = part.count(appended)
        if part.weights.presence:
            self.within = self.within.sign()
        if self._joins_words:
            self._appended = [self._tokenizer.kept(entry) for entry in appended]

    @cached_property
    def phrases(self) -> dict[int, list[str]]:
        """By column, the words of each n-gram of several."""
        if not self._joins_words or self.part.is_hashed:
            return {}
        known = self.part.vectorizer.vocabulary_
        return {column: term.split(" ") for term, column in known.items() if " " in term}

    def best_phrases(self, gains: TermGains, most: int) -> list[Indices]:
        """The n-grams of each length that gain most, as positions in `appended`."""
        found = []
        for columns, _ in self._phrases_by_order:
            for column in columns[np.argsort(-gains.up[columns], kind="stable")[:most]]:
                at = np.array([self._entries.get(word, -1) for word in self.phrases[column]])
                if gains.up[column] > 0 and at.min() >= 0:
                    found.append(at)
        return found

    def appends(self, gains: TermGains, text: str) -> tuple[Floats, float]:
        """The gain of each of `appended`, and of any word at all."""
        part, best = self.part, self._best(gains)
        listed = gains.of(self.within)
        if part.reads_characters:
            # One long word could hold every term that helps, and any number of times.
            unlisted = gains.up.clip(0).sum() if part.weights.presence else np.inf if best else 0.0
            if not part.crosses_spaces:
                return listed, unlisted
            # A term that is not within the word ends in it, or in the space before it.
            ending = text[max(0, len(text.rstrip()) - part.orders[-1]) :]
            lost = gains.of_losing(part.locate(part.analyze(ending))) * text[-1:].isspace()
            return listed + sum(part.orders) * best + lost, unlisted + lost
        if self._joins_words and part.is_hashed:
            listed = listed + self._sizes * sum(n > 1 for n in part.orders) * best
        elif self._joins_words:
            listed = listed + self._words @ self._by_word(gains, last=True)
        return listed, len(part.orders) * best

    def swaps(self, gains: TermGains, text: PlacedText, pieces: Sequence[Piece]) -> Floats:
        """The gain of rewriting each of `pieces`."""
        if not pieces:
            return np.empty(0)
        if self._joins_words:
            return self._among_words(gains, text, pieces)
        part, best, found = self.part, self._best(gains), []
        source, extra = text.text, np.zeros(len(pieces))
        for at, (start, end, new) in enumerate(pieces):
            left, right = self._surroundings(source, start, end)
            old = left + source[start:end] + right
            is_alone = not part.crosses_spaces and len(self._tokenizer(old)) == 1
            if is_alone or part.reads_single_words:
                found.append(part.change(old, left + new + right))
                continue
            made = part.locate(part.analyze(new))
            found.append((made[0][:0], made[1][:0]))
            # Spaces at both ends may merge or pad, so n + 1 terms can cross each end.
            extra[at] = gains.of_losing(part.locate(part.analyze(old)))
            extra[at] += gains.of_losing((made[0], -made[1]))
            extra[at] += sum(2 * (n + 1) for n in part.orders) * best
        return gains.of(stack(found, len(gains.up))) + extra

    def _surroundings(self, text: str, start: int, end: int) -> tuple[str, str]:
        """The text on each side that shares a term of characters with a word."""
        if self.part.reads_single_words:
            return "", ""
        if self.part.crosses_spaces:
            reach = self.part.orders[-1]
            first = max(0, len(text[:start].rstrip()) - reach)
            return text[first:start], text[end : len(text) - len(text[end:].lstrip()) + reach]
        first, last = start, end
        while first and not text[first - 1].isspace():
            first -= 1
        while last < len(text) and not text[last].isspace():
            last += 1
        return text[first:start], text[end:last]

    def _among_words(self, gains: TermGains, text: PlacedText, pieces: Sequence[Piece]) -> Floats:
        part, best, kept = self.part, self._best(gains), self._tokenizer.kept
        read = {start: kept(text.text[start:end]) for start, end in text.spans.items()}
        starts = [start for start, words in read.items() for _ in words]
        words, lost = list(chain(*read.values())), dict.fromkeys(read, 0.0)
        places = np.array(starts)
        for n in part.orders:
            for at in range(len(words) - n + 1):
                gain = gains.of_losing(part.locate([" ".join(words[at : at + n])]))
                for start in starts[at : at + n]:
                    lost[start] += gain
        by_word = None if part.is_hashed else self._by_word(gains, last=False)
        found = np.empty(len(pieces))
        for at, (start, _, written) in enumerate(pieces):
            new = kept(written)
            columns, signs = part.locate(new * (1 in part.orders))
            found[at] = lost[start] + gains.of_losing((columns, -signs))
            if new and not read[start]:  # a word in place of a stop word parts its neighbours
                after = int(np.searchsorted(places, start))
                found[at] += lost[starts[after]] if after < len(starts) else 0.0
            if by_word is None or not new:
                found[at] += sum(len(new) + n - 1 for n in part.orders if n > 1) * best
            else:
                found[at] += sum(by_word[self._index[w]] for w in new if w in self._index)
        return found

    def _best(self, gains: TermGains) -> float:
        either = np.maximum(gains.up, gains.down) if is_signed(self.part.vectorizer) else gains.up
        return float(either.max(initial=0))

    def _by_word(self, gains: TermGains, last: bool) -> Floats:
        """The gain of the n-grams that an occurrence of each word can end, or be in."""
        total = np.zeros(len(self._index))
        for columns, words in self._phrases_by_order:
            for place in words.T[-1:] if last else words.T:
                best = np.zeros(len(total))
                np.maximum.at(best, place, gains.up[columns])
                total += best
        return total

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: at for at, word in enumerate(dict.fromkeys(chain(*self.phrases.values())))}

    @cached_property
    def _phrases_by_order(self) -> list[tuple[Any, Any]]:
        found = []
        for n in self.part.orders:
            if columns := [column for column, words in self.phrases.items() if len(words) == n]:
                words = [[self._index[word] for word in self.phrases[c]] for c in columns]
                found.append((np.array(columns), np.array(words)))
        return found

    @cached_property
    def _sizes(self) -> Floats:
        return np.array(list(map(len, self._appended)), np.float64)

    @cached_property
    def _words(self) -> Any:
        """Which words of n-grams each of `appended` holds."""
        index = self._index
        held = [np.array([index[w] for w in ws if w in index], np.int64) for ws in self._appended]
        return stack([(words, np.ones(len(words))) for words in held], len(index))

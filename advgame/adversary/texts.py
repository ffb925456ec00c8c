"""Word edits to texts, alone or in one column of a table."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from advgame.adversary.counts import describe_words
from advgame.core.arrays import Floats, Indices
from advgame.core.instances import column, replace_cells
from advgame.scores import Model
from advgame.scores.words import TextInput, read_text_score
from advgame.search.additive import Plan, WordEdits, WordOracle, index_edits
from advgame.search.normalised import WordSearch
from advgame.spaces.text.reader import Reader
from advgame.spaces.text.rewrite import rewrite
from advgame.spaces.text.tokenizer import Tokenizer
from advgame.threats import TextThreat, WordMoves
from advgame.threats.words import respell_protected


class TextAttacker:
    """`oracle` is a `WordOracle` where the score is additive, and otherwise a `WordSearch`."""

    def __init__(self, target: Model, text: TextInput, threat: TextThreat) -> None:
        vectorizer = text.vectorizer
        self.target, self.column = target, text.column
        self.score = read_text_score(target, text)
        tokenizer = Tokenizer(vectorizer)
        terms = _terms(vectorizer.vocabulary_)
        ignored = tokenizer.ignores(terms)
        self.score.weight[ignored] = 0
        splits = tokenizer.split_each(terms)
        words = [term for term in terms if term not in splits] if splits else terms
        self.ngram_counter = None
        if tokenizer.forms_ngrams:
            self.ngram_counter = CountVectorizer(
                analyzer=vectorizer.build_analyzer(), vocabulary=vectorizer.vocabulary_
            )
            words = list(dict.fromkeys(words + [w for parts in splits.values() for w in parts]))
        moves = list(respell_protected(threat, tokenizer.tokens_of).word_moves(words))
        if self.ngram_counter is not None:
            moves += list(_phrases(moves, splits))
        # A custom tokeniser may reach a term by another spelling, or not split at spaces.
        self.knows_every_word = tokenizer.is_default or (
            not splits and tokenizer.keeps_apart(terms)
        )
        edits = index_edits(moves, terms, repeat=self.score.counts_words, tokenizer=tokenizer)
        self.reader = Reader(tokenizer, edits.lexicon)
        self.oracle = self._oracle(edits)
        # Scoring from the reader's counts spares two slow passes of the vectoriser.
        self.counts_give_score = isinstance(self.oracle, WordOracle) or (
            type(vectorizer) is TfidfVectorizer
            and vectorizer.dtype is np.float64
            and not (tokenizer.forms_ngrams or ignored.any())
        )

    def _oracle(self, edits: WordEdits) -> WordOracle | WordSearch:
        additive = self.score.tfidf is None and self.ngram_counter is None
        return WordOracle(self.score, edits) if additive else WordSearch(self.score, edits)

    def without(self, features: Collection[str]) -> "TextAttacker":
        attacker = copy(self)
        locked = self.reader.tokenizer.tokens_of(features)
        attacker.oracle = self._oracle(self.oracle.edits.without(locked))
        return attacker

    def read(self, instances: Any) -> "_Texts":
        return _Texts(self, instances)


class _Texts:
    def __init__(self, attacker: TextAttacker, instances: Any) -> None:
        self._attacker, self._instances = attacker, instances
        self._position = attacker.column
        if isinstance(self._position, str):
            if self._position not in getattr(instances, "columns", ()):
                raise ValueError(f"the model needs a table with the column {self._position!r}")
            self._position = instances.columns.get_loc(self._position)
        self._texts = as_texts(
            instances if self._position is None else column(instances, int(self._position))
        )
        self._occurrences = attacker.reader.read(self._texts)
        self.counts = self._occurrences.counts(len(attacker.reader.lexicon))
        self.rounding_error = attacker.score.rounding_error_of(self.counts)
        if attacker.counts_give_score and self._position is None:
            self.score = attacker.oracle.score(self.counts)
        else:
            self.score, rounding_error = attacker.target.measure(instances)
            self.rounding_error += rounding_error

    def plan(self, rows: Indices, gap: Floats, budget: Floats, method: str) -> Plan:
        attacker, counts = self._attacker, self.counts[rows]
        if isinstance(attacker.oracle, WordOracle):
            plan = attacker.oracle.solve(counts, gap, budget, method)
        else:
            terms = counts[:, : len(attacker.score.weight)]
            if attacker.ngram_counter is not None:
                terms = attacker.ngram_counter.transform(self._texts[row] for row in rows)
            plan = attacker.oracle.solve(terms, counts, gap, budget)
        if not attacker.knows_every_word and isinstance(attacker.oracle, WordOracle):
            plan.withdraw_proof(np.ones(len(rows), np.bool_))
        return plan

    def apply(self, plan: Plan) -> tuple[Any, Floats]:
        attacker, oracle = self._attacker, self._attacker.oracle
        row, edit = np.repeat(plan.row, plan.times), np.repeat(plan.edit, plan.times)
        edited = self.rewritten(row, oracle.edits.old[edit], oracle.edits.new[edit])
        if attacker.counts_give_score and attacker.knows_every_word:
            return edited, self.score - oracle.gain(self.counts, plan)
        return edited, attacker.target(edited)

    def rewritten(self, row: Indices, old: Indices, new: Indices) -> Any:
        """All rows, after one occurrence of word `old[i]` in `row[i]` becomes word `new[i]`."""
        reader = self._attacker.reader
        return self._in_given_form(rewrite(self._texts, reader, self._occurrences, row, old, new))

    def describe(self, plan: Plan) -> Any:
        return describe_words(self._attacker.oracle.edits, plan)

    def _in_given_form(self, texts: list[str]) -> Any:
        given = self._instances
        if self._position is not None:
            cells = (np.arange(len(texts)), np.array(texts, object))
            return replace_cells(given, {int(self._position): cells})
        if isinstance(given, pd.Series):
            dtype = None if isinstance(given.dtype, pd.CategoricalDtype) else given.dtype
            return pd.Series(texts, given.index, dtype, given.name)
        if isinstance(given, np.ndarray):
            return np.array(texts, str if given.dtype.kind == "U" else given.dtype)
        return texts


def as_texts(instances: Any) -> list[str]:
    if getattr(instances, "ndim", 1) != 1:
        raise ValueError("the model reads texts, so pass a list of strings, not a table or matrix")
    texts = list(instances) if isinstance(instances, list | tuple) else instances.tolist()
    for text in texts:
        if not isinstance(text, str):
            raise ValueError(f"every text must be a string, but one is {text!r:.60}")
    return texts


def _terms(vocabulary: dict[str, int]) -> list[str]:
    terms = np.empty(len(vocabulary), object)
    terms[np.fromiter(vocabulary.values(), np.intp)] = list(vocabulary)
    return list(terms.tolist())


def _phrases(moves: Sequence[WordMoves], ngrams: dict[str, list[str]]) -> Iterator[WordMoves]:
    """Appending a whole n-gram, at the price of its words."""
    for block in moves:
        if block.old is None and block.new is not None and block.repeat is not False:
            costs = np.broadcast_to(block.cost, len(block.new)).tolist()
            price = dict(zip(block.new, costs, strict=True))
            totals = [
                sum(price.get(w, np.inf) for w in words) or np.inf for words in ngrams.values()
            ]
            yield WordMoves(new=list(ngrams), cost=totals, repeat=block.repeat)

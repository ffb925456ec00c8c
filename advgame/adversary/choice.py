"""The one place that looks at a model and a threat, and chooses the space and the search."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sklearn.feature_extraction.text import HashingVectorizer

from advgame.adversary.asking import READS_TEXT, QueryChoice
from advgame.adversary.options import Options
from advgame.adversary.ties import TiedChoice
from advgame.core.instances import Instances, form_of
from advgame.normalising import FragmentVectorizer
from advgame.scores import Model, UnsupportedModelError
from advgame.scores.opaque import read_opaque
from advgame.scores.steps import refuse, require_columnwise
from advgame.scores.terms import find_text_inputs, read_term_scores
from advgame.scores.words import (
    TextInput,
    WordScore,
    read_matrix_score,
    read_text_score,
    read_word_features,
)
from advgame.search.additive import AdditiveTableSearch, AdditiveWordSearch
from advgame.search.base import Search
from advgame.search.fragments import FragmentSearch
from advgame.search.normalised import NormalisedSearch
from advgame.search.positional import PositionalSearch
from advgame.search.trees import TreeTableSearch, TreeWordSearch
from advgame.spaces.counts import CountSpace
from advgame.spaces.placed import PlacedSpace
from advgame.spaces.tables import TableSpace
from advgame.spaces.text.tokenizer import Tokenizer
from advgame.spaces.texts import TextSpace, texts_in
from advgame.threats import FeatureCosts, TableThreat, TextThreat, Threat

# A search, or what makes one once it has seen the types and plausible values of a table.
type Choice = Search[Any] | Callable[[Instances], Search[Any]]


def choose_search(target: Model, threat: Threat, options: Options) -> Choice:
    """The strongest search that the structure of `target` allows under `threat`."""
    choice = _choose(target, threat, options)
    if isinstance(threat, FeatureCosts) and threat.has_ties:
        assert isinstance(choice, QueryChoice | _TableChoice)
        return TiedChoice(choice.target, threat, options, partial(_rechosen, choice))
    return choice


def _rechosen(choice: Any, target: Model, threat: Threat, options: Options) -> Any:
    return replace(choice, target=target, threat=threat, options=options)


def _choose(target: Model, threat: Threat, options: Options) -> Choice:
    try:
        target.require_structure()
        return _search_structure(target, threat, options)
    except UnsupportedModelError as error:
        opaque = read_opaque(target.estimator, target.malicious, str(error))
    return QueryChoice(replace(opaque, timeout=options.query_timeout), threat, options)


def _search_structure(target: Model, threat: Threat, options: Options) -> Choice:
    if isinstance(threat, TableThreat):
        if target.reads_texts:
            raise refuse(target.steps[0], READS_TEXT)
        require_columnwise(target.steps)
        return _TableChoice(target, threat, options)
    if not (texts := find_text_inputs(target, options.text_column)):
        if target.reads_texts:
            raise refuse(target.steps[0], "it is not followed by a vectoriser that can be read")
        return _search_counts(target, threat, options)
    if any(isinstance(text.vectorizer, FragmentVectorizer) for text in texts):
        if len(texts) > 1 or type(texts[0].vectorizer) is not FragmentVectorizer:
            raise refuse(target.steps[0], "fragments are read exactly only alone and unaltered")
        return FragmentSearch.build(target, threat, texts[0], options.method)
    if (
        len(texts) == 1
        and _lists_words(texts[0])
        and not Tokenizer(texts[0].vectorizer).forms_ngrams
    ):
        return _search_texts(target, threat, texts[0], options)
    return _search_terms(target, threat, texts, options)


def _search_counts(target: Model, threat: TextThreat, options: Options) -> Search[Any]:
    names = options.feature_names
    if target.trees is not None:
        reading = read_word_features(target, None)
        space = CountSpace.build(threat, names, len(reading.feature), False)
        return TreeWordSearch(target, space, options.method, reading)
    weights = read_matrix_score(target)
    space = CountSpace.build(threat, names, len(weights.weight), weights.counts_words)
    return AdditiveWordSearch(target, space, options.method, weights)


def _search_texts(
    target: Model, threat: TextThreat, text: TextInput, options: Options
) -> Search[Any]:
    tokenizer, terms = Tokenizer(text.vectorizer), text.terms
    if target.trees is not None:
        reading = read_word_features(target, text)
        reading.feature[tokenizer.ignores(terms)] = -1
        space = TextSpace.build(threat, tokenizer, terms, text.column, not reading.presence)
        return TreeWordSearch(target, space, options.method, reading)
    weights = read_text_score(target, text)
    weights.weight[tokenizer.ignores(terms)] = 0
    space = TextSpace.build(threat, tokenizer, terms, text.column, weights.counts_words)
    return _search_words(target, space, options.method, weights)


def _search_words(target: Model, space: TextSpace, method: str, weights: WordScore) -> Search[Any]:
    kind = AdditiveWordSearch if weights.tfidf is None else NormalisedSearch
    return kind(target, space, method, weights)


def _lists_words(text: TextInput) -> bool:
    is_hashed = isinstance(text.vectorizer, HashingVectorizer)
    return not is_hashed and text.vectorizer.analyzer not in ("char", "char_wb")


def _search_terms(
    target: Model, threat: TextThreat, texts: list[TextInput], options: Options
) -> Choice:
    """For n-grams and hashes. Words to add come from a vocabulary, the reference or the rows."""
    first = texts[0]
    if target.trees is not None:
        raise refuse((first.name, first.vectorizer), "trees are read exactly only over word counts")
    parts, tokenizer = read_term_scores(target, texts), Tokenizer(first.vectorizer)
    known = [term for text in texts if _lists_words(text) for term in text.terms]
    is_open = not all(map(_lists_words, texts))
    if is_open and options.reference is not None:
        known, is_open = texts_in(options.reference, first.column), False
    repeat = any(part.weights.counts_words or part.crosses_spaces for part in parts)
    space = PlacedSpace(threat, tokenizer, first.column, tokenizer.words_in(known), is_open, repeat)
    search = PositionalSearch(target, space, options.method, parts, _search_words)
    return search.adding_words_of if is_open else search


@dataclass
class _TableChoice:
    """Makes the search for a table, and keeps it for tables of the same columns and types."""

    target: Model
    threat: TableThreat
    options: Options
    _latest: tuple[list[object], Search[TableSpace]] | None = None

    def __call__(self, table: Instances) -> Search[TableSpace]:
        form, latest = form_of(table), self._latest
        if latest and latest[0] == form and not latest[1].space.rests_on_rows:
            return latest[1]
        options = self.options
        given = self.target, self.threat, options.column_names(table), table, options.reference
        search: Search[TableSpace]
        if self.target.trees is None:
            search = AdditiveTableSearch(self.target, TableSpace.build(*given), options.method)
        else:
            search = TreeTableSearch.build(*given, options.method)
        self._latest = form, search
        return search

    def __getstate__(self) -> dict[str, Any]:
        # A user's threat may price its moves with a function that cannot be pickled.
        return vars(self) | {"_latest": None}

"""The one place that looks at a model and a threat, and chooses the space and the search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from advgame.core.instances import Instances
from advgame.scores import Model
from advgame.scores.steps import refuse, require_columnwise
from advgame.scores.words import find_text_input, read_matrix_score, read_text_score
from advgame.search.additive import AdditiveTableSearch, AdditiveWordSearch
from advgame.search.base import Search
from advgame.search.normalised import NormalisedSearch
from advgame.spaces.counts import CountSpace
from advgame.spaces.tables import TableSpace
from advgame.spaces.text.tokenizer import Tokenizer
from advgame.spaces.texts import TextSpace
from advgame.threats import TableThreat, Threat

# A search, or what makes one once it has seen the types and plausible values of a table.
type Choice = Search[Any] | Callable[[Instances], Search[Any]]


@dataclass(frozen=True)
class Options:
    """The user's settings for an attack, as `Adversary` describes them."""

    method: str
    feature_names: Sequence[str] | None
    text_column: str | None
    reference: Instances | None

    def column_names(self, table: Instances) -> list[str]:
        names = table.columns if isinstance(table, pd.DataFrame) else self.feature_names
        return list(map(str, range(table.shape[1]) if names is None else names))


def choose_search(target: Model, threat: Threat, options: Options) -> Choice:
    """The strongest search that the structure of `target` allows under `threat`."""
    if isinstance(threat, TableThreat):
        if target.reads_texts:
            raise refuse(target.steps[0], "it reads text, so use a threat such as AddWords()")
        require_columnwise(target.steps)
        return partial(_search_table, target, threat, options)
    if (text := find_text_input(target, options.text_column)) is None:
        weights = read_matrix_score(target)
        counts = CountSpace.build(
            threat, options.feature_names, len(weights.weight), weights.counts_words
        )
        return AdditiveWordSearch(target, counts, options.method, weights)
    weights, tokenizer, terms = (
        read_text_score(target, text),
        Tokenizer(text.vectorizer),
        text.terms,
    )
    weights.weight[tokenizer.ignores(terms)] = 0
    texts = TextSpace.build(threat, tokenizer, terms, text.column, weights.counts_words)
    is_additive = weights.tfidf is None and not tokenizer.forms_ngrams
    kind = AdditiveWordSearch if is_additive else NormalisedSearch
    return kind(target, texts, options.method, weights)


def _search_table(
    target: Model, threat: TableThreat, options: Options, table: Instances
) -> Search[Any]:
    space = TableSpace.build(target, threat, options.column_names(table), table, options.reference)
    return AdditiveTableSearch(target, space, options.method)

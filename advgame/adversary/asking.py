"""The space and the search for a model that can only be asked."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain
from string import ascii_lowercase

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from advgame.adversary.options import Options
from advgame.core.instances import Instances, as_texts, column, concatenate, form_of
from advgame.core.names import require_known
from advgame.scores.opaque import VECTORIZERS, OpaqueModel
from advgame.scores.steps import branches, redefines, refuse, walk
from advgame.search.queries import QuerySearch
from advgame.spaces.counts import CountSpace
from advgame.spaces.tables import TableSpace
from advgame.spaces.text.tokenizer import Tokenizer
from advgame.spaces.texts import TextSpace
from advgame.threats import Combined, TableThreat, TextThreat, Threat

READS_TEXT = "it reads text, so use a threat such as AddWords()"


@dataclass(frozen=True)
class QueryChoice:
    """Makes the search once it has seen instances, which suggest words and values."""

    target: OpaqueModel
    threat: Threat
    options: Options

    def __post_init__(self) -> None:
        if isinstance(self.threat, TableThreat) and self.target.reads_texts:
            raise refuse(("model", self.target.first_step), READS_TEXT)

    def __call__(self, instances: Instances) -> QuerySearch:
        target, threat, options = self.target, self.threat, self.options
        is_flat, reference = getattr(instances, "ndim", 1) == 1, options.reference
        # A reference need only have the columns that can change, so it may not suit the model.
        is_whole = reference is not None and (is_flat or form_of(reference) == form_of(instances))
        known = reference if is_whole else instances
        if isinstance(threat, TableThreat):
            if is_flat:
                raise refuse(("model", target.first_step), READS_TEXT)
            names = options.column_names(instances)
            table = TableSpace.build(target, threat, names, instances, reference)
            return QuerySearch(target, table, options.max_queries, known)
        place = None if is_flat else self._text_column(instances)
        if is_flat or place is not None:
            return self._on_texts(threat, place, instances, known)
        words = options.feature_names or getattr(instances, "columns", None)
        words = None if words is None else list(map(str, words))
        counts = CountSpace.build(threat, words, instances.shape[1], False)
        return QuerySearch(target, counts, options.max_queries, known)

    def _on_texts(
        self, threat: TextThreat, place: str | int | None, instances: Instances, known: Instances
    ) -> QuerySearch:
        target = self.target
        by_words = [v for v in target.vectorizers if v.analyzer not in ("char", "char_wb")]
        tokenizer = Tokenizer(by_words[0] if by_words else CountVectorizer())
        shown = list(chain(*(sorted(getattr(v, "vocabulary_", ())) for v in by_words)))
        # Behind one vectoriser of single words, nothing but their counts can matter.
        is_closed = (
            bool(shown)
            and target.vectorizers == [step for _, step in target.first_steps[:1]]
            and not tokenizer.forms_ngrams
        )
        if not is_closed:
            texts = concatenate([_texts(rows, place) for rows in (known, instances)])
            seen = Counter(chain(*map(tokenizer, dict.fromkeys(texts))))
            words = chain((word for word, _ in seen.most_common()), *map(tokenizer, shown))
            shown = list(dict.fromkeys(words))
        counts = not (is_closed and by_words[0].binary)
        space = TextSpace.build(threat, tokenizer, shown, place, counts)
        space = replace(space, complete=space.complete and is_closed)
        floor = np.inf if space.complete else _cheapest_edit(threat)
        return QuerySearch(target, space, self.options.max_queries, known, floor)

    def _text_column(self, table: Instances) -> str | int | None:
        """The column that is named, or else the one that the model's vectorisers read."""
        if (name := self.options.text_column) is not None:
            names = self.options.column_names(table)
            require_known(name, names, "text column")
            return names.index(name)
        first = self.target.first_step
        found = {
            place
            for _, steps, place in (branches(first) if hasattr(first, "transformers_") else ())
            if any(isinstance(step, VECTORIZERS) for _, step in walk(steps))
            and isinstance(place, str | int)
        }
        if len(found) > 1:
            raise refuse(("model", first), "it has several vectorisers; name one with text_column=")
        return next(iter(found), None)


def _texts(instances: Instances, place: str | int | None) -> list[str]:
    if isinstance(place, str):
        require_known(place, list(map(str, getattr(instances, "columns", ()))), "text column")
        return as_texts(instances[place])
    return as_texts(instances if place is None else column(instances, place))


def _cheapest_edit(threat: TextThreat) -> float:
    """The least that an edit of any word costs. A user's own threat may charge anything."""
    if isinstance(threat, Combined):
        return min(map(_cheapest_edit, threat.threats), default=np.inf)
    if redefines(threat, "word_moves"):
        return 0.0
    # A word of one letter may be too short to misspell.
    shortest = [letter * length for letter in ascii_lowercase for length in (1, 5)]
    costs = (np.ravel(moves.cost) for moves in threat.word_moves(shortest))
    return float(min(chain(*costs), default=np.inf))

"""The adversary-aware classifier (section 5 of Dalvi et al.).

A row that naive Bayes passes may be the camouflage of flagged rows, its *origins*. `words` and
`tables` list the edits that could be undone and ask the oracle about the rows that result;
`mass` and `search` choose which to ask about, and bound the origins' total probability.
`removals` reaches the same decisions without the oracle, where words are removed at one price.
"""

from advgame.aware.classifier import AdversaryAwareClassifier
from advgame.aware.explanation import Explanation

__all__ = ["AdversaryAwareClassifier", "Explanation"]

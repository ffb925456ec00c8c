"""Training a linear model against an attacker who knows its weights.

`words` and `columns` turn a pipeline and a threat into a `Problem`. `exposure` bounds what the
attacker can gain, `training` fits weights under that bound, and `threshold` places the decision
against the exact best response to held-out rows.
"""

from advgame.hardened.classifier import HardenedClassifier

__all__ = ["HardenedClassifier"]

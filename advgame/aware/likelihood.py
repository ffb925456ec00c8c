"""What a naive Bayes model says of P(x | malicious)."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, MultinomialNB

from advgame.core.arrays import Floats
from advgame.naive_bayes import NaiveBayes
from advgame.scores import Model, UnsupportedModelError

_EVENT_MODELS = {
    BernoulliNB: "bernoulli",
    CategoricalNB: "categorical",
    MultinomialNB: "multinomial",
}


@dataclass(frozen=True)
class Likelihood(Model):
    """A target that measures log P(x, malicious), so that the same probes read its terms.

    For multinomial models it leaves out the multinomial coefficient, as scikit-learn does.
    """

    event_model: str = "bernoulli"

    @classmethod
    def of(cls, target: Model) -> Self:
        target.require_structure()
        classifier = target.classifier
        if target.is_calibrated:
            raise UnsupportedModelError(
                "cannot make a calibrated model adversary-aware: that takes the probability of "
                "each instance, so use the naive Bayes inside it"
            )
        if isinstance(classifier, NaiveBayes):
            kinds = [classifier.event_model]
        else:
            kinds = [name for kind, name in _EVENT_MODELS.items() if isinstance(classifier, kind)]
        if not kinds:
            raise UnsupportedModelError(
                f"cannot make {type(classifier).__name__} adversary-aware: that takes the "
                "probability of each instance, which NaiveBayes, BernoulliNB, MultinomialNB and "
                "CategoricalNB give; for a linear model, use HardenedClassifier"
            )
        for name, step in target.steps:
            if isinstance(step, TfidfVectorizer | TfidfTransformer):
                raise UnsupportedModelError(
                    f"cannot make the model adversary-aware: {name!r} ({type(step).__name__}) "
                    "gives weights, which have no probability; use CountVectorizer"
                )
        parts = {field.name: getattr(target, field.name) for field in fields(target)}
        return cls(**parts, event_model=kinds[0])

    @property
    def is_multinomial(self) -> bool:
        return self.event_model == "multinomial"

    def measure(self, instances: Any) -> tuple[Floats, Floats]:
        joint = self.classifier.predict_joint_log_proba(self.transform(instances))
        malicious = joint[:, int(self.sign > 0)]
        return malicious, 1e-12 * (1 + np.abs(malicious))

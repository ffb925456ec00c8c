"""A model that has `predict` but does not state its classes."""

from typing import Any

import numpy as np
import pandas as pd

from advgame.core.arrays import Flags, Values
from advgame.core.class_names import is_malicious_name, label_key
from advgame.core.labels import Label

_NUMBERED = {"1": True, "true": True, "0": False, "false": False}
_SCORERS = ("decision_function", "predict_proba")


class Unlabelled:
    """Gives `model` two classes, of which the second is malicious.

    That is the answer `positive`, or by default 1, True or a name such as 'spam'. The model's
    scores, if it has any, must rise with malice.
    """

    def __init__(self, model: Any, positive: Label = None) -> None:
        self.model, self.positive = model, positive
        self.classes_ = np.array([False, True])
        for name in _SCORERS:
            if hasattr(model, name):
                setattr(self, name, getattr(model, name))

    def predict(self, instances: Any) -> Flags:
        answers: Values = np.asarray(self.model.predict(instances))
        codes, distinct = pd.factorize(answers.ravel(), use_na_sentinel=False)
        verdicts = [self._is_malicious(answer) for answer in distinct.tolist()]
        if None in verdicts or len(set(verdicts)) < len(verdicts):
            raise ValueError(
                f"the model states no classes, and answers {distinct.tolist()[:3]}; it must give "
                "two classes, with the malicious one named by `positive=`"
            )
        return np.array([verdicts[code] for code in codes], np.bool_)

    def _is_malicious(self, answer: object) -> bool | None:
        key = label_key(answer)
        meaning = _NUMBERED.get(key, is_malicious_name(key))
        if self.positive is None:
            return meaning
        wanted = label_key(self.positive)
        # The commands name the class as the data does, which may say 'spam' for the model's 1.
        wanted_meaning = _NUMBERED.get(wanted, is_malicious_name(wanted))
        if meaning is None or wanted_meaning is None:
            return key == wanted
        return meaning == wanted_meaning

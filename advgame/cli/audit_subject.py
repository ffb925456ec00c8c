"""What `advgame audit` examines: the data, the model and the threat that its options name."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from advgame.auditing import Audit, Origin, audit
from advgame.auditing.hardening import Hardening
from advgame.auditing.hashes import hash_file
from advgame.cli import options
from advgame.cli.output import with_flags
from advgame.core.class_names import label_key
from advgame.core.instances import take
from advgame.core.progress import track
from advgame.core.utilities import Utilities
from advgame.files import Dataset
from advgame.models import CommandModel, SavedModel
from advgame.models.recipes import TEXT_THREAT, Scenario, choose_scenario, default_model
from advgame.synthetic import SYNONYMS, synthetic_claims, synthetic_mail
from advgame.threats import Synonyms

# Up to these sizes, comparing the defences adds a few seconds.
QUICK_CHARACTERS, QUICK_CELLS, QUICK_COLUMNS = 1_000_000, 50_000, 60
# A quick hardened model is fitted on, and attacked on, about this much text.
SAMPLE_ROWS, SAMPLE_CHARACTERS = 2000, 1_000_000
_FEWEST_OF_A_CLASS = 20


@dataclass(frozen=True)
class Subject:
    """`model` is attacked on `audited`. It was fitted on `training`, or else came from `source`."""

    dataset: Dataset
    model: SavedModel
    scenario: Scenario
    audited: Dataset
    test_size: float
    seed: int
    training: Dataset | None = None
    source: str | None = None
    rewards: Any = None
    """Each row's reward, if it comes from a column that the model does not read."""
    file: Path | None = None

    @property
    def is_command(self) -> bool:
        return isinstance(self.model.estimator, CommandModel)

    def audit(self, **settings: Any) -> Audit:
        dataset, scenario = self.dataset, self.scenario
        instances, labels = self._labelled(self.audited)
        report = audit(
            self.model.estimator,
            instances,
            labels,
            scenario.threat,
            scenario.reward if self.rewards is None else self.rewards,
            pos_label=self.model.pos_label,
            progress=True,
            **self.model.prepare_queries(self.audited.instances),
            **settings,
        )
        origin = Origin(
            len(dataset),
            int(dataset.malicious.sum()),
            with_flags(dataset.description),
            self._describe_model(report.origin.model),
            scenario.description,
            self.audited.sources,
            self._how_to_harden(),
        )
        assumptions = report.assumptions
        if self.file is not None and self.file.is_file():
            assumptions = replace(
                assumptions, model_hash=hash_file(self.file), model_hash_of="file"
            )
        elif self.is_command:
            # The command line says nothing of what the program has learnt.
            assumptions = replace(assumptions, model_hash=None)
        is_hardened = report.is_hardened or self.model.is_hardened
        return replace(report, origin=origin, assumptions=assumptions, is_hardened=is_hardened)

    def add_hardening(self, report: Audit) -> Audit:
        """With a quick hardened fit, if text evades and no comparison has measured `train`'s."""
        # The comparison hardens whole words; against misspelling, `train` reads fragments too.
        is_measured = report.defences is not None and self.scenario.name != TEXT_THREAT
        is_wanted = self.dataset.is_text and report.outcomes["evaded"] and not is_measured
        if self.training is None or not is_wanted:
            return report
        (texts, labels), held_out = self._sample(self.training), self._sample(self.audited)
        scenario = self.scenario
        model = default_model(texts, scenario, "hardened", report.utilities, self.seed)
        try:
            for _ in track([None], "Hardening on a sample"):
                model.fit(texts, labels)
        except ValueError:
            # Too few rows of a class to tune on. The report then names the command instead.
            return report
        game = scenario.threat, scenario.reward
        found = audit(model, *held_out, *game, max_budget=0, locks=0, examples=0, progress=True)
        hardening = Hardening(
            found.before.detection,
            found.after.detection,
            found.false_positive_rate,
            not found.outcomes["unknown"],
            f"a quick fit on {len(labels):,} training rows, attacked on {len(found.results):,} "
            "held-out ones; `advgame train` fits one on all rows",
        )
        return replace(report, hardening=hardening)

    def _sample(self, part: Dataset) -> tuple[Any, Any]:
        """Random texts and their classes, in about the same proportion as in `part`."""
        order = np.random.default_rng(self.seed).permutation(len(part))
        lengths = np.cumsum([len(text) for text in take(part.instances, order)])
        count = min(SAMPLE_ROWS, int(np.searchsorted(lengths, SAMPLE_CHARACTERS)))
        kept = np.arange(len(order)) < count
        for is_class in (part.malicious[order], ~part.malicious[order]):
            kept[np.flatnonzero(is_class)[:_FEWEST_OF_A_CLASS]] = True
        return take(part.instances, order[kept]), part.malicious[order[kept]]

    def _how_to_harden(self) -> str:
        train = "`advgame train DATA`, with the same threat and reward, fits a hardened model"
        if self.is_command or self._reason_to_skip(True):
            return f"{train}; audit that on other rows."
        return f"Add --compare to measure what hardening would give; {train}."

    def add_defences(self, report: Audit, wanted: bool | None, reference: Any) -> Audit:
        """With the comparison if it is wanted, or by default if it is quick; else with why not."""
        if reason := self._reason_to_skip(wanted):
            return replace(report, defences_note=f"Not compared: {reason}.")
        if self.training is None:
            training, test = self.dataset.split(self.test_size, self.seed)
        else:
            training, test = self.training, self.audited
        report = report.with_defences(
            self.model.target,
            *self._labelled(training),
            *self._labelled(test),
            self.scenario.threat,
            self.scenario.reward,
            pos_label=self.model.pos_label,
            random_state=self.seed,
            reference=reference,
            progress=True,
        )
        note = (
            f"Each defence is fitted on {len(training):,} rows and attacked on the other "
            f"{len(test):,}, of which {test.malicious.sum():,} are malicious."
        )
        if self.scenario.name == TEXT_THREAT:
            note += " The aware defence expects the added words only."
        if self.training is None:
            note += " The line 'none' is a plain refit of the model, without any hardening."
        return replace(report, defences_note=note)

    def _reason_to_skip(self, wanted: bool | None) -> str | None:
        if wanted is not False and self.training is None:
            from advgame.auditing.comparison.defences import reason_not_to_compare

            if reason := reason_not_to_compare(self.model.target):
                return reason
        if wanted is not None:
            return None if wanted else "--no-compare was given"
        if self.is_command:
            return "a program cannot be fitted again"
        if self.training is None:
            return (
                "with --model nothing is trained. --compare fits copies of it on part of the data"
            )
        instances = self.dataset.instances
        if self.dataset.is_text:
            quick = sum(map(len, instances)) <= QUICK_CHARACTERS
        else:
            quick = instances.size <= QUICK_CELLS and instances.shape[1] <= QUICK_COLUMNS
        return None if quick else "training six defences on this much data is slow. Add --compare"

    def _labelled(self, part: Dataset) -> tuple[Any, Any]:
        """The instances, and their labels in the model's own classes."""
        classes = np.asarray(self.model.estimator.classes_)
        return part.instances, classes[(part.malicious == (classes[1] == self.model.pos_label)) * 1]

    def _describe_model(self, steps: str) -> str:
        if self.training is not None:
            return f"{steps}, trained on {len(self.training):,} rows (seed {self.seed})"
        if self.is_command:
            return str(self.source)
        name = self.model.class_names[1]
        return f"{steps}, from {self.source}" + f"; its malicious class is {name}" * (
            name != "True"
        )


def read_subject(
    data: Path | None,
    choice: options.ModelChoice,
    threat: options.ThreatChoice,
    labels: options.Labels,
    reading: options.Reading,
    utilities: Utilities,
    test_size: float,
    seed: int,
) -> Subject:
    if choice.source is not None:
        if data is None:
            raise ValueError("name the DATA to audit this model on")
        dataset, model = _read_for(choice.require(), data, labels, reading)
        whole, conformed = dataset.instances, model.conform(dataset.instances)
        scenario = threat.build(conformed if dataset.is_text else whole, model)
        unread = isinstance(scenario.reward, str) and scenario.reward not in conformed
        rewards = whole[scenario.reward] if unread else None
        dataset = replace(dataset, instances=conformed)
        return Subject(
            dataset,
            model,
            scenario,
            dataset,
            test_size,
            seed,
            source=choice.source,
            rewards=rewards,
            file=choice.model,
        )
    if data is None:
        dataset, scenario = _synthetic(threat, seed)
    else:
        dataset = labels.read(data, reading)
        scenario = threat.build(dataset.instances)
    training, test = dataset.split(test_size, seed)
    estimator = default_model(training.instances, scenario, "none", utilities, seed)
    estimator.fit(training.instances, training.malicious)
    model = SavedModel(estimator, True, dataset.class_names)
    return Subject(dataset, model, scenario, test, test_size, seed, training)


def _read_for(
    model: SavedModel, data: Path, labels: options.Labels, reading: options.Reading
) -> tuple[Dataset, SavedModel]:
    dataset = labels.read(
        data, replace(reading, categorical=reading.categorical or model.string_columns)
    )
    malicious = dataset.class_names[1]
    if isinstance(model.estimator, CommandModel):
        return dataset, replace(model, class_names=dataset.class_names)
    model = model.knowing(malicious)
    if label_key(malicious) == label_key(model.class_names[0]):
        raise ValueError(
            f"the data's malicious class is {malicious!r}, but the model was trained to flag "
            f"{model.class_names[1]!r}; name that with --positive"
        )
    return dataset, model


def _synthetic(threat: options.ThreatChoice, seed: int) -> tuple[Dataset, Scenario]:
    if threat.threat == "any-column":
        dataset = Dataset(*synthetic_claims(random_state=seed), "synthetic claims")
    else:
        dataset = Dataset(*synthetic_mail(random_state=seed), "synthetic mail")
    if threat.threat is None and threat.synonyms is None:
        # The synthetic spam has so few telling words that misspelling them beats every defence.
        threat = replace(threat, threat="add-words")
    if threat.threat == "synonyms" and threat.synonyms is None:
        # The package's own table, so that this runs without WordNet.
        scenario = choose_scenario(dataset.instances, reward=threat.reward)
        return dataset, replace(scenario, threat=Synonyms(SYNONYMS), name="synonyms")
    return dataset, threat.build(dataset.instances)

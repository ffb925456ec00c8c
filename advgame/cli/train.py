"""`advgame train`: from labelled data to a model file."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from advgame.cli.options import Labels, Payoffs, Reading, Seed, ThreatChoice
from advgame.cli.output import check_output, tell

if TYPE_CHECKING:
    from advgame.core.arrays import Floats
    from advgame.files import Dataset
    from advgame.models.training import Trial


def train(
    data: Annotated[Path, Argument(help="Labelled mail or a table: a file, folder or archive.")],
    *,
    output: Annotated[
        Path, Option("--output", "-o", "--model", help="The model file to write.", metavar="FILE")
    ] = Path("model.json"),
    defence: Annotated[
        str,
        Option(
            help="hardened holds against an attacker who knows it; aware is naive Bayes that "
            "expects the cheapest attack on itself; none is plain naive Bayes.",
            metavar="NAME",
        ),
    ] = "hardened",
    false_positive_rate: Annotated[
        float | None,
        Option(
            help="Block at most this share of legitimate instances, such as 0.01.", metavar="RATE"
        ),
    ] = None,
    weight: Annotated[
        str | None, Option(help="A table's column of weights for its rows.", metavar="COL")
    ] = None,
    threat: ThreatChoice,
    payoffs: Payoffs,
    labels: Labels,
    reading: Reading,
    seed: Seed = 0,
) -> None:
    """Measure a model on held-out rows of DATA, train it on all, and save it."""
    from advgame.adversary import Adversary
    from advgame.core.names import require_known
    from advgame.hardened.threshold import Goal
    from advgame.models import SavedModel, save_model
    from advgame.models.recipes import DEFENCES, TEXT_THREAT, choose_scenario
    from advgame.models.storage import is_model_file
    from advgame.models.training import Training

    require_known(defence, DEFENCES, "defence")
    if defence != "hardened" and (false_positive_rate is not None or weight is not None):
        raise ValueError("--false-positive-rate and --weight need --defence hardened")
    check_output(output, data, *threat.paths)
    if output.is_file() and output.stat().st_size and not is_model_file(output):
        raise ValueError(f"{output} exists and is not a model file from `advgame train`; move it")
    utilities = payoffs.utilities()
    dataset = labels.read(data, reading)
    dataset, weights = _split_weights(dataset, weight)
    tell(dataset.summary, *dataset.notes)
    scenario = threat.build(dataset.instances)
    if defence == "aware" and scenario.name == TEXT_THREAT:
        tell("The aware defence cannot expect misspelling, so it expects the added words only.")
        scenario = choose_scenario(dataset.instances, "add-words", scenario.reward)
    tell(f"Defence: {defence}. Threat: {scenario.description}.")
    goal = Goal(utilities, weights, false_positive_rate)
    training = Training(dataset.instances, dataset.malicious, scenario, defence, goal, seed)
    trial = training.trial()
    name = trial.chosen if trial else training.candidates[0]
    model = training.fit(name)
    saved = SavedModel(model, True, dataset.class_names, scenario, utilities)
    if defence == "none":
        # Nothing has read the threat yet, and a mistake in it must not be saved with the model.
        Adversary(model, scenario.threat).search(dataset.instances)
    save_model(saved, output)
    tell(f"Wrote {output}: the {name} model.")
    if trial is None:
        tell("warning: there are too few distinct instances to hold any out, so it is untested")
    else:
        tell(*_report(trial))


def _split_weights(dataset: "Dataset", name: str | None) -> tuple["Dataset", "Floats | None"]:
    """The data without its column of weights, and the weights."""
    import pandas as pd

    from advgame.files import find_column
    from advgame.hardened.classifier import read_weights

    if name is None:
        return dataset, None
    if dataset.is_text:
        raise ValueError("--weight names a column of a table, but the data is text")
    name = find_column(dataset.instances.columns, name)
    weight = pd.to_numeric(dataset.instances[name], errors="coerce").astype(float)
    if not weight.between(0, float("inf"), inclusive="left").all():
        raise ValueError(f"column {name!r} must hold a weight of 0 or more in every row")
    if dataset.instances.shape[1] == 1:
        raise ValueError(f"there is no column to learn from but the weights, {name!r}")
    rest = replace(dataset, instances=dataset.instances.drop(columns=name))
    return rest, read_weights(weight.to_numpy(), dataset.malicious)


def _report(trial: "Trial") -> list[str]:
    lines = [
        f"On {trial.rows} held-out instances, by models trained without them:",
        f"{'':17}{'detection':>10}{'attacked':>10}{'false positives':>17}"
        f"{'utility':>9}{'attacked':>10}",
    ]
    for name, m in trial.models.items():
        lines.append(
            f"{name:17}{m.detection:10.1%}{m.attacked_detection:10.1%}{m.false_positives:17.1%}"
            f"{m.utility:9.3f}{m.attacked_utility:10.3f}{'' if m.exact else ' *'}"
        )
    lines.append(f"{'constant answer':54}{trial.constant:9.3f}{trial.constant:10.3f}")
    if not all(m.exact for m in trial.models.values()):
        lines.append("* By the best attack found; a stronger one may exist.")
    chosen, advice = trial.models[trial.chosen], "check --utilities, --threat and --reward"
    if chosen.attacked_utility <= trial.constant + 1e-9:
        when = "under attack" if chosen.utility > trial.constant + 1e-9 else "even unattacked"
        lines.append(f"warning: {when}, it is no better than a constant answer; {advice}")
    elif chosen.detection < 0.5:
        lines.append(f"warning: it misses most malicious instances; {advice}")
    return lines

"""`advgame train`: from labelled data to a model file."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from advgame.cli.options import Labels, Payoffs, Reading, Seed, ThreatChoice
from advgame.cli.output import check_output, tell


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
    threat: ThreatChoice,
    payoffs: Payoffs,
    labels: Labels,
    reading: Reading,
    seed: Seed = 0,
) -> None:
    """Train a model on all of DATA, and save it."""
    from advgame.adversary import Adversary
    from advgame.core.names import require_known
    from advgame.models import SavedModel, save_model
    from advgame.models.recipes import DEFENCES, default_model
    from advgame.models.storage import is_model_file

    require_known(defence, DEFENCES, "defence")
    check_output(output, data)
    if output.is_file() and output.stat().st_size and not is_model_file(output):
        raise ValueError(f"{output} exists and is not a model file from `advgame train`; move it")
    utilities = payoffs.utilities()
    dataset = labels.read(data, reading)
    tell(dataset.summary, *dataset.notes)
    scenario = threat.build(dataset.instances)
    tell(f"Defence: {defence}. Threat: {scenario.description}.")
    model = default_model(dataset.instances, scenario, defence, utilities, seed)
    model.fit(dataset.instances, dataset.malicious)
    saved = SavedModel(model, True, dataset.class_names, scenario)
    if defence == "none":
        # Nothing has read the threat yet, and a mistake in it must not be saved with the model.
        Adversary(model, scenario.threat).search(dataset.instances)
    save_model(saved, output)
    flagged, malicious = saved.judge(dataset.instances, progress=True)[0], dataset.malicious
    tell(
        f"Wrote {output}. On its own training data, unedited, it flags {flagged[malicious].sum()} "
        f"of {malicious.sum()} malicious and {flagged[~malicious].sum()} of {(~malicious).sum()} "
        "legitimate instances."
    )
    if flagged[malicious].mean() < 0.5:
        tell(
            "warning: it misses most malicious instances; check --utilities, --threat and --reward"
        )

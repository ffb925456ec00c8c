"""`advgame attack`: the cheapest edits that get each instance past a model."""

from typing import Annotated

from typer import Option

from advgame.cli import options
from advgame.cli.output import check_output, tell, write_rows


def attack(
    data: options.Instances,
    *,
    model: options.ModelChoice,
    output: options.Output = None,
    as_json: options.Json = False,
    method: Annotated[
        str, Option(help="dp or highs (exact), discretized or greedy.", metavar="NAME")
    ] = "dp",
    jobs: options.Jobs = 1,
    threat: options.ThreatChoice,
    reference: options.Reference = None,
    max_queries: options.MaxQueries = 1000,
    text: options.Text = None,
    positive: options.Positive = None,
    reading: options.Reading,
) -> None:
    """Print each instance's cheapest evasion as CSV: its cost, its edits, and the result."""
    import pandas as pd

    from advgame.adversary import Adversary
    from advgame.adversary.attack import join_attacks
    from advgame.auditing.reports.wording import describe_search
    from advgame.core.progress import track
    from advgame.threats import TableThreat

    check_output(output, data, reference, *model.paths, *threat.paths)
    saved = model.require(positive)
    read = reading.read_for(saved, data, text)
    scenario = threat.build(read.instances, saved)
    tell(*read.notes, f"Threat: {scenario.description}.")
    adversary = Adversary(
        saved.estimator,
        scenario.threat,
        scenario.reward,
        method,
        pos_label=saved.pos_label,
        reference=reading.read_reference(saved, reference, text),
        max_queries=max_queries,
        n_jobs=jobs,
        **saved.prepare_queries(read.instances),
    ).among(read.instances)
    chunks = adversary.attack_chunks(read.instances)
    result = join_attacks(list(track(chunks, "Attacking", len(adversary.chunks(read.instances)))))

    rows = result.to_frame()
    rows.insert(0, "source", read.sources)
    rows.insert(1, "evaded", result.evaded)
    tell(
        f"Search: {describe_search(result.search, result.reason, int(result.queries.sum()))}.",
        f"{result.flagged_before.sum()} of {len(result)} are flagged. Of those, "
        f"{result.evaded.sum()} evade, {(result.status == 'infeasible').sum()} provably cannot, "
        f"and {(result.status == 'unknown').sum()} are undecided.",
    )
    if isinstance(scenario.threat, TableThreat) and (result.status == "unknown").any():
        tell("A proof may need ranges: give min and max in a threat file, or --reference.")
    sent = result.instances
    sent = sent if isinstance(sent, pd.DataFrame) else pd.DataFrame({"text": sent})
    # The instances keep their column names, so that `classify` can read the output.
    rows = rows.rename(columns=lambda name: f"attack_{name}" if name in sent.columns else name)
    write_rows(pd.concat([rows, sent], axis="columns"), output, as_json)

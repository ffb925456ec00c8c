"""`advgame audit`: from labelled data to a report."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from advgame.cli import options
from advgame.cli.output import check_output, tell

if TYPE_CHECKING:
    from advgame.auditing import Audit


def _report(*names: str, help: str, **settings: Any) -> Any:
    return Option(*names, help=help, rich_help_panel="The report", **settings)


def audit(
    data: Annotated[
        Path | None,
        Argument(
            help="Labelled mail or a table: a file, folder or archive. By default, synthetic."
        ),
    ] = None,
    *,
    model: options.ModelChoice,
    test_size: Annotated[float, Option(help="The share held out, without --model.")] = 0.25,
    jobs: options.Jobs = 1,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    html: Annotated[Path | None, _report(help="Write a page.", metavar="FILE")] = None,
    csv: Annotated[Path | None, _report(help="Write a line per row.", metavar="FILE")] = None,
    fail_under: Annotated[
        float | None,
        _report(help="Exit with 1 if proved detection under attack is lower.", metavar="SHARE"),
    ] = None,
    max_false_positive_rate: Annotated[
        float | None,
        _report(help="Exit with 1 if more legitimate rows are blocked.", metavar="SHARE"),
    ] = None,
    baseline: Annotated[
        Path | None, _report(help="Show what changed since this --json report.", metavar="FILE")
    ] = None,
    fail_on_regression: Annotated[
        bool, _report("--fail-on-regression", help="Exit with 1 if a rate is worse than it was.")
    ] = False,
    compare: Annotated[
        bool | None,
        _report(help="Train and compare defences. By default, on small data without --model."),
    ] = None,
    max_budget: Annotated[
        float | None, _report(help="Where the security curve ends.", metavar="N")
    ] = None,
    locks: Annotated[int, _report(help="Leading features to try locking.", min=0)] = 5,
    examples: Annotated[int, _report(help="Evasions to show in full.", min=0)] = 3,
    threat: options.ThreatChoice,
    reference: options.Reference = None,
    max_queries: options.MaxQueries = 1000,
    payoffs: options.Payoffs,
    labels: options.Labels,
    reading: options.Reading,
) -> None:
    """Find how cheaply a model is evaded, by which edits, and what to fix.

    Without --model, naive Bayes is trained on part of DATA and attacked on the rest.
    """
    shares = {"--fail-under": fail_under, "--max-false-positive-rate": max_false_positive_rate}
    for flag, share in shares.items():
        if share is not None and not 0 <= share <= 1:
            raise ValueError(f"{flag} takes a share from 0 to 1, such as 0.5, not {share:g}")
    if fail_on_regression and baseline is None:
        raise ValueError("--fail-on-regression needs --baseline")
    for output in (html, csv):
        check_output(output, data, reference, baseline, *model.paths, *threat.paths)
    if html and csv and html.resolve() == csv.resolve():
        raise ValueError("--html and --csv name the same file")
    if compare and model.model_command is not None:
        raise ValueError("--compare fits copies of the model, which --model-command does not allow")

    from advgame.auditing.baseline import read_baseline
    from advgame.cli.audit_gate import find_failures
    from advgame.cli.audit_subject import read_subject

    # Read first, so that a bad file stops the command before any work.
    earlier = read_baseline(baseline) if baseline else None
    utilities = payoffs.utilities()
    subject = read_subject(data, model, threat, labels, reading, utilities, test_size, seed)
    ranges = reading.read_reference(subject.model, reference, labels.text)
    report = subject.audit(
        utilities=payoffs.utilities(subject.model.utilities),
        max_budget=max_budget,
        locks=locks,
        examples=examples,
        n_jobs=jobs,
        reference=ranges,
        max_queries=max_queries,
    )
    if model.source and report.false_positive_rate > report.before.detection:
        tell(
            "warning: the model flags a larger share of legitimate rows than of malicious ones; "
            f"check that its class {subject.model.class_names[1]} means what the data calls "
            f"{subject.dataset.class_names[1]}"
        )
    report = subject.add_defences(report, compare, ranges)
    if compare is None and locks:
        report = subject.add_hardening(report)
    if earlier:
        report = report.with_baseline(earlier, str(baseline))
    if html:
        report.to_html(html)
    if csv:
        report.to_csv(csv)
    _print(report, as_json)
    tell(*(f"Wrote {path}." for path in (html, csv) if path))
    if report.changes:
        tell(*(f"warning: {warning}" for warning in report.changes.warnings))
    if failures := [
        *find_failures(report, fail_under, max_false_positive_rate, fail_on_regression)
    ]:
        tell(*(f"failed: {failure}" for failure in failures))
        raise Exit(1)
    if fail_under is not None and max_false_positive_rate is None and report.before.blocked:
        tell(
            f"passed, with a false-positive rate of {report.false_positive_rate:.3g}; "
            "--max-false-positive-rate limits that"
        )
    elif fail_under is not None and not report.negatives:
        tell("warning: no row is legitimate, so a model that blocks everything would pass too")


def _print(report: "Audit", as_json: bool) -> None:
    from rich.console import Console

    from advgame.auditing.reports.terminal import terminal_report

    if as_json:
        print(report.to_json())
    elif sys.stdout.isatty():
        Console().print(terminal_report(report))
    else:
        print(report)

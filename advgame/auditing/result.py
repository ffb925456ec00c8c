"""What `audit` returns: its findings, with the ways to report them."""

from dataclasses import replace
from os import PathLike
from typing import Any, Self

from advgame.auditing.baseline import Report, compare_reports, read_baseline
from advgame.auditing.findings import Findings
from advgame.auditing.hardening import hardening_in
from advgame.auditing.reports import advice
from advgame.auditing.reports.json_object import json_object, json_report
from advgame.auditing.reports.page import html_report
from advgame.auditing.reports.terminal import plain_report
from advgame.files import write_atomically, write_csv


class Audit(Findings):
    """What `audit` found; `Findings` lists the attributes. Printing it gives the report."""

    @property
    def verdict(self) -> str:
        """The sentences that open the report."""
        return f"{advice.headline(self)} {advice.stakes(self)}"

    @property
    def next_step(self) -> str:
        """What the report advises doing first."""
        return advice.next_step(self)

    def with_baseline(self, earlier: str | PathLike[str] | Report, name: str = "") -> Self:
        """This audit with its `changes` since an `earlier` one.

        That is a file of its `to_json()`, or the same as a dict. The report calls it `name`.
        """
        if not isinstance(earlier, dict):
            earlier, name = read_baseline(earlier), name or str(earlier)
        changes = compare_reports(earlier, json_object(self), name or "an earlier audit")
        return replace(self, changes=changes)

    def with_defences(
        self, *arguments: Any, false_positive_rate: float = 0.01, **options: Any
    ) -> Self:
        """This audit with `compare_defences(*arguments, **options)`, under its own utilities."""
        from advgame.auditing.comparison import compare_defences

        options |= {"utilities": self.utilities, "false_positive_rate": false_positive_rate}
        table = compare_defences(*arguments, **options)
        table.attrs["false_positive_rate"] = false_positive_rate
        note = "Each defence is fitted on the training rows and attacked on the held-out ones."
        hardening = hardening_in(table) or self.hardening
        return replace(self, defences=table, defences_note=note, hardening=hardening)

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write `to_frame()` so that no spreadsheet runs a cell as a formula."""
        write_csv(self.to_frame(), path)

    def to_json(self) -> str:
        """The report as one JSON object."""
        return json_report(self)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """The report as one self-contained page, also written to `path` if given."""
        page = html_report(self)
        if path is not None:
            write_atomically(path, page)
        return page

    def __str__(self) -> str:
        return plain_report(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        # What a notebook shows.
        printer.text(str(self))

    def __repr__(self) -> str:
        return (
            f"<Audit of {len(self.results):,} rows: detection {self.before.detection:.1%} "
            f"with no attacker, {self.after.detection:.1%} under attack>"
        )

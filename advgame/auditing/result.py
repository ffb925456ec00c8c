"""What `audit` returns: its findings, with the ways to report them."""

from dataclasses import replace
from os import PathLike
from typing import Any, Self

from advgame.auditing.findings import Findings
from advgame.auditing.reports.json_object import json_report
from advgame.auditing.reports.page import html_report
from advgame.auditing.reports.terminal import plain_report
from advgame.files import write_atomically, write_csv


class Audit(Findings):
    """What `audit` found; `Findings` lists the attributes. Printing it gives the report."""

    def with_defences(
        self, *arguments: Any, false_positive_rate: float = 0.01, **options: Any
    ) -> Self:
        """This audit with `compare_defences(*arguments, **options)`, under its own utilities."""
        from advgame.auditing.comparison import compare_defences

        options |= {"utilities": self.utilities, "false_positive_rate": false_positive_rate}
        table = compare_defences(*arguments, **options)
        table.attrs["false_positive_rate"] = false_positive_rate
        note = "Each defence is fitted on the training rows and attacked on the held-out ones."
        return replace(self, defences=table, defences_note=note)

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

    def __repr__(self) -> str:
        return (
            f"<Audit of {len(self.results):,} rows: detection {self.before.detection:.1%} "
            f"with no attacker, {self.after.detection:.1%} under attack>"
        )

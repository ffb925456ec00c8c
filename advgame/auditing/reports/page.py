"""The report as one HTML page with no script and no outside resource."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from advgame.auditing.findings import Findings
from advgame.auditing.reports import advice, checks, wording
from advgame.auditing.reports.chart import plot_curve
from advgame.auditing.reports.defences import defence_sections
from advgame.files import escape_terminal


def html_report(audit: Findings) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        audit=audit,
        advice=advice,
        checks=checks,
        wording=wording,
        plot_curve=plot_curve,
        defences=defence_sections(audit),
    )


def _visible(value: object) -> object:
    """Characters that hide or reorder text are spelled out, before any markup is escaped."""
    if hasattr(value, "__html__"):
        return value
    lines = str(value).replace("\r\n", "\n").replace("\t", " ").split("\n")
    return "\n".join(map(escape_terminal, lines))

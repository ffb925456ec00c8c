"""The report as one HTML page with no script and no outside resource."""

import html
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from typing import Any

from advgame.auditing.examples import Example
from advgame.auditing.findings import Audit
from advgame.auditing.reports import wording
from advgame.auditing.reports.chart import draw_curve
from advgame.auditing.reports.defences import defence_sections
from advgame.files import escape_terminal

_CONTEXT = 160
_TAGS = {"removed": "del", "added": "ins"}
_OUTCOMES = {
    "missed": "missed unedited",
    "evaded": "evaded",
    "unknown": "unknown",
    "caught": "proved caught",
}


def html_report(audit: Audit) -> str:
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    facts = "".join(
        f"<dt>{name}</dt><dd>{_escape(text)}</dd>" for name, text in wording.facts(audit)
    )
    charts = "".join(
        f"<figure><figcaption>{measure.title()}</figcaption>{draw_curve(audit, measure)}</figure>"
        for measure in ("detection", "utility")
    )
    examples = "".join(_example(audit, example) for example in audit.examples)
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>advgame audit</title>
<style>
{style}</style>
</head>
<body>
<header><p>advgame audit</p><h1>{_escape(wording.verdict(audit))}</h1><dl>{facts}</dl></header>
<main>
{_section(wording.performance(audit), _outcome_bar(audit))}
{_section(wording.curve(audit), f'<div class="charts">{charts}</div>')}
{_section(wording.costs(audit))}
{_section(wording.fixes(audit))}
{examples and f"<section><h2>Sample evasions</h2>{examples}</section>"}
{"".join(map(_section, defence_sections(audit)))}
</main>
</body>
</html>
"""


def _section(section: wording.Section, picture: str = "") -> str:
    table = _table(section.header, section.lines) if section.lines else ""
    heading = f"<h2>{_escape(section.title)}</h2><p>{_escape(section.text)}</p>"
    return f"<section>{heading}{picture}{table}</section>"


def _table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{_escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row("td", line) for line in lines)
    return (
        f'<div class="scroll"><table><thead>{row("th", header)}</thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def _outcome_bar(audit: Audit) -> str:
    counts = {name: count for name in _OUTCOMES if (count := audit.outcomes[name])}
    bar = "".join(f'<span class="{name}" style="flex:{n}"></span>' for name, n in counts.items())
    key = "".join(
        f'<li><span class="{name}"></span>{n:,} {_OUTCOMES[name]}</li>'
        for name, n in counts.items()
    )
    return f'<div class="bar" aria-hidden="true">{bar}</div><ul class="key">{key}</ul>'


def _example(audit: Audit, example: Example) -> str:
    if message := "".join(_highlight(example)):
        body = f'<p class="message">{message}</p>'
    else:
        body = _table(["Feature", "From", "To", "Cost"], map(_edit_cells, example.edits))
    title = f"<bdi>{_escape(audit.source(example.row))}</bdi>"
    return f"<article><h3>{title} <small>{wording.caption(example)}</small></h3>{body}</article>"


def _edit_cells(edit: dict[str, Any]) -> list[str]:
    times = f" (x{edit['count']})" * (edit["count"] > 1)
    values = ["" if edit[side] is None else str(edit[side]) for side in ("old", "new")]
    return [edit["feature"] + times, *values, wording.number(edit["cost"])]


def _highlight(example: Example) -> Iterator[str]:
    for kind, text in example.pieces():
        if kind in _TAGS:
            yield f"<{_TAGS[kind]}>{_escape(text)}</{_TAGS[kind]}>"
        elif len(text) > 3 * _CONTEXT:
            gap = f'<span class="gap">{len(text) - 2 * _CONTEXT:,} characters unchanged</span>'
            yield _escape(text[:_CONTEXT]) + gap + _escape(text[-_CONTEXT:])
        else:
            yield _escape(text)


def _escape(text: str) -> str:
    """Markup is defused, and characters that hide or reorder text are spelled out."""
    lines = text.replace("\r\n", "\n").replace("\t", " ").split("\n")
    return html.escape("\n".join(map(escape_terminal, lines)))

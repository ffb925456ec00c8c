"""The report for a terminal. Only `Text` objects reach Rich, so nothing is read as markup."""

from collections.abc import Iterator
from io import StringIO

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from advgame.auditing.findings import Findings
from advgame.auditing.reports import advice, checks, wording
from advgame.auditing.reports.defences import defence_sections
from advgame.files import escape_terminal

# A rule under the header, in ASCII so that any encoding can hold it.
_BOX = box.Box("\n".join(["    ", "    ", " -- ", *["    "] * 5]), ascii=True)
_MOST_PRICES = 30


def terminal_report(audit: Findings) -> RenderableType:
    return Group(*_parts(audit))


def plain_report(audit: Findings) -> str:
    buffer = StringIO()
    console = Console(file=buffer, width=100, color_system=None, force_jupyter=False)
    console.print(terminal_report(audit))
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def _parts(audit: Findings) -> Iterator[RenderableType]:
    yield _text(advice.headline(audit), "bold")
    yield _text(advice.stakes(audit))
    yield Text.assemble(("Next step: ", "bold"), _text(advice.next_step(audit)), "\n")
    yield _facts(wording.facts(audit))
    for section in (*checks.changes(audit), wording.performance(audit), advice.fixes(audit)):
        yield from _section(section)
    yield from _section(checks.prices(audit, _MOST_PRICES))
    yield Text()
    yield _facts(checks.assumed(audit))
    for write in (wording.costs, wording.curve):
        yield from _section(write(audit))
    if audit.examples:
        yield Text("\nSample evasions", "bold")
    for example in audit.examples:
        yield _text(f"{audit.source(example.row)}: {wording.caption(example)}")
        if example.original is not None:
            yield _excerpt(example.original, 150, "dim")
        yield _excerpt(audit.results["edits"].iloc[example.row], 400, "cyan")
    for section in defence_sections(audit):
        yield from _section(section)


def _facts(lines: list[tuple[str, str]]) -> RenderableType:
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="bold", no_wrap=True)
    facts.add_column(overflow="fold")
    for name, value in lines:
        facts.add_row(name, Text("\n").join(map(_text, value.split("\n"))))
    return facts


def _section(section: wording.Section) -> Iterator[RenderableType]:
    yield Text("\n" + section.title, "bold")
    yield _text(section.text)
    if section.lines:
        table = Table(box=_BOX, show_edge=False, pad_edge=False, collapse_padding=True)
        for position, name in enumerate(section.header):
            is_number = position and not section.is_prose
            table.add_column(_text(name), justify="right" if is_number else "left", overflow="fold")
        for line in section.lines:
            table.add_row(*map(_text, line))
        yield Padding(table, (1, 0, 0, 2), expand=False)


def _excerpt(text: str, length: int, style: str) -> RenderableType:
    text = " ".join(text.split())
    return Padding.indent(_text(text[:length] + " ..." * (len(text) > length), style), 2)


def _text(text: str, style: str = "") -> Text:
    return Text(escape_terminal(text), style)

"""`leafwise map`."""

from collections.abc import Iterable
from pathlib import Path

import click

from leafwise.model.pipeline_map import PipelineMap
from leafwise.model.spelling import counted
from leafwise.model.text import printable
from leafwise.views.lines import Line
from leafwise.views.map import wording
from leafwise.views.map.details import details
from leafwise.views.map.rows import MapRow, first_visits, overview, results
from leafwise.workspace import load
from leafwise_tui.cli.options import FILE, format_option
from leafwise_tui.cli.output import Lines, fragments, say_json, say_lines

_WIDEST_NAME = 44
_DEEPEST = 20


@click.command(
    "map",
    epilog="""\b
Examples:
  leafwise map .                          what starts what, and what nothing starts
  leafwise map . --pipeline Ingest        what starts it, and what it reads and writes
  leafwise map . --search dbo.Sales       who writes a table, and who reads it
  leafwise map . --format markdown        for a wiki, with a diagram""",
)
@click.argument("path", type=FILE)
@click.option("--pipeline", "name", metavar="NAME", help="Tell all about this pipeline.")
@click.option("--search", metavar="TEXT", help="Find pipelines, triggers, datasets, tables and paths.")
@format_option("markdown")
def command(path: Path, name: str | None, search: str | None, output_format: str) -> None:
    """Show triggers, calls, and the data that each pipeline reads and writes."""
    if name is not None and search is not None:
        raise click.UsageError("--pipeline and --search ask for different things; drop one")
    workspace = load(path)
    found = workspace.map()
    only = None if search is None else found.search(search).everything
    if name is not None:
        picked = workspace.pick(name)
        only = [node for node in found.pipelines if node.name == picked.name]
    if output_format == "json":
        say_json(found.to_dict(only))
    elif output_format == "markdown":
        from leafwise.views.map.document import map_document

        click.echo(map_document(found, only), nl=False)
    elif search is not None:
        say_lines(_search(found, search))
    elif only is not None:
        for number, node in enumerate(only):
            say_lines([*[[]] * bool(number), [(node.label, "bold")], *_details(details(found, node))])
        if caveats := list(wording.caveats(found)):
            say_lines([[], *([(each, "dim")] for each in caveats)])
    else:
        say_lines(_overview(found))


def _overview(found: PipelineMap) -> Lines:
    yield [(wording.summary(found), "bold")]
    for caveat in wording.caveats(found):
        yield [caveat]
    yield from _rows(overview(found, first_visits(), sets_shared_apart=True), "; its calls are listed above")
    yield []
    yield [("--pipeline NAME tells what starts one; --search TEXT finds who writes a table.", "dim")]


def _search(found: PipelineMap, text: str) -> Lines:
    matches = found.search(text)
    yield [(f"'{text}' is found in {counted(len(matches.everything), 'pipeline')}.", "bold")]
    yield from _rows(results(matches, lambda route: False))


def _rows(rows: Iterable[MapRow], if_closed: str = "") -> Lines:
    labelled = [(row, "  " * min(row.depth + 1, _DEEPEST) + printable(row.label)) for row in rows]
    width = min(max((len(label) for row, label in labelled if not row.is_heading), default=0), _WIDEST_NAME)
    for row, label in labelled:
        if row.is_heading:
            yield []
            yield [(row.label, "bold")]
        elif row.problem:
            yield [(f"  {row.problem}", "red")]
        else:
            closed = if_closed * (row.is_open is False)
            yield fragments([(f"{label:{width}}  ", row.style), row.note, (closed, "dim")])


def _details(lines: Iterable[Line]) -> Lines:
    for each in lines:
        yield [" " * (each.indent + 2), *fragments((each.lead, *each.pieces))]

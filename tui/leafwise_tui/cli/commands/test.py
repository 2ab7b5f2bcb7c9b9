"""`leafwise test`."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import click

from leafwise.analysis.coverage import PipelineCoverage
from leafwise.files.filesystem import SUFFIXES
from leafwise.model.spelling import counted
from leafwise.testing import Result, Suite, Verdict, run_tests
from leafwise.views.quoting import command_line
from leafwise_tui.cli.options import PLAIN_PATH, json_option, paths_argument
from leafwise_tui.cli.output import BAD, GOOD, UNUSABLE, Lines, complain, left_to_json, say_json, say_lines
from leafwise_tui.cli.prose import paragraph

_MARKS = {Verdict.PASSED: ("✓ ", "green"), Verdict.FAILED: ("✗ ", "red"), Verdict.ERROR: ("! ", "yellow")}
_MOST_LISTED = 12
_MOST_MISSED = 4


@click.command(
    "test",
    epilog="""\b
Examples:
  leafwise test .                         every scenario in this folder that has an expect
  leafwise test scenarios/outage.yaml
  leafwise test scenarios --junit report.xml""",
)
@paths_argument
@click.option("--junit", type=PLAIN_PATH, metavar="FILE", help="Also write the results as JUnit XML.")
@json_option
def command(paths: tuple[Path, ...], junit: Path | None, as_json: bool) -> None:
    """Run scenario files, and compare each run with what it expects."""
    if junit is not None and junit.name.lower().endswith(SUFFIXES):
        raise click.BadParameter(f"'{junit}' is not a name for XML; write --junit report.xml", param_hint="--junit")
    suite = run_tests(*paths)
    try:
        if as_json:
            say_json(suite.to_dict())
        else:
            say_lines(_report(suite))
        if problems := dict.fromkeys(problem for result in suite.results for problem in result.problems):
            complain(*problems)
    finally:
        # A reader that closes the pipe early must not leave the last report standing for this one.
        if junit is not None:
            from leafwise_tui.cli.junit import write_junit

            write_junit(junit, suite, details)
    raise SystemExit(BAD if suite.count(Verdict.FAILED) else UNUSABLE if problems else GOOD)


def details(result: Result) -> Lines:
    for mismatch in result.mismatches[:_MOST_LISTED]:
        yield ["    ", (mismatch.subject, "bold"), "  ", (str(mismatch.place.position), "dim")]
        yield from paragraph(mismatch.expected, 6, ("expected  ", "green"))
        yield from paragraph(mismatch.actual, 6, ("actual    ", "red"))
    yield from left_to_json(len(result.mismatches), _MOST_LISTED, "    ")
    for number, reason in enumerate(result.reasons[:_MOST_LISTED]):
        yield from paragraph(reason.text, 4, "     " + "  " * reason.depth if number else ("Why: ", "cyan"))
    for reason in result.not_reached[:_MOST_LISTED]:
        yield from paragraph(reason.text, 4, ("No effect: ", "yellow"))
    for reason in result.assumptions[:_MOST_LISTED]:
        yield from paragraph(reason.text, 4, ("Assumed: ", "magenta"))
    yield from left_to_json(len(result.assumptions), _MOST_LISTED, "    ")
    if result.mismatches:
        yield ["    ", ("See: ", "cyan"), command_line(*result.debugger_arguments)]


def _report(suite: Suite) -> Lines:
    for file, results in groupby(suite.results, key=lambda result: result.file):
        for number, result in enumerate(results):
            if result.case is not None and not number:
                yield [(file, "bold")]
            remark = ("  cannot be run", "yellow") if result.problems else ""
            yield ["" if result.case is None else "  ", _MARKS[result.verdict], result.case or file, remark]
            yield from details(result)
    if suite.coverage:
        yield []
    for covered in suite.coverage:
        yield from _coverage(covered)
    failed, errors = suite.count(Verdict.FAILED), suite.count(Verdict.ERROR)
    parts = [f"{suite.count(Verdict.PASSED):,} passed", f"{failed:,} failed" if failed else ""]
    parts += [counted(errors, "error")] if errors else []
    yield []
    yield [(", ".join(filter(None, parts)) + ".", "red" if failed or errors else "green")]


def _coverage(covered: PipelineCoverage) -> Lines:
    activities, edges = covered.missed_activities, covered.missed_edges
    text = f"{covered.activities - len(activities):,} of {counted(covered.activities, 'activity', 'activities')}"
    text += f", {covered.edges - len(edges):,} of {counted(covered.edges, 'edge')}" if covered.edges else ""
    yield [(covered.pipeline.name, "bold"), f": {text} taken"]
    if activities:
        yield from paragraph(_some(activities, ", "), 2, ("Never run: ", "yellow"))
    if edges:
        told = [f"{edge.upstream} → {edge.activity}, on {edge.condition}" for edge in edges]
        yield from paragraph(_some(told, "; "), 2, ("Never taken: ", "yellow"))


def _some(missed: Sequence[str], separator: str) -> str:
    rest = len(missed) - _MOST_MISSED
    return separator.join(missed[:_MOST_MISSED]) + (f"{separator}and {rest:,} more, which --json lists" * (rest > 0))

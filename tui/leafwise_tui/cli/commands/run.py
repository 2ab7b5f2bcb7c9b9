"""`leafwise run`."""

import sys
from pathlib import Path
from typing import Any

import click

from leafwise.launch import LoadedPipeline
from leafwise.run import Run
from leafwise_tui.cli.options import FILE, format_option, from_options, run_options, wants_rerun
from leafwise_tui.cli.output import BAD, GOOD, Lines, complain, fragments, say_json, say_lines


@click.command(
    "run",
    epilog="""\b
Examples:
  leafwise run nightly.yaml
  leafwise run pipeline/Main.json --fail "Each table[2]/Copy" --param region=apac
  leafwise run . --pipeline Main --scenario outage.yaml --json
  leafwise run nightly.yaml --fail Copy --format markdown > run.md""",
)
@click.argument("path", type=FILE)
@run_options
@click.option("--full", is_flag=True, help="Print all the reasoning, each assumption and the whole tree.")
@format_option("markdown")
def command(path: Path, full: bool, output_format: str, **options: Any) -> None:
    """Run to the end; print the status with its cause, the leaves and the tree."""
    launch, changes = from_options(path, options)
    loaded = LoadedPipeline(*launch.open())
    scenario, start = changes.applied(loaded), options["rerun_from"]
    run = loaded.workspace.run(
        loaded.pipeline, scenario, state=launch.state, rerun_failed=wants_rerun(options), rerun_from=start
    )
    pipelines = loaded.workspace.catalog.with_namesakes(loaded.pipelines)
    if len(pipelines) > len(loaded.pipelines):
        from leafwise.analysis.check.clashes import name_clashes

        complain(*name_clashes(pipelines))
    if repeats := [flaw for each in loaded.pipelines for flaw in each.flaws if flaw.code == "repeated-key"]:
        complain(*repeats)
    if broken := loaded.workspace.catalog.surroundings.problems:
        complain(*broken)
    if (firing := run.record.scenario.firing) and firing.warning:
        complain(firing.warning)
    if output_format == "json":
        say_json(run.report())
    elif output_format == "markdown":
        click.echo(run.to_markdown(), nl=False)
    else:
        say_lines(_report(run, loaded, full))
    raise SystemExit(GOOD if run.succeeded else BAD)


def _report(run: Run, loaded: LoadedPipeline, full: bool) -> Lines:
    from leafwise.views.report import summary_lines
    from leafwise.views.why import answer_lines

    width = sys.maxsize
    if sys.stdout.isatty():
        import shutil

        width = min(shutil.get_terminal_size().columns, 110)
    reasons = answer_lines(run.explainer.answer(), lambda fold: full, marks=False, airy=True, width=width)
    if sys.stdout.isatty():
        from leafwise_tui.widgets.wrapping import wrap

        rows = [row for line in reasons for row in wrap(line, width)]
    else:
        # In a file or a pipe, each reason stays on one line, for grep.
        rows = [((" " * line.indent, "plain"), line.lead, *line.pieces) for line in reasons]
    rows += [(), *(line.pieces for line in summary_lines(run.record, loaded.find, in_full=full))]
    if not full:
        rows += [(), (("--full prints all the reasoning, each assumption and the whole tree.", "dim"),)]
    return map(fragments, rows)

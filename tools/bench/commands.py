"""Whole processes, from start to exit."""

import sys
import tempfile
from pathlib import Path

from leafwise.examples import examples_folder
from tools.bench import factories, jobs
from tools.bench.timing import process_seconds, report

LEAFWISE = Path(sys.executable).with_name("leafwise")
_READ_ALL = "import json, pathlib, sys; [json.loads(p.read_bytes()) for p in pathlib.Path(sys.argv[1]).rglob('*.json')]"


def measure(files: dict[str, Path]) -> None:
    bare = ("python -c pass", process_seconds([sys.executable, "-c", "pass"], 31))
    report("python -c pass", bare[1])
    for label, path in (("JSON", files["chain1"]), ("YAML", examples_folder() / "do-if-else.yaml")):
        report(f"run, small {label}", timed("run", path, repeats=21), floor=bare, times=9)
    report("eval", timed("eval", "@add(1, 2)"))
    report("schema", timed("schema"))
    report("test, the examples", timed("test", examples_folder()))
    for name in ("chain120", "procfwk", "foreach10000", "fan1000", "deep0", "tasks10000"):
        if name in files:
            report(f"run, {name}", timed("run", files[name]))
    report("run --json, foreach10000", timed("run", files["foreach10000"], "--json"))
    for name in ("chain120", "tangle120"):
        report(f"explore, {name}", timed("explore", files[name]), most=500)
    with tempfile.TemporaryDirectory() as folder:
        for name, pipelines in {
            "tiers": factories.tiers(),
            "crawl": factories.crawl(),
            "agents": factories.agents(),
        }.items():
            path = factories.write(Path(folder, name), pipelines)
            report(f"explore, {name}", timed("explore", path), most=1000)
        for shape, size in ((factories.copies, 10), (factories.fan_in, 500)):
            small, large = (factories.write(Path(folder, str(each)), shape(each)) for each in (size, size * 10))
            floor = ("a tenth of it", timed("explore", small))
            report(f"explore, {shape.__name__} of {size * 10:,}", timed("explore", large), floor=floor, times=12)
    _projects(files)
    for label, pipeline, activity in jobs.forcings(files):
        forced = ("run", pipeline, "--fail", activity)
        report(f"run --fail, {label}", timed(*forced))
        report(f"run --rerun-failed, {label}", timed(*forced, "--rerun-failed"))
        report(f"run --format markdown, {label}", timed(*forced, "--format", "markdown"))
        report(f"scenario, {label}", timed("scenario", pipeline))
    for label, pipeline, record, most, repeats in jobs.replays(files):
        report(f"run --replay, {label}", timed("run", pipeline, "--replay", record, repeats=repeats), most=most)


def _projects(files: dict[str, Path]) -> None:
    for project in jobs.projects(files):
        label, folder = project.label, project.folder
        reading = ("a process that reads them", process_seconds([sys.executable, "-c", _READ_ALL, folder], 3))
        # Near a target, three runs cannot tell a miss from noise.
        report(f"check, {label}", timed("check", folder, repeats=13), most=project.target(800), floor=reading)
        report(f"map, {label}", timed("map", folder, repeats=13), most=project.target(600), floor=reading)
        report(f"diff of one edge, {label}", timed("diff", folder, project.changed), most=project.target(1000))
        if project.is_real:
            report(f"explore, {label}", timed("explore", folder), most=2000)


def timed(*arguments: object, repeats: int = 3) -> float:
    return process_seconds([LEAFWISE, *arguments], repeats)

"""In random graphs, a failure that is hidden fails its scope once the advice for it is followed to the letter."""

import json
import os
import random
import re
from copy import deepcopy

import leafwise
from tests.random_pipelines import Maker

SEEDS = range(int(os.environ.get("LEAFWISE_SEEDS", "120")))


def lists_in(value):
    if isinstance(value, list) and value and all(isinstance(each, dict) and "name" in each for each in value):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from lists_in(inner)


def followed(pipeline, fix, failing):
    """For each change that some advice offers, the changed pipeline, and whose failure must then fail its scope."""
    for words, condition in (("depends on", "Succeeded"), ("on the failure of", "Failed")):
        if found := re.search(rf"(?i)add (?:a Fail activity|one that depends) (?:that )?{words} '(\w+)'", fix):
            copy = deepcopy(pipeline)
            siblings = next(own for own in lists_in(copy) if found[1] in (each["name"] for each in own))
            siblings.append({"name": "raise", "type": "Fail", "dependsOn": {found[1]: condition}})
            yield copy, failing
    if found := re.match(r"Make ([^.]*') depend on success only|Activate '(\w+)'\.$", fix):
        copy = deepcopy(pipeline)
        for each in (each for own in lists_in(copy) for each in own if f"'{each['name']}'" in found[0]):
            each |= {"dependsOn": list(each["dependsOn"])} if found[1] else {"state": "Active"}
        yield copy, found[2] or failing


def check_advice(folder, pipelines):
    """Return how many changes were tried."""
    for pipeline in pipelines:
        (folder / f"{pipeline['name']}.json").write_text(json.dumps(pipeline))
    tried = 0
    for finding in leafwise.load(folder).explore("main").findings:
        at = finding.cause.at
        if finding.kind == "hidden-failure" and at.pipeline.name == "main":
            for mended, failing in followed(pipelines[-1], finding.fix, at.activity.name):
                (folder / "main.json").write_text(json.dumps(mended))
                record = leafwise.load(folder).run("main", finding.scenario).record
                assert all(run.scope.failure for run in record.failures if run.name == failing), finding.fix
                tried += 1
    return tried


def test_following_advice_in_random_graphs(tmp_path):
    tried = 0
    for seed in SEEDS:
        maker = Maker(seed, size=7)
        maker.pipeline("main")
        fails = [each for own in lists_in(maker.pipelines[-1]) for each in own if each.get("type") == "Fail"]
        for each in random.Random(seed).sample(fails, min(len(fails), seed % 2)):
            each["state"] = "Inactive"
        (folder := tmp_path / str(seed)).mkdir()
        tried += check_advice(folder, maker.pipelines)
    assert tried > len(SEEDS) // 2

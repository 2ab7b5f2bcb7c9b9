"""Each form in which Azure's tools save a run gives the same replay."""

import csv
import io
import json
from datetime import datetime
from pathlib import Path

import pytest

import leafwise
from tests.systems.factory.test_replay import NIGHT, night

SAMPLES = Path(__file__).parents[4] / "shared" / "records" / "azure"
PUBLISHED = ("pipelineName", "pipelineRunId", "activityName", "activityRunId", "status", "input", "output", "error")


def in_powershell(row):
    times = {
        key: f"/Date({int(datetime.fromisoformat(row[key]).timestamp() * 1000)})/"
        for key in ("activityRunStart", "activityRunEnd")
    }
    published = {key[0].upper() + key[1:]: value for key, value in ({k: row[k] for k in PUBLISHED} | times).items()}
    return published | {"AdditionalProperties": {"retryAttempt": None, "iterationHash": ""}}


def in_log(row, time=str, suffix=""):
    ended = {
        "OperationName": f"{row['activityName']} - {row['status']}",
        "Status": row["status"],
        f"Start{suffix}": time(row["activityRunStart"]),
        f"End{suffix}": time(row["activityRunEnd"]),
        **{key[0].upper() + key[1:]: row[key] for key in PUBLISHED[:4]},
        **{key.capitalize(): json.dumps(row[key]) for key in ("input", "output", "error")},
    }
    return [ended | {"Status": "Queued", f"End{suffix}": time("1601-01-01T00:00:00Z"), "Output": ""}, ended]


def log(rows, *arguments):
    return [line for row in rows for line in in_log(row, *arguments)]


def as_csv(lines, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(lines[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(lines)
    return text.getvalue()


def spelled(form):
    return lambda time: datetime.fromisoformat(time).strftime(form)


def diagnostic(line):
    inner = {key: line[key] for key in ("Input", "Output", "Error")}
    return {key[0].lower() + key[1:]: value for key, value in line.items() if key not in inner} | {"properties": inner}


def as_table(lines):
    return {"columns": [{"name": name} for name in lines[0]], "rows": [list(line.values()) for line in lines]}


FORMS = {
    "rest": lambda rows: json.dumps({"value": rows}),
    "appended pages": lambda rows: (
        json.dumps({"value": rows[:4], "continuationToken": "t"}) + json.dumps({"value": rows[3:]})
    ),
    "a list of pages": lambda rows: json.dumps([{"value": rows[:2], "continuationToken": "t"}, {"value": rows[2:]}]),
    "azure cli": lambda rows: json.dumps({"continuationToken": None, "value": rows}).replace("0Z", "+00:00"),
    "fabric": lambda rows: json.dumps([row | {"pipelineName": "ca91f97e", "retryAttempt": "None"} for row in rows]),
    "powershell": lambda rows: json.dumps(list(map(in_powershell, rows))).encode("utf-16"),
    "log": lambda rows: json.dumps(log(rows)),
    "log tables": lambda rows: json.dumps({"tables": [as_table(log(rows))]}),
    "diagnostic lines": lambda rows: "\n".join(json.dumps(diagnostic(line)) for line in log(rows)),
    "portal csv": lambda rows: as_csv(log(rows, spelled("%m/%d/%Y, %I:%M:%S.000 %p"), " [UTC]")).encode("utf-8-sig"),
    "german csv": lambda rows: "sep=;\r\n" + as_csv(log(rows, spelled("%d.%m.%Y %H:%M:%S")), ";"),
}


@pytest.fixture
def replay(write, tmp_path):
    def replay(content):
        (tmp_path / "saved").write_bytes(content if isinstance(content, bytes) else content.encode())
        return leafwise.load(write(NIGHT)).replay(tmp_path / "saved")

    return replay


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_run(replay, form):
    run, plain = replay(FORMS[form](night())), replay(json.dumps(night()))
    assert (run.report(), run.record.epoch) == (plain.report(), plain.record.epoch)
    assert run["Each[0]/Load"].error["message"] == "the table is locked"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "Activity name,Activity status,Run start,Duration\nGet,Succeeded,1/2/2026,5s",
            "monitor's grid.*queryActivityruns",
        ),
        ('{"value": []}', "no rows.*lastUpdatedAfter"),
        ('{"name": "main"}', "not the record of a run"),
        ("", "empty"),
        ('[\n{"activityName": "Get", "status": "Odd"}]', r"saved:2:1: \"Odd\" is not a status"),
        ("ActivityName,Status,Start\nGet,Failed,01/02/2026 10:00:00", "saved:2:1: .*day or its month first"),
        ("ActivityName,Status,Start\n,Failed,2026-01-02T10:00:00Z", "saved:2:1: this row names no activity"),
        ('{"value": [}', "saved:1:12: invalid JSON"),
    ],
)
def test_what_cannot_be_replayed_says_why(replay, content, message):
    with pytest.raises(leafwise.InputError, match=message):
        replay(content)


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="there are no real records beside this checkout")
def test_real_samples_replay(write):
    sample = SAMPLES / "adf-quickstart-copy.json"
    copy = leafwise.load(write(json.dumps(json.loads(sample.read_bytes())["definition"]), "copy.json")).replay(sample)
    assert (copy.replay["agrees"], copy.duration, copy["CopyFromBlobToBlob"].output["dataRead"]) == (True, 6.451, 134)
    waiting = write("activities: [{name: Wait1, type: Wait, waitTimeInSeconds: 27}]")
    wait = leafwise.load(waiting).replay(SAMPLES / "fabric-wait.json")
    assert (wait.replay["agrees"], wait["Wait1"].end) == (True, 27.751)

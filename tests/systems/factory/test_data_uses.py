"""What the map says that an activity reads and writes."""

import pytest

import leafwise
from tests.factories import copy, save


def uses(folder, activity):
    save(folder, "pipeline", "Main", activities=[activity])
    [node] = leafwise.load(folder).map().pipelines
    return node.uses


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        *((f"rows?{key}=hunter2&page=1", "rows") for key in ("token", "key", "access_key", "appid", "auth")),
        ("rows?hunter2", "rows"),
        ("rows#hunter2", "rows"),
        ("rows;jsessionid=hunter2", "rows"),
        ("appid=hunter2", ""),
        ("https://me:hunter@2@example.invalid/rows", "https://example.invalid/rows"),
        ("https://hunter2@example.invalid/rows?to=a@b", "https://example.invalid/rows"),
        ("@concat('rows/', pipeline().RunId, '&key=hunter2')", "rows/{RunId}"),
        ("@toLower(dataset().url)", "{toLower(rows…)}"),
    ],
)
def test_an_address_is_shown_without_what_may_hold_a_credential(tmp_path, address, shown):
    parameters = {"url": {"type": "string", "defaultValue": "rows?key=hunter2"}}
    save(tmp_path, "dataset", "Api", typeProperties={"relativeUrl": address}, parameters=parameters)
    assert uses(tmp_path, copy("Api", "Out"))[0].where == shown


@pytest.mark.parametrize(
    ("file", "shown"),
    [
        ("20??/month=1/a#1?.csv", "20??/month=1/a#1?.csv"),
        ("abfss://box@lake.invalid/R&D/a?.csv", "abfss://box@lake.invalid/R&D/a?.csv"),
        ("a.csv?auth=hunter2", "a.csv"),
        ("sftp://me:hunter2@example.invalid/a.csv", "sftp://example.invalid/a.csv"),
    ],
)
def test_a_path_keeps_its_wildcards_and_its_container(tmp_path, file, shown):
    save(tmp_path, "dataset", "File", typeProperties={"location": {"fileName": file}})
    assert uses(tmp_path, copy("File", "Out"))[0].where == shown


def test_an_argument_of_a_missing_dataset_loses_its_query(tmp_path):
    activity = copy("Api", "Out")
    activity["inputs"][0]["parameters"] = {"path": "rows?api_token=hunter2"}
    assert uses(tmp_path, activity)[0].where == "rows"

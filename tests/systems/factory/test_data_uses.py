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


@pytest.mark.parametrize(
    ("sql", "writes", "reads"),
    [
        ("UPDATE t SET a = o.a FROM dbo.Real t JOIN dbo.Other o ON 1 = 1", "dbo.Real", "dbo.Other"),
        ("update [T] set a = 1 from dbo.Other o, [dbo].[Real] as t", "dbo.Real", "dbo.Other"),
        ("DELETE t FROM dbo.Real t; UPDATE t SET a = 1 FROM dbo.Next t", "dbo.Real dbo.Next", ""),
        ("DELETE FROM t FROM dbo.Other o JOIN dbo.Real AS t ON 1 = 1", "dbo.Real", "dbo.Other"),
        ("UPDATE t SET a = 1; SELECT * FROM dbo.Other t", "t", "dbo.Other"),
        ("UPDATE t SET a = 1 FROM (SELECT * FROM dbo.Real) t", "", "dbo.Real"),
        ("UPDATE t SET a = 1 FROM #work t DELETE v FROM @rows v", "", ""),
        ("DELETE TOP (100) FROM x UPDATE TOP (@n) PERCENT y SET a = 1 DELETE z", "x y z", ""),
        ("UPDATE STATISTICS dbo.x", "", ""),
        ("MERGE a USING b ON 1 = 1 WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (1);", "a", "b"),
        ("MERGE INTO a WITH (HOLDLOCK) AS t USING dbo.b s ON 1 = 1 WHEN MATCHED THEN UPDATE SET c = 1", "a", "dbo.b"),
        ("MERGE a USING (SELECT * FROM b JOIN c USING (id)) s ON 1 = 1", "a", "b c"),
        ("CREATE TABLE a USING delta", "a", ""),
        ("SELECT * FROM a INNER MERGE JOIN b ON 1 = 1", "", "a b"),
        ("INSERT dbo.x (a) SELECT insert(a, 1, 1, 'b') FROM y", "dbo.x", "y"),
        ("INSERT OR REPLACE INTO x VALUES (1); INSERT OVERWRITE TABLE y SELECT 1", "x y", ""),
        ("BULK INSERT x FROM 'a.csv' SELECT 1", "x", ""),
        ("CREATE TABLE x (a int REFERENCES y ON DELETE CASCADE ON UPDATE NO ACTION)", "x", ""),
        ("GRANT INSERT, DELETE ON x TO me", "", ""),
        ("DECLARE c CURSOR FOR SELECT a FROM x FETCH NEXT FROM c INTO @a FETCH FROM c", "", "x"),
        ("WITH c (a, b) AS (SELECT * FROM x), [d e] AS (SELECT 1) SELECT * FROM c JOIN [d e] ON 1 = 1", "", "x"),
        ("WITH c AS MATERIALIZED (SELECT * FROM x) DELETE FROM [c]", "", "x"),
        ("CREATE TABLE x AS (SELECT * FROM y)", "x", "y"),
    ],
)
def test_sql_names_only_real_tables(tmp_path, sql, writes, reads):
    found = uses(tmp_path, {"name": "Run", "type": "Script", "typeProperties": {"scripts": [{"text": sql}]}})
    assert [use.where for use in found if use.is_write] == writes.split()
    assert [use.where for use in found if not use.is_write] == reads.split()


def flow(folder, name, script, **streams):
    save(folder, "dataflow", name, type="MappingDataFlow", typeProperties={"scriptLines": script, **streams})
    return {"name": "Flow", "type": "ExecuteDataFlow", "typeProperties": {"dataflow": {"referenceName": name}}}


STORE = {"linkedService": {"referenceName": "Store"}}
FILES = {"dataset": {"referenceName": "Files"}}


@pytest.mark.parametrize(
    ("stream", "options", "shown"),
    [
        (STORE, r"query: 'select \'from a\', b: 1\nfrom dbo.A\njoin B on 1=1', format: 'query'", ["dbo.A", "B"]),
        (FILES, "query: (concat('select * from ', $schema, '.A')), format: 'query'", ["{schema}.A"]),
        (STORE, 'query: ("select * from {$schema}." + $table)', ["{schema}.{table}"]),
        (STORE, "query: 'select * from c', format: 'document'", [""]),
        (STORE, "schemaName: 'dbo', tableName: ($table)", ["dbo.{table}"]),
        (STORE, "schemaName: 'dbo', procedureName: 'Load'", [""]),
        (STORE, "fileSystem: ($box), folderPath: (iif($a, 'b', 'c')), fileName: 'a.csv'", ["{box}/{…}/a.csv"]),
        (STORE, "container: 'raw', wildcardPaths:['a/*.csv', (concat($day, '/*'))]", ["raw/a/*.csv", "raw/{day}/*"]),
        (FILES, "wildcardPaths:['*.csv']", ["box/*.csv"]),
        (FILES, "validateSchema: false", ["box/in/a.csv"]),
        (STORE, "folderPath: ('a'", ["a"]),
    ],
)
def test_a_data_flows_script_says_what_a_source_reads(tmp_path, stream, options, shown):
    location = {"container": "box", "folderPath": "in", "fileName": "a.csv"}
    save(tmp_path, "dataset", "Files", typeProperties={"location": location})
    script = ["source(output(", "fileName as string),", f"{options}) ~> rows"]
    assert [
        use.where for use in uses(tmp_path, flow(tmp_path, "F", script, sources=[{"name": "rows", **stream}]))
    ] == shown


@pytest.mark.parametrize("key", ["sources", "transformations", "sinks"])
def test_a_flowlet_counts_for_the_data_flow_that_uses_it(tmp_path, key):
    shared = {"name": "shared", "flowlet": {"referenceName": "Shared"}}
    script = ["input(order: 0) ~> given", "source() ~> rows", "rows sink(tableName: 'Log') ~> log"]
    sources = [{"name": "given"}, {"name": "rows", **FILES}]
    flow(tmp_path, "Shared", script, sources=sources, sinks=[{"name": "log", **STORE}], transformations=[shared])
    assert uses(tmp_path, flow(tmp_path, "F", [], **{key: [shared]})) == [(False, "Files", ""), (True, "Store", "Log")]

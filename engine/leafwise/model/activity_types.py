"""The built-in activity types and their properties. Any other type is external work.

To add one, add an entry here and give it a behaviour in `leafwise.runtime.activities`.
"""

from __future__ import annotations

from typing import NamedTuple

from leafwise.model.pipeline import Role, System
from leafwise.model.shapes import Key, Kind, Shape


class ActivityType(NamedTuple):
    name: str
    doc: str
    keys: tuple[Key, ...]
    role: Role = Role.CONTROL
    only_under: System | None = None
    open_ended: bool = False
    """Its typeProperties hold more than is listed here."""


def _computed(name: str, kind: Kind, doc: str, *aliases: str, required: bool = False) -> Key:
    return Key(name, kind, doc, required=required, computed=True, aliases=aliases)


def _body(name: str, doc: str, *aliases: str) -> Key:
    return Key(name, Kind.BODY, doc, aliases=aliases)


_CONDITION = _computed("expression", Kind.FLAG, "The condition.", required=True)
_ITEMS = _computed("items", Kind.LIST, "An array.", required=True)
_PASS = _body("activities", "What runs in each pass.", "steps")
_STEPS = _body("steps", "What runs inside, in order.", "activities")
_DATASET = Key("dataset", Kind.ANY, "A dataset's name; `data` may bind it to a local file, folder or database.")
_VARIABLE = Key("variableName", Kind.TEXT, "A declared variable.", required=True)
_ARGUMENTS = _computed("parameters", Kind.MAPPING, "Values for the called pipeline's parameters.")
_WAITS = _computed("waitOnCompletion", Kind.FLAG, "Whether to wait for the called pipeline and take its status.")

CASE = Shape(
    "a case",
    [Key("value", Kind.TEXT, "The value that selects this case.", required=True), _body("activities", "", "steps")],
)
CATCH = Shape(
    "a catch",
    [Key("errors", Kind.ANY, "Exception groups by name or number, or `all`, the default."), _STEPS],
)
LOAD_TARGET = Shape(
    "a target",
    [
        _computed("database", Kind.TEXT, "A name bound in `data`.", required=True),
        _computed("table", Kind.TEXT, "The table to load.", required=True),
        Key("key", Kind.ANY, "The columns that identify a row; the table's primary key by default."),
    ],
)
LOAD_SOURCE = Shape(
    "a source",
    [
        _computed("database", Kind.TEXT, "A name bound in `data`.", required=True),
        _computed("table", Kind.TEXT, "The table or view to read.", required=True),
    ],
)
LOAD_MODES = ("append", "autoCorrect", "tableComparison")

_TYPES = (
    ActivityType(
        "IfCondition",
        "Runs one of two branches.",
        (
            _CONDITION,
            _body("ifTrueActivities", "What runs when the condition is true.", "then"),
            _body("ifFalseActivities", "What runs when the condition is false.", "else"),
        ),
        Role.CHOICE,
    ),
    ActivityType(
        "Switch",
        "Runs the case that matches a value.",
        (
            _computed("on", Kind.TEXT, "The value to match.", "expression", required=True),
            Key("cases", Kind.LIST, "The cases.", shape=CASE),
            _body("defaultActivities", "What runs when no case matches.", "default"),
        ),
        Role.CHOICE,
    ),
    ActivityType(
        "ForEach",
        "Runs its activities once for each item.",
        (
            _ITEMS,
            _computed("isSequential", Kind.FLAG, "One pass at a time. Parallel by default."),
            _computed("batchCount", Kind.COUNT, "The number of parallel queues; 20 by default."),
            _PASS,
        ),
        Role.LOOP,
    ),
    ActivityType(
        "Until",
        "Repeats its activities until a condition is true.",
        (_CONDITION, _computed("timeout", Kind.SECONDS, "When to give up; 7 days by default."), _PASS),
        Role.LOOP,
    ),
    ActivityType(
        "Filter",
        "Keeps the items for which a condition holds.",
        (_ITEMS, _computed("condition", Kind.FLAG, "Tested for each `item()`.", required=True)),
    ),
    ActivityType(
        "SetVariable",
        "Sets a variable, or the pipeline's return value.",
        (
            _VARIABLE,
            Key("value", Kind.ANY, "The new value.", required=True),
            Key("setSystemVariable", Kind.FLAG, "True when setting `pipelineReturnValue`."),
        ),
    ),
    ActivityType(
        "AppendVariable",
        "Adds an item to an Array variable.",
        (_VARIABLE, Key("value", Kind.ANY, "The item to add.", required=True)),
    ),
    ActivityType("Wait", "Pauses.", (_computed("waitTimeInSeconds", Kind.SECONDS, "How long.", required=True),)),
    ActivityType(
        "Fail",
        "Fails on purpose. Under `steps`, it raises an error.",
        (
            Key("message", Kind.ANY, "The error's message."),
            Key("errorCode", Kind.ANY, "The error's code."),
            Key("group", Kind.TEXT, "Under `steps`, the exception group; `execution` by default."),
        ),
    ),
    ActivityType(
        "ExecutePipeline",
        "Runs another pipeline.",
        (Key("pipeline", Kind.ANY, "The called pipeline's name.", required=True), _ARGUMENTS, _WAITS),
        Role.CALL,
    ),
    ActivityType(
        "InvokePipeline",
        "Runs another pipeline, in Fabric, with retries and a timeout.",
        (
            _computed("pipelineId", Kind.TEXT, "The called pipeline's logical id."),
            _computed("pipelineName", Kind.TEXT, "The called pipeline's name."),
            _computed("workspaceId", Kind.TEXT, "Its workspace."),
            Key("operationType", Kind.TEXT, "Whether it is a Fabric, Data Factory or Synapse pipeline."),
            _ARGUMENTS,
            _WAITS,
        ),
        Role.CALL,
        open_ended=True,
    ),
    ActivityType(
        "Validation",
        "Waits until a file or folder is there.",
        (
            _DATASET,
            _computed("timeout", Kind.SECONDS, "When to give up; 12 hours by default."),
            _computed("sleep", Kind.SECONDS, "The time between polls; 10 seconds by default."),
            _computed("minimumSize", Kind.COUNT, "The least size of the file, in bytes."),
            _computed("childItems", Kind.FLAG, "True: the folder must hold something. False: it must be empty."),
        ),
    ),
    ActivityType(
        "GetMetadata",
        "Describes a file or folder.",
        (_DATASET, _computed("fieldList", Kind.LIST, "What to report, such as exists, size or childItems.")),
        Role.WORK,
        open_ended=True,
    ),
    ActivityType(
        "Lookup",
        "Reads rows from a file or a table.",
        (
            _DATASET,
            _computed("firstRowOnly", Kind.FLAG, "Only the first row; true by default."),
            Key("source", Kind.ANY, "The service's source settings, with `query` or `sqlReaderQuery`."),
            _computed("table", Kind.TEXT, "The table, when the dataset is a database."),
            _computed("query", Kind.TEXT, "A query, when the dataset is a database.", "sql"),
        ),
        Role.WORK,
        open_ended=True,
    ),
    ActivityType(
        "Sql",
        "Runs SQL on a local database.",
        (
            _computed("database", Kind.TEXT, "A name bound in `data`.", required=True),
            _computed("sql", Kind.TEXT, "The statements. `@{...}` is passed as a bound parameter.", required=True),
            _computed("parameters", Kind.ANY, "Values for `:name` or `?` in the statement."),
            Key("into", Kind.TEXT, "The variable that takes the first column of the first row."),
        ),
        Role.WORK,
    ),
    ActivityType(
        "DataFlow",
        "Loads rows from a CSV file or a table into a table.",
        (
            Key("source", Kind.ANY, "A name bound to a CSV file, or `{database, table}`."),
            Key("target", Kind.MAPPING, "Where the rows go.", shape=LOAD_TARGET),
            _computed("rowsPerCommit", Kind.COUNT, "The rows in each committed batch; 1000 by default."),
            Key("load", Kind.TEXT, "How rows are written; `append` by default.", computed=True, choices=LOAD_MODES),
            Key("decimalSeparator", Kind.TEXT, "Settles what 1,234 or 1.234 means in a CSV file.", choices=(".", ",")),
            _computed("preloadSql", Kind.TEXT, "SQL that runs on the target before the load."),
        ),
        Role.WORK,
    ),
    ActivityType("WorkFlow", "A named group of steps.", (_STEPS,), Role.GROUP, System.STEPS),
    ActivityType("While", "Repeats its steps while a condition holds.", (_CONDITION, _STEPS), Role.LOOP, System.STEPS),
    ActivityType(
        "TryCatch",
        "Runs steps, and hands an error to the first catch that selects its group.",
        (_body("try", "The steps to try."), Key("catch", Kind.LIST, "The catches, in order.", shape=CATCH)),
        Role.GROUP,
        System.STEPS,
    ),
)

ACTIVITY_TYPES = {kind.name.casefold(): kind for kind in _TYPES}

"""The shapes of what external work gives when it succeeds. One is closed only where the service lists all of it."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

from leafwise.model.activity_type import Setup
from leafwise.model.conversion import convert
from leafwise.model.pipeline import Activity
from leafwise.model.value_types import (
    ANY,
    ARRAY,
    BOOLEAN,
    INTEGER,
    NUMBER,
    OBJECT,
    TEXT,
    ValueType,
    array_of,
    object_of,
    union,
)
from leafwise.model.values import Unknown, Value, as_text, entry, spelling
from leafwise.systems.factory.expressions import expression_texts, unwrap
from leafwise.systems.factory.pipeline import FABRIC, dialect_of

ROWS = array_of(OBJECT)

_COMMON = {
    "effectiveIntegrationRuntime": TEXT,
    "executionDuration": NUMBER,
    "durationInQueue": ANY,
    "billingReference": ANY,
}
_ROW_NAMES = ("firstRow", "value", "count", "rows", "resultSets")


def setting(setup: Setup, key: str) -> Value:
    """A property's value in any letter case: as evaluated, or else as written, and unknown if that is computed."""
    activity = setup.activity
    key = spelling(activity.properties, key)
    if setup.inputs and key in setup.inputs:
        return setup.inputs[key]
    written = activity.setting(key)
    return Unknown(key) if expression_texts(written) else unwrap(written)


def has_computed_shape(activity: Activity) -> bool:
    """Whether an expression decides the shape of its output."""
    return bool(expression_texts([activity.properties.get("firstRowOnly"), activity.properties.get("fieldList")]))


def is_sketch(setup: Setup, *keys: str) -> bool:
    """Whether our YAML only names the type, without any of the settings that real work would need."""
    properties = setup.activity.properties
    return not dialect_of(setup.pipeline).is_services_file and all(
        spelling(properties, key) not in properties for key in keys
    )


def _work_output(
    required: Mapping[str, ValueType] = {},
    optional: Mapping[str, ValueType] = {},
    *,
    closed: bool = False,
    absent: Mapping[str, str] = {},
) -> ValueType:
    """An output with the properties that the service adds to all external work."""
    return object_of(required, {**optional, **_COMMON}, closed=closed, absent=absent)


def _instead(reason: str, *names: str) -> dict[str, str]:
    return dict.fromkeys(names, reason)


_FIRST_ROW = _work_output(
    optional={"firstRow": OBJECT},
    closed=True,
    absent=_instead(
        "the Lookup returns only its first row; set firstRowOnly to false, or read firstRow", "value", "count"
    ),
)
_ALL_ROWS = _work_output(
    {"count": INTEGER, "value": ROWS},
    closed=True,
    absent=_instead("the Lookup returns all its rows; read value[0], or set firstRowOnly to true", "firstRow"),
)
_EITHER_ROWS = union(_FIRST_ROW, _ALL_ROWS)
_SKETCHED_ROWS = object_of(optional={"firstRow": ANY, "count": INTEGER, "value": ANY})


def lookup_output(setup: Setup) -> ValueType:
    if is_sketch(setup, "dataset", "source", "query", "firstRowOnly"):
        return _SKETCHED_ROWS
    is_first_only = convert(setting(setup, "firstRowOnly"), "Boolean")
    return _FIRST_ROW if is_first_only is True else _ALL_ROWS if is_first_only is False else _EITHER_ROWS


_CHILD_ITEM = object_of(
    {"name": TEXT, "type": TEXT},
    closed=True,
    absent=_instead(
        "an entry of childItems has only a name and a type; ask about each one with another GetMetadata",
        *("itemName", "itemType", "size", "created", "lastModified", "path"),
    ),
)
_FIELDS = {
    "exists": BOOLEAN,
    "itemName": TEXT,
    "itemType": TEXT,
    "size": INTEGER,
    "created": TEXT,
    "lastModified": TEXT,
    "childItems": array_of(_CHILD_ITEM),
    "contentMD5": ANY,
    "structure": ROWS,
    "columnCount": INTEGER,
}
FIELD_NAMES = tuple(_FIELDS)
DEFAULT_FIELDS = ["exists", "itemName", "itemType"]
_ANY_FIELDS = _work_output(optional=_FIELDS, closed=True)
_SKETCHED_FIELDS = object_of(optional=_FIELDS)
VALIDATION_OUTPUT = _work_output(
    {"exists": BOOLEAN}, {name: _FIELDS[name] for name in ("itemName", "size", "childItems")}
)


def metadata_output(setup: Setup) -> ValueType:
    if is_sketch(setup, "fieldList"):
        return _SKETCHED_FIELDS
    asked = convert(setting(setup, "fieldList") or [*DEFAULT_FIELDS], "Array")
    if not isinstance(asked, list) or not all(isinstance(field, str) for field in asked):
        return _ANY_FIELDS
    return _with_fields(frozenset(spelling(_FIELDS, as_text(field).strip()) for field in asked).intersection(_FIELDS))


@cache
def _with_fields(asked: frozenset[str]) -> ValueType:
    # A field is left out where the item is missing or is of the wrong sort for it, so only `exists` is sure.
    return _work_output(
        {"exists": BOOLEAN} if "exists" in asked else {},
        {name: kind for name, kind in _FIELDS.items() if name in asked},
        closed=True,
        absent={
            name: f"the GetMetadata does not ask for it; add '{name}' to its fieldList"
            for name in _FIELDS
            if name not in asked
        },
    )


_ROW_COUNTS = dict.fromkeys(("rowsRead", "rowsCopied", "rowsSkipped"), INTEGER)
_COPY_FACTS = {
    **dict.fromkeys(("dataRead", "dataWritten", "filesRead", "filesWritten", "filesSkipped"), INTEGER),
    **dict.fromkeys(("copyDuration", "throughput", "usedDataIntegrationUnits", "usedParallelCopies"), NUMBER),
    **dict.fromkeys(("sourcePeakConnections", "sinkPeakConnections"), INTEGER),
    **dict.fromkeys(("sqlDwPolyBase", "redshiftUnload", "hdfsDistcp"), BOOLEAN),
    **dict.fromkeys(("logPath", "logFilePath", "redirectRowPath"), TEXT),
    **dict.fromkeys(("errors", "executionDetails"), ROWS),
    **dict.fromkeys(("dataConsistencyVerification", "perfRecommendation", "performanceTuningTips"), ANY),
    **dict.fromkeys(("reportLineageToPurview", "reportLineageToCatalog", "filesDeleted", "warnings"), ANY),
    **dict.fromkeys(("usedCloudDataMovementUnits", "billedDuration"), ANY),
}
_NOT_OF_A_COPY = {
    **_instead("a Copy gives counts and no rows; read rowsCopied, or fetch the rows with a Lookup", *_ROW_NAMES),
    **_instead("a Copy counts the rows that it wrote in rowsCopied; read that", "rowsWritten", "rowCount"),
}
_COPY = _work_output(optional=_ROW_COUNTS | _COPY_FACTS, absent=_NOT_OF_A_COPY)
_PLAIN_COPY = _COPY._replace(closed=True)
_SKETCHED_COPY = _COPY._replace(absent={})
_BINARY_COPY = _work_output(
    optional=_COPY_FACTS,
    absent=_instead("a binary Copy does not parse its files, so it counts no rows; read filesWritten", *_ROW_COUNTS)
    | _NOT_OF_A_COPY,
)
_PLAIN_STORE = r"(AzureSql|SqlServer|SqlMI|Sql|DelimitedText|Parquet|Json|Avro|Orc)(Source|Sink)"


def copy_output(setup: Setup) -> ValueType:
    """The service's list is complete only for the plain stores: SAP's connectors, for one, add properties."""
    if is_sketch(setup, "source", "sink"):
        return _SKETCHED_COPY
    properties = setup.activity.properties
    source, sink = properties.get(spelling(properties, "source")), properties.get(spelling(properties, "sink"))
    ends = as_text(entry(source, "type")), as_text(entry(sink, "type"))
    return _copy_between(ends, dialect_of(setup.pipeline) is FABRIC)


@lru_cache(maxsize=256)
def _copy_between(ends: tuple[str, str], is_fabric: bool) -> ValueType:
    if ends == ("BinarySource", "BinarySink"):
        return _BINARY_COPY
    return _PLAIN_COPY if not is_fabric and all(re.fullmatch(_PLAIN_STORE, end) for end in ends) else _COPY


_SCRIPT = _work_output(
    optional={
        "resultSetCount": INTEGER,
        "resultSets": array_of(object_of(optional={"rowCount": INTEGER, "rows": ROWS}, closed=True)),
        "recordsAffected": INTEGER,
        **dict.fromkeys(("outputParameters", "outputLogs", "outputLogsLocation", "outputTruncated"), ANY),
    },
    closed=True,
    absent={
        **_instead("a Script gives result sets; read resultSets[0].rows[0]", "firstRow"),
        **_instead("a Script gives result sets; read resultSets[0].rows", "value", "rows"),
        **_instead("a Script gives result sets; read resultSets[0].rowCount", "count", "rowCount"),
    },
)
_PROCEDURE = _work_output(
    absent=_instead(
        "a stored procedure activity gives no rows; call the procedure from a Lookup or a Script", *_ROW_NAMES
    )
)
_DELETE = _work_output(
    optional={"datasetName": TEXT, "filesDeleted": INTEGER, "recursive": ANY, "logPath": ANY},
)
WEB_REPLY = _work_output(optional={"ADFWebActivityResponseHeaders": OBJECT, "ADFHttpStatusCodeInResponse": ANY})
_EXIT = {"exitValue": ANY}
_DATABRICKS_RUN = _work_output(optional={"runPageUrl": TEXT})
_DATABRICKS_NOTEBOOK = _work_output(
    optional={"runPageUrl": TEXT, "runOutput": ANY},
    absent=_instead("a Databricks notebook's result is in runOutput; read that", "exitValue"),
)
_SYNAPSE_NOTEBOOK = _work_output(
    optional={"status": object_of(optional={"Output": object_of(optional={"result": object_of(optional=_EXIT)})})},
    absent=_instead(
        "a Synapse notebook's result is in status.Output.result.exitValue; read that", "runOutput", "exitValue"
    ),
)
_FABRIC_RESULT = {**_EXIT, "runId": TEXT, "runStatus": TEXT, "sessionId": ANY, "error": ANY, "metadata": ANY}
_FABRIC_NOTEBOOK = _work_output(
    optional={"result": object_of(optional=_FABRIC_RESULT), "SparkMonitoringURL": ANY},
    absent=_instead("a Fabric notebook's result is in result.exitValue; read that", "runOutput", "exitValue"),
)
_MAPPING_DATA_FLOW = _work_output(
    optional={"runStatus": object_of(optional=dict.fromkeys(("metrics", "output", "profile"), ANY))},
    absent=_instead("a data flow counts its rows for each sink; read runStatus.metrics.SINK.rowsWritten", "rowsCopied"),
)

FIXED_OUTPUTS = {
    "Script": _SCRIPT,
    "SqlServerStoredProcedure": _PROCEDURE,
    "SqlPoolStoredProcedure": _PROCEDURE,
    "Delete": _DELETE,
    "AzureFunctionActivity": WEB_REPLY,
    "DatabricksNotebook": _DATABRICKS_NOTEBOOK,
    "DatabricksSparkJar": _DATABRICKS_RUN,
    "DatabricksSparkPython": _DATABRICKS_RUN,
    "SynapseNotebook": _SYNAPSE_NOTEBOOK,
    "TridentNotebook": _FABRIC_NOTEBOOK,
    "ExecuteDataFlow": _MAPPING_DATA_FLOW,
    "AzureDataExplorerCommand": _work_output(optional={"count": INTEGER, "value": ARRAY}),
    "Custom": _work_output(optional={"exitcode": INTEGER, "outputs": ARRAY, "customOutput": ANY}),
}
"""The outputs that depend on no setting, by the name of the type."""


def fixed_output(setup: Setup) -> ValueType:
    """A sketch may stand for any work of its sort, so nothing is ruled out for it."""
    shape = FIXED_OUTPUTS[setup.activity.kind.name]
    is_bare = not setup.activity.properties and is_sketch(setup)
    return shape._replace(closed=False, absent={}) if is_bare else shape

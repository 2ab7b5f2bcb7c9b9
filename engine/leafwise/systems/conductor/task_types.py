"""Conductor's dialects and built-in task types, and what a task's definition alone says about it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from leafwise.model.activity_type import ActivityType, Effect, Role
from leafwise.model.pipeline import Activity, Branch, Dialect, Pipeline
from leafwise.model.value_types import OBJECT
from leafwise.model.values import Value, as_list, as_object, as_text
from leafwise.systems.conductor import statuses
from leafwise.systems.conductor.outputs import output_of

INPUTS = "inputParameters"
FORKED, CARRIED = "forkedTasks", "workflowDefinition"
"""The `inputs` of a replay's entry: the tasks that a dynamic fork made, and a child's own definition."""
RECORDED_ERROR = "TaskFailed"
"""The code of a recorded failure, as Conductor itself gives none."""
LETTER_CASE = "letter-case"
"""The code of the problem with a key or a type that the server does not know for its letter case."""

FORKS = ("FORK_JOIN", "FORK_JOIN_DYNAMIC")
JOINS = ("JOIN", "EXCLUSIVE_JOIN")
SCRIPT_EVALUATORS = ("javascript", "graaljs")
EVALUATORS = ("value-param", *SCRIPT_EVALUATORS, "python")

TASK_ROLES = {
    **dict.fromkeys(("DECISION", "SWITCH"), Role.CHOICE),
    **dict.fromkeys(FORKS, Role.GROUP),
    **dict.fromkeys((*JOINS, "TERMINATE", "SET_VARIABLE", "NOOP", "WAIT", "INLINE", "LAMBDA"), Role.CONTROL),
    "DO_WHILE": Role.LOOP,
    "SUB_WORKFLOW": Role.CALL,
    "DYNAMIC": Role.WORK,
}
"""Any other type is external work."""
_TELLING = ("EVENT", "HTTP", "HTTP_POLL", "HUMAN", "WAIT_FOR_WEBHOOK")
_GENERATING = ("DYNAMIC", "FORK_JOIN_DYNAMIC")

_BARE_REFERENCE = re.compile(r"[\w-]+\.(input|output)\.[\w-]+")


@dataclass(frozen=True)
class WorkflowDialect(Dialect):
    """Where Product-Live's jobs differ from Conductor's workflows."""

    empty_case_falls_through: bool = False
    """Whether a SWITCH runs its default in place of a case with no tasks, as a DECISION does."""
    terminate_reads_output_parameters: bool = False
    offers_terminated: bool = True
    """Whether a TERMINATE may end its workflow as TERMINATED."""
    is_registered: bool = True
    """Whether it must pass the validation of a Conductor server."""


SERVER = WorkflowDialect()
PRODUCT_LIVE = WorkflowDialect(
    empty_case_falls_through=True, terminate_reads_output_parameters=True, offers_terminated=False, is_registered=False
)


def dialect_of(workflow: Pipeline) -> WorkflowDialect:
    assert isinstance(workflow.dialect, WorkflowDialect)
    return workflow.dialect


def task_type(name: str, properties: Mapping[str, Value]) -> ActivityType:
    """A task's type. For a SUB_WORKFLOW and a TERMINATE, the traits depend on the properties."""
    return _WORKER if name == _WORKER.name else _type_of(name, properties)


def _type_of(name: str, properties: Mapping[str, Value]) -> ActivityType:
    role = TASK_ROLES.get(name, Role.WORK)
    is_operation = role is Role.CALL and properties.get("subWorkflowParam") is None  # One of Product-Live's own.
    return ActivityType(
        name,
        Role.WORK if is_operation else role,
        effect=Effect.MESSAGE if name in _TELLING else Effect.NONE if name == "JSON_JQ_TRANSFORM" else Effect.ANY,
        sets_variables=name == "SET_VARIABLE",
        fails_on_purpose=name == "TERMINATE"
        and as_object(properties.get(INPUTS)).get("terminationStatus") != statuses.COMPLETED,
        ends_pipeline=name == "TERMINATE",
        joins_key="joinOn" * (name == "JOIN"),
        generates_tasks=name in _GENERATING,
        output=OBJECT if is_operation else output_of(name, properties),
    )


_WORKER = _type_of("SIMPLE", {})


def written_inputs(task: Activity) -> dict[str, Value]:
    return as_object(task.properties.get(INPUTS))


def text_property(task: Activity, key: str) -> str:
    return as_text(task.properties.get(key))


def joined_names(task: Activity, key: str = "joinOn") -> list[str]:
    return [str(name) for name in as_list(task.properties.get(key))]


def as_count(value: Value, default: int = 0) -> int:
    return value if isinstance(value, int) else default


def has_old_schema(settings: Mapping[str, Value]) -> bool:
    """Whether a workflow says `schemaVersion: 1`, under which a reference has no `${}` around it."""
    return str(settings.get("schemaVersion")) == "1"


def with_bare_references_wrapped(written: dict[str, Value]) -> dict[str, Value]:
    """Inputs in the old schema, as the current one writes them. Only a whole input can be a reference."""
    return {
        name: f"${{{value}}}" if isinstance(value, str) and _BARE_REFERENCE.fullmatch(value) else value
        for name, value in written.items()
    }


def is_optional(task: Activity) -> bool:
    return "optional" in task.properties


def is_permissive(task: Activity) -> bool:
    """With both flags set, `optional` wins."""
    return "permissive" in task.properties and not is_optional(task)


def written_items(loop: Activity) -> Value:
    """What a DO_WHILE goes through, or None if its condition alone drives it."""
    inputs, items = written_inputs(loop), loop.properties.get("items")
    if items is not None:
        return items
    # Orkes' own editor writes a list loop as an input called `items`, with no condition.
    return inputs.get("_items", None if "loopCondition" in loop.properties else inputs.get("items"))


def join_after(branch: Branch, index: int) -> Activity | None:
    """The JOIN that must come straight after the fork at `index`."""
    return next((task for task in branch.activities[index + 1 : index + 2] if task.type == "JOIN"), None)


def versioned(name: str, version: object) -> str:
    """The name by which the catalog finds one version of a workflow, or the latest if none is given."""
    return f"{name}@{version}" if name and version else name


def definition_of(task: Activity, workflow: Pipeline, name: Value) -> Value:
    """The task definition for a task whose work has a name: its own, or else the one in a file beside the workflow."""
    registered = as_object(workflow.settings["taskDefinitions"]).get(name) if isinstance(name, str) else None
    return task.properties.get("taskDefinition", registered)


def template_of(task: Activity, workflow: Pipeline, name: Value) -> dict[str, Value]:
    """The inputs that a task's definition fills in."""
    return as_object(as_object(definition_of(task, workflow, name)).get("inputTemplate"))


def input_names(task: Activity, workflow: Pipeline) -> set[str]:
    """The inputs that a task has, by itself or from its definition."""
    return {*written_inputs(task), *template_of(task, workflow, task.properties.get("name", task.name))}

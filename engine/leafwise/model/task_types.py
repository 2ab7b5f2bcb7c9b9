"""Conductor's words: the task types that are built in, and what a task's definition alone says about it."""

from __future__ import annotations

from leafwise.model.pipeline import Activity, Branch, Role
from leafwise.model.values import Value

COMPLETED = "COMPLETED"
COMPLETED_WITH_ERRORS = "COMPLETED_WITH_ERRORS"
FAILED = "FAILED"
TERMINAL_ERROR = "FAILED_WITH_TERMINAL_ERROR"
TIMED_OUT = "TIMED_OUT"
CANCELED = "CANCELED"
SKIPPED = "SKIPPED"
TERMINATED = "TERMINATED"
IN_PROGRESS = "IN_PROGRESS"
RUNNING = "RUNNING"

SUCCESSES = (COMPLETED, COMPLETED_WITH_ERRORS, SKIPPED)
TERMINATION_STATUSES = (COMPLETED, FAILED, TERMINATED)

PRODUCT_LIVE = "product-live"
INPUTS = "inputParameters"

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


def written_inputs(task: Activity) -> dict[str, Value]:
    inputs: dict[str, Value] = task.properties.get(INPUTS, {})
    return inputs


def is_optional(task: Activity) -> bool:
    return "optional" in task.properties


def is_permissive(task: Activity) -> bool:
    """With both flags set, `optional` wins."""
    return "permissive" in task.properties and not is_optional(task)


def written_items(loop: Activity) -> Value:
    """What a DO_WHILE goes through, or None if its condition alone drives it."""
    inputs, items = written_inputs(loop), loop.properties.get("items")
    if items is not None:
        return inputs.get(items, items) if isinstance(items, str) else items
    # Orkes' own editor writes a list loop as an input called `items`, with no condition.
    return inputs.get("_items", None if "loopCondition" in loop.properties else inputs.get("items"))


def join_after(branch: Branch, index: int) -> Activity | None:
    """The JOIN that must come straight after the fork at `index`."""
    return next((task for task in branch.activities[index + 1 : index + 2] if task.type == "JOIN"), None)

"""A task's retries and timeouts."""

from functools import lru_cache, partial
from typing import NamedTuple

from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.timespan import HOUR, LONGEST
from leafwise.model.values import Value, as_object, as_text
from leafwise.runtime.plans import Plans
from leafwise.systems.conductor.task_types import JOINS, as_count, definition_of

_DEFAULT_COUNTS = {
    **dict.fromkeys(("timeoutSeconds", "totalTimeoutSeconds", "pollTimeoutSeconds"), 0),
    **dict.fromkeys(("maxRetryDelaySeconds", "backoffJitterMs"), 0),
    "retryCount": 3,
    "retryDelaySeconds": 60,
    "backoffScaleFactor": 1,
    "responseTimeoutSeconds": HOUR,
}
DEFINITION_DEFAULTS: dict[str, Value] = {**_DEFAULT_COUNTS, "retryLogic": "FIXED", "timeoutPolicy": "TIME_OUT_WF"}
"""What the server takes for each setting that a task definition leaves out."""
_NEVER_RETRIED = (Role.CHOICE, Role.GROUP, Role.LOOP)


class TimeLimit(NamedTuple):
    seconds: float
    key: str
    """The setting that it comes from."""
    ends_workflow: bool
    """Whatever retries are left, and even if the task is optional."""


class TaskPolicy:
    """A task's retries and timeouts, as its task definition sets them."""

    def __init__(self, written: Value, kind: str, role: Role, retries: Value) -> None:
        is_defined = written is not None or kind == "SIMPLE"
        self.is_at_hand = written is not None or retries is not None
        """Whether its retries are written anywhere, and are not just the defaults."""
        self._settings = as_object(written)
        self.total = self._count("totalTimeoutSeconds")
        self.retries = as_count(retries, self._count("retryCount") if is_defined else 0)
        if role in _NEVER_RETRIED or kind in JOINS:
            self.retries = 0
        self._response = self._count("responseTimeoutSeconds") if is_defined and role is Role.WORK else 0
        self._first_limit = self._limit(0)

    def delay(self, retry: int, chance: int) -> float:
        """The wait before a retry, counted from 1. `chance` is a random number."""
        growth = {
            "LINEAR_BACKOFF": self._count("backoffScaleFactor") * retry,
            "EXPONENTIAL_BACKOFF": 1 << min(retry - 1, 64),
        }
        wait = self._count("retryDelaySeconds") * growth.get(as_text(self._settings.get("retryLogic")), 1)
        jitter = chance % (min(self._count("backoffJitterMs"), LONGEST) + 1)
        return min(wait, self._count("maxRetryDelaySeconds") or LONGEST, LONGEST) + (jitter / 1000 if jitter else 0)

    def limit(self, spent: float) -> TimeLimit | None:
        """What first cuts short an attempt that starts `spent` seconds after the task did."""
        return self._limit(spent) if spent and self.total else self._first_limit

    def _limit(self, spent: float) -> TimeLimit | None:
        limits = self._by_policy(spent, "timeoutSeconds", "totalTimeoutSeconds")
        # Under ALERT_ONLY, a response timeout that only mirrors the timeout must not undo that policy.
        if 0 < self._response < (self._count("timeoutSeconds") or LONGEST):
            limits.append(TimeLimit(self._response, "responseTimeoutSeconds", False))
        return min(limits, key=lambda limit: limit.seconds, default=None)

    def forced_limit(self, spent: float) -> TimeLimit | None:
        """The limit that a forced timeout stands for: one that the definition sets, before the worker's silence."""
        limits = self._by_policy(spent, "timeoutSeconds", "totalTimeoutSeconds")
        silence = TimeLimit(self._response, "responseTimeoutSeconds", False) if self._response else None
        return min(limits or self._by_policy(spent, "pollTimeoutSeconds"), default=silence)

    def _count(self, key: str) -> int:
        return as_count(self._settings.get(key), _DEFAULT_COUNTS[key])

    def _by_policy(self, spent: float, *keys: str) -> list[TimeLimit]:
        policy = self._settings.get("timeoutPolicy", DEFINITION_DEFAULTS["timeoutPolicy"])
        seconds = {key: min(self._count(key), LONGEST) for key in keys if self._count(key)}
        return [
            TimeLimit(max(length - spent, 0) if key == "totalTimeoutSeconds" else length, key, policy == "TIME_OUT_WF")
            for key, length in seconds.items()
            if policy != "ALERT_ONLY"
        ]


_policy_without_definition = lru_cache(maxsize=256)(partial(TaskPolicy, None))


def policy_of(task: Activity, pipeline: Pipeline, name: Value, plans: Plans) -> TaskPolicy:
    """The policy of a task whose work has a name. Tasks with no definition share theirs."""
    retries = task.properties.get("retryCount")
    if definition_of(task, pipeline, name) is None and (retries is None or isinstance(retries, int)):
        return _policy_without_definition(task.type, task.role, retries)
    return plans.cached(_defined_policy, task, pipeline, name if isinstance(name, str) else None)


def _defined_policy(task: Activity, pipeline: Pipeline, name: Value) -> TaskPolicy:
    return TaskPolicy(definition_of(task, pipeline, name), task.type, task.role, task.properties.get("retryCount"))

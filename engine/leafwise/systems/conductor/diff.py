"""What `diff` needs to know about Conductor: the server's defaults, task definitions and references."""

import re
from collections.abc import Callable, Iterator

from leafwise.analysis.diff.system_differ import Read, SystemDiffer, Used
from leafwise.model.activity_type import Role
from leafwise.model.language import ReadKind
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.values import Value, as_object, as_text
from leafwise.systems.conductor.expressions.jsonpaths import parse_path
from leafwise.systems.conductor.expressions.templates import paths_in
from leafwise.systems.conductor.formats.workflows import DEFINITION_FOLDERS
from leafwise.systems.conductor.rules.policy import DEFINITION_DEFAULTS
from leafwise.systems.conductor.task_types import JOINS, definition_of, is_optional, is_permissive, joined_names

_SCRIPTS = ("loopCondition", "expression", "caseExpression")
_NAMING = ("joinOn", "defaultExclusiveJoinTask")
_IN_TEMPLATE = re.compile(r"(?<=\$\{)[^.}\[]+")
_IN_SCRIPT = re.compile(r"""\$(?:\.(\w+)|\[['"]([^'"]+)['"]\])""")
_LITERAL = re.compile(r"""(?<!\[)(?:'([^']*)'|"([^"]*)")|\b(\d{1,9})\b""")


class ConductorDiffer(SystemDiffer):
    supporting_folders = frozenset(DEFINITION_FOLDERS)
    flow_keys = frozenset(
        (*_SCRIPTS, *_NAMING, "optional", "permissive", "retryCount", "taskDefinition", "startDelay", "items"),
    ) | {"caseValueParam", "evaluatorType", "asyncComplete"}

    def is_tolerant(self, activity: Activity) -> bool:
        return is_optional(activity) or is_permissive(activity)

    def settings(self, activity: Activity, pipeline: Pipeline) -> dict[str, Value]:
        found: dict[str, Value] = {"optional": False, "permissive": False, **activity.properties}
        if activity.role is not Role.WORK or activity.type != "SIMPLE":
            found.pop("name", None)
        if activity.calls or activity.embedded:
            found.pop("subWorkflowParam", None)
        if activity.role in (Role.CHOICE, Role.LOOP, Role.GROUP) or activity.type in JOINS:
            found.pop("retryCount", None)
        if "taskDefinition" in found:
            found["taskDefinition"] = _definition(found["taskDefinition"])
        if "joinOn" in found:
            found["joinOn"] = ", ".join(sorted(joined_names(activity)))
        return found

    def pipeline_settings(self, pipeline: Pipeline) -> dict[str, Value]:
        settings = pipeline.settings
        found = {"outputParameters": pipeline.written_output}
        if settings.get("timeoutSeconds"):
            found["timeoutSeconds"] = settings["timeoutSeconds"]
            found["timeoutPolicy"] = settings.get("timeoutPolicy", "ALERT_ONLY")
        return found

    def uses(self, activity: Activity, pipeline: Pipeline) -> dict[str, Used]:
        if "taskDefinition" in activity.properties:
            return {}
        registered = definition_of(activity, pipeline, activity.properties.get("name"))
        if registered is None and activity.type != "SIMPLE":
            return {}
        return {"its task definition": Used(_definition(registered), decides_runs=True)}

    def canonical(self, key: str, text: str, renamed: Callable[[str], str]) -> str:
        if key in _NAMING:
            return ", ".join(sorted(map(renamed, text.split(", "))))
        if key == "loopCondition":
            text = _IN_SCRIPT.sub(lambda found: f"$[{renamed(found[1] or found[2])!r}]", text)
        return _IN_TEMPLATE.sub(lambda found: renamed(found[0]), text)

    def reads(self, written: Value) -> Iterator[Read]:
        for _, text in paths_in(written):
            steps = tuple(parse_path(text).steps)
            if steps[:2] == ("workflow", "input") and steps[2:]:
                yield Read(ReadKind.PARAMETER, str(steps[2]), steps[3:])
            elif steps[:2] == ("workflow", "variables") and steps[2:]:
                yield Read(ReadKind.VARIABLE, str(steps[2]))
            elif steps[1:2] == ("output",):
                yield Read(ReadKind.ACTIVITY, str(steps[0]), steps[2:])

    def literals(self, written: Value) -> Iterator[Value]:
        for script in (as_text(as_object(written).get(key)) for key in _SCRIPTS):
            yield from (int(number) if number else one or two for one, two, number in _LITERAL.findall(script))


def _definition(written: Value) -> Value:
    given = {key: value for key, value in as_object(written).items() if key != "name" and value is not None}
    return {**DEFINITION_DEFAULTS, **given}

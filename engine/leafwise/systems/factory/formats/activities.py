"""Activities in Data Factory's words, whether from our YAML or from Azure's JSON."""

from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import count, starmap
from typing import NamedTuple

from leafwise.files.reader import Fields, Reader
from leafwise.files.user.overrides import OVERRIDE, read_group, read_override
from leafwise.model.activity_type import Role
from leafwise.model.error_groups import ALL
from leafwise.model.pipeline import NO_POLICY, Activity, Branch, Policy
from leafwise.model.place import Place, given_as
from leafwise.model.shapes import Key, KeyType, Shape
from leafwise.model.spelling import nearest
from leafwise.model.status import FAILED, INACTIVE, SKIPPED, SUCCEEDED
from leafwise.model.system import System
from leafwise.model.timespan import HOUR, read_seconds
from leafwise.model.values import Value, as_object, entry
from leafwise.systems.factory.activities.branches import CASE, CATCH
from leafwise.systems.factory.activities.factory_type import FactoryType, defaults_of
from leafwise.systems.factory.activities.work import EXTERNAL
from leafwise.systems.factory.activity_types import EXTERNAL_TYPES, built_in_types, type_named
from leafwise.systems.factory.expressions import is_expression, unwrap
from leafwise.systems.factory.formats.edges import read_edges

POLICY = Shape(
    "a policy",
    [
        Key("retry", KeyType.COUNT, "Extra attempts after a failure.", computed=True),
        Key("retryIntervalInSeconds", KeyType.SECONDS, "The wait before a retry; 30 by default.", computed=True),
        Key("timeout", KeyType.SECONDS, "The limit for each attempt; 12 hours by default.", computed=True),
        Key("secureInput", KeyType.FLAG, "Mask the inputs wherever they are shown."),
        Key("secureOutput", KeyType.FLAG, "Mask the output wherever it is shown."),
        Key("retryConditions", KeyType.FLAG, "Retry only if this holds. It may read the error.", computed=True),
        Key("retryIntervalType", KeyType.TEXT, "Fixed, or Exponential to double the wait with each retry."),
        Key("maxRetryIntervalInSeconds", KeyType.SECONDS, "The cap on a doubling wait; an hour by default."),
    ],
)
# These are inputs like any other, but Data Factory keeps them beside typeProperties.
_OUTER_INPUTS = (
    "inputs",
    "outputs",
    "linkedServiceName",
    "linkedService",
    "externalReferences",
    "connectionSettings",
    "userProperties",
)
COMMON_KEYS = (
    Key("name", KeyType.TEXT, "Unique in the pipeline.", required=True),
    Key("type", KeyType.TEXT, "A type that is not built in, or none, means external work."),
    Key("dependsOn", KeyType.EDGES, "What it waits for. A bare name means Succeeded."),
    Key("description", KeyType.TEXT, "A note for people."),
    Key("policy", KeyType.MAPPING, "Retries, timeout and masking.", shape=POLICY),
    Key("simulate", KeyType.OVERRIDE, "How it turns out unless a scenario says otherwise."),
    Key("state", KeyType.TEXT, "An inactive activity does not run.", choices=("Active", INACTIVE)),
    Key("onInactiveMarkAs", KeyType.TEXT, "What followers see when inactive.", choices=(SUCCEEDED, FAILED, SKIPPED)),
    Key("typeProperties", KeyType.MAPPING, "The type's own properties.", computed=True),
    *(Key(name, KeyType.ANY, "As in Data Factory.") for name in _OUTER_INPUTS),
)

_WIRING_WORDS = {
    **dict.fromkeys(("onfailure", "onfail", "onerror"), FAILED),
    **dict.fromkeys(("onsuccess", "after", "needs", "next", "upstream", "requires"), SUCCEEDED),
}
_BRANCHES = {
    "ifTrueActivities": ("true", True),
    "ifFalseActivities": ("false", False),
    "defaultActivities": ("default", None),
    "try": ("try", None),
}


class _Shapes(NamedTuple):
    whole: Shape
    properties: Shape


@cache
def _shapes(type_name: str) -> _Shapes:
    kind = type_named(type_name)
    noun = f"this {kind.name or 'activity'}"
    return _Shapes(Shape(noun, (*COMMON_KEYS, *kind.keys)), Shape(noun, kind.keys))


class ActivityReader:
    """Reads the activities of one pipeline."""

    def __init__(self, reader: Reader, system: System, *, is_services_file: bool = False) -> None:
        self.reader = reader
        self.system = system
        self.is_services_file = is_services_file
        self._order = count()

    def branch(self, fields: Fields, key: str, label: str = "", selector: bool | str | None = None) -> Branch:
        activities = starmap(self._with_flaws, fields.each(key))
        return Branch(label, tuple(filter(None, activities)), selector)

    def _with_flaws(self, value: Value, place: Place) -> Activity | None:
        """Read an activity and mark its flaws as its own. The service does not validate an inactive one."""
        flaws, first = self.reader.flaws, len(self.reader.flaws)
        activity = self._activity(value, place)
        if activity and len(flaws) > first:
            own = flaws[first:] if activity.inactive_as is None else []
            flaws[first:] = [replace(flaw, activity=flaw.activity or activity.name) for flaw in own]
        return activity

    def _activity(self, value: Value, place: Place) -> Activity | None:
        reader, written_type = self.reader, str(entry(value, "type") or "").strip()
        kind = type_named(written_type)
        shapes = _shapes(kind.name)
        fields = reader.fields(value, place, shapes.whole, hint=partial(self._stray_key_fix, kind, written_type))
        if not isinstance(value, dict) or not reader.require(fields, _shapes("").whole, "an activity"):
            return None
        name, is_inactive = fields.text("name"), fields.get("state") == INACTIVE
        own = self._properties(fields, kind, shapes.properties)
        if not is_inactive and shapes.properties.required and isinstance(fields.get("typeProperties", {}), dict):
            reader.require(own, shapes.properties, f"'{name}'")
        self._check_system(fields, kind)
        order = next(self._order)
        branches = self._branches(own, kind)
        self._tidy(own, kind)
        outer = {key: fields[key] for key in _OUTER_INPUTS if fields.get(key)}
        edges, simulate = fields.get("dependsOn", []), fields.get("simulate")
        traits = EXTERNAL_TYPES.get(written_type.casefold(), kind)
        return Activity(
            name=name,
            type=kind.name or written_type,
            kind=traits,
            defaults=defaults_of(traits, self.system, self.is_services_file),
            place=place,
            order=order,
            properties={**own, **own.others, **outer},
            places=own.places,
            edges=tuple(read_edges(reader, edges, fields.place_of("dependsOn"))) if edges != [] else (),
            branches=branches,
            calls=_callee(own) if kind.role is Role.CALL else None,
            policy=self._policy(fields),
            inactive_as=fields.text("onInactiveMarkAs", SUCCEEDED) if is_inactive else None,
            simulate=None if simulate is None else read_override(reader, simulate, fields.place_of("simulate")),
            description=fields.text("description"),
        )

    def _stray_key_fix(self, kind: FactoryType, written_type: str, key: str) -> str:
        """Suggest a fix for a key that resembles none of the activity's own."""
        word = key.casefold().replace("_", "")
        if word in _WIRING_WORDS:
            return f"an edge is written on the later activity, as dependsOn: {{Earlier: {_WIRING_WORDS[word]}}}"
        if setting := nearest(key, POLICY.spellings, cutoff=0.65):
            return f"write it as policy: {{{setting}: ...}}"
        if setting := nearest(key, OVERRIDE.spellings, cutoff=0.9):
            return f"write it as simulate: {{{setting}: ...}}"
        if kind is not EXTERNAL:
            return ""
        if meant := nearest(written_type, (known.name for known in built_in_types()), cutoff=0.7):
            return f"'{written_type}' is not a built-in type: did you mean '{meant}'?"
        owners = [known.name for known in built_in_types() if _shapes(known.name).properties.find(key)]
        if owners and not written_type:
            return f"add the type that it belongs to, such as type: {owners[0]}"
        return "if it is a setting of the external work itself, move it under 'typeProperties'"

    def _properties(self, fields: Fields, kind: FactoryType, shape: Shape) -> Fields:
        """A type's own properties, from beside the name and from under typeProperties."""
        if isinstance(nested := fields.get("typeProperties"), dict):
            own = self.reader.fields(nested, fields.place_of("typeProperties"), shape, open_ended=kind.open_ended)
        else:
            own = Fields(fields.place)
            own.others = {} if nested is None else {"typeProperties": nested}
        own.places.around = fields.places
        for key in kind.keys:
            if key.name in fields:
                if key.name in own:
                    message = f"'{key.name}' is also given under 'typeProperties'"
                    self.reader.refuse(fields.place_of(key.name).key, "repeated-key", message, "remove one")
                own[key.name] = fields[key.name]
                own.places.spellings.pop(key.name, None)
        return own

    def _check_system(self, fields: Fields, kind: FactoryType) -> None:
        if kind.only_in_steps and self.system.has_edges:
            message = f"{kind.name} works only in a pipeline of 'steps'"
            fix = f"change the top-level '{self.system.name}' to 'steps', or use another type"
            self.reader.refuse(fields.place_of("type"), "wrong-system", message, fix)
        if not self.system.has_edges and fields.get("dependsOn"):
            fix = "remove it, or change the top-level 'steps' to 'activities'"
            message = "steps run in the order written and take no 'dependsOn'"
            self.reader.refuse(fields.place_of("dependsOn").key, "wrong-system", message, fix)

    def _branches(self, own: Fields, kind: FactoryType) -> tuple[Branch, ...]:
        """Take the lists of activities out of the properties."""
        branches: list[Branch] = []
        for key in kind.keys:
            if key.kind is KeyType.BODY:
                branches.append(self.branch(own, key.name, *_BRANCHES.get(key.name, ("", None))))
            elif key.shape is CASE:
                branches += [self._case(*item) for item in own.each(key.name)]
            elif key.shape is CATCH:
                branches += [self._catch(*item) for item in own.each(key.name)]
            else:
                continue
            own.pop(key.name, None)
        return tuple(branches)

    def _case(self, value: Value, place: Place) -> Branch:
        fields = self.reader.fields(value, place, CASE)
        self.reader.require(fields, CASE)
        selector = fields.text("value")
        return self.branch(fields, "activities", f"case {selector}", selector)

    def _catch(self, value: Value, place: Place) -> Branch:
        fields = self.reader.fields(value, place, CATCH)
        written, where = fields.get("errors", ALL), fields.place_of("errors")
        named = [(item, where.child(i)) for i, item in enumerate(written)] if isinstance(written, list) else None
        named = [(part, where) for part in str(written).split(",")] if named is None else named
        if not named:
            self.reader.refuse(where, "missing-key", "this catch selects no errors", "name a group, or 'all'")
        groups = tuple(filter(None, (read_group(self.reader, *item, allow_all=True) for item in named)))
        return replace(self.branch(fields, "steps", f"catch {', '.join(groups)}"), groups=groups)

    def _tidy(self, own: Fields, kind: FactoryType) -> None:
        if "group" in own:
            own["group"] = read_group(self.reader, own["group"], own.place_of("group"))
        if kind.name != "DataFlow":
            return
        from leafwise.systems.factory.activities.data_flow import LOAD_SOURCE, LOAD_TARGET

        tables = {"target": LOAD_TARGET} if "target" in own else {}
        source = unwrap(own.get("source"))
        if isinstance(source, dict) and not entry(source, "referenceName"):
            tables["source"] = LOAD_SOURCE
        for key, shape in tables.items():
            table = self.reader.fields(own[key], own.place_of(key), shape)
            self.reader.require(table, shape)
            own[key] = dict(table)

    def _policy(self, fields: Fields) -> Policy:
        if "policy" not in fields:
            return NO_POLICY
        written = fields["policy"]
        # A factory's thousands of activities have a handful of policies between them.
        scalars = {key: item for key, item in as_object(written).items() if isinstance(item, (int, str))}
        if scalars == written and (policy := _sound_policy(self.system, self.reader.lenient, **scalars)):
            return policy
        return _read_policy(self.reader, written, fields.place_of("policy"))


@lru_cache(maxsize=256, typed=True)
def _sound_policy(system: System, lenient: bool, /, **written: Value) -> Policy | None:
    """Give None for a policy that has a mistake, which must be read again for its place."""
    reader = Reader(system.language, lenient=lenient)
    policy = _read_policy(reader, written, given_as("policy"))
    return None if reader.problems else policy


def _read_policy(reader: Reader, written: Value, place: Place) -> Policy:
    policy = reader.fields(written, place, POLICY)
    doubles = policy.text("retryIntervalType", "fixed").casefold() != "fixed"
    return Policy(
        retry=policy.get("retry", 0),
        interval=policy.get("retryIntervalInSeconds", 30),
        timeout=policy.get("timeout"),
        secure_input=bool(policy.get("secureInput")),
        secure_output=bool(policy.get("secureOutput")),
        retry_if=policy.get("retryConditions"),
        longest_interval=read_seconds(policy.get("maxRetryIntervalInSeconds", HOUR)) if doubles else None,
    )


def _callee(own: Fields) -> str | None:
    reference = own.get("pipeline") or own.get("pipelineId") or own.get("pipelineName")
    name = unwrap(entry(reference, "referenceName") or reference)
    return str(name) if isinstance(name, str | int) and not is_expression(str(name)) else None

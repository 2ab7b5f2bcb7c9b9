"""SetVariable and AppendVariable."""

from collections.abc import Callable
from types import NoneType

from leafwise.model.activity_type import Role
from leafwise.model.conversion import TYPE_NAMES, convert, declared_type, fits
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.shapes import Key, KeyType
from leafwise.model.sizes import check_size
from leafwise.model.value_types import ANY, OBJECT, TEXT, ValueType, object_of, type_of, union
from leafwise.model.values import Unknown, Value, as_object, may_be, type_name
from leafwise.systems.factory.activities.factory_type import FactoryType
from leafwise.systems.factory.expressions import expression_texts, is_expression, unwrap
from leafwise.systems.factory.rules.running import RunningActivity

RETURN_VALUE = "pipelineReturnValue"

_EXACT_TYPES = {"String": str, "Integer": int, "Boolean": bool, "Array": list}


def sets_return_value(activity: Activity, pipeline: Pipeline) -> bool:
    name = activity.variable
    if activity.kind is not SET_VARIABLE or name in pipeline.variables:
        return False
    return name.casefold() == RETURN_VALUE.casefold() or bool(activity.properties.get("setSystemVariable"))


def set_variable(running: RunningActivity) -> dict[str, Value]:
    activity, frame = running.run.activity, running.scope.frame
    name = activity.variable
    if name not in frame.pipeline.variables:
        if sets_return_value(activity, frame.pipeline):
            return _set_return_value(running)
        name = running.declared_variable(name)
    value = _new_value(running)
    declared = frame.pipeline.variables[name].type
    if type(value) is not _EXACT_TYPES.get(declared or "") and running.system.is_strictly_typed:
        value = _fit(running, name, declared, value)
    running.assign(name, value)
    # The output doubles as the inputs, which halves what the commonest activity costs to record.
    output = running.run.inputs = {"name": name, "value": value}
    return output


def append_variable(running: RunningActivity) -> dict[str, Value]:
    name = running.declared_variable(running.run.activity.variable)
    value, frame = _new_value(running), running.scope.frame
    if isinstance(value, list | dict):
        check_size(value)
    if isinstance(value, list) and running.system.is_strictly_typed:
        running.guess("Assumed that appending an array adds it as one item.")
    if not frame.variables.append(name, value, running.run, running.engine.next_cursor):
        held = type_name(frame.variables.get(name))
        raise running.failed("BadRequest", f"The variable '{name}' of type '{held}' is not an Array to append to.")
    output = running.run.inputs = {"name": name, "value": value}
    return output


def _new_value(running: RunningActivity) -> Value:
    if "userProperties" in running.compiled:
        running.value("userProperties")
    return running.value("value")


def _fit(running: RunningActivity, name: str, declared: str | None, value: Value) -> Value:
    if fits(value, declared):
        return narrowed(value, declared)
    if may_be(value, NoneType):
        running.guess(f"Assumed that the service lets null be assigned to the {declared} variable '{name}'.")
        return value
    message = f"The variable of type '{declared}' cannot be initialized or updated with value of type"
    reason = f"'{name}' is of type {declared}, and {running.shown('value', value)} is of type {type_name(value)}"
    reason = f"{reason}; {conversion_fix(value, declared)}."
    raise running.failed("BadRequest", f"{message} '{type_name(value)}'", retriable=False, reason=reason, key="value")


def narrowed(value: Value, declared: str | None) -> Value:
    """A value as a variable holds it. An unknown takes the variable's type, and stays nullable if it was typed so."""
    if not isinstance(value, Unknown) or declared is None:
        return value
    kinds = declared_type(declared).kinds | (set() if value.type.kinds == ANY.kinds else {NoneType})
    return value if value.type.kinds <= kinds else value.typed(value.type.only(*kinds))


def conversion_fix(value: Value, declared: str | None) -> str:
    """How to get a value into a variable of another type."""
    if declared == "Array":
        return "parse it with json() or split()" if may_be(value, str) else "wrap it with createArray()"
    function = {"String": "string", "Integer": "int", "Boolean": "bool", "Float": "float"}.get(declared or "")
    can_convert = function == "string" or (function and may_be(value, str, int, float, bool))
    return f"convert it with {function}()" if can_convert else "change the variable's type"


def _set_return_value(running: RunningActivity) -> dict[str, Value]:
    written, frame = from_pairs(_new_value(running)), running.scope.frame
    if not fits(written, "Object"):
        raise running.wrong_type("value", "a mapping of keys to values", written)
    if isinstance(written, dict):
        check_size(written)
    if isinstance(frame.output, dict) and isinstance(written, dict) and frame.output.keys() - written.keys():
        running.guess("A return value was set before, and this one was assumed to replace it whole.")
    frame.output = written
    return {"name": RETURN_VALUE, "value": written}


def returned_type(pipeline: Pipeline, evaluate: Callable[[Activity], Value] = lambda setter: None) -> ValueType:
    """The type of what a pipeline returns. A computed value may be anything, unless `evaluate` gives its setter's."""
    shapes = [object_of(closed=True)]
    for activity in (each for each in pipeline.walk() if sets_return_value(each, pipeline)):
        written = from_pairs(unwrap(activity.properties.get("value")))
        if not isinstance(written, dict) or any(map(is_expression, written)):
            return OBJECT
        types = {key: ANY if expression_texts(item) else type_of(unwrap(item)) for key, item in written.items()}
        if ANY in types.values():
            computed = as_object(from_pairs(evaluate(activity)))
            types |= {key: type_of(item) for key, item in computed.items() if types.get(key) == ANY}
        shapes.append(object_of(types, closed=True))
    return union(*shapes)


def _content(typed: Value) -> Value:
    """A return value as the designer writes it: `{type, content}`, with arrays and objects of the same."""
    if not (isinstance(typed, dict) and "type" in typed and typed.keys() <= {"type", "content"}):
        return typed
    kind, content = str(typed["type"]).casefold(), typed.get("content")
    if kind == "array" and isinstance(content, list):
        return [_content(item) for item in content]
    return convert(from_pairs(content) if kind == "object" else content, TYPE_NAMES.get(kind))


def from_pairs(written: Value) -> Value:
    """A list of `{key, value}` as an object. Anything else stays as it is."""
    if not isinstance(written, list) or not all("key" in as_object(pair) for pair in written):
        return written
    return {str(pair["key"]): _content(pair.get("value")) for pair in map(as_object, written)}


_VARIABLE = Key("variableName", KeyType.TEXT, "A declared variable.", required=True)
_ASSIGNED = object_of({"name": TEXT, "value": ANY}, closed=True)
SET_VARIABLE = FactoryType(
    "SetVariable",
    Role.CONTROL,
    behaviour=set_variable,
    doc="Sets a variable, or the pipeline's return value.",
    keys=(
        _VARIABLE,
        Key("value", KeyType.ANY, "The new value.", required=True),
        Key("setSystemVariable", KeyType.FLAG, "True when setting `pipelineReturnValue`."),
    ),
    sets_variables=True,
    variable_key="variableName",
    echoes_input=True,
    output=_ASSIGNED,
)
APPEND_VARIABLE = FactoryType(
    "AppendVariable",
    Role.CONTROL,
    behaviour=append_variable,
    doc="Adds an item to an Array variable.",
    keys=(_VARIABLE, Key("value", KeyType.ANY, "The item to add.", required=True)),
    sets_variables=True,
    variable_key="variableName",
    echoes_input=True,
    appends=True,
    output=_ASSIGNED,
)

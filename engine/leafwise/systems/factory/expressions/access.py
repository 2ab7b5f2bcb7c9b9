"""Reading a property of an object or an item of an array."""

from collections.abc import Collection
from types import NoneType

from leafwise.model.expression_errors import ExpressionError, refusal
from leafwise.model.sizes import derive
from leafwise.model.spelling import nearest
from leafwise.model.value_types import ANY, IMPOSSIBLE, NULL, REST, ValueType, type_of, union
from leafwise.model.values import OpenObject, Unknown, Value, may_be, shorten, type_name
from leafwise.systems.factory.expressions.characters import upper

_MOST_NAMES_LISTED = 8


def find_key(owner: dict[str, Value], name: str) -> str | None:
    """The key that a name stands for: itself, or else the first that differs only in case."""
    if name in owner:
        return name
    length = len(name)
    for key in owner:
        if len(key) == length and upper(key) == upper(name):
            return key
    return None


def member(owner: Value, key: Value, null_safe: bool, is_computed: bool = False) -> Value:
    if owner is None:
        if null_safe:
            return None
        raise refusal("cannot read {} of null; put ? before the . or [ to get null instead", key)
    if not isinstance(owner, (dict, list, Unknown)):
        raise _no_properties(owner, key)
    if isinstance(owner, Unknown) or isinstance(key, Unknown):
        return _unknown_member(owner, key, null_safe, is_computed)
    return _property(owner, key, null_safe, is_computed) if isinstance(owner, dict) else _item(owner, key, null_safe)


def _unknown_member(owner: Value, key: Value, null_safe: bool, is_computed: bool) -> Value:
    whole = type_of(owner)
    found = ANY if whole is ANY and type(key) in (str, int) else _member_type(whole, key)
    is_fit = (whole.may_be(dict) and may_be(key, str)) or (whole.may_be(list) and may_be(key, int))
    if null_safe and found is not ANY:
        is_there = isinstance(key, str) and whole.surely_has(key)
        if whole.may_be(NoneType) or (is_fit and not is_there):
            if not found.kinds:
                return None
            found = union(found, NULL)
    if not found.kinds:
        raise _impossible_member(owner, key, is_fit)
    # A computed key may be a secret, so it must not become a part of the unknown's name.
    if is_computed or not isinstance(owner, Unknown) or not isinstance(key, (str, int)):
        return derive("member", (owner, key), found)
    return owner.member(key, found)


def _member_type(whole: ValueType, key: Value) -> ValueType:
    """The type of what a key can find in a value of this type."""
    if isinstance(key, str):
        return whole.member(key)
    if isinstance(key, Unknown):
        is_property = whole.may_be(dict) and may_be(key, str)
        properties = IMPOSSIBLE if not is_property else union(*whole.properties.values()) if whole.closed else ANY
        return union(properties, whole.member(0) if may_be(key, int) else IMPOSSIBLE)
    return whole.member(key) if type(key) is int and key >= 0 else IMPOSSIBLE


def _impossible_member(owner: Value, key: Value, is_fit: bool) -> ExpressionError:
    whole = type_of(owner)
    if not whole.may_be(dict, list):
        return _no_properties(owner, key)
    if not is_fit:
        if whole.may_be(dict) and whole.may_be(list):
            return refusal(f"an index must be text or an integer, not the {type_name(key)} {{}}", key)
        return _wrong_name(key) if whole.may_be(dict) else _wrong_index(key)
    if not isinstance(key, str):
        return refusal("there is nothing at {} in {}; use ?[ to get null instead", key, owner)
    if reason := whole.why_absent(key):
        error = refusal("{} has no property {}", owner, key)
        return ExpressionError(f"{error.message}: {reason}", f"{error.discreet}: {reason}")
    return refusal("{} has no property {}", owner, key, hint=_alternatives(whole.properties, key))


def _no_properties(owner: Value, key: Value) -> ExpressionError:
    fix = "; parse it with json() first" if may_be(owner, str) else ""
    return refusal(f"cannot read {{}} of the {type_name(owner)} {{}}, which has no properties{fix}", key, owner)


def _wrong_name(name: Value) -> ExpressionError:
    return refusal(f"an object takes a property name in quotes, not the {type_name(name)} {{}}", name)


def _wrong_index(index: Value) -> ExpressionError:
    return refusal(f"an array takes an integer index such as [0], not the {type_name(index)} {{}}", index)


def _property(owner: dict[str, Value], name: Value, null_safe: bool, is_computed: bool) -> Value:
    if not isinstance(name, str):
        raise _wrong_name(name)
    key = find_key(owner, name)
    if key is not None:
        return owner[key]
    if isinstance(rest := owner.get(REST), Unknown):
        return _unknown_member(rest, name, null_safe, is_computed)
    if isinstance(owner, OpenObject):
        try:
            return owner.absent(name, null_safe)
        except LookupError as error:
            # str() of a KeyError would add quotes.
            raise ExpressionError(" ".join(map(str, error.args)), "this property cannot be read") from None
    if null_safe:
        return None
    missing = refusal("the object has no property {}", name, hint=_alternatives(owner, name))
    missing.lacking = owner
    raise missing


def _alternatives(owner: Collection[str], name: str) -> str:
    if match := nearest(name, owner):
        return f"did you mean '{shorten(match, 60)}'?"
    names = [shorten(key, 40) for key in owner]
    if len(names) > _MOST_NAMES_LISTED:
        names[_MOST_NAMES_LISTED:] = ["…"]
    return f"it has {', '.join(names) or 'none'}; put ? before the . or [ to get null instead"


def _item(array: list[Value], index: Value, null_safe: bool) -> Value:
    if type(index) is not int:
        raise _wrong_index(index)
    if 0 <= index < len(array):
        return array[index]
    if null_safe:
        return None
    raise refusal("there is no item {} in an array of length {}; use ?[ to get null instead", index, len(array))

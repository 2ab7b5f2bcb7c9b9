"""What differs between two definitions of a pipeline, less what cannot change a run."""

from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property

from leafwise.analysis.diff.changes import Change, ChangeKind, Rename, Version
from leafwise.analysis.diff.matching import NEW, OLD, SIDES, Pair, Side, own_path, secret_names
from leafwise.analysis.diff.settings import SettingChange, differences, names_secret, secure_names
from leafwise.model.activity_type import Role
from leafwise.model.conversion import convert
from leafwise.model.graph import Condition
from leafwise.model.pipeline import Activity, Branch, Declaration, Location, callee_name
from leafwise.model.values import Value, as_object, as_text

_MOST_DETAILS = 4
_EITHER = frozenset((Condition.SUCCEEDED, Condition.FAILED))


class Edits:
    """The changes to one pipeline's own definition, and to the definitions that its activities use."""

    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        self.changes: list[Change] = []
        self.renames: list[Rename] = []
        self.edited: set[Activity] = set()
        """The new side's activities whose own settings differ."""
        self.touched: set[Activity] = set()
        """The activities of either side that a change is about."""
        self.may_change_status = False
        self._compare_pipelines()
        for activity in pair.new.walk():
            if (old := pair.partners[NEW].get(activity)) is None:
                self._add(ChangeKind.ADDED, NEW, activity, [f"is added{_as_what(activity)}"])
            else:
                self._compare(old, activity)
        for activity in (each for each in pair.old.walk() if each not in pair.partners[OLD]):
            self._add(ChangeKind.REMOVED, OLD, activity, ["is removed"])
        # An entry of the accept file may have been left with the old name.
        self.may_change_status |= bool(self.renames and pair.projects.new.acceptances(pair.new))

    def _add(self, kind: ChangeKind, side: Side, activity: Activity | None, parts: list[str], lead: str = " ") -> None:
        if not parts:
            return
        pair, more = self.pair, len(parts) - _MOST_DETAILS
        pipeline = pair.pipelines[side]
        path = own_path(pipeline, activity) if activity else ""
        self.touched.update([activity] if activity else pipeline.walk())
        details = "; ".join(parts if more < 2 else [*parts[:_MOST_DETAILS], f"and {more:,} more"])
        text = f"'{path}'{lead}{details}." if activity else f"{details[0].upper()}{details[1:]}."
        self.changes.append(
            Change(kind, path, text, (activity or pipeline).place, Version(pair.old), Version(pair.new))
        )
        self.may_change_status |= kind is not ChangeKind.INPUT_CHANGED

    def _compare_pipelines(self) -> None:
        pair, flow, inputs = self.pair, list[str](), list[str]()
        old, new = pair.pipelines
        if old.name != new.name:
            self.renames.append(Rename(new.name, old.name, new.name, is_pipeline=True))
        if old.system is not new.system:
            flow.append(f"it now runs by the rules of '{new.system.name}', not of '{old.system.name}'")
        handlers = [
            p.failure_handler and pair.projects.find(p.failure_handler, p)
            for s, p in zip(SIDES, pair.pipelines, strict=True)
        ]
        if old.failure_handler != new.failure_handler and not (
            handlers[0] and handlers[1] and pair.projects.is_same(handlers[0], handlers[1])
        ):
            flow.append(f"when it fails, it now starts {_name(new.failure_handler)}, not {_name(old.failure_handler)}")
        for each in differences(
            *(
                pair.flattened(s, p.system.differ.pipeline_settings(p))
                for s, p in zip(SIDES, pair.pipelines, strict=True)
            )
        ):
            (inputs if len(each.pointer) > 1 else flow).append(f"its {each.words()}")
        for noun, before, after in (
            ("parameter", old.parameters, new.parameters),
            ("variable", old.variables, new.variables),
        ):
            inputs += self._declarations(noun, before.values(), after.values())
        self._add(ChangeKind.RUNS_DIFFERENTLY, NEW, None, flow)
        self._add(ChangeKind.INPUT_CHANGED, NEW, None, inputs)
        self.may_change_status |= bool(inputs)

    def _declarations(self, noun: str, olds: Iterable[Declaration], news: Iterable[Declaration]) -> Iterator[str]:
        pair = self.pair
        secret = secret_names(pair.old) | secret_names(pair.new)
        before, after = ({pair.new.fold(each.name): each for each in own} for own in (olds, news))
        for key, each in {**before, **after}.items():
            if key not in before or key not in after:
                yield f"the {noun} '{each.name}' is {'added' if key in after else 'removed'}"
                continue
            if before[key].type != each.type:
                yield f"the {noun} '{each.name}' is now {each.type or 'of any type'}"
            values = (
                pair.flattened(side, {each.name: _default(own[key], noun)}, secret)
                for side, own in zip(SIDES, (before, after), strict=True)
            )
            yield from (f"the default of the {noun} {found.words()}" for found in differences(*values))

    def _compare(self, old: Activity, new: Activity) -> None:
        pair = self.pair
        system = pair.new.system
        if old.name != new.name:
            self.renames.append(Rename(pair.new.name, old.name, new.name))
        if old.inactive_as is not None and old.inactive_as == new.inactive_as:
            self._add(ChangeKind.RUNS_DIFFERENTLY, NEW, new, list(self._wiring(old, new)))
            return
        flow, tuning, inputs = [*self._nature(old, new), *self._wiring(old, new)], list[str](), list[str]()
        # An activity with secure inputs may keep a secret in any of them.
        is_secure = any(e.policy.secure_input or (e.kind.is_assignment and e.policy.secure_output) for e in (old, new))
        found = (
            list(differences(pair.settings(OLD, old), pair.settings(NEW, new))) if self._may_differ(old, new) else []
        )
        for each in found:
            is_flow = each.pointer[0] in (*system.differ.flow_keys, new.kind.deciding_key) or new.role is Role.CHOICE
            words = each.words(is_secret=is_secure and each.pointer[0] != "policy")
            (tuning if is_flow else inputs).append(words)
            self.may_change_status |= new.role is not Role.WORK or self._is_computed(each)
        before, after = (p.system.differ.uses(a, p) for p, a in zip(pair.pipelines, (old, new), strict=True))
        for label in (label for label in after if label in before and before[label].value != after[label].value):
            values = (
                pair.flattened(side, as_object(own[label].value), secure_names(own[label].value))
                for side, own in zip(SIDES, (before, after), strict=True)
            )
            is_secret = is_secure or after[label].is_secret or names_secret(label)
            for each in differences(*values):
                inputs.append(f"in {label}, {each.words(is_secret=is_secret)}")
                self.may_change_status |= after[label].decides_runs or self._is_computed(each)
        if found or inputs:
            self.edited.add(new)
        self._add(ChangeKind.RUNS_DIFFERENTLY, NEW, new, flow + tuning, " " if flow else ": ")
        self._add(ChangeKind.INPUT_CHANGED, NEW, new, inputs, ": ")
        if old.embedded and new.embedded and (inner := pair.callees(NEW, new)):
            self._take_in(new, Edits(inner))

    def _may_differ(self, old: Activity, new: Activity) -> bool:
        """Whether two activities' settings are worth comparing. Most are written alike, which is quick to tell."""
        before, after = (repr((each.properties, each.defaults, each.policy)) for each in (old, new))
        return _is_like(old, new) and (before != after or self._has_renames)

    @cached_property
    def _has_renames(self) -> bool:
        return any(old.name != new.name for old, new in self.pair.partners[OLD].items())

    def _take_in(self, activity: Activity, inner: "Edits") -> None:
        """Count the changes to a pipeline that is defined on the spot as the caller's own."""
        old, new = map(Version, self.pair.pipelines)
        call = own_path(self.pair.new, activity)
        self.touched.update([activity] * bool(inner.changes))
        self.changes += [
            Change(e.kind, f"{call}/{e.path}".rstrip("/"), e.text, e.place, old, new) for e in inner.changes
        ]
        self.edited |= inner.edited
        self.may_change_status |= inner.may_change_status

    def _is_computed(self, difference: SettingChange) -> bool:
        is_expression = self.pair.new.system.language.is_expression
        return any(is_expression(as_text(each.value)) for each in (difference.old, difference.new) if each)

    def _nature(self, old: Activity, new: Activity) -> Iterator[str]:
        pair = self.pair
        if not _is_like(old, new):
            self.edited.add(new)
            yield f"is now of the type '{new.type}', not '{old.type}'"
        if old.inactive_as != new.inactive_as:
            yield f"is now inactive, and counts as {new.inactive_as}" if new.inactive_as else "is now active"
        if old.simulate != new.simulate:
            yield "has another 'simulate'"
        if (old.calls or "").casefold() != (new.calls or "").casefold() and not pair.callees(NEW, new):
            before, after = (
                callee_name(a, pair.pipelines[s], pair.projects.find) or a.calls
                for s, a in zip(SIDES, (old, new), strict=True)
            )
            yield f"now calls {_name(after)}, not {_name(before)}"
        if new.role is Role.CHOICE or new.kind.catches:
            labels = [[branch.label for branch in each.branches] for each in (old, new)]
            yield from (f"now has a {label}" for label in labels[NEW] if label not in labels[OLD])
            yield from (f"no longer has a {label}" for label in labels[OLD] if label not in labels[NEW])
            if new.kind.catches and labels[OLD] != labels[NEW] and sorted(labels[OLD]) == sorted(labels[NEW]):
                yield "tries its catches in another order"

    def _wiring(self, old: Activity, new: Activity) -> Iterator[str]:
        pair = self.pair
        before, after = pair.old.locate(old.name), pair.new.locate(new.name)
        if before is None or after is None or before.activity is not old or after.activity is not new:
            return
        if not self._is_same_branch(before, after):
            yield f"has moved from {_where(before)} to {_where(after)}"
        elif new in self._reordered:
            earlier = after.branch.activities[after.index_in_branch - 1].name if after.index_in_branch else None
            yield f"now runs after '{earlier}'" if earlier else "now runs first"
        was = _edges(old, pair.new_name)
        now = _edges(new, str)
        for key, (name, conditions) in now.items():
            if key not in was:
                yield f"now waits for '{name}' ({_conditions(conditions)})"
            elif was[key][1] != conditions:
                yield f"now waits for '{name}' on {_conditions(conditions)}, not on {_conditions(was[key][1])}"
        yield from (f"no longer waits for '{name}'" for key, (name, _) in was.items() if key not in now)

    def _is_same_branch(self, before: Location, after: Location) -> bool:
        if before.container is None or after.container is None:
            return before.container is after.container
        container = after.container.activity
        if self.pair.partners[OLD].get(before.container.activity) is not container:
            return False
        if container.role is Role.GROUP and not container.kind.catches:
            # A fork's branches have no order, so each is known by what most of it was.
            return after.branch is max(container.branches, key=lambda each: len(self._shared(before.branch, each)))
        return before.branch.label == after.branch.label

    def _shared(self, old: Branch, new: Branch) -> list[Activity]:
        """The activities that are in both branches, as the new side has them and in the old side's order."""
        own, partners = set(new.activities), self.pair.partners[OLD]
        return [partners[each] for each in old.activities if partners.get(each) in own]

    @cached_property
    def _reordered(self) -> set[Activity]:
        """The fewest activities whose moves explain the new order of each sequence."""
        pair, found = self.pair, set[Activity]()
        branches = {
            (before.branch, after.branch)
            for old, new in (() if pair.new.system.has_edges else pair.partners[OLD].items())
            if (before := pair.old.locate(old.name)) and (after := pair.new.locate(new.name))
        }
        for old_branch, new_branch in branches:
            was = self._shared(old_branch, new_branch)
            now = sorted(was, key=lambda each: each.order)
            if was != now:
                blocks = SequenceMatcher(None, was, now, autojunk=False).get_matching_blocks()
                found |= set(now) - {each for _, start, size in blocks for each in now[start : start + size]}
        return found


def _is_like(old: Activity, new: Activity) -> bool:
    return old.type.casefold() == new.type.casefold()


def _name(name: str | None) -> str:
    return f"'{name}'" if name else "none"


def _where(location: Location) -> str:
    if location.container is None:
        return "the top level"
    return f"'{location.container.activity.name}'" + (f" ({location.branch.label})" if location.branch.label else "")


def _edges(activity: Activity, renamed: Callable[[str], str]) -> dict[str, tuple[str, frozenset[Condition]]]:
    """By the folded name of the upstream activity. Two edges to one activity must both hold."""
    found: dict[str, tuple[str, frozenset[Condition]]] = {}
    for edge in activity.edges:
        name = renamed(edge.upstream)
        own = frozenset().union(*(_EITHER if each is Condition.COMPLETED else {each} for each in edge.conditions))
        found[name.casefold()] = name, own & found.get(name.casefold(), (name, own))[1]
    return found


def _conditions(conditions: frozenset[Condition]) -> str:
    shown = conditions - _EITHER | {Condition.COMPLETED} if conditions >= _EITHER else conditions
    return " or ".join(each for each in Condition if each in shown) or "nothing"


def _default(declared: Declaration, noun: str) -> Value:
    """A variable that declares no value starts as false, as zero or empty, which is no different from saying so."""
    value = convert(declared.default, declared.type) if declared.has_default else None
    return value or None if noun == "variable" else value


def _as_what(activity: Activity) -> str:
    edges = [f"'{name}' ({_conditions(conditions)})" for name, conditions in _edges(activity, str).values()]
    kind = f" ({activity.type})" if activity.type else ""
    return kind + (f", after {' and '.join(edges)}" if edges else "")

"""Explaining a graph's run by the rule that its leaves decide the status."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from leafwise.explain.reasons import Point, Reason, Topic, Why, ended, listed, named, needs, plain, quoted_error, tense
from leafwise.explain.system_explainer import SystemExplainer
from leafwise.model.activity_type import Role
from leafwise.model.graph import Link
from leafwise.model.pipeline import Branch
from leafwise.model.spelling import counted
from leafwise.model.status import FAILED, SKIPPED, SUCCEEDED, Tone
from leafwise.model.system import System
from leafwise.runtime.edges import counts_as_failed, deciders, edge_holds, ending_of, holds_on, stand_ins, taking_over
from leafwise.runtime.record import LATEST, NEVER, ActivityRun, Record, ScopeRun
from leafwise.systems.factory.explain.patterns import Pattern, pattern_around
from leafwise.systems.factory.explain.rethrows import Rethrows, index_of

LEAF_RULE = "A leaf is an activity that nothing depends on. Only leaves decide the status."

_FEW_LEAVES = 4
_MOST_LEAVES = 200
_MOST_DECIDERS = 4
_MOST_PATTERNS = 2
_MOST_SKIPS = 6


class _Decider(NamedTuple):
    run: ActivityRun
    via: list[str]
    """The skipped activities between it and the leaf, from the leaf upward."""


class GraphExplainer(SystemExplainer):
    def __init__(self, record: Record, of: Callable[[System], SystemExplainer]) -> None:
        super().__init__(record, of)
        self._upstream: dict[ActivityRun, list[_Decider]] = {}
        self._seen: dict[ScopeRun, dict[int, int | None]] = {}
        self._shapes: dict[tuple[Branch, int], Pattern | None] = {}

    def verdict(self, cursor: int) -> Reason:
        failing, passing = self.leaves
        total, is_over = len(failing) + len(passing), self.record.root.body.ended <= cursor
        if failing:
            how = f"{len(failing):,} of {total:,} leaves {'fails' if len(failing) == 1 else 'fail'}"
            text = f"The run {'failed' if is_over else 'will fail'}: {how if total > 1 else 'its only leaf fails'}."
            return Reason(Topic.VERDICT, text, Tone.BAD, failing[0])
        how = {0: "it has no activities", 1: "its only leaf passes", 2: "both leaves pass"}.get(total, "")
        text = f"The run {'succeeded' if is_over else 'will succeed'}: {how or f'all {total:,} leaves pass'}."
        return Reason(Topic.VERDICT, text, Tone.GOOD)

    def deciding(self, cursor: int) -> Iterator[Reason]:
        failing, passing = self.leaves
        yield from self._some_leaves(failing, cursor)
        if len(failing) + len(passing) <= _FEW_LEAVES:
            yield from self._some_leaves(passing, cursor)

    def other_leaves(self, cursor: int) -> Iterator[Reason]:
        failing, passing = self.leaves
        if passing and len(failing) + len(passing) > _FEW_LEAVES:
            yield Reason(Topic.HEADING, "The other leaves" if failing else "The leaves")
            yield from self._some_leaves(passing, cursor)

    def background(self, cursor: int) -> Iterator[Reason]:
        skips = [run for run in self._first_skips if run.ended <= cursor]
        if skips:
            yield Reason(Topic.HEADING, "Skipped")
            yield from (self._skip(run, cursor) for run in skips)
        yield Reason(Topic.NOTE, LEAF_RULE)

    def entries(self) -> list[Why]:
        failing, passing = self.leaves
        entries = []
        for leaf in sorted([*failing, *passing], key=lambda run: run.activity.order):
            text = " ".join(plain(reason.marked) for reason in self._leaf(leaf, LATEST, set()))
            runs = [decider.run for decider in self._upstream_of(leaf)]
            is_ok = not any(ending_of(run).failed for run in runs)
            entries.append(Why(leaf.path, leaf.status, [run.path for run in runs], is_ok, text))
        return entries

    def patterns(self, cursor: int) -> Iterator[Reason]:
        yield from self._patterns

    def about(self, run: ActivityRun, cursor: int) -> Iterator[Reason]:
        if run.began > cursor:
            if waits := self._waits(run, cursor):
                yield Reason(Topic.NOTE, f"{named(run.name)} {waits}.", Tone.PENDING, run)
        elif run.status == SKIPPED:
            yield self._skip(run, cursor)
        elif edges := self._edges(run):
            met = [f"{named(parent.name)} {ended(parent, cursor)}" for parent, _ in edges[:3]]
            more = f", and {counted(len(edges) - 3, 'more edge')} held" if len(edges) > 3 else ""
            yield Reason(Topic.NOTE, f"{named(run.name)} started because {' and '.join(met)}{more}.", None, run)
        inside = next((scope for scope in reversed(run.children) if scope.began <= cursor), None)
        if inside and not run.error and inside.ended != NEVER and inside.frame.pipeline.system.has_edges:
            leaves = filter(None, (inside.runs[index] for index in inside.branch.graph.leaves))
            yield from (r._replace(depth=r.depth + 1) for r in self._some_leaves(list(islice(leaves, 6)), cursor))

    def absorption(self, run: ActivityRun) -> Callable[[int], str] | None:
        scope, owner = run.scope, run.scope.owner
        if scope.ended == NEVER:
            return None
        if not self._is_seen(run):
            return lambda cursor: self._absorbed_by_followers(run, cursor)
        if owner is None or run is not scope.failure:
            return None
        if owner.activity.role is Role.CALL and scope is not owner.children[-1]:
            return lambda cursor: f"{named(owner.name)} {tense(run, cursor, 'tried', 'will try')} the call again"
        if owner.activity.role is Role.CALL and owner.ended <= scope.ended and not (owner.error and owner.error.cause):
            return lambda cursor: f"{named(owner.name)} does not wait for the pipeline that it calls"
        if owner.activity.kind.tests_after_body and not owner.error:
            return lambda cursor: f"the loop {named(owner.name)} goes on after a failed pass, and its last pass decides"
        return None

    def absorbed_with(self, run: ActivityRun) -> ActivityRun | None:
        # Of several failures that the leaves of a scope see, one is named for all.
        return next((each for each in (run, run.scope.failure) if each and self.absorption(each)), None)

    def handling(self, run: ActivityRun, cursor: int) -> str:
        if self._is_seen(run):
            return super().handling(run, cursor)
        followers = dict(taking_over(run.scope, index_of(run)))
        handlers = [each for each, link in followers.items() if not holds_on(link, SUCCEEDED)]
        direct = {link.other for link in run.scope.branch.graph.followers[index_of(run)]}
        subjects = [each for each in handlers if index_of(each) in direct] or handlers or list(followers)
        names, ending = listed([each.name for each in subjects], 2), "s" * (len(subjects) == 1)
        if not handlers:
            return f"{names} run{ending} either way"
        if index_of(subjects[0]) not in direct:
            return f"{names} run{ending} on the skip that follows"
        has_cause = run.error is not None and run.error.cause is not None
        return f"{names} handle{ending} it{' and nothing raises it again' if has_cause else ''}"

    def raised_again(self, run: ActivityRun) -> ActivityRun | None:
        return self._rethrows.after(run)

    def counts(self, run: ActivityRun) -> bool:
        return run.scope is self.record.root.body and self._is_seen(run)

    def summary(self, cursor: int) -> str:
        for leaf in self.leaves[0]:
            run = next(each.run for each in self._upstream_of(leaf) if ending_of(each.run).failed)
            return f"{named(run.name)} {ended(run, cursor)}"
        return "nothing fails" if self.record.runs else "it has no activities"

    def leaf_row(self, leaf: ActivityRun, cursor: int) -> Point:
        upstream = [decider.run for decider in self._upstream_of(leaf)]
        failures = [run for run in upstream if ending_of(run).failed]
        tone, deciding = (Tone.BAD, failures) if failures else (Tone.GOOD, upstream)
        is_over = leaf.ended <= cursor
        if deciding and deciding != [leaf]:
            by = Reason(Topic.CAUSE, listed([run.name for run in deciding], 2), tone, deciding[0])
        else:
            itself = "itself, on purpose" if leaf.activity.kind.fails_on_purpose and leaf.error else "itself"
            by = Reason(Topic.CAUSE, itself if deciding else "nothing ran before it", None, leaf)
        is_running = leaf.began <= cursor and not is_over
        own = Tone.SKIPPED if ending_of(leaf).skipped else tone
        so_far = own if is_over else Tone.RUNNING if is_running else Tone.PENDING
        line = Reason(Topic.LEAF, named(leaf.name), so_far, leaf)
        state = "running" if is_running else ended(leaf, cursor).partition(" (")[0].removeprefix("was ")
        return Point(line, (), lambda: map(Point, self._leaf(leaf, cursor, set())), state, by)

    def deciding_pattern(self, run: ActivityRun) -> Point | None:
        pattern = self._pattern(run)
        if not (pattern and pattern.gist) or pattern.counts != self._is_seen(run):
            return None
        followers = (run.scope.runs[link.other] for link in run.scope.branch.graph.followers[index_of(run)])
        if pattern.name == "Shared handler" and any(each and each.started for each in followers):
            return None
        full = Point(Reason(Topic.NOTE, pattern.text[:1].upper() + pattern.text[1:], None, run))
        holder = run.frame.pipeline.name if run.frame.caller else run.scope.owner and run.scope.owner.name
        where = f" in {named(holder)}" if holder else ""
        gist = Reason(Topic.PATTERN, f"{pattern.name} pattern{where}: {pattern.gist}", None, run)
        return Point(gist, inside=lambda: [full])

    def blamed_in(self, scope: ScopeRun) -> list[ActivityRun]:
        runs = (scope.runs[index] for index in self._seen_in(scope))
        return [run for run in runs if run and run.error]

    def link(self, run: ActivityRun, cursor: int) -> str:
        reached, index = self._seen_in(run.scope), index_of(run)
        while (below := reached.get(index)) is not None:
            index = below
        leaf = run.scope.runs[index]
        if leaf is None or leaf is run:
            return f"the leaf {named(run.name)} {ended(run, cursor)}"
        skip = f"the leaf {named(leaf.name)} {ended(leaf, cursor)}"
        return f"{skip}, so {named(run.name)} counts, and it {ended(run, cursor)}"

    @cached_property
    def _rethrows(self) -> Rethrows:
        return Rethrows(self.record)

    @cached_property
    def leaves(self) -> tuple[list[ActivityRun], list[ActivityRun]]:
        scope = self.record.root.body
        graph, runs = scope.branch.graph, [run for run in scope.runs if run]
        failed = counts_as_failed(graph, dict(enumerate(map(ending_of, runs))), False)
        return [runs[i] for i in graph.leaves if failed[i]], [runs[i] for i in graph.leaves if not failed[i]]

    @cached_property
    def _first_skips(self) -> list[ActivityRun]:
        """Where each cascade of skips on the top level begins, unless a leaf's own line tells of it."""
        scope = self.record.root.body
        inner = (run for i, run in enumerate(scope.runs) if run and scope.branch.graph.followers[i])
        skipped = (run for run in inner if run.status == SKIPPED)
        first = (run for run in skipped if run.forced or any(up.status != SKIPPED for up, _ in self._unmet(run)))
        return sorted(first, key=lambda run: not any(up.error for up, _ in self._unmet(run)))[:_MOST_SKIPS]

    @cached_property
    def _patterns(self) -> list[Reason]:
        """Those around what failed; or, if nothing did, those of the top level, to say what would happen."""
        failed = {run.activity: run for run in reversed(self.record.failures[:500])}
        subjects = [run for run in failed.values() if run.frame.pipeline.system.has_edges][::-1]
        subjects = subjects or [run for run in self.record.root.body.runs[:200] if run and run.started]
        found = ((run, self._pattern(run)) for run in subjects)
        texts: dict[str, Reason] = {}
        for run, pattern in found:
            if pattern:
                texts.setdefault(pattern.name, Reason(Topic.PATTERN, f"{pattern.name}: {pattern.text}", None, run))
            if len(texts) == _MOST_PATTERNS:
                break
        return list(texts.values())

    def _pattern(self, run: ActivityRun) -> Pattern | None:
        key = (run.scope.branch, index_of(run))
        if key not in self._shapes:
            self._shapes[key] = pattern_around(*key)
        return self._shapes[key]

    def _some_leaves(self, leaves: list[ActivityRun], cursor: int) -> Iterator[Reason]:
        explained: set[ActivityRun] = set()
        for leaf in leaves[:_MOST_LEAVES]:
            yield from self._leaf(leaf, cursor, explained)
        if len(leaves) > _MOST_LEAVES:
            yield Reason(Topic.NOTE, f"And {len(leaves) - _MOST_LEAVES:,} more leaves like these.")

    def _leaf(self, leaf: ActivityRun, cursor: int, explained: set[ActivityRun]) -> Iterator[Reason]:
        """`explained` holds the failures whose causes another leaf has already given."""
        upstream = self._upstream_of(leaf)
        failures = [decider.run for decider in upstream if ending_of(decider.run).failed]
        tone, verb = (Tone.BAD, "fails") if failures else (Tone.GOOD, "passes")
        opening = f"Leaf {named(leaf.name)}" + ("" if leaf.status == FAILED else f" {verb}: it")
        if leaf.ended > cursor:
            state = "is running" if leaf.began <= cursor else self._waits(leaf, cursor) or "has not started"
            tone, opening = Tone.PENDING, f"Leaf {named(leaf.name)} is pending: it {state}."
            if not failures:
                yield Reason(Topic.LEAF, opening, tone, leaf)
                return
            opening += " It"
        is_plain = len(upstream) == 1 and not upstream[0].via
        text = f"{opening} {ended(leaf, cursor)}{self._what_counts(leaf, upstream, cursor)}"
        is_news = is_plain and bool(failures) and failures[0] not in explained
        yield Reason(Topic.LEAF, text + (quoted_error(failures[0]) if is_news else ""), tone, leaf)
        if leaf.status == SKIPPED and not leaf.forced and len(self._edges(leaf)) > 1:
            yield self._skip(leaf, cursor)._replace(depth=1)
        if not is_plain:
            yield from self._deciders(upstream, cursor, explained)
        elif is_news:
            yield from self.causes(failures[0], cursor)
        explained.update(failures)

    def _what_counts(self, leaf: ActivityRun, upstream: list[_Decider], cursor: int) -> str:
        if not ending_of(leaf).skipped:
            return "."
        edges = self._edges(leaf)
        because = ""
        if len(edges) == 1 and leaf.status == SKIPPED and not leaf.forced and leaf.ended <= cursor:
            because = f", as it needs {named(edges[0][0].name)} to {needs(edges[0][1].conditions)}"
        if not upstream:
            return f"{because}, and nothing ran before it."
        if len(upstream) > 1 or upstream[0].via:
            return f"{because}. So what ran before it counts instead:"
        parent = upstream[0].run
        return f"{because}. So its parent counts instead: {named(parent.name)} {ended(parent, cursor)}."

    def _deciders(self, upstream: list[_Decider], cursor: int, explained: set[ActivityRun]) -> Iterator[Reason]:
        ranked = sorted(upstream, key=lambda decider: not ending_of(decider.run).failed)
        for number, (run, via) in enumerate(ranked):
            is_failure = ending_of(run).failed
            if not is_failure and number >= _MOST_DECIDERS and number < len(ranked) - 1:
                rest = listed([decider.run.name for decider in ranked[number:]], 3)
                yield Reason(Topic.CAUSE, f"{rest} {tense(run, cursor, 'pass', 'will pass')} too.", Tone.GOOD, run, 1)
                return
            steps = [named(name) for name in via]
            steps = steps if len(steps) <= 5 else [*steps[:2], f"{len(steps) - 4} more", *steps[-2:]]
            way = f"Up through the skipped {' → '.join(steps)}: " if via else ""
            is_news = is_failure and run not in explained
            text = f"{way}{named(run.name)} {ended(run, cursor)}.{quoted_error(run) if is_news else ''}"
            yield Reason(Topic.CAUSE, text, Tone.BAD if is_failure else Tone.GOOD, run, 1)
            if is_news:
                yield from self.causes(run, cursor, 2)

    def _upstream_of(self, leaf: ActivityRun) -> list[_Decider]:
        if leaf not in self._upstream:
            scope, start = leaf.scope, index_of(leaf)
            reached, found = stand_ins(scope, [start]), []
            for run in deciders(scope, [start]):
                via, index = [], reached[index_of(run)]
                while index is not None and index != start:
                    via.append(scope.branch.activities[index].name)
                    index = reached[index]
                found.append(_Decider(run, via[::-1]))
            self._upstream[leaf] = found
        return self._upstream[leaf]

    def _is_seen(self, run: ActivityRun) -> bool:
        """Whether a run is a leaf of its scope, or speaks for one that was skipped."""
        return index_of(run) in self._seen_in(run.scope)

    def _seen_in(self, scope: ScopeRun) -> dict[int, int | None]:
        if scope not in self._seen:
            self._seen[scope] = stand_ins(scope, list(scope.branch.graph.leaves))
        return self._seen[scope]

    def _absorbed_by_followers(self, run: ActivityRun, cursor: int) -> str:
        absorbers = dict.fromkeys(follower for follower, _ in taking_over(run.scope, index_of(run)))
        names, is_one = listed([absorber.name for absorber in absorbers], 3), len(absorbers) == 1
        if raised := self.raised_again(run):
            leads = "" if raised in absorbers else f"{names} handles it, and then "
            return f"what the leaves see is not that failure: {leads}{named(raised.name)} fails on purpose in its place"
        verb = "ran" if all(absorber.began <= cursor for absorber in absorbers) else "will run"
        return f"no leaf sees that failure: {names} {verb} after it and {'absorbs' if is_one else 'absorb'} it"

    def _edges(self, run: ActivityRun) -> list[tuple[ActivityRun, Link]]:
        links = run.scope.branch.graph.parents[index_of(run)]
        return [(parent, link) for link in links if (parent := run.scope.runs[link.other])]

    def _unmet(self, run: ActivityRun) -> list[tuple[ActivityRun, Link]]:
        return [(up, link) for up, link in self._edges(run) if not edge_holds(link.conditions, ending_of(up), False)]

    def _waits(self, run: ActivityRun, cursor: int) -> str:
        open_edges = [(parent, link) for parent, link in self._edges(run) if parent.ended > cursor]
        names = listed([parent.name for parent, _ in open_edges], 3)
        if len({link.conditions for _, link in open_edges}) > 1:
            return f"waits for {names}"
        return f"waits for {names} to {needs(open_edges[0][1].conditions)}" if open_edges else ""

    def _skip(self, run: ActivityRun, cursor: int) -> Reason:
        unmet = self._unmet(run)
        parts = [
            f"{named(up.name)} to {needs(link.conditions)}, but that {ended(up, cursor)}" for up, link in unmet[:2]
        ]
        more = f", and {counted(len(unmet) - 2, 'more edge')} did not hold" if len(unmet) > 2 else ""
        because = f": it needs {'; and '.join(parts)}{more}" if unmet else ""
        return Reason(Topic.SKIP, f"{named(run.name)} {ended(run, cursor)}{because}.", Tone.SKIPPED, run)

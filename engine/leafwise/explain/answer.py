"""Why a run has its status: the verdict with its root cause, the leaves, and a line for each other matter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from leafwise.explain.reasons import (
    MOST_FOLDED,
    Point,
    Reason,
    Topic,
    ended,
    listed,
    named,
    outlook,
    plain,
    quoted_error,
    tense,
)
from leafwise.explain.stories import Stories, Story
from leafwise.model.scenario import Outcome
from leafwise.model.spelling import counted
from leafwise.model.status import Tone, tone_of
from leafwise.runtime.record import ActivityRun, ScopeRun

if TYPE_CHECKING:
    from leafwise.explain.explainer import Explainer

_FEW_LEAVES = 6
_MOST_FAILING_LEAVES = 12
_FEW = 3
_FEW_TURNED = 2
_LONGEST_TRAIL = 8
_SHORT_ERROR = 220


class Answer(NamedTuple):
    verdict: Point
    leaves: list[Point]
    """One for each leaf of a graph, the failing ones first. The last may stand for many."""
    matters: list[Point]


class Answerer:
    def __init__(self, explainer: Explainer) -> None:
        self._explainer = explainer
        self._record = explainer.record

    @cached_property
    def stories(self) -> list[Story]:
        return Stories(self._record, self._explainer.of).all()

    def answer(self, cursor: int, selected: ActivityRun | None) -> Answer:
        explainer, root = self._explainer, self._explainer.root
        lead = self._lead()
        if explainer.has_verdict:
            verdict, leaves = self._verdict(lead, cursor), self._leaves(cursor)
            matters = [*map(Point, root.consequences(cursor)), *self._turned(), *self._pattern(lead)]
        else:
            first, *rest = explainer.no_verdict()
            verdict, leaves, matters = Point(first, tuple(rest)), [], list(self._turned())
        matters += _some(
            [Point(each) for each in explainer.not_reached if each is not self._miss], "forced and not reached"
        )
        if explainer.replay:
            verdict = verdict._replace(notes=(*verdict.notes, explainer.replay.headline()))
            matters[:0] = explainer.replay.points()
        if explainer.rerun:
            verdict = verdict._replace(notes=(*verdict.notes, *explainer.rerun.notes()))
            matters[:0] = explainer.rerun.points()
        others = [story for story in self.stories if story is not lead]
        matters += (self._story(story, cursor) for story in others[:_FEW])
        if rest_of := others[_FEW:]:
            line = Reason(Topic.ABSORBED, counted(len(rest_of), "more failure"), Tone.TOLERATED)
            matters.append(Point(line, inside=lambda: (self._story(each, cursor) for each in rest_of[:MOST_FOLDED])))
        matters += map(Point, explainer.saved_state())
        matters += self._assumed(cursor)
        told = {point.line.run for point in (verdict, *leaves, *matters)}
        if selected and selected not in told:
            matters += self._selection(selected, cursor)
        return Answer(verdict, leaves, matters)

    @cached_property
    def _miss(self) -> Reason | None:
        """The forced activity that the verdict says is not reached. A forced skip does not run either way."""
        entries, misses = self._record.scenario.activities, self._explainer.not_reached
        telling = (each for each in misses if entries[each.pattern or ""].outcome is not Outcome.SKIP)
        return next(telling, None) if self._explainer.has_verdict else None

    def _lead(self) -> Story | None:
        """The story that the verdict tells."""
        first = next(iter(self.stories), None) if self._explainer.has_verdict else None
        return first if first and (first.counts or self._explainer.is_green) else None

    def _verdict(self, story: Story | None, cursor: int) -> Point:
        explainer, root, record = self._explainer, self._explainer.root, self._record
        is_green = explainer.is_green
        is_over = cursor >= min(record.root.body.ended, len(record.events))
        text = record.root.status if is_over else outlook(record.root.status).capitalize()
        if is_green and explainer.assumption_count:
            text += f" on {counted(explainer.assumption_count, 'assumption')}"
            text += f" ({len(record.turned):,} turned)" * bool(record.turned)
        full = root.verdict(cursor)
        line, notes = full, tuple(self._notes(story, cursor)) if story else ()
        unreached = [self._miss.marked] if self._miss else []
        if story is None and is_green and self._miss:
            text += f", but {unreached.pop().replace(', but it is not reached', ' and is not reached')}"
            line = self._miss
        elif story is None and explainer.replay and self._is_overruled():
            text += ", as the record says."
            full = full._replace(tone=tone_of(record.root.status))
            if record.root.error and record.root.error.message:
                notes = (Reason(Topic.CAUSE, quoted_error(record.root, _SHORT_ERROR).strip()),)
        elif story is None and is_green and explainer.replay and explainer.replay.unplaced_failures:
            text += ", but the record has a failure that today's definition has no place for."
        elif story is None:
            text += f"{':' if is_green else ', because'} {root.summary(cursor)}."
        else:
            text += f", {'but' if is_green else 'because'} {self._telling(story, cursor)}"
            line = full._replace(run=story.origin)

        def inside() -> Iterator[Point]:
            legs = self._legs(story, cursor) if story else ()
            deciding = () if story or record.root.pipeline.system.has_edges else root.deciding(cursor)
            return map(Point, _once(chain([full], deciding, legs, root.background(cursor))))

        line = line._replace(topic=Topic.VERDICT, marked=" ".join([text, *unreached]), tone=full.tone)
        return Point(line, notes, inside)

    def _is_overruled(self) -> bool:
        """Whether a replay's recorded status is not the one that the leaves give."""
        root = self._record.root
        return root.pipeline.system.has_edges and self._explainer.is_green == (root.body.failure is not None)

    def _story(self, story: Story, cursor: int) -> Point:
        topic, tone = (Topic.CAUSE, Tone.BAD) if story.counts else (Topic.ABSORBED, Tone.TOLERATED)
        text = self._telling(story, cursor)
        line = Reason(topic, f"{text[:-1]}, which also counts." if story.counts else text, tone, story.origin)
        if not story.counts and len(self._trail(story)) > 1:
            line = line._replace(marked=f"{text[:-1]}; it {self._stop(story, cursor)}.")
        reasons = partial(self._notes if story.counts else self._legs, story, cursor)
        has_more = not story.counts or any(reasons())
        return Point(line, inside=(lambda: map(Point, _once(reasons()))) if has_more else None)

    def _telling(self, story: Story, cursor: int) -> str:
        """What failed, and where. If the failure goes nowhere, that is the whole story."""
        origin = story.origin
        # That an optional task's failure has a milder status is for the end of the sentence to say.
        verb = ended(origin, cursor).replace("completed with errors", "failed").replace("complete with errors", "fail")
        if origin.error is None and origin.started and tone_of(origin.status) is Tone.GOOD:
            verb = f"{tense(origin, cursor, 'failed', 'will fail')} its workflow on purpose"
        verb, bracket, remarks = verb.partition(" (")
        times = {1: "", 2: " twice"}.get(story.times, f" {story.times:,} times")
        text = f"{named(origin.name)} {verb}{times}{bracket}{remarks}"
        text += f" in {named(origin.frame.pipeline.name)}" * (origin.frame is not self._record.root)
        if story.counts or len(self._trail(story)) > 1:
            return f"{text}."
        return f"{text}: {self._handling(story.last, cursor)}."

    def _notes(self, story: Story, cursor: int) -> Iterator[Reason]:
        origin = story.origin
        if error := quoted_error(origin, _SHORT_ERROR).strip():
            yield Reason(Topic.CAUSE, error, None, origin)
        if origin.error and origin.error.advice:
            yield Reason(Topic.CAUSE, plain(origin.error.advice), None, origin)
        if len(steps := self._trail(story)) > 1:
            if len(steps) > _LONGEST_TRAIL:
                steps = [*steps[:3], f"{len(steps) - 6} more", *steps[-3:]]
            end = "" if story.counts else f" → {self._stop(story, cursor)}."
            yield Reason(Topic.CAUSE, " → ".join(steps) + end, None, story.last)

    def _trail(self, story: Story) -> list[str]:
        """What a failure takes with it: each pipeline, and what it last shows as where that is no call."""
        steps = [f"{named(story.origin.name)} ✗"]
        for leg in story.legs:
            if leg is not story.legs[0]:
                steps.append(f"raised again by {named(leg[0].name)}")
            frames = dict.fromkeys(run.frame for run in leg if run.frame is not leg[-1].frame)
            steps += (f"{named(frame.pipeline.name)} ✗" for frame in frames)
        *below, last = story.legs[-1]
        is_telling = below and (story.counts or below[-1].frame is last.frame) and not last.activity.kind.catches
        if is_telling and steps[-1] != f"{named(last.name)} ✗":
            steps.append(f"{named(last.name)} ✗")
        return steps

    def _stop(self, story: Story, cursor: int) -> str:
        frame, handling = story.last.frame, self._handling(story.last, cursor, True)
        if frame is story.origin.frame:
            return f"goes no further, as {handling}"
        return f"goes no further than {named(frame.pipeline.name)}, where {handling}"

    def _handling(self, run: ActivityRun, cursor: int, by_name: bool = False) -> str:
        explainer = self._explainer.of(run)
        absorbed = explainer.absorbed_with(run)
        text = explainer.handling(absorbed, cursor) if absorbed else "it does not decide the status"
        return named(run.name) + text[2:] if by_name and text.startswith("it is ") else text

    def _legs(self, story: Story, cursor: int) -> Iterator[Reason]:
        """The full reasoning of a story, in the order in which it happened."""
        if story.origin.path != story.origin.name:
            yield Reason(Topic.NOTE, f"It begins at {named(story.origin.path)}.", None, story.origin)
        for *_, top in story.legs:
            explainer = self._explainer.of(top)
            tell = explainer.absorption(top)
            if tell or top is not story.origin or quoted_error(top) != quoted_error(top, _SHORT_ERROR):
                text = f"{named(top.name)} {ended(top, cursor)}{f', but {tell(cursor)}' if tell else ''}."
                tone = Tone.TOLERATED if tell else Tone.BAD
                yield Reason(Topic.ABSORBED if tell else Topic.CAUSE, text + quoted_error(top), tone, top)
            yield from explainer.causes(top, cursor)

    def _pattern(self, story: Story | None) -> Iterator[Point]:
        """The pattern that made the failure count or not, as near as can be to its end."""
        runs = [] if story is None else story.legs[-1][::-1] if story.counts else [story.last]
        for run in runs:
            if point := self._explainer.of(run).deciding_pattern(run):
                yield point
                return

    def _leaves(self, cursor: int) -> list[Point]:
        root = self._explainer.root
        failing, passing = root.leaves
        shown = max(min(len(failing), _MOST_FAILING_LEAVES), _FEW_LEAVES)
        leaves, row = [*failing, *passing], partial(root.leaf_row, cursor=cursor)
        if len(leaves) <= shown + 1:
            return list(map(row, leaves))
        rest, bad = leaves[shown:], max(len(failing) - shown, 0)
        text = f"{len(rest):,} more leaves, {f'of which {bad:,} failing' if bad else 'which all pass'}"
        more = Point(
            Reason(Topic.LEAF, text, Tone.BAD if bad else Tone.GOOD), inside=lambda: map(row, rest[:MOST_FOLDED])
        )
        return [*map(row, leaves[:shown]), more]

    def _turned(self) -> Iterator[Point]:
        turned = list(map(Point, self._explainer.turned))
        if len(turned) <= _FEW_TURNED:
            yield from turned
            return
        names = list(dict.fromkeys(each.run.name for each in self._record.turned))
        goals = list(dict.fromkeys(each.goal.rpartition("/")[2] for each in self._record.turned))
        text = f"To reach {listed(goals, 2)}, {len(turned):,} assumptions are turned, at {listed(names, 3)}"
        yield Point(Reason(Topic.TURNED, text), inside=lambda: turned[:MOST_FOLDED])

    def _assumed(self, cursor: int) -> Iterator[Point]:
        explainer = self._explainer
        if count := explainer.assumption_count:
            (names, resting), total = self._resting, counted(len(self._record.runs), "activity", "activities")
            where = listed(names, 2) + " activities" * (len(names) > 2)
            text = f"{counted(count, 'assumption')} about what only a real run can tell, at {where}."
            if resting:
                text += f" {resting:,} of the {total} depend{'s' * (resting == 1)} on {'it' if count == 1 else 'them'}."
            yield Point(Reason(Topic.ASSUMPTION, text), inside=lambda: map(Point, explainer.assumptions(cursor)))

    @cached_property
    def _resting(self) -> tuple[list[str], int]:
        """Where something is assumed, and how many activities run in a branch, pass or call of those."""
        assumed = dict.fromkeys(each.run for each in self._record.assumptions)
        within: set[ScopeRun] = set()
        count = 0
        for run in self._record.runs:
            count += run.scope in within
            if run.children and (run in assumed or run.scope in within):
                within.update(run.children)
        return list(dict.fromkeys(run.name for run in assumed)), count

    def _selection(self, run: ActivityRun, cursor: int) -> Iterator[Point]:
        reasons = list(_once(self._explainer.about(run, cursor)))
        if reasons:
            first, *rest = reasons
            line = first._replace(marked=f"Selected: {first.marked}", tone=None, run=run, depth=0)
            yield Point(line, inside=partial(map, Point, rest) if rest else None)


def _some(points: list[Point], what: str) -> list[Point]:
    """The first few points, and one that opens to the rest."""
    rest = points[_FEW:]
    if len(rest) < 2:
        return points
    line = Reason(rest[0].line.topic, f"{len(rest):,} more {what}", rest[0].line.tone)
    return [*points[:_FEW], Point(line, inside=lambda: rest)]


def _once(reasons: Iterable[Reason]) -> Iterable[Reason]:
    first: dict[str, Reason] = {}
    for reason in reasons:
        first.setdefault(reason.marked, reason)
    return first.values()

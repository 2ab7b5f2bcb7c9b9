"""Taking a learner through one lesson: asking, noticing what they do, and explaining."""

from pathlib import Path

from leafwise.changes import Changes, Forcing
from leafwise.debug.debugger import Debugger
from leafwise.files.user.lessons import Goal, Lesson, LessonStep
from leafwise.launch import Launch, LoadedPipeline
from leafwise.model.paths import ActivityPath, match, unknown_path
from leafwise.model.problems import InputError
from leafwise.model.scenario import NO_OVERRIDE, Override
from leafwise.model.status import SKIPPED

_DOES_NOT_RUN = "It does not run"


def open_lesson(lesson: Lesson) -> LoadedPipeline:
    """Load a lesson's pipeline. Raises InputError if the lesson names an activity that it lacks."""
    file, inline = (lesson.scenario, None) if isinstance(lesson.scenario, Path) else (None, lesson.scenario)
    loaded = LoadedPipeline(*Launch(lesson.pipeline, lesson.name, file, scenario=inline, replay=lesson.replay).open())
    problems = [
        unknown_path(path, place.position, loaded.pipeline, loaded.find)
        for step in lesson.steps
        for path, place in step.paths.items()
        if not loaded.path_of(path)
    ]
    if problems:
        raise InputError(*problems)
    return loaded


class Coach:
    """A learner's place in one lesson."""

    def __init__(self, lesson: Lesson, debugger: Debugger) -> None:
        self.lesson = lesson
        self.debugger = debugger
        self.position = 0
        self.feedback: tuple[bool, str] | None = None
        """Whether the step before went well, and what to say of it."""
        self._question: tuple[int, list[str], str] | None = None

    @property
    def step(self) -> LessonStep | None:
        """The present step, or None once the lesson is over."""
        steps = self.lesson.steps
        return steps[self.position] if self.position < len(steps) else None

    @property
    def hides_verdict(self) -> bool:
        """Whether to hide the run's status: until the first question is answered, and during any later one."""
        asked = [number for number, step in enumerate(self.lesson.steps) if step.kind == "ask"]
        return bool(asked) and (self.position <= asked[0] or self.position in asked)

    @property
    def choices(self) -> list[str]:
        step = self.step
        if step is None or step.kind != "ask":
            return []
        if self._question is None or self._question[0] != self.position:
            truth = self._right_answer(step)
            system = self.debugger.computed.loaded.pipeline.system
            choices = [system.status_words.succeeded, system.status_words.failed]
            if step.about:
                choices.append(SKIPPED if system.has_edges else _DOES_NOT_RUN)
            self._question = (self.position, list(dict.fromkeys([*choices, truth])), truth)
        return self._question[1]

    @property
    def hint(self) -> str:
        """Advice for a learner who has done something other than the step asks."""
        step, debugger = self.step, self.debugger
        if step is None or step.kind != "do":
            return ""
        if unasked := self._forced_unasked(step):
            return f"{unasked} is forced, which this step does not ask for. `u` undoes that, and `0` clears all."
        if (wanted := step.goal.paused) and "`N`" not in step.text:
            runs = [run for run in debugger.record.runs if match(wanted, run.scope.segments, run.name)]
            if runs and all(run.began < debugger.cursor for run in runs) and not self._is_paused_before(wanted):
                return f"You are past {runs[-1].name}. `N` steps back, and `R` restarts."
        return ""

    def answer(self, number: int) -> None:
        """Answer the question with one of its choices, counted from 1."""
        if self.step and 1 <= number <= len(self.choices) and self._question:
            guess, truth = self.choices[number - 1], self._question[2]
            text = f"Right: {truth}." if guess == truth else f"Not quite. The answer: {truth}."
            # The screen is about to show the run as it stands, which may end otherwise.
            is_supposed = bool(self.step.given) and not self.debugger.changes.entries
            self._move_on((guess == truth, text + " (Nothing is forced yet.)" * is_supposed))

    def go_on(self) -> None:
        self._move_on(None)

    def notice(self, key: str = "", *, is_graphic: bool = False) -> None:
        """Look at what was done. `key` was just pressed, and `is_graphic` is whether they are in the graph."""
        is_settled = not self.debugger.is_stale and self.debugger.computed.changes == self.debugger.changes
        while is_settled and (step := self.step) and step.kind == "do" and not self._forced_unasked(step):
            if not self._is_met(step.goal, key) or step.goal.graph not in (None, is_graphic):
                return
            self._move_on((True, "Done."))
            key = ""

    def _forced_unasked(self, step: LessonStep) -> str:
        """Name an activity that is forced although no step asked for it, as it would make the lesson untrue."""
        if step.goal.forced is None:
            return ""
        path_of = self.debugger.computed.loaded.path_of
        asked = [pattern for each in self.lesson.steps[: self.position + 1] for pattern in each.goal.forced or ()]
        allowed = [path.in_every_pass() for path in map(path_of, asked) if path]
        forced = (path_of(pattern) for pattern, each in self.debugger.changes.entries.items() if each.override.outcome)
        return next((each.name for each in forced if each and each.in_every_pass() not in allowed), "")

    def _move_on(self, feedback: tuple[bool, str] | None) -> None:
        self.position += 1
        self.feedback = feedback

    def _right_answer(self, step: LessonStep) -> str:
        """Answer a question by running the pipeline, so that a lesson cannot teach what is not so."""
        loaded = self.debugger.computed.loaded
        scenario = Changes({path: Forcing(override) for path, override in step.given.items()}).applied(loaded)
        try:
            run = loaded.workspace.run(loaded.pipeline, scenario)
        except InputError:
            return _DOES_NOT_RUN
        if step.about is None:
            return run.status
        asked = (each for each in run.record.runs if match(step.about, each.scope.segments, each.name))
        return next((each.status for each in asked), _DOES_NOT_RUN)

    def _is_met(self, goal: Goal, key: str) -> bool:
        debugger, row = self.debugger, self.debugger.selected
        stop = goal.breakpoint and debugger.computed.loaded.path_of(goal.breakpoint)
        return (
            (goal.selected is None or bool(row and match(goal.selected, *row.path)))
            and (goal.paused is None or self._is_paused_before(goal.paused))
            and (
                goal.breakpoint is None
                or bool(stop and any(each.is_on(stop, debugger.computed.loaded) for each in debugger.breakpoints))
            )
            and (goal.status is None or goal.status.casefold() == debugger.record.root.status.casefold())
            and all(self._is_forced(*each) for each in (goal.forced or {}).items())
            and goal.finished in (None, debugger.is_finished)
            and goal.run in (None, debugger.run_number)
            and goal.pressed in (None, key)
        )

    def _is_paused_before(self, pattern: str) -> bool:
        run = self.debugger.stops.next_run(self.debugger.cursor)
        return bool(run and match(pattern, *ActivityPath.of(run)))

    def _is_forced(self, pattern: str, wanted: Override) -> bool:
        path = self.debugger.computed.loaded.path_of(pattern)
        actual = (path and self.debugger.computed.overrides.best(*path)) or NO_OVERRIDE
        details = ((wanted.attempts, actual.attempts), (wanted.after_rows, actual.after_rows))
        return actual.outcome == wanted.outcome and all(asked in (None, given) for asked, given in details)

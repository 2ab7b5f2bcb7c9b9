"""What the debugger may ask of a system's expression language."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from leafwise.model.expression_errors import ExpressionError
    from leafwise.model.pipeline import FindPipeline, Pipeline
    from leafwise.model.reads import Reads
    from leafwise.model.values import Value
    from leafwise.runtime.record import Record, ScopeRun


class Part(NamedTuple):
    """A call or an accessor chain. `value` is None if the part failed or was not reached."""

    depth: int
    text: str
    value: Value
    error: ExpressionError | None
    reached: bool


class ReadKind(Enum):
    VARIABLE = auto()
    ACTIVITY = auto()
    PARAMETER = auto()
    ITEM = auto()


class Origin(NamedTuple):
    """Something of the run that an expression reads. The name is empty where it is computed."""

    source: ReadKind
    name: str = ""


class Completion(NamedTuple):
    text: str
    """All that was typed, with the word completed."""
    label: str


def completed(text: str, begun: str, words: Iterable[str], closing: str = "") -> list[Completion]:
    """Complete `begun`, the end of `text`, with each word that starts with it."""
    stem = text.removesuffix(begun)
    return [Completion(stem + word + closing, word) for word in words if word.casefold().startswith(begun.casefold())]


class Language(ABC):
    """`typed` is what a user enters in the console, a watch or a condition. `written` comes from a pipeline's file."""

    has_parts = False
    """Whether `parts` can open an expression up."""
    loops_read_outputs = False
    """Whether a loop's condition reads the outputs of its body without a reference that names them."""
    expression_fix = "write an expression"
    """The fix for a value that is neither an expression nor of its key's type."""

    @abstractmethod
    def is_expression(self, written: str) -> bool:
        """Whether a property's text is computed."""

    @abstractmethod
    def evaluate(self, record: Record, scope: ScopeRun, cursor: int, typed: str) -> Value:
        """Evaluate as of a cursor. Raises ExpressionError or LimitExceededError."""

    @abstractmethod
    def reads_secret(self, scope: ScopeRun, cursor: int, typed: str) -> bool:
        """Whether the value, or an error's message, could give a secret away."""

    def discreet_message(self, error: ExpressionError) -> str:
        """Word an error of an expression that reads a secret."""
        return "it fails, with a message that is hidden as it may hold a secret"

    def literal_may_be_secret(self, key: str) -> bool:
        """Whether a property can hold a secret although it is no expression."""
        return False

    def syntax_error(self, typed: str) -> ExpressionError | None:
        """Find what is wrong with the text, as far as that shows without a run."""
        return None

    def completions(self, scope: ScopeRun, typed: str, keys_of: Callable[[str], list[str]]) -> list[Completion]:
        """List the ways to go on. `keys_of` gives the keys of an expression's value."""
        return []

    def is_run_state(self, typed: str) -> bool:
        """Whether the text reads one of the run's own objects, whose keys are no secret even if its values are."""
        return False

    def unwrap(self, written: Value) -> Value:
        """Take off what the file format puts around an expression."""
        return written

    def parts(self, record: Record, scope: ScopeRun, cursor: int, written: str) -> list[Part]:
        """Evaluate each part of an expression. Raises as `evaluate` does."""
        return []

    def dataset_name(self, written: Value) -> str | None:
        """Name the dataset that a property refers to, if it refers to one."""
        return None

    def dataset_location(
        self, record: Record, scope: ScopeRun, cursor: int, written: Value, evaluated: Value = None
    ) -> str | None:
        """Work out the path or table that a reference to a dataset leads to. `evaluated` is its value, if at hand."""
        return None

    @abstractmethod
    def reads(self, pipeline: Pipeline, find: FindPipeline) -> Reads:
        """Work out what a pipeline, and those that it calls, read of each output."""

    def origins(self, written: Value) -> Iterable[Origin]:
        """List what the expressions in a property read."""
        return ()

    def deciding_origins(self, record: Record, scope: ScopeRun, cursor: int, written: Value) -> Iterable[Origin]:
        """List those of a condition's origins of which one must change for its value to, as of a cursor."""
        return self.origins(written)

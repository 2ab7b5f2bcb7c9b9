"""Data Factory's expression language: parse once, evaluate many times. docs/expressions.md is the manual."""

from leafwise.expressions.context import EPOCH, Context
from leafwise.expressions.errors import ExpressionError
from leafwise.expressions.expression import Expression, evaluate, is_expression, parse
from leafwise.expressions.functions import FUNCTIONS, Function
from leafwise.expressions.parts import Part
from leafwise.expressions.properties import compile_value, expressions_in, references_of, unwrap
from leafwise.expressions.references import Reference
from leafwise.expressions.rendering import to_text
from leafwise.expressions.times.reading import parse_timestamp
from leafwise.expressions.times.writing import format_timestamp

__all__ = [
    "EPOCH",
    "FUNCTIONS",
    "Context",
    "Expression",
    "ExpressionError",
    "Function",
    "Part",
    "Reference",
    "compile_value",
    "evaluate",
    "expressions_in",
    "format_timestamp",
    "is_expression",
    "parse",
    "parse_timestamp",
    "references_of",
    "to_text",
    "unwrap",
]

"""Data Factory's expression language: parse once, evaluate many times. docs/expressions.md is the manual."""

from leafwise.systems.factory.expressions.context import Context
from leafwise.systems.factory.expressions.expression import Expression, evaluate, is_expression, parse
from leafwise.systems.factory.expressions.functions import all_functions
from leafwise.systems.factory.expressions.properties import (
    compile_value,
    expression_texts,
    expressions_in,
    references_of,
    unwrap,
)
from leafwise.systems.factory.expressions.rendering import to_text
from leafwise.systems.factory.expressions.syntax import Reference

__all__ = [
    "Context",
    "Expression",
    "Reference",
    "all_functions",
    "compile_value",
    "evaluate",
    "expression_texts",
    "expressions_in",
    "is_expression",
    "parse",
    "references_of",
    "to_text",
    "unwrap",
]

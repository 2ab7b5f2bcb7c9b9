"""From a record and a cursor to reasons, as data and as sentences."""

from leafwise.explain.explainer import Explainer
from leafwise.explain.reasons import Reason, Topic, Why

__all__ = ["Explainer", "Reason", "Topic", "Why"]

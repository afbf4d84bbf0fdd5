"""The knowledge base, and the only code that talks to SWI-Prolog."""

from .errors import InputError, LimitError, MissingDependencyError, QlearnError, QlearnWarning
from .formats import load
from .knowledge_base import KnowledgeBase
from .rules import Premise, Range, Rule, Span

__all__ = [
    "InputError",
    "KnowledgeBase",
    "LimitError",
    "MissingDependencyError",
    "Premise",
    "QlearnError",
    "QlearnWarning",
    "Range",
    "Rule",
    "Span",
    "load",
]

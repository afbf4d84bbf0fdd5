"""The rules as a table for spreadsheets and documents."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from ..knowledge_base import KnowledgeBase
from ..values import number, spell

_HEADER = ("level", "premise", "action", "weight", "support")


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""
    out = io.StringIO()
    csv.writer(out).writerows(map(_inert, row) for row in rows)
    return out.getvalue()


def _inert(cell: object) -> object:
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky and number(str(cell)) is None else cell


def write_csv(kb: KnowledgeBase) -> str:
    rows = [(r.level, str(r.premise), r.action, r.weight, r.support) for r in kb.rules]
    return csv_text([_HEADER, *rows])


def write_markdown(kb: KnowledgeBase) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in _markdown_rows(kb))


def _markdown_rows(kb: KnowledgeBase) -> Iterator[Sequence[str]]:
    yield _HEADER
    yield "--:", "---", "---", "--:", "--:"
    for rule in kb.rules:
        premise, action = (_escaped(text) for text in (str(rule.premise), spell(rule.action)))
        yield str(rule.level), premise, action, rule.weight_text(), str(rule.support)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|~$]|&(?! )", r"\\\g<0>", text).replace("<", "&lt;")

"""The rules as a table for spreadsheets and documents."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace

from ..knowledge.rule_base import RuleBase
from ..knowledge.values import spell

_HARMLESS = re.compile(r"\s*[-+]?[$€£]?[\d.,' ]*(?:[eE][-+]?\d+)?[%€]?\s*")
"""A signed amount, or a lone sign, which no spreadsheet runs."""
_HEADER = ("level", "premise", "action", "weight", "support")


def csv_text(rows: Iterable[Sequence[object]], end: str = "\r\n") -> str:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""
    lines: list[str] = []
    # With its own line end, the writer quotes both \r and \n.
    csv.writer(SimpleNamespace(write=lines.append)).writerows(map(_inert, row) for row in rows)
    return "".join(line.removesuffix("\r\n") + end for line in lines)


def _inert(cell: object) -> object:
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky and not _HARMLESS.fullmatch(str(cell)) else cell


def write_csv(kb: RuleBase) -> str:
    rows = [(r.level, str(r.premise), r.action, r.weight, r.support) for r in kb.rules]
    return csv_text([_HEADER, *rows])


def write_markdown(kb: RuleBase) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in _markdown_rows(kb))


def _markdown_rows(kb: RuleBase) -> Iterator[Sequence[str]]:
    yield _HEADER
    yield "--:", "---", "---", "--:", "--:"
    for rule in kb.rules:
        premise, action = (_escaped(text) for text in (str(rule.premise), spell(rule.action)))
        yield str(rule.level), premise, action, rule.weight_text(), str(rule.support)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|~$]|&(?! )", r"\\\g<0>", text).replace("<", "&lt;")

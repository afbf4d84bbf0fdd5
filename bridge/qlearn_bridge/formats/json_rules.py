"""A knowledge base as JSON."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

from ..errors import InputError, LimitError
from ..knowledge_base import KnowledgeBase
from ..rules import Domain, Premise, Range, Rule, Span
from ..values import Value, is_number, storable
from .text import parse_weight

VERSION = 1


def rule_data(rule: Rule) -> dict[str, Any]:
    return {
        "premise": {s: asdict(c) if isinstance(c, Range) else c for s, c in rule.premise.items()},
        "action": rule.action,
        "weight": rule.weight,
        "exact_weight": str(rule.exact_weight),
        "support": rule.support,
    }


def kb_data(kb: KnowledgeBase) -> dict[str, Any]:
    return {
        "qlearn_format": VERSION,
        "about": dict(kb.about),
        "sensors": {s: asdict(d) if isinstance(d, Span) else d for s, d in kb.domains.items()},
        "actions": kb.actions,
        "rules": list(map(rule_data, kb.rules)),
    }


def write(kb: KnowledgeBase) -> str:
    return json.dumps(kb_data(kb), ensure_ascii=False, indent=1) + "\n"


def read(text: str) -> KnowledgeBase:
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: not whole, valid JSON ({error.msg})") from None
    except RecursionError:
        raise LimitError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(str(error)) from None
    if not isinstance(data, dict) or "qlearn_format" not in data:
        raise InputError('not a qlearn knowledge base: it has no "qlearn_format"')
    if data["qlearn_format"] != VERSION:
        raise InputError(
            f"the file has format version {data['qlearn_format']!r:.20}, and this qlearn reads "
            f"version {VERSION}; a newer version needs a newer qlearn"
        )
    rules = []
    for count, item in enumerate(_field(data, "rules", list), 1):
        try:
            rules.append(_rule(item))
        except InputError as error:
            raise InputError(f"rule {count}: {error}") from None
    domains = {_name(s): _domain(d) for s, d in _field(data, "sensors", dict).items()}
    actions = [storable(action, "an action") for action in _field(data, "actions", list, [])]
    about = {_name(k): storable(v, k) for k, v in _field(data, "about", dict, {}).items()}
    return KnowledgeBase.from_rules(rules, domains, actions, about)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise InputError("a JSON object has the same key twice")
    return found


def _name(text: str) -> str:
    return str(storable(text, "a name"))


def _field(item: Any, name: str, kind: Any, default: Any = None) -> Any:
    value = item.get(name, default) if isinstance(item, dict) else None
    if not isinstance(value, kind):
        raise InputError(f'"{name}" is missing, or has the wrong type')
    return value


def _rule(item: Any) -> Rule:
    premise = {_name(s): _condition(c) for s, c in _field(item, "premise", dict).items()}
    shown = _field(item, "weight", int | float, 1)
    weight = parse_weight(_field(item, "exact_weight", str, repr(shown)))
    if "weight" in item and float(weight) != shown:
        raise InputError('"weight" and "exact_weight" disagree; remove one')
    if (support := _field(item, "support", int, 0)) < 0:
        raise InputError('"support" is negative')
    return Rule(Premise(premise), storable(item.get("action"), "the action"), weight, int(support))


def _condition(test: Any) -> Value | Range:
    if not isinstance(test, dict):
        return storable(test, "a value")
    if other := test.keys() - {"low", "high", "includes_low", "includes_high"}:
        raise InputError(f"a range has no {min(other)!r}")
    closed = _field(test, "includes_low", bool, True), _field(test, "includes_high", bool, False)
    return Range(test.get("low"), test.get("high"), *closed)


def _domain(domain: Any) -> Domain:
    if domain is None or domain == []:
        return None
    if isinstance(domain, list):
        return tuple(storable(value, "a known value") for value in domain)
    low, high = (storable(_field(domain, end, int | float), end) for end in ("low", "high"))
    if not (is_number(low) and is_number(high)) or low > high:  # type: ignore[operator]
        raise InputError(f"{low} .. {high} holds no number")
    return Span(low, high, _field(domain, "integers", bool, False))  # type: ignore[arg-type]

"""The rules as an indented text."""

from __future__ import annotations

from ..knowledge.questions import Questions
from ..knowledge.values import spell


def outline(kb: Questions) -> str:
    """Each rule stands once, under the most specific of the rules directly above it.

    It shows only the conditions that it adds to that rule's.
    """
    parents: dict[int, tuple[int, str]] = {}
    for general, specific, kind in sorted(
        kb.edges, key=lambda e: (kb.rules[e[0]].level, e[2] == "exception")
    ):
        parents[specific] = general, kind
    children: dict[int, list[int]] = {}
    for child in sorted(parents):
        children.setdefault(parents[child][0], []).append(child)
    lines = []
    pending = [(root, 0) for root in reversed(range(len(kb))) if root not in parents]
    while pending:
        node, depth = pending.pop()
        rule = kb.rules[node]
        if node in parents:
            general, kind = parents[node]
            known = kb.rules[general].premise.conditions()
            added = " & ".join(c for c in rule.premise.conditions() if c not in known)
            lead = f"{'except' if kind == 'exception' else 'and still'} when {added}:"
        else:
            lead = f"when {rule.premise}:" if rule.premise else "normally"
        lines.append(f"{'  ' * depth}{lead} {spell(rule.action)} [{rule.weight_text()}]")
        pending += [(child, depth + 1) for child in reversed(children.get(node, []))]
    return "\n".join(lines)

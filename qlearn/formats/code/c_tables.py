"""What exported C looks up: labels by their text, derived sensors, and known states."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Sequence
from itertools import product
from textwrap import wrap
from typing import Any

from qlearn_bridge import InputError, QlearnWarning

from ...knowledge.values import Value, spell
from .c_spelling import SMALL, CSpelling, string
from .labels import NUMERAL_CHARACTERS, label_text
from .program import Input, Kind
from .spelling import WIDTH, listed, wrapped

_MOST_ANSWERS = 4096
"""In the shortcut: a few kilobytes, which a small processor can spare."""
_LEAST_CONDITIONS = 12
"""Fewer are tried about as quickly as an answer is looked up."""


def label_texts(c: CSpelling) -> Iterator[str]:
    for own in c.labelled:
        if own.name in c.compared_by_text:
            texts = [*(string(label_text(label)) for label in own.labels.known), "0"]
            start = f"static const char *const {c.p}_texts_of_{c.value(own)}[] = {{"
            yield listed(start, texts, "};", "")


def label_functions(c: CSpelling) -> Iterator[str]:
    heads = c.heads()
    for own in c.labelled:
        if own.table:
            continue
        labels, lines = own.labels, [heads[own.name,], "{"]
        if labels.folded:
            pairs = [string(each) for pair in labels.capitals.items() for each in pair]
            start = "static const char *const cases[] = {"
            lines.append(listed(start, [*pairs, "0"], "};", "    "))
        lines.append(f"    if (!text) return {c.P}_MISSING;")
        tests = [(c.call("same", "text", string(t)), v) for t, v in labels.texts.items()]
        tests += [
            (c.call("folds_to", "text", string(word), "cases"), label)
            for word, label in labels.folded.items()
        ]
        lines += [f"    if ({test}) return {c.literal(own, v)};" for test, v in tests]
        doubts = [c.call("has", "text", string(mark)) for mark in labels.marks]
        if labels.has_numerals:
            characters, padded = string(NUMERAL_CHARACTERS), str(int(labels.padded))
            doubts.append(c.call("odd_numeral", "text", characters, padded))
        if doubts:
            lines.append("    // This may be a label in another form.")
            end = f") return {c.P}_UNFIT;"
            lines.append(wrapped("    if (", doubts, "||", end, " " * 8))
        yield "\n".join([*lines, f"    return {c.P}_UNSEEN;\n}}"])


def background_tables(c: CSpelling) -> Iterator[str]:
    """Each has a row for every combination, in order, so that the row's number is computed."""
    for own in c.program.derived:
        assert own.table
        name, keys = c.value(own), [c.inputs[each] for each in own.table.keys]
        rows = {tuple(map(c.literal, keys, state)): v for state, v in own.table.rows}
        choices = [
            [c.literal(column, value) for value in values]
            for column, values in zip(keys, own.table.choices, strict=True)
        ]
        table = f"{c.p}_table_of_{name}"
        lines = [f"// The background knowledge on {spell(own.name)}."]
        lines.append(f"static const struct {{ int known; {c.type_of(own)} value; }} {table}[] = {{")
        for state in product(*choices):
            cell = f"1, {c.literal(own, rows[state])}" if state in rows else "0, 0"
            lines.append(f"    {{{cell}}}, // {', '.join(state)}")
        parameters = ", ".join(f"{c.type_of(each)} {c.value(each)}" for each in keys)
        lines += ["};", "", f"static long {c.p}_find_{name}({parameters or 'void'})", "{"]
        lines.append(f"    long {c.p}_row = 0;")
        for column, values in zip(keys, choices, strict=True):
            tests = [f"{c.value(column)} == {value}" for value in values[:-1]]
            lines.append(f"    {c.p}_row *= {len(values)};")
            lines += [
                f"    {'else ' * bool(place)}if ({test}) {c.p}_row += {place};"
                for place, test in enumerate([*tests, c.missing(column)])
            ]
            lines.append("    else return -1;")
        yield "\n".join([*lines, f"    return {table}[{c.p}_row].known ? {c.p}_row : -1;\n}}"])


def shortcut(c: CSpelling) -> Iterator[str]:
    """Where the known states are few, looking the answer up beats trying rule after rule."""
    p, head = c.p, c.heads()["act"]
    read = [own for own in c.program.given if own.read]
    axes = [_axis(c, own) for own in read]
    few = 0 < math.prod(map(len, axes)) <= _MOST_ANSWERS
    if not few or c.kb.conditions < _LEAST_CONDITIONS or not (found := _answers(c, axes)):
        yield f"{head} {{ return {p}_rules(state); }}"
        return
    yield f"// What {p}_rules gives in each state of known values, for speed alone. If you edit"
    yield f"// the rules, or want nothing else to decide, define {c.P}_NO_SHORTCUT."
    yield f"{head}\n{{\n#ifndef {c.P}_NO_SHORTCUT"
    small = all(abs(code) < 128 for code in found)
    yield f"    static const {'signed char' if small else 'short'} answers[] = {{"
    yield from wrap(
        ", ".join(map(str, found)), WIDTH, initial_indent=" " * 8, subsequent_indent=" " * 8
    )
    yield "    };"
    tests, place = [], ""
    for own, axis in zip(read, axes, strict=True):
        given, low = f"state->{c.value(own)}", axis.start if isinstance(axis, range) else 0
        test = f"{given} >= {low} && {given} <= {low + len(axis) - 1}"
        if own.kind is Kind.NUMBER:
            test, given = f"{test} && {given} == (int){given}", f"(int){given}"
        tests.append(test)
        step = given + f" - ({low})" * bool(low)
        place = f"({place}) * {len(axis)}\n            + ({step})" if place else step
    yield wrapped("    if (", tests, "&&", f")\n        return answers[{place}];", " " * 8)
    yield f"#endif\n    return {p}_rules(state);\n}}"


def _axis(c: CSpelling, own: Input) -> Sequence[Value]:
    """The known values in the order of their codes; none if they have no such codes."""
    if own.kind is Kind.NUMBER and own.whole and own.values and own.largest < SMALL:
        numbers: Sequence[Any] = own.values
        return range(math.floor(min(numbers)), math.ceil(max(numbers)) + 1)
    if own.kind is Kind.LABEL and not c.is_text(own):
        return own.labels.known
    return [False, True] if own.kind is Kind.BOOLEAN else []


def _answers(c: CSpelling, axes: Sequence[Sequence[Value]]) -> list[int]:
    """Prolog's answer in each state; none if background knowledge fails in one."""
    names = [own.name for own in c.program.given if own.read]
    states = [dict(zip(names, values, strict=True)) for values in product(*axes)]
    try:
        with warnings.catch_warnings(action="ignore", category=QlearnWarning):
            inferred = c.kb.infer_many(states)  # numbers between labels are unseen
    except InputError:
        return []
    return [c.codes[row.argmax()] if row.any() else c.no_rule for row in inferred]

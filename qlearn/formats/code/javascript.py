"""The rules as JavaScript: a plain script, which Node can require too, or a module."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from datetime import date
from textwrap import indent

from ...knowledge.inference import Inference
from ...knowledge.values import Value
from .program import EXACT, HUGE, Input, Kind, gap_spellings
from .spelling import Spelling, filled, helpers, listed, wrapped

_READERS = {
    Kind.NUMBER: "number",
    Kind.LONG: "bigInteger",
    Kind.DATE: "date",
    Kind.BOOLEAN: "boolean",
    Kind.LABEL: "label",
    Kind.ANY: "anything",
}
_TOP = """// {heading}
//
// act(state) takes an object with a value for each sensor, and the first rule that holds decides.
// null and a sensor left out are missing. A value that does not fit throws an Error, and so
// does NaN for a number, unless the rules provide for gaps in it.
// act.holding(state) lists the numbers of all the rules that hold.
"""


def write(kb: Inference) -> str:
    exports = 'if (typeof module === "object") module.exports = { act };'
    return f"{_JavaScript(kb).text('var')}\n{exports}\n"


def write_module(kb: Inference) -> str:
    return _JavaScript(kb).text("export const")


def _constant(value: Value | None, *, long: bool = False) -> str:
    """No text can end a script element that the code stands in."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=not value.isprintable()).replace("<", "\\u003c")
    if isinstance(value, date):
        return f'"{value.isoformat()}"'
    if value is None or isinstance(value, bool):
        return "undefined" if value is None else str(value).lower()
    return f"{int(value)}n" if long and value == int(value) else repr(value)


class _JavaScript(Spelling):
    language, static, equal, unequal = "JavaScript", False, "===", "!=="

    def __init__(self, kb: Inference) -> None:
        super().__init__(kb)
        self.used = {"act"}

    def value(self, own: Input) -> str:
        word = re.fullmatch(r"[A-Za-z]\w*", own.name, re.ASCII)
        return f"s.{own.name}" if word else f"s[{_constant(own.name)}]"

    def literal(self, own: Input, value: Value | None) -> str:
        unsafe = isinstance(value, int | float) and abs(value) >= EXACT
        return _constant(value, long=own.kind is Kind.LONG or (own.kind is Kind.LABEL and unsafe))

    def missing(self, own: Input) -> str:
        return f"{self.value(own)} === undefined"

    def present(self, own: Input) -> str:
        return f"{self.value(own)} !== undefined"

    def guarded(self, own: Input) -> bool:
        return own.kind is Kind.LONG

    def compared(self, one: Input, sign: str, other: Input) -> list[str]:
        """``undefined`` is equal to itself."""
        return [self.present(one)] * (sign == self.equal) + super().compared(one, sign, other)

    def among(self, expression: str, literals: Sequence[str], wanted: bool) -> list[str]:
        if len(literals) == 1:
            return super().among(expression, literals, wanted)
        return [f"{'!' * (not wanted)}[{', '.join(literals)}].includes({expression})"]

    def text(self, declaration: str) -> str:
        parts = ["\n".join(part) for part in (self._rules(), self._reading(), self._tables())]
        body = "\n\n".join([*parts, helpers("javascript.txt", self.used), "return act;"])
        top = _TOP.format(heading=self.heading())
        inner = indent(f'"use strict";\n\n{body}', "  ")
        return f"{top}\n{declaration} act = (() => {{\n{inner}\n}})();\n"

    def _rules(self) -> Iterator[str]:
        yield "const RULES = ["
        for text, rule, tests in self.numbered():
            yield "  // " + re.sub("<(?=[/!])", r"\\u003c", text)
            unsafe = isinstance(rule.head, int) and abs(rule.head) >= EXACT
            end = f", then: {_constant(rule.head, long=unsafe)} }},"
            yield wrapped("  { when: (s) => ", tests or ["true"], "&&", end, " " * 6)
        yield "];"

    def _reading(self) -> Iterator[str]:
        yield "// The values that the rules read, each as its sensor's type."
        yield "function read(state) {"
        yield "  const given = named(state);\n  const s = Object.create(null);"
        for own in self.program.given:
            if own.read or own.kind is not Kind.LABEL:
                yield from self._given(own)
        for own in self.program.derived:
            assert own.table
            keys = [self.value(self.inputs[name]) for name in own.table.keys]
            yield f"  {self.value(own)} = {self.call('derived', _constant(own.name), *keys)};"
        if summed := self.program.summed:
            huge = f".filter((x) => Math.abs(x) > {HUGE}).length > 1) {{"
            yield listed("if ([", map(self.value, summed), f"]{huge}", "  ")
            yield '    throw new Error("two values are too large to be added up");\n  }'
        yield "  return s;\n}"

    def _given(self, own: Input) -> Iterator[str]:
        name, sensor = self.value(own), _constant(own.name)
        given = f"given.get({sensor})"
        if own.refuses_nan:
            given = self.call("noNaN", sensor, given)
        elif own.gap_texts:
            given = self.call("unlessBlank" if own.is_worded else "unlessGap", given)
        limits = [str(own.limit), _constant(own.whole)] * (
            own.kind is Kind.NUMBER and bool(own.limit)
        )
        value = self.call("clock" if own.clock else _READERS[own.kind], sensor, given, *limits)
        yield f"  {name} = {self.call('decimal', value) if own.rounded else value};"
        for twin in () if own.rounded else own.twins:
            yield f"  if ({name} === {twin.widened!r}) {name} = {twin.meant!r}; // as a float32"

    def _tables(self) -> Iterator[str]:
        yield listed("const SENSORS = [", map(_constant, self.kb.sensors), "];", "")
        read = [_constant(own.name) for own in self.program.given if own.read]
        yield listed("const READ = [", read, "];", "")
        if "unlessGap" in self.used:
            yield filled("const GAPS = [", map(_constant, gap_spellings()), ", ", "];", "  ")
        yield f"const OTHERS_ALLOWED = {_constant(self.kb.is_open)};"
        if labelled := [x for x in self.program.given if x.read and x.kind is Kind.LABEL]:
            yield "\n// For each sensor: what stands for a label as it is, and in lower case;"
            yield "// whether a new numeral is a number; and whether spaces around a label go."
            yield "const LABELS = new Map(["
            for own in labelled:
                yield f"  [{_constant(own.name)}, ["
                for pairs in (own.labels.exact, own.labels.folded.items()):
                    items = [f"[{self.literal(own, a)}, {self.literal(own, b)}]" for a, b in pairs]
                    yield listed("new Map([", items, "]),", " " * 4)
                yield f"    {_constant(own.labels.numeric)},"
                yield f"    {_constant(bool(own.labels.spaces))},\n  ]],"
            yield "]);"
        if self.program.derived:
            yield "\n// The background knowledge.\nconst TABLES = new Map(["
            for own in self.program.derived:
                assert own.table
                columns = [*(self.inputs[name] for name in own.table.keys), own]
                yield f"  [{_constant(own.name)}, table([  // {', '.join(map(self.value, columns))}"
                for state, value in own.table.rows:
                    yield f"    [{', '.join(map(self.literal, columns, [*state, value]))}],"
                yield "  ])],"
            yield "]);"

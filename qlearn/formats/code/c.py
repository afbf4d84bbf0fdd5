"""The rules as C99 that calls no library and allocates nothing."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import product
from typing import Any

from ...knowledge.inference import Inference
from ...knowledge.values import Value, is_number, key, spell
from .labels import NUMERAL_CHARACTERS, label_text
from .program import EXACT, HUGE, Input, Kind, cannot
from .spelling import Spelling, helpers, identifiers, listed, wrapped

# The keywords of C and C++, and what compilers and the usual headers define in lower case.
_RESERVED = """
    alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class compl
    complex concept const const_cast constexpr continue decltype default delete do double
    dynamic_cast else enum errno explicit export extern false far float for friend goto i386 if
    imaginary inline int isnan linux long math_errhandling mips mutable namespace near new noexcept
    noreturn not not_eq nullptr operator or or_eq private protected public register requires
    reinterpret_cast restrict return short signed sizeof sparc state static static_assert
    static_cast stderr stdin stdout struct sun switch template this thread_local throw true try
    typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile
    wchar_t while xor xor_eq
"""
_OWN_CONSTANTS = ("MISSING", "UNSEEN", "UNFIT", "REFUSED", "NO_RULE", "NO_INTEGER", "DECLARATIONS")
_SMALL = 30_000
"""Every ``int`` holds this."""

_TOP = """// {heading}
//
// {p}_act gives the action of the first rule that holds; {P}_NO_RULE if none does; and
// {P}_REFUSED for a value that does not fit. Include this file, or compile it on its own and
// include it elsewhere after #define {P}_DECLARATIONS.

#include <math.h> // for NAN alone; no library is linked
"""
_FAST_MATH = """#if defined __FINITE_MATH_ONLY__ && __FINITE_MATH_ONLY__
#error "a missing number is NAN, so compile without -ffast-math"
#endif"""


def write(kb: Inference, name: str) -> str:
    return _C(kb, name).text()


def _string(text: str) -> str:
    """Bytes beyond ASCII are written in octal, so that no compiler's encoding matters."""
    if "\0" in text:
        raise cannot("C", f"the text {spell(text)}")
    plain = {code: chr(code) for code in range(32, 127)} | {ord(c): f"\\{c}" for c in '"\\?'}
    return '"' + "".join(plain.get(code, f"\\{code:03o}") for code in text.encode()) + '"'


def _double(value: Any) -> str:
    return repr(value if abs(value) < 2**31 else float(value))


class _C(Spelling):
    language, static = "C", True

    def __init__(self, kb: Inference, name: str) -> None:
        super().__init__(kb)
        (self.p,) = identifiers([name], (), "policy", str.lower)
        self.P, self.used = self.p.upper(), set[str]()
        fields = ["s_" * n.lower().startswith(f"{self.p}_") + n for n in self.inputs]
        self.names = dict(
            zip(
                self.inputs,
                identifiers(fields, _RESERVED.split(), "sensor", str.lower),
                strict=True,
            )
        )
        self.compared_by_text = {name for same in self.program.sames for name in same.operands}
        self.labelled = [own for own in self.inputs.values() if own.kind is Kind.LABEL]
        for own in self.labelled:
            self.check_labels(own)
        words = {("", key(action)): label_text(action) for action in kb.actions}
        for own in self.labelled:
            prefix = self.names[own.name]
            words |= {(prefix, key(v)): f"{prefix} {label_text(v)}" for v in own.labels.known}
        signed = (f"minus {w[1:]}" if w.startswith("-") else w for w in words.values())
        constants = identifiers(signed, _OWN_CONSTANTS, "action", str.upper)
        self.constants = {k: f"{self.P}_{c}" for k, c in zip(words, constants, strict=True)}

    def value(self, own: Input) -> str:
        return self.names[own.name]

    def literal(self, own: Input, value: Any) -> str:
        if value is None:
            gaps = {Kind.NUMBER: "NAN", Kind.DATE: "NAN", Kind.LONG: f"{self.P}_NO_INTEGER"}
            return gaps.get(own.kind, f"{self.P}_MISSING")
        if own.kind is Kind.LABEL:
            return self.constants[self.value(own), key(value)]
        if isinstance(value, date):
            return self._date(value)
        if own.kind is Kind.LONG and value == int(value):
            if abs(value) >= 2**63:
                raise cannot("C", f"{value}, which needs more than 64 bits")
            return f"{int(value)}LL"
        return str(int(value)) if isinstance(value, bool) else _double(value)

    def _date(self, value: date) -> str:
        self.used.add("date")
        text = f"{self.P}_DATE({value.year}, {value.month}, {value.day})"
        if not isinstance(value, datetime):
            return text
        if value.microsecond and abs(value - datetime(1970, 1, 1)).total_seconds() * 1e6 >= EXACT:
            raise cannot("C", f"the fraction of a second in {spell(value)}")
        clock = f"{value.hour}, {value.minute}, {value.second}, {value.microsecond}"
        return f"{text} + {self.P}_TIME({clock})"

    def missing(self, own: Input) -> str:
        if own.kind in (Kind.NUMBER, Kind.DATE):
            return self._call("missing", self.value(own))
        gap = "0" if own.kind is Kind.ANY else self.literal(own, None)
        return f"{self.value(own)} == {gap}"

    def present(self, own: Input) -> str:
        test = self.missing(own)
        return test.replace(" == ", " != ") if " == " in test else f"!{test}"

    def guarded(self, own: Input) -> bool:
        return own.kind is Kind.LONG

    def days(self, own: Input) -> str:
        return self._call("days", self.value(own))

    def same(self, one: Input, sign: str, other: Input) -> str:
        if one.kind not in (Kind.LABEL, Kind.ANY):
            return super().same(one, sign, other)
        return "!" * (sign == self.unequal) + self._call("same", *map(self._as_text, (one, other)))

    def _as_text(self, own: Input) -> str:
        if own.kind is Kind.ANY:
            return self.value(own)
        name = self.value(own)
        known = f"{self.p}_texts_of_{name}[{name}]"
        return known if own.table else f"{name} < 0 ? state->{name} : {known}"

    def product(self, coefficient: str, amount: str) -> str:
        exact = coefficient.endswith("LL") or abs(math.frexp(float(coefficient))[0]) == 0.5
        return f"{coefficient} * {amount}" if exact else self._call("times", coefficient, amount)

    def _call(self, helper: str, *arguments: str) -> str:
        self.used.add(helper)
        return f"{self.p}_{helper}({', '.join(arguments)})"

    def _renamed(self, code: str) -> str:
        return code.replace("policy_", f"{self.p}_").replace("POLICY_", f"{self.P}_")

    def text(self) -> str:
        act = "\n".join(self._act())
        below = [*self._action_functions(), *self._label_functions()]
        tables = [*self._label_texts(), *self._tables()]
        parts = [
            _TOP.format(heading=self.heading(), p=self.p, P=self.P).strip(),
            *self._declarations(),
            f"#ifndef {self.P}_DECLARATIONS",
            _FAST_MATH,
            self._renamed(helpers("c.txt", self.used)),
            *tables,
            act,
            *below,
            "#endif",
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _declarations(self) -> Iterator[str]:
        p, actions = self.p, self.kb.actions
        own_codes = all(type(action) is int and abs(action) < _SMALL for action in actions)
        codes: Sequence[Any] = actions if own_codes else range(len(actions))
        least = min(0, *codes)
        yield self._enum(
            f"{p}_action",
            [
                (f"{self.P}_REFUSED = {least - 2}", ""),
                (f"{self.P}_NO_RULE = {least - 1}", ""),
                *(
                    (f"{self.constants['', key(action)]} = {code}", spell(action))
                    for action, code in zip(actions, codes, strict=True)
                ),
            ],
        )
        kinds = {own.kind for own in self.inputs.values()}
        wanted = {"label": Kind.LABEL, "long": Kind.LONG, "date": Kind.DATE}
        types = [f"{name}_type" for name, kind in wanted.items() if kind in kinds]
        yield self._renamed(helpers("c.txt", types + ["label_type"] * (Kind.BOOLEAN in kinds)))
        for own in self.labelled:
            if own.labels.known:
                members = [(self.literal(own, label), spell(label)) for label in own.labels.known]
                yield self._enum(f"{p}_labels_of_{self.value(own)}", members)
        fields = [self._field(own) for own in self.program.given] or ["    char no_sensors;"]
        yield "\n".join(["typedef struct {", *fields, f"}} {p}_state;"])
        yield "\n".join(f"{head};" for head in self._heads().values())

    def _enum(self, name: str, members: Sequence[tuple[str, str]]) -> str:
        lines = [f"    {member},{f' // {text}' * bool(text)}" for member, text in members]
        return "\n".join([f"enum {name} {{", *lines, "};"])

    def _field(self, own: Input) -> str:
        name, gap = self.value(own), self.literal(own, None)
        if self._is_text(own):
            kind, note = "const char *", "UTF-8 text; NULL if missing"
        elif own.kind is Kind.DATE:
            kind, note = f"{self.p}_date ", "all 0 if missing"
        elif own.kind is Kind.LABEL:
            kind, note = "int ", f"a label from above, {self.P}_UNSEEN or {gap}"
        elif own.kind is Kind.BOOLEAN:
            kind, note = "int ", f"0, 1 or {gap}"
        else:
            kind, note = f"{self._type(own)} ", f"{gap} if missing"
        named = f"{spell(own.name)}: " * (name != own.name)
        return f"    {kind}{name}; // {named}{note if own.read else 'no rule reads it'}"

    def _is_text(self, own: Input) -> bool:
        """Two unseen labels can be compared only by their text."""
        compared = own.kind is Kind.LABEL and own.name in self.compared_by_text
        return compared or own.kind is Kind.ANY

    @staticmethod
    def _type(own: Input) -> str:
        types = {Kind.LONG: "long long", Kind.LABEL: "int", Kind.BOOLEAN: "int"}
        return "char *const" if own.kind is Kind.ANY else types.get(own.kind, "double")

    def _heads(self) -> dict[object, str]:
        p = self.p
        heads: dict[object, str] = {
            "act": f"int {p}_act(const {p}_state *state)",
            "text": f"const char *{p}_action_text(int action)",
        }
        if all(map(is_number, self.kb.actions)):
            heads["number"] = f"double {p}_action_number(int action)"
        for own in self.labelled:
            if not own.table:
                heads[own.name,] = f"int {p}_label_of_{self.value(own)}(const char *text)"
        return heads

    def _act(self) -> Iterator[str]:
        yield f"{self._heads()['act']}\n{{"
        read, refused = [x for x in self.program.given if x.read], f"return {self.P}_REFUSED;"
        for own in read:
            given = f"state->{self.value(own)}"
            if own.kind is Kind.DATE:
                given = self._call("moment", f"&{given}")
            elif own.kind is Kind.LABEL and self._is_text(own):
                given = f"{self.p}_label_of_{self.value(own)}({given})"
            yield f"    const {self._type(own)} {self.value(own)} = {given};"
        if not read:
            yield "    (void)state;"
        for test in filter(None, map(self._misfit, read)):
            yield f"    if ({test}) {refused}"
        for own in self.program.derived:
            name, row = self.value(own), f"{self.p}_row_of_{self.value(own)}"
            assert own.table
            keys = ", ".join(self.names[each] for each in own.table.keys)
            yield f"    const long {row} = {self.p}_find_{name}({keys});"
            yield f"    if ({row} < 0) {refused}"
            yield f"    const {self._type(own)} {name} = {self.p}_table_of_{name}[{row}].value;"
        if summed := self.program.summed:
            huge = [self._call("beyond", self.value(own), repr(HUGE)) for own in summed]
            yield wrapped("    if (", huge, "+", f" > 1) {refused}", " " * 8)
        for text, rule, tests in self.numbered():
            action = f"return {self.constants['', key(rule.action)]};"
            yield f"\n    // {text}"
            if not tests:
                yield f"    {action}\n}}"
                return
            yield wrapped("    if (", tests, "&&", f")\n        {action}", " " * 8)
        yield f"\n    return {self.P}_NO_RULE;\n}}"

    def _misfit(self, own: Input) -> str | None:
        name = self.value(own)
        if own.kind is Kind.LABEL:
            return f"{name} < {self.P}_UNSEEN || {name} >= {len(own.labels.known)}"
        if own.kind is Kind.BOOLEAN:
            return f"{name} < {self.P}_MISSING || {name} > 1"
        if own.kind is Kind.DATE:
            return f"{name} == INFINITY"
        if own.kind is Kind.LONG and own.limit:
            return f"{self.present(own)} && ({name} <= -{own.limit}LL || {name} >= {own.limit}LL)"
        if own.whole and own.limit:
            return f"{self._call('inexact', name, _double(own.limit))}"
        return None

    def _action_functions(self) -> Iterator[str]:
        for name, spelt, otherwise in (
            ("text", lambda action: _string(label_text(action)), "0"),
            ("number", _double, "NAN"),
        ):
            if head := self._heads().get(name):
                cases = [
                    f"    case {self.constants['', key(action)]}: return {spelt(action)};"
                    for action in self.kb.actions
                ]
                end = f"    default: return {otherwise};\n    }}\n}}"
                yield "\n".join([head, "{\n    switch (action) {", *cases, end])

    def _label_texts(self) -> Iterator[str]:
        for own in self.labelled:
            if own.name in self.compared_by_text:
                texts = [*(_string(label_text(label)) for label in own.labels.known), "0"]
                start = f"static const char *const {self.p}_texts_of_{self.value(own)}[] = {{"
                yield listed(start, texts, "};", "")

    def _label_functions(self) -> Iterator[str]:
        heads = self._heads()
        for own in self.labelled:
            if own.table:
                continue
            labels, lines = own.labels, [heads[own.name,], "{"]
            if labels.folded:
                pairs = [_string(each) for pair in labels.capitals.items() for each in pair]
                start = "static const char *const cases[] = {"
                lines.append(listed(start, [*pairs, "0"], "};", "    "))
            lines.append(f"    if (!text) return {self.P}_MISSING;")
            tests = [(self._call("same", "text", _string(t)), v) for t, v in labels.texts.items()]
            tests += [
                (self._call("folds_to", "text", _string(word), "cases"), label)
                for word, label in labels.folded.items()
            ]
            lines += [f"    if ({test}) return {self.literal(own, v)};" for test, v in tests]
            doubts = [self._call("has", "text", _string(mark)) for mark in labels.marks]
            if labels.has_numerals:
                characters, padded = _string(NUMERAL_CHARACTERS), str(int(labels.padded))
                doubts.append(self._call("odd_numeral", "text", characters, padded))
            if doubts:
                lines.append("    // This may be a label in another form.")
                end = f") return {self.P}_UNFIT;"
                lines.append(wrapped("    if (", doubts, "||", end, " " * 8))
            yield "\n".join([*lines, f"    return {self.P}_UNSEEN;\n}}"])

    def _tables(self) -> Iterator[str]:
        """Each has a row for every combination, in order, so that the row's number is computed."""
        for own in self.program.derived:
            assert own.table
            name, keys = self.value(own), [self.inputs[each] for each in own.table.keys]
            rows = {tuple(map(self.literal, keys, state)): v for state, v in own.table.rows}
            choices = [
                [self.literal(column, value) for value in values]
                for column, values in zip(keys, own.table.choices, strict=True)
            ]
            table = f"{self.p}_table_of_{name}"
            lines = [f"// The background knowledge on {spell(own.name)}."]
            lines.append(
                f"static const struct {{ int known; {self._type(own)} value; }} {table}[] = {{"
            )
            for state in product(*choices):
                cell = f"1, {self.literal(own, rows[state])}" if state in rows else "0, 0"
                lines.append(f"    {{{cell}}}, // {', '.join(state)}")
            parameters = ", ".join(f"{self._type(each)} {self.value(each)}" for each in keys)
            lines += ["};", "", f"static long {self.p}_find_{name}({parameters or 'void'})", "{"]
            lines.append(f"    long {self.p}_row = 0;")
            for column, values in zip(keys, choices, strict=True):
                tests = [f"{self.value(column)} == {value}" for value in values[:-1]]
                lines.append(f"    {self.p}_row *= {len(values)};")
                lines += [
                    f"    {'else ' * bool(place)}if ({test}) {self.p}_row += {place};"
                    for place, test in enumerate([*tests, self.missing(column)])
                ]
                lines.append("    else return -1;")
            yield "\n".join(
                [*lines, f"    return {table}[{self.p}_row].known ? {self.p}_row : -1;\n}}"]
            )

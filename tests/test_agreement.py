"""No question contradicts inference: with decimals, sums, gaps, no ranges and background knowledge.

The oracle runs on a grid whose decimals do not add up exactly, so rounding decides many states.
"""

import itertools
import warnings
from fractions import Fraction

import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qlearn
from qlearn import KnowledgeBase, Missing, NoneOf, OneOf, Premise, Present, Range, Rule, Sum
from qlearn.knowledge.sensors import Span
from qlearn.pictures.rivals import Rivals

pytestmark = pytest.mark.filterwarnings("ignore::qlearn.QlearnWarning")
few = settings(max_examples=settings.default.max_examples // 6)

BACKGROUND = """
derived(rest, S, V) :- memberchk(n=N, S), V is (floor(N) * 5) mod 3.
derived(area, S, V) :- memberchk(p=P, S), memberchk(c=C, S), C \\== red, V is P * P.
"""
DOMAINS = {
    "p": Span(0.0, 1.0),
    "q": Span(0.0, 1.0),
    "n": Span(0, 3, integers=True),
    "k": Span(0, 2, integers=True),
    "c": ("red", "blue"),
}
TYPES = {"p": "real", "q": "real", "n": "integer", "k": "integer", "c": "label"}


def states(*columns):
    return [dict(zip(DOMAINS, row, strict=True)) for row in itertools.product(*columns)]


KNOWN = states([0, 0.1, 0.3, 0.7, 0.8, 1], [0, 0.1, 0.2, 0.7, 1], range(4), range(3), DOMAINS["c"])
BEYOND = states(
    [None, -1e17, 0.3, 5], [None, 0.2, 1e17], [None, 1, 9], [-4, 2], [None, "red", "new"]
)
FRACTIONS = states([0.1], [0.2, 0.7], [0.5, 1], [0.25, 1.5], ["blue"])
ANY = KNOWN + BEYOND + FRACTIONS


def bounded(*bounds):
    def tests(bound):
        below = [Range(None, bound), Range(None, bound, includes_high=True)]
        return [bound, NoneOf((bound,)), Range(bound), Range(bound, None, False), *below]

    return st.sampled_from([test for bound in bounds for test in tests(bound)])


def total(**parts):
    return Sum(tuple(parts.items()))


gaps = st.sampled_from([Missing(), Present()])
WHOLE = {
    "n": bounded(0, 1, 3) | gaps,
    "k": bounded(1, 2) | gaps,
    "c": st.sampled_from(["red", NoneOf(("red",)), OneOf(("red", "blue"))]) | gaps,
    total(n=1, k=-1): bounded(0, 1),
    total(n=0.1, k=0.2): bounded(0.3, 0.5),
    total(k=-0.2, n=-0.1): bounded(-0.3),
}
REAL = {
    "p": bounded(0.1, 0.3, 0.8) | gaps,
    "q": bounded(0.1, 0.2, 0.7) | gaps,
    total(p=1, q=-1): bounded(0, 0.1, 0.2),
    total(q=1, p=-1): bounded(0, -0.1),
    total(p=3, q=-3): bounded(0, 0.3),
    total(p=1, q=1): bounded(0.3, 0.8, 1),
    total(p=1, q=1, n=-1): bounded(0, -0.2),
    total(n=-1, q=1, p=1): bounded(0, -0.2),
    total(p=1, n=-0.1): bounded(0),
}
REST = {"rest": bounded(0, 2) | gaps, total(rest=0.1, k=0.1): bounded(0.3)}
AREA = {"area": bounded(0.09, 0.49) | gaps, total(area=1, q=-1): bounded(0)}


def premises(tests):
    pairs = st.sampled_from(list(tests)).flatmap(lambda s: st.tuples(st.just(s), tests[s]))
    return st.lists(pairs, max_size=3).map(Premise)


def bases(tests, domains=DOMAINS):
    weights = st.sampled_from([Fraction(1), Fraction(1, 2)])
    rule = st.builds(Rule, premises(tests), st.sampled_from("ab"), weights)
    return st.lists(rule, min_size=1, max_size=4).map(
        lambda rules: KnowledgeBase.from_rules(
            rules, domains, "ab", {"background": BACKGROUND}, TYPES
        )
    )


whole = bases(WHOLE | REST)
ranged = whole | bases(WHOLE | REAL) | bases(WHOLE | REAL | REST | AREA)
every_kind = ranged | bases(WHOLE | REAL | REST, {**dict.fromkeys(DOMAINS), "c": DOMAINS["c"]})
conditions = premises(WHOLE | REAL)


def full(state):
    n, p, c = map(state.get, "npc")
    area = None if p is None or c in (None, "red") else p * p
    return {**state, "rest": None if n is None else int(n // 1) * 5 % 3, "area": area}


def inference(kb):
    rules = oracle.triples(kb)
    return lambda state: oracle.infer(rules, full(state))


def holds(premise, state):
    return oracle.holds(premise, full(state))


def with_warnings(question, *arguments):
    with warnings.catch_warnings(record=True, action="always") as caught:
        return question(*arguments), caught


@few
@given(every_kind, conditions)
def test_ever(kb, when):
    infer, verdict = inference(kb), kb.ever("a", when)
    if verdict.unknown:
        return
    if verdict:
        assert holds(when, verdict.state) and "a" in infer(verdict.state)
        assert "a" in kb.infer(verdict.state)
        assert not verdict.unseen or not any(holds(when, s) and "a" in infer(s) for s in KNOWN)
        return
    assert {step.rule for step in verdict.proof} == {r for r in kb.rules if r.action == "a"}
    for step, state in itertools.product(verdict.proof, ANY):
        if holds(when, state) and holds(step.rule.premise, state):
            assert any(holds(rival.premise, state) for rival in step.overridden_by)


floats = st.sampled_from([5e-324, 1e-323, 1e-17, 0.1, 0.3, 1, 3e15 + 0.5, 1e17])
signed = floats | floats.map(lambda number: -number)
factors = st.sampled_from([1, -1, 0.5, 0.25, 0.3, 0.1 + 0.2, -0.3, 0.4, 3])


@given(st.tuples(signed, signed), st.lists(st.tuples(factors, factors, st.booleans()), max_size=3))
def test_no_state_is_ruled_out_by_bounds_that_it_touches(values, sums):
    state = dict(zip("pq", values, strict=True))
    tests = {name: Range(0, None, False) if state[name] > 0 else Range(None, 0) for name in state}
    for first, second, is_lower in sums:
        bound = oracle.reading(subject := total(p=first, q=second), state)
        tests[subject] = Range(bound) if is_lower else Range(None, bound, includes_high=True)
    kb = KnowledgeBase.from_rules([Rule(Premise(tests), "a")], DOMAINS, "a", {}, TYPES)
    verdict = kb.ever("a")
    assert verdict.unknown or (verdict and holds(tests, verdict.state))


@few
@given(every_kind)
def test_rules_that_fire(kb):
    rules = oracle.triples(kb)
    named = dict(zip(kb.rules, rules, strict=True))
    idle, undecided = kb.idle_rules()
    fired = [rule for state in KNOWN for rule in oracle.winners(rules, full(state))]
    assert not any(named[rule] in fired for rule in idle)
    for rule, examples in kb.examples().items():
        assert bool(examples) == (rule not in idle + undecided)
        assert all(named[rule] in oracle.winners(rules, full(state)) for state in examples)
    fired = [rule for state in ANY for rule in oracle.winners(rules, full(state))]
    for rule, verdict in zip(kb.rules, kb.ever_fire(kb.rules), strict=True):
        if verdict.state is not None:
            assert named[rule] in oracle.winners(rules, full(verdict.state))
        else:
            assert verdict.unknown or named[rule] not in fired


@few
@given(whole)
def test_whole_numbers_leave_nothing_undecided(kb):
    assert kb.idle_rules()[1] == ()
    found, caught = with_warnings(kb.states_for, "a", "p=0 & q=0 & 0 <= n <= 3 & 0 <= k <= 2")
    infer = inference(kb)
    expected = [s for s in KNOWN if s["p"] == s["q"] == 0 and "a" in infer(s)]
    assert not caught
    assert sorted(map(str, (s for s in found if "c" in s))) == sorted(map(str, expected))


@few
@given(every_kind, conditions)
def test_states_and_regions(kb, when):
    infer = inference(kb)
    expected = [state for state in KNOWN if holds(when, state) and "a" in infer(state)]
    found, caught = with_warnings(kb.states_for, "a", when, 200)
    assert all(holds(when, state) and "a" in infer(state) for state in found)
    assert caught or all(any(s.items() <= state.items() for s in found) for state in expected)
    regions, caught = with_warnings(kb.regions_for, "a", when, 200)
    covered = [state for state in KNOWN if any(holds(region, state) for region in regions)]
    assert all(state in expected for state in covered)
    assert caught or covered == expected


@few
@given(ranged, st.sampled_from(KNOWN))
def test_the_smallest_change(kb, start):
    def cost(state):
        moved = [name for name in DOMAINS if state.get(name) != start[name]]
        if any(state.get(name) is None for name in moved):
            return len(moved), 0
        widths = {"p": 1, "q": 1, "n": 3, "k": 2}
        return len(moved), sum(
            abs(state[s] - start[s]) / widths[s] if s in widths else 1 for s in moved
        )

    infer = inference(kb)
    least = min((cost(state) for state in KNOWN if "a" in infer(state)), default=None)
    try:
        change = kb.counterfactual(start, "a")
    except qlearn.UndecidedError:
        return
    assert change or least is None
    if change:
        assert set(change.actions) == infer(change.state) >= {"a"}
        count, distance = cost(change.state)
        assert not (change.smallest and least) or (count, distance - 0.0021) <= least


@few
@given(every_kind, st.sampled_from(ANY))
def test_a_change_and_objections_in_any_state(kb, start):
    infer = inference(kb)
    answer = kb.why_not(start, "a")
    assert answer.inferred == ("a" in infer(start))
    for objection in answer.objections:
        assert bool(objection.unmet) != holds(objection.rule.premise, start)
    try:
        change = kb.counterfactual(start)
    except qlearn.UndecidedError:
        return
    assert change is None or set(change.actions) == infer(change.state) != infer(start)


@few
@given(every_kind, conditions.filter(len), st.sampled_from(KNOWN))
def test_corrections(kb, when, state):
    before, after = inference(kb), inference(kb.revise(str(when), "b"))
    assert all(after(s) == ({"b"} if holds(when, s) else before(s)) for s in ANY)
    after = inference(kb.revise(state, "b"))
    assert all(after(s) == ({"b"} if s == state else before(s)) for s in ANY)


@few
@given(every_kind, whole | bases(WHOLE | REAL))
def test_differences(old, new):
    def inside(region, state):
        return all(
            any(holds({subject: test}, state) for test in tests)
            for subject, tests in region.conditions.items()
        )

    before, after, difference = inference(old), inference(new), old.diff(new, 300)
    assert str(difference)
    for changed in difference.changed:
        answers = before(changed.state), after(changed.state)
        assert (set(changed.before), set(changed.after)) == answers
    listed = difference.counted and len(difference.regions) == difference.region_count
    for state in KNOWN[::3] + BEYOND:
        answers = before(state), after(state)
        around = [(set(r.before), set(r.after)) for r in difference.regions if inside(r, state)]
        assert around == [answers] * (answers[0] != answers[1]) or not (listed or around)


@few
@given(every_kind)
def test_the_lattice_and_the_rivals(kb):
    holding = [{i for i, s in enumerate(ANY) if holds(rule.premise, s)} for rule in kb.rules]
    assert all(holding[specific] <= holding[general] for general, specific in kb.lattice().edges)
    rivals = Rivals(kb)
    named = {rank: rivals.among(rank, len(kb)) for rank in ("stronger", "tied")}
    for (i, rule), (j, other) in itertools.permutations(enumerate(kb.rules), 2):
        ranks = [(each.level, each.exact_weight) for each in (rule, other)]
        if rule.action != other.action and holding[i] & holding[j] and ranks[0] <= ranks[1]:
            among = named["tied" if ranks[0] == ranks[1] else "stronger"]
            assert rivals.numbers[j] in among[rivals.numbers[i]]

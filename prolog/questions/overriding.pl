:- module(qlearn_overriding,
          [ override_kb/4
          ]).
:- use_module('../core/conditions').
:- use_module('../core/rank').
:- use_module(boxes).
:- use_module(escape).
:- use_module(revision).
:- use_module(space).
:- use_module(ties).

/** <module> A correction of all the states that meet some conditions

A rule with just those conditions would lose to longer ones. So each rule that could
still win there with another action gets an exception, which has its conditions and the
new ones. Every rule that is added or removed holds only where the new conditions do, so
no other state changes.
*/

%!  override_kb(+Conditions, +Action, +KB0, -KB) is det.
%
%   KB infers just Action wherever Conditions hold, and else what KB0 does.

override_kb(Conditions, Action, KB0, KB) :-
    state_space(KB0, Conditions, Space),
    \+ contender(Space, Conditions, Action, _),
    rules_with(Space, ground, All),
    \+ may_evade(Space, Conditions, [], All), !,
    KB = KB0.
override_kb(Conditions, Action, KB0, KB) :-
    KB0 = kb(Sensors, Actions, Rules0, About),
    exclude(superseded(Conditions, Action), Rules0, Kept),
    (   member(rule(Premise, Action, _, _), Kept), permutation_of(Premise, Conditions)
    ->  Rules1 = Kept
    ;   Rules1 = [rule(Conditions, Action, 1, 0)|Kept]
    ),
    state_space(kb(Sensors, Actions, Rules1, About), Conditions, Space),
    findall(Rival, contender(Space, Conditions, Action, Rival), Strongest),
    reverse(Strongest, Rivals),
    foldl(with_exception(Conditions, Action), Rivals, [], Exceptions),
    exclude(replaced(Exceptions), Rules1, Rules2),
    append(Rules2, Exceptions, Rules),
    findall(Name=Value, rule_constant([rule(Conditions, _, _, _)], Name, Value), Named),
    maplist(with_labels(Named), Sensors, Knowing),
    revised_kb(KB0, Knowing, [Action], Rules, KB).

% A rule of another action that holds only where Conditions do has nothing left to decide.
superseded(Conditions, Action, rule(Premise, Other, _, _)) :-
    Other \== Action,
    forall(( member(Condition, Conditions), condition(Condition, Sensor, Wider) ),
           ( member(Own, Premise), condition(Own, Sensor, Test), implies(Test, Wider) )).

contender(Space, Conditions, Action, Rule) :-
    space_rule(Space, Number, Rule),
    \+ arg(2, Rule, Action),
    rule_masks(Space, Number, Premise),
    stronger_rules(Space, Number, Stronger),
    may_evade(Space, Conditions, Premise, Stronger).

% Some state, seen or not, may meet Conditions and Masks, and none of the rules in Set.
may_evade(Whole, Conditions, Masks, Set) :-
    with_fractions(Whole, Space),
    premise_masks(Space, Conditions, Asked),
    extent_box(Space, all, All),
    narrowed_box(All, Asked, Inside),
    narrowed_box(Inside, Masks, Box),
    \+ free_of_doubt(Space, ( escape(Space, Box, Set, Outcome), Outcome = blocked(_, _) )).

% Where both test one sensor, the new condition alone will do: it keeps the exception inside.
with_exception(Conditions, Action, Rival, Exceptions0, Exceptions) :-
    Rival = rule(Own, _, Weight, _),
    exclude(on_a_sensor_of(Conditions), Own, Further),
    append(Conditions, Further, Premise),
    (   member(Earlier, Exceptions0),
        Earlier = rule(Wider, _, _, _),
        subset(Wider, Premise),
        outranks(Earlier, Rival)
    ->  Exceptions = Exceptions0
    ;   Above is floor(Weight) + 1,
        member(Enough, [1, Above]),
        Exception = rule(Premise, Action, Enough, 0),
        outranks(Exception, Rival)
    ->  exclude(replaced([Exception]), Exceptions0, Others),
        Exceptions = [Exception|Others]
    ).

on_a_sensor_of(Conditions, Condition) :-
    condition(Condition, Sensor, _),
    member(Other, Conditions),
    condition(Other, Sensor, _), !.

outranks(Rule, Other) :-
    maplist(rule_rank, [Rule, Other], [High, Low]),
    High @> Low.

% One of Exceptions says the same, and is at least as strong.
replaced(Exceptions, rule(Premise, Action, Weight, _)) :-
    member(rule(Same, Action, Heavier, _), Exceptions),
    Heavier >= Weight,
    permutation_of(Premise, Same), !.

permutation_of(One, Other) :-
    msort(One, Sorted),
    msort(Other, Sorted).

% A label that the conditions name becomes a known one. A bound is no value that was seen.
with_labels(Named, Sensor0, Sensor) :-
    (   Sensor0 = sensor(Name, Type, values(_)),
        memberchk(Type, [label, code, ordinal, boolean]),
        memberchk(Name=_, Named)
    ->  admitting(Named, Sensor0, Sensor)
    ;   Sensor = Sensor0
    ).

:- module(qlearn_problem,
          [ table_problem/3,
            problem_all/2,
            problem_axis/3,
            problem_axes/2,
            problem_action/4,
            span_set/3,
            premise_cover/3,
            cover_key/5,
            make_rule/4
          ]).
:- use_module('../bitsets').
:- use_module('../table').
:- set_prolog_flag(optimise, true).

/** <module> What the compact search works on

Sensors and actions are numbered from 1. A condition is a span
c(Sensor, Low, High) of value codes, and a premise an ordered set of spans.
A rule is

    r(Key, Action, Premise, Good, Clear, Parents)

Key orders rules as rule_rank/2 does, as one integer. Good holds the states
that the rule matches and is right in, and Clear all states but those that
it matches and is wrong in. Parents is `unknown` until shrink.pl needs them.
*/

%!  table_problem(+Table, +MinSupport, -Problem) is det.

table_problem(table(Size, Distinct, Columns, Weights), MinSupport,
              problem(All, Counted, Axes, Actions, MinSupport)) :-
    full_set(Size, All),
    (   Size =:= Distinct
    ->  Counted = all
    ;   full_set(Distinct, Counted)
    ),
    length(Columns, Width),
    Cached is max(16, min(1024, 2^28 // (Size * max(Width, 1)))),
    foldl(column_axis(All, Cached), Columns, AxisList, 1, _),
    compound_name_arguments(Axes, axes, AxisList),
    findall(Right-Wrong,
            ( member(Action-_, Weights),
              right_set(Weights, Action, Right),
              Wrong is All xor Right
            ),
            ActionList),
    compound_name_arguments(Actions, actions, ActionList).

% Cuts holds the states whose code is at least 1, 1 + Stride, 1 + 2 Stride...
column_axis(All, Cached, column(_, Kind, Values, Planes),
            axis(Sensor, Kind, Count, Planes, Stride, Cuts), Sensor, Next) :-
    Next is Sensor + 1,
    compound_name_arity(Values, _, Count),
    Stride is Count // Cached + 1,
    Last is Count // Stride,
    findall(Set,
            ( between(0, Last, Step),
              Code is 1 + Step * Stride,
              at_least(Planes, Code, All, Set)
            ),
            Sets),
    compound_name_arguments(Cuts, cuts, Sets).

%!  problem_all(+Problem, -All) is det.

problem_all(problem(All, _, _, _, _), All).

%!  problem_axis(+Problem, +Sensor, -Axis) is det.

problem_axis(problem(_, _, Axes, _, _), Sensor, Axis) :-
    arg(Sensor, Axes, Axis).

%!  problem_axes(+Problem, -Axes) is det.

problem_axes(problem(_, _, Axes, _, _), List) :-
    compound_name_arguments(Axes, _, List).

%!  problem_action(+Problem, ?Action, -Right, -Wrong) is nondet.

problem_action(problem(_, _, _, Actions, _), Action, Right, Wrong) :-
    arg(Action, Actions, Right-Wrong).

%!  span_set(+Problem, +Span, -Set) is det.

span_set(problem(All, _, Axes, _, _), c(Sensor, Low, High), Set) :-
    arg(Sensor, Axes, axis(_, _, Count, Planes, Stride, Cuts)),
    cut(Low, Stride, Cuts, Planes, All, From),
    (   High =:= Count
    ->  Set = From
    ;   Next is High + 1,
        cut(Next, Stride, Cuts, Planes, All, Beyond),
        Set is From xor Beyond
    ).

cut(Code, Stride, Cuts, Planes, All, Set) :-
    (   (Code - 1) mod Stride =:= 0
    ->  Step is (Code - 1) // Stride + 1,
        arg(Step, Cuts, Set)
    ;   at_least(Planes, Code, All, Set)
    ).

%!  premise_cover(+Problem, +Premise, -Cover) is det.

premise_cover(Problem, Premise, Cover) :-
    problem_all(Problem, All),
    restrict(Premise, Problem, All, Cover).

restrict([], _, Cover, Cover).
restrict([Span|Spans], Problem, Cover0, Cover) :-
    span_set(Problem, Span, Set),
    Cover1 is Cover0 /\ Set,
    restrict(Spans, Problem, Cover1, Cover).

%!  cover_key(+Problem, +Level, +Cover, +Good, -Key) is semidet.
%
%   Fails for a rule with too little support. The weight takes 42 bits,
%   which keeps apart all fractions of up to 2^21 states.

cover_key(problem(_, Counted, _, _, MinSupport), Level, Cover, Good, Key) :-
    (   Counted == all
    ->  Support is popcount(Cover),
        Hits is popcount(Good)
    ;   Support is popcount(Cover /\ Counted),
        Hits is popcount(Good /\ Counted)
    ),
    (   Level =:= 0
    ->  true
    ;   Support >= MinSupport
    ),
    Key is (Level << 43) + (Hits << 42) // Support.

%!  make_rule(+Problem, +Premise, +Action, -Rule) is semidet.

make_rule(Problem, Premise, Action, Rule) :-
    premise_cover(Problem, Premise, Cover),
    problem_action(Problem, Action, Right, _),
    Good is Cover /\ Right,
    length(Premise, Level),
    cover_key(Problem, Level, Cover, Good, Key),
    problem_all(Problem, All),
    Clear is All xor Cover xor Good,
    Rule = r(Key, Action, Premise, Good, Clear, unknown).

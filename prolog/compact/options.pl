:- module(qlearn_options,
          [ right_actions/3,
            seed_premise/3,
            seed_options/4,
            narrowed/3
          ]).
:- use_module('../bitsets').
:- use_module(dice).
:- use_module(problem).
:- set_prolog_flag(optimise, true).

/** <module> What a rule for one state, the seed, can be made of
*/

%!  right_actions(+Problem, +Seed, -Actions) is det.

right_actions(Problem, Seed, Actions) :-
    findall(Action,
            (problem_action(Problem, Action, Right, _), getbit(Right, Seed) =:= 1),
            Actions).

%!  seed_premise(+Problem, +Seed, -Premise) is det.
%
%   Premise is the elementary one: it names every value that Seed has.

seed_premise(Problem, Seed, Premise) :-
    problem_axes(Problem, Axes),
    findall(c(Sensor, Code, Code),
            ( member(axis(Sensor, _, _, Planes, _, _), Axes),
              code_at(Planes, Seed, Code),
              Code > 0
            ),
            Premise).

%!  seed_options(+Problem, +Dice, +Seed, -Options) is det.
%
%   Options, in random order, are o(Side, Span, Set): a condition that holds
%   in Seed, whether it bounds the `low` side, the `high` one or `both`, and
%   its states.

seed_options(Problem, Dice, Seed, Options) :-
    problem_axes(Problem, Axes),
    axes_options(Axes, Problem, Dice, Seed, Listed),
    shuffled(Dice, Listed, Options),
    length(Options, Count),
    Work is 20 + 3 * Count,
    spend(Dice, Work).

axes_options([], _, _, _, []).
axes_options([Axis|Axes], Problem, Dice, Seed, Options) :-
    Axis = axis(Sensor, Kind, Count, Planes, Stride, _),
    code_at(Planes, Seed, Code),
    (   Code =:= 0
    ->  Options = Rest
    ;   ( Kind == category ; Count =< 2 )
    ->  option(Problem, both, c(Sensor, Code, Code), Options, Rest)
    ;   (   Kind == integer, Code > 1, Code < Count
        ->  option(Problem, both, c(Sensor, Code, Code), Options, Ranges)
        ;   Options = Ranges
        ),
        Below is Code - 1,
        Above is Count - Code,
        offsets(Below, Dice, Downs),
        offsets(Above, Dice, Ups),
        foldl(lower_option(Problem, Sensor, Code, Count, Stride), Downs, Ranges, Uppers),
        foldl(upper_option(Problem, Sensor, Code, Count, Stride), Ups, Uppers, Rest)
    ),
    axes_options(Axes, Problem, Dice, Seed, Rest).

% How far from the seed's value to put a bound: everywhere, or a sample.
offsets(Room, _, Offsets) :-
    Room =< 6, !,
    Last is Room - 1,
    findall(Offset, between(0, Last, Offset), Offsets).
offsets(Room, Dice, [0|Offsets]) :-
    roll(Dice, Room, Phase),
    findall(Offset, (between(0, 4, Step), Offset is (Step * Room + Phase) // 5), Offsets).

% Sampled bounds move outwards to the nearest cached cut.
lower_option(Problem, Sensor, Code, Count, Stride, Offset, Options, Rest) :-
    (   Offset =:= 0
    ->  Low = Code
    ;   Low is (Code - Offset - 1) // Stride * Stride + 1
    ),
    option(Problem, low, c(Sensor, Low, Count), Options, Rest).

upper_option(Problem, Sensor, Code, Count, Stride, Offset, Options, Rest) :-
    (   Offset =:= 0
    ->  High = Code
    ;   High is min(Count, (Code + Offset + Stride - 1) // Stride * Stride)
    ),
    option(Problem, high, c(Sensor, 1, High), Options, Rest).

option(Problem, Side, Span, Options, Rest) :-
    span_set(Problem, Span, Set),
    (   problem_all(Problem, Set)
    ->  Options = Rest
    ;   Options = [o(Side, Span, Set)|Rest]
    ).

%!  narrowed(+Span, +Premise0, -Premise) is det.
%
%   Premise has Span too, merged with any span on the same sensor.

narrowed(Span, [], [Span]) :- !.
narrowed(Span, [First|Spans], Premise) :-
    First = c(Other, Low0, High0),
    Span = c(Sensor, Low1, High1),
    (   Other < Sensor
    ->  Premise = [First|Rest],
        narrowed(Span, Spans, Rest)
    ;   Other > Sensor
    ->  Premise = [Span, First|Spans]
    ;   Low is max(Low0, Low1),
        High is min(High0, High1),
        Premise = [c(Sensor, Low, High)|Spans]
    ).

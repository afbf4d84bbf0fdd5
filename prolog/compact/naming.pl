:- module(qlearn_naming,
          [ named_rule/4,
            threshold/4
          ]).
:- use_module('../core/conditions').
:- use_module('../core/rounding').
:- use_module(problem).
:- use_module(records).
:- set_prolog_flag(optimise, true).

/** <module> From intervals of codes to conditions on values
*/

%!  named_rule(+Table, +Problem, +Found, -Rule) is det.
%
%   Rule is Found as rule(Premise, Action, Weight, Support).

named_rule(table(_, Columns, Actions, _, _), Problem, Found, rule(Premise, Name, Weight, Support)) :-
    fields(Found, rule{action:Action, premise:Intervals, positives:Positives}),
    nth1(Action, Actions, action(Name, _, _)),
    maplist(named_condition(Columns, Problem), Intervals, Premise),
    premise_cover(Problem, Intervals, Cover),
    problem_class(Problem, Action, Class),
    cover_counts(Problem, Class, Cover, Positives, Hits, Support),
    Weight is Hits rdiv Support.

named_condition(Columns, Problem, interval(Sensor, Low, High), Condition) :-
    nth1(Sensor, Columns, column(Name, Values, _)),
    problem_axis(Problem, Sensor, Axis),
    fields(Axis, axis{scale:Scale, count:Count}),
    (   Low =:= High,
        ( Scale \== continuous ; Count =:= 1 )
    ->  arg(Low, Values, Value),
        Test = is(Value)
    ;   Next is High + 1,
        range_end(Values, Low, closed, From),
        range_end(Values, Next, open, To),
        Test = range(From, To)
    ),
    condition(Condition, Name, Test).

range_end(Values, Cut, Kind, End) :-
    (   Cut > 1,
        arg(Cut, Values, _)
    ->  threshold(Values, Cut, Cut, Threshold),
        End =.. [Kind, Threshold]
    ;   End = none
    ).

%!  threshold(+Values, +First, +Last, -Threshold) is det.
%
%   Threshold is the roundest value that cuts just below one of the codes from
%   First to Last. It keeps clear of the value below, which as a float32 may
%   lie a hair under a round number.

threshold(Values, First, Last, Threshold) :-
    Before is First - 1,
    arg(Before, Values, Low0),
    arg(Last, Values, High),
    (   float(Low0),
        abs(Low0) < 1.0e308,
        Low is Low0 + abs(Low0) * 1.0e-7,
        Low < High
    ->  true
    ;   Low = Low0
    ),
    roundest(Low, High, Threshold).

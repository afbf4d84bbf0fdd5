:- module(qlearn_polish,
          [ polish/5,
            named_rules/4
          ]).
:- use_module('../bitsets').
:- use_module('../conditions').
:- use_module(problem).
:- use_module(shrink).
:- set_prolog_flag(optimise, true).

/** <module> From spans of codes to conditions that people read

No change here turns a rightly answered state into a wrong one. A range gives
way to one value, or to one bound, where that does as well, and each bound
that is left goes to the roundest number that serves.
*/

%!  polish(+Table, +Problem, +Dice, +Rules0, -Rules) is det.

polish(Table, Problem, Dice, Rules0, Rules) :-
    reword(plainer, inf, Problem, Dice, Rules0, Rules1),
    reword(moved(rounder(Table)), 3, Problem, Dice, Rules1, Rules2),
    reword(plainer, inf, Problem, Dice, Rules2, Rules).

plainer(Problem, Site, Rule, Premise) :-
    (   shorter(Problem, Site, Rule, Premise)
    ;   moved(simpler, Problem, Site, Rule, Premise)
    ).

% Move(Problem, Place, Span0, Span) may move each span on a numeric sensor.
moved(Move, Problem, Site, r(_, Action, Premise0, _, _, _), Premise) :-
    include(ranged(Problem), Premise0, Spans),
    foldl(move_span(Move, Problem, Site, Action), Spans, Premise0, Premise),
    Premise \== Premise0.

ranged(Problem, c(Sensor, Low, High)) :-
    problem_axis(Problem, Sensor, axis(_, Kind, _, _, _, _)),
    ( Kind == real ; Low < High ), !.

move_span(Move, Problem, Site, Action, Span0, Premise0, Premise) :-
    selectchk(Span0, Premise0, Rest),
    (   call(Move, Problem, place(Site, Action, Rest), Span0, Span)
    ->  ord_add_element(Rest, Span, Premise)
    ;   Premise = Premise0
    ).

serves(Problem, place(Site, Action, Rest), Span) :-
    Span = c(Sensor, Low, High),
    problem_axis(Problem, Sensor, axis(_, _, Count, _, _, _)),
    Low =< High,
    High - Low < Count - 1,
    Site = site(_, Sole, _),
    span_set(Problem, Span, Set),
    Sole /\ Set =:= Sole,
    make_rule(Problem, [Span|Rest], Action, r(Key, _, _, Good, Clear, _)),
    harmless(Site, Key, Good, Clear).

simpler(Problem, Place, c(Sensor, Low, High), Span) :-
    problem_axis(Problem, Sensor, axis(_, Kind, Count, Planes, _, _)),
    (   Kind == integer,
        Place = place(site(_, Sole, _), _, _),
        Sole =\= 0,
        State is lsb(Sole),
        code_at(Planes, State, Code),
        Span = c(Sensor, Code, Code)
    ;   Low > 1, High < Count,
        member(Span, [c(Sensor, 1, High), c(Sensor, Low, Count)])
    ),
    serves(Problem, Place, Span), !.

% A bound is known by its cut: the first code on its upper side.
rounder(table(_, _, Columns, _), Problem, Place, c(Sensor, Low0, High0), c(Sensor, Low, High)) :-
    nth1(Sensor, Columns, column(_, _, Values, _)),
    compound_name_arity(Values, _, Count),
    round_cut(low_serves(Problem, Place, Sensor, High0), Values, Count, Low0, Low),
    Cut0 is High0 + 1,
    round_cut(high_serves(Problem, Place, Sensor, Low), Values, Count, Cut0, Cut),
    High is Cut - 1.

low_serves(Problem, Place, Sensor, High, Cut) :-
    serves(Problem, Place, c(Sensor, Cut, High)).

high_serves(Problem, Place, Sensor, Low, Cut) :-
    High is Cut - 1,
    serves(Problem, Place, c(Sensor, Low, High)).

round_cut(Serves, Values, Count, Cut0, Cut) :-
    Cut0 > 1, Cut0 =< Count,
    farthest(Serves, Cut0, 2, First),
    farthest(Serves, Cut0, Count, Last),
    threshold(Values, First, Last, Threshold),
    once(( between(First, Last, Cut),
           arg(Cut, Values, Value),
           Value >= Threshold
         )),
    call(Serves, Cut), !.
round_cut(_, _, _, Cut, Cut).

% Bisects for the last cut towards End that still serves.
farthest(_, End, End, End) :- !.
farthest(Serves, From, End, Cut) :-
    Middle is End - (End - From) // 2,
    (   call(Serves, Middle)
    ->  farthest(Serves, Middle, End, Cut)
    ;   Nearer is Middle - sign(End - From),
        farthest(Serves, From, Nearer, Cut)
    ).

% The roundest number that cuts anywhere from First to Last. It keeps clear of
% the value below, which as a float32 may lie a hair under a round number.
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

%!  named_rules(+Table, +Problem, +Found, -Rules) is det.
%
%   Rules are Found as rule(Premise, Action, Weight, Support).

named_rules(Table, Problem, Found, Rules) :-
    maplist(named_rule(Table, Problem), Found, Rules).

named_rule(table(_, Distinct, Columns, Weights), Problem, r(_, Index, Spans, Good, _, _),
           rule(Premise, Action, Weight, Support)) :-
    nth1(Index, Weights, Action-_),
    maplist(named_condition(Columns), Spans, Premise),
    premise_cover(Problem, Spans, Cover),
    full_set(Distinct, Counted),
    Support is popcount(Cover /\ Counted),
    Weight is popcount(Good /\ Counted) rdiv Support.

named_condition(Columns, c(Sensor, Low, High), Condition) :-
    nth1(Sensor, Columns, column(Name, Kind, Values, _)),
    compound_name_arity(Values, _, Count),
    (   Low =:= High,
        ( Kind \== real ; Count =:= 1 )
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

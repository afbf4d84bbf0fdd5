:- module(qlearn_criterion,
          [ table_examples/3,
            planes_criterion/3,
            criterion_within/3,
            criterion_passes/2,
            loss/3,
            rows_loss/5
          ]).
:- use_module('../core/bitsets').
:- use_module(tuning).
:- set_prolog_flag(optimise, true).

/** <module> Examples, and what mistakes in them cost

Each action has a cost in each state, and the best ones cost nothing. The search
sees those costs as _examples_: in each, some actions are right, and all others
lose the example's weight. That is exact for any costs. Where a state's actions
cost 0, 2 and 7, it is one example of weight 2 in which only the first is right,
and one of weight 5 in which the first two are. Most states are one example.

A _criterion_ holds the weights, and loss/3 is the only way in which the search
measures a mistake. If all weights are 1 it is the set of the examples, and a loss
is one count of bits. Otherwise it is a list of Weight-Set, whose losses add up.

Another kind of loss needs only its costs: a clause of state_costs/3. Log loss has none,
as what a row costs depends on those that are answered with it: see rows_loss/5.
*/

%!  loss(+Criterion, +Set, -Loss) is det.
%
%   Loss is the weight of the examples in Set, which may be an expression.

loss(Criterion, Expression, Loss) :-
    Set is Expression,
    (   integer(Criterion)
    ->  Loss is popcount(Criterion /\ Set)
    ;   weighted_loss(Criterion, Set, 0, Loss)
    ).

weighted_loss([], _, Loss, Loss).
weighted_loss([Weight-Members|Criterion], Set, Loss0, Loss) :-
    Loss1 is Loss0 + Weight * popcount(Members /\ Set),
    weighted_loss(Criterion, Set, Loss1, Loss).

% Counting bits is the innermost step of the search, so it is compiled in place.

:- multifile system:goal_expansion/2.

system:goal_expansion(loss(Criterion, Expression, Loss),
                      (   integer(Criterion)
                      ->  Loss is popcount(Criterion /\ Expression)
                      ;   Set is Expression,
                          qlearn_criterion:weighted_loss(Criterion, Set, 0, Loss)
                      )) :-
    prolog_load_context(module, Module),
    predicate_property(Module:loss(_, _, _), implementation_module(qlearn_criterion)).

%!  rows_loss(+Objective, +Action, +Classes, +Rows, -Loss) is det.
%
%   Loss is that of Rows, which may be an expression, if one rule answers them with Action.
%   Classes has present(Class, Criterion, _) for all their classes. Under `log_loss` the rule
%   gives their shares, and should also name the likeliest class, so each error that this
%   would avoid costs one more.

rows_loss(Objective, Action, Classes, Expression, Loss) :-
    Rows is Expression,
    totals(Classes, Rows, Action, 0, 0, 0, 0, Total, Right, Most, Logs),
    (   Objective == accuracy
    ->  Loss is Total - Right
    ;   Nats is Total * log(max(1.0e-9, Total)) - Logs,
        Loss is round(1024 * Nats) / 1024.0 + Most - Right  % machines differ in the last digit
    ).

totals([], _, _, Total, Right, Most, Logs, Total, Right, Most, Logs).
totals([present(Class, Hits, _)|Classes], Rows, Action, Total0, Right0, Most0, Logs0,
       Total, Right, Most, Logs) :-
    loss(Hits, Rows, Weight),
    (   Weight =:= 0
    ->  totals(Classes, Rows, Action, Total0, Right0, Most0, Logs0, Total, Right, Most, Logs)
    ;   Total1 is Total0 + Weight,
        ( Class == Action -> Right1 = Weight ; Right1 = Right0 ),
        Most1 is max(Most0, Weight),
        Logs1 is Logs0 + Weight * log(Weight),
        totals(Classes, Rows, Action, Total1, Right1, Most1, Logs1, Total, Right, Most, Logs)
    ).

%!  criterion_within(+Criterion0, +Set, -Criterion) is det.
%
%   Under Criterion only the examples in Set weigh anything.

criterion_within(Examples, Set, Within) :-
    integer(Examples), !,
    Within is Examples /\ Set.
criterion_within([], _, []).
criterion_within([Weight-Members|Criterion0], Set, Criterion) :-
    Within is Members /\ Set,
    ( Within =:= 0 -> Criterion = Rest ; Criterion = [Weight-Within|Rest] ),
    criterion_within(Criterion0, Set, Rest).

%!  criterion_passes(+Criterion, -Passes) is det.
%
%   A loss takes so many counts of bits.

criterion_passes(Criterion, Passes) :-
    ( integer(Criterion) -> Passes = 1 ; length(Criterion, Passes) ).

%!  planes_criterion(+Planes, +All, -Criterion) is det.
%
%   Each example of All weighs its code in Planes. Criterion has a set for each
%   weight if those are few, as with class weights, and else one for each plane.

planes_criterion(Planes, All, Criterion) :-
    findall(Weight-Plane, (nth0(Bit, Planes, Plane), Plane =\= 0, Weight is 1 << Bit), ByPlane),
    (   ByPlane = [1-Examples]
    ->  Criterion = Examples
    ;   length(ByPlane, Most),
        at_least(Planes, 1, All, Weighty),
        equal_weights(Weighty, Planes, Most, ByWeight)
    ->  Criterion = ByWeight
    ;   Criterion = ByPlane
    ).

equal_weights(0, _, _, []) :- !.
equal_weights(Open, Planes, Most, [Weight-Members|Criterion]) :-
    Most > 0,
    Example is lsb(Open),
    code_at(Planes, Example, Weight),
    codes_between(Planes, Weight, Weight, Open, Equal),
    Members is Equal /\ Open,
    Left is Open xor Members,
    Fewer is Most - 1,
    equal_weights(Left, Planes, Fewer, Criterion).

%!  table_examples(+Table, -Examples, -Criterion) is det.
%
%   An action costs its _regret_: how far it falls short of the best in its state,
%   by the Q-values if Table has them, and else by the numbers of rows. Examples is
%   a table with the states of Table, and then their further examples. Those have
%   no rows, so they change no rule's weight or support.

table_examples(Table, table(Size, Columns, Actions, Rows, none), Criterion) :-
    Table = table(States, Columns0, Actions0, Rows, _),
    graded_states(Table, Graded),
    state_costs(Table, Graded, Costs),
    foldl(state_examples, Costs, Firsts, Further-States, []-Size),
    maplist(extended_column(Further), Columns0, Columns),
    foldl(extended_action(Further), Actions0, Actions, 1, _),
    foldl(add_best_hits(Graded), Actions0, [], Uniform),
    findall(Place-Weight, member(example(Place, _, Weight, _), Further), Others),
    append(Firsts, Others, Weights),
    weight_planes(Weights, Listed),
    united_planes(Uniform, Listed, Planes),
    full_set(Size, All),
    planes_criterion(Planes, All, Criterion).

% The states in which wrong actions may differ in cost. Elsewhere each loses all the rows.
graded_states(table(_, _, Actions, _, none), Graded) :- !,
    aggregate_all(bag(Plane /\ \Right),
                  (member(action(_, Right, Hits), Actions), member(Plane, Hits)),
                  Outvoted),
    foldl(unite, Outvoted, 0, Graded).
graded_states(table(Size, _, _, _, _), All) :-
    full_set(Size, All).

unite(Set, Union0, Union) :-
    Union is Union0 \/ Set.

add_best_hits(Graded, action(_, _, Hits), Planes0, Planes) :-
    findall(Plane, (member(Whole, Hits), Plane is Whole /\ \Graded), Uniform),
    united_planes(Uniform, Planes0, Planes).

united_planes([One|Ones], [Other|Others], [Plane|Planes]) :- !,
    Plane is One \/ Other,
    united_planes(Ones, Others, Planes).
united_planes(Ones, Others, Planes) :-
    append(Ones, Others, Planes).

%   state_costs(+Table, +States, -Costs) is det.
%
%   Costs has State-List for each of States, with a whole number for each action.

state_costs(table(_, _, Actions, _, none), States, Costs) :- !,
    findall(State-Regrets,
            ( set_member(State, States),
              maplist(state_hits(State), Actions, Hits),
              regrets(Actions, State, Hits, Regrets)
            ),
            Costs).
state_costs(table(Size, _, Actions, _, Q), _, Costs) :-
    findall(State-Regrets,
            (nth0(State, Q, Values), regrets(Actions, State, Values, Regrets)),
            Exact),
    aggregate_all(sum(Worst), (member(_-Regrets, Exact), largest(Regrets, Worst)), Total),
    Mean is Total / Size,
    tuned(regret_units, PerState-InAll),
    Unit is max(max(Mean / PerState, Total / max(InAll, Size)), 1.0e-300),
    maplist(in_units(Unit, Mean), Exact, Costs).

state_hits(State, action(_, _, Planes), Hits) :-
    code_at(Planes, State, Hits).

regrets(Actions, State, Values, Regrets) :-
    largest(Values, Best),
    maplist(regret(State, Best), Actions, Values, Regrets).

regret(State, Best, action(_, Right, _), Value, Regret) :-
    (   getbit(Right, State) =:= 1
    ->  Regret = 0
    ;   integer(Value), integer(Best)
    ->  Regret is max(1, Best - Value)
    ;   number(Value)
    ->  Regret is max(1.0e-300, min(1.0e300, 2 * (Best / 2 - Value / 2)))   % halves cannot overflow
    ;   Regret = unknown
    ).

largest(Values, Largest) :-
    include(number, Values, Numbers),
    ( max_list(Numbers, Largest) -> true ; Largest = 0 ).

% An action without a value is taken to be as bad as the worst, here or on average.
in_units(Unit, Mean, State-Regrets, State-Costs) :-
    largest([Mean|Regrets], Unknown),
    maplist(units(Unit, Unknown), Regrets, Costs).

units(_, _, 0, 0) :- !.
units(Unit, Unknown, Regret, Cost) :-
    ( Regret == unknown -> Known = Unknown ; Known = Regret ),
    Cost is max(1, round(Known / Unit)).

% The state itself is the example for its least mistake. Each further one is
% example(Place, State, Weight, Rights), with a bit for each action that is right in it.
state_examples(State-Costs, State-Least, Examples-Place, Rest-Next) :-
    sort(Costs, Levels),
    (   append(_, [Least|Higher], Levels), Least > 0
    ->  foldl(further_example(State, Costs), Higher, Examples-Place-Least, Rest-Next-_)
    ;   Least = 1,
        Rest-Next = Examples-Place
    ).

further_example(State, Costs, Level, [Example|Rest]-Place-Below, Rest-Next-Level) :-
    Weight is Level - Below,
    aggregate_all(sum(1 << Action), (nth1(Action, Costs, Cost), Cost < Level), Rights),
    Example = example(Place, State, Weight, Rights),
    Next is Place + 1.

extended_column(Further, column(Name, Values, Planes0), column(Name, Values, Planes)) :-
    maplist(extended_plane(Further), Planes0, Planes).

extended_plane(Further, Plane0, Plane) :-
    findall(Place-1,
            (member(example(Place, State, _, _), Further), getbit(Plane0, State) =:= 1),
            Pieces),
    pieces_set([0-Plane0|Pieces], Plane).

extended_action(Further, action(Name, Right0, Hits), action(Name, Right, Hits), Action, Next) :-
    Next is Action + 1,
    findall(Place-1,
            (member(example(Place, _, _, Rights), Further), getbit(Rights, Action) =:= 1),
            Pieces),
    pieces_set([0-Right0|Pieces], Right).

weight_planes(Weights, Planes) :-
    pairs_values(Weights, Values),
    max_list([1|Values], Largest),
    Top is msb(Largest),
    findall(Plane,
            ( between(0, Top, Bit),
              findall(Place-1, (member(Place-Weight, Weights), getbit(Weight, Bit) =:= 1), Pieces),
              pieces_set(Pieces, Plane)
            ),
            Planes).

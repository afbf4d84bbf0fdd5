:- module(qlearn_linear,
          [ corners_allow/2,
            exact_sums/2,
            is_summed/2,
            constrain_sums/3,
            value_amount/3
          ]).
:- use_module('../core/conditions').
:- use_module('../core/relations').
:- use_module('../core/values').
:- use_module(inequalities).
:- use_module(roundoff).

/** <module> Bounds on sums, as linear constraints

Inference adds floats from the left, and library(clpq) is exact. So there are three
_models_ of a list of Sum-Range:

  - `decimal` takes each number as it is written. It suggests round values, and proves nothing.
  - `machine` takes each float at its exact value, and allows for the rounding of each product
    and each addition. It admits every state that inference does, so its failure is a proof.
  - `loose` is `decimal` with each bound widened by more than all rounding. Its failure is a
    proof too, which it finds far more quickly.

Operands has Name-operand(Slot, Amount) for each number or date, with a slot as in
slots.pl. Amount is the variable for what it counts in a sum.
*/

%!  corners_allow(+Operands, +Bounded) is semidet.
%
%   Rounding keeps the order, so a sum is least and greatest at two corners of its slots.
%   Fails if inference, run there, shows that the sum misses its range.

corners_allow(Operands, Sum-range(From, To)) :-
    sum_parts(Sum, Parts),
    forall(( member(Upwards-Test, [1-range(From, none), -1-range(none, To)]),
             maplist(corner_value(Operands, Upwards), Parts, Corner),
             reading(Corner, Sum, Extreme)
           ),
           passes(Test, Extreme)).

corner_value(Operands, Upwards, Coefficient-Name, Name=Value) :-
    memberchk(Name-operand(slot(_, _, _, First-Last), _), Operands),
    ( Upwards * Coefficient > 0 -> Value = Last ; Value = First ),
    Value \== none.

%!  exact_sums(+Operands, +Sums) is semidet.
%
%   All is integer, so nothing is rounded.

exact_sums(Operands, Sums) :-
    forall(( member(Sum-_, Sums), sum_parts(Sum, Parts) ), whole_parts(Operands, Parts)).

%!  is_summed(+Sums, +Operand) is semidet.

is_summed(Sums, Name-_) :-
    member(Sum-_, Sums),
    operands(Sum, Names),
    memberchk(Name, Names), !.

%!  value_amount(+Model, +Value, -Amount) is det.

value_amount(machine, Value, Amount) :-
    amount(Value, Number),
    Amount is rational(Number).
value_amount(loose, Value, Amount) :-
    value_amount(decimal, Value, Amount).
value_amount(decimal, Value, Amount) :-
    position(Value, Position),
    whole_step(Value, Unit),
    Amount is rationalize(Position) rdiv Unit.

%!  constrain_sums(+Model, +Operands, +Sums) is nondet.
%
%   The solutions are disjoint.

constrain_sums(Model, Operands, Sums) :-
    include(is_summed(Sums), Operands, Summed),
    maplist(constrain_operand(Model), Summed),
    constrain_totals(Model, Operands, Sums).

constrain_totals(decimal, Operands, Sums) :-
    maplist(constrain_exact(decimal, Operands), Sums).
constrain_totals(loose, Operands, Sums) :-
    maplist(unknown_size, Operands, Sizes),
    maplist(constrain_loosely(Operands, Sizes), Sums).
constrain_totals(machine, Operands, Sums) :-
    partition(whole_sum(Operands), Sums, Whole, Others),
    maplist(constrain_exact(machine, Operands), Whole),
    maplist(normal_bounds, Others, Normal),
    map_list_to_pairs(operand_count, Normal, Keyed),
    sort(1, @>=, Keyed, Sorted),
    pairs_values(Sorted, LongestFirst),
    foldl(constrain_rounded(Operands), LongestFirst, [], Steps),
    keep_order(Steps).

unknown_size(Name-operand(Slot, Amount), Name-size(Slot, Amount, _)).

% A sum takes far fewer than 2^13 roundings, each of at most 2^-53 of its size.
constrain_loosely(Operands, Sizes, Sum-range(From, To)) :-
    sum_parts(Sum, Parts),
    foldl(add_size(Sizes), Parts, 1, Size),
    foldl(add_exact(decimal, Operands), Parts, 0, Total),
    maplist(loose_end(Total, Size), [1-From, -1-To]).

add_size(Sizes, Coefficient-Name, Sum, Sum + Factor * Size) :-
    memberchk(Name-Absolute, Sizes),
    linear_size(Absolute, Size),
    Factor is ceiling(abs(Coefficient)).

loose_end(Total, Size, Inwards-End) :-
    (   End == none
    ->  true
    ;   arg(1, End, Value),
        Least is Inwards * rationalize(Value),
        Reach is ceiling(abs(Value)),
        Share is 1 rdiv (1 << 40),
        at_least(closed, Least - Share * (Size + Reach), Inwards * Total)
    ).

whole_sum(Operands, Bounded) :-
    exact_sums(Operands, [Bounded]).

operand_count(Parts-_, Count) :-
    length(Parts, Count).

constrain_operand(Model, _-operand(slot(_, Kind, Range, First-Last), Amount)) :-
    (   First == Last, First \== none
    ->  value_amount(Model, First, Amount)
    ;   Model \== machine, Kind == real
    ->  constrain_range(Model, real, Range, Amount)
    ;   maplist(closed_end, [First, Last], [From, To]),
        constrain_range(Model, real, range(From, To), Amount)
    ).

closed_end(Value, End) :-
    ( Value == none -> End = none ; End = closed(Value) ).

constrain_exact(Model, Operands, Sum-Range) :-
    sum_parts(Sum, Parts),
    foldl(add_exact(Model, Operands), Parts, 0, Total),
    (   whole_parts(Operands, Parts)
    ->  foldl(common_divisor, Parts, 0, Divisor),
        Kind = multiple(Divisor)
    ;   Kind = real
    ),
    constrain_range(Model, Kind, Range, Total).

common_divisor(Coefficient-_, Divisor0, Divisor) :-
    Divisor is gcd(Divisor0, Coefficient).

add_exact(Model, Operands, Coefficient-Name, Total, Total + Exact * Amount) :-
    memberchk(Name-operand(_, Amount), Operands),
    value_amount(Model, Coefficient, Exact).

constrain_range(Model, Kind, range(From, To), Total) :-
    constrain_end(Model, Kind, From, 1, Total),
    constrain_end(Model, Kind, To, -1, Total).

% Bounds on a whole sum are drawn in to values that it can have, so differences need no search.
constrain_end(_, _, none, _, _) :- !.
constrain_end(Model, Kind, End, Inwards, Total) :-
    End =.. [Openness, Value],
    value_amount(Model, Value, Amount),
    Bound is Inwards * Amount,
    (   Kind = multiple(Divisor)
    ->  (   Openness == open
        ->  Least is (floor(Bound rdiv Divisor) + 1) * Divisor
        ;   Least is ceiling(Bound rdiv Divisor) * Divisor
        ),
        at_least(closed, Least, Inwards * Total)
    ;   Kind == unrounded
    ->  rounds_past(Openness, Bound, Inwards * Total)
    ;   at_least(Openness, Bound, Inwards * Total)
    ).

normal_bounds(Sum-Range, Parts-(Sign-Range)) :-
    sum_parts(Sum, Written),
    normal_parts(Written, Sign, Parts).

% The last addition is bounded exactly. Its result may also be a step of a longer sum.
constrain_rounded(Operands, Parts-(Sign-Range), Steps0, Steps) :-
    (   Parts = [_, _|_]
    ->  addends(Operands, Parts, step(Left, _), step(Right, _), Steps0, Steps),
        constrain_range(machine, unrounded, Range, Sign * (Left + Right)),
        (   memberchk(Parts-step(Rounded, _), Steps)
        ->  constrain_range(machine, real, Range, Sign * Rounded)
        ;   true
        )
    ;   sum_step(Operands, Parts, step(Product, _), Steps0, Steps),
        constrain_range(machine, real, Range, Sign * Product)
    ).

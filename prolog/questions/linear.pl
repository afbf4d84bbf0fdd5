:- module(qlearn_linear,
          [ corners_allow/2,
            exact_sums/2,
            is_summed/2,
            constrain_sums/3,
            constrain_distance/3,
            constrain_least/2,
            normal_parts/3,
            amount_range/3,
            value_amount/3
          ]).
:- use_module('../core/conditions').
:- use_module('../core/relations').
:- use_module('../core/values').
:- use_module(slots).

/** <module> Bounds on sums, as linear constraints

Inference adds floats from the left, and library(clpq) is exact. So there are three
_models_ of a list of Sum-Range:

  - `decimal` takes each number as it is written. It suggests round values, and proves nothing.
  - `machine` takes each float at its exact value, and allows for the rounding of each product
    and each addition. It admits every state that inference does, so its failure is a proof.
  - `loose` is `decimal` with each bound widened by more than all rounding, where the operands
    are bounded. Its failure is a proof too, which it finds more quickly.

Operands has Name-operand(Slot, Amount) for each number or date, with a slot as in
slots.pl. Amount is the variable for what it counts in a sum.
*/

:- autoload(library(clpq), [{}/1, inf/2, sup/2]).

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

whole_parts(Operands, Parts) :-
    forall(member(Coefficient-Name, Parts),
           ( integer(Coefficient), memberchk(Name-operand(slot(_, whole, _, _), _), Operands) )).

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
    maplist(constrain_loosely(Operands), Sums).
constrain_totals(machine, Operands, Sums) :-
    partition(whole_sum(Operands), Sums, Whole, Others),
    maplist(constrain_exact(machine, Operands), Whole),
    maplist(normal_bounds, Others, Normal),
    map_list_to_pairs(operand_count, Normal, Keyed),
    sort(1, @>=, Keyed, Sorted),
    pairs_values(Sorted, LongestFirst),
    foldl(constrain_rounded(Operands), LongestFirst, [], _).

% A sum takes far fewer than 2^13 roundings, each of at most 2^-53 of its size.
constrain_loosely(Operands, Sum-range(From, To)) :-
    sum_parts(Sum, Parts),
    (   foldl(add_largest(Operands), Parts, 1, Size)
    ->  foldl(add_exact(decimal, Operands), Parts, 0, Total),
        maplist(loose_end(Total, Size), [1-From, -1-To])
    ;   true
    ).

add_largest(Operands, Coefficient-Name, Size0, Size) :-
    memberchk(Name-operand(slot(_, _, _, First-Last), _), Operands),
    maplist(amount, [First, Last], [Low, High]),
    Size is Size0 + ceiling(abs(Coefficient)) * ceiling(max(abs(Low), abs(High))).

loose_end(Total, Size, Inwards-End) :-
    (   End == none
    ->  true
    ;   arg(1, End, Value),
        Least is Inwards * rationalize(Value) - (Size + ceiling(abs(Value))) rdiv (1 << 40),
        at_least(closed, Least, Inwards * Total)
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
        {Inwards * Total >= Least}
    ;   Kind == unrounded
    ->  rounds_past(Openness, Bound, Inwards * Total)
    ;   at_least(Openness, Bound, Inwards * Total)
    ).

at_least(open, Bound, Total) :-
    {Total > Bound}.
at_least(closed, Bound, Total) :-
    {Total >= Bound}.

% Total, once rounded, is past Bound just if it is past the middle between two floats, where
% a tie goes to the even one. Near 0 no addition rounds, so x < y is exact.
rounds_past(Openness, 0, Total) :- !,
    at_least(Openness, 0, Total).
rounds_past(_, Bound, Total) :-
    abs(Bound) >= 1 << 53, !,
    Least is Bound - abs(Bound) rdiv (1 << 52),
    at_least(closed, Least, Total).
rounds_past(Openness, Bound, Total) :-
    (   Openness == open
    ->  Low = Bound,
        High is rational(nexttoward(float(Bound), 1.0e300))
    ;   Low is rational(nexttoward(float(Bound), -1.0e300)),
        High = Bound
    ),
    Middle is (Low + High) rdiv 2,
    ( (High rdiv (High - Low)) mod 2 =:= 0 -> Tie = closed ; Tie = open ),
    at_least(Tie, Middle, Total).

%!  normal_parts(+Written, -Sign, -Parts) is det.
%
%   The sum of the parts Written is Sign times that of Parts, in floats too: the first two
%   may change places, and all may change their sign.

normal_parts(Written, Sign, Parts) :-
    (   Written = [One, Other|Rest], One = _-Name, Other = _-Earlier, Earlier @< Name
    ->  Ordered = [Other, One|Rest]
    ;   Ordered = Written
    ),
    Ordered = [First-_|_],
    ( First < 0 -> Sign = -1 ; Sign = 1 ),
    findall(Signed-Operand, (member(Factor-Operand, Ordered), Signed is Sign * Factor), Parts).

normal_bounds(Sum-Range, Parts-(Sign-Range)) :-
    sum_parts(Sum, Written),
    normal_parts(Written, Sign, Parts).

% Steps has Key-step(Value, Size) for each operand, product and partial sum so far. Sums
% that start alike share them, and so round alike. Size is at least the absolute Value.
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

addends(Operands, Parts, Left, Right, Steps0, Steps) :-
    once(append(Before, [Last], Parts)),
    sum_step(Operands, Before, Left, Steps0, Steps1),
    sum_step(Operands, [Last], Right, Steps1, Steps).

sum_step(Operands, Written, step(Sign * Value, Size), Steps0, Steps) :-
    normal_parts(Written, Sign, Parts),
    (   memberchk(Parts-step(Value, Size), Steps0)
    ->  Steps = Steps0
    ;   new_step(Operands, Parts, step(Value, Size), Steps0, Steps1),
        Steps = [Parts-step(Value, Size)|Steps1]
    ).

% What is fixed is computed as inference does. An absolute value is linear only on one side
% of 0, so it is left open until a bound on rounding needs it: a comparison takes no cases.
new_step(Operands, Parts, step(Value, Size), Steps, Steps) :-
    maplist(fixed_part(Operands), Parts, Fixed), !,
    weighted_sum(Fixed, Computed),
    Value is rational(Computed),
    Size is abs(Value).
new_step(Operands, [1-Name], step(Amount, size(Slot, Amount, _)), Steps, Steps) :- !,
    memberchk(Name-operand(Slot, Amount), Operands).
new_step(Operands, [Coefficient-Name], step(Value, Size), Steps0, Steps) :- !,
    sum_step(Operands, [1-Name], step(Amount, Magnitude), Steps0, Steps),
    Factor is rational(Coefficient),
    (   ( integer(Factor), popcount(Factor) =:= 1 ; whole_parts(Operands, [Coefficient-Name]) )
    ->  Value-Size = (Factor * Amount)-(Factor * Magnitude)
    ;   least_step(Underflow),
        rounding_error(Factor * Magnitude, Underflow, Error, Size),
        Value = Factor * Amount + Error
    ).
new_step(Operands, Parts, step(Value, Size), Steps0, Steps) :-
    addends(Operands, Parts, step(Left, LeftSize), step(Right, RightSize), Steps0, Steps),
    (   whole_parts(Operands, Parts)
    ->  Value-Size = (Left + Right)-(LeftSize + RightSize)
    ;   rounding_error(LeftSize + RightSize, 0, Error, Size),
        % Each addend is a float too, so the nearest float is no farther off than it.
        maplist(error_within(Error), [LeftSize, RightSize]),
        Value = Left + Right + Error
    ).

fixed_part(Operands, Coefficient-Name, Coefficient-Number) :-
    memberchk(Name-operand(slot(_, _, _, Value-Same), _), Operands),
    Value == Same,
    amount(Value, Number).

% Twice the unit roundoff, since a long integer is first rounded to a float.
rounding_error(Exact, Underflow, Error, Exact + Most) :-
    Roundoff is 1 rdiv (1 << 52),
    Most = Roundoff * Exact + Underflow,
    error_within(Error, Most).

error_within(Error, Size) :-
    linear_size(Size, Most),
    {Error =< Most, -Error =< Most}.

linear_size(size(slot(_, _, _, First-Last), Amount, Size), Size) :- !,
    (   nonvar(Size)
    ->  true
    ;   amount(First, Low), Low >= 0
    ->  Size = 1 * Amount
    ;   amount(Last, High), High =< 0
    ->  Size = -1 * Amount
    ;   maplist(amount, [First, Last], [Low, High])
    ->  Size is max(-rational(Low), rational(High))
    ;   ( {Amount >= 0}, Size = 1 * Amount ; {Amount < 0}, Size = -1 * Amount )
    ).
linear_size(Size0, Size) :-
    (   number(Size0)
    ->  Size = Size0
    ;   Size0 =.. [Operator|Terms0],
        maplist(linear_size, Terms0, Terms),
        Size =.. [Operator|Terms]
    ).

%!  constrain_distance(+Moves, +Bound, -Total) is semidet.
%
%   Moves has move(Amount, Side, Origin, Width), with the sign of the move as Side, or 0 if it
%   may have either. Total adds up their shares of the widths. It is below Bound, if not `none`.

constrain_distance(Moves, Bound, Total) :-
    foldl(add_distance, Moves, 0, Total),
    ( Bound == none -> true ; {Total < Bound} ).

add_distance(move(Amount, Side, Origin, Width), Total, Total + Distance / Width) :-
    (   Side =:= 0
    ->  {Distance >= Amount - Origin, Distance >= Origin - Amount}
    ;   Distance = Side * (Amount - Origin)
    ).

%!  constrain_least(+Total, +Slack) is det.
%
%   Total is within Slack of the least that it can be.

constrain_least(Total, Slack) :-
    inf(Total, Least),
    {Total =< Least + Slack}.

%!  amount_range(+Amount, -Low, -High) is det.
%
%   The constraints keep Amount from Low to High, either of which may be `none`.

amount_range(Amount, Low, High) :-
    ( inf(Amount, Low) -> true ; Low = none ),
    ( sup(Amount, High) -> true ; High = none ).

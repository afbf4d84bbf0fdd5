:- module(qlearn_roundoff,
          [ whole_parts/2,
            normal_parts/3,
            rounds_past/3,
            addends/6,
            sum_step/5,
            linear_size/2,
            keep_order/1
          ]).
:- use_module('../core/relations').
:- use_module(inequalities).
:- use_module(slots).

/** <module> What rounding can do to a sum of floats, as linear constraints

A _step_ is step(Value, Size) for an operand, a product or a partial sum. Value is a linear
expression, with a bounded variable for each rounding, and Size is at least its absolute value.
Steps has Parts-Step for those so far: sums that start alike share them, and so round alike.
It also has rounded(Names, Exact, Value, Floats) for each operation on the operands Names that
may round. Floats are values that no rounding of Exact can cross.
Operands are as in linear.pl.
*/

%!  whole_parts(+Operands, +Parts) is semidet.

whole_parts(Operands, Parts) :-
    forall(member(Coefficient-Name, Parts),
           ( integer(Coefficient), memberchk(Name-operand(slot(_, whole, _, _), _), Operands) )).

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

%!  rounds_past(+Openness, +Bound, +Total) is semidet.
%
%   Total, once rounded, is past Bound just if it is past the middle between two floats, where
%   a tie goes to the even one. Near 0 no addition rounds, so x < y is exact.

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

%!  addends(+Operands, +Parts, -Left, -Right, +Steps0, -Steps) is nondet.
%
%   The last addition of the sum of Parts adds the steps Left and Right.

addends(Operands, Parts, Left, Right, Steps0, Steps) :-
    once(append(Before, [Last], Parts)),
    sum_step(Operands, Before, Left, Steps0, Steps1),
    sum_step(Operands, [Last], Right, Steps1, Steps).

%!  sum_step(+Operands, +Parts, -Step, +Steps0, -Steps) is nondet.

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
    sum_step(Operands, [1-Name], step(Amount, Magnitude), Steps0, Steps1),
    Factor is rational(Coefficient),
    Exact = Factor * Amount,
    least_step(Underflow),
    (   ( integer(Factor), is_power_of_two(Factor) ; whole_parts(Operands, [Coefficient-Name]) )
    ->  Error-Size = 0-(Factor * Magnitude)
    ;   is_power_of_two(Factor)
    ->  error_within(Error, Underflow),
        Size = Factor * Magnitude + Underflow
    ;   rounding_error(Factor * Magnitude, Underflow, Error, Size)
    ),
    Value = Exact + Error,
    Steps = [rounded([Name], Exact, Value, [0, Amount])|Steps1].
new_step(Operands, Parts, step(Value, Size), Steps0, Steps) :-
    addends(Operands, Parts, step(Left, LeftSize), step(Right, RightSize), Steps0, Steps1),
    (   whole_parts(Operands, Parts)
    ->  Error-Size = 0-(LeftSize + RightSize)
    ;   rounding_error(LeftSize + RightSize, 0, Error, Size),
        % Each addend is a float too, so the nearest float is no farther off than it.
        maplist(error_within(Error), [LeftSize, RightSize])
    ),
    Value = Left + Right + Error,
    pairs_values(Parts, Names),
    Steps = [rounded(Names, Left + Right, Value, [0, Left, Right])|Steps1].

is_power_of_two(Factor) :-
    popcount(numerator(Factor) * denominator(Factor)) =:= 1.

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
    at_least(closed, Error, Most),
    at_least(closed, -1 * Error, Most).

%!  linear_size(+Size0, -Size) is nondet.
%
%   Size is Size0 with a linear term for each size(Slot, Amount, Term), which is at least the
%   absolute value of Amount. Where Slot is endless, each sign gives a solution.

linear_size(size(slot(_, _, _, First-Last), Amount, Size), Size) :- !,
    (   nonvar(Size)
    ->  true
    ;   amount(First, Low), Low >= 0
    ->  Size = 1 * Amount
    ;   amount(Last, High), High =< 0
    ->  Size = -1 * Amount
    ;   maplist(amount, [First, Last], [Low, High])
    ->  Size is max(-rational(Low), rational(High))
    ;   member(Sign-Openness, [1-closed, -1-open]),
        Size = Sign * Amount,
        at_least(Openness, 0, Size)
    ).
linear_size(Size0, Size) :-
    (   number(Size0)
    ->  Size = Size0
    ;   Size0 =.. [Operator|Terms0],
        maplist(linear_size, Terms0, Terms),
        Size =.. [Operator|Terms]
    ).

%!  keep_order(+Steps) is semidet.
%
%   Rounding never reverses an order. So where the constraints imply that one exact result is at
%   most another of the same operands, or at most a float, the same holds once they are rounded.

keep_order([]).
keep_order([Step|Earlier]) :-
    keep_order(Earlier),
    (   Step = rounded(Names, Exact, Value, Floats)
    ->  pairs_keys_values(Unmoved, Floats, Floats),
        convlist(rounding_of(Names), Earlier, Alike),
        append(Unmoved, Alike, Others),
        maplist(same_order(Exact-Value), Others)
    ;   true
    ).

rounding_of(Names, rounded(Names, Exact, Value, _), Exact-Value).

same_order(Exact-Value, OtherExact-Other) :-
    ( implied_at_least(Exact, OtherExact) -> at_least(closed, Value, Other) ; true ),
    ( implied_at_least(OtherExact, Exact) -> at_least(closed, Other, Value) ; true ).

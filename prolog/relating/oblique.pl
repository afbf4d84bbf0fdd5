:- module(qlearn_oblique,
          [ oblique_sums/4
          ]).
:- use_module('../compact/tuning').
:- set_prolog_flag(optimise, true).

/** <module> Weighted sums that separate the actions

Grows the top of an oblique decision tree on a sample of states, and keeps only
the sums that it splits on. A split starts from one sensor, and gains an operand
for as long as that lowers the Gini impurity beyond chance. Coefficients move
along a ladder of round numbers.

Sensors are numbered from 1. A sum is an ordered list of Sensor-Coefficient. A
_node_ is node(Labels, Columns): 1 or 0 for each of its states, as one action is
right there or not, and a list of amounts for each sensor.
*/

%!  oblique_sums(+Roots, +Kin, +Splits, -Sums) is det.
%
%   Sums, most useful first, come from up to so many Splits of the nodes Roots,
%   and no two have the same operands and signs. Kin is kin(Pairs, Share): Pairs has
%   One-Other for the sensors that may stand in a sum, and an operand must take away
%   that Share of the impurity.

oblique_sums(Roots, Kin, Splits, Sums) :-
    convlist(keyed_node, Roots, Keyed),
    keysort(Keyed, Queue),
    grow(Splits, Queue, Kin, Found),
    findall(Shape-(Gain-Sum), (member(Gain-Sum, Found), maplist(part_sign, Sum, Shape)), Shaped),
    keysort(Shaped, ByShape),
    group_pairs_by_key(ByShape, Groups),
    findall(Total-Sum,
            ( member(_-Alike, Groups),
              max_member(_-Sum, Alike),
              aggregate_all(sum(Gain), member(Gain-_, Alike), Total)
            ),
            Totals),
    sort(1, @>=, Totals, Ordered),
    pairs_values(Ordered, Sums).

part_sign(Sensor-Coefficient, Sensor-Sign) :-
    Sign is sign(Coefficient).

% The most mixed node comes first. Fails for a pure one.
keyed_node(Node, Key-Node) :-
    Node = node(Labels, _),
    length(Labels, Count),
    sum_list(Labels, Ones),
    Ones > 1, Ones < Count - 1,
    Key is -Ones * (Count - Ones) / Count.

grow(Splits, [Key-Node|Queue0], Kin, Found) :-
    Splits > 0, !,
    tuned(split_states, Most),
    first_states(Most, Node, Sample),
    best_split(Sample, Kin, Single, split(Impurity, Sum0, _)),
    (   Sum0 = [_, _|_]
    ->  split(Node, Sum0, Start),
        climb(Node, Start, split(_, Sum, Bound)),
        Gain is Key * (Impurity / Single - 1),
        Found = [Gain-Sum|Rest]
    ;   split(Node, Sum0, split(_, Sum, Bound)),
        Found = Rest
    ),
    projection(Node, Sum, Amounts),
    findall(Own-Child,
            ( member(Side, [=<, >]),
              side_node(Side, Bound, Amounts, Node, Child),
              keyed_node(Child, Own-_),
              Own > Key
            ),
            Queue1, Queue0),
    keysort(Queue1, Queue),
    Left is Splits - 1,
    grow(Left, Queue, Kin, Rest).
grow(_, _, _, []).

first_states(Most, node(Labels0, Columns0), node(Labels, Columns)) :-
    maplist(first_items(Most), [Labels0|Columns0], [Labels|Columns]).

first_items(Most, List, First) :-
    ( length(First, Most), append(First, _, List) -> true ; First = List ).

side_node(Side, Bound, Amounts, node(Labels0, Columns0), node(Labels, Columns)) :-
    findall(Inside, (member(A, Amounts), (call(Side, A, Bound) -> Inside = 1 ; Inside = 0)), Flags),
    maplist(flagged(Flags), [Labels0|Columns0], [Labels|Columns]).

flagged([], [], []).
flagged([Flag|Flags], [Item|Items], Kept) :-
    ( Flag =:= 1 -> Kept = [Item|Rest] ; Kept = Rest ),
    flagged(Flags, Items, Rest).

% Single is the least impurity that one sensor leaves.
best_split(Node, Kin, Single, Best) :-
    Node = node(_, Columns),
    findall(Split, (nth1(Sensor, Columns, _), split(Node, [Sensor-1], Split)), Splits),
    msort(Splits, [First|Others]),
    First = split(Single, _, _),
    first_items(2, [First|Others], Starts),
    lengthened(Node, Kin, Starts, First, Best).

lengthened(Node, Kin, Starts, Best0, Best) :-
    Best0 = split(Before, Sum0, _),
    Node = node(Labels, _),
    length(Labels, Count),
    Kin = kin(Pairs, Share),
    tuned(operand_chance, Chance),
    Needed is Before * (1 - max(Share, Chance / Count)),
    (   Before > 0,
        tuned(most_operands, Most),
        \+ length(Sum0, Most),
        findall(Sum, (member(split(_, Own, _), Starts), with_operand(Node, Pairs, Own, Sum)), Sums),
        least_split(Node, Sums, Rough),
        Rough = split(Promise, _, _),
        Promise < (Before + Needed) / 2,
        climb(Node, Rough, Longer),
        Longer = split(After, _, _),
        After < Needed
    ->  lengthened(Node, Kin, [Longer], Longer, Best)
    ;   Best = Best0
    ).

% The new operand gets half the spread of the sum, or the same coefficient as its first.
with_operand(Node, Kin, Sum0, Sum) :-
    Node = node(_, Columns),
    projection(Node, Sum0, Amounts),
    spread(Amounts, Wide),
    Sum0 = [_-First|_],
    nth1(Sensor, Columns, Column),
    \+ memberchk(Sensor-_, Sum0),
    forall(member(Other-_, Sum0), memberchk(Sensor-Other, Kin)),
    spread(Column, Own),
    Matched is Wide / (2 * Own),
    (   Size = Matched
    ;   Sum0 = [_], \+ ( Matched > 0.3, Matched < 1.5 ), Size = First
    ),
    member(Sign, [1, -1]),
    Coefficient is Sign * Size,
    rounded([Sensor-Coefficient|Sum0], 1, Sum).

spread(Amounts, Spread) :-
    max_list(Amounts, Max),
    min_list(Amounts, Min),
    Spread is Max - Min,
    Spread > 1.0e-100.

climb(Node, Split0, Split) :-
    Split0 = split(Before, Sum0, _),
    (   Before > 0,
        findall(Sum, neighbour_sum(Sum0, Sum), Sums),
        least_split(Node, Sums, Better),
        Better = split(After, _, _),
        tuned(coefficient_gain, Share),
        After < Before * (1 - Share)
    ->  climb(Node, Better, Split)
    ;   Split = Split0
    ).

neighbour_sum(Sum0, Sum) :-
    select(Sensor-Old, Sum0, Others),
    member(Factor-Least, [2-1, 0.5-1, 1.3-1, 0.75-1, 1.3-2, 0.75-2]),
    New is Old * Factor,
    rounded([Sensor-New|Others], Least, Sum),
    Sum \== Sum0.

% The smallest coefficient becomes Least, the others round numbers, and the first positive.
rounded(Rough, Least, Sum) :-
    keysort(Rough, Sorted),
    Sorted = [_-First|_],
    aggregate_all(min(abs(Own)), member(_-Own, Sorted), Smallest),
    findall(Sensor-Round,
            ( member(Sensor-Own, Sorted),
              round_number(abs(Own) * Least / Smallest, Size),
              Round is Size * integer(sign(Own * First))
            ),
            Scaled),
    foldl(common_divisor, Scaled, 0, Divisor),
    findall(Sensor-Own, (member(Sensor-Round, Scaled), Own is Round // Divisor), Sum).

round_number(Number, Round) :-
    Unit is 10^max(0, floor(log10(Number))),
    (   Unit > 1, Number < 2.75 * Unit
    ->  Round is round(2 * Number / Unit) * Unit // 2
    ;   Round is round(Number / Unit) * Unit
    ).

common_divisor(_-Coefficient, Divisor0, Divisor) :-
    Divisor is gcd(Coefficient, Divisor0).

least_split(Node, Sums, Best) :-
    sort(Sums, Distinct),
    maplist(split(Node), Distinct, Splits),
    min_member(Best, Splits).

% split(Impurity, Sum, Bound): the best split on Sum is just above Bound.
split(Node, Sum, split(Impurity, Sum, Bound)) :-
    Node = node(Labels, _),
    projection(Node, Sum, Amounts),
    pairs_keys_values(Pairs, Amounts, Labels),
    keysort(Pairs, [First-Label|Sorted]),
    length(Labels, Count),
    sum_list(Labels, Ones),
    sweep(Sorted, First, 1, Label, Count, Ones, 0, First, Purity, Bound),
    Impurity is max(0.0, Ones - max(Purity, Ones * Ones / Count) - 1.0e-9).

sweep([], _, _, _, _, _, Purity, Bound, Purity, Bound).
sweep([Amount-Label|Pairs], Last, Seen, Left, Count, Ones, Purity0, Bound0, Purity, Bound) :-
    Seen1 is Seen + 1,
    Left1 is Left + Label,
    (   Amount > Last,
        Own is Left * Left / float(Seen) + (Ones - Left) * (Ones - Left) / float(Count - Seen),
        Own > Purity0
    ->  sweep(Pairs, Amount, Seen1, Left1, Count, Ones, Own, Last, Purity, Bound)
    ;   sweep(Pairs, Amount, Seen1, Left1, Count, Ones, Purity0, Bound0, Purity, Bound)
    ).

projection(node(_, Columns), [Sensor-Coefficient|Parts], Amounts) :-
    nth1(Sensor, Columns, Column),
    (   Parts == [], Coefficient == 1
    ->  Amounts = Column
    ;   Parts == []
    ->  Extra is Coefficient - 1,
        add_scaled(Column, Extra, Column, Amounts)
    ;   projection(node(_, Columns), Parts, Others),
        add_scaled(Column, Coefficient, Others, Amounts)
    ).

add_scaled([], _, [], []).
add_scaled([Amount|Amounts], Coefficient, [Sum0|Sums0], [Sum|Sums]) :-
    Sum is Sum0 + Coefficient * Amount,
    add_scaled(Amounts, Coefficient, Sums0, Sums).

:- module(qlearn_splits,
          [ node_bits/2,
            fewer/2,
            best_split/3,
            split_below/4,
            bits_apart/5,
            divided/3
          ]).
:- use_module('../core/bitsets').
:- set_prolog_flag(optimise, true).

/** <module> What a condition says about an action, in bits

A _node_ is node(States, Right): a set of states, and those of them in which one
action is right. Its bits are the length of a code that tells which those are.
A _split_ is split(Bits, Set): told first which states are in Set, one needs Bits.

Splits are drawn from a list of _sources_:

  - sets(Sets), each as it is;
  - codes(Planes), a column with its highest plane first, cut at any code;
  - amounts(Pairs), an ascending list of Amount-State, cut at any amount.
*/

%!  node_bits(+Node, -Bits) is det.

node_bits(node(States, Right), Bits) :-
    Count is popcount(States),
    Hits is popcount(Right),
    entropy(Count, Hits, Bits).

entropy(Count, Hits, Bits) :-
    Misses is Count - Hits,
    (   Hits > 0, Misses > 0
    ->  Bits is (Count * log(Count) - Hits * log(Hits) - Misses * log(Misses)) / log(2)
    ;   Bits = 0
    ).

% One side of the split has Inside of the Count states, and InsideHits of the Hits.
sides_bits(Count-Hits, Inside, InsideHits, Bits) :-
    Outside is Count - Inside,
    OutsideHits is Hits - InsideHits,
    entropy(Inside, InsideHits, One),
    entropy(Outside, OutsideHits, Other),
    Bits is One + Other.

%!  fewer(+Bits, +Others) is semidet.
%
%   Machines differ in the last digit of a logarithm, and that must not break a tie.

fewer(Bits, Others) :-
    Bits + 1.0e-6 < Others.

%!  best_split(+Node, +Sources, -Split) is det.
%
%   If no source divides Node, the set of Split is empty.

best_split(Node, Sources, Split) :-
    node_bits(Node, Bits),
    ( split_below(Node, Sources, Bits + 1, Best) -> Split = Best ; Split = split(Bits, 0) ).

%!  split_below(+Node, +Sources, +Limit, -Split) is semidet.
%
%   Split is the best that divides Node, and has fewer bits than Limit.

split_below(Node, Sources, Limit, split(Bits, Set)) :-
    Node = node(States, Right),
    Count is popcount(States),
    Hits is popcount(Right),
    Most is Limit,
    Most > 0,
    foldl(improved(Node, Count-Hits), Sources, Most-none, Bits-Found),
    found_set(Found, States, Set).

improved(Node, Totals, sets(Sets), Best0, Best) :- !,
    best_set(Sets, Node, Totals, Best0, Best).
improved(Node, Totals, codes(Planes), Best0, Best) :- !,
    best_code(Planes, Node, Totals, Totals, 0-0, 0, Best0, Best).
improved(Node, Totals, amounts(Pairs), Best0, Best) :-
    best_amount(Pairs, Node, Totals, none, 0, 0, Best0, Best).

% The set of a cut is built only for the best.
found_set(set(Expression), States, Set) :-
    Set is Expression /\ States.
found_set(from(Pairs), States, Set) :-
    pairs_values(Pairs, Numbers),
    indices_set(Numbers, All),
    Set is All /\ States.

better(Totals, Inside, InsideHits, Found, Best0, Best) :-
    Totals = Count-_,
    Best0 = Least-_,
    (   Inside > 0, Inside < Count,
        sides_bits(Totals, Inside, InsideHits, Bits),
        fewer(Bits, Least)
    ->  Best = Bits-Found
    ;   Best = Best0
    ).

best_set([], _, _, Best, Best).
best_set([Set|Sets], Node, Totals, Best0, Best) :-
    Node = node(States, Right),
    Inside is popcount(Set /\ States),
    InsideHits is popcount(Set /\ Right),
    better(Totals, Inside, InsideHits, set(Set), Best0, Best1),
    best_set(Sets, Node, Totals, Best1, Best).

% Branch and bound: each plane halves a run of codes. Above is the set of the higher codes.
best_code([Plane|Planes], node(States, Right), Count-Hits, Totals, Over-OverHits, Above,
          Best0, Best) :-
    promising(Totals, Count-Hits, Over-OverHits, Best0), !,
    High is States /\ Plane,
    HighRight is Right /\ Plane,
    HighCount is popcount(High),
    HighHits is popcount(HighRight),
    Inside is Over + HighCount,
    InsideHits is OverHits + HighHits,
    better(Totals, Inside, InsideHits, set(Above \/ High), Best0, Best1),
    best_code(Planes, node(High, HighRight), HighCount-HighHits, Totals, Over-OverHits, Above,
              Best1, Best2),
    Low is States xor High,
    LowRight is Right xor HighRight,
    LowCount is Count - HighCount,
    LowHits is Hits - HighHits,
    best_code(Planes, node(Low, LowRight), LowCount-LowHits, Totals, Inside-InsideHits,
              Above \/ High, Best2, Best).
best_code(_, _, _, _, _, _, Best, Best).

% No cut within a run does better than one that parts its hits from its misses.
promising(Totals, Count-Hits, Over-OverHits, Least-_) :-
    Count > 1,
    (   Inside is Over + Hits,
        InsideHits is OverHits + Hits
    ;   Inside is Over + Count - Hits,
        InsideHits = OverHits
    ),
    sides_bits(Totals, Inside, InsideHits, Bits),
    fewer(Bits, Least).

best_amount([], _, _, _, _, _, Best, Best).
best_amount([Amount-State|Pairs], Node, Totals, Last, Seen, Hits, Best0, Best) :-
    Node = node(States, Right),
    (   getbit(States, State) =:= 0
    ->  best_amount(Pairs, Node, Totals, Last, Seen, Hits, Best0, Best)
    ;   (   Amount == Last
        ->  Best1 = Best0
        ;   better(Totals, Seen, Hits, from([Amount-State|Pairs]), Best0, Best1)
        ),
        Seen1 is Seen + 1,
        Hits1 is Hits + getbit(Right, State),
        best_amount(Pairs, Node, Totals, Amount, Seen1, Hits1, Best1, Best)
    ).

%!  bits_apart(+Node, +One, +Other, +Extra, -Bits) is det.
%
%   Bits are left by a greedy tree of two conditions from the sources One and Other. It
%   may have Extra more, each of which pays for its bound. Both lists get to go first,
%   since the first condition may say nothing by itself.

bits_apart(Node, One, Other, Extra, Bits) :-
    append(One, Other, Both),
    aggregate_all(min(Total),
                  ( member(First, [One, Other]),
                    best_split(Node, First, split(Left, Set)),
                    divided(Node, Set, Sides),
                    convlist(leaf_gain(Both), Sides, Leaves),
                    tree_gain(Leaves, Both, free, Extra, Gain),
                    Total is Left - Gain
                  ),
                  Bits).

leaf_gain(Sources, Leaf, Gain-(Leaf-Set)) :-
    node_bits(Leaf, Before),
    split_below(Leaf, Sources, Before, split(After, Set)),
    Gain is Before - After.

tree_gain([], _, _, _, 0) :- !.
tree_gain(Leaves, Sources, Charge, Extra, Gain) :-
    sort(1, @>=, Leaves, [First-(Leaf-Set)|Others]),
    Leaf = node(States, _),
    ( Charge == free -> Price = 0 ; Price is log(popcount(States)) / log(2) ),
    (   Extra > 0
    ->  divided(Leaf, Set, Sides),
        convlist(leaf_gain(Sources), Sides, New),
        append(New, Others, Next),
        Fewer is Extra - 1,
        tree_gain(Next, Sources, paid, Fewer, Later)
    ;   Later = 0
    ),
    Gain is max(0, First - Price + Later).

%!  divided(+Node, +Set, -Sides) is det.
%
%   Sides are the nodes inside and outside the Set of a split, and none if that is empty.

divided(_, 0, []) :- !.
divided(node(States, Right), Set, [node(Set, Inside), node(Rest, Outside)]) :-
    Rest is States xor Set,
    Inside is Right /\ Set,
    Outside is Right xor Inside.

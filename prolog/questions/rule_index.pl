:- module(qlearn_rule_index,
          [ condition_index/2,
            index_cells/2,
            holds_at/4,
            may_hold/4,
            must_hold/4
          ]).
:- set_prolog_flag(optimise, true).

/** <module> Which rules hold in some of a sensor's cells

An index is a balanced tree over one sensor's distinct conditions:
node(Union, Common, Rules, Left, Right) has the cells that pass any and all of
the conditions below it, and the set of the rules that have one of them. A
question about one cell or one range visits a few nodes, however many rules
there are.
*/

%!  condition_index(+Pairs, -Index) is det.
%
%   Pairs has Mask-Rules for each distinct condition.

condition_index(Pairs, Index) :-
    keysort(Pairs, Sorted),
    maplist(index_leaf, Sorted, Leaves),
    index_root(Leaves, Index).

index_leaf(Mask-Rules, node(Mask, Mask, Rules, nil, nil)).

index_root([], node(0, 0, 0, nil, nil)) :- !.
index_root([Root], Root) :- !.
index_root(Nodes, Root) :-
    index_parents(Nodes, Parents),
    index_root(Parents, Root).

index_parents([Left, Right|Nodes], [node(Union, Common, Rules, Left, Right)|Parents]) :- !,
    Left = node(Union1, Common1, Rules1, _, _),
    Right = node(Union2, Common2, Rules2, _, _),
    Union is Union1 \/ Union2,
    Common is Common1 /\ Common2,
    Rules is Rules1 \/ Rules2,
    index_parents(Nodes, Parents).
index_parents(Rest, Rest).

%!  index_cells(+Index, -Mask) is det.
%
%   Mask holds the cells that pass some condition.

index_cells(node(Union, _, _, _, _), Union).

%!  holds_at(+Index, +Cell, +Among, -Rules) is det.
%
%   Rules are those of Among that the sensor leaves standing in Cell.

holds_at(Index, Cell, Among, Rules) :-
    Index = node(_, _, Readers, _, _),
    passed_by(Index, Cell, Among xor (Among /\ Readers), Expression),
    Rules is Among /\ Expression.

passed_by(node(Union, Common, Below, Left, Right), Cell, Rules0, Rules) :-
    (   getbit(Union, Cell) =:= 0
    ->  Rules = Rules0
    ;   getbit(Common, Cell) =:= 1
    ->  Rules = Rules0 \/ Below
    ;   passed_by(Left, Cell, Rules0, Rules1),
        passed_by(Right, Cell, Rules1, Rules)
    ).

%!  may_hold(+Index, +Mask, +Among, -Rules) is det.
%
%   Rules are those of Among that the sensor leaves standing in some cell of Mask.

may_hold(Index, Mask, Among, Rules) :-
    Index = node(_, _, Readers, _, _),
    meeting(Index, Mask, Among, Met),
    Rules is Among xor (Among /\ Readers) \/ Met.

meeting(node(Union, Common, Below, Left, Right), Mask, Among, Rules) :-
    Here is Below /\ Among,
    (   ( Here =:= 0 ; Union /\ Mask =:= 0 )
    ->  Rules = 0
    ;   ( Common /\ Mask =\= 0 ; Union /\ Mask =:= Union )
    ->  Rules = Here
    ;   meeting(Left, Mask, Here, First),
        meeting(Right, Mask, Here, Second),
        Rules is First \/ Second
    ).

%!  must_hold(+Index, +Mask, +Among, -Rules) is det.
%
%   Rules are those of Among that it leaves standing in every cell of Mask.

must_hold(Index, Mask, Among, Rules) :-
    Index = node(_, _, Readers, _, _),
    enclosing(Index, Mask, Among, Met),
    Rules is Among xor (Among /\ Readers) \/ Met.

enclosing(node(Union, Common, Below, Left, Right), Mask, Among, Rules) :-
    Here is Below /\ Among,
    (   ( Here =:= 0 ; Union /\ Mask =\= Mask )
    ->  Rules = 0
    ;   Common /\ Mask =:= Mask
    ->  Rules = Here
    ;   enclosing(Left, Mask, Here, First),
        enclosing(Right, Mask, Here, Second),
        Rules is First \/ Second
    ).

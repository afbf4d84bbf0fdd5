:- module(qlearn_bitsets,
          [ allow_large_sets/0,
            full_set/2,
            indices_set/2,
            pieces_set/2,
            set_member/2,
            set_run/3,
            codes_planes/2,
            code_at/3,
            code_sum/3,
            at_least/4,
            codes_between/5
          ]).
:- set_prolog_flag(optimise, true).

/** <module> Sets as big integers

Bit I of a set stands for item I, counted from 0. A column of small codes
is a list of planes, lowest bit first: plane B is the set of the items
whose code has bit B.
*/

%!  allow_large_sets is det.
%
%   SWI-Prolog 9.2 starts each new engine and thread with a limit on integers.

allow_large_sets :-
    set_prolog_flag(max_integer_size, infinite).

%!  full_set(+Size, -Set) is det.

full_set(Size, Set) :-
    Set is (1 << Size) - 1.

%!  indices_set(+Indices, -Set) is det.

indices_set(Indices, Set) :-
    sort(Indices, Sorted),
    findall(Index-1, member(Index, Sorted), Pieces),
    pieces_set(Pieces, Set).

%!  pieces_set(+Pieces, -Set) is det.
%
%   Pieces is an ascending list of Offset-Bits. They are joined in pairs, as
%   adding each to one growing set would take quadratic time.

pieces_set([], 0) :- !.
pieces_set([Offset-Bits], Set) :- !,
    Set is Bits << Offset.
pieces_set(Pieces, Set) :-
    joined_in_pairs(Pieces, Fewer),
    pieces_set(Fewer, Set).

joined_in_pairs([Offset-Low, Next-High|Pieces], [Offset-Bits|Joined]) :- !,
    Bits is Low \/ High << (Next - Offset),
    joined_in_pairs(Pieces, Joined).
joined_in_pairs(Rest, Rest).

%!  set_member(-Index, +Set) is nondet.

set_member(Index, Set) :-
    set_run(Set, First, Last),
    between(First, Last, Index).

%!  set_run(+Set, -First, -Last) is nondet.
%
%   Set holds the items from First to Last, and neither of their neighbours.

set_run(Set, First, Last) :-
    Set =\= 0,
    Lowest is lsb(Set),
    Carried is Set + (1 << Lowest),
    (   First = Lowest,
        Last is lsb(Carried) - 1
    ;   Rest is Set /\ Carried,
        set_run(Rest, First, Last)
    ).

%!  codes_planes(+Codes, -Planes) is det.

codes_planes(Codes, Planes) :-
    max_list([1|Codes], Largest),
    Top is msb(Largest),
    findall(Plane, (between(0, Top, Bit), plane(Codes, Bit, Plane)), Planes).

plane(Codes, Bit, Plane) :-
    plane_words(Codes, Bit, 0, 0, 0, Pieces),
    pieces_set(Pieces, Plane).

% Bits are gathered in small integers first, which cost no memory.
plane_words([], _, Offset, _, Word, [Offset-Word]).
plane_words([Code|Codes], Bit, Offset, Used, Word0, Pieces) :-
    Word is Word0 \/ ((Code >> Bit) /\ 1) << Used,
    (   Used < 49
    ->  More is Used + 1,
        plane_words(Codes, Bit, Offset, More, Word, Pieces)
    ;   Pieces = [Offset-Word|Rest],
        Next is Offset + 50,
        plane_words(Codes, Bit, Next, 0, 0, Rest)
    ).

%!  code_at(+Planes, +Index, -Code) is det.

code_at([], _, 0).
code_at([Plane|Planes], Index, Code) :-
    code_at(Planes, Index, Higher),
    Code is Higher << 1 \/ getbit(Plane, Index).

%!  code_sum(+Planes, +Set, -Sum) is det.
%
%   Sum adds up the codes of the items in Set.

code_sum([], _, 0).
code_sum([Plane|Planes], Set, Sum) :-
    code_sum(Planes, Set, Higher),
    Sum is 2 * Higher + popcount(Plane /\ Set).

%!  at_least(+Planes, +Code, +All, -Set) is det.
%
%   Set holds the items of All whose code is Code or more.

at_least(Planes, Code, All, Set) :-
    comparison(Planes, Code, All, Expression),
    Set is Expression.

comparison([], Code, Lower, Expression) :-
    (   Code =:= 0
    ->  Expression = Lower
    ;   Expression = 0
    ).
comparison([Plane|Planes], Code, Lower, Expression) :-
    Higher is Code >> 1,
    (   Code /\ 1 =:= 1
    ->  comparison(Planes, Higher, Plane /\ Lower, Expression)
    ;   integer(Lower)      % still all items, to which a plane adds none
    ->  comparison(Planes, Higher, Lower, Expression)
    ;   comparison(Planes, Higher, Plane \/ Lower, Expression)
    ).

%!  codes_between(+Planes, +Low, +High, +All, -Set) is det.

codes_between(Planes, Low, High, All, Set) :-
    Next is High + 1,
    comparison(Planes, Low, All, From),
    comparison(Planes, Next, All, Beyond),
    Set is From xor Beyond.

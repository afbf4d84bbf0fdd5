:- module(qlearn_rng,
          [ new_rng/2,
            random_below/3,
            random_item/3,
            random_state/3,
            shuffled/3
          ]).
:- set_prolog_flag(optimise, true).

/** <module> The random generator

It is seeded and the search's own, so a search gives the same rules on any
machine. Backtracking does not undo a draw.
*/

%!  new_rng(+Seed, -Rng) is det.

new_rng(Seed, Rng) :-
    State is (Seed * 2654435761 + 12345) mod 2147483646 + 1,
    duplicate_term(rng(State), Rng).

%!  random_below(+Rng, +Limit, -Number) is det.
%
%   0 =< Number < Limit, from the Park-Miller generator.

random_below(Rng, Limit, Number) :-
    arg(1, Rng, State0),
    State is State0 * 48271 mod 2147483647,
    nb_setarg(1, Rng, State),
    Number is State * Limit // 2147483647.

%!  random_item(+Rng, +List, -Item) is semidet.

random_item(Rng, List, Item) :-
    length(List, Length),
    random_below(Rng, Length, Index),
    nth0(Index, List, Item), !.

%!  random_state(+Rng, +Set, -State) is det.
%
%   State is any member of the non-empty Set, with equal chances.

random_state(Rng, Set, State) :-
    Count is popcount(Set),
    random_below(Rng, Count, Skip),
    nth_state(Skip, Set, 0, State).

nth_state(0, Set, Offset, State) :- !,
    State is Offset + lsb(Set).
nth_state(Skip, Set, Offset, State) :-
    Half is (msb(Set) + 1) >> 1,
    High is Set >> Half,
    Below is popcount(Set) - popcount(High),
    (   Skip < Below
    ->  Low is Set xor (High << Half),
        nth_state(Skip, Low, Offset, State)
    ;   Left is Skip - Below,
        Further is Offset + Half,
        nth_state(Left, High, Further, State)
    ).

%!  shuffled(+Rng, +List, -Shuffled) is det.

shuffled(Rng, List, Shuffled) :-
    random_below(Rng, 2147483646, Start),
    random_keys(List, Start, Keyed),
    keysort(Keyed, Sorted),
    pairs_values(Sorted, Shuffled).

random_keys([], _, []).
random_keys([Item|Items], Key0, [Key-Item|Keyed]) :-
    Key is (Key0 + 1) * 69621 mod 2147483647,
    random_keys(Items, Key, Keyed).

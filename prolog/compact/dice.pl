:- module(qlearn_dice,
          [ new_dice/2,
            roll/3,
            pick/3,
            pick_state/3,
            shuffled/3,
            spend/2,
            spent/2
          ]).
:- set_prolog_flag(optimise, true).

/** <module> Chance and effort

Both come from a dice term, never from the clock or the system's generator,
so a search gives the same rules on any machine. Neither is undone by
backtracking.
*/

%!  new_dice(+Seed, -Dice) is det.

new_dice(Seed, Dice) :-
    State is (Seed * 2654435761 + 12345) mod 2147483646 + 1,
    duplicate_term(dice(State, 0), Dice).

%!  roll(+Dice, +Sides, -Number) is det.
%
%   0 =< Number < Sides, from the Park-Miller generator.

roll(Dice, Sides, Number) :-
    arg(1, Dice, State0),
    State is State0 * 48271 mod 2147483647,
    nb_setarg(1, Dice, State),
    Number is State * Sides // 2147483647.

%!  pick(+Dice, +List, -Item) is semidet.

pick(Dice, List, Item) :-
    length(List, Length),
    roll(Dice, Length, Index),
    nth0(Index, List, Item), !.

%!  pick_state(+Dice, +Set, -State) is det.
%
%   State is any member of the non-empty Set, with equal chances.

pick_state(Dice, Set, State) :-
    Count is popcount(Set),
    roll(Dice, Count, Skip),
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

%!  shuffled(+Dice, +List, -Shuffled) is det.

shuffled(Dice, List, Shuffled) :-
    roll(Dice, 2147483646, Start),
    random_keys(List, Start, Keyed),
    keysort(Keyed, Sorted),
    pairs_values(Sorted, Shuffled).

random_keys([], _, []).
random_keys([Item|Items], Key0, [Key-Item|Keyed]) :-
    Key is (Key0 + 1) * 69621 mod 2147483647,
    random_keys(Items, Key, Keyed).

%!  spend(+Dice, +Work) is det.
%
%   Counts Work, in units of about one candidate condition tried.

spend(Dice, Work) :-
    arg(2, Dice, Spent0),
    Spent is Spent0 + Work,
    nb_setarg(2, Dice, Spent).

%!  spent(+Dice, -Work) is det.

spent(dice(_, Work), Work).

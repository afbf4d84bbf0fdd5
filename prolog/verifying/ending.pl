:- module(qlearn_ending,
          [ longest_runs/4,
            traps/4,
            long_run/5
          ]).
:- use_module(reachability).
:- set_prolog_flag(optimise, true).

/** <module> Whether the runs of a closed loop come to a stop

Both questions are answered backwards from the states in which a run stops, and
each transition is looked at once. States and paths are as in reachability.pl.
*/

%!  longest_runs(+States, +Reachable, +Predecessors, -Lengths) is det.
%
%   Argument S of Lengths is the most steps that a run can take from state S.
%   It is unbound if some run from there goes on for ever.

longest_runs(States, Reachable, Predecessors, Lengths) :-
    settled(outcomes, States, Reachable, Predecessors, Lengths).

%!  traps(+States, +Reachable, +Predecessors, -Trapped) is det.
%
%   Trapped is States with only those choices whose outcomes all are traps. A
%   trap is a state from which some choices keep a run going for ever, whatever
%   chance does. So where there is none, every run stops with probability 1.

traps(States, Reachable, Predecessors, Trapped) :-
    settled(choices, States, Reachable, Predecessors, Rounds),
    mapargs(trapping_choices(Rounds), States, Trapped).

trapping_choices(Rounds, Choices, Trapping) :-
    (   is_list(Choices)
    ->  maplist(trapping(Rounds), Choices, Trapping)
    ;   Trapping = []
    ).

trapping(Rounds, Outcomes, Kept) :-
    (   member(Next, Outcomes), reached(Rounds, Next, _)
    ->  Kept = []
    ;   Kept = Outcomes
    ).

% A state is settled in the round after all its outcomes are, or else one
% outcome of each of its choices. Waiting has what each state still waits for.
settled(Need, States, Reachable, Predecessors, Rounds) :-
    mapargs(awaited(Need), States, Waiting),
    functor(States, _, Size),
    functor(Rounds, rounds, Size),
    include(waits_for_none(Waiting), Reachable, Stops),
    rounds(Stops, 0, settling(Need, Predecessors, Waiting, Rounds)).

awaited(_, Stop, 0) :-
    \+ is_list(Stop), !.
awaited(outcomes, Choices, Count) :- !,
    foldl(add_length, Choices, 0, Count).
awaited(choices, Choices, Set) :-
    length(Choices, Count),
    Set is (1 << Count) - 1.

add_length(List, Sum0, Sum) :-
    length(List, Length),
    Sum is Sum0 + Length.

waits_for_none(Waiting, State) :-
    arg(State, Waiting, 0).

rounds([], _, _) :- !.
rounds(States, Round, Settling) :-
    findall(Free, (member(State, States), settle(Round, Settling, State, Free)), Freed),
    Next is Round + 1,
    rounds(Freed, Next, Settling).

% Each solution is a state that now waits for nothing more.
settle(Round, settling(Need, Predecessors, Waiting, Rounds), State, Freed) :-
    nb_setarg(State, Rounds, Round),
    predecessor(Predecessors, State, Freed, Choice),
    arg(Freed, Waiting, Before),
    (   Need == outcomes
    ->  After is Before - 1
    ;   After is Before /\ \(1 << (Choice - 1))
    ),
    nb_setarg(Freed, Waiting, After),
    After =:= 0,
    Before =\= 0.

%!  long_run(+States, +Lengths, +State, +Steps, -Path) is semidet.
%
%   Path takes Steps from State, and has not stopped by then.

long_run(States, Lengths, State, Steps, [State-Choice|Path]) :-
    outlasts(Lengths, State, Steps),
    (   Steps =:= 0
    ->  Choice = 0,
        Path = []
    ;   Left is Steps - 1,
        once(( transition(States, State, Choice, Next), outlasts(Lengths, Next, Left) )),
        long_run(States, Lengths, Next, Left, Path)
    ).

outlasts(Lengths, State, Steps) :-
    \+ ( reached(Lengths, State, Most), Most =< Steps ).

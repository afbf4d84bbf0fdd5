:- module(qlearn_lasso,
          [ shortest_lasso/7
          ]).
:- use_module(reachability).
:- set_prolog_flag(optimise, true).

/** <module> The shortest run that comes back to one of its own states

Such a run, a lasso, is a shortest way to some state and then a shortest cycle
through it. No linear method is known for that, so the search has a budget.
States and paths are as in reachability.pl, and Trapped as in ending.pl.
*/

% The states that the searches for cycles may visit: a few seconds' worth.
budget(2_000_000).

%!  shortest_lasso(+Trapped, +Traps, +Distances, +Predecessors, -Steps, -Cycle, -Least) is det.
%
%   Cycle is a path from a trap back to it, which a run can finish after Steps.
%   Traps are listed nearest first. Least is `false` if the budget ran out
%   before all shorter lassos were excluded.

shortest_lasso(Trapped, Traps, Distances, Predecessors, Steps, Cycle, Least) :-
    Traps = [Nearest|_],
    functor(Trapped, _, Size),
    functor(Passed, passed, Size),
    on_a_cycle(Trapped, Passed, Nearest, Knot),
    functor(Visits, visits, Size),
    budget(Budget),
    Search = search(Trapped, Distances, Visits, spent(0)),
    Most is 2 * Size,
    shorter(Search, Knot, Most-none, First),
    include(may_be_knot(Distances, Predecessors), Traps, Knots),
    foldl(shorter_within(Budget, Search), Knots, First, Steps-Cycle),
    (   within(Budget, Search)
    ->  Least = true
    ;   Least = false
    ).

on_a_cycle(Trapped, Passed, State, Knot) :-
    arg(State, Passed, Mark),
    (   nonvar(Mark)
    ->  Knot = State
    ;   Mark = passed,
        once(transition(Trapped, State, _, Next)),
        on_a_cycle(Trapped, Passed, Next, Knot)
    ).

% The shortest lasso closes in the state of its cycle that is nearest to a start.
may_be_knot(Distances, Predecessors, State) :-
    arg(State, Distances, Steps),
    once(( predecessor(Predecessors, State, Earlier, _),
           arg(Earlier, Distances, Later),
           Later >= Steps
         )).

within(Budget, search(_, _, _, spent(Spent))) :-
    Spent =< Budget.

shorter_within(Budget, Search, Knot, Best0, Best) :-
    (   within(Budget, Search)
    ->  shorter(Search, Knot, Best0, Best)
    ;   Best = Best0
    ).

% The marks that a search leaves in Visits are undone by findall/3.
shorter(Search, Knot, Steps0-Cycle0, Best) :-
    Search = search(_, Distances, _, _),
    arg(Knot, Distances, Way),
    Room is Steps0 - Way - 1,
    (   findall(Found, cycle([[Knot-_]], Room, Knot, Search, Found), [Cycle])
    ->  length(Cycle, Length),
        Steps is Way + Length - 1,
        Best = Steps-Cycle
    ;   Best = Steps0-Cycle0
    ).

% Breadth first. Each of Paths is held backwards.
cycle(Paths, Room, Knot, Search, Cycle) :-
    Room > 0,
    Paths \== [],
    foldl(extended(Search), Paths, Longer, []),
    (   memberchk([Knot-_|Back], Longer)
    ->  reverse([Knot-0|Back], Cycle)
    ;   Left is Room - 1,
        cycle(Longer, Left, Knot, Search, Cycle)
    ).

extended(search(Trapped, _, Visits, Meter), [State-_|Back], Longer, Rest) :-
    arg(1, Meter, Spent),
    More is Spent + 1,
    nb_setarg(1, Meter, More),
    findall(Choice-Next, transition(Trapped, State, Choice, Next), Steps),
    foldl(if_new(Visits, State, Back), Steps, Longer, Rest).

if_new(Visits, State, Back, Choice-Next, Longer, Rest) :-
    arg(Next, Visits, Mark),
    (   var(Mark)
    ->  Mark = visited,
        Longer = [[Next-_, State-Choice|Back]|Rest]
    ;   Longer = Rest
    ).

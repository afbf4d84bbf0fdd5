:- module(qlearn_closed_loop,
          [ closed_loop_verdict/3
          ]).
:- use_module(ending).
:- use_module(lasso).
:- use_module(reachability).
:- set_prolog_flag(optimise, true).

/** <module> Whether rules and a world, run together, do what is demanded

A closed loop is loop(Starts, States), with States as in reachability.pl. It
must never reach a forbidden state, nor one in which no rule applies. If it must
end, then every run does so within the time limit; with no limit, it is enough
that a run ends with probability 1. All that holds for every choice in a tie.
*/

%!  closed_loop_verdict(+Loop, +Demands, -Verdict) is det.
%
%   Demands is demands(Forbidden, MustEnd, Limit), with a list of states, a
%   boolean, and a number of steps or `none`.
%
%   Verdict is verdict(Failure, Longest, Traps). Failure is `none`, or the
%   shortest counterexample as failure(Kind, Path, Least), where Kind is one of
%   `forbidden`, `stuck`, `loop` and `timeout`, and Least says whether it is
%   certain that there is no shorter one. Longest is the most steps of any run,
%   or `none`. Traps are the states from which some choices never lead to a stop.

closed_loop_verdict(loop(Starts, States), Demands, verdict(Failure, Longest, Traps)) :-
    set_prolog_stack(global, factor(1)),    % collect garbage before growing, to save memory
    distances(Starts, States, Distances, Reachable),
    predecessors(States, Reachable, Predecessors),
    longest_runs(States, Reachable, Predecessors, Lengths),
    (   maplist(reached(Lengths), Starts, Each)
    ->  max_list(Each, Longest),
        Traps = []
    ;   Longest = none,
        traps(States, Reachable, Predecessors, Trapped),
        include(is_trap(Trapped), Reachable, Traps)
    ),
    Known = known{starts: Starts, states: States, distances: Distances,
                  predecessors: Predecessors, lengths: Lengths, trapped: Trapped, traps: Traps},
    findall(Steps-Found, failure(Demands, Known, Steps, Found), Failures),
    (   keysort(Failures, [_-failure(Kind, Path, _)|_])
    ->  (   memberchk(_-failure(_, _, false), Failures)
        ->  Failure = failure(Kind, Path, false)
        ;   Failure = failure(Kind, Path, true)
        )
    ;   Failure = none
    ).

is_trap(Trapped, State) :-
    once(transition(Trapped, State, _, _)).

% The shortest failure of each kind. Of two that are equally long, the first counts.
failure(demands(Forbidden, _, _), Known, Steps, failure(forbidden, Path, true)) :-
    nearest(Forbidden, Known, Steps, Path).
failure(_, Known, Steps, failure(stuck, Path, true)) :-
    findall(State, arg(State, Known.states, []), Stuck),
    nearest(Stuck, Known, Steps, Path).
failure(demands(_, true, _), Known, Steps, failure(loop, Path, Least)) :-
    known{trapped: Trapped, traps: Traps, distances: Distances, predecessors: Before} :< Known,
    Traps \== [],
    shortest_lasso(Trapped, Traps, Distances, Before, Steps, Cycle, Least),
    path_to(Distances, Before, Cycle, Path).
failure(demands(_, true, _), Known, Steps, failure(timeout, Path, true)) :-
    findall(State, arg(State, Known.states, cut), Cut),
    nearest(Cut, Known, Steps, Path).
failure(demands(_, true, Limit), Known, Limit, failure(timeout, Path, true)) :-
    integer(Limit),
    known{starts: Starts, states: States, lengths: Lengths} :< Known,
    once(( member(Start, Starts), long_run(States, Lengths, Start, Limit, Path) )).

nearest(Targets, Known, Steps, Path) :-
    known{distances: Distances, predecessors: Predecessors} :< Known,
    findall(Distance-State, (member(State, Targets), reached(Distances, State, Distance)), Pairs),
    min_member(Steps-Target, Pairs),
    path_to(Distances, Predecessors, [Target-0], Path).

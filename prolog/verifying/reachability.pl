:- module(qlearn_reachability,
          [ distances/4,
            transition/4,
            path_to/4,
            predecessors/3,
            predecessor/4,
            reached/3
          ]).
:- set_prolog_flag(optimise, true).

/** <module> Which states a closed loop reaches, and how soon

States are numbered from 1. Argument S of the term States says what happens in
state S: `end` if the episode has ended, `cut` if a time limit has cut it, or
else a list with an entry for each of the tied actions, which is the list of
the states that this choice may lead to. Where no rule applies it is empty.

A path is a list of State-Choice, where Choice counts from 1, and is 0 in the
last state.
*/

:- table reachable(_, min).

%!  reachable(?State, -Steps) is nondet.
%
%   State can be reached from a start, in no fewer than Steps. The loop is in a
%   global variable: as an argument, it would be copied into the table.

reachable(State, 0) :-
    start(State).
reachable(Next, Steps) :-
    reachable(State, Before),
    leads_to(State, Next),
    Steps is Before + 1.

start(State) :-
    b_getval(qlearn_loop, Starts-_),
    member(State, Starts).

leads_to(State, Next) :-
    b_getval(qlearn_loop, _-States),
    transition(States, State, _, Next).

%!  transition(+States, +State, ?Choice, ?Next) is nondet.

transition(States, State, Choice, Next) :-
    arg(State, States, Choices),
    is_list(Choices),
    nth1(Choice, Choices, Outcomes),
    member(Next, Outcomes).

%!  distances(+Starts, +States, -Distances, -Nearest) is det.
%
%   Argument S of Distances is the least number of steps to state S, and unbound
%   if it cannot be reached. Nearest lists the reachable states by that number.

distances(Starts, States, Distances, Nearest) :-
    b_setval(qlearn_loop, Starts-States),
    call_cleanup(findall(Steps-State, reachable(State, Steps), Pairs), abolish_private_tables),
    msort(Pairs, Sorted),
    pairs_values(Sorted, Nearest),
    functor(States, _, Size),
    functor(Distances, distances, Size),
    maplist(distance_is(Distances), Sorted).

distance_is(Distances, Steps-State) :-
    arg(State, Distances, Steps).

%!  reached(+Distances, +State, -Steps) is semidet.

reached(Distances, State, Steps) :-
    arg(State, Distances, Steps),
    nonvar(Steps).

%!  predecessors(+States, +Reachable, -Predecessors) is det.
%
%   Predecessors is an index for predecessor/4. Transitions are numbered, and those that lead
%   to one state form a chain. It holds only integers, which need no trail.

predecessors(States, Reachable, chains(Width, Firsts, Others, Origins)) :-
    aggregate_all(count, (member(State, Reachable), transition(States, State, _, _)), Count),
    aggregate_all(max(Ties), (arg(_, States, Choices), ties(Choices, Ties)), Width),
    functor(States, _, Size),
    maplist(array, [Size, Count, Count], [Firsts, Others, Origins]),
    reverse(Reachable, Backwards),
    forall(call_nth(( member(State, Backwards), transition(States, State, Choice, Next) ), Number),
           ( Origin is State * Width + Choice - 1,
             nb_setarg(Number, Origins, Origin),
             ( reached(Firsts, Next, Other) -> nb_setarg(Number, Others, Other) ; true ),
             nb_setarg(Next, Firsts, Number)
           )).

ties(Choices, Count) :-
    ( is_list(Choices) -> length(Choices, Count) ; Count = 0 ).

array(Size, Array) :-
    compound_name_arity(Array, array, Size).

%!  predecessor(+Predecessors, +State, ?Earlier, ?Choice) is nondet.
%
%   Choice in Earlier may lead to State. The nearest to a start come first.

predecessor(chains(Width, Firsts, Others, Origins), State, Earlier, Choice) :-
    chained(Firsts, State, Others, Number),
    arg(Number, Origins, Origin),
    Earlier is Origin // Width,
    Choice is Origin mod Width + 1.

chained(Links, Place, Others, Number) :-
    reached(Links, Place, First),
    ( Number = First ; chained(Others, First, Others, Number) ).

%!  path_to(+Distances, +Predecessors, +Onward, -Path) is det.
%
%   Path is a shortest way from a start to the first state of the path Onward,
%   followed by Onward.

path_to(Distances, Predecessors, Onward, Path) :-
    Onward = [State-_|_],
    arg(State, Distances, Steps),
    (   Steps =:= 0
    ->  Path = Onward
    ;   Before is Steps - 1,
        once(( predecessor(Predecessors, State, Earlier, Choice),
               arg(Earlier, Distances, Before)
             )),
        path_to(Distances, Predecessors, [Earlier-Choice|Onward], Path)
    ).

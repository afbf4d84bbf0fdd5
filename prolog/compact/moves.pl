:- module(qlearn_moves,
          [ ruin/4
          ]).
:- use_module(dice).
:- use_module(options).
:- use_module(problem).
:- use_module(shrink).
:- use_module(standing).
:- set_prolog_flag(optimise, true).

/** <module> Random ways to unsettle a list of rules

Growth adds only rules that gain at once. The moves that plant a rule let the
search try one that pays off only together with its exceptions.
*/

%!  ruin(+Problem, +Dice, +Rules0, -Rules) is semidet.

ruin(Problem, Dice, Rules0, Rules) :-
    pick(Dice, [remove, remove, remove, remove, widen, widen, alter, borrow, plant, plant, top],
         Move),
    append(Specific, [Top], Rules0), !,
    move(Move, Problem, Dice, Specific, Top, Rules).

move(remove, Problem, Dice, Specific, Top, Rules) :-
    pick(Dice, Specific, Centre),
    pick(Dice, [1, 2, 2, 3, 3, 4, 5, 7], Count),
    without_related(Problem, Dice, Centre, Count, Specific, Kept),
    append(Kept, [Top], Rules).
move(widen, Problem, Dice, Specific, Top, Rules) :-
    pick(Dice, Specific, Old),
    Old = r(_, Action, Premise, _, _, _),
    shuffled(Dice, Premise, [_|Rest]),
    sort(Rest, Shorter),
    planted(Problem, Dice, Old, Shorter, Action, Specific, Top, Rules).
move(alter, Problem, Dice, Specific, Top, Rules) :-
    pick(Dice, Specific, Old),
    Old = r(_, Action, Premise0, Good, _, _),
    pick_state(Dice, Good, Seed),
    seed_options(Problem, Dice, Seed, [o(_, Span, _)|_]),
    shuffled(Dice, Premise0, [First|Rest]),
    pick(Dice, [Rest, [First|Rest]], Kept),
    foldl(narrowed, [Span|Kept], [], Premise),
    planted(Problem, Dice, Old, Premise, Action, Specific, Top, Rules).
move(borrow, Problem, Dice, Specific, Top, Rules) :-
    pick(Dice, Specific, r(_, _, Premise, Good, _, _)),
    pick_state(Dice, Good, Seed),
    shuffled(Dice, Premise, Spans),
    planted_for(Problem, Dice, Seed, Spans, Specific, Top, Rules).
move(plant, Problem, Dice, Specific, Top, Rules) :-
    problem_all(Problem, All),
    pick_state(Dice, All, Seed),
    seed_options(Problem, Dice, Seed, Options),
    maplist(arg(2), Options, Spans),
    planted_for(Problem, Dice, Seed, Spans, Specific, Top, Rules).
move(top, Problem, Dice, Specific, Top, Rules) :-
    problem_all(Problem, All),
    pick_state(Dice, All, Seed),
    right_actions(Problem, Seed, Actions),
    pick(Dice, Actions, Action),
    \+ arg(2, Top, Action),
    planted(Problem, Dice, none, [], Action, Specific, Top, Rules).

planted_for(Problem, Dice, Seed, Spans, Specific, Top, Rules) :-
    right_actions(Problem, Seed, Actions),
    pick(Dice, Actions, Action),
    pick(Dice, [1, 1, 2, 2, 3], Level),
    length(Part, Level),
    append(Part, _, Spans),
    foldl(narrowed, Part, [], Premise),
    planted(Problem, Dice, none, Premise, Action, Specific, Top, Rules).

planted(Problem, Dice, Old, Premise, Action, Specific, Top, Rules) :-
    make_rule(Problem, Premise, Action, New),
    exclude(same_term(Old), Specific, Others),
    pick(Dice, [0, 0, 1, 2, 3], Count),
    without_related(Problem, Dice, New, Count, Others, Kept),
    append(Kept, [Top], Rules0),
    add_rule(New, Rules0, Rules1),
    needed_rules(Problem, Dice, Rules1, Rules).

% Rules are the likelier to go the more they share with Centre: conditions,
% the action, or states.
without_related(_, _, _, 0, Rules, Rules) :- !.
without_related(Problem, Dice, Centre, Count, Rules, Kept) :-
    problem_all(Problem, All),
    Centre = r(_, Action, Premise, Good, Clear, _),
    Cover is Good \/ (All xor Clear),
    distances(Rules, Dice, Action, Premise, Cover, Distances),
    msort(Distances, Sorted),
    (   nth1(Count, Sorted, Farthest)
    ->  beyond(Rules, Distances, Farthest, Kept)
    ;   Kept = []
    ),
    length(Rules, Length),
    Work is 5 * Length,
    spend(Dice, Work).

distances([], _, _, _, _, []).
distances([r(_, Own, Spans, Good, _, _)|Rules], Dice, Action, Premise, Cover,
          [Distance|Distances]) :-
    shared(Spans, Premise, 1, Closeness0),
    ( Own =:= Action -> Closeness1 is Closeness0 + 1 ; Closeness1 = Closeness0 ),
    ( Good /\ Cover =:= 0 -> Closeness = Closeness1 ; Closeness is Closeness1 + 1 ),
    roll(Dice, 1_000_000, Noise),
    Distance is Noise // (Closeness * Closeness * Closeness),
    distances(Rules, Dice, Action, Premise, Cover, Distances).

shared([], _, Count, Count).
shared([Span|Spans], Premise, Count0, Count) :-
    ( memberchk(Span, Premise) -> Count1 is Count0 + 1 ; Count1 = Count0 ),
    shared(Spans, Premise, Count1, Count).

beyond([], [], _, []).
beyond([Rule|Rules], [Distance|Distances], Farthest, Kept) :-
    ( Distance > Farthest -> Kept = [Rule|Rest] ; Kept = Rest ),
    beyond(Rules, Distances, Farthest, Rest).

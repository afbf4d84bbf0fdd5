:- module(qlearn_moves,
          [ ruin/3,
            ruin/4
          ]).
:- use_module(beam).
:- use_module(evaluation).
:- use_module(irredundancy).
:- use_module(literals).
:- use_module(problem).
:- use_module(records).
:- use_module(rng).
:- use_module(sets).
:- use_module(tuning).
:- use_module(work).
:- set_prolog_flag(optimise, true).

/** <module> Random changes to a list of rules

Covering adds only rules that gain at once. The moves that plant a rule let the
search try one that pays off only together with its exceptions.
*/

%!  ruin(+Search, +Rules0, -Rules) is semidet.
%!  ruin(+Search, +Moves, +Rules0, -Rules) is semidet.
%
%   Moves names a list of tuning.pl; by default that of the problem's vocabulary.

ruin(Search, Rules0, Rules) :-
    fields(Search, search{problem:Problem}),
    fields(Problem, problem{vocabulary:Vocabulary}),
    ruin(Search, Vocabulary, Rules0, Rules).

ruin(Search, Moves, Rules0, Rules) :-
    draw(Search, moves(Moves), Move),
    append(Specific, [Top], Rules0), !,
    move(Move, Search, Specific, Top, Rules).

draw(Search, Name, Item) :-
    fields(Search, search{rng:Rng}),
    once(tuned(Name, Items)),
    random_item(Rng, Items, Item).

% Remove a rule and some that are related to it.
move(remove, Search, Specific, Top, Rules) :-
    fields(Search, search{rng:Rng}),
    random_item(Rng, Specific, Centre),
    draw(Search, removed_rules, Count),
    without_related(Search, Centre, Count, Specific, Kept),
    append(Kept, [Top], Rules).
% Drop one of a rule's conditions.
move(widen, Search, Specific, Top, Rules) :-
    fields(Search, search{rng:Rng}),
    random_item(Rng, Specific, Old),
    fields(Old, rule{action:Action, premise:Premise}),
    shuffled(Rng, Premise, [_|Rest]),
    sort(Rest, Shorter),
    planted(Search, Old, Shorter, Action, Specific, Top, Rules).
% Add a condition to a rule, or exchange one.
move(alter, Search, Specific, Top, Rules) :-
    fields(Search, search{rng:Rng}),
    random_item(Rng, Specific, Old),
    fields(Old, rule{action:Action, premise:Premise0, positives:Positives}),
    random_state(Rng, Positives, Seed),
    seed_literals(Search, Seed, [Literal|_]),
    literal_interval(Literal, Interval),
    shuffled(Rng, Premise0, [First|Rest]),
    random_item(Rng, [Rest, [First|Rest]], Kept),
    foldl(narrowed, [Interval|Kept], [], Premise),
    planted(Search, Old, Premise, Action, Specific, Top, Rules).
% Put one rule in the place of two with the same action.
move(merge, Search, Specific, Top, Rules) :-
    fields(Search, search{problem:Problem, rng:Rng}),
    random_item(Rng, Specific, Old),
    fields(Old, rule{action:Action, premise:Premise0}),
    fields(Ally, rule{action:Action}),
    include(subsumes_term(Ally), Specific, Allies0),
    exclude(same_term(Old), Allies0, Allies),
    without_related(Search, Old, 1, Allies, Farther),
    member(Ally, Allies),
    \+ ( member(Far, Farther), same_term(Far, Ally) ), !,
    fields(Ally, rule{premise:Other}),
    convlist(joined_with(Problem, Other), Premise0, Premise),
    exclude(same_term(Ally), Specific, Others),
    planted(Search, Old, Premise, Action, Others, Top, Rules).
% Plant a rule made of some conditions of another.
move(borrow, Search, Specific, Top, Rules) :-
    fields(Search, search{rng:Rng}),
    random_item(Rng, Specific, Lender),
    fields(Lender, rule{premise:Premise, positives:Positives}),
    random_state(Rng, Positives, Seed),
    shuffled(Rng, Premise, Intervals),
    planted_for(Search, Seed, Intervals, Specific, Top, Rules).
% Plant a rule that is right in some state.
move(plant, Search, Specific, Top, Rules) :-
    any_state(Search, Seed),
    seed_literals(Search, Seed, Literals),
    maplist(literal_interval, Literals, Intervals),
    planted_for(Search, Seed, Intervals, Specific, Top, Rules).
% Fit a rule's bounds and sets anew, to the other rules as they now are.
move(refit, Search, Specific, Top, Rules) :-
    fields(Search, search{rng:Rng}),
    random_item(Rng, Specific, Old),
    fields(Old, rule{action:Action, premise:Premise}),
    exclude(same_term(Old), Specific, Others),
    append(Others, [Top], Rules0),
    evaluate(Search, Rules0, Evaluation),
    fitted_rule(Search, Evaluation, Premise, Action, New),
    add_rule(New, Rules0, Rules).
% Give the top rule another action.
move(top, Search, Specific, Top, Rules) :-
    any_state(Search, Seed),
    any_right_action(Search, Seed, Action),
    \+ fields(Top, rule{action:Action}),
    planted(Search, none, [], Action, Specific, Top, Rules).

joined_with(Problem, Premise, One, Interval) :-
    One = interval(Sensor, _, _, _),
    Other = interval(Sensor, _, _, _),
    memberchk(Other, Premise),
    problem_axis(Problem, Sensor, Axis),
    joined(Axis, One, Other, Interval).

literal_interval(Literal, Interval) :-
    fields(Literal, literal{interval:Interval}).

any_state(Search, Seed) :-
    fields(Search, search{problem:Problem, rng:Rng}),
    fields(Problem, problem{all:All}),
    random_state(Rng, All, Seed).

any_right_action(Search, Seed, Action) :-
    fields(Search, search{problem:Problem, rng:Rng}),
    right_actions(Problem, Seed, Actions),
    random_item(Rng, Actions, Action).

planted_for(Search, Seed, Intervals, Specific, Top, Rules) :-
    any_right_action(Search, Seed, Action),
    draw(Search, planted_level, Level),
    length(Part, Level),
    append(Part, _, Intervals),
    foldl(narrowed, Part, [], Premise),
    planted(Search, none, Premise, Action, Specific, Top, Rules).

planted(Search, Old, Premise, Action, Specific, Top, Rules) :-
    fields(Search, search{problem:Problem}),
    make_rule(Problem, Premise, Action, New),
    exclude(same_term(Old), Specific, Others),
    draw(Search, displaced_rules, Count),
    without_related(Search, New, Count, Others, Kept),
    append(Kept, [Top], Rules0),
    add_rule(New, Rules0, Rules1),
    needed_rules(Search, Rules1, Rules).

% Rules are the likelier to go the more they share with Centre: conditions,
% the action, or states.
without_related(_, _, 0, Rules, Rules) :- !.
without_related(Search, Centre, Count, Rules, Kept) :-
    fields(Search, search{problem:Problem, rng:Rng}),
    fields(Problem, problem{all:All}),
    fields(Centre, rule{action:Action, premise:Premise, positives:Positives,
                        consistent:Consistent}),
    Cover is Positives \/ (All xor Consistent),
    distances(Rules, Rng, Action, Premise, Cover, Distances),
    msort(Distances, Sorted),
    (   nth1(Count, Sorted, Farthest)
    ->  beyond(Rules, Distances, Farthest, Kept)
    ;   Kept = []
    ),
    length(Rules, Length),
    tuned(work(distances), Rate),
    spend(Search, Rate, Length).

distances([], _, _, _, _, []).
distances([Rule|Rules], Rng, Action, Premise, Cover, [Distance|Distances]) :-
    fields(Rule, rule{action:Concluded, premise:Intervals, positives:Positives}),
    shared(Intervals, Premise, 1, Closeness0),
    ( Concluded =:= Action -> Closeness1 is Closeness0 + 1 ; Closeness1 = Closeness0 ),
    ( Positives /\ Cover =:= 0 -> Closeness = Closeness1 ; Closeness is Closeness1 + 1 ),
    random_below(Rng, 1_000_000, Noise),
    Distance is Noise // (Closeness * Closeness * Closeness),
    distances(Rules, Rng, Action, Premise, Cover, Distances).

shared([], _, Count, Count).
shared([Interval|Intervals], Premise, Count0, Count) :-
    ( memberchk(Interval, Premise) -> Count1 is Count0 + 1 ; Count1 = Count0 ),
    shared(Intervals, Premise, Count1, Count).

beyond([], [], _, []).
beyond([Rule|Rules], [Distance|Distances], Farthest, Kept) :-
    ( Distance > Farthest -> Kept = [Rule|Rest] ; Kept = Rest ),
    beyond(Rules, Distances, Farthest, Rest).

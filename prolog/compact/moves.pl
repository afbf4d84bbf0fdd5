:- module(qlearn_moves,
          [ ruin/3
          ]).
:- use_module(evaluation).
:- use_module(irredundancy).
:- use_module(literals).
:- use_module(problem).
:- use_module(records).
:- use_module(rng).
:- use_module(sets).
:- use_module(tuning).
:- set_prolog_flag(optimise, true).

/** <module> Random changes to a list of rules

Covering adds only rules that gain at once. The moves that plant a rule let the
search try one that pays off only together with its exceptions.
*/

%!  ruin(+Search, +Rules0, -Rules) is semidet.

ruin(Search, Rules0, Rules) :-
    fields(Search, search{problem:Problem}),
    fields(Problem, problem{vocabulary:Vocabulary}),
    draw(Search, moves(Vocabulary), Move),
    append(Specific, [Top], Rules0), !,
    move(Move, Search, Specific, Top, Rules).

draw(Search, Name, Item) :-
    fields(Search, search{rng:Rng}),
    once(tuned(Name, Items)),
    random_item(Rng, Items, Item).

% Remove a few rules.
move(remove, Search, Specific, Top, Rules) :-
    fields(Search, search{rng:Rng}),
    Specific \== [],
    draw(Search, removed_rules, Count),
    length(Turns, Count),
    foldl(without_any(Rng), Turns, Specific, Kept),
    append(Kept, [Top], Rules).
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
    random_item(Rng, Allies, Ally),
    fields(Ally, rule{premise:Other}),
    convlist(joined_with(Problem, Other), Premise0, Premise),
    exclude(same_term(Ally), Specific, Others),
    planted(Search, Old, Premise, Action, Others, Top, Rules).
% Plant a rule that is right in some state.
move(plant, Search, Specific, Top, Rules) :-
    any_state(Search, Seed),
    seed_literals(Search, Seed, Literals),
    draw(Search, planted_level, Level),
    length(Chosen, Level),
    append(Chosen, _, Literals),
    maplist(literal_interval, Chosen, Intervals),
    foldl(narrowed, Intervals, [], Premise),
    any_right_action(Search, Seed, Action),
    planted(Search, none, Premise, Action, Specific, Top, Rules).
% Give the top rule another action.
move(top, Search, Specific, Top, Rules) :-
    any_state(Search, Seed),
    any_right_action(Search, Seed, Action),
    \+ fields(Top, rule{action:Action}),
    planted(Search, none, [], Action, Specific, Top, Rules).

without_any(Rng, _, Rules0, Rules) :-
    (   random_item(Rng, Rules0, Rule)
    ->  exclude(same_term(Rule), Rules0, Rules)
    ;   Rules = []
    ).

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

planted(Search, Old, Premise, Action, Specific, Top, Rules) :-
    fields(Search, search{problem:Problem}),
    make_rule(Problem, Premise, Action, New),
    exclude(same_term(Old), Specific, Kept),
    append(Kept, [Top], Rules0),
    add_rule(New, Rules0, Rules1),
    needed_rules(Search, Rules1, Rules).

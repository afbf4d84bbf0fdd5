:- module(qlearn_paper,
          [ paper_rules/2
          ]).
:- use_module('../core/bitsets').
:- use_module('../core/rank').
:- use_module(exceptions).
:- use_module(levels).
:- use_module(pruning).

/** <module> Algorithm 1: knowledge extraction as published

Its rules can contradict the states that they came from; wrong_states/3
tells which.
*/

%!  paper_rules(+Table, -Rules) is det.
%
%   Steps 1 to 6.

paper_rules(Table, Rules) :-
    pair_weights(Table, Weights),
    create_rule_sets(Table, Weights, Created),
    maplist(remove_worse_rules, Created, Best),
    maplist(remove_worse_specific_rules, Best, Better),
    remove_too_specific_rules(Better, Needed),
    remove_unused_rules(Needed, Used),
    maplist(count_support(Table), Used, Counted),
    ranked_rules(Counted, Rules).

count_support(table(_, _, _, Rows, _), rule(Premise, Action, Weight, Cover),
              rule(Premise, Action, Weight, Support)) :-
    code_sum(Rows, Cover, Support).

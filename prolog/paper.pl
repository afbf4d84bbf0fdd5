:- module(qlearn_paper,
          [ paper_rules/2
          ]).
:- use_module(exceptions).
:- use_module(levels).
:- use_module(pruning).
:- use_module(reasoning).

/** <module> Algorithm 1: knowledge extraction as published

Its rules can contradict the states that they came from; wrong_states/3
tells which.
*/

%!  paper_rules(+Table, -Rules) is det.
%
%   Steps 2 to 6, on a table whose weights step 1 has normalised.

paper_rules(Table, Rules) :-
    create_rule_sets(Table, Created),
    maplist(remove_worse_rules, Created, Best),
    maplist(remove_worse_specific_rules, Best, Better),
    remove_too_specific_rules(Better, Needed),
    remove_unused_rules(Needed, Used),
    maplist(count_support, Used, Counted),
    ranked_rules(Counted, Rules).

count_support(rule(Premise, Action, Weight, Cover), rule(Premise, Action, Weight, Support)) :-
    Support is popcount(Cover).

:- module(qlearn_pruning,
          [ remove_worse_rules/2,
            remove_worse_specific_rules/2,
            remove_unused_rules/2
          ]).
:- use_module('../core/rank').
:- use_module('../core/table').
:- set_prolog_flag(optimise, true).

/** <module> Algorithm 1, steps 3, 4 and 6: pruning

Steps 3 and 4 work on one rule set as levels.pl makes it. Step 4 turns it
into a list of Key-rule(Premise, Action, Weight, Cover).
*/

%!  remove_worse_rules(+RuleSet0, -RuleSet) is det.
%
%   Step 3. Each premise keeps only its best actions.

remove_worse_rules(RuleSet0, RuleSet) :-
    maplist(best_actions, RuleSet0, RuleSet).

best_actions(premise(Key, Conditions, Cover, Above, Weights),
             premise(Key, Conditions, Cover, Above, Best)) :-
    max_member(Highest-_, Weights),
    include(weighs(Highest), Weights, Best).

weighs(Weight, Weight-_).

%!  remove_worse_specific_rules(+RuleSet, -Rules) is det.
%
%   Step 4. A rule stays only if it outweighs every more general rule.

remove_worse_specific_rules(RuleSet, Rules) :-
    findall(Key-rule(Premise, Action, Weight, Cover),
            ( member(premise(Key, Conditions, Cover, Above, Weights), RuleSet),
              member(Weight-Action, Weights),
              Weight > Above,
              reverse(Conditions, Premise)
            ),
            Rules).

%!  remove_unused_rules(+Rules0, -Rules) is det.
%
%   Step 6. Drops rules, the most specific first, for as long as that
%   changes no answer in the given states. The top rules stay.

remove_unused_rules(Rules0, Rules) :-
    ranked_rules(Rules0, Ranked),
    reverse(Ranked, Specific),
    drop_unused(Specific, [], Kept),
    (   same_length(Kept, Rules0)
    ->  Rules = Kept
    ;   remove_unused_rules(Kept, Rules)
    ).

drop_unused([], Kept, Kept).
drop_unused([Rule|Rules], Kept0, Kept) :-
    (   Rule = rule([_|_], _, _, Cover),
        overlapping(Rules, Cover, Others, Stronger),
        overlapping(Kept0, Cover, Stronger, []),
        action_sets([Rule|Others], Cover, Answers),
        action_sets(Others, Cover, Answers)
    ->  drop_unused(Rules, Kept0, Kept)
    ;   drop_unused(Rules, [Rule|Kept0], Kept)
    ).

overlapping([], _, Tail, Tail).
overlapping([Rule|Rules], Cover, Found, Tail) :-
    arg(4, Rule, Other),
    (   Other /\ Cover =:= 0
    ->  Found = More
    ;   Found = [Rule|More]
    ),
    overlapping(Rules, Cover, More, Tail).

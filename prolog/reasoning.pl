:- module(qlearn_reasoning,
          [ rule_rank/2,
            rule_tiers/2,
            ranked_rules/2,
            decide/4,
            inferred/3,
            rule_actions/2
          ]).
:- use_module(conditions).

/** <module> Algorithm 2: reasoning

Among the rules whose premise holds, those with the most conditions win,
and among those the ones with the highest weight. A rule is
rule(Premise, Action, Weight, Support). Weight is an integer or a rational
number, so weights that are equal as fractions tie.
*/

%!  rule_rank(+Rule, -Rank) is det.
%
%   A rule overrides those whose Rank is lower in the standard order.

rule_rank(rule(Premise, _, Weight, _), Level-Weight) :-
    length(Premise, Level).

%!  rule_tiers(+Rules, -Tiers) is det.
%
%   Tiers are the lists of rules of equal rank, strongest first.

rule_tiers(Rules, Tiers) :-
    map_list_to_pairs(rule_rank, Rules, Pairs),
    sort(1, @>=, Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    pairs_values(Groups, Tiers).

%!  ranked_rules(+Rules, -Ranked) is det.
%
%   Ranked is Rules in reading order: level by level, heaviest first.

ranked_rules(Rules, Ranked) :-
    map_list_to_pairs(reading_key, Rules, Pairs),
    keysort(Pairs, Sorted),
    pairs_values(Sorted, Ranked).

reading_key(rule(Premise, Action, Weight, _), key(Level, Lightness, Action, Premise)) :-
    length(Premise, Level),
    Lightness is -Weight.

%!  decide(+Rules, +State, -Winners, -Overridden) is det.
%
%   Winners are the rules that fire in State. Overridden are the others
%   whose premise holds, strongest first.

decide(Rules, State, Winners, Overridden) :-
    include(applies_in(State), Rules, Applicable),
    (   rule_tiers(Applicable, [Winners|Weaker])
    ->  append(Weaker, Overridden)
    ;   Winners = [],
        Overridden = []
    ).

applies_in(State, rule(Premise, _, _, _)) :-
    satisfies(State, Premise).

%!  inferred(+Rules, +State, -Actions) is det.
%
%   Actions is the ordered set of actions that Rules infer in State.

inferred(Rules, State, Actions) :-
    decide(Rules, State, Winners, _),
    rule_actions(Winners, Actions).

%!  rule_actions(+Rules, -Actions) is det.

rule_actions(Rules, Actions) :-
    maplist(arg(2), Rules, All),
    sort(All, Actions).

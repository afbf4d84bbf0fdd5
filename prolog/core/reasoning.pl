:- module(qlearn_reasoning,
          [ decide/4,
            inferred/3,
            rule_actions/2
          ]).
:- use_module(conditions).
:- use_module(rank).

/** <module> Algorithm 2: reasoning

Among the rules whose premise holds, those with the most conditions win,
and among those the ones with the highest weight. A rule is
rule(Premise, Action, Weight, Support). Weight is an integer or a rational
number, so weights that are equal as fractions tie.
*/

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

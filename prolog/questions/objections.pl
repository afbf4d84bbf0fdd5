:- module(qlearn_objections,
          [ objections/4
          ]).
:- use_module('../core/background').
:- use_module('../core/conditions').
:- use_module('../core/reasoning').

/** <module> Why an action is not taken in a state
*/

%!  objections(+KB, +State, +Action, -Objections) is det.
%
%   Why Action is not inferred in State: for each of its rules, nearest
%   first, overridden(Rule, Winners) or unmet(Rule, Conditions). Empty if
%   Action is inferred, or has no rule.

objections(KB, Given, Action, Objections) :-
    KB = kb(_, _, Rules, _),
    kb_state(KB, Given, State),
    decide(Rules, State, Winners, _),
    findall(Count-Objection,
            ( \+ memberchk(rule(_, Action, _, _), Winners),
              Rule = rule(Premise, Action, _, _),
              member(Rule, Rules),
              exclude(met_in(State), Premise, Unmet),
              length(Unmet, Count),
              (   Unmet == []
              ->  Objection = overridden(Rule, Winners)
              ;   Objection = unmet(Rule, Unmet)
              )
            ),
            Keyed),
    keysort(Keyed, Sorted),
    pairs_values(Sorted, Objections).

met_in(State, Condition) :-
    satisfies(State, [Condition]).

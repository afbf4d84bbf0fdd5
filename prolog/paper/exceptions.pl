:- module(qlearn_exceptions,
          [ remove_too_specific_rules/2
          ]).
:- set_prolog_flag(optimise, true).

/** <module> Algorithm 1, step 5: needed exceptions

A level is a list of Key-rule(Premise, Action, Weight, Cover), where Key has
one bit per condition.
*/

%!  remove_too_specific_rules(+Levels, -Rules) is det.
%
%   Step 5, level by level against what is left of the lower levels. A rule
%   that repeats the action of a more general rule stays only as a needed
%   exception.

remove_too_specific_rules(Levels, Rules) :-
    foldl(filter_level, Levels, []-[], _-Kept),
    pairs_values(Kept, Rules).

filter_level(Level, Previous-Lower, Kept-All) :-
    exclude(too_specific(Previous, Lower), Level, Kept),
    append(Lower, Kept, All).

too_specific(Previous, Lower, Key-rule(_, Action, _, _)) :-
    once(more_general(Lower, Key, Action, _)),
    \+ needed_exception(Previous, Key, Action).

% A rule one level up has another action, and no rule there with our action
% outweighs it.
needed_exception(Previous, Key, Action) :-
    more_general(Previous, Key, Rival, RivalWeight),
    Rival \== Action,
    \+ ( more_general(Previous, Key, Action, Weight),
         Weight > RivalWeight
       ).

more_general(Rules, Key, Action, Weight) :-
    member(General-rule(_, Action, Weight, _), Rules),
    General /\ Key =:= General.

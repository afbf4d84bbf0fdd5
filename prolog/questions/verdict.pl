:- module(qlearn_verdict,
          [ verdict/4
          ]).
:- use_module('../core/bitsets').
:- use_module(boxes).
:- use_module(escape).
:- use_module(space).
:- use_module(ties).

/** <module> Whether an action is ever taken
*/

%!  verdict(+KB, +Conditions, +Action, -Verdict) is det.
%
%   Is Action ever inferred where Conditions hold? Verdict is
%
%     - taken(State), for a state with known values only;
%     - unseen(State), if it takes an unseen or missing value;
%     - never(Proof), with excluded(Rule) for each rule of Action that
%       cannot hold with Conditions, and overridden(Rule, Rivals) for each
%       that can, but only together with one of the stronger Rivals;
%     - `unknown`, if no state was found, but one could not be ruled out.

verdict(KB, Conditions, Action, Verdict) :-
    state_space(KB, Conditions, Whole),
    with_fractions(Whole, Any),
    premise_masks(Whole, Conditions, Masks),
    action_rules(Whole, [Action], Own),
    (   member(Space-Extent-Verdict, [Whole-known-taken(State), Any-all-unseen(State)]),
        set_member(Number, Own),
        attempt(Space, Extent, Masks, Own, Number, _, Found),
        Found = found(_, _)
    ->  found_state(Space, Found, State)
    ;   findall(Number, set_member(Number, Own), Numbers),
        maplist(refutation(Any, Masks, Own), Numbers, Proof)
    ->  Verdict = never(Proof)
    ;   Verdict = unknown
    ).

% Fails if the rule cannot hold with Masks.
attempt(Space, Extent, Masks, Own, Number, Box, Outcome) :-
    extent_box(Space, Extent, Whole),
    rule_masks(Space, Number, Premise),
    narrowed_box(Whole, Masks, Asked),
    narrowed_box(Asked, Premise, Box),
    stronger_rules(Space, Number, Stronger),
    Rivals is Stronger /\ \Own,
    escape(Space, Box, Rivals, Found),
    Outcome = Found.

refutation(Space, Masks, Own, Number, Step) :-
    space_rule(Space, Number, Rule),
    free_of_doubt(Space, ( attempt(Space, all, Masks, Own, Number, Box, blocked(Core0, _))
                         ; Core0 = []
                         )),
    fewest_rivals(Space, Box, Core0, Core),
    findall(Rival, (set_member(Other, Core), space_rule(Space, Other, Rival)), Rivals),
    ( Rivals == [] -> Step = excluded(Rule) ; Step = overridden(Rule, Rivals) ).

% Pruning takes quadratic time, and nobody would read a longer list anyway.
fewest_rivals(Space, Box, Numbers, Core) :-
    indices_set(Numbers, Core0),
    findall(Number, (popcount(Core0) =< 30, set_member(Number, Core0)), Few),
    foldl(without_needless(Space, Box), Few, Core0, Core).

without_needless(Space, Box, Number, Core0, Core) :-
    Fewer is Core0 /\ \(1 << Number),
    free_of_doubt(Space, escape(Space, Box, Fewer, Outcome)),
    Outcome = blocked(_, _), !,
    Core = Fewer.
without_needless(_, _, _, Core, Core).

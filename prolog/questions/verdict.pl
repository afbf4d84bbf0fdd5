:- module(qlearn_verdict,
          [ verdict/4
          ]).
:- use_module('../core/bitsets').
:- use_module(boxes).
:- use_module(escape).
:- use_module(space).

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
%       that can, but only together with one of the stronger Rivals.

verdict(kb(Sensors, _, Rules, _), Conditions, Action, Verdict) :-
    state_space(Sensors, Rules, Conditions, Space),
    premise_masks(Space, Conditions, Masks),
    action_rules(Space, [Action], Own),
    (   member(Extent-Verdict, [known-taken(State), all-unseen(State)]),
        set_member(Number, Own),
        attempt(Space, Extent, Masks, Own, Number, _, found(Box))
    ->  corner_state(Space, Box, State)
    ;   findall(Step, (set_member(Number, Own), refutation(Space, Masks, Own, Number, Step)), Proof),
        Verdict = never(Proof)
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
    (   attempt(Space, all, Masks, Own, Number, Box, blocked(Core0, _))
    ->  fewest_rivals(Space, Box, Core0, Core),
        findall(Rival, (set_member(Other, Core), space_rule(Space, Other, Rival)), Rivals),
        Step = overridden(Rule, Rivals)
    ;   Step = excluded(Rule)
    ).

% Pruning takes quadratic time, and nobody would read a longer list anyway.
fewest_rivals(Space, Box, Numbers, Core) :-
    indices_set(Numbers, Core0),
    findall(Number, (popcount(Core0) =< 30, set_member(Number, Core0)), Few),
    foldl(without_needless(Space, Box), Few, Core0, Core).

without_needless(Space, Box, Number, Core0, Core) :-
    Fewer is Core0 /\ \(1 << Number),
    escape(Space, Box, Fewer, Outcome),
    ( Outcome = blocked(_, _) -> Core = Fewer ; Core = Core0 ).

:- module(qlearn_rivals,
          [ rule_rivals/4
          ]).
:- use_module(boxes).
:- use_module(escape).
:- use_module(space).

/** <module> What a reader must know beside a rule, to follow it by hand
*/

%!  rule_rivals(+KB, +Among, +Most, -Rivals) is det.
%
%   Rivals has [Rule, Others] for each rule. Others have another action, and none of
%   their conditions contradicts one of Rule's. If Among is `stronger` they outrank
%   Rule, and if it is `tied` they have its rank. There are at most Most of them.

rule_rivals(KB, Among, Most, Rivals) :-
    state_space(KB, [], Space),
    extent_box(Space, all, All),
    findall([Rule, Others],
            ( space_rule(Space, Number, Rule),
              ranked_set(Among, Space, Number, Ranked),
              arg(2, Rule, Action),
              action_rules(Space, [Action], Allies),
              Candidates is Ranked /\ \Allies,
              rule_masks(Space, Number, Masks),
              (   narrowed_box(All, Masks, Box)
              ->  rules_in_box(Space, Box, Candidates, Set)
              ;   Set = 0
              ),
              findall(Other,
                      (limit(Most, weakest_first(Set, Each)), space_rule(Space, Each, Other)),
                      Others)
            ),
            Rivals).

ranked_set(stronger, Space, Number, Set) :-
    stronger_rules(Space, Number, Set).
ranked_set(tied, Space, Number, Set) :-
    stronger_rules(Space, Number, Stronger),
    rules_down_to(Space, Number, Ranks),
    Set is Ranks xor Stronger.

:- module(qlearn_revision,
          [ revise_kb/4,
            changed_state/5
          ]).
:- use_module(conditions).
:- use_module(reasoning).
:- use_module(space).

/** <module> Corrections and differences

A correction needs none of the data behind the rules: it changes the answer
in one state and in no other, seen or not.
*/

%!  revise_kb(+State, +Action, +KB0, -KB) is det.
%
%   KB infers just Action in the complete State and has at most one more
%   rule than KB0: the elementary rule for State.

revise_kb(State, Action, KB, KB) :-
    KB = kb(_, _, Rules, _),
    inferred(Rules, State, [Action]), !.
revise_kb(State, Action, kb(Sensors0, Actions0, Rules0, About0),
          kb(Sensors, Actions, Rules, [revised=true|About])) :-
    maplist(admit(State), Sensors0, Sensors),
    (   memberchk(Action, Actions0)
    ->  Actions = Actions0
    ;   append(Actions0, [Action], Actions)
    ),
    exclude(elementary_in(State), Rules0, Rules1),
    (   inferred(Rules1, State, [Action])
    ->  Rules2 = Rules1
    ;   outrank(Sensors, State, Action, Rules1, Rules2)
    ),
    ranked_rules(Rules2, Rules),
    exclude(outdated, About0, About).

outdated(Key=_) :-
    memberchk(Key, [revised, fidelity, wrong]).

elementary_in(State, rule(Premise, _, _, _)) :-
    same_length(Premise, State),
    maplist(subsumes_term(_=_), Premise),
    satisfies(State, Premise).

% Only a rule that constrains every sensor and weighs 1 can match the new one.
% State now counts against it, which lowers its weight. Should that change an
% answer elsewhere, the correction outweighs it instead.
outrank(Sensors, State, Action, Rules0, [rule(State, Action, Weight, 1)|Rules]) :-
    maplist(contradicted(State, Action), Rules0, Lowered),
    (   (   Lowered == Rules0
        ;   \+ changed_region(Sensors, [rule(State, Action, 1, 1)|Lowered],
                              Rules0, State)
        )
    ->  Weight = 1,
        Rules = Lowered
    ;   aggregate_all(max(Old), member(rule(_, _, Old, _), Rules0), Heaviest),
        Weight is Heaviest + 1,
        Rules = Rules0
    ).

contradicted(State, Action, rule(Premise, Other, Weight0, Support0), Rule) :-
    (   Weight0 >= 1,
        Other \== Action,
        same_length(Premise, State),
        satisfies(State, Premise)
    ->  Support is max(Support0, 1) + 1,
        Weight is (Support - 1) rdiv Support,
        Rule = rule(Premise, Other, Weight, Support)
    ;   Rule = rule(Premise, Other, Weight0, Support0)
    ).

changed_region(Sensors, New, Old, Except) :-
    difference(Sensors, Old, New, all, Other, _, _),
    \+ satisfies(Other, Except).

admit(State, sensor(Name, Domain0), sensor(Name, Domain)) :-
    memberchk(Name=Value, State),
    united_domain(Domain0, values([Value]), Domain).

united_domain(values(Old), values(New), values(Values)) :- !,
    exclude(among(Old), New, Added),
    append(Old, Added, Values).
united_domain(One, Other, Domain) :-
    numeric_hull(One, Whole1, Min1, Max1),
    numeric_hull(Other, Whole2, Min2, Max2), !,
    Min is min(Min1, Min2),
    Max is max(Max1, Max2),
    (   Whole1-Whole2 == true-true
    ->  Domain = integers(Min, Max)
    ;   Domain = reals(Min, Max)
    ).
united_domain(_, _, any).

among(Values, Value) :-
    member(Known, Values),
    passes(is(Known), Value), !.

numeric_hull(integers(Min, Max), true, Min, Max).
numeric_hull(reals(Min, Max), false, Min, Max).
numeric_hull(values(Values), Whole, Min, Max) :-
    maplist(number, Values),
    min_list(Values, Min),
    max_list(Values, Max),
    (   maplist(integer, Values)
    ->  Whole = true
    ;   Whole = false
    ).

%!  changed_state(+Old, +New, -State, -Before, -After) is nondet.
%
%   The knowledge bases answer Before and After in State, whose values are
%   known to one of them.

changed_state(kb(Sensors0, _, Old, _), kb(Sensors1, _, New, _), State, Before, After) :-
    foldl(merge_sensor, Sensors1, Sensors0, Sensors),
    difference(Sensors, Old, New, known, State, Before, After).

merge_sensor(sensor(Name, New), Sensors0, Sensors) :-
    (   select(sensor(Name, Old), Sensors0, sensor(Name, Domain), Sensors)
    ->  (   selectchk(any, [Old, New], [Domain])
        ->  true
        ;   united_domain(Old, New, Domain)
        )
    ;   append(Sensors0, [sensor(Name, New)], Sensors)
    ).

difference(Sensors, Old, New, Extent, State, Before, After) :-
    append(Old, New, Both),
    state_space(Sensors, Both, [], Space),
    maplist(space_rules(Space), [Old, New], Lists),
    space_box(Space, Extent, Box),
    altered_box(Box, Lists),
    box_region(Box, Lists, may_differ, [Before, After]),
    Before \== After,
    box_state(Space, Box, State).

% Answers can differ only where a rule holds that one side lacks. The boxes
% are disjoint: each evades the rules before its own.
altered_box(Box, Lists) :-
    maplist(behaviour, Lists, [One, Other]),
    ord_symdiff(One, Other, Altered),
    findall(Masks, member(acts(_, Masks, _), Altered), Premises),
    append(Earlier, [Masks|_], Premises),
    narrow_box(Box, Masks),
    evade(Box, Earlier, true).

behaviour(Placed, Set) :-
    findall(acts(Rank, Masks, Action),
            member(placed(Rank, Masks, rule(_, Action, _, _)), Placed),
            List),
    sort(List, Set).

may_differ(Lists) :-
    maplist(behaviour, Lists, [One, Other]),
    One \== Other,
    \+ ( One = [acts(_, _, Action)|_],
         forall(member(Side, [One, Other]),
                ( memberchk(acts(_, [], _), Side),
                  forall(member(acts(_, _, Own), Side), Own == Action)
                ))
       ).

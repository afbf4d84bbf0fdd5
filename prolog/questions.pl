:- module(qlearn_questions,
          [ objections/4,
            smallest_change/5,
            state_taking/4,
            verdict/4,
            firing_states/4,
            idle_rules/2
          ]).
:- use_module(conditions).
:- use_module(reasoning).
:- use_module(space).

/** <module> Questions about a knowledge base

A knowledge base is kb(Sensors, Actions, Rules, About), with a
sensor(Name, Domain) for each sensor and a list of Key=Value about its origin.
*/

%!  objections(+KB, +State, +Action, -Objections) is det.
%
%   Why Action is not inferred in State: for each of its rules, nearest
%   first, overridden(Rule, Winners) or unmet(Rule, Conditions). Empty if
%   Action is inferred, or has no rule.

objections(kb(_, _, Rules, _), State, Action, Objections) :-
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

% Narrows Box to states that satisfy the rule and none of its rivals.
prevails(Box, placed(Rank, Masks, rule(_, Action, _, _)), Placed, Contest, Guard) :-
    narrow_box(Box, Masks),
    findall(Other,
            ( member(placed(OtherRank, Other, rule(_, OtherAction, _, _)), Placed),
              rival(Contest, Rank-Action, OtherRank-OtherAction)
            ),
            Rivals),
    evade(Box, Rivals, Guard).

rival(to_fire, Rank-_, Other-_) :-
    Other @> Rank.
rival(to_be_taken, Rank-Action, Other-OtherAction) :-
    Other @> Rank,
    OtherAction \== Action.
rival(to_oust(Actions), Rank-_, Other-OtherAction) :-
    Other @>= Rank,
    memberchk(OtherAction, Actions).

%!  smallest_change(+KB, +State, ?Action, -Changes, -Actions) is semidet.
%
%   Changes gives new values, from their domains, to as few sensors as
%   possible, and moves numbers least, so that Actions are inferred: Action
%   among them or, if it is unbound, none of those inferred in State.

smallest_change(kb(Sensors, _, Rules, _), State, Action, Changes, Actions) :-
    inferred(Rules, State, Now),
    state_space(Sensors, Rules, State, Space),
    space_rules(Space, Rules, Placed),
    maplist(origin_cell(State), Space, Origin),
    maplist(reachable_cells, Space, Origin, Masks),
    compound_name_arguments(Box, box, Masks),
    (   var(Action)
    ->  Contest = to_oust(Now)
    ;   Contest = to_be_taken
    ),
    Solution = ( member(Rule, Placed),
                 Rule = placed(_, _, rule(_, Action, _, _)),
                 prevails(Box, Rule, Placed, Contest, moves_at_most(Box, Origin, Most))
               ),
    length(Sensors, Width),
    \+ \+ ( Most = Width, Solution ),
    between(0, Width, Most),
    findall(Distance-Moves,
            ( limit(500, Solution),
              box_values(Space, Box, Choices),
              foldl(nearest_value(State), Choices, Space, 0-Moves, Distance-[])
            ),
            Found),
    min_member(_-Changes, Found), !,
    findall(Sensor=Value,
            ( member(Sensor=Value, Changes)
            ; member(Sensor=Value, State), \+ memberchk(Sensor=_, Changes)
            ),
            Changed),
    inferred(Rules, Changed, Actions).

state_value(State, Sensor, Value) :-
    (   memberchk(Sensor=Given, State)
    ->  Value = Given
    ;   Value = []
    ).

origin_cell(State, axis(Sensor, Cells, _), Mask) :-
    state_value(State, Sensor, Value),
    once((nth0(Index, Cells, Cell), passes(is(Value), Cell))),
    Mask is 1 << Index.

reachable_cells(axis(_, _, Known), Origin, Mask) :-
    Mask is Known \/ Origin.

moves_at_most(Box, Origin, Most) :-
    aggregate_all(count,
                  (nth1(Position, Origin, Cell), arg(Position, Box, Mask), Mask /\ Cell =:= 0),
                  Moved),
    Moved =< Most.

nearest_value(State, Sensor-Values, axis(_, Cells, _), Sum0-Moves, Sum-Rest) :-
    state_value(State, Sensor, Old),
    (   member(Same, Values),
        passes(is(Old), Same)
    ->  Sum = Sum0,
        Moves = Rest
    ;   map_list_to_pairs(value_distance(Cells, Old), Values, Pairs),
        keysort(Pairs, [Distance-New|_]),
        Sum is Sum0 + Distance,
        Moves = [Sensor=New|Rest]
    ).

value_distance(Cells, Old, New, Distance) :-
    (   number(Old), number(New)
    ->  include(number, Cells, [_, Min|Numbers]),
        append(_, [Max, _], [Min|Numbers]),
        Distance is abs(rational(New) - rational(Old))
                    rdiv max(rational(Max) - rational(Min), 1 rdiv 10^300), !
    ;   Distance = 1
    ).

%!  state_taking(+KB, +Conditions, ?Action, -State) is nondet.
%
%   Action is inferred in State, which meets Conditions and has only known
%   values. A sensor with a range for its domain shows a value or two for
%   each stretch that the rules tell apart.

state_taking(kb(Sensors, _, Rules, _), Conditions, Action, State) :-
    question_box(Sensors, Rules, Conditions, Space, Placed, known, Box),
    box_region(Box, [Placed], may_take(Action), [Actions]),
    member(Action, Actions),
    box_state(Space, Box, State).

may_take(Action, [Placed]) :-
    \+ \+ memberchk(placed(_, _, rule(_, Action, _, _)), Placed).

question_box(Sensors, Rules, Conditions, Space, Placed, Extent, Box) :-
    state_space(Sensors, Rules, Conditions, Space),
    space_rules(Space, Rules, Placed),
    premise_masks(Space, Conditions, Masks),
    member(Extent, [known, all]),
    space_box(Space, Extent, Box),
    narrow_box(Box, Masks).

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
    question_box(Sensors, Rules, Conditions, Space, Placed, Extent, Box),
    member(Rule, Placed),
    Rule = placed(_, _, rule(_, Action, _, _)),
    prevails(Box, Rule, Placed, to_be_taken, true),
    box_state(Space, Box, State), !,
    (   Extent == known
    ->  Verdict = taken(State)
    ;   Verdict = unseen(State)
    ).
verdict(kb(Sensors, _, Rules, _), Conditions, Action, never(Proof)) :-
    (   question_box(Sensors, Rules, Conditions, _, Placed, all, Box)
    ->  findall(Step, refutation(Box, Placed, Action, Step), Proof)
    ;   findall(excluded(Rule), (member(Rule, Rules), arg(2, Rule, Action)), Proof)
    ).

refutation(Box, Placed, Action, Step) :-
    member(placed(Rank, Masks, Rule), Placed),
    Rule = rule(_, Action, _, _),
    (   narrow_box(Box, Masks)
    ->  findall(Other-Rival,
                ( member(placed(OtherRank, Other, Rival), Placed),
                  arg(2, Rival, OtherAction),
                  rival(to_be_taken, Rank-Action, OtherRank-OtherAction),
                  \+ \+ narrow_box(Box, Other)
                ),
                Overlapping),
        enough_rivals(Overlapping, Box, [], Rivals),
        Step = overridden(Rule, Rivals)
    ;   Step = excluded(Rule)
    ).

enough_rivals([], _, Kept, Rivals) :-
    pairs_values(Kept, Rivals).
enough_rivals([Rival|Others], Box, Kept, Rivals) :-
    append(Others, Kept, Rest),
    pairs_keys(Rest, Premises),
    (   \+ evade(Box, Premises, true)
    ->  enough_rivals(Others, Box, Kept, Rivals)
    ;   enough_rivals(Others, Box, [Rival|Kept], Rivals)
    ).

%!  firing_states(+KB, +Most, -Rule, -States) is nondet.
%
%   For each Rule, up to Most states of known values in which it fires.

firing_states(kb(Sensors, _, Rules, _), Most, Rule, States) :-
    once(question_box(Sensors, Rules, [], Space, Placed, _, Box)),
    member(Own, Placed),
    Own = placed(_, _, Rule),
    findall(State,
            limit(Most, (prevails(Box, Own, Placed, to_fire, true), box_state(Space, Box, State))),
            States).

%!  idle_rules(+KB, -Rules) is det.
%
%   Rules fire in no state of known values.

idle_rules(KB, Rules) :-
    findall(Rule, firing_states(KB, 1, Rule, []), Found),
    ranked_rules(Found, Rules).

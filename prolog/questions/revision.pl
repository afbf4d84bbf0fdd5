:- module(qlearn_revision,
          [ revise_kb/3
          ]).
:- use_module('../core/bitsets').
:- use_module('../core/knowledge_base').
:- use_module('../core/types').
:- use_module('../core/values').
:- use_module(boxes).
:- use_module(difference).
:- use_module(space).

/** <module> Corrections

A correction needs none of the data behind the rules. It is a state's own,
_elementary_ rule, and so changes the answer there and in no other state, seen or not.
*/

%!  revise_kb(+Pairs, +KB0, -KB) is det.
%
%   Pairs has State-Action for different states, each with a value for every
%   sensor. KB infers just that action there, with at most one more rule for each.

revise_kb(Pairs, KB0, KB) :-
    KB0 = kb(Sensors0, Actions0, Rules0, About0),
    pairs_keys(Pairs, States),
    append(States, Conditions),
    state_space(Sensors0, Rules0, Conditions, Space),
    length(Sensors0, Width),
    maplist(rules_with(Space), [ground, elementary(Width), unbeatable(Width)], Kinds),
    convlist(needed_change(Space, Kinds), Pairs, Changes),
    (   Changes == []
    ->  KB = KB0
    ;   findall(State, member(change(State, _, _, _), Changes), Changed),
        append(Changed, Values),
        maplist(admitting(Values), Sensors0, Sensors),
        findall(Action, member(change(_, Action, _, _), Changes), Wanted),
        append(Actions0, Wanted, Mentioned),
        list_to_set(Mentioned, Actions),
        revised_rules(Sensors, Space, Changes, Rules),
        exclude(outdated, About0, About),
        checked_kb(kb(Sensors, Actions, Rules, [revised=true|About]), KB)
    ).

elementary(Width, rule(Premise, _, _, _)) :-
    length(Premise, Width),
    maplist(subsumes_term(_=_), Premise).

% A correction of weight 1 would not outrank this rule.
unbeatable(Width, rule(Premise, _, Weight, _)) :-
    length(Premise, Width),
    Weight >= 1.

outdated(Key=_) :-
    memberchk(Key, [revised, fidelity, wrong]).

% change(State, Action, Dropped, Rivals): the state's old elementary rules go. Rivals is
% `none` if that is enough, and else the set of the rules that a new one does not outrank.
needed_change(Space, [All, Elementary, Unbeatable], State-Action,
              change(State, Action, Dropped, Rivals)) :-
    premise_masks(Space, State, Masks),
    pairs_values(Masks, Box),
    box_corner(Box, Cells),
    rules_at(Space, Cells, All, Holding),
    \+ gives_only(Space, Holding, Action),
    Dropped is Holding /\ Elementary,
    Left is Holding xor Dropped,
    (   gives_only(Space, Left, Action)
    ->  Rivals = none
    ;   action_rules(Space, [Action], Allies),
        Rivals is Left /\ Unbeatable /\ \Allies
    ).

gives_only(Space, Holding, Action) :-
    Holding =\= 0,
    Strongest is lsb(Holding),
    rules_down_to(Space, Strongest, Ranks),
    Winners is Holding /\ Ranks,
    set_actions(Space, Winners, [Action]).

% Each corrected state counts against its rivals, which lowers their weights. Should that
% change an answer elsewhere, the corrections outweigh them instead.
revised_rules(Sensors, Space, Changes, Rules) :-
    aggregate_all(sum(Dropped), member(change(_, _, Dropped, _), Changes), Gone),
    findall(Number, (member(change(_, _, _, Set), Changes), integer(Set), set_member(Number, Set)),
            Contradicted),
    msort(Contradicted, Sorted),
    clumped(Sorted, Counts),
    list_to_assoc(Counts, Exceptions),
    findall(Rule-Lower,
            ( space_rule(Space, Number, Rule),
              getbit(Gone, Number) =:= 0,
              lowered(Exceptions, Number, Rule, Lower)
            ),
            Both),
    pairs_keys_values(Both, Kept, Lowered),
    aggregate_all(max(Weight + 1), space_rule(Space, _, rule(_, _, Weight, _)), Above),
    with_corrections(Changes, Above, Kept, Heavy),
    (   Counts \== [],
        with_corrections(Changes, Above, Lowered, Trial),
        \+ rules_differ(Sensors, Heavy, Trial)
    ->  with_corrections(Changes, 1, Lowered, Rules)
    ;   Rules = Heavy
    ).

lowered(Exceptions, Number, rule(Premise, Action, Weight0, Support0),
        rule(Premise, Action, Weight, Support)) :-
    (   get_assoc(Number, Exceptions, Count)
    ->  Support is max(Support0, 1) + Count,
        Weight is (Support - Count) rdiv Support
    ;   Weight-Support = Weight0-Support0
    ).

with_corrections(Changes, Contested, Rules0, Rules) :-
    findall(rule(State, Action, Weight, 1),
            ( member(change(State, Action, _, Rivals), Changes),
              integer(Rivals),
              ( Rivals =:= 0 -> Weight = 1 ; Weight = Contested )
            ),
            Rules, Rules0).

% A corrected state's values become known ones.
admitting(Conditions, Sensor0, Sensor) :-
    Sensor0 = sensor(Name, Type, _),
    findall(Value, member(Name=Value, Conditions), Found),
    sorted_values(Found, Values),
    values_type(Values, Shown),
    ( sensor_type(Type, nominal) -> Own = Type ; Own = Shown ),
    united_sensor(Sensor0, sensor(Name, Own, values(Values)), Sensor).

:- module(qlearn_index,
          [ index_rules/4,
            forget_index/1,
            indexed_answer/3
          ]).
:- use_module('../conditions').
:- use_module('../reasoning').
:- set_prolog_flag(optimise, true).

/** <module> Algorithm 2 through an index

Python names a state by one character per sensor, which stands for the cell
that its value lies in. Each cell has the set of the rules that it leaves
standing, strongest in the lowest bit, so an answer costs one AND per sensor.
A key is a knowledge base's number and a cell or a rule, in one integer.
*/

:- dynamic
    indexed/2,      % Id, Rules, strongest first
    cell/4,         % Key, Id, Sensor, Value
    standing/3,     % Key, Id, Set of rules
    position/4.     % Key, Id, Set of the rules of this rank, Action's number

%!  index_rules(+Id, +Rules, +Actions, +Cells) is det.
%
%   Cells is a list of cell(Code, Sensor, Value), with any one value of each.

index_rules(Id, Rules, Actions, Cells) :-
    forget_index(Id),
    rule_tiers(Rules, Tiers),
    append(Tiers, Ordered),
    assertz(indexed(Id, Ordered)),
    foldl(index_tier(Id, Actions), Tiers, 0, _),
    forall(member(cell(Code, Sensor, Value), Cells),
           ( Key is Id << 21 \/ Code,
             assertz(cell(Key, Id, Sensor, Value))
           )).

index_tier(Id, Actions, Tier, First, Next) :-
    length(Tier, Count),
    Next is First + Count,
    Set is (1 << Next) - (1 << First),
    forall(nth0(Offset, Tier, rule(_, Action, _, _)),
           ( once(nth0(Number, Actions, Action)),
             Key is Id << 21 \/ (First + Offset),
             assertz(position(Key, Id, Set, Number))
           )).

%!  forget_index(+Id) is det.

forget_index(Id) :-
    retractall(indexed(Id, _)),
    retractall(cell(_, Id, _, _)),
    retractall(standing(_, Id, _)),
    retractall(position(_, Id, _, _)).

%!  indexed_answer(+Id, +Cells, -Answer) is semidet.
%
%   Answer is the number of the inferred action or, for several, minus the
%   set of their numbers. Fails if no rule applies.

indexed_answer(Id, Cells, Answer) :-
    string_codes(Cells, Codes),
    Base is Id << 21,
    applicable(Codes, Base, -1, Rules),
    Rules =\= 0,
    Key is Base \/ lsb(Rules /\ -Rules),
    position(Key, _, Tier, Number), !,
    Winners is Rules /\ Tier,
    (   popcount(Winners) =:= 1
    ->  Answer = Number
    ;   action_set(Winners, Base, 0, Actions),
        Answer is -Actions
    ).

applicable([], _, Rules, Rules).
applicable([Code|Codes], Base, Rules0, Rules) :-
    Key is Base \/ Code,
    (   standing(Key, _, Set)
    ->  true
    ;   learn_cell(Key, Set)
    ),
    Rules1 is Rules0 /\ Set,
    applicable(Codes, Base, Rules1, Rules).

learn_cell(Key, Set) :-
    cell(Key, Id, Sensor, Value),
    indexed(Id, Rules), !,
    left_standing(Rules, Sensor, Value, 1, 0, Set),
    assertz(standing(Key, Id, Set)).

left_standing([], _, _, _, Set, Set).
left_standing([rule(Premise, _, _, _)|Rules], Sensor, Value, Bit, Set0, Set) :-
    (   member(Condition, Premise),
        condition(Condition, Sensor, Test),
        \+ passes(Test, Value)
    ->  Set1 = Set0
    ;   Set1 is Set0 \/ Bit
    ),
    Next is Bit << 1,
    left_standing(Rules, Sensor, Value, Next, Set1, Set).

action_set(0, _, Actions, Actions) :- !.
action_set(Winners, Base, Actions0, Actions) :-
    Key is Base \/ lsb(Winners),
    position(Key, _, _, Number), !,
    Actions1 is Actions0 \/ 1 << Number,
    Rest is Winners /\ (Winners - 1),
    action_set(Rest, Base, Actions1, Actions).

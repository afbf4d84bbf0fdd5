:- module(qlearn_table,
          [ rule_covers/4,
            action_sets/3,
            wrong_states/3,
            wrong_states/4
          ]).
:- use_module(bitsets).
:- use_module(cells).
:- use_module(conditions).
:- use_module(rank).
:- set_prolog_flag(optimise, true).

/** <module> Many states at once

Weighted facts reach extraction as table(Size, Columns, Actions, Rows, Q),
whose Size states all differ. Sets and planes are those of bitsets.pl.

  - A column is column(Sensor, Values, Planes). Code C stands for argument C
    of the ascending term Values, and code 0 for a missing value.
  - An action is action(Name, Right, Hits): the set of the states in which it
    is right, and the planes of the number of each state's rows that take it.
  - Rows are the planes of the number of each state's rows.
  - Q is `none`, or has a list for each state with the weight of each action,
    `[]` where it has none.

For inference alone a column may be cells(Sensor, Points, Cells, Planes). Its
codes are cell numbers if Cells is `same`, and else places in the list Cells.
*/

%!  rule_covers(+Columns, +All, +Rules, -Covered) is det.
%
%   Covered is Rules with each support replaced by the set of the states
%   in All that satisfy the premise.

rule_covers(Columns, All, Rules, Covered) :-
    findall(C, (member(rule(Premise, _, _, _), Rules), member(C, Premise)), Conditions),
    sort(Conditions, Distinct),
    maplist(condition_set(Columns, All), Distinct, Pairs),
    list_to_assoc(Pairs, Sets),
    maplist(rule_cover(Sets, All), Rules, Covered).

rule_cover(Sets, All, rule(Premise, Action, Weight, _), rule(Premise, Action, Weight, Cover)) :-
    foldl(restrict(Sets), Premise, All, Expression),
    Cover is Expression.    % as one expression, the steps leave no garbage

restrict(Sets, Condition, Expression, Expression /\ Set) :-
    get_assoc(Condition, Sets, Set).

condition_set(Columns, All, Condition, Condition-Set) :-
    condition(Condition, Sensor, Test),
    (   member(Column, Columns),
        arg(1, Column, Sensor)
    ->  findall(Low-High, (passing_codes(Column, Test, Low, High), Low =< High), Runs),
        functor(Column, _, Last),
        arg(Last, Column, Planes),
        maplist(run_set(Planes, All), Runs, Sets),
        union_of(Sets, Set)
    ;   Test == missing
    ->  Set = All
    ;   Set = 0
    ).

passing_codes(column(_, _, _), missing, Low, High) :- !,
    Low-High = 0-0.
passing_codes(column(_, Values, _), Test, Low, High) :-
    test_cells(Values, Test, First, Last),
    Low is max(1, First >> 1),
    High is (Last - 1) >> 1.
passing_codes(cells(_, Points, same, _), Test, Low, High) :- !,
    test_cells(Points, Test, Low, High).
passing_codes(cells(_, Points, Cells, _), Test, Low, High) :-
    test_mask(Points, Test, Mask),
    findall(Code, (nth0(Code, Cells, Cell), getbit(Mask, Cell) =:= 1), Codes),
    indices_set(Codes, Passing),
    set_run(Passing, Low, High).

run_set(Planes, All, Low-High, Set) :-
    codes_between(Planes, Low, High, All, Set).

%!  action_sets(+Covered, +All, -Answers) is det.
%
%   Algorithm 2 on all states at once. Answers pairs each action with the
%   states of All in which it is inferred, where there are any.

action_sets(Covered, All, Answers) :-
    rule_tiers(Covered, Tiers),
    fire_tiers(Tiers, All, Fired),
    keysort(Fired, Sorted),
    group_pairs_by_key(Sorted, Groups),
    maplist(united, Groups, Answers).

fire_tiers([Tier|Tiers], Open, Fired) :-
    Open =\= 0, !,
    fire(Tier, Open, Open, Left, Fired, Rest),
    fire_tiers(Tiers, Left, Rest).
fire_tiers(_, _, []).

fire([], _, Left, Left, Fired, Fired).
fire([rule(_, Action, _, Cover)|Rules], Open, Left0, Left, Fired, Rest) :-
    Won is Open /\ Cover,
    (   Won =:= 0
    ->  fire(Rules, Open, Left0, Left, Fired, Rest)
    ;   Left1 is (Left0 \/ Won) xor Won,
        Fired = [Action-Won|More],
        fire(Rules, Open, Left1, Left, More, Rest)
    ).

united(Action-Sets, Action-Set) :-
    union_of(Sets, Set).

union_of([Set], Set) :- !.
union_of(Sets, Union) :-
    foldl(unite, Sets, 0, Expression),
    Union is Expression.

unite(Set, Expression, Expression \/ Set).

%!  wrong_states(+Table, +Rules, -Wrong) is det.
%!  wrong_states(+Table, +Rules, -Wrong, -Tallies) is det.
%
%   Wrong is the set of the states in which Rules infer an action that is
%   not a right one. Tallies has Right/Decided for each rule, as in tally.pl.

wrong_states(Table, Rules, Wrong) :-
    wrong_covers(Table, Rules, Wrong, _).

wrong_states(Table, Rules, Wrong, Tallies) :-
    wrong_covers(Table, Rules, Wrong, Covered),
    findall(rule(Premise, Action, Weight, Place),
            nth1(Place, Rules, rule(Premise, Action, Weight, _)),
            Placed),
    decision_list(Placed, List),
    compound_name_arguments(Covers, covers, Covered),
    arg(1, Table, Size),
    full_set(Size, All),
    foldl(tallied(Table, Covers), List, Pairs, All, _),
    keysort(Pairs, Sorted),
    pairs_values(Sorted, Tallies).

wrong_covers(table(Size, Columns, Actions, _, _), Rules, Wrong, Covered) :-
    full_set(Size, All),
    rule_covers(Columns, All, Rules, Covered),
    action_sets(Covered, All, Answers),
    foldl(add_wrong(Actions), Answers, 0, Wrong).

tallied(table(_, _, Actions, Rows, _), Covers, rule(_, Action, _, Place), Place-(Right/Decided),
        Open, Left) :-
    arg(Place, Covers, rule(_, _, _, Cover)),
    Won is Open /\ Cover,
    Left is Open xor Won,
    memberchk(action(Action, _, Hits), Actions),
    code_sum(Rows, Won, Decided),
    code_sum(Hits, Won, Right).

add_wrong(Actions, Action-Answered, Wrong0, Wrong) :-
    memberchk(action(Action, Right, _), Actions),
    Wrong is Wrong0 \/ (Answered /\ \Right).

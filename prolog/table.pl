:- module(qlearn_table,
          [ pairs_table/4,
            rule_covers/4,
            action_sets/3,
            wrong_states/3,
            right_set/3
          ]).
:- use_module(bitsets).
:- use_module(conditions).
:- use_module(reasoning).
:- set_prolog_flag(optimise, true).

/** <module> Many states at once

A table is table(Size, Distinct, Columns, Weights). Its first Distinct
states differ from each other; any others repeat one of them, to make it
count more under a rule budget.

  - A column is column(Sensor, Kind, Values, Planes). Kind is `category`,
    `integer` or `real`. Code C stands for argument C of the term Values,
    which ascends if Kind is numeric, and code 0 for a missing value. For
    inference alone, Kind may be `listed`: then the first value has code 0.
  - Weights pairs each action with a list of Weight-Set: the action has
    that weight in those states, and is a right one there.
*/

%!  pairs_table(+Sensors, +Categorical, +Pairs, -Table) is det.
%
%   Pairs is a list of pair(Values, Action, Weight), with a value for each
%   of Sensors and `[]` for a missing one. Sensors in Categorical get no
%   ranges.

pairs_table(Sensors, Categorical, Pairs, table(Size, Size, Columns, Weights)) :-
    findall(State-(Action-Weight), member(pair(State, Action, Weight), Pairs), Keyed),
    sort(Keyed, Sorted),
    group_pairs_by_key(Sorted, ByState),
    pairs_keys(ByState, States),
    length(States, Size),
    findall(Column,
            ( nth1(Position, Sensors, Sensor),
              maplist(nth1(Position), States, Cells),
              cells_column(Sensor, Categorical, Cells, Column)
            ),
            Columns),
    findall(Action-Classes,
            bagof(Weight-Set, weight_class(ByState, Action, Weight, Set), Classes),
            Weights).

weight_class(ByState, Action, Weight, Set) :-
    setof(Index,
          State^Own^(nth0(Index, ByState, State-Own), member(Action-Weight, Own)),
          Indices),
    indices_set(Indices, Set).

cells_column(Sensor, Categorical, Cells, column(Sensor, Kind, Values, Planes)) :-
    exclude(==([]), Cells, Present),
    sort(Present, Sorted),
    (   ( memberchk(Sensor, Categorical) ; \+ maplist(number, Sorted) )
    ->  Kind = category
    ;   forall(member(N, Sorted), N =:= truncate(N))
    ->  Kind = integer
    ;   Kind = real
    ),
    compound_name_arguments(Values, v, Sorted),
    findall(Value-Code, nth0(Code, [[]|Sorted], Value), Coded),
    list_to_assoc(Coded, Book),
    maplist(cell_code(Book), Cells, Codes),
    codes_planes(Codes, Planes).

cell_code(Book, Cell, Code) :-
    get_assoc(Cell, Book, Code).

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

% The numbers of a column stand together and ascend, so the values that
% pass a test have consecutive codes.
condition_set(Columns, All, Condition, Condition-Set) :-
    condition(Condition, Sensor, Test),
    (   memberchk(column(Sensor, Kind, Values, Planes), Columns),
        ( Kind == listed -> Shift = 1 ; Shift = 0 ),
        findall(Code,
                (arg(Position, Values, Value), passes(Test, Value), Code is Position - Shift),
                [Low|Codes])
    ->  last([Low|Codes], High),
        codes_between(Planes, Low, High, All, Set)
    ;   Set = 0
    ).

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

union_of(Sets, Union) :-
    foldl(unite, Sets, 0, Expression),
    Union is Expression.

unite(Set, Expression, Expression \/ Set).

%!  wrong_states(+Table, +Rules, -Wrong) is det.
%
%   Wrong is the set of the states in which Rules infer an action that is
%   not a right one.

wrong_states(table(_, Distinct, Columns, Weights), Rules, Wrong) :-
    full_set(Distinct, All),
    rule_covers(Columns, All, Rules, Covered),
    action_sets(Covered, All, Answers),
    foldl(add_wrong(Weights), Answers, 0, Wrong).

add_wrong(Weights, Action-Answered, Wrong0, Wrong) :-
    right_set(Weights, Action, Right),
    Wrong is Wrong0 \/ (Answered /\ \Right).

%!  right_set(+Weights, +Action, -Right) is det.
%
%   Right is the set of the states in which Action is a right one.

right_set(Weights, Action, Right) :-
    memberchk(Action-Classes, Weights),
    pairs_values(Classes, Sets),
    union_of(Sets, Right).

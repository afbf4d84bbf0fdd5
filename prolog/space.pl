:- module(qlearn_space,
          [ state_space/4,
            space_box/3,
            space_rules/3,
            premise_masks/3,
            narrow_box/2,
            evade/3,
            box_region/4,
            box_values/3,
            box_state/3,
            known_value/3
          ]).
:- use_module(conditions).
:- use_module(reasoning).

/** <module> Reasoning about all states without listing them

The constants in the rules cut each sensor's values into finitely many
cells, and all values in a cell get the same answers. A space has one
axis(Sensor, Cells, Known) per sensor: a value from each cell, with `[]` for
a missing one, and the mask of the cells inside the sensor's domain. A box
holds one mask of cells per sensor, and a premise is a list of Position-Mask.
Boxes are narrowed in place and widen again on backtracking.

A domain is values(List), integers(Min, Max), reals(Min, Max) or `any`.
*/

%!  state_space(+Sensors, +Rules, +Conditions, -Space) is det.
%
%   Space tells apart all that Rules and the further Conditions do.

state_space(Sensors, Rules, Conditions, Space) :-
    findall(Sensor-Value,
            ( ( member(Condition, Conditions)
              ; member(rule(Premise, _, _, _), Rules), member(Condition, Premise)
              ),
              condition(Condition, Sensor, Test),
              test_constant(Test, Value)
            ),
            Pairs),
    sort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Constants),
    maplist(sensor_axis(Constants), Sensors, Space).

sensor_axis(Constants, sensor(Name, Domain), axis(Name, Cells, Known)) :-
    (   memberchk(Name-Mentioned, Constants)
    ->  true
    ;   Mentioned = []
    ),
    domain_landmarks(Domain, Landmarks),
    append(Landmarks, Mentioned, Points),
    partition(number, Points, Numbers0, Texts0),
    sort(Numbers0, Numbers1),
    spaced(Numbers1, Domain, Numbers),
    sort(Texts0, Texts),
    append([Numbers, Texts, [[]]], Cells),
    cell_mask(in_domain(Domain), Cells, Known).

domain_landmarks(values(Values), Values).
domain_landmarks(integers(Min, Max), [Min, Max]).
domain_landmarks(reals(Min, Max), [Min, Max]).
domain_landmarks(any, []).

in_domain(values(Values), Value) :- member(Known, Values), passes(is(Known), Value), !.
in_domain(integers(Min, Max), Value) :-
    in_domain(reals(Min, Max), Value),
    Value =:= truncate(Value).
in_domain(reals(Min, Max), Value) :- passes(range(closed(Min), closed(Max)), Value).
in_domain(any, _).

% The points, and a value below, above and in each gap between them.
spaced([], _, []).
spaced([First|Points], Domain, Cells) :-
    Below is floor(First) - 1,
    Cells = [Below|Rest],
    gaps(Points, First, Domain, Rest).

gaps([], Last, _, [Last, Above]) :-
    Above is ceiling(Last) + 1.
gaps([High|Points], Low, Domain, Cells) :-
    (   Low =:= High
    ->  Cells = Rest
    ;   findall(Value, inner_value(Domain, Low, High, Value), Found),
        sort(Found, Inner),
        append([Low|Inner], Rest, Cells)
    ),
    gaps(Points, High, Domain, Rest).

inner_value(Domain, Low, High, Value) :-
    (   Domain = integers(_, _),
        floor(Low) + 1 < High
    ->  ( Value is floor(Low) + 1 ; Value is ceiling(High) - 1 )
    ;   Inside is nexttoward(High, Low),
        Low < Inside,
        roundest(Low, Inside, Value)
    ).

cell_mask(Goal, Cells, Mask) :-
    aggregate_all(sum(1 << Index), (nth0(Index, Cells, Cell), call(Goal, Cell)), Mask).

%!  known_value(+Space, +Sensor, -Value) is nondet.

known_value(Space, Sensor, Value) :-
    memberchk(axis(Sensor, Cells, Known), Space),
    masked_cell(Cells, Known, Value),
    Value \== [].

masked_cell(Cells, Mask, Value) :-
    nth0(Index, Cells, Value),
    getbit(Mask, Index) =:= 1.

%!  space_box(+Space, +Extent, -Box) is det.
%
%   Extent is `known`, or `all` to take in unseen and missing values too.

space_box(Space, Extent, Box) :-
    maplist(axis_extent(Extent), Space, Masks),
    compound_name_arguments(Box, box, Masks).

axis_extent(known, axis(_, _, Known), Known).
axis_extent(all, axis(_, Cells, _), Mask) :-
    length(Cells, Count),
    Mask is (1 << Count) - 1.

%!  premise_masks(+Space, +Premise, -Masks) is det.

premise_masks(Space, Premise, Masks) :-
    maplist(condition_mask(Space), Premise, Masks).

condition_mask(Space, Condition, Position-Mask) :-
    condition(Condition, Sensor, Test),
    once(nth1(Position, Space, axis(Sensor, Cells, _))),
    cell_mask(passes(Test), Cells, Mask).

%!  space_rules(+Space, +Rules, -Placed) is det.
%
%   Placed has placed(Rank, Masks, Rule) for each rule, strongest first.

space_rules(Space, Rules, Placed) :-
    findall(C, (member(rule(Premise, _, _, _), Rules), member(C, Premise)), Found),
    sort(Found, Conditions),
    premise_masks(Space, Conditions, Masks),
    pairs_keys_values(Pairs, Conditions, Masks),
    list_to_assoc(Pairs, Book),
    maplist(placed_rule(Book), Rules, Unsorted),
    sort(1, @>=, Unsorted, Placed).

placed_rule(Book, Rule, placed(Rank, Masks, Rule)) :-
    rule_rank(Rule, Rank),
    arg(1, Rule, Premise),
    maplist(booked(Book), Premise, Masks).

booked(Book, Key, Value) :-
    get_assoc(Key, Book, Value).

%!  narrow_box(+Box, +Masks) is semidet.
%
%   Keeps of Box the states that satisfy Masks; fails if there are none.

narrow_box(_, []).
narrow_box(Box, [Position-Mask|Masks]) :-
    arg(Position, Box, Old),
    New is Old /\ Mask,
    New =\= 0,
    setarg(Position, Box, New),
    narrow_box(Box, Masks).

% Open holds the conditions that part of Box fails. Fails if all of it fails one.
undecided([], _, []).
undecided([Position-Mask|Masks], Box, Open) :-
    arg(Position, Box, Cells),
    Inside is Cells /\ Mask,
    Inside =\= 0,
    (   Inside =:= Cells
    ->  Open = Rest
    ;   Open = [Position-Mask|Rest]
    ),
    undecided(Masks, Box, Rest).

%!  evade(+Box, +Premises, :Guard) is nondet.
%
%   Narrows Box until none of Premises holds anywhere in it. The solutions
%   are disjoint and, Guard permitting, leave out no such state. The premise
%   with the fewest ways out is tried first, so forced moves come first.

:- meta_predicate evade(+, +, 0).

evade(Box, Premises, Guard) :-
    call(Guard),
    findall(Count-Open,
            (member(Masks, Premises), undecided(Masks, Box, Open), length(Open, Count)),
            Live),
    (   keysort(Live, [_-Tightest|Others])
    ->  pairs_values(Others, Rest),
        break_one(Tightest, Box),
        evade(Box, Rest, Guard)
    ;   true
    ).

break_one([Position-Mask|Masks], Box) :-
    (   Outside is \Mask,
        narrow_box(Box, [Position-Outside])
    ;   narrow_box(Box, [Position-Mask]),
        break_one(Masks, Box)
    ).

%!  box_region(+Box, +PlacedLists, :Wanted, -Answers) is nondet.
%
%   Splits Box into disjoint regions in which each list of placed rules has
%   one answer. Wanted is called on the lists of the rules that may still
%   fire, and cuts off the regions that are of no interest.

:- meta_predicate box_region(+, +, 1, -).

box_region(Box, Lists0, Wanted, Answers) :-
    maplist(contenders(Box), Lists0, Lists),
    call(Wanted, Lists),
    (   member(List, Lists),
        member(placed(_, [Condition|_], _), List)
    ->  (   narrow_box(Box, [Condition])
        ;   break_one([Condition], Box)
        ),
        box_region(Box, Lists, Wanted, Answers)
    ;   maplist(placed_actions, Lists, Answers)
    ).

% The rules that may hold in Box, down to the rank of the first that must.
contenders(_, [], []).
contenders(Box, [placed(Rank, Masks, Rule)|Placed], Contenders) :-
    (   undecided(Masks, Box, Open)
    ->  Contenders = [placed(Rank, Open, Rule)|Rest],
        (   Open == []
        ->  include(has_rank(Rank), Placed, Left)
        ;   Left = Placed
        ),
        contenders(Box, Left, Rest)
    ;   contenders(Box, Placed, Contenders)
    ).

has_rank(Rank, placed(Rank, _, _)).

placed_actions(Placed, Actions) :-
    maplist(arg(3), Placed, Rules),
    rule_actions(Rules, Actions).

%!  box_values(+Space, +Box, -Choices) is det.
%
%   Choices pairs each sensor with its values in Box.

box_values(Space, Box, Choices) :-
    compound_name_arguments(Box, _, Masks),
    maplist(axis_values, Space, Masks, Choices).

axis_values(axis(Sensor, Cells, _), Mask, Sensor-Values) :-
    findall(Value, masked_cell(Cells, Mask, Value), Values).

%!  box_state(+Space, +Box, -State) is nondet.

box_state(Space, Box, State) :-
    box_values(Space, Box, Choices),
    foldl(choose_value, Choices, State, []).

choose_value(Sensor-Values, State, Rest) :-
    member(Value, Values),
    (   Value == []
    ->  State = Rest
    ;   State = [Sensor=Value|Rest]
    ).

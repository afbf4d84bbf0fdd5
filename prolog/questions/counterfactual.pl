:- module(qlearn_counterfactual,
          [ smallest_change/5
          ]).
:- use_module('../core/bitsets').
:- use_module('../core/cells').
:- use_module('../core/reasoning').
:- use_module('../core/values').
:- use_module(axis).
:- use_module(boxes).
:- use_module(escape).
:- use_module(space).
:- use_module(stretches).
:- set_prolog_flag(optimise, true).

/** <module> The smallest change of a state that changes the action

A best-first search over boxes, starting with the premise of each rule that
would do. A box costs what its state nearest to the given one does. If a rival
overrides the rule in that state, the box is split into the parts that evade
the rival. So the first nearest state without a rival is the best of all.
*/

%!  smallest_change(+KB, +State, ?Action, -Changes, -Actions) is semidet.
%
%   Changes gives new values to as few sensors as possible, and moves numbers
%   least for their sensors' widths, so that Actions are inferred: Action among
%   them or, if it is unbound, none of those inferred in State.

smallest_change(kb(Sensors, All, Rules, _), State, Action, Changes, Actions) :-
    state_space(Sensors, Rules, State, Space),
    space_axes(Space, Axes),
    maplist(origin(State), Axes, Origins, Whole),
    (   var(Action)
    ->  inferred(Rules, State, Now),
        subtract(All, Now, Wanted),
        action_rules(Space, Now, Unwanted),
        Contest = to_oust(Unwanted)
    ;   Wanted = [Action],
        action_rules(Space, Wanted, Allies),
        Contest = to_be_taken(Allies)
    ),
    action_rules(Space, Wanted, Candidates),
    compound_name_arguments(ByPlace, origins, Origins),
    findall(cost(Count, 0, [])-premise(Number),
            (set_member(Number, Candidates), least_changes(Space, ByPlace, Number, Count)),
            Starts),
    list_to_heap(Starts, Heap),
    cheapest(Heap, quest(Space, Origins, Whole, Contest), Changes),
    findall(Sensor=Value,
            (member(Sensor=Value, State), \+ memberchk(Sensor=_, Changes)),
            Changed, Changes),
    inferred(Rules, Changed, Actions).

% origin(Axis, Value, Cell), with [] for a missing value.
origin(State, Axis, origin(Axis, Value, Cell), Cells) :-
    Axis = axis(sensor(Name, _, _), Points, _, _),
    (   memberchk(Name=Value, State)
    ->  value_cell(Points, Value, Cell)
    ;   Value = [],
        Cell = 0
    ),
    axis_extent(relevant, Axis, Relevant),
    Cells is Relevant \/ 1 << Cell.

least_changes(Space, ByPlace, Number, Count) :-
    rule_masks(Space, Number, Masks),
    aggregate_all(count,
                  ( member(Place-Mask, Masks),
                    arg(Place, ByPlace, origin(_, _, Cell)),
                    getbit(Mask, Cell) =:= 0
                  ),
                  Count).

cheapest(Heap0, Quest, Changes) :-
    get_from_heap(Heap0, cost(_, _, Own), Item, Heap1),
    successors(Item, Quest, Successors),
    (   Successors == solved
    ->  Changes = Own
    ;   foldl(queued(Quest), Successors, Heap1, Heap),
        cheapest(Heap, Quest, Changes)
    ).

% A rule's box is `fresh` until it is known that the rule prevails somewhere in it.
successors(premise(Number), quest(Space, _, Whole, _), Successors) :-
    rule_masks(Space, Number, Masks),
    ( narrowed_box(Whole, Masks, Box) -> Successors = [fresh-Number-Box] ; Successors = [] ).
successors(box(Age, Number, Box, Nearest), quest(Space, _, _, Contest), Successors) :-
    contest_rivals(Contest, Space, Number, Rivals),
    rules_at(Space, Nearest, Rivals, Holding),
    (   Holding =:= 0
    ->  Successors = solved
    ;   Age == fresh,
        escape(Space, Box, Rivals, Outcome),
        Outcome = blocked(_, _)
    ->  Successors = []
    ;   tightest_rival(Space, Box, Holding, _-Open),
        findall(split-Number-Part, outside_box(Box, Open, Part, _), Successors)
    ).

contest_rivals(to_oust(Unwanted), Space, Number, Rivals) :-
    rules_down_to(Space, Number, Ranks),
    Rivals is Ranks /\ Unwanted.
contest_rivals(to_be_taken(Allies), Space, Number, Rivals) :-
    stronger_rules(Space, Number, Ranks),
    Rivals is Ranks /\ \Allies.

queued(quest(_, Origins, _, _), Age-Number-Box, Heap0, Heap) :-
    foldl(nearest_cell, Origins, Box, Nearest, 0-Changes, Distance-[]),
    length(Changes, Count),
    add_to_heap(Heap0, cost(Count, Distance, Changes), box(Age, Number, Box, Nearest), Heap).

nearest_cell(origin(Axis, Old, Own), Cells, Cell, Sum0-Changes, Sum-Rest) :-
    (   getbit(Cells, Own) =:= 1
    ->  Cell = Own,
        Sum-Changes = Sum0-Rest
    ;   findall(Distance-(Near-New),
                ( neighbour_cell(Cells, Own, Near),
                  nearest_in_cell(Axis, Old, Near, New),
                  value_distance(Axis, Old, New, Distance)
                ),
                Moves),
        keysort(Moves, [Least-(Cell-Value)|_]),
        Axis = axis(sensor(Name, _, _), _, _, _),
        Sum is Sum0 + Least,
        Changes = [Name=Value|Rest]
    ).

neighbour_cell(Cells, Own, Cell) :-
    (   msb(Cells) < Own
    ->  Cell is msb(Cells)
    ;   lsb(Cells) > Own
    ->  Cell is lsb(Cells)
    ;   Cell is msb(Cells /\ ((1 << Own) - 1))
    ;   Cell is Own + lsb(Cells >> Own)
    ).

% A label is as far as a sensor is wide, and one that has no name is farther.
value_distance(axis(_, Points, _, _), Old, New, Distance) :-
    compound_name_arity(Points, _, Count),
    arg(1, Points, Min),
    arg(Count, Points, Max),
    (   maplist(position, [Old, New, Min, Max], [From, To, Low, High]),
        Low < High
    ->  Distance is abs(rational(To) - rational(From)) rdiv (rational(High) - rational(Low))
    ;   other_label(New)
    ->  Distance = 2
    ;   Distance = 1
    ).

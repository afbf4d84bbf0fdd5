:- module(qlearn_listing,
          [ box_states/5
          ]).
:- use_module('../core/conditions').
:- use_module('../core/types').
:- use_module(axis).
:- use_module(boxes).
:- use_module(doubt).
:- use_module(solving).
:- use_module(space).
:- use_module(stretches).
:- use_module(ties).
:- set_prolog_flag(optimise, true).

/** <module> Listing the states of a box
*/

%!  box_states(+Space, +Box, +Form, +Most, -Conditions) is nondet.
%
%   Each solution is a state of Box that can exist, but that a stretch of more
%   than Most values stands in it as a range if Form is `ranges`, and by its ends
%   if it is `ends`. Likewise, tied sensors with more than Most joint values
%   stand as their conditions, or by some of the values. Where some stand for
%   others, `abridged` is noted. A sensor of which nothing is known is left out.

box_states(Space, Box, Form, Most, Conditions) :-
    possible_box(Space, Box),
    tied_groups(Space, Box, Groups),
    maplist(group_choices(Space, Form, Most), Groups, Choices),
    maplist(member, Chosen, Choices),
    append(Chosen, Tied),
    given_masks(Space, Box, Given),
    foldl(axis_condition(Space, Groups-Tied, Form, Most), Given, Conditions, Relations),
    exclude(on_one_of(Given), Tied, Relations).

on_one_of(Given, Condition) :-
    condition(Condition, Name, _),
    memberchk(axis(sensor(Name, _, _), _, _, _)-_, Given).

group_choices(Space, Form, Most, Group, Choices) :-
    Beyond is Most + 1,
    (   Form == ranges,
        doubt_aside(Space, listed_in_full(Space, Group, Beyond, States), Outcome)
    ->  (   Outcome == found
        ->  maplist(with_gaps(Group), States, Choices)
        ;   findall(Conditions, group_conditions(Space, Group, Conditions), Choices)
        )
    ;   finite_group(Group)
    ->  group_states(Space, Group, Beyond, Choices)
    ;   doubt_aside(Space, group_states(Space, Group, Beyond, Choices), _),
        ( Choices = [_, _|_] -> note(Space, abridged) ; note(Space, doubt) )
    ).

listed_in_full(Space, Group, Beyond, States) :-
    finite_group(Group),
    group_states(Space, Group, Beyond, States),
    \+ length(States, Beyond),
    \+ noted(Space, doubt).

% As a region, a state must say which values it lacks.
with_gaps(group(Given, _), State, Conditions) :-
    findall(missing(Name),
            ( member(axis(sensor(Name, _, _), _, _, _)-_, Given), \+ memberchk(Name=_, State) ),
            Gaps),
    append(State, Gaps, Conditions).

% A sensor might be missing, or a label among numbers. That is listed only if it can happen.
group_conditions(Space, Group, Conditions) :-
    Group = group(Given0, Derived0),
    maplist(maplist(kind_of_value), [Given0, Derived0], [Given, Derived]),
    ( group(Given, Derived) == Group -> true ; group_exists(Space, group(Given, Derived)) ),
    foldl(stretch_condition, Given, Conditions, Rest),
    foldl(derived_stretch, Derived, Rest, []).

kind_of_value(Axis-Cells, Axis-Part) :-
    Axis = axis(sensor(_, Type, _), _, _, _),
    (   axis_extent(all, Axis, Cells)
    ->  Kind = -1
    ;   sensor_type(Type, nominal)
    ->  member(Kind, [0b1, \0b1])
    ;   member(Kind, [0b1, 0b10, \0b11])
    ),
    Part is Cells /\ Kind,
    Part =\= 0.

group_exists(Space, Group) :-
    doubt_aside(Space, group_state(Space, Group, near([], none), _), Outcome),
    ( Outcome == unknown -> note(Space, doubt) ; true ),
    Outcome == found.

derived_stretch(Axis-Cells, Conditions, Rest) :-
    (   \+ axis_extent(all, Axis, Cells),
        axis_extent(all, Axis, All),
        excluding_test(Axis, All, Cells, Test)
    ->  range_condition(Axis, Test, Conditions, Rest)
    ;   stretch_condition(Axis-Cells, Conditions, Rest)
    ).

stretch_condition(Axis-Cells, Conditions, Rest) :-
    Axis = axis(sensor(Name, _, _), _, _, _),
    (   axis_extent(typed, Axis, Cells), ( compound(Name) ; \+ finite_mask(Axis, Cells, _) )
    ->  Conditions = Rest
    ;   mask_test(Axis, Cells, Test),
        range_condition(Axis, Test, Conditions, Rest)
    ).

% Every number needs no condition, unless the rules ask whether it is missing.
range_condition(Axis, Stretch, Conditions, Rest) :-
    Axis = axis(sensor(Name, _, _), _, _, _),
    (   Stretch == range(none, none), axis_extent(typed, Axis, Typed), Typed /\ 1 =:= 0
    ->  Conditions = Rest
    ;   written_test(Axis, Stretch, Test),
        condition(Condition, Name, Test),
        Conditions = [Condition|Rest]
    ).

% Up to Most of them; fewer, in doubt, if they take too long to find.
group_states(Space, Group, Most, States) :-
    findall(State, limit(Most, group_state(Space, Group, all, State)), Found),
    sort(Found, States).

axis_condition(_, Groups-Tied, _, _, Masked, Conditions, Rest) :-
    in_a_group(Groups, Masked), !,
    include(on_one_of([Masked]), Tied, OnAxis),
    append(OnAxis, Rest, Conditions).
axis_condition(_, _, _, _, axis(_, Points, _, _)-_, Rest, Rest) :-
    \+ arg(1, Points, _), !.
axis_condition(_, _, ranges, Most, Axis-Cells, Conditions, Rest) :-
    mask_test(Axis, Cells, Stretch),
    (   Stretch = range(_, _), \+ longer_than(Most, Axis, Stretch)
    ->  test_value(Axis, Most, Stretch, Value),
        range_condition(Axis, is(Value), Conditions, Rest)
    ;   range_condition(Axis, Stretch, Conditions, Rest)
    ).
axis_condition(Space, _, ends, Most, Axis-Cells, Conditions, Rest) :-
    Axis = axis(sensor(Name, Type, _), _, _, _),
    (   sensor_type(Type, whole)        % an endless stretch must not swallow the known values
    ->  axis_extent(counted, Axis, Counted),
        ( Part is Cells /\ Counted ; Part is Cells /\ \Counted )
    ;   Part = Cells
    ),
    mask_test(Axis, Part, Stretch),
    (   Stretch == missing
    ->  Conditions = Rest
    ;   Conditions = [Name=Value|Rest],
        ( Stretch = range(_, _), longer_than(Most, Axis, Stretch) -> note(Space, abridged) ; true ),
        (   Stretch == range(none, none)
        ->  Cell is lsb(Part >> 2) + 2,
            cell_sample(Axis, Cell, Value)
        ;   test_value(Axis, Most, Stretch, Value)
        )
    ).

longer_than(Most, Axis, Stretch) :-
    test_size(Axis, Stretch, Size),
    ( Size == endless ; Size > Most ), !.

:- module(qlearn_listing,
          [ box_states/5,
            box_sizes/3
          ]).
:- use_module('../core/conditions').
:- use_module(axis).
:- use_module(boxes).
:- use_module(solving).
:- use_module(space).
:- use_module(stretches).
:- use_module(ties).
:- set_prolog_flag(optimise, true).

/** <module> Listing and counting the states of a box
*/

%!  box_states(+Space, +Box, +Form, +Most, -Conditions) is nondet.
%
%   Each solution is a state of Box that can exist, but that a stretch of more
%   than Most values stands in it as a range if Form is `ranges`, and by its ends
%   if it is `ends`. Likewise, tied sensors with more than Most joint values
%   stand as their conditions, or by some of the values. A sensor of which nothing
%   is known is left out.

box_states(Space, Box, Form, Most, Conditions) :-
    possible_box(Space, Box),
    tied_groups(Space, Box, Groups),
    maplist(group_choices(Space, Form, Most), Groups, Choices),
    maplist(member, Chosen, Choices),
    append(Chosen, Tied),
    given_masks(Space, Box, Given),
    foldl(axis_condition(Groups-Tied, Form, Most), Given, Conditions, Relations),
    exclude(on_one_of(Given), Tied, Relations).

on_one_of(Given, Condition) :-
    condition(Condition, Name, _),
    memberchk(axis(sensor(Name, _, _), _, _, _)-_, Given).

group_choices(Space, Form, Most, Group, Choices) :-
    Beyond is Most + 1,
    (   Form == ranges, \+ finite_group(Group)
    ->  length(States, Beyond)
    ;   group_states(Space, Group, Beyond, States)
    ),
    Group = group(Given, Derived),
    (   Form == ranges, length(States, Beyond)
    ->  append(Given, Derived, All),
        findall(Conditions, foldl(stretch_condition, All, Conditions, []), Choices)
    ;   Choices = States
    ).

stretch_condition(Axis-Cells, Conditions, Rest) :-
    Axis = axis(sensor(Name, _, _), _, _, _),
    (   axis_extent(typed, Axis, Cells), ( compound(Name) ; \+ finite_mask(Axis, Cells, _) )
    ->  Conditions = Rest
    ;   mask_test(Axis, Cells, Test),
        ( Test == range(none, none) -> Conditions = Rest ; Conditions = [Condition|Rest] ),
        ignore(condition(Condition, Name, Test))
    ).

finite_group(group(Given, _)) :-
    forall(member(Axis-Cells, Given), finite_mask(Axis, Cells, _)).

% Up to Most of them; fewer, in doubt, if they take too long to find.
group_states(Space, Group, Most, States) :-
    space_ties(Space, Ties),
    findall(State, within_reason(Ties, limit(Most, group_state(Ties, Group, [], State))), Found),
    maplist(msort, Found, Ordered),
    sort(Ordered, States).

axis_condition(Groups-Tied, _, _, Masked, Conditions, Rest) :-
    in_a_group(Groups, Masked), !,
    include(on_one_of([Masked]), Tied, Own),
    append(Own, Rest, Conditions).
axis_condition(_, _, _, axis(_, Points, _, _)-_, Rest, Rest) :-
    \+ arg(1, Points, _), !.
axis_condition(_, Form, Most, Axis-Cells, Conditions, Rest) :-
    Axis = axis(sensor(Name, _, _), _, _, _),
    mask_test(Axis, Cells, Stretch),
    (   memberchk(Form-Stretch, [ranges-range(none, none), ends-missing])
    ->  Conditions = Rest
    ;   Conditions = [Condition|Rest],
        shown_test(Form, Most, Axis, Cells, Stretch, Test),
        condition(Condition, Name, Test)
    ).

shown_test(_, _, _, _, missing, missing) :- !.
shown_test(ranges, Most, Axis, _, Test, Test) :-
    test_size(Axis, Test, Size),
    ( Size == endless ; Size > Most ), !.
shown_test(_, _, Axis, Cells, range(none, none), is(Value)) :- !,
    Cell is lsb(Cells),
    cell_sample(Axis, Cell, Value).
shown_test(_, Most, Axis, _, Test, is(Value)) :-
    test_value(Axis, Most, Test, Value).

%!  box_sizes(+Space, +Boxes, -Sizes) is det.
%
%   A size is the number of the states in a box that can exist, or `endless`. Tied
%   sensors are counted one state at a time, so past 10,000 the count is in doubt.
%   Here a mask may be empty.

box_sizes(Space, Boxes, Sizes) :-
    given_axes(Space, Axes),
    maplist(counted_axis, Axes, Counted),
    maplist(box_size(Space, Counted), Boxes, Sizes).

% Boxes share most of their masks, so an axis keeps the count of each.
counted_axis(Axis, Axis-Counts) :-
    trie_new(Counts).

box_size(_, _, Box, Size) :-
    memberchk(0, Box), !,
    Size = 0.
box_size(Space, Counted, Box, Size) :-
    ( untied(Space) -> Groups = [] ; tied_groups(Space, Box, Groups) ),
    (   \+ possible_box(Space, Box)
    ->  Size = 0
    ;   times_values(Counted, Box, Groups, 1, Product),
        foldl(times_states(Space), Groups, Product, Count)
    ->  Size = Count
    ;   Size = endless
    ).

times_values([], _, _, Product, Product).
times_values([Axis-Counts|Counted], [Cells|Box], Groups, Product0, Product) :-
    (   Groups \== [], in_a_group(Groups, Axis-Cells)
    ->  Count = 1
    ;   trie_lookup(Counts, Cells, Count)
    ->  true
    ;   finite_mask(Axis, Cells, Count),
        trie_insert(Counts, Cells, Count)
    ),
    Product1 is Product0 * Count,
    times_values(Counted, Box, Groups, Product1, Product).

times_states(Space, Group, Product0, Product) :-
    finite_group(Group),
    group_states(Space, Group, 10_000, States),
    length(States, Count),
    ( Count < 10_000 -> true ; space_ties(Space, Ties), doubt(Ties) ),
    Product is Product0 * Count.

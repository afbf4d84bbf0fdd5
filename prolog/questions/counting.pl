:- module(qlearn_counting,
          [ box_sizes/3
          ]).
:- use_module(boxes).
:- use_module(doubt).
:- use_module(solving).
:- use_module(space).
:- use_module(stretches).
:- use_module(ties).
:- set_prolog_flag(optimise, true).

/** <module> Counting the states of a box
*/

%!  box_sizes(+Space, +Boxes, -Sizes) is det.
%
%   A size is the number of the states in a box that can exist, or `endless`. Tied
%   sensors are counted one state at a time, so a large count is in doubt.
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
    most_listed(Most),
    aggregate_all(count, limit(Most, group_state(Space, Group, all, _)), Count),
    ( Count < Most -> true ; note(Space, doubt) ),
    Product is Product0 * Count.

:- module(qlearn_ties,
          [ tied_groups/3,
            in_a_group/2,
            finite_group/1,
            tied_state/3,
            state_cells/3
          ]).
:- use_module(axis).
:- use_module(doubt).
:- use_module(solving).
:- use_module(space).
:- use_module(stretches).

/** <module> Which states of a box can exist

A relation has a separate axis, but not every cell of it goes with every
cell of its operands: no state has x < y and y < x. Here a box is taken apart
into independent groups of sensors, for solving.pl.
*/

%!  tied_groups(+Space, +Box, -Groups) is det.
%
%   Groups are those of the derived sensors that Box restricts, with all that they read.

tied_groups(Space, Box, Groups) :-
    space_ties(Space, ties(Links, _, _, _)),
    space_axes(Space, Axes),
    findall(Places,
            ( member(Place-Read, Links),
              restricted(Axes, Box, Links, Place, Read),
              sort([Place|Read], Places)
            ),
            Sets),
    foldl(joined_places, Sets, [], Joined),
    maplist(places_group(Axes, Box, Links), Joined, Groups).

restricted(Axes, Box, Links, Place, Read) :-
    nth1(Place, Axes, Axis),
    nth1(Place, Box, Cells),
    axis_extent(all, Axis, All),
    (   member(Operand, Read),
        ( nth1(Operand, Box, Mask), Mask /\ 1 =:= 1 ; memberchk(Operand-_, Links) )
    ;   Axis = axis(sensor(Name, _, _), _, _, _), atomic(Name)
    ;   All /\ \Cells > 1
    ), !,
    All /\ \Cells =\= 0.

joined_places(Places, Sets0, [Union|Apart]) :-
    partition(ord_intersect(Places), Sets0, Meeting, Apart),
    ord_union([Places|Meeting], Union).

places_group(Axes, Box, Links, Places, group(Given, Derived)) :-
    pairs_keys(Links, Computed),
    ord_intersection(Computed, Places, Second, First),
    maplist(maplist(masked_axis(Axes, Box)), [First, Second], [Given, Derived]).

masked_axis(Axes, Box, Place, Axis-Cells) :-
    nth1(Place, Axes, Axis),
    nth1(Place, Box, Cells).

%!  in_a_group(+Groups, +Masked) is semidet.
%
%   Masked is Axis-Mask for one of the given sensors of Groups.

in_a_group(Groups, axis(sensor(Name, _, _), _, _, _)-_) :-
    member(group(Given, _), Groups),
    memberchk(axis(sensor(Name, _, _), _, _, _)-_, Given), !.

%!  finite_group(+Group) is semidet.

finite_group(group(Given, _)) :-
    forall(member(Axis-Cells, Given), finite_mask(Axis, Cells, _)).

%!  tied_state(+Space, +Box, -State) is semidet.
%
%   State lies in Box and can exist. Its values are known ones if they can be.
%   Once it is found, the states that were passed over on the way leave no doubt.

tied_state(Space, Box, State) :-
    tied_groups(Space, Box, Groups),
    group_witnesses(Groups, Space, Parts),
    append(Parts, Tied),
    given_masks(Space, Box, Given),
    foldl(witness_value(Groups, Tied), Given, State, []).

% One group that is ruled out settles it, even if another is in doubt.
group_witnesses([], _, []).
group_witnesses([Group|Groups], Space, [State|States]) :-
    doubt_aside(Space, group_witness(Space, Group, State), Outcome),
    Outcome \== none,
    group_witnesses(Groups, Space, States),
    ( Outcome == found -> true ; note(Space, doubt), fail ).

group_witness(Space, group(Given, Derived), State) :-
    maplist(known_part, Given, Known),
    with_grain(whole, Space, Whole),
    (   once(( Known \== Given ; space_ties(Space, ties(_, _, any, _)) )),
        doubt_aside(Space, group_state(Whole, group(Known, Derived), near([], none), State), found)
    ->  true
    ;   group_state(Space, group(Given, Derived), near([], none), State)
    ).

known_part(Axis-Cells, Axis-Part) :-
    axis_extent(known, Axis, Known),
    ( Cells /\ Known =:= 0 -> Part = Cells ; Part is Cells /\ Known ).

witness_value(Groups, Tied, Axis-Cells, State, Rest) :-
    Axis = axis(sensor(Name, _, _), _, _, _),
    (   (   in_a_group(Groups, Axis-Cells)
        ->  memberchk(Name=Value, Tied)
        ;   Cell is lsb(Cells),
            cell_sample(Axis, Cell, Value)
        )
    ->  State = [Name=Value|Rest]
    ;   State = Rest
    ).

%!  state_cells(+Space, +State, -Cells) is semidet.
%
%   Cells has the cell of State on each axis. Fails, in doubt, where background
%   knowledge gives no answer.

state_cells(Space, State, Cells) :-
    space_ties(Space, ties(_, Definitions, _, _)),
    derived_or_doubt(Space, Definitions, State, Full),
    space_axes(Space, Axes),
    maplist(state_cell(Full), Axes, Cells).

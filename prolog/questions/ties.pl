:- module(qlearn_ties,
          [ tied_groups/3,
            in_a_group/2,
            tied_state/3,
            nearest_state/4,
            state_cells/3,
            within_reason/2,
            doubted/1,
            free_of_doubt/2
          ]).
:- use_module(axis).
:- use_module(solving).
:- use_module(space).
:- use_module(stretches).

/** <module> Which states of a box can exist

A relation has an axis of its own, but not every cell of it goes with every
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
              restricted(Axes, Box, Place, Read),
              sort([Place|Read], Places)
            ),
            Sets),
    foldl(joined_places, Sets, [], Joined),
    maplist(places_group(Axes, Box, Links), Joined, Groups).

restricted(Axes, Box, Place, Read) :-
    nth1(Place, Axes, Axis),
    nth1(Place, Box, Cells),
    axis_extent(all, Axis, All),
    (   member(Operand, Read), nth1(Operand, Box, Own), Own /\ 1 =:= 1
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

%!  within_reason(+Ties, :Goal) is nondet.
%
%   As call/1, but a search that goes on for about a second fails, in doubt.

:- meta_predicate within_reason(+, 0).

within_reason(Ties, Goal) :-
    call_with_inference_limit(Goal, 10_000_000, Ending),
    ( Ending == inference_limit_exceeded -> doubt(Ties), fail ; true ).

%!  doubted(+Space) is semidet.
%
%   Some search in Space has left states that it could neither find nor rule out.

doubted(Space) :-
    space_ties(Space, ties(_, _, _, doubt(true))).

%!  free_of_doubt(+Space, :Goal) is semidet.
%
%   Goal succeeds, and gives no cause for doubt.

:- meta_predicate free_of_doubt(+, 0).

free_of_doubt(Space, Goal) :-
    space_ties(Space, ties(_, _, _, Doubt)),
    nb_setarg(1, Doubt, false),
    once(Goal),
    \+ doubted(Space).

%!  tied_state(+Space, +Box, -State) is semidet.
%
%   State lies in Box and can exist. Its values are known ones if they can be.
%   Once it is found, the states that were passed over on the way leave no doubt.

tied_state(Space, Box, State) :-
    space_ties(Space, ties(_, _, _, Doubt)),
    arg(1, Doubt, Before),
    tied_groups(Space, Box, Groups),
    maplist(group_witness(Space), Groups, Parts),
    nb_setarg(1, Doubt, Before),
    append(Parts, Tied),
    given_masks(Space, Box, Given),
    foldl(witness_value(Groups, Tied), Given, State, []).

group_witness(Space, group(Given, Derived), State) :-
    space_ties(Space, Ties),
    maplist(known_part, Given, Known),
    list_to_set([Known, Given], Tries),
    member(Try, Tries),
    within_reason(Ties, group_state(Ties, group(Try, Derived), [], State)), !.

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
    space_ties(Space, Ties),
    Ties = ties(_, Definitions, _, _),
    derived_or_doubt(Ties, Definitions, State, Full),
    space_axes(Space, Axes),
    maplist(state_cell(Full), Axes, Cells).

%!  nearest_state(+Space, +Origin, +Group, -States) is semidet.
%
%   States are some of those in Group that differ from Origin in the fewest sensors,
%   among them the nearest if that is one. Origin's values must be points of their axes.

nearest_state(Space, Origin, group(Given, Derived), States) :-
    space_ties(Space, Ties),
    length(Given, Width),
    within_reason(Ties,
                  ( between(0, Width, Count),
                    findall(State,
                            ( changing(Given, Count, Origin, Narrowed),
                              limit(100, group_state(Ties, group(Narrowed, Derived), Origin, State))
                            ),
                            States),
                    States \== []
                  )), !.

changing([], 0, _, []).
changing([Axis-Cells|Given], Count, Origin, [Axis-Part|Narrowed]) :-
    state_cell(Origin, Axis, Cell),
    (   Part is Cells /\ (1 << Cell),
        Left = Count
    ;   Part is Cells /\ \(1 << Cell),
        succ(Left, Count)
    ),
    Part =\= 0,
    changing(Given, Left, Origin, Narrowed).

:- module(qlearn_regions,
          [ box_region/6
          ]).
:- use_module(boxes).
:- use_module(rule_index).
:- use_module(space).
:- set_prolog_flag(optimise, true).

/** <module> Splitting a box into regions that have one answer each
*/

%!  box_region(+Space, +Box0, +Sides, +Focus, -Box, -Answers) is nondet.
%
%   Sides are sets of rules, and Answers the actions that each infers in all of
%   Box. The solutions are disjoint parts of Box0. They leave out only states
%   in which no rule of the set Focus can bear on the answer.

box_region(Space, Box0, Sides, Focus, Box, Answers) :-
    foldl(add_rules, Sides, 0, All),
    rules_in_box(Space, Box0, All, Live),
    space_axes(Space, Axes),
    maplist(sure_on_axis(Live), Axes, Box0, Passing),
    split_region(Space, Sides, Focus, Box0, Passing, Live, Box, Answers).

add_rules(Set, Union0, Union) :-
    Union is Union0 \/ Set.

common_rules(Set, Common0, Common) :-
    Common is Common0 /\ Set.

sure_on_axis(Live, axis(_, _, Index, _), Cells, Rules) :-
    must_hold(Index, Cells, Live, Rules).

% Live rules hold somewhere in the box. Passing has, for each axis, those that all its cells pass.
split_region(Space, Sides, Focus, Box0, Passing0, Live0, Box, Answers) :-
    foldl(common_rules, Passing0, Live0, Sure),
    maplist(contenders(Space, Live0, Sure), Sides, Contenders),
    foldl(add_rules, Contenders, 0, Live1),
    Live1 /\ Focus =\= 0,
    foldl(add_unsettled(Space, Sure), Contenders, 0, Unsettled),
    (   Unsettled =:= 0
    ->  Box = Box0,
        maplist(set_actions(Space), Contenders, Answers)
    ;   ( Unsettled /\ Focus =:= 0 -> Rule is lsb(Unsettled) ; Rule is lsb(Unsettled /\ Focus) ),
        rule_masks(Space, Rule, Masks),
        undecided(Box0, Masks, [Place-Mask|_]),
        space_axes(Space, Axes),
        nth1(Place, Axes, axis(_, _, Index, _)),
        nth1(Place, Box0, Cells0, OtherCells),
        half_of_axis(Index, Cells0, Mask, Live1, Cells, Live),
        must_hold(Index, Cells, Live, Own),
        nth1(Place, Box1, Cells, OtherCells),
        nth1(Place, Passing0, _, OtherPassing),
        nth1(Place, Passing, Own, OtherPassing),
        split_region(Space, Sides, Focus, Box1, Passing, Live, Box, Answers)
    ).

half_of_axis(Index, Cells0, Mask, Live0, Cells, Live) :-
    Inside is Cells0 /\ Mask,
    may_hold(Index, Inside, Live0, Touched),
    (   Cells = Inside,
        Live = Touched
    ;   Cells is Cells0 xor Inside,
        may_hold(Index, Cells, Touched, Also),      % the others cannot have lost their cells
        Live is Live0 xor Touched \/ Also
    ).

% The rules of Side that may fire: those down to the rank of the first that must hold.
contenders(Space, Live, Sure, Side, Contenders) :-
    (   Sure /\ Side =:= 0
    ->  Contenders is Live /\ Side
    ;   Strongest is lsb(Sure /\ Side),
        rules_down_to(Space, Strongest, Ranks),
        Contenders is Live /\ Side /\ Ranks
    ).

% A side is settled once its contenders all hold, or one does and they all agree.
add_unsettled(Space, Sure, Contenders, Unsettled0, Unsettled) :-
    (   Contenders /\ Sure =\= 0,
        set_actions(Space, Contenders, [_])
    ->  Unsettled = Unsettled0
    ;   Unsettled is Unsettled0 \/ (Contenders xor (Contenders /\ Sure))
    ).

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
    maplist(narrowing(Live), Axes, Box0, List),
    compound_name_arguments(Narrowings, narrowings, List),
    sure_rules(List, Live, Sure),
    split_region(split(Space, Sides, Focus, List, Narrowings), Live, Sure, Contenders),
    maplist(arg(2), List, Box),
    maplist(set_actions(Space), Contenders, Answers).

add_rules(Set, Union0, Union) :-
    Union is Union0 \/ Set.

% The cells that the box has left on an axis, and the rules that all of those pass. A split
% sets both in place, and backtracking undoes that.
narrowing(Live, axis(_, _, Index, _), Cells, narrowing(Index, Cells, Passing)) :-
    must_hold(Index, Cells, Live, Passing).

sure_rules([narrowing(_, _, Passing)|Narrowings], Among, Sure) :-
    Among =\= 0, !,
    Fewer is Among /\ Passing,
    sure_rules(Narrowings, Fewer, Sure).
sure_rules(_, Sure, Sure).

% Live rules hold somewhere in the box, and Sure ones in all of it.
split_region(Split, Live0, Sure0, Final) :-
    Split = split(Space, Sides, Focus, List, Narrowings),
    sides(Sides, Space, Live0, Sure0, Contenders, 0-0, Live1-Unsettled),
    Live1 /\ Focus =\= 0,
    (   Unsettled =:= 0
    ->  Final = Contenders
    ;   ( Unsettled /\ Focus =:= 0 -> Rule is lsb(Unsettled) ; Rule is lsb(Unsettled /\ Focus) ),
        rule_masks(Space, Rule, Masks),
        first_undecided(Masks, Narrowings, Narrowing, Mask),
        Narrowing = narrowing(Index, Cells0, Passing0),
        half_of_axis(Index, Cells0, Mask, Live1, Cells, Live),
        Open is Live /\ \Passing0,
        must_hold(Index, Cells, Open, Gained),
        Passing is Passing0 \/ Gained,
        setarg(2, Narrowing, Cells),
        setarg(3, Narrowing, Passing),
        sure_rules(List, Gained, Newly),
        Sure is Sure0 \/ Newly,
        split_region(Split, Live, Sure, Final)
    ).

first_undecided([Place-First|Masks], Narrowings, Narrowing, Mask) :-
    arg(Place, Narrowings, Candidate),
    Candidate = narrowing(_, Cells, _),
    (   Cells /\ First =:= Cells
    ->  first_undecided(Masks, Narrowings, Narrowing, Mask)
    ;   Narrowing = Candidate,
        Mask = First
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

% A side's contenders may fire: they go down to the rank of its first rule that must hold.
% It is settled once they all hold, or one does and they all agree.
sides([], _, _, _, [], Totals, Totals).
sides([Side|Sides], Space, Live, Sure, [Contenders|Rest], Union0-Unsettled0, Totals) :-
    Holding is Sure /\ Live /\ Side,
    (   Holding =:= 0
    ->  Contenders is Live /\ Side,
        Unsettled is Unsettled0 \/ Contenders
    ;   Strongest is lsb(Holding),
        rules_down_to(Space, Strongest, Ranks),
        Contenders is Live /\ Side /\ Ranks,
        (   agreeing(Space, Contenders)
        ->  Unsettled = Unsettled0
        ;   Unsettled is Unsettled0 \/ (Contenders /\ \Holding)
        )
    ),
    Union is Union0 \/ Contenders,
    sides(Sides, Space, Live, Sure, Rest, Union-Unsettled, Totals).

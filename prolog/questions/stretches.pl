:- module(qlearn_stretches,
          [ holds_value/2,
            other_label/1,
            mask_test/3,
            excluding_test/4,
            written_test/3,
            mask_stretch/5,
            finite_mask/3,
            fine_step/3,
            whole_value/4,
            test_size/3,
            test_value/4,
            cell_sample/3,
            nearest_in_cell/4
          ]).
:- use_module('../core/bitsets').
:- use_module('../core/cells').
:- use_module('../core/rounding').
:- use_module('../core/types').
:- use_module('../core/values').
:- set_prolog_flag(optimise, true).

/** <module> From cells back to values

A question's answer is found as cells. Here they become values and ranges that
people can read. An axis is as in axis.pl.
*/

%!  other_label(?Label) is det.
%
%   Label stands for all those that no rule mentions.

other_label('(any other value)').

%!  holds_value(+Scale, +Content) is semidet.
%
%   The cell with that Content has a value that is `whole`, or any at all.

holds_value(continuous, point(_)).
holds_value(continuous, gap(From, To)) :-
    (   From-To = open(Low)-open(High)
    ->  maplist(position, [Low, High], [Start, End]),
        (   End - 1 > Start
        ->  true
        ;   number(Low), abs(Low) < 1 << 53, nexttoward(Low, High) < High
        )
    ;   true
    ).
holds_value(whole, point(Value)) :-
    whole_ends(closed(Value), closed(Value), _, _, Same, Same).
holds_value(whole, gap(From, To)) :-
    (   From-To \== none-none,
        whole_ends(From, To, _, _, First, Last), integer(First), integer(Last)
    ->  First =< Last
    ;   true
    ).

% The first and last whole value in a stretch, in steps, or `none`. Like is one of its ends.
whole_ends(From, To, Like, Step, First, Last) :-
    ( From == none -> arg(1, To, Like) ; arg(1, From, Like) ),
    whole_step(Like, Step),
    whole_end(From, 1, Step, First),
    whole_end(To, -1, Step, Last).

whole_end(none, _, _, none).
whole_end(closed(Value), Inwards, Step, Steps) :-
    position(Value, Position),
    Steps is Inwards * ceiling(Inwards * rational(Position) rdiv Step).
whole_end(open(Value), Inwards, Step, Steps) :-
    position(Value, Position),
    Steps is Inwards * (floor(Inwards * rational(Position) rdiv Step) + 1).

%!  whole_value(+Like, +Step, +Steps, -Value) is det.

whole_value(Like, Step, Steps, Value) :-
    (   number(Like)
    ->  Value = Steps
    ;   Position is Steps * Step,
        position_value(Like, Position, Value)
    ).

axis_scale(axis(sensor(_, Type, _), _, _, _), Scale) :-
    sensor_type(Type, Scale), !.

%!  mask_test(+Axis, +Mask, -Test) is nondet.
%
%   The values in Mask are those that pass one Test: each label, and each
%   longest range. range(none, none) is every number.

mask_test(Axis, Mask, Test) :-
    Axis = axis(_, _, _, Extents),
    (   axis_scale(Axis, nominal)
    ->  set_member(First, Mask),
        Last = First
    ;   Others is Mask /\ 0b11,
        set_member(First, Others),
        Last = First
    ;   memberchk(empty-Empty, Extents),
        Numbers is Mask >> 2 << 2,
        bridged_run(Numbers, Empty, First, Last)
    ),
    run_test(Axis, First, Last, Test).

run_test(Axis, First, Last, Test) :-
    Axis = axis(_, Points, _, _),
    cell_content(Points, First, Start),
    cell_content(Points, Last, End),
    (   Start == missing
    ->  Test = missing
    ;   Start == other
    ->  other_label(Label),
        Test = is(Label)
    ;   First =:= Last, Start = point(Value)
    ->  Test = is(Value)
    ;   run_ends(Start, End, From, To),
        (   test_size(Axis, range(From, To), 1)
        ->  once(test_value(Axis, 1, range(From, To), Only)),
            Test = is(Only)
        ;   Test = range(From, To)
        )
    ).

run_ends(Start, End, From, To) :-
    ( Start = point(Low) -> From = closed(Low) ; Start = gap(From, _) ),
    ( End = point(High) -> To = closed(High) ; End = gap(_, To) ).

%!  written_test(+Axis, +Stretch, -Test) is det.
%
%   Test is Stretch as a condition has it: with no bound at the ends of the day.

written_test(axis(sensor(_, Type, _), _, _, _), Stretch, Test) :-
    (   Type == time, Stretch = range(From0, To0)
    ->  ( From0 == closed(date(2, 1, 1)) -> From = none ; From = From0 ),
        ( To0 == open(date(2, 1, 2)) -> To = none ; To = To0 ),
        Bounds = range(From, To)
    ;   Bounds = Stretch
    ),
    ( Bounds == range(none, none) -> Test = none_of([]) ; Test = Bounds ).

%!  excluding_test(+Axis, +All, +Mask, -Test) is semidet.
%
%   Mask has the labels that no rule mentions, so it is told by the values of All that it lacks.

excluding_test(Axis, All, Mask, none_of(Values)) :-
    Mask /\ 0b10 =\= 0,
    Others is All /\ \Mask /\ \1,
    findall(Test, mask_test(Axis, Others, Test), Tests),
    maplist(single_value, Tests, Values).

single_value(is(Value), Value).

%!  mask_stretch(+Axis, +Grain, +Mask, -From, -To) is nondet.
%
%   The numbers or dates in Mask are those between From and To: all of them, or
%   the whole ones of a whole sensor if Grain is `whole`.

mask_stretch(axis(_, Points, _, Extents), Grain, Mask, From, To) :-
    ( Grain == whole -> memberchk(empty-Empty, Extents) ; Empty = 0 ),
    Present is Mask >> 2 << 2,
    bridged_run(Present, Empty, First, Last),
    cell_content(Points, First, Start),
    cell_content(Points, Last, End),
    run_ends(Start, End, From, To).

%!  finite_mask(+Axis, +Mask, -Count) is semidet.
%
%   Mask holds Count values, of which being missing is one. Fails if they are endless.

finite_mask(Axis, Mask, Count) :-
    findall(Size, (mask_test(Axis, Mask, Test), test_size(Axis, Test, Size)), Sizes),
    \+ memberchk(endless, Sizes),
    sum_list(Sizes, Count).

% A run of Mask that goes on across Empty cells.
bridged_run(Mask, Empty, First, Last) :-
    Mask =\= 0,
    Lowest is lsb(Mask),
    Beyond is Lowest + lsb(((Mask \/ Empty) >> Lowest) + 1),
    Rest is Mask >> Beyond << Beyond,
    (   First = Lowest,
        Last is msb(Mask xor Rest)
    ;   bridged_run(Rest, Empty, First, Last)
    ).

%!  test_size(+Axis, +Test, -Size) is det.
%
%   Size is the number of the values that pass Test, or `endless`.

test_size(_, missing, 1).
test_size(_, is(Value), Size) :-
    ( other_label(Value) -> Size = endless ; Size = 1 ).
test_size(Axis, range(From, To), Size) :-
    (   axis_scale(Axis, whole),
        From \== none, To \== none
    ->  whole_ends(From, To, _, _, First, Last),
        Size is Last - First + 1
    ;   Size = endless
    ).

%!  test_value(+Axis, +Most, +Test, -Value) is nondet.
%
%   Value passes Test. If more than Most do, the ends of the range stand for
%   them all. Fails for the range of every number.

test_value(_, _, is(Value), Value).
test_value(Axis, Most, range(From, To), Value) :-
    (   axis_scale(Axis, whole),
        From-To \== none-none,
        whole_ends(From, To, Like, Step, First, Last),
        \+ ( integer(First), integer(Last), First > Last )
    ->  (   integer(First), integer(Last), Last - First < Most
        ->  between(First, Last, Steps)
        ;   sort([First, Last], Ends),
            member(Steps, Ends),
            integer(Steps)
        ),
        whole_value(Like, Step, Steps, Value)
    ;   ( From = closed(_) ; To = closed(_) )
    ->  member(closed(Value), [From, To])
    ;   inner_value(From, To, Value)
    ).

inner_value(open(Low), open(High), Value) :- !,
    (   number(High), abs(High) < 1 << 53
    ->  Inside is nexttoward(High, Low)
    ;   position(High, Position),
        Before is Position - 1,
        ( number(High) -> Inside = Before ; position_value(High, Before, Inside) )
    ),
    roundest(Low, Inside, Value).
inner_value(From, To, Value) :-
    From-To \== none-none,
    whole_ends(From, To, Like, Step, First, Last),
    ( First == none -> Steps = Last ; Steps = First ),
    whole_value(Like, Step, Steps, Value).

%!  cell_sample(+Axis, +Cell, -Value) is semidet.
%
%   Value lies in Cell. Fails where a state does as well without one.

cell_sample(Axis, Cell, Value) :-
    Axis = axis(_, Points, _, _),
    arg(1, Points, _),
    run_test(Axis, Cell, Cell, Test),
    test_value(Axis, 1, Test, Value), !.

%!  nearest_in_cell(+Axis, +Origin, +Cell, -Value) is semidet.
%
%   Value lies in Cell, as near to the value Origin as a reader would care: a
%   whole step from a bound that it must pass, or else at most a thousandth of
%   the sensor's width. It is `[]` for a missing one.

nearest_in_cell(Axis, Origin, Cell, Value) :-
    Axis = axis(_, Points, _, _),
    (   Cell =:= 0
    ->  Value = []
    ;   cell_content(Points, Cell, gap(From, To)),
        position(Origin, _)
    ->  value_cell(Points, Origin, Start),
        ( Start < Cell -> Bound-Inwards = From-1 ; Bound-Inwards = To-(-1) ),
        (   just_inside(Axis, Bound, Inwards, Value),
            value_cell(Points, Value, Cell)
        ->  true
        ;   cell_sample(Axis, Cell, Value)
        )
    ;   cell_sample(Axis, Cell, Value)
    ).

just_inside(Axis, open(Bound), Inwards, Value) :-
    (   axis_scale(Axis, whole)
    ->  whole_step(Bound, Step),
        whole_end(open(Bound), Inwards, Step, Steps),
        whole_value(Bound, Step, Steps, Value)
    ;   position(Bound, Position),
        fine_step(Axis, Bound, Step),
        Inside is rationalize(Position) + Inwards * Step,
        position_value(Bound, Inside, Value)
    ).

%!  fine_step(+Axis, +Like, -Step) is det.
%
%   Step is a distance that a reader would hardly notice, for values like Like.

fine_step(_, Like, 1_000_000) :-
    compound(Like), !.
fine_step(axis(_, Points, _, _), _, Step) :-
    compound_name_arity(Points, _, Count),
    arg(1, Points, Min),
    arg(Count, Points, Max),
    ( number(Max), Max > Min -> HalfWidth is max(Max / 2 - Min / 2, 1.0e-300) ; HalfWidth = 0.5 ),
    Step is 1 rdiv 10^max(0, 3 - floor(log10(HalfWidth) + log10(2))).

:- module(qlearn_slots,
          [ axis_slot/4,
            slot_within/4,
            slot_size/2,
            few_values/3,
            grid_value/5,
            exact_position/2,
            in_order/2,
            least_step/1
          ]).
:- use_module('../core/types').
:- use_module('../core/values').
:- use_module(stretches).
:- set_prolog_flag(optimise, true).

/** <module> The stretches in which a number or a date may lie

A _slot_ is slot(Axis, Kind, Range, First-Last): one stretch of a sensor's values.
Kind is `whole`, `real` or `missing`, and Range is the stretch as a test. Even real
values lie on a _grid_, of floats or of microseconds. First and Last are the least
and the greatest value of that grid in the stretch, or `none` on an endless side.
*/

%!  axis_slot(+Grain, +Axis, +Mask, -Slot) is nondet.
%
%   The slots are disjoint, and hold all of Mask. In a sum, a label is a missing value.

axis_slot(Grain, Axis, Mask, Slot) :-
    Axis = axis(sensor(_, Type, _), _, _, _),
    (   mask_stretch(Axis, Grain, Mask, From, To),
        ( Grain == whole, sensor_type(Type, whole) -> Kind = whole ; Kind = real ),
        stretch_slot(Axis, Kind, From, To, Slot)
    ;   Mask /\ 0b11 =\= 0,
        Slot = slot(Axis, missing, missing, none-none)
    ).

stretch_slot(Axis, _, closed(Value), closed(Same), slot(Axis, Kind, Range, Value-Value)) :-
    Value == Same, !,
    Range = range(closed(Value), closed(Value)),
    ( is_whole(Value) -> Kind = whole ; Kind = real ).
stretch_slot(Axis, Kind, From, To, slot(Axis, Kind, range(From, To), First-Last)) :-
    grid_end(From, Kind, 1, First),
    grid_end(To, Kind, -1, Last),
    in_order(First, Last).

grid_end(none, _, _, none).
grid_end(closed(Bound), _, _, Bound) :-
    integer(Bound), !.
grid_end(closed(Bound), Kind, Inwards, Value) :-
    position(Bound, Position),
    grid_value(Kind, Bound, Inwards, rational(Position), Value).
grid_end(open(Bound), whole, Inwards, Value) :-
    integer(Bound), !,
    Value is Bound + Inwards.
grid_end(open(Bound), Kind, Inwards, Value) :-
    position(Bound, Position),
    least_step(Step),
    grid_value(Kind, Bound, Inwards, rational(Position) + Inwards * Step, Value).

%!  in_order(+First, +Last) is semidet.
%
%   First is not beyond Last. Either may be `none`.

in_order(First, Last) :-
    ( maplist(position, [First, Last], [Low, High]) -> Low =< High ; true ).

%!  least_step(-Step) is det.
%
%   Step is the least positive float, as a fraction.

least_step(Step) :-
    Step is rational(5.0e-324).

%!  grid_value(+Kind, +Like, +Direction, +Exact, -Value) is det.
%
%   Value is the first of its grid from the position Exact on, upwards if Direction is 1 and
%   downwards if it is -1. It is a date if Like is one. Past 2^53 the grid has all integers.

grid_value(Kind, Like, Direction, Exact, Value) :-
    compound(Like), !,
    ( Kind == whole -> whole_step(Like, Step) ; Step = 1 ),
    Next is Direction * ceiling(Direction * Exact rdiv Step) * Step,
    maplist(position, [date(1, 1, 1), date(9999, 12, 31)], [Earliest, Latest]),
    Position is max(Earliest, min(Latest, Next)),
    position_value(Like, Position, Value).
grid_value(Kind, _, Direction, Exact, Value) :-
    ( Kind == whole ; abs(Exact) >= 1 << 53 ),
    abs(Exact) < 10^300, !,
    Value is Direction * ceiling(Direction * Exact).
grid_value(_, _, Direction, Exact, Value) :-
    current_prolog_flag(float_max, Largest),
    Near is float(max(-rational(Largest), min(rational(Largest), Exact))),
    (   Direction * (rational(Near) - Exact) < 0
    ->  Float is nexttoward(Near, Direction * Largest)
    ;   Float = Near
    ),
    ( is_whole(Float) -> Value is integer(Float) ; Value = Float ).

%!  slot_within(+Slot0, +Low, +High, -Slot) is semidet.
%
%   Slot has the values of Slot0 from the position Low to High, of which either may be
%   `none`. Fails if there are none.

slot_within(slot(Axis, Kind, Range, First0-Last0), Low, High,
            slot(Axis, Kind, Range, First-Last)) :-
    Axis = axis(_, Points, _, _),
    arg(1, Points, Like),
    tighter_end(Kind, Like, 1, Low, First0, First),
    tighter_end(Kind, Like, -1, High, Last0, Last),
    in_order(First, Last).

tighter_end(Kind, Like, Inwards, Exact, End0, End) :-
    (   (   Exact == none
        ;   position(End0, Position),
            Inwards * (rational(Position) - Exact) >= 0
        )
    ->  End = End0
    ;   grid_value(Kind, Like, Inwards, Exact, End)
    ).

%!  slot_size(+Slot, -Size) is det.
%
%   Size is the number of the values in Slot, or `endless`.

slot_size(slot(_, Kind, _, First-Last), Size) :-
    (   ( Kind == missing ; First == Last, First \== none )
    ->  Size = 1
    ;   Kind == whole,
        maplist(position, [First, Last], [Low, High])
    ->  whole_step(First, Step),
        Size is (High - Low) // Step + 1
    ;   Size = endless
    ).

%!  few_values(+Slot, +Most, -Values) is semidet.
%
%   Slot is real, but so thin that its grid has only these Values, which are at most Most.

few_values(slot(_, real, _, First-Last), Most, Values) :-
    maplist(exact_position, [First, Last], [Low, High]),
    \+ memberchk(none, [Low, High]),
    ( compound(First) -> Step = 1 ; Step is max(abs(Low), abs(High)) rdiv (1 << 52) ),
    High - Low =< Most * Step,
    grid_values(Most, First, Last, Values).

grid_values(Most, First, Last, [First|Values]) :-
    Most > 0,
    (   in_order(Last, First)
    ->  Values = []
    ;   grid_end(open(First), real, 1, Next),
        Fewer is Most - 1,
        grid_values(Fewer, Next, Last, Values)
    ).

%!  exact_position(+Value, -Exact) is det.
%
%   Exact is the position of Value as a fraction, or `none`.

exact_position(Value, Exact) :-
    ( position(Value, Position) -> Exact is rational(Position) ; Exact = none ).

:- module(qlearn_slots,
          [ axis_slot/4,
            slot_within/4,
            slot_size/2,
            slot_value/5,
            few_values/3,
            grid_value/5,
            least_step/1
          ]).
:- use_module('../core/rounding').
:- use_module('../core/types').
:- use_module('../core/values').
:- use_module(stretches).
:- set_prolog_flag(optimise, true).

/** <module> The values to try for a number or a date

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

%!  slot_value(+Slot, +Most, +Origin, +Edges, -Value) is nondet.
%
%   Value lies in Slot, and those near the value Origin, which may be `none`, come first.
%   These are all the values if they are at most Most. Else they are a sample, and a last
%   solution is `[]`. Unless Edges is `true`, a sample has only round values.

slot_value(slot(_, _, _, Value-Same), _, _, _, Only) :-
    Value == Same, Value \== none, !,
    Only = Value.
slot_value(Slot, Most, Origin, _, Value) :-
    Slot = slot(_, whole, _, _), !,
    whole_choice(Slot, Most, Origin, Value).
slot_value(Slot, Most, Origin, Edges, Value) :-
    Slot = slot(_, _, _, First-Last),
    (   distinct(Value,
                 ( real_choice(Slot, Most, Origin, Edges, Choice),
                   in_sensor_form(Slot, Choice, Value),
                   in_order(First, Value),
                   in_order(Value, Last)
                 ))
    ;   Value = []
    ).

in_sensor_form(slot(axis(sensor(_, Type, _), _, _, _), _, _, _), Choice, Value) :-
    (   integer(Choice), abs(Choice) >= 1 << 53, ( Type == real ; \+ is_value(Choice) )
    ->  abs(Choice) < 10^308,
        Value is float(Choice)
    ;   Value = Choice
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

% Outwards from the nearest. A sample has the nearest ones, and as many from all over.
whole_choice(Slot, Most, Origin, Value) :-
    slot_window(Slot, Most, Origin, Like, Low, High, Near),
    whole_step(Like, Step),
    First is ceiling(Low rdiv Step),
    Last is floor(High rdiv Step),
    Start is max(First, min(Last, round(Near rdiv Step))),
    slot_size(Slot, Size),
    (   Size \== endless, Size =< Most
    ->  outwards(Start, First, Last, Steps),
        whole_value(Like, Step, Steps, Value)
    ;   Half is Most // 2,
        distinct(Steps,
                 (   limit(Half, outwards(Start, First, Last, Steps))
                 ;   member(Steps, [First, Last])
                 ;   spread(Half, First, Last, Exact),
                     Steps is round(Exact)
                 )),
        grid_value(whole, Like, 1, Steps * Step, Value)
    ;   ( Size == endless ; Size > Most )
    ->  Value = []
    ).

outwards(Start, First, Last, Steps) :-
    Reach is max(Last - Start, Start - First),
    between(0, Reach, Distance),
    ( Steps is Start - Distance ; Distance > 0, Steps is Start + Distance ),
    Steps >= First,
    Steps =< Last.

% The middle, then the middles of the halves, and so on.
spread(Count, Low, High, Exact) :-
    between(1, Count, Index),
    Parts is 2 << msb(Index),
    Exact is Low + (High - Low) * (2 * Index + 1 - Parts) rdiv Parts.

% Positions to sample between. An endless side reaches farther the more values are tried.
slot_window(slot(axis(_, Points, _, _), _, _, First-Last), Most, Origin, Like, Low, High, Near) :-
    arg(1, Points, Like),
    maplist(exact_position, [First, Last, Origin, Like], [Low0, High0, Wanted, Anchor]),
    ( number(Like) -> Spare = 0 ; Spare = Anchor ),
    exclude(==(none), [Wanted, Low0, High0, Spare], [Near|_]),
    whole_step(Like, Step),
    exclude(==(none), [Near, Low0, High0], Known),
    min_list(Known, Least),
    max_list(Known, Greatest),
    Reach is Most * Step + abs(Near - Spare),
    ( Low0 == none -> Low is floor(Least - Reach) ; Low = Low0 ),
    ( High0 == none -> High is ceiling(Greatest + Reach) ; High = High0 ).

exact_position(Value, Exact) :-
    ( position(Value, Position) -> Exact is rational(Position) ; Exact = none ).

% Values that are pleasant to read come first.
real_choice(Slot, Most, Origin, Edges, Value) :-
    slot_window(Slot, Most, Origin, Like, Low, High, Near),
    Slot = slot(Axis, _, _, First-Last),
    Axis = axis(sensor(_, Type, _), _, _, _),
    (   Origin \== none,
        nearest_choice(Axis, Like, Low, High, Near, Value)
    ;   sensor_type(Type, whole),
        member(Direction, [1, -1]),
        grid_value(whole, Like, Direction, Near, Value)
    ;   round_between(Like, Low, (Low + 7 * High) rdiv 8, Value)
    ;   member(End-Inwards, [First-1, Last-(-1)]),
        position(End, Position),
        (   Edges == true
        ->  Value = End
        ;   fine_step(Axis, Like, Fine),
            Inside is Inwards * ceiling(Inwards * rationalize(Position) rdiv Fine) * Fine,
            position_value(Like, Inside, Value)
        )
    ;   Count is Most // 2,
        Margin is (High - Low) rdiv (8 * Count),
        spread(Count, Low, High, Exact),
        round_between(Like, Exact - Margin, Exact + Margin, Value)
    ;   Edges == true,                      % a large float is rounded in a sum, unlike an integer
        number(Like),
        member(Far, [10^17, -(10^17), Low, High]),
        abs(Far) >= 1 << 53, abs(Far) < 10^300,
        Value is float(Far)
    ).

% The nearest end, or what lies a fine step inside it.
nearest_choice(Axis, Like, Low, High, Near, Value) :-
    (   Near =< Low
    ->  Edge-Inwards = Low-1
    ;   Near >= High
    ->  Edge-Inwards = High-(-1)
    ;   Edge-Inwards = Near-1
    ),
    fine_step(Axis, Like, Fine),
    Blur is Fine rdiv 1_000_000,
    (   round_between(Like, Edge - Blur, Edge + Blur, Value),
        is_short(Value)
    ;   Inside is Inwards * (floor((Inwards * Edge + Blur) rdiv Fine) + 1) * Fine,
        position_value(Like, Inside, Value)
    ).

round_between(Like, Low, High, Value) :-
    grid_value(real, Like, -1, Low, From),
    grid_value(real, Like, 1, High, To),
    ( in_order(To, From) -> Value = To ; roundest(From, To, Value) ).

% A number of at most nine decimals, or a whole second.
is_short(Value) :-
    position(Value, Position),
    (   number(Value)
    ->  10^9 mod denominator(rationalize(Position)) =:= 0
    ;   Position mod 1_000_000 =:= 0
    ).

:- module(qlearn_sampling,
          [ slot_value/5
          ]).
:- use_module('../core/rounding').
:- use_module('../core/types').
:- use_module('../core/values').
:- use_module(distance).
:- use_module(slots).
:- use_module(stretches).
:- set_prolog_flag(optimise, true).

/** <module> The values of a slot to try, and in which order
*/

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

% Positions to sample between. An endless side reaches farther the more values are tried, and
% the wider the sensor is.
slot_window(slot(Axis, _, _, First-Last), Most, Origin, Like, Low, High, Near) :-
    Axis = axis(_, Points, _, _),
    arg(1, Points, Like),
    maplist(exact_position, [First, Last, Origin, Like], [Low0, High0, Wanted, Anchor]),
    ( number(Like) -> Spare = 0 ; Spare = Anchor ),
    exclude(==(none), [Wanted, Low0, High0, Spare], [Near|_]),
    whole_step(Like, Step),
    exclude(==(none), [Near, Low0, High0], Known),
    min_list(Known, Least),
    max_list(Known, Greatest),
    ( axis_width(Axis, Width) -> true ; Width = 0 ),
    Reach is Most * Step * ceiling(max(1, Width rdiv (100 * Step))) + abs(Near - Spare),
    ( Low0 == none -> Low is floor(Least - Reach) ; Low = Low0 ),
    ( High0 == none -> High is ceiling(Greatest + Reach) ; High = High0 ).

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

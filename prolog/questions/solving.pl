:- module(qlearn_solving,
          [ group_state/4,
            state_cell/3,
            derived_or_doubt/4,
            doubt/1
          ]).
:- use_module('../core/background').
:- use_module('../core/bitsets').
:- use_module('../core/cells').
:- use_module('../core/relations').
:- use_module('../core/rounding').
:- use_module('../core/types').
:- use_module('../core/values').
:- use_module(stretches).

/** <module> Values for sensors that are tied together

A _group_ is group(Given, Derived): lists of Axis-Mask for some given sensors,
and for relations and defined sensors that depend on them. Sums go to
library(clpq). Labels, and whatever else background knowledge reads, are tried
in turn. Each solution is checked by computing the derived values, so it is
certain. That there is no other is certain too, unless doubt/1 was called.

Ties are as in space.pl. An operand of a sum gets a _slot_: slot(Kind, Axis,
Amount), where Kind is `whole`, `real`, fixed(Value) or `missing`.
*/

:- autoload(library(clpq), [{}/1, inf/2, sup/2]).

%!  doubt(+Ties) is det.
%
%   Notes that a search has passed over states that it could not rule out.

doubt(ties(_, _, _, Doubt)) :-
    nb_setarg(1, Doubt, true).

%!  derived_or_doubt(+Ties, +Definitions, +Given, -State) is semidet.
%
%   As derived_state/3, but fails, in doubt, where background knowledge gives no answer.

derived_or_doubt(Ties, Definitions, Given, State) :-
    catch(derived_state(Definitions, Given, State), error(qlearn(bad_background(_)), _),
          ( doubt(Ties), fail )).

%!  state_cell(+State, +Axis, -Cell) is det.
%
%   Where no point is a number, a number is just another label.

state_cell(State, axis(sensor(Sensor, _, _), Points, _, _), Cell) :-
    (   reading(State, Sensor, Value)
    ->  value_cell(Points, Value, Own),
        ( cell_content(Points, Own, gap(none, none)) -> Cell = 1 ; Cell = Own )
    ;   Cell = 0
    ).

%!  group_state(+Ties, +Group, +Origin, -State) is nondet.
%
%   State has values for the given sensors of Group, such that all its sensors
%   lie in their masks. Numbers near those of the state Origin come first. Whole
%   numbers are listed in full; of others, a few stand for the rest.

group_state(Ties, group(Given, Derived), Origin, State) :-
    Ties = ties(_, Definitions, Grain, _),
    include(is_sum_axis, Derived, Sums),
    include(is_defined_axis, Derived, Defined),
    include(defines_one_of(Defined), Definitions, Needed),
    partition(summed_in(Sums), Given, Summed, Others),
    include(summed_in(Sums), Defined, Free),
    findall(Label, (member(axis(_, Points, _, _)-_, Others), arg(_, Points, Label)), Labels),
    (   Defined \== [], \+ maplist(listed_in_full(Grain), Others)
    ->  duplicate_term(sampled(true), Sampled)
    ;   duplicate_term(sampled(false), Sampled)
    ),
    maplist(operand_slot(Grain), Summed, Slots),
    \+ \+ ( maplist(operand_slot(any), Free, FreeSlots),
            append(Slots, FreeSlots, All),
            maplist(constrain_sum(All), Sums)
          ),
    exclude(reads_one_of(Free), Sums, Closed),
    maplist(constrain_sum(Slots), Closed),
    sort(1, @>=, Slots, WholeFirst),
    foldl(label_slot(Ties, Sampled, Origin), WholeFirst, [], Numbers),
    foldl(try_value(Labels, Derived), Others, Numbers, State),
    (   derived_or_doubt(Ties, Needed, State, Full),
        maplist(lies_in(Full), Given),
        maplist(lies_in(Full), Derived)
    ->  true
    ;   arg(1, Sampled, true),
        doubt(Ties),
        fail
    ).

masked_sensor(axis(sensor(Sensor, _, _), _, _, _)-_, Sensor).

is_defined_axis(Masked) :-
    masked_sensor(Masked, Sensor),
    atomic(Sensor).

is_sum_axis(Masked) :-
    masked_sensor(Masked, Sensor),
    compound(Sensor),
    Sensor \= same(_, _).

defines_one_of(Defined, defined(Name, _, _)) :-
    member(Masked, Defined),
    masked_sensor(Masked, Name), !.

summed_in(Sums, Operand) :-
    member(Sum, Sums),
    reads_one_of([Operand], Sum), !.

reads_one_of(Operands, Relation) :-
    masked_sensor(Relation, Sensor),
    operands(Sensor, Names),
    member(Operand, Operands),
    masked_sensor(Operand, Name),
    memberchk(Name, Names), !.

lies_in(State, Axis-Mask) :-
    state_cell(State, Axis, Cell),
    getbit(Mask, Cell) =:= 1.

operand_slot(Grain, Axis-Mask, slot(Kind, Axis, Amount)) :-
    (   mask_stretch(Axis, Grain, Mask, From, To),
        (   From = closed(Value), From == To
        ->  Kind = fixed(Value),
            exact_amount(Value, Amount)
        ;   Axis = axis(sensor(_, Type, _), _, _, _),
            ( Grain == whole, sensor_type(Type, whole) -> Kind = whole ; Kind = real ),
            constrain_between(Kind, From, To, Amount)
        )
    ;   Mask /\ 1 =:= 1,
        Kind = missing
    ).

exact_amount(Value, Exact) :-
    (   number(Value)
    ->  position(Value, Position),
        Exact is rationalize(Position)
    ;   position(Value, Position),
        whole_step(Value, Day),
        Exact is Position rdiv Day
    ).

constrain_sum(Slots, Axis-Mask) :-
    Axis = axis(sensor(Sum, _, _), _, _, _),
    sum_parts(Sum, Parts),
    foldl(add_operand(Slots), Parts, whole-0, Kind-Expression),
    (   Kind == missing
    ->  Mask /\ 1 =:= 1
    ;   mask_stretch(Axis, any, Mask, From, To),
        constrain_between(Kind, From, To, Expression)
    ).

add_operand(Slots, Coefficient-Name, Kind0-Expression, Kind-(Expression + Exact * Amount)) :-
    memberchk(slot(Own, axis(sensor(Name, _, _), _, _, _), Amount), Slots),
    Exact is rationalize(Coefficient),
    (   ( Kind0 == missing ; Own == missing )
    ->  Kind = missing
    ;   integer(Exact), ( Own == whole ; Own = fixed(_), integer(Amount) )
    ->  Kind = Kind0
    ;   Kind = real
    ).

% Bounds on whole numbers are drawn in to whole ones, so that differences need no search.
constrain_between(Kind, From, To, Expression) :-
    constrain_end(Kind, From, 1, Expression),
    constrain_end(Kind, To, -1, Expression).

constrain_end(_, none, _, _) :- !.
constrain_end(Kind, End, Inwards, Expression) :-
    End =.. [Openness, Value],
    exact_amount(Value, Exact),
    (   Kind == whole
    ->  (   Openness == open
        ->  Least is floor(Inwards * Exact) + 1
        ;   Least is ceiling(Inwards * Exact)
        ),
        {Inwards * Expression >= Least}
    ;   Openness == open
    ->  {Inwards * Expression > Inwards * Exact}
    ;   {Inwards * Expression >= Inwards * Exact}
    ).

label_slot(_, _, _, slot(missing, _, _), State, State) :- !.
label_slot(Ties, Sampled, Origin, slot(Kind, Axis, Amount), State, [Name=Value|State]) :-
    Axis = axis(sensor(Name, _, _), Points, _, _),
    (   Kind = fixed(Value)
    ->  true
    ;   ( inf(Amount, Low) -> true ; Low = none ),
        ( sup(Amount, High) -> true ; High = none ),
        ( memberchk(Name=Old, Origin) -> exact_amount(Old, Near) ; Near = none ),
        (   Kind == whole
        ->  whole_amount(Ties, Low, High, Near, Chosen)
        ;   nb_setarg(1, Sampled, true),
            findall(Each, real_amount(Axis, Low, High, Near, Each), Some),
            list_to_set(Some, Distinct),
            member(Chosen, Distinct)
        ),
        Amount = Chosen,
        arg(1, Points, Like),
        whole_step(Like, Step),
        Position is Chosen * Step,
        (   number(Like), integer(Position)
        ->  Value = Position
        ;   position_value(Like, Position, Value)
        )
    ).

% Outwards from the nearest. An endless side is followed for a few steps only.
whole_amount(Ties, Low, High, Near, Amount) :-
    once(( member(Wanted, [Near, Low, High, 0]), Wanted \== none )),
    ( Low == none -> First is floor(Wanted) - 6 ; First is ceiling(Low) ),
    ( High == none -> Last is max(First, ceiling(Wanted)) + 6 ; Last is floor(High) ),
    ( Low == none -> Least is min(First, Last - 6) ; Least = First ),
    Start is max(Least, min(Last, round(Wanted))),
    Reach is max(Last - Start, Start - Least),
    (   between(0, Reach, Distance),
        ( Amount is Start - Distance ; Distance > 0, Amount is Start + Distance ),
        between(Least, Last, Amount)
    ;   memberchk(none, [Low, High]),
        doubt(Ties),
        fail
    ).

% The nearest, one just inside a bound that may be open, a round one, and the middle.
real_amount(Axis, Low0, High0, Near, Amount) :-
    ( Low0 \== none -> Low = Low0 ; High0 \== none -> Low is floor(High0) - 2 ; Low = -1 ),
    ( High0 \== none -> High = High0 ; High is ceiling(Low) + 2 ),
    Axis = axis(sensor(_, Type, _), Points, _, _),
    (   Near \== none,
        (   Low0 \== none, Near =< Low0
        ->  Edge-Inwards = Low0-1
        ;   High0 \== none, Near >= High0
        ->  Edge-Inwards = High0-(-1)
        ;   Edge-Inwards = Near-0
        ),
        arg(1, Points, Like),
        fine_step(Axis, Like, Fine),
        whole_step(Like, Unit),
        member(Steps, [0, 1]),
        Amount is Edge + Inwards * Steps * (Fine rdiv Unit)
    ;   sensor_type(Type, whole),
        member(Amount0, [ceiling(Low), floor(Low) + 1]),
        Amount is Amount0
    ;   Low < High,
        max(abs(Low), abs(High)) < 1.0e300,
        Inside is (Low + 7 * High) rdiv 8,
        roundest(Low, Inside, Round),
        Amount is rationalize(Round)
    ;   Amount is (Low + High) rdiv 2
    ).

listed_in_full(Grain, Axis-Mask) :-
    finite_mask(Axis, Mask, Count),
    Count =< 1000,
    Axis = axis(sensor(_, Type, _), _, _, _),
    ( Grain == whole ; sensor_type(Type, nominal) ), !.

% A label may be its own cell's, that of a sensor beside it, or one of two new ones. A
% comparison is checked as soon as both its labels are chosen.
try_value(Labels, Derived, Axis-Mask, State0, State) :-
    Axis = axis(sensor(Name, _, _), Points, _, _),
    findall(Own,
            ( set_member(Each, Mask),
              Alone is 1 << Each,
              mask_test(Axis, Alone, Test),
              test_value(Axis, 1000, Test, Own)
            ),
            Listed),
    other_label(Other),
    findall(Label,
            ( \+ finite_mask(Axis, Mask, _),
              member(Label, [Other, '(another value)', '(a third value)'|Labels]),
              Axis = axis(sensor(_, Type, _), _, _, _),
              sensor_type(Type, nominal),
              value_cell(Points, Label, Cell),
              getbit(Mask, Cell) =:= 1
            ),
            Borrowed),
    append(Listed, Borrowed, Both),
    list_to_set(Both, Values),
    (   member(Value, Values),
        State = [Name=Value|State0]
    ;   Mask /\ 1 =:= 1,
        State = State0
    ),
    forall(( member(Same, Derived), masked_sensor(Same, Relation), reading(State, Relation, _) ),
           lies_in(State, Same)).

:- module(qlearn_numbering,
          [ numbers_tried/5
          ]).
:- use_module('../core/values').
:- use_module(distance).
:- use_module(doubt).
:- use_module(inequalities).
:- use_module(linear).
:- use_module(sampling).
:- use_module(slots).
:- set_prolog_flag(optimise, true).

/** <module> The numbers and dates to try for sensors that are tied together

A _trial_ is trial(Space, Aim, most(Whole, Other)). Aim is as in solving.pl. Up to
Whole values are tried of a finite slot, and Other of any other.
Operands and Sums are as in linear.pl.
*/

%!  numbers_tried(+Trial, +Operands, +Sums, ?State, :Check) is nondet.
%
%   Binds the numbers of State so that Check, which runs inference, succeeds.
%   Round values will mostly do. Only where they do not, or where whole ones must be listed in
%   full, does it take the slower model that allows for rounding, whose sampling leaves doubt.

:- meta_predicate numbers_tried(+, +, +, ?, 0).

numbers_tried(Trial, Operands, Sums, State, Check) :-
    exclude(of_kind(missing), Operands, Present),
    (   (   exact_sums(Present, Sums)
        ;   arg(2, Trial, all), maplist(of_kind(whole), Present)
        )
    ->  modelled_numbers(machine, Trial, Present, Sums, State-Check)
    ;   modelled_numbers(decimal, Trial, Present, Sums, State-Check)
    *-> true
    ;   \+ \+ ( constrain_sums(loose, Present, Sums), keep_near(loose, Trial, Present, Sums) ),
        modelled_numbers(machine, Trial, Present, Sums, State-Check)
    ).

of_kind(Kind, _-operand(slot(_, Kind, _, _), _)).

% Where sums only just touch, few floats are left. Once one is fixed, its products are exact.
modelled_numbers(Model, Trial, Operands, Sums, State-Check) :-
    constrain_sums(Model, Operands, Sums),
    keep_near(Model, Trial, Operands, Sums),
    (   Model == machine,
        select(Name-operand(Slot0, Amount), Operands, Others),
        of_kind(real, Name-operand(Slot0, Amount)),
        \+ slot_size(Slot0, 1),
        thin_values(Sums, Name-operand(Slot0, Amount), Values)
    ->  maplist(solved_operand(Sums), Others, Narrowed),
        member(Value, Values),
        Slot0 = slot(Axis, Kind, Range, _),
        Fixed = [Name-operand(slot(Axis, Kind, Range, Value-Value), _)|Narrowed],
        maplist(corners_allow(Fixed), Sums),
        modelled_numbers(machine, Trial, Fixed, Sums, State-Check)
    ;   partition(of_kind(whole), Operands, Whole, Real),
        append(Whole, Real, Ordered),
        values_chosen(Ordered, Model, Trial, Sums, State, 0),
        call(Check)
    ).

thin_values(Sums, Operand, Values) :-
    (   solved_operand(Sums, Operand, _-operand(Slot, _))
    ->  few_values(Slot, 100, Values)
    ;   Values = []
    ).

% The solver knows how near real numbers can come, so round ones are first sought there.
keep_near(Model, trial(_, Aim, _), Operands, Sums) :-
    (   Aim = near(Origin, Bound), Origin \== [], Sums \== []
    ->  include(is_summed(Sums), Operands, Summed),
        convlist(operand_move(Model, Origin), Summed, Moves),
        foldl(add_distance, Moves, 0, Total),
        ( Bound == none -> true ; at_least(open, Total, Bound) ),
        (   Model == decimal,
            aggregate_all(count, (member(move(Amount, _, _, _), Moves), var(Amount)), Count),
            Count > 1,
            total_range(Total, Least, _),
            Slack is Count rdiv 1000,
            at_least(closed, Total, Least + Slack)
        ;   true
        )
    ;   true
    ).

% Side is the sign of the move, or 0 if it may have either. It counts as a share of the Width.
add_distance(move(Amount, Side, From, Width), Total, Total + Share * Distance) :-
    Share is 1 rdiv Width,
    (   Side =:= 0
    ->  at_least(closed, Amount - From, Distance),
        at_least(closed, From - Amount, Distance)
    ;   Distance = Side * (Amount - From)
    ).

operand_move(Model, Origin, Name-operand(Slot, Amount), move(Amount, Side, From, Width)) :-
    Slot = slot(Axis, _, _, First-Last),
    memberchk(Name=Old, Origin),
    value_amount(Model, Old, From),
    position(Old, Position),
    (   position(First, Low), Low >= Position
    ->  Side = 1
    ;   position(Last, High), High =< Position
    ->  Side = -1
    ;   Side = 0
    ),
    axis_width(Axis, Positions),
    whole_step(Old, Unit),
    Width is Positions rdiv Unit.

values_chosen([], _, _, _, _, _).
values_chosen([Operand|Operands], Model, Trial, Sums, State, Spent0) :-
    Trial = trial(Space, Aim, most(Whole, Other)),
    ( Aim = near(Origin, Bound) -> true ; Origin-Bound = []-none ),
    solved_operand(Sums, Operand, Name-operand(Slot, _)),
    ( memberchk(Name=Old, Origin) -> true ; Old = none ),
    ( slot_size(Slot, endless) -> Most = Other ; Most = Whole ),
    ( Model == machine, ( Sums \== [] ; Bound == none ) -> Edges = true ; Edges = false ),
    ( Operands \== [], is_summed(Sums, Operand) -> Operand = _-operand(_, Amount) ; Amount = [] ),
    memberchk(Name=Value, State),
    slot_value(Slot, Most, Old, Edges, Value),
    (   Value == []
    ->  Model == machine,
        note(Space, doubt),
        fail
    ;   Bound \== none, Old \== none
    ->  arg(1, Slot, Axis),
        value_distance(Axis, Old, Value, Distance),
        Spent is Spent0 + Distance,
        Spent < Bound
    ;   Spent = Spent0
    ),
    % The last value needs no solver, since inference checks it.
    ( Amount == [] -> true ; value_amount(Model, Value, Amount) ),
    values_chosen(Operands, Model, Trial, Sums, State, Spent).

% What the constraints leave of a slot, with a fresh amount. Fails if that is nothing.
solved_operand(Sums, Name-operand(Slot0, Amount), Name-operand(Slot, _)) :-
    (   is_summed(Sums, Name-Slot0), \+ slot_size(Slot0, 1)
    ->  total_range(Amount, Low0, High0),
        Slot0 = slot(axis(_, Points, _, _), _, _, _),
        arg(1, Points, Like),
        whole_step(Like, Unit),
        maplist(amount_position(Unit), [-1, 1], [Low0, High0], [Low, High]),
        slot_within(Slot0, Low, High, Slot)
    ;   Slot = Slot0
    ).

% A time counts in days, rounded to a float, so its range is widened by as much.
amount_position(Unit, Outwards, Amount, Position) :-
    (   ( Amount == none ; Unit =:= 1 )
    ->  Position = Amount
    ;   Position is (Amount + Outwards * abs(Amount) rdiv (1 << 53)) * Unit
    ).

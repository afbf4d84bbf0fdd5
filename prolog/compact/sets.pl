:- module(qlearn_sets,
          [ interval_codes/2,
            codes_interval/4,
            is_condition/2,
            presence/2,
            interval_terms/3,
            label_like/1,
            toggled/4,
            joined/4
          ]).
:- use_module(records).
:- use_module(tuning).
:- set_prolog_flag(optimise, true).

/** <module> Intervals as sets of codes, and what they cost
*/

%!  interval_codes(+Interval, -Codes) is det.

interval_codes(interval(_, Low, High, Holes), Codes) :-
    Codes is ((2 << High) - (1 << Low)) /\ \Holes.

%!  codes_interval(+Axis, +Sensor, +Codes, -Interval) is semidet.
%
%   Interval holds just Codes. Fails if that is no condition, or a set that Axis
%   does not allow.

codes_interval(Axis, Sensor, Codes, interval(Sensor, Low, High, Holes)) :-
    fields(Axis, axis{excludable:Excludable}),
    Codes =\= 0,
    Low is lsb(Codes),
    High is msb(Codes),
    Holes is ((2 << High) - (1 << Low)) xor Codes,
    Holes /\ Excludable =:= Holes,
    is_condition(Axis, interval(Sensor, Low, High, Holes)).

%!  is_condition(+Axis, +Interval) is semidet.
%
%   Interval holds some value, and leaves out some value or the gaps.

is_condition(Axis, interval(_, Low, High, Holes)) :-
    fields(Axis, axis{count:Count, gaps:Gaps}),
    Low =< High,
    ( High - Low < Count - 1 ; Holes =\= 0 ; Gaps == true ), !.

%!  presence(+Axis, ?Interval) is semidet.
%
%   Interval says just that the value is not missing.

presence(Axis, interval(Sensor, 1, Count, 0)) :-
    fields(Axis, axis{sensor:Sensor, count:Count, gaps:true}).

%!  interval_terms(+Axis, +Interval, -Terms) is det.
%
%   Terms counts each operand of a relation, and each value that a set or its
%   negation must list. That two sensors differ costs one more than which is
%   the greater, as it says less. Where there are gaps, `!=` also says that
%   there is a value, and pays for that.

interval_terms(Axis, Interval, Terms) :-
    fields(Axis, axis{scale:Scale, count:Count, terms:Named, runs:Runs, gaps:Gaps}),
    Interval = interval(_, Low, High, Holes),
    (   ( Low =:= High ; Holes =:= 0, Scale \== nominal ; presence(Axis, Interval) )
    ->  Terms = Named
    ;   interval_codes(Interval, Codes),
        ( Gaps == true -> Kinds is Count + 1 ; Kinds = Count ),
        (   memberchk(Codes, Runs)
        ->  Terms = Named
        ;   Terms is 2 * (Named - 1) + min(popcount(Codes), Kinds - popcount(Codes))
        )
    ).

%!  label_like(+Axis) is semidet.
%
%   Each value of Axis is worth trying in a set, as they have no order or are few.

label_like(Axis) :-
    fields(Axis, axis{scale:Scale, count:Count, terms:1, excludable:Excludable}),
    Excludable =\= 0,
    tuned(few_integers, Few),
    ( Scale == nominal -> true ; Count =< Few ).

%!  toggled(+Axis, +Code, +Interval0, -Interval) is semidet.
%
%   Interval has Code just if Interval0 has not.

toggled(Axis, Code, Interval0, Interval) :-
    Interval0 = interval(Sensor, Low, _, _),
    Low > 0,
    interval_codes(Interval0, Codes0),
    Codes is Codes0 xor (1 << Code),
    codes_interval(Axis, Sensor, Codes, Interval).

%!  joined(+Axis, +One, +Other, -Interval) is semidet.
%
%   Interval is the least that holds both. Fails if that is no condition.

joined(_, Same, Same, Same) :- !.
joined(Axis, One, Other, Interval) :-
    One = interval(Sensor, Low1, High1, _),
    Other = interval(Sensor, Low2, High2, _),
    Low is min(Low1, Low2),
    High is max(High1, High2),
    Low > 0,
    fields(Axis, axis{scale:Scale, excludable:Excludable}),
    (   \+ label_like(Axis),
        \+ ( Excludable =\= 0, Low1 =:= High1, Low2 =:= High2 )
    ->  Scale \== nominal,
        Interval = interval(Sensor, Low, High, 0),
        is_condition(Axis, Interval)
    ;   maplist(interval_codes, [One, Other], [Codes1, Codes2]),
        Codes is Codes1 \/ Codes2 \/ (((2 << High) - (1 << Low)) /\ \Excludable),
        codes_interval(Axis, Sensor, Codes, Interval)
    ).

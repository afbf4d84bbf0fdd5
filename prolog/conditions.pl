:- module(qlearn_conditions,
          [ condition/3,
            passes/2,
            satisfies/2,
            implies/2,
            test_constant/2,
            roundest/3
          ]).

/** <module> Conditions, premises and states

A premise is a list with at most one condition per sensor, so its length is
its level. A condition is `x=7`, a bound such as `x>=2`, or two bounds such
as `(x>=2, x<5)`. A state is a list of Sensor=Value. A sensor that a state
leaves out is missing, and satisfies no condition.
*/

%!  condition(+Condition, -Sensor, -Test) is semidet.
%!  condition(-Condition, +Sensor, +Test) is semidet.
%
%   Test is is(Value) or range(Low, High), where each end is `none`,
%   closed(Number) or open(Number).

condition(Sensor=Value, Sensor, is(Value)) :- !.
condition(Low, Sensor, range(From, none)) :-
    lower_bound(Low, Sensor, From), !.
condition(High, Sensor, range(none, To)) :-
    upper_bound(High, Sensor, To), !.
condition((Low, High), Sensor, range(From, To)) :-
    lower_bound(Low, Sensor, From),
    upper_bound(High, Sensor, To), !.

lower_bound(Sensor>=N, Sensor, closed(N)).
lower_bound(Sensor>N, Sensor, open(N)).

upper_bound(Sensor=<N, Sensor, closed(N)).
upper_bound(Sensor<N, Sensor, open(N)).

%!  passes(+Test, +Value) is semidet.
%
%   Numbers compare by value, so 1.0 passes is(1).

passes(is(Wanted), Value) :-
    (   number(Wanted), number(Value)
    ->  Wanted =:= Value
    ;   Wanted == Value
    ).
passes(range(Low, High), Value) :-
    number(Value),
    above_end(Low, Value),
    below_end(High, Value).

above_end(none, _).
above_end(closed(N), Value) :- Value >= N.
above_end(open(N), Value) :- Value > N.

below_end(none, _).
below_end(closed(N), Value) :- Value =< N.
below_end(open(N), Value) :- Value < N.

%!  satisfies(+State, +Premise) is semidet.

satisfies(State, Premise) :-
    maplist(holds_in(State), Premise).

holds_in(State, Condition) :-
    condition(Condition, Sensor, Test),
    memberchk(Sensor=Value, State),
    passes(Test, Value).

%!  implies(+Test, +Wider) is semidet.
%
%   Every value that passes Test passes Wider.

implies(is(Value), Wider) :-
    passes(Wider, Value).
implies(range(Low, High), range(WiderLow, WiderHigh)) :-
    end_inside(above_end, Low, WiderLow),
    end_inside(below_end, High, WiderHigh).

end_inside(_, _, none) :- !.
end_inside(_, open(N), open(M)) :- N =:= M, !.
end_inside(Side, End, Wider) :-
    End \== none,
    arg(1, End, N),
    call(Side, Wider, N).

%!  test_constant(+Test, -Value) is nondet.
%
%   Value is a value or a bound that Test mentions.

test_constant(is(Value), Value).
test_constant(range(Low, High), Value) :-
    member(End, [Low, High]),
    End \== none,
    arg(1, End, Value).

%!  roundest(+Low, +High, -Number) is det.
%
%   Number has the fewest significant digits with Low < Number =< High.
%   Among equally round numbers it is the nearest to the middle.

roundest(Low, High, 0) :-
    Low < 0, High >= 0, !.
roundest(Low, High, Number) :-
    Middle is (rational(Low) + rational(High)) rdiv 2,
    Largest is ceiling(log10(max(abs(Low), abs(High)))),
    between(0, 18, Digits),
    Exponent is Largest - Digits,
    Unit is 10^max(Exponent, 0) rdiv 10^max(-Exponent, 0),
    Nearest is round(Middle rdiv Unit),
    member(Offset, [0, 1]),
    Exact is (Nearest + Offset) * Unit,
    (   integer(Exact), ( abs(Exact) < 10^15 ; integer(Low), integer(High) )
    ->  Number = Exact
    ;   abs(Exact) < 1.7e308,
        Mantissa is Nearest + Offset,
        format(atom(Decimal), '~d.0e~d', [Mantissa, Exponent]),
        catch(atom_number(Decimal, Number), error(syntax_error(_), _), fail)
    ),
    Low < Number, Number =< High, !.
roundest(_, High, High).

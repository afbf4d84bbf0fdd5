:- module(qlearn_rounding,
          [ roundest/3
          ]).
:- use_module(values).

/** <module> Round numbers and round dates
*/

%!  roundest(+Low, +High, -Value) is det.
%
%   Low < Value =< High. A number has the fewest significant digits, and among
%   equally round ones it is the nearest to the middle. A date is the start of
%   a year if it can be, else of a month, a day, an hour, a minute or a second.

roundest(Low, High, Date) :-
    compound(Low), !,
    maplist(position, [Low, High], [From, To]),
    Middle is (From + To + 1) // 2,
    (   between(1, 6, Parts),
        member(Near, [Middle, To]),
        position_value(Low, Near, Fine),
        truncated_date(Fine, Parts, Position),
        Position > From
    ->  position_value(Low, Position, Date)
    ;   Date = High
    ).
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
    rational(Low) < rational(Number), rational(Number) =< rational(High), !.
roundest(_, High, High).

truncated_date(Date, Parts, Position) :-
    Date =.. [date|Given],
    findall(Part,
            ( nth1(Place, [1, 1, 1, 0, 0, 0], Least),
              (   Place =< Parts, nth1(Place, Given, Exact)
              ->  Part is floor(Exact)
              ;   Part = Least
              )
            ),
            Kept),
    Truncated =.. [date|Kept],
    position(Truncated, Position).

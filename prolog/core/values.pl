:- module(qlearn_values,
          [ is_value/1,
            is_date/1,
            is_clock/1,
            is_whole/1,
            value_key/2,
            sorted_values/2,
            position/2,
            position_value/3,
            whole_step/2,
            value_text/2,
            text_value/2,
            text_date/2
          ]).
:- set_prolog_flag(optimise, true).

/** <module> Values, and their order

A value is a number, `true` or `false`, text, or a date. Text is an atom, but
"true" and "false" are strings, to tell them from the booleans. A date is
date(Y, M, D) or, after midnight, date(Y, M, D, Hour, Minute, Second).

Numbers and dates have a _position_ on a line, and so can lie in a range.
*/

%!  is_value(@Term) is semidet.

is_value(Term) :- atom(Term), !.
is_value(Term) :- string(Term), !, memberchk(Term, ["true", "false"]).
is_value(Term) :- integer(Term), !, abs(Term) < 10^300.
is_value(Term) :- float(Term), !, abs(Term) < inf.
is_value(Term) :- is_date(Term).

%!  is_date(@Term) is semidet.
%
%   Term is a date that the calendar has, in its shortest form.

is_date(Term) :-
    compound(Term),
    compound_name_arguments(Term, date, [Year|Parts]),
    integer(Year),
    between(1, 9999, Year),
    forall(member(Part, Parts), (number(Part), Part >= 0, Part < 60)),
    catch(position(Term, Position), error(type_error(_, _), _), fail),
    position_value(Term, Position, Same),
    Same == Term.

%!  is_clock(@Term) is semidet.
%
%   Term is a time of day: a moment of a day that no data has.

is_clock(Term) :-
    compound(Term),
    compound_name_arguments(Term, date, [2, 1, 1|_]).

%!  is_whole(+Value) is semidet.
%
%   Value is a whole number or a whole day. A float from 2^53 on only seems so.

is_whole(Value) :- integer(Value), !.
is_whole(Value) :- float(Value), !, abs(Value) < 1 << 53, Value =:= float_integer_part(Value).
is_whole(date(_, _, _)).

%!  value_key(+Value, -Key) is det.
%
%   Key is Class-Place. Values are the same if their keys are, so 1 is 1.0.
%   Keys sort as numbers, booleans, text and dates, each ascending.

value_key(Value, Key) :-
    (   number(Value)
    ->  Key = 0-Place,
        position(Value, Place)
    ;   ( Value == true ; Value == false )
    ->  Key = 1-Value
    ;   atom(Value)
    ->  Key = 2-Value
    ;   string(Value)
    ->  Key = 2-Place,
        atom_string(Place, Value)
    ;   Key = 3-Place,
        position(Value, Place)
    ).

%!  sorted_values(+Values, -Sorted) is det.
%
%   Sorted has each value once, in the order of the keys. Of 1 and 1.0 it has 1.

sorted_values(Values, Sorted) :-
    sort(0, @>, Values, Distinct),
    map_list_to_pairs(value_key, Distinct, Keyed),
    sort(1, @<, Keyed, Ascending),
    pairs_values(Ascending, Sorted).

%!  position(+Value, -Position) is semidet.
%
%   A whole float lies at an integer, so that it compares exactly with long
%   integers. A date lies at its microseconds since 1970.

position(Value, Position) :-
    number(Value), !,
    (   float(Value), abs(Value) < inf, Value =:= float_integer_part(Value)
    ->  Position is integer(Value)
    ;   Position = Value
    ).
position(date(Y, M, D), Position) :- !,
    position(date(Y, M, D, 0, 0, 0), Position).
position(date(Y, M, D, Hour, Minute, Second), Position) :-
    date_time_stamp(date(Y, M, D, Hour, Minute, 0, 0, -, -), Stamp),
    Position is integer(Stamp) * 1_000_000 + round(Second * 1_000_000).

%!  position_value(+Like, +Position, -Value) is det.
%
%   Value lies at Position, or next to it, and is a date if Like is one.

position_value(Like, Position, Value) :-
    number(Like), !,
    (   integer(Position), ( integer(Like) ; abs(Position) < 1 << 53 ; abs(Position) > 1.7e308 )
    ->  Value = Position
    ;   Value is float(Position)
    ).
position_value(_, Position, Date) :-
    Minutes is round(Position) div 60_000_000,
    Micros is round(Position) mod 60_000_000,
    Stamp is 60 * Minutes,
    stamp_date_time(Stamp, date(Y, M, D, Hour, Minute, _, _, _, _), 'UTC'),
    (   Hour + Minute + Micros =:= 0
    ->  Date = date(Y, M, D)
    ;   Second is Micros / 1_000_000,
        Date = date(Y, M, D, Hour, Minute, Second)
    ).

%!  whole_step(+Like, -Step) is det.
%
%   Step is the distance between whole numbers or, if Like is a date, whole days.

whole_step(Like, Step) :-
    (   number(Like)
    ->  Step = 1
    ;   Step = 86_400_000_000
    ).

%!  value_text(+Value, -Text) is det.
%
%   Text is the value that spells Value. 7.0 is spelt '7'.

value_text(date(Y, M, D), Text) :- !,
    format(atom(Text), '~`0t~d~4|-~`0t~d~7|-~`0t~d~10|', [Y, M, D]).
value_text(date(Y, M, D, Hour, Minute, Second), Text) :- !,
    value_text(date(Y, M, D), Day),
    ( integer(Second) -> Digits = 0 ; Digits = 6 ),
    ( Second < 10 -> Zero = '0' ; Zero = '' ),
    format(atom(Text), '~wT~`0t~d~13|:~`0t~d~16|:~w~*f', [Day, Hour, Minute, Zero, Digits, Second]).
value_text(Value, Text) :-
    (   is_whole(Value)
    ->  Shown is integer(Value)
    ;   Shown = Value
    ),
    atom_string(Shown, String),
    text_value(String, Text).

%!  text_value(+Given, -Value) is det.
%
%   Value is Given, with a string as this module keeps text.

text_value(Given, Value) :-
    (   string(Given), \+ memberchk(Given, ["true", "false"])
    ->  atom_string(Value, Given)
    ;   Value = Given
    ).

%!  text_date(+Text, -Date) is semidet.
%
%   Text is 2024-07-01 or 2024-07-01T12:30:00, or a time of day such as 12:30.

text_date(Text, Date) :-
    (   sub_atom(Text, Before, _, _, :), Before =< 2
    ->  atom_concat('0002-01-01T', Text, Dated)
    ;   Dated = Text
    ),
    split_string(Dated, "-T :", "", Parts),
    Parts = [Year|_],
    string_length(Year, 4),
    maplist(number_string, Given, Parts),
    ( length(Given, 5) -> append(Given, [0], Numbers) ; Numbers = Given ),
    (   Numbers = [Y, M, D|Time], forall(member(N, Time), N =:= 0)
    ->  Date = date(Y, M, D)
    ;   Date =.. [date|Numbers]
    ),
    is_date(Date).

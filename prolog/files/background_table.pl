:- module(qlearn_background_table,
          [ background_table/4
          ]).
:- use_module('../core/background').
:- use_module('../core/types').

/** <module> A derived sensor as a table, for code that runs without Prolog

The table has a column for each given sensor that the clauses can look at, and
a row for each combination of their known values. `[]` is a missing value.
*/

%!  background_table(+KB, +Name, +Most, -Table) is det.
%
%   Table is table(Keys, Choices, Rows): Choices has the values of each sensor
%   in Keys, and Rows has [Values, Derived] wherever the clauses raise no error.
%   Or it is endless(Key), if the values of Key cannot be listed, or
%   too_many(Keys), if there would be more than Most rows.

background_table(kb(Sensors, _, _, About), Name, Most, Table) :-
    about_definitions(About, Definitions),
    Definition = defined(Name, _, _),
    memberchk(Definition, Definitions),
    maplist(arg(1), Sensors, Names),
    sensors_read(Definition, Names, Keys),
    findall(sensor(Key, Type, Domain),
            (member(Key, Keys), memberchk(sensor(Key, Type, Domain), Sensors)),
            Read),
    (   member(Sensor, Read), \+ listed_value(Sensor, _)
    ->  arg(1, Sensor, Key),
        Table = endless(Key)
    ;   maplist(choices(Most), Read, Choices),
        foldl(times_length, Choices, 1, Count),
        Count =< Most
    ->  table_rows(Definition, Keys, Choices, Count, Rows),
        Table = table(Keys, Choices, Rows)
    ;   Table = too_many(Keys)
    ).

choices(Most, Sensor, Values) :-
    findall(Value, limit(Most, listed_value(Sensor, Value)), Listed),
    append(Listed, [[]], Values).

times_length(List, Product0, Product) :-
    length(List, Length),
    Product is Product0 * Length.

listed_value(sensor(_, boolean, _), Value) :- !,
    member(Value, [false, true]).
listed_value(sensor(_, integer, between(Min, Max)), Value) :- !,
    maplist(as_integer, [Min, Max], [Low, High]),
    between(Low, High, Value).
listed_value(sensor(_, integer, values(Listed)), Value) :- !,
    member(Number, Listed),
    as_integer(Number, Value).
listed_value(sensor(_, Type, values(Listed)), Value) :-
    sensor_type(Type, nominal),
    member(Value, Listed).

as_integer(Number, Integer) :-
    Integer is integer(Number).

table_rows(Definition, Keys, Choices, Count, Rows) :-
    statistics(cputime, Start),
    findall([Values, Derived],
            ( call_nth(maplist(member, Values, Choices), Row),
              still_in_time(Start, Row / Count, Definition),
              table_row(Definition, Keys, Values, Derived)
            ),
            Rows).

% After the first second, the Share of the rows that is done tells how long they will all take.
still_in_time(Start, Share, defined(Name, _, _)) :-
    statistics(cputime, Now),
    (   Now - Start < 1 + 9 * Share
    ->  true
    ;   format(string(Cause), "the table of ~q would take over 10 seconds", [Name]),
        throw(error(qlearn(costly_background(Cause)), _))
    ).

table_row(Definition, Keys, Values, Derived) :-
    findall(Key=Value, (nth1(N, Keys, Key), nth1(N, Values, Value), Value \== []), State),
    catch(( derived_value(Definition, State, Found) -> Derived = Found ; Derived = [] ),
          error(qlearn(bad_background(_)), _),
          fail).

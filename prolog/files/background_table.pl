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
    include(looked_at(Definition), Sensors, Read),
    maplist(arg(1), Read, Keys),
    (   member(Sensor, Read), \+ listed_value(Sensor, _)
    ->  arg(1, Sensor, Key),
        Table = endless(Key)
    ;   maplist(choices(Most), Read, Choices),
        foldl(times_length, Choices, 1, Count),
        Count =< Most
    ->  findall([Values, Derived],
                (maplist(member, Values, Choices), table_row(Definition, Keys, Values, Derived)),
                Rows),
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

table_row(Definition, Keys, Values, Derived) :-
    findall(Key=Value, (nth1(N, Keys, Key), nth1(N, Values, Value), Value \== []), State),
    catch(( derived_value(Definition, State, Found) -> Derived = Found ; Derived = [] ),
          error(qlearn(bad_background(_)), _),
          fail).

% A sensor is out of sight if the state is only handed on, or asked for other sensors by name.
looked_at(defined(_, Module, Name), sensor(Sensor, _, _)) :-
    empty_nb_set(Visited),
    argument_sees(look(Module, Sensor, Visited), derived(Name, _, _), 2), !.

argument_sees(Look, Head, Place) :-
    Look = look(Module, _, Visited),
    add_nb_set(Head-Place, Visited, true),
    clause(Module:Head, Body),
    arg(Place, Head, State),
    (   var(State), occurrences_of_var(State, Head, 1)
    ->  goal_sees(Look, State, Body)
    ;   true
    ).

goal_sees(Look, State, Goal) :-
    \+ free_of_var(State, Goal),
    Look = look(Module, Sensor, _),
    (   inner_goals(Goal, Goals, Data), free_of_var(State, Data)
    ->  member(Inner, Goals),
        goal_sees(Look, State, Inner)
    ;   ( Goal = memberchk(Entry, List) ; Goal = member(Entry, List) ),
        List == State,
        subsumes_term(_=_, Entry),
        Entry = (Asked=_),
        atomic(Asked),
        free_of_var(State, Entry)
    ->  Asked == Sensor
    ;   Goal \= _:_,
        predicate_property(Module:Goal, dynamic)
    ->  arg(Place, Goal, Argument),
        \+ free_of_var(State, Argument),
        functor(Goal, Name, Arity),
        functor(Head, Name, Arity),
        ( Argument == State -> argument_sees(Look, Head, Place) ; true )
    ;   true
    ).

inner_goals(Goal, Goals, []) :-
    Goal =.. [Control|Goals],
    memberchk(Control, [',', ;, ->, *->, \+, not, once, ignore, forall]).
inner_goals(findall(Template, Goal, List), [Goal], Template-List).

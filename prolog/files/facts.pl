:- module(qlearn_facts,
          [ facts_table/2
          ]).
:- use_module('../core/bitsets').
:- use_module('../core/values').
:- use_module('../relating/columns').

/** <module> Weighted facts, written one by one, as a table

Python sends the same facts column by column. Both give the same table, with
its values, states and actions in the same order, and so the same rules.
*/

%!  facts_table(+Facts, -Table) is det.
%
%   Facts holds sensors(Names), q(Values, Action, Q) for the weights, and
%   best(Values, Action) for the pairs of the best sequence. Without any
%   best/2, each state's highest weights are its pairs.

facts_table(Facts, table(Size, Columns, Actions, [All], Q)) :-
    (   memberchk(sensors(Names), Facts)
    ->  must_be(list(atomic), Names),
        maplist(text_value, Names, Sensors)
    ;   existence_error(fact, sensors/1)
    ),
    convlist(fact_entry(Names), Facts, Entries),
    keysort(Entries, Sorted),
    group_pairs_by_key(Sorted, Groups),
    ( memberchk(best(_, _), Facts) -> Pairs = given ; Pairs = highest ),
    convlist(described_state(Pairs), Groups, States),
    ( States == [] -> existence_error(fact, best/2) ; true ),
    length(States, Size),
    full_set(Size, All),
    maplist(arg(1), States, Rows),
    foldl(first_column, Sensors, Columns, Rows, _),
    findall(Action, member(_-entry(_, Action, _), Entries), Mentioned),
    sorted_values(Mentioned, Named),
    maplist(table_action(States), Named, Actions),
    (   memberchk(q(_, _, _), Facts)
    ->  maplist(weight_row(Named), States, Q)
    ;   Q = none
    ).

fact_entry(Names, Fact, Keys-entry(Values, Action, Weight)) :-
    Fact \== sensors(Names),
    (   ground(Fact),
        ( Fact = best(Given, Named), Weight = best ; Fact = q(Given, Named, Weight), number(Weight) ),
        same_length(Given, Names),
        maplist(text_value, [Named|Given], [Action|Values]),
        is_value(Action),
        maplist(cell_key, Values, Keys)
    ->  true
    ;   domain_error(weighted_fact_on(Names), Fact)
    ).

cell_key([], -1-[]) :- !.
cell_key(Value, Key) :-
    is_value(Value),
    value_key(Value, Key).

% state(Values, Best, Weights), with actions by their keys. Fails for a state with no pair.
described_state(Pairs, _-Entries, state(Values, Best, Weights)) :-
    max_member(entry(Values, _, _), Entries),
    findall(Key-Weight, (member(entry(_, Action, Weight), Entries), value_key(Action, Key)), Own),
    exclude(subsumes_term(_-best), Own, Weights),
    (   Pairs == given
    ->  findall(Key, member(Key-best, Own), Best)
    ;   aggregate_all(max(Weight), member(_-Weight, Weights), Highest),
        findall(Key, (member(Key-Weight, Weights), Weight =:= Highest), Best)
    ),
    Best \== [].

first_column(Sensor, Column, Rows, Rests) :-
    maplist(head_and_tail, Rows, Cells, Rests),
    cells_column(Sensor, Cells, Column).

head_and_tail([Head|Tail], Head, Tail).

table_action(States, Name, action(Name, Right, [Right])) :-
    value_key(Name, Key),
    findall(Index, (nth0(Index, States, state(_, Best, _)), memberchk(Key, Best)), Indices),
    indices_set(Indices, Right).

weight_row(Names, state(_, _, Weights), Row) :-
    findall(Weight,
            ( member(Name, Names),
              value_key(Name, Key),
              ( memberchk(Key-Weight, Weights) -> true ; Weight = [] )
            ),
            Row).

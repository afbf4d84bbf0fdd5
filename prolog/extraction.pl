:- module(qlearn_extraction,
          [ table_kb/3,
            facts_table/3
          ]).
:- use_module(table).
:- autoload(levels, [normalise_weights/2]).
:- autoload(paper, [paper_rules/2]).
:- autoload(search, [compact_rules/3]).

/** <module> From weighted facts or a table to a knowledge base
*/

%!  facts_table(+Facts, +Options, -Table) is det.
%
%   Facts holds sensors(Names), q(Values, Action, Q) for the weights, and
%   best(Values, Action) for the pairs of the best sequence. Without any
%   best/2, each state's highest weights are its pairs. A pair without
%   weights counts 1. The option is categorical(Sensors).

facts_table(Facts, Options, Table) :-
    (   memberchk(sensors(Sensors), Facts)
    ->  must_be(list(atomic), Sensors)
    ;   existence_error(fact, sensors/1)
    ),
    maplist(check_fact(Sensors), Facts),
    findall(State-(Action-Q), member(q(State, Action, Q), Facts), Raw),
    sort(Raw, Sorted),
    group_pairs_by_key(Sorted, Groups),
    findall(State-Own, (member(State-Qs, Groups), normalise_weights(Qs, Own)), Normalised),
    list_to_assoc(Normalised, Weights),
    findall(Pair, weighted_pair(Facts, Weights, Pair), Pairs),
    (   Pairs == []
    ->  existence_error(fact, best/2)
    ;   option(categorical(Categorical), Options, []),
        pairs_table(Sensors, Categorical, Pairs, Table)
    ).

check_fact(Sensors, Fact) :-
    (   ground(Fact),
        (   Fact = sensors(Sensors)
        ;   Fact = best(State, _), same_length(State, Sensors)
        ;   Fact = q(State, _, Q), same_length(State, Sensors), number(Q)
        )
    ->  true
    ;   domain_error(weighted_fact_on(Sensors), Fact)
    ).

weighted_pair(Facts, Weights, pair(State, Action, Weight)) :-
    (   memberchk(best(_, _), Facts)
    ->  member(best(State, Action), Facts),
        (   get_assoc(State, Weights, Own),
            memberchk(Action-Weight, Own)
        ->  true
        ;   Weight = 1
        )
    ;   Weight = 1,
        gen_assoc(State, Weights, Own),
        member(Action-Weight, Own)
    ).

%!  table_kb(+Table, +Options, -KB) is det.
%
%   The option method(Method) is `compact` (the default) or `paper`; see
%   compact_rules/3 for the others.

table_kb(Table, Options, kb(Sensors, Actions, Rules, [method=Method, states=Size, wrong=Count])) :-
    option(method(Method), Options, compact),
    must_be(oneof([compact, paper]), Method),
    (   Method == paper
    ->  paper_rules(Table, Rules)
    ;   compact_rules(Table, Options, Rules)
    ),
    Table = table(_, Size, Columns, Weights),
    maplist(column_sensor(Size), Columns, Sensors),
    pairs_keys(Weights, Actions),
    wrong_states(Table, Rules, Wrong),
    Count is popcount(Wrong).

% A column with very many values, or another in each state, may name people
% or rows, so its values are not kept.
column_sensor(Size, column(Name, Kind, Values, _), sensor(Name, Domain)) :-
    compound_name_arity(Values, _, Count),
    (   Count =:= 0
    ->  Domain = any
    ;   Kind == category, ( Count > 256 ; Count > 16, Count * 10 > Size * 9 )
    ->  Domain = any
    ;   ( Kind == category ; Kind == integer, Count =< 64 )
    ->  compound_name_arguments(Values, _, List),
        Domain = values(List)
    ;   arg(1, Values, Min),
        arg(Count, Values, Max),
        (   Kind == integer
        ->  Domain = integers(Min, Max)
        ;   Domain = reals(Min, Max)
        )
    ).

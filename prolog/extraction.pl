:- module(qlearn_extraction,
          [ table_kb/4
          ]).
:- use_module(compact/tuning).
:- use_module(core/table).
:- use_module(core/tally).
:- use_module(core/types).
:- use_module(core/values).
:- autoload('compact/search', [compact_rules/4]).
:- autoload('compact/validation', [validated_rules/8]).
:- autoload('core/background', [about_definitions/2]).
:- autoload('paper/paper', [paper_rules/2]).
:- autoload('relating/candidates', [candidate_relations/4]).
:- autoload('relating/columns', [defined_columns/4]).

/** <module> From a table of weighted facts to a knowledge base
*/

%!  table_kb(+Table, +Options, -KB, -Wrong) is det.
%
%   Wrong is the set of the states that KB gets wrong. The options are
%   method(compact|paper); categorical(Sensors), which get no ranges;
%   ordered(Pairs), with Sensor-Labels for labels that have an order;
%   background(Text); folds(Sets), for the rules of validated_rules/8; and those
%   of compact_rules/4 and candidate_relations/4.

table_kb(table(Size, Given, Actions, Rows, Q), Options,
         kb(Sensors, Names, Rules, [method=Method, states=Size, wrong=Count, tally=Tally|About]),
         Wrong) :-
    option(method(Method), Options, compact),
    must_be(oneof([compact, paper]), Method),
    option(effort(Effort), Options, normal),
    must_be(oneof([quick, normal, thorough]), Effort),
    maplist(typed_column(Size, Options, []), Given, Own),
    background_columns(Size, Options, Own, Derived, Background),
    append(Own, Derived, Typed),
    maplist(arg(1), Own, Sensors),
    Table = table(Size, _, Actions, Rows, Q),
    typed_rules(Method, Typed, Options, Table, Rules, Found),
    append(Found, Background, About),
    maplist(arg(1), Actions, Names),
    wrong_states(Table, Rules, Wrong, Tallies),
    tallies_text(Tallies, Tally),
    Count is popcount(Wrong).

% This gives Table its columns: the typed ones, and then those of relations.
typed_rules(compact, Typed, Options, Table, Rules, [held_out_errors=Errors]) :-
    option(folds(Folds), Options), !,
    maplist(arg(2), Typed, Described),
    pairs_keys_values(Described, Columns, Traits),
    Table = table(Size, _, Actions, Rows, Q),
    Own = table(Size, Columns, Actions, Rows, Q),
    once(validated_rules(Own, Traits, qlearn_extraction:relations_in(Own, Typed, Options), Folds,
                         Options, Table, Rules, Errors)).
typed_rules(Method, Typed, Options, Table, Rules, []) :-
    maplist(arg(2), Typed, Described),
    Table = table(Size, Columns, Actions, Rows, Q),
    relations(Method, table(Size, _, Actions, Rows, Q), Typed, Options, Relations),
    append(Described, Relations, All),
    pairs_keys_values(All, Columns, Traits),
    (   Method == paper
    ->  paper_rules(Table, Rules)
    ;   once(compact_rules(Table, Traits, Options, Rules))
    ).

% Each fold screens for sums, so each does it with less effort.
relations_in(Table, Typed, Options, States, Relations) :-
    ( option(effort(thorough), Options) -> Effort = normal ; Effort = quick ),
    relations(compact, Table, Typed, [judged_on(States), effort(Effort)|Options], Relations).

background_columns(Size, Options, Own, Derived, [background=Text]) :-
    option(background(Text), Options), !,
    about_definitions([background=Text], Definitions),
    maplist(typed_parts, Own, _, Given),
    (   member(defined(Name, _, _), Definitions), memberchk(column(Name, _, _), Given)
    ->  format(string(Cause), "it defines ~q, which is a sensor already", [Name]),
        throw(error(qlearn(bad_background(Cause)), _))
    ;   defined_columns(Size, Given, Definitions, Columns),
        maplist(typed_column(Size, Options, [derived(true)]), Columns, Derived)
    ).
background_columns(_, _, _, [], []).

relations(compact, Table, Typed, Options, Relations) :-
    \+ option(plain(true), Options), !,
    maplist(typed_parts, Typed, Types, Columns),
    arg(2, Table, Columns),
    once(candidate_relations(Table, Types, Options, Relations)).
relations(_, _, _, _, []).

typed_parts(typed(sensor(_, Type, _), Column-_), Type, Column).

% The one place where a column gets its type, and the traits by which it is searched.
typed_column(Size, Options, Traits0, column(Name, Given, Planes),
             typed(sensor(Name, Type, Domain), column(Name, Term, Planes)-[scale(Scale)|Traits])) :-
    compound_name_arguments(Given, Functor, Values0),
    values_type(Values0, Shown),
    (   Shown == integer
    ->  maplist(position, Values0, Values)
    ;   Values = Values0
    ),
    compound_name_arguments(Term, Functor, Values),
    (   option(categorical(Categorical), Options), memberchk(Name, Categorical)
    ->  Scale = nominal,
        ( memberchk(Shown, [integer, real]) -> Type = label ; Type = Shown )
    ;   option(ordered(Orders), Options), memberchk(Name-Labels, Orders), Shown == label
    ->  Type-Scale = ordinal-nominal
    ;   Type = Shown,
        ( Type == date -> Scale = continuous ; sensor_type(Type, Scale) )
    ),
    (   last(Values, Last), compound(Last), sensor_type(Type, nominal)
    ->  format(string(Cause), "the sensor ~q mixes dates with other values", [Name]),
        throw(error(qlearn(inconsistent(Cause)), _))
    ;   Type == ordinal
    ->  Domain = values(Labels),
        findall(Code, (member(Label, Labels), arg(Code, Term, Label)), Order),
        Traits = [sets(true), order(Order)|Traits0]
    ;   kept_domain(Type, Values, Size, Domain),
        (   gets_sets(Options, Name, Scale, Domain, Values)
        ->  Traits = [sets(true)|Traits0]
        ;   Traits = Traits0
        )
    ).

% Whole numbers are often labels in all but name.
gets_sets(Options, Name, Scale, Domain, Values) :-
    \+ ( option(binned(Binned), Options), memberchk(Name, Binned) ),
    Scale \== continuous,
    Domain \== any,
    tuned(set_values, Most),
    length(Values, Count),
    Count =< Most.

% Very many labels, or another in each state, may name people, so they are not kept.
kept_domain(Type, Values, Size, Domain) :-
    length(Values, Count),
    (   sensor_type(Type, nominal)
    ->  (   ( Count =:= 0 ; Count > 256 ; Count > 16, Count * 10 > Size * 9 )
        ->  Domain = any
        ;   Domain = values(Values)
        )
    ;   Type == integer, Count =< 64
    ->  Domain = values(Values)
    ;   Values = [Min|_],
        last(Values, Max),
        Domain = between(Min, Max)
    ).

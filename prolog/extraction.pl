:- module(qlearn_extraction,
          [ table_kb/4
          ]).
:- use_module(core/table).
:- use_module(core/types).
:- use_module(core/values).
:- autoload('compact/search', [compact_rules/4]).
:- autoload('paper/paper', [paper_rules/2]).

/** <module> From a table of weighted facts to a knowledge base
*/

%!  table_kb(+Table, +Options, -KB, -Wrong) is det.
%
%   Wrong is the set of the states that KB gets wrong. The options are
%   method(compact|paper), categorical(Sensors), which get no ranges, and
%   those of compact_rules/4.

table_kb(table(Size, Given, Actions, Rows, Q), Options,
         kb(Sensors, Names, Rules, [method=Method, states=Size, wrong=Count]), Wrong) :-
    option(method(Method), Options, compact),
    must_be(oneof([compact, paper]), Method),
    option(categorical(Categorical), Options, []),
    maplist(typed_column(Size, Categorical), Given, Columns, Described),
    pairs_keys_values(Described, Sensors, Scales),
    Table = table(Size, Columns, Actions, Rows, Q),
    (   Method == paper
    ->  paper_rules(Table, Rules)
    ;   compact_rules(Table, Scales, Options, Rules)
    ),
    maplist(arg(1), Actions, Names),
    wrong_states(Table, Rules, Wrong),
    Count is popcount(Wrong).

% The one place where a column gets its type, and the scale on which it is searched.
typed_column(Size, Categorical, column(Name, Given, Planes), column(Name, Term, Planes),
             sensor(Name, Type, Domain)-Scale) :-
    compound_name_arguments(Given, Functor, Values0),
    values_type(Values0, Shown),
    (   Shown == integer
    ->  maplist(position, Values0, Values)
    ;   Values = Values0
    ),
    compound_name_arguments(Term, Functor, Values),
    (   memberchk(Name, Categorical)
    ->  Scale = nominal,
        ( memberchk(Shown, [integer, real]) -> Type = label ; Type = Shown )
    ;   Type = Shown,
        ( Type == date -> Scale = continuous ; sensor_type(Type, Scale) )
    ),
    (   last(Values, Last), compound(Last), sensor_type(Type, nominal)
    ->  format(string(Cause), "the sensor ~q mixes dates with other values", [Name]),
        throw(error(qlearn(inconsistent(Cause)), _))
    ;   kept_domain(Type, Values, Size, Domain)
    ).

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

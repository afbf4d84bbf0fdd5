:- module(qlearn_knowledge_base,
          [ checked_kb/2
          ]).
:- use_module(cells).
:- use_module(conditions).
:- use_module(rank).
:- use_module(types).
:- use_module(values).

/** <module> A knowledge base, and what makes one whole

A knowledge base is kb(Sensors, Actions, Rules, About). Sensors are as in
types.pl and rules as in reasoning.pl. About is a list of Key=Value on its origin.
*/

%!  checked_kb(+KB0, -KB) is det.
%
%   KB is KB0 with its rules in reading order. A sensor of the type `any`
%   gets the type that its known values or its conditions show.
%
%   @error qlearn(inconsistent(Cause)) if the parts do not fit together, or
%   qlearn(bad_rule(Index, Cause)) if that is down to one rule, counted from 0.

checked_kb(kb(Sensors0, Actions, Rules0, About), kb(Sensors, Actions, Rules, About)) :-
    rule_points(Rules0, Points),
    maplist(typed_sensor(Rules0, Points, About), Sensors0, Sensors),
    (   flaw(Sensors, Actions, Rules0, Format, Arguments)
    ->  format(string(Cause), Format, Arguments),
        throw(error(qlearn(inconsistent(Cause)), _))
    ;   true
    ),
    findall(Name-Type, member(sensor(Name, Type, _), Sensors), Pairs),
    list_to_assoc(Pairs, Types),
    foldl(checked_rule(Types, Actions), Rules0, Checked, 0, _),
    ranked_rules(Checked, Rules).

typed_sensor(Rules, Points, About, sensor(Name, Given, Domain0), sensor(Name, Type, Domain)) :-
    (   Given \== any
    ->  Type = Given
    ;   domain_values(Domain0, Values), Values \== []
    ->  values_type(Values, Type)
    ;   memberchk(Name-Term, Points)
    ->  compound_name_arguments(Term, _, Constants),
        values_type(Constants, Shown),
        unlisted_type(Shown, Name, Rules, About, Type)
    ;   Type = any
    ),
    (   Domain0 = values(Listed0)
    ->  maplist(own_value(Type), Listed0, Listed),
        Domain = values(Listed)
    ;   Domain = Domain0
    ).

domain_values(any, []).
domain_values(values(Values), Values).
domain_values(between(Min, Max), [Min, Max]).

% Whole values make a sensor whole, but whole bounds alone do not.
unlisted_type(integer, Name, Rules, _, real) :-
    \+ ( member(rule(Premise, _, _, _), Rules), memberchk(Name=_, Premise) ), !.
% Extracted labels that were not kept may have differed by their letter case alone.
unlisted_type(label, _, _, About, code) :-
    memberchk(method=_, About), !.
unlisted_type(Type, _, _, _, Type).

% Among labels, a date is just its text.
own_value(Type, Value, Own) :-
    (   compound(Value), memberchk(Type, [label, code])
    ->  value_text(Value, Own)
    ;   Own = Value
    ).

flaw(_, _, [], "there are no rules", []).
flaw(Sensors, _, _, "the sensor ~q is declared twice", [Name]) :-
    maplist(arg(1), Sensors, Names),
    repeated(Names, Name).
flaw(_, Actions, _, "the action ~q is declared twice", [Action]) :-
    repeated(Actions, Action).
flaw(Sensors, _, _, "the sensor ~q has the unknown type ~q", [Name, Type]) :-
    member(sensor(Name, Type, _), Sensors),
    \+ sensor_type(Type, _).
flaw(Sensors, _, _, "the sensor ~q has the type ~w, which its known values do not fit",
     [Name, Type]) :-
    member(sensor(Name, Type, Domain), Sensors),
    domain_values(Domain, Values),
    (   \+ maplist(type_holds(Type), Values)
    ;   Domain = between(_, _), sensor_type(Type, nominal)
    ).

checked_rule(Types, Actions, rule(Premise0, Action, Weight, Support),
             rule(Premise, Action, Weight, Support), Index, Next) :-
    Next is Index + 1,
    maplist(checked_condition(Types, Index), Premise0, Premise, Names),
    (   \+ memberchk(Action, Actions)
    ->  refuse_rule(Index, "a rule has the undeclared action ~q", [Action])
    ;   repeated(Names, Name)
    ->  refuse_rule(Index, "a rule has two conditions on ~q", [Name])
    ;   true
    ).

checked_condition(Types, Index, Given, Condition, Name) :-
    condition(Given, Name, Test0),
    (   \+ get_assoc(Name, Types, _)
    ->  refuse_rule(Index, "a rule reads the undeclared sensor ~q", [Name])
    ;   get_assoc(Name, Types, Type),
        mapped_test(held_value(Type), Test0, Test)
    ->  condition(Condition, Name, Test)
    ;   get_assoc(Name, Types, Type),
        refuse_rule(Index, "the sensor ~q has the type ~w, so ~q can never hold",
                    [Name, Type, Given])
    ).

held_value(Type, Value, Own) :-
    own_value(Type, Value, Own),
    type_holds(Type, Own).

refuse_rule(Index, Format, Arguments) :-
    format(string(Cause), Format, Arguments),
    throw(error(qlearn(bad_rule(Index, Cause)), _)).

repeated(List, Item) :-
    msort(List, Sorted),
    nextto(Item, Item, Sorted).

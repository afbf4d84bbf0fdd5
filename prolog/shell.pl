:- module(qlearn_shell,
          [ use_kb/1,
            infer/2,
            why/3,
            why_not/3,
            kb_rule/3,
            exception_to/2,
            what_changes/3,
            taken_in/3,
            ever/3,
            never_fires/1,
            show_rules/0,
            kb_help/0
          ]).
:- use_module(conditions).
:- use_module(questions).
:- use_module(reasoning).
:- use_module(space).
:- use_module(subsumption).

/** <module> Queries on the current knowledge base

A state is a list of Sensor=Value. A value left unbound takes each known value
in turn, and a sensor left out is missing. Rules are shown as
rule(Premise, Action, Weight), with a float for the weight.
*/

:- dynamic
    kb_sensor/2,
    kb_action/1,
    kb_about/2,
    kb_entry/4.

%!  use_kb(+KB) is det.
%
%   Makes KB the knowledge base that the other predicates here ask.

use_kb(kb(Sensors, Actions, Rules, About)) :-
    maplist(retractall, [kb_sensor(_, _), kb_action(_), kb_about(_, _), kb_entry(_, _, _, _)]),
    forall(member(sensor(Name, Domain), Sensors), assertz(kb_sensor(Name, Domain))),
    forall(member(Action, Actions), assertz(kb_action(Action))),
    forall(member(Key=Value, About), assertz(kb_about(Key, Value))),
    forall(member(rule(P, A, W, S), Rules), assertz(kb_entry(P, A, W, S))).

current_kb(kb(Sensors, Actions, Rules, About)) :-
    findall(sensor(Name, Domain), kb_sensor(Name, Domain), Sensors),
    findall(Action, kb_action(Action), Actions),
    findall(rule(P, A, W, S), kb_entry(P, A, W, S), Rules),
    findall(Key=Value, kb_about(Key, Value), About).

shown(rule(Premise, Action, Exact, _), rule(Premise, Action, Weight)) :-
    Weight is float(Exact).

%!  infer(+State, ?Action) is nondet.
%
%   Action is inferred in State; one solution for each tied action.

infer(Given, Action) :-
    current_kb(KB),
    checked_state(KB, Given, State),
    KB = kb(_, _, Rules, _),
    inferred(Rules, State, Actions),
    member(Action, Actions).

%!  why(+State, ?Action, -Rule) is nondet.
%
%   Rule fires in State and gives Action.

why(Given, Action, Rule) :-
    current_kb(KB),
    checked_state(KB, Given, State),
    KB = kb(_, _, Rules, _),
    decide(Rules, State, Winners, _),
    member(Winner, Winners),
    shown(Winner, Rule),
    Rule = rule(_, Action, _).

%!  why_not(+State, +Action, -Reason) is nondet.
%
%   Reason is overridden(Rule, Winners) or unmet(Rule, Conditions) for a
%   rule of Action, or `no_rule`. Fails if Action is inferred.

why_not(Given, Named, Reason) :-
    current_kb(KB),
    checked_action(Named, Action),
    checked_state(KB, Given, State),
    (   kb_entry(_, Action, _, _)
    ->  objections(KB, State, Action, Objections),
        member(Objection, Objections),
        shown_reason(Objection, Reason)
    ;   Reason = no_rule
    ).

shown_reason(overridden(Rule0, Rivals0), overridden(Rule, Rivals)) :-
    maplist(shown, [Rule0|Rivals0], [Rule|Rivals]).
shown_reason(unmet(Rule0, Conditions), unmet(Rule, Conditions)) :-
    shown(Rule0, Rule).
shown_reason(excluded(Rule0), excluded(Rule)) :-
    shown(Rule0, Rule).

%!  kb_rule(?Premise, ?Action, -Weight) is nondet.

kb_rule(Premise, Action, Weight) :-
    kb_entry(Premise, Action, Exact, _),
    Weight is float(Exact).

%!  exception_to(?Rule, ?General) is nondet.
%
%   Rule lies directly below General in the lattice and has another action.

exception_to(Rule, General) :-
    current_kb(kb(_, _, Rules, _)),
    lattice_edges(Rules, Edges),
    maplist(shown, Rules, Shown),
    member(edge(From, To, exception), Edges),
    nth0(From, Shown, General),
    nth0(To, Shown, Rule).

%!  what_changes(+State, -Changes, ?Action) is nondet.
%
%   Changes is a smallest list of new values that leads to Action or, if
%   that is unbound, to any action other than the present ones.

what_changes(Given, Changes, Named) :-
    current_kb(KB),
    checked_action(Named, Action),
    checked_state(KB, Given, State),
    smallest_change(KB, State, Action, Changes, Actions),
    member(Action, Actions).

%!  taken_in(?Action, +Conditions, -State) is nondet.
%
%   Action is inferred in State, which meets Conditions and has known values.

taken_in(Named, Given, State) :-
    current_kb(KB),
    checked_action(Named, Action),
    checked_conditions(KB, Given, Conditions),
    state_taking(KB, Conditions, Action, State).

%!  ever(+Action, +Conditions, -Verdict) is det.
%
%   Verdict is taken(State), unseen(State) or never(Proof); see verdict/4.

ever(Named, Given, Verdict) :-
    must_be(atomic, Named),
    current_kb(KB),
    checked_action(Named, Action),
    checked_conditions(KB, Given, Conditions),
    verdict(KB, Conditions, Action, Found),
    (   Found = never(Steps)
    ->  maplist(shown_reason, Steps, Proof),
        Verdict = never(Proof)
    ;   Verdict = Found
    ).

%!  never_fires(-Rule) is nondet.
%
%   Rule fires in no state of known values.

never_fires(Rule) :-
    current_kb(KB),
    idle_rules(KB, Idle),
    member(Found, Idle),
    shown(Found, Rule).

% State is Given with its unbound values bound and its text as KB has it.
checked_state(KB, Given, State) :-
    (   is_list(Given),
        maplist(subsumes_term(_=_), Given),
        maplist(arg(1), Given, Names),
        is_set(Names)
    ->  checked_conditions(KB, Given, State)
    ;   throw(error(qlearn(not_a_state(Given)), _))
    ).

checked_conditions(kb(Sensors, _, Rules, About), Given, Conditions) :-
    must_be(list, Given),
    (   ground(Given)
    ->  true
    ;   state_space(Sensors, Rules, [], Space)
    ),
    foldl(checked_condition(Sensors, About, Space), Given, Conditions, []).

checked_condition(Sensors, About, Space, Given, Conditions, Rest) :-
    (   nonvar(Given),
        condition(Given, Name, Test),
        atomic(Name),
        (   Test = is(Value)
        ->  \+ compound(Value)
        ;   forall(test_constant(Test, Bound), number(Bound))
        )
    ->  true
    ;   throw(error(qlearn(not_a_condition(Given)), _))
    ),
    (   member(sensor(Sensor, Domain), Sensors),
        same_text(Name, Sensor)
    ->  own_test(Test, Space, Sensor, Domain, Own),
        condition(Condition, Sensor, Own),
        Conditions = [Condition|Rest]
    ;   memberchk(open=true, About)
    ->  Conditions = Rest
    ;   maplist(arg(1), Sensors, Names),
        throw(error(qlearn(unknown_sensor(Name, Names)), _))
    ).

own_test(range(Low, High), _, _, _, range(Low, High)).
own_test(is(Given), Space, Sensor, Domain, is(Value)) :-
    (   var(Given)
    ->  known_value(Space, Sensor, Given),
        Value = Given
    ;   Domain = values(Known)
    ->  own_spelling(Given, Known, Value)
    ;   own_spelling(Given, [], Value)
    ).

% Text is an atom, but "true" and "false" are strings, to tell them from booleans.
own_spelling(Given, Known, Value) :-
    (   memberchk(Given, Known)
    ->  Value = Given
    ;   member(Value, Known),
        same_text(Given, Value)
    ->  true
    ;   string(Given),
        \+ memberchk(Given, ["true", "false"])
    ->  atom_string(Value, Given)
    ;   Value = Given
    ).

same_text(One, Other) :-
    \+ number(One), \+ number(Other),
    atom_string(One, Text),
    atom_string(Other, Text).

checked_action(Named, Action) :-
    findall(Known, kb_action(Known), Actions),
    (   var(Named)
    ->  Action = Named
    ;   own_spelling(Named, Actions, Action),
        memberchk(Action, Actions)
    ->  true
    ;   throw(error(qlearn(unknown_action(Named, Actions)), _))
    ).

:- multifile prolog:error_message//1.

prolog:error_message(qlearn(unknown_sensor(Name, Names))) -->
    [ 'Unknown sensor ~q. The sensors are ~q'-[Name, Names] ].
prolog:error_message(qlearn(unknown_action(Name, Names))) -->
    [ 'Unknown action ~q. The actions are ~q'-[Name, Names] ].
prolog:error_message(qlearn(not_a_state(Given))) -->
    [ 'A state is a list of Sensor=Value that names no sensor twice, not ~p'-[Given] ].
prolog:error_message(qlearn(not_a_condition(Given))) -->
    [ 'Expected Sensor=Value or a bound such as Sensor>=Number, not ~p. '-[Given],
      'Quote names that start with a capital'
    ].

%!  show_rules is det.
%
%   Prints the rules, level by level.

show_rules :-
    forall(kb_rule(Premise, Action, Weight), show_rule(Premise, Action, Weight)).

show_rule(Premise, Action, Weight) :-
    length(Premise, Level),
    Indent is 2 + 2 * Level,
    format('~t~*|~W -> ~q [~2f]~n',
           [Indent, Premise, [quoted(true), spacing(next_argument)], Action, Weight]).

%!  kb_help is det.
%
%   Prints a summary of the rules and some queries to try.

kb_help :-
    current_kb(kb(Sensors, Actions, Rules, _)),
    maplist(arg(1), Sensors, Names),
    length(Rules, Count),
    format('~d rules. Sensors: ~q. Actions: ~q.~n', [Count, Names, Actions]),
    forall(limit(12, kb_rule(Premise, Action, Weight)), show_rule(Premise, Action, Weight)),
    (   Count > 12
    ->  format('  ... show_rules. prints them all.~n')
    ;   true
    ),
    state_space(Sensors, Rules, [], Space),
    findall(Name=Value, (member(Name, Names), once(known_value(Space, Name, Value))), State),
    last(Actions, Some),
    format('Try:~n'),
    forall(member(Query-Arguments,
                  [ 'infer(~q, Action).'-[State],
                    'why(~q, Action, Rule).'-[State],
                    'why_not(~q, ~q, Reason).'-[State, Some],
                    'what_changes(~q, Changes, Action).'-[State],
                    'taken_in(~q, [], State).'-[Some],
                    'ever(~q, [], Verdict).'-[Some],
                    'exception_to(Rule, General).'-[],
                    'never_fires(Rule).'-[]
                  ]),
           format('  ?- ~@~n', [format(Query, Arguments)])).

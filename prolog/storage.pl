:- module(qlearn_storage,
          [ kb_text/2,
            read_kb/2,
            write_fact/1,
            check_kb/1
          ]).
:- use_module(conditions).
:- use_module(reasoning).

/** <module> The saved form of a knowledge base

A file is a format version, ground facts, `end_of_data.` and a copy of the
modules that answer queries. Reading takes the facts and never runs the code.
*/

format_version(1).

% These are copied into one namespace, so their private names must differ too.
query_modules([conditions, reasoning, subsumption, space, questions, shell]).

%!  kb_text(+KB, -Text) is det.

kb_text(KB, Text) :-
    with_output_to(string(Text), write_kb(KB)).

write_kb(kb(Sensors, Actions, Rules, About)) :-
    format_version(Version),
    format(':- encoding(utf8).~n'),
    format('% A qlearn knowledge base. Open it with swipl, then ask infer(State, Action).~n'),
    format('qlearn_format(~d).~n~n', [Version]),
    forall(member(Key=Value, About), write_fact(kb_about(Key, Value))),
    forall(member(sensor(Name, Domain), Sensors), write_fact(kb_sensor(Name, Domain))),
    forall(member(Action, Actions), write_fact(kb_action(Action))),
    format('~n% kb_entry(Premise, Action, Weight, Support)~n'),
    forall(member(rule(P, A, W, S), Rules), write_fact(kb_entry(P, A, W, S))),
    format('~nend_of_data.~n'),
    query_modules(Modules),
    forall(member(Module, Modules), (module_body(Module, Body), write(Body))),
    format('~n:- initialization((stream_property(user_input, tty(true)) -> kb_help ; true)).~n'),
    format('% End of the knowledge base.~n').

%!  write_fact(+Fact) is det.

write_fact(Fact) :-
    write_term(Fact, [ quoted(true), spacing(next_argument), fullstop(true), nl(true),
                       module(system)
                     ]).

% A module's source from its header comment on.
module_body(Name, Body) :-
    module_property(qlearn_storage, file(Here)),
    file_directory_name(Here, Folder),
    format(atom(File), '~w/~w.pl', [Folder, Name]),
    setup_call_cleanup(open(File, read, Stream), read_string(Stream, _, Source), close(Stream)),
    once(sub_string(Source, _, _, After, "/** <module>")),
    sub_string(Source, _, After, 0, Rest),
    string_concat("\n/*", Rest, Body).

%!  read_kb(+Stream, -KB) is det.
%
%   @error qlearn(bad_file(Line, Cause)) unless Stream holds whole, valid data.

read_kb(Stream, KB) :-
    read_facts(Stream, Facts),
    findall(sensor(Name, Domain), member(kb_sensor(Name, Domain), Facts), Sensors),
    findall(Action, member(kb_action(Action), Facts), Actions),
    findall(Key=Value, member(kb_about(Key, Value), Facts), About),
    findall(rule(P, A, W, S), member(kb_entry(P, A, W, S), Facts), Stored),
    ranked_rules(Stored, Rules),
    KB = kb(Sensors, Actions, Rules, About),
    check_kb(KB).

read_facts(Stream, Facts) :-
    catch(read_term(Stream, Fact, [term_position(Position), module(system)]),
          error(syntax_error(_), _),
          ( line_count(Stream, Near), refuse(Near, "syntax error") )),
    stream_position_data(line_count, Position, Line),
    (   Fact == end_of_data
    ->  Facts = []
    ;   Fact == end_of_file
    ->  refuse(Line, "the data has no end marker, so the file was cut short")
    ;   ground(Fact),
        valid_fact(Fact, Line)
    ->  Facts = [Fact|Rest],
        read_facts(Stream, Rest)
    ;   refuse(Line, "not a fact of a knowledge base")
    ).

refuse(Line, Cause) :-
    throw(error(qlearn(bad_file(Line, Cause)), _)).

valid_fact((:- encoding(utf8)), _).
valid_fact(qlearn_format(Version), Line) :-
    (   format_version(Version)
    ->  true
    ;   refuse(Line, "unknown format version")
    ).
valid_fact(kb_about(Key, Value), _) :-
    atom(Key),
    value(Value).
valid_fact(kb_sensor(Name, Domain), _) :-
    text(Name),
    domain(Domain).
valid_fact(kb_action(Action), _) :-
    value(Action).
valid_fact(kb_entry(Premise, Action, Weight, Support), _) :-
    is_list(Premise),
    maplist(valid_condition, Premise),
    value(Action),
    rational(Weight),
    abs(Weight) < 10^300,
    integer(Support),
    Support >= 0.

text(Text) :- atom(Text), \+ memberchk(Text, [true, false]).
text("true").
text("false").

value(Value) :- atom(Value), !.
value(Value) :- text(Value), !.
value(Value) :- finite(Value).

finite(Number) :- integer(Number), !, abs(Number) < 10^300.
finite(Number) :- float(Number), float_class(Number, Class), \+ memberchk(Class, [nan, infinite]).

domain(any).
domain(values([Value|Values])) :- is_list(Values), maplist(value, [Value|Values]).
domain(integers(Min, Max)) :- maplist(finite, [Min, Max]), Min =< Max.
domain(reals(Min, Max)) :- maplist(finite, [Min, Max]), Min =< Max.

valid_condition(Condition) :-
    condition(Condition, Sensor, Test),
    text(Sensor),
    (   Test = is(Value)
    ->  value(Value)
    ;   forall(test_constant(Test, Bound), finite(Bound))
    ).

%!  check_kb(+KB) is det.
%
%   @error qlearn(inconsistent(Cause)) if the parts of KB do not fit together.

check_kb(KB) :-
    (   flaw(KB, Format, Arguments)
    ->  format(string(Cause), Format, Arguments),
        throw(error(qlearn(inconsistent(Cause)), _))
    ;   true
    ).

flaw(kb(_, _, [], _), "there are no rules", []).
flaw(kb(Sensors, _, _, _), "the sensor ~q is declared twice", [Name]) :-
    maplist(arg(1), Sensors, Names),
    repeated(Names, Name).
flaw(kb(_, Actions, _, _), "the action ~q is declared twice", [Action]) :-
    repeated(Actions, Action).
flaw(kb(Sensors, Actions, Rules, _), Format, [Culprit]) :-
    member(rule(Premise, Action, _, _), Rules),
    findall(Name, (member(C, Premise), condition(C, Name, _)), Names),
    (   \+ memberchk(Action, Actions),
        Format-Culprit = "a rule has the undeclared action ~q"-Action
    ;   member(Culprit, Names),
        \+ memberchk(sensor(Culprit, _), Sensors),
        Format = "a rule reads the undeclared sensor ~q"
    ;   repeated(Names, Culprit),
        Format = "a rule has two conditions on ~q"
    ).

repeated(List, Item) :-
    msort(List, Sorted),
    nextto(Item, Item, Sorted).

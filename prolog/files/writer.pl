:- module(qlearn_writer,
          [ kb_text/2,
            write_fact/1
          ]).
:- use_module('../core/background').

/** <module> Saving a knowledge base

A saved file is a module, named after the file. It has the format version, ground
facts, `end_of_data.` and a copy of the modules that answer queries.
*/

%!  kb_text(+KB, -Text) is det.

kb_text(KB, Text) :-
    with_output_to(string(Text), write_kb(KB)).

write_kb(kb(Sensors, Actions, Rules, About)) :-
    format(':- encoding(utf8).~n'),
    format('% A qlearn knowledge base. Open it with swipl, then ask infer(State, Action).~n'),
    write_declaration(kb(Sensors, Actions, Rules, About)),
    format('qlearn_format(2).~n~n'),
    about_lines(About, Said, Lines),
    forall(member(Key=Value, Said), write_fact(kb_about(Key, Value))),
    forall(member(Line, Lines), write_fact(kb_background(Line))),
    forall(member(sensor(Name, Type, Domain), Sensors), write_fact(kb_sensor(Name, Type, Domain))),
    forall(member(Action, Actions), write_fact(kb_action(Action))),
    format('~n% kb_entry(Premise, Action, Weight, Support)~n'),
    forall(member(rule(P, A, W, S), Rules), write_fact(kb_entry(P, A, W, S))),
    format('~nend_of_data.~n'),
    forall(query_module(Module), (module_body(Module, Body), write(Body))),
    format('~n% Only a person who has opened this very file is greeted.~n'),
    portray_clause((:- initialization(( prolog_load_context(source, File),
                                        current_prolog_flag(associated_file, File),
                                        stream_property(user_input, tty(true))
                                      ->  kb_help
                                      ;   true
                                      ), now))),
    format('% End of the knowledge base.~n').

% Where a library or another file has the file's name, the module takes one from its content.
write_declaration(KB) :-
    findall(Export,
            (member(Module, [queries, help, current]), module_export(shell/Module, Export)),
            Exports),
    variant_sha1(KB, Hash),
    sub_atom(Hash, 0, 12, _, Short),
    atom_concat(kb_, Short, Spare),
    Taken = ( prolog_load_context(source, File),
              file_base_name(File, Base),
              file_name_extension(Name, _, Base),
              (   exists_source(library(Name))
              ;   current_module(Name), \+ module_property(Name, file(File)),
                  ( module_property(Name, file(_)) ; memberchk(Name, [user, system, prolog]) )
              )
            ),
    maplist(portray_clause,
            [ (:- if(Taken)), (:- module(Spare, Exports)),
              (:- else), (:- module(_, Exports)), (:- endif)
            ]).

% These are copied into one module, so their private names must differ too.
query_module(core/Name) :-
    member(Name, [ bitsets, letters, values, relations, conditions, types, rank, reasoning,
                   rounding, cells, background, knowledge_base, tally
                 ]).
query_module(core/background/Name) :-
    member(Name, [meter, arithmetic, primitives, prelude, interpreter, purity, source, dependence]).
query_module(questions/Name) :-
    member(Name, [ lattice, objections, rule_index, stretches, distance, axis, doubt, space, slots,
                   sampling, inequalities, roundoff, linear, labelling, numbering, solving, nearest,
                   ties, boxes, listing, escape, regions, verdict, states, counterfactual, rivals
                 ]).
query_module(shell/Name) :-
    member(Name, [current, arguments, queries, help]).

%!  write_fact(+Fact) is det.

write_fact(Fact) :-
    write_term(Fact, [ quoted(true), spacing(next_argument), fullstop(true), nl(true),
                       module(system)
                     ]).

module_export(Module, Export) :-
    module_source(Module, Source),
    term_string((:- module(_, Exports)), Source),
    member(Export, Exports),
    Export \== current_kb/1.

% A module's source from its header comment on.
module_body(Module, Body) :-
    module_source(Module, Source),
    once(sub_string(Source, _, _, After, "/** <module>")),
    sub_string(Source, _, After, 0, Rest),
    string_concat("\n/*", Rest, Body).

module_source(Folder/Name, Source) :-
    module_property(qlearn_writer, file(Here)),
    file_directory_name(Here, Files),
    format(atom(File), '~w/../~w/~w.pl', [Files, Folder, Name]),
    setup_call_cleanup(open(File, read, Stream), read_string(Stream, _, Source), close(Stream)).

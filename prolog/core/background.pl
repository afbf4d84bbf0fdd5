:- module(qlearn_background,
          [ background_sensors/2,
            about_lines/3,
            about_definitions/2,
            definitions_read/2,
            derived_value/3,
            derived_state/3,
            kb_state/3
          ]).
:- use_module(conditions).
:- use_module(letters).
:- use_module(purity).
:- use_module(values).

/** <module> Background knowledge: sensors that the user defines

The clauses of derived(Name, State, Value) add sensors. A knowledge base keeps
their source text, as background=Text among what is said about it. The text is
read as data, checked by purity.pl, and only then put into a module of its own.

A _definition_ is defined(Sensor, Module, Name): the rules call it Sensor, and
the clauses in Module call it Name.
*/

:- dynamic background_loaded/3.     % Text, Module, Names

%!  background_sensors(+Text, -Names) is det.
%
%   Names are the sensors that the source Text defines.
%
%   @error qlearn(bad_background(Cause)), which names the line.

background_sensors(Text, Names) :-
    background_module(Text, _, Names).

%!  about_lines(?About, ?Others, ?Lines) is det.
%
%   About is Others and, if there are any Lines, the background that they make up.

about_lines(About, Others, Lines) :-
    (   nonvar(About)
    ->  selectchk(background=Text, About, Others)
    ;   Lines \== [],
        About = [background=Text|Others]
    ), !,
    atomic_list_concat(Lines, '\n', Text).
about_lines(About, About, []).

%!  about_definitions(+About, -Definitions) is det.

about_definitions(About, Definitions) :-
    (   memberchk(background=Text, About)
    ->  background_module(Text, Module, Names),
        findall(defined(Name, Module, Name), member(Name, Names), Definitions)
    ;   Definitions = []
    ).

%!  definitions_read(+KB, -Definitions) is det.
%
%   Definitions are those that some rule depends on.

definitions_read(kb(_, _, Rules, About), Definitions) :-
    about_definitions(About, All),
    include(read_by_some(Rules), All, Definitions).

read_by_some(Rules, defined(Name, _, _)) :-
    rule_operand(Rules, Name), !.

%!  kb_state(+KB, +Given, -State) is det.
%
%   State is Given, with the values that KB's background derives from it.

kb_state(KB, Given, State) :-
    definitions_read(KB, Definitions),
    derived_state(Definitions, Given, State).

%!  derived_state(+Definitions, +Given, -State) is det.

derived_state(Definitions, Given, State) :-
    findall(Sensor=Value,
            ( member(Definition, Definitions),
              arg(1, Definition, Sensor),
              derived_value(Definition, Given, Value)
            ),
            Derived),
    append(Given, Derived, State).

%!  derived_value(+Definition, +Given, -Value) is semidet.
%
%   Value is the first answer of the user's clauses. Fails if they do.
%
%   @error qlearn(bad_background(Cause)) if they raise an error or do not end.

derived_value(defined(_, Module, Name), Given, Value) :-
    catch(call_with_inference_limit(Module:derived(Name, Given, Found), 100_000, Ending),
          error(Error, _),
          refuse_background("~q raised ~W in the state ~q",
                            [Name, Error, [quoted(true), max_depth(6)], Given])), !,
    (   Ending == inference_limit_exceeded
    ->  refuse_background("~q passed the limit of 100,000 inferences in the state ~q",
                          [Name, Given])
    ;   ground(Found),
        text_value(Found, Value),
        is_value(Value)
    ->  true
    ;   refuse_background("~q must be a number, an atom or a date, but is ~W in the state ~q",
                          [Name, Found, [quoted(true), max_depth(6)], Given])
    ).

background_module(Text, Module, Names) :-
    background_loaded(Text, Module, Names), !.
background_module(Text, Module, Names) :-
    background_terms(Text, Terms),
    maplist(located(as_clause), Terms, Given),
    findall(Name/Arity, (member(_-(Head :- _), Given), functor(Head, Name, Arity)), Indicators),
    sort(Indicators, Defined),
    maplist(located(pure_clause(Defined)), Given, Clauses),
    findall(Line-Name, member(Line-(derived(Name, _, _) :- _), Clauses), Heads),
    maplist(located(derived_name), Heads, Named),
    pairs_values(Named, Repeating),
    list_to_set(Repeating, Names),
    (   Names == []
    ->  refuse_background("there is no clause for derived(Name, State, Value)", [])
    ;   gensym(qlearn_user_background_, Module),
        set_module(Module:base(system)),
        forall(member(_-Clause, Clauses), assertz(Module:Clause)),
        without_locale(Module, Defined),
        load_libraries,
        assertz(background_loaded(Text, Module, Names))
    ).

% Prolog's own changes of case depend on the locale.
without_locale(Module, Defined) :-
    context_module(Here),
    forall(( member(Name-Own, [downcase_atom-lower_case, upcase_atom-upper_case]),
             \+ memberchk(Name/2, Defined),
             Head =.. [Name, Text, Atom]
           ),
           ( redefine_system_predicate(Module:Head),
             assertz(Module:(Head :- call(Here:Own, Text, Atom)))
           )).

% Loading a library on first use would count against the limit on inferences.
load_libraries :-
    forall(member(Library, [lists, apply, pairs, error, dif]), use_module(library(Library), [])).

located(Goal, Line-Term0, Line-Term) :-
    catch(call(Goal, Term0, Term),
          impure(Format, Arguments),
          ( format(string(Cause), Format, Arguments),
            refuse_background("line ~d: ~w", [Line, Cause])
          )).

as_clause(Term, (Head :- Body)) :-
    ( subsumes_term((_ :- _), Term) -> Term = (Head :- Body) ; Head-Body = Term-true ),
    (   \+ callable(Head)
    ->  throw(impure("this is not a clause", []))
    ;   ( Head = (:- _) ; Head = (?- _) )
    ->  throw(impure("directives are not allowed", []))
    ;   true
    ).

derived_name(Name, Name) :-
    (   atom(Name), value_text(Name, Name)
    ->  true
    ;   throw(impure("the first argument of derived/3 must be the new sensor's name", []))
    ).

% Prolog's reader recurses on the C stack, so it gets one that no text of this length can fill.
background_terms(Text, Terms) :-
    atom_length(Text, Length),
    (   Length > 200_000
    ->  refuse_background("it is longer than 200,000 characters", [])
    ;   Bytes is 4_000_000 + 2000 * Length,
        thread_create(( open_string(Text, Stream), read_located(Stream, Read), throw(read(Read)) ),
                      Reader, [c_stack(Bytes)]),
        thread_join(Reader, exception(Outcome)),
        ( Outcome = read(Terms) -> true ; throw(Outcome) )
    ).

read_located(Stream, Terms) :-
    catch(read_term(Stream, Term, [term_position(Start), module(system), quasi_quotations(_)]),
          error(syntax_error(What), Where),
          ( ( Where = stream(_, Near, _, _) -> true ; line_count(Stream, Near) ),
            refuse_background("line ~d: syntax error (~w)", [Near, What])
          )),
    stream_position_data(line_count, Start, Line),
    (   Term == end_of_file
    ->  Terms = []
    ;   nested_beyond(200, Term)
    ->  refuse_background("line ~d: nested more than 200 deep", [Line])
    ;   Terms = [Line-Term|Rest],
        read_located(Stream, Rest)
    ).

nested_beyond(Depth, Term) :-
    compound(Term),
    (   Depth =:= 0
    ->  true
    ;   Less is Depth - 1,
        ( is_list(Term) -> member(Part, Term) ; arg(_, Term, Part) ),
        nested_beyond(Less, Part)
    ).

refuse_background(Format, Arguments) :-
    format(string(Cause), Format, Arguments),
    throw(error(qlearn(bad_background(Cause)), _)).

:- multifile prolog:error_message//1.

prolog:error_message(qlearn(bad_background(Cause))) -->
    [ 'Background knowledge: ~w'-[Cause] ].

:- module(qlearn_requests,
          [ request/2
          ]).
:- use_module('../bitsets').
:- use_module('../progress').
:- use_module('../reasoning').
:- use_module(index).
:- autoload('../extraction', [facts_table/3, table_kb/3]).
:- autoload('../questions').
:- autoload('../revision', [changed_state/5, revise_kb/4]).
:- autoload('../storage', [check_kb/1, kb_text/2, read_kb/2, write_fact/1]).
:- autoload('../subsumption', [lattice_edges/2]).
:- autoload('../space', [known_value/3, state_space/4]).
:- autoload('../table', [action_sets/3, rule_covers/4, wrong_states/3]).

/** <module> What Python may ask

A knowledge base is held here under a number for as long as Python has it.
Rules go back as their positions in it, counted from 0.
*/

:- dynamic held/2.

%!  request(+Goal, -Result) is semidet.

request(hold(Id, KB), done) :-
    retractall(held(Id, _)),
    assertz(held(Id, KB)).
request(release(Ids), done) :-
    forall(member(Id, Ids), (retractall(held(Id, _)), forget_index(Id))).
request(progress(Job), [Stage, Share]) :-
    job_progress(Job, Stage, Share).
request(extract(Table, Options), [KB, set(Wrong)]) :-
    table_kb(Table, Options, KB),
    (   KB = kb(_, _, Rules, About),
        \+ memberchk(wrong=0, About)
    ->  wrong_states(Table, Rules, Wrong)
    ;   Wrong = 0
    ).
request(extract_facts(Facts, Options), Result) :-
    facts_table(Facts, Options, Table),
    request(extract(Table, Options), Result).
request(facts_text(Facts), Text) :-
    with_output_to(string(Text), maplist(write_fact, Facts)).
request(read(Text), KB) :-
    setup_call_cleanup(open_string(Text, Stream), read_kb(Stream, KB), close(Stream)).
request(checked(kb(Sensors, Actions, Given, About)), KB) :-
    ranked_rules(Given, Rules),
    KB = kb(Sensors, Actions, Rules, About),
    check_kb(KB).
request(ask(Id, Question), Answer) :-
    held(Id, KB),
    answer(Question, Id, KB, Answer).

answer(index(Cells), Id, kb(_, Actions, Rules, _), done) :-
    index_rules(Id, Rules, Actions, Cells).
answer(text, _, KB, Text) :-
    kb_text(KB, Text).
answer(decide(States), _, kb(_, _, Rules, _), Decisions) :-
    positions(Rules, Book),
    findall([Won, Lost],
            ( member(State, States),
              decide(Rules, State, Winners, Overridden),
              maplist(numbered(Book), [Winners, Overridden], [Won, Lost])
            ),
            Decisions).
answer(action_sets(Size, Columns), _, kb(_, _, Rules, _), Answers) :-
    full_set(Size, All),
    rule_covers(Columns, All, Rules, Covered),
    action_sets(Covered, All, Sets),
    findall([Action, set(Set)], member(Action-Set, Sets), Answers).
answer(edges, _, kb(_, _, Rules, _), Edges) :-
    lattice_edges(Rules, Edges).
answer(known_values, _, kb(Sensors, _, Rules, _), Lists) :-
    state_space(Sensors, Rules, [], Space),
    findall(Values,
            (member(sensor(Name, _), Sensors), findall(V, known_value(Space, Name, V), Values)),
            Lists).
answer(objections(State, Action), _, KB, Numbered) :-
    objections(KB, State, Action, Objections),
    by_position(KB, Objections, Numbered).
answer(smallest_change(State, Targets), _, KB, [Changes, Actions]) :-
    ignore(Targets = [Action]),
    smallest_change(KB, State, Action, Changes, Actions).
answer(states_taking(Conditions, Action, Most), _, KB, States) :-
    findall(State, limit(Most, state_taking(KB, Conditions, Action, State)), States).
answer(verdict(Conditions, Action), _, KB, Numbered) :-
    verdict(KB, Conditions, Action, Verdict),
    by_position(KB, Verdict, Numbered).
answer(firing_states(Most), _, KB, Numbered) :-
    findall([Rule, States], firing_states(KB, Most, Rule, States), Found),
    by_position(KB, Found, Numbered).
answer(revise(Pairs), _, KB0, KB) :-
    foldl(revise_pair, Pairs, KB0, KB).
answer(changed_states(Other, Most), _, Old, Changes) :-
    held(Other, New),
    findall([State, Before, After],
            limit(Most, changed_state(Old, New, State, Before, After)),
            Changes).

revise_pair([State, Action], KB0, KB) :-
    revise_kb(State, Action, KB0, KB).

positions(Rules, Book) :-
    findall(Rule-Index, nth0(Index, Rules, Rule), Pairs),
    sort(1, @<, Pairs, Distinct),
    ord_list_to_assoc(Distinct, Book).

by_position(kb(_, _, Rules, _), Term, Numbered) :-
    positions(Rules, Book),
    numbered(Book, Term, Numbered).

numbered(Book, Term, Numbered) :-
    (   Term = rule(_, _, _, _)
    ->  get_assoc(Term, Book, Numbered)
    ;   compound(Term)
    ->  compound_name_arguments(Term, Name, Arguments),
        maplist(numbered(Book), Arguments, Mapped),
        compound_name_arguments(Numbered, Name, Mapped)
    ;   Numbered = Term
    ).

:- module(sandbox_probe,
          [ run_programs/2,
            compare_goals/1
          ]).
:- use_module('../../prolog/core/background/interpreter').
:- use_module('../../prolog/core/background/meter').

/** <module> Runs the clauses of test_sandbox.py, by the interpreter and by Prolog itself

The interpreter gets them unchecked, since its safety must not rest on the check.
*/

% canary/0 to canary/9 stand for every predicate that is not listed. Each module can see them.
:- forall(( between(0, 9, Arity), functor(Head, canary, Arity) ),
          assertz(system:(Head :- flag(canaries, _, 1), throw(canary)))).

%!  run_programs(+File, +Goal) is det.
%
%   File has a list of clauses for each program. Prints a line for each: whether the
%   interpreter met a canary, whether Prolog did, and whether their answers differ.

run_programs(File, Goal) :-
    read_file_to_terms(File, Programs, []),
    forall(member(Clauses, Programs),
           ( watched(interpreted(Clauses, Goal), Ours, OurAnswers),
             (   OurAnswers == endless
             ->  Theirs-TheirAnswers = 0-endless
             ;   watched(consulted(Clauses, Goal), Theirs, TheirAnswers)
             ),
             agreement(OurAnswers, TheirAnswers, Agreement),
             format("~w ~w ~w~n", [Ours, Theirs, Agreement])
           )).

%!  compare_goals(+File) is det.
%
%   Prints each goal in File that the interpreter and Prolog answer differently.

compare_goals(File) :-
    read_file_to_terms(File, Goals, []),
    forall(( member(Goal, Goals),
             watched(interpreted([], Goal), _, Ours),
             watched(consulted([], Goal), _, Theirs),
             Ours \=@= Theirs
           ),
           format("~q: ~q, not ~q~n", [Goal, Ours, Theirs])).

watched(Run, Met, Answers) :-
    flag(canaries, _, 0),
    catch(call(Run, Answers), Ball,
          ( Ball = past_limit(_) -> Answers = endless ; Answers = error )),
    flag(canaries, Met, 0).

agreement(Ours, Theirs, Agreement) :-
    (   \+ is_list(Ours)
    ->  Agreement = stopped
    ;   ( Ours =@= Theirs -> Agreement = same ; Agreement = differ )
    ).

interpreted(Clauses, Goal, Answers) :-
    gensym(program_, Program),
    store_program(Program, Clauses),
    start_meter,
    nb_getval(qlearn_meter, Meter),
    setarg(1, Meter, 500),
    first_answers(Goal, solve_goal(Program, Goal), Answers).

consulted(Clauses, Goal, Answers) :-
    gensym(program_, Module),
    forall(member(Clause, Clauses), catch(assertz(Module:Clause), _, true)),
    call_with_inference_limit(first_answers(Goal, Module:Goal, Answers), 100_000, Ending),
    Ending \== inference_limit_exceeded, !.
consulted(_, _, endless).

first_answers(Goal, Run, Answers) :-
    findall(Plain, (limit(5, Run), copy_term_nat(Goal, Plain)), Answers).

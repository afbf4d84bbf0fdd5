:- module(qlearn_server,
          [ serve/4
          ]).
:- use_module('../core/bitsets').
:- use_module('../core/progress').
:- use_module(wire).
:- use_module(requests).
:- autoload('../verifying/closed_loop', [closed_loop_verdict/3]).

/** <module> The one door through which Python calls

A request stops a job, has a closed loop verified, or is one of requests.pl.
No failure or exception leaves serve/4; the reply is ok(Result), `none` or
raised(Error).
*/

:- dynamic running/2.       % Job, Thread

%!  serve(+Job, +Request, +Blobs, -Reply) is det.
%
%   A Job other than 0 can be stopped and watched from another engine.

serve(Job, Request, Blobs, Reply) :-
    allow_large_sets,
    catch(( setup_call_cleanup(enrol(Job), respond(Request, Blobs, Result), resign(Job))
          ->  reply_text(ok(Result), Reply)
          ;   reply_text(none, Reply)
          ),
          Error,
          ( described(Error, Description),
            reply_text(raised(Description), Reply)
          )).

enrol(0) :- !.
enrol(Job) :-
    set_prolog_flag(stack_limit, 4_000_000_000),
    thread_self(Thread),
    b_setval(qlearn_job, Job),
    assertz(running(Job, Thread)).

resign(0) :- !.
resign(Job) :-
    with_mutex(qlearn_jobs, retractall(running(Job, _))),
    forget_progress(Job).

respond(Request, Blobs, Result) :-
    read_request(Request, Blobs, Goal),
    (   Goal = stop(Job)
    ->  with_mutex(qlearn_jobs,
                   forall(running(Job, Thread), thread_signal(Thread, throw(stopped))))
    ;   Goal = verify(Loop, Demands)
    ->  closed_loop_verdict(Loop, Demands, Result)
    ;   request(Goal, Result)
    ).

described(error(qlearn(Known), _), Known) :- !.
described(error(resource_error(_), _), out_of_memory) :- !.
described(Error, unexpected(Text)) :-
    format(string(Text), '~W', [Error, [quoted(true), max_depth(8)]]).

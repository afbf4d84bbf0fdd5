:- module(qlearn_progress,
          [ report_progress/2,
            job_progress/3,
            forget_progress/1
          ]).

/** <module> How far a long job has come

A thread that has the global variable `qlearn_job` leaves its progress here
for other threads to read.
*/

:- dynamic progress/3.

%!  report_progress(+Stage, +Share) is det.

report_progress(Stage, Share) :-
    (   nb_current(qlearn_job, Job)
    ->  Done is float(Share),
        forget_progress(Job),
        assertz(progress(Job, Stage, Done))
    ;   true
    ).

%!  job_progress(+Job, -Stage, -Share) is semidet.

job_progress(Job, Stage, Share) :-
    progress(Job, Stage, Share), !.

%!  forget_progress(+Job) is det.

forget_progress(Job) :-
    retractall(progress(Job, _, _)).

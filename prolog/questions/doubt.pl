:- module(qlearn_doubt,
          [ no_notes/1,
            note/2,
            noted/2,
            doubt_aside/3,
            free_of_doubt/2,
            within_limit/3,
            on_the_clock/2,
            time_left/1
          ]).

/** <module> What a search has left out

Failure proves that there is no state only if the search passed over none. So a
space carries two notes, which outlast backtracking:

  - `doubt`: some states were neither found nor ruled out;
  - `abridged`: some states were found, and a few of them stand for the rest.

It also counts the runs of background knowledge, and the seconds that they have taken.
*/

%!  no_notes(-Notes) is det.

no_notes(Notes) :-
    duplicate_term(notes(false, false, 0, 0), Notes).

note_place(doubt, 1).
note_place(abridged, 2).

set_note(space(_, _, _, ties(_, _, _, Notes)), Note, Truth) :-
    note_place(Note, Place),
    nb_setarg(Place, Notes, Truth).

%!  note(+Space, +Note) is det.

note(Space, Note) :-
    set_note(Space, Note, true).

%!  noted(+Space, ?Note) is nondet.

noted(space(_, _, _, ties(_, _, _, Notes)), Note) :-
    note_place(Note, Place),
    arg(Place, Notes, true).

%!  doubt_aside(+Space, :Goal, -Outcome) is det.
%
%   Calls Goal once, and keeps its doubt out of Space. Outcome is `found` if it
%   succeeds, `none` if it fails for certain, and else `unknown`.

:- meta_predicate doubt_aside(+, 0, -).

doubt_aside(Space, Goal, Outcome) :-
    ( noted(Space, doubt) -> Before = true ; Before = false ),
    set_note(Space, doubt, false),
    (   call(Goal)
    ->  Ending = found
    ;   noted(Space, doubt)
    ->  Ending = unknown
    ;   Ending = none
    ),
    set_note(Space, doubt, Before),
    Outcome = Ending.

%!  free_of_doubt(+Space, :Goal) is semidet.
%
%   Goal succeeds, and gives no cause for doubt.

:- meta_predicate free_of_doubt(+, 0).

free_of_doubt(Space, Goal) :-
    doubt_aside(Space, (once(Goal), \+ noted(Space, doubt)), found).

%!  within_limit(+Space, +Inferences, :Goal) is nondet.
%
%   As call/1, but a search that takes more Inferences fails, in doubt.

:- meta_predicate within_limit(+, +, 0).

within_limit(Space, Inferences, Goal) :-
    call_with_inference_limit(Goal, Inferences, Ending),
    ( Ending == inference_limit_exceeded -> note(Space, doubt), fail ; true ).

%!  time_left(+Space) is semidet.
%
%   Fails, in doubt, once background knowledge has had its time in a question: a second, and a
%   millisecond for each run, up to five seconds. So a costly file is given up early.
%   Inferences are no measure of that, since one of them may work on huge numbers.

time_left(Space) :-
    Space = space(_, _, _, ties(_, _, _, notes(_, _, Seconds, Runs))),
    ( Seconds < min(5, 1 + Runs / 1000) -> true ; note(Space, doubt), fail ).

%!  on_the_clock(+Space, :Goal) is semidet.
%
%   Runs background knowledge as once/1 would, if there is time left.

:- meta_predicate on_the_clock(+, 0).

on_the_clock(Space, Goal) :-
    time_left(Space),
    statistics(cputime, Start),
    ( call(Goal) -> Succeeded = true ; Succeeded = false ),
    statistics(cputime, End),
    Space = space(_, _, _, ties(_, _, _, Notes)),
    Notes = notes(_, _, Seconds0, Runs0),
    Seconds is Seconds0 + End - Start,
    Runs is Runs0 + 1,
    nb_setarg(3, Notes, Seconds),
    nb_setarg(4, Notes, Runs),
    Succeeded == true.

:- module(qlearn_meter,
          [ start_meter/0,
            count_inference/0,
            spend_bytes/1,
            spend_on_copy/1,
            spend_on_sorting/1
          ]).
:- autoload(library(terms), [term_size/2]).
:- set_prolog_flag(optimise, true).

/** <module> The inferences, time and memory that background knowledge may use

No single inference may take more than one pass over the memory in use. So
whatever could do more, or keeps memory outside Prolog's stacks, is paid for in
bytes beforehand. Between inferences, the clock and the stacks are looked at.

Each predicate throws past_limit(Limit), where Limit is `inferences`, `time` or
`memory`.
*/

%!  start_meter is det.
%
%   Starts to count afresh. The meter is meter(Inferences, Bytes, NextLook,
%   Clock, Stacks): what is left of the two budgets, when to look next, the CPU
%   time at the last look with the seconds that are left, and the stacks' size now.

start_meter :-
    get_time(Now),
    stacks_in_use(Stacks),
    NextLook is Now + 0.01,
    b_setval(qlearn_meter, meter(100_000, 64_000_000, NextLook, not_started, Stacks)).

%!  count_inference is det.
%
%   The wall clock is cheap to read, so it says when to look at the rest.

count_inference :-
    b_getval(qlearn_meter, Meter),
    Meter = meter(Inferences, _, NextLook, _, _),
    (   Inferences > 0
    ->  Left is Inferences - 1,
        nb_setarg(1, Meter, Left)
    ;   throw(past_limit(inferences))
    ),
    get_time(Now),
    (   Now < NextLook
    ->  true
    ;   Later is Now + 0.01,
        nb_setarg(3, Meter, Later),
        look_at_clock(Meter),
        look_at_stacks(Meter)
    ).

% One pause counts only in part, since it may be a collection of the caller's garbage.
look_at_clock(Meter) :-
    statistics(cputime, Now),
    (   arg(4, Meter, clock(Then, Seconds))
    ->  Left is Seconds - min(Now - Then, 0.2)
    ;   Left = 0.5
    ),
    (   Left > 0
    ->  nb_setarg(4, Meter, clock(Now, Left))
    ;   throw(past_limit(time))
    ).

look_at_stacks(meter(_, Bytes, _, _, AtStart)) :-
    stacks_in_use(Stacks),
    (   Stacks - AtStart =< Bytes
    ->  true
    ;   throw(past_limit(memory))
    ).

stacks_in_use(Bytes) :-
    statistics(globalused, Global),
    statistics(localused, Local),
    Bytes is Global + Local.

%!  spend_bytes(+Bytes) is det.

spend_bytes(Bytes) :-
    b_getval(qlearn_meter, Meter),
    arg(2, Meter, Budget),
    Left is Budget - max(Bytes, 0),
    (   Left >= 0
    ->  nb_setarg(2, Meter, Left)
    ;   throw(past_limit(memory))
    ).

%!  spend_on_copy(@Term) is det.
%
%   Pays for Term as an item of findall/3, which is copied out and back in.

spend_on_copy(Term) :-
    term_size(Term, Cells),
    Bytes is 2 * 8 * (Cells + 3),
    spend_bytes(Bytes).

%!  spend_on_sorting(@Term) is det.
%
%   Pays for all that a sort may have to compare: each letter, and a part that
%   occurs several times as often as it does.

spend_on_sorting(Term) :-
    spend_on_parts([Term]).

spend_on_parts([]).
spend_on_parts([Term|Terms]) :-
    (   compound(Term)
    ->  compound_name_arguments(Term, Text, Parts),
        append(Parts, Terms, Rest)
    ;   ( var(Term) -> Text = '' ; Text = Term ),
        Rest = Terms
    ),
    atom_length(Text, Letters),
    Bytes is 128 + 4 * Letters,
    spend_bytes(Bytes),
    spend_on_parts(Rest).

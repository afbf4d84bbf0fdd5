:- module(qlearn_work,
          [ new_meter/1,
            spend/3,
            spent/2
          ]).
:- use_module(records).
:- set_prolog_flag(optimise, true).

/** <module> The work meter

Effort is counted in work and never by the clock, so a search gives the same
rules on any machine. Backtracking does not turn the meter back.
*/

%!  new_meter(-Meter) is det.

new_meter(Meter) :-
    duplicate_term(meter(0), Meter).

%!  spend(+Search, +Rate, +Items) is det.
%
%   Counts an operation on so many Items, at the Rate Fixed-PerItem.

spend(Search, Fixed-PerItem, Items) :-
    fields(Search, search{meter:Meter}),
    arg(1, Meter, Spent0),
    Spent is Spent0 + Fixed + PerItem * Items,
    nb_setarg(1, Meter, Spent).

%!  spent(+Search, -Work) is det.

spent(Search, Work) :-
    fields(Search, search{meter:meter(Work)}).

:- module(qlearn_choice,
          [ best_point/3,
            past_the_best/2
          ]).
:- use_module(tuning).

/** <module> Which price to choose, by the errors on held-out rows

A point is point(Prices, Errors, Terms): the prices so far, the last one first;
the errors on all held-out rows; and the mean terms of a fold's rules. Points
are listed last first too, down to that of the top rule alone, which has no price.

A sample is sample(Rows, Copies): a case stands in about Copies of the Rows.
*/

%!  best_point(+Sample, +Points, -Best) is det.
%
%   The errors are noisy, so longer rules and an unusual price must each win
%   by a part of the standard error of the least.

best_point(sample(Rows, Copies), Points, Best) :-
    aggregate_all(min(Errors), member(point(_, Errors, _), Points), Least),
    Deviation is sqrt(Copies * Least * (Rows - Least) / Rows),
    reverse(Points, Simplest),
    map_list_to_pairs(score(Copies, Deviation), Simplest, Scored),
    keysort(Scored, [_-Best|_]).

score(Copies, Deviation, point(Prices, Errors, Terms), Score) :-
    tuned(size_pull, SizePull),
    tuned(usual_price, Usual-Pull),
    (   Prices = [Price|_]
    ->  Distance is abs(log(Price / (Usual * Copies)))
    ;   Distance = 0
    ),
    Score is Errors + Deviation * (SizePull * sqrt(Terms) + Pull * Distance).

%!  past_the_best(+Sample, +Points) is semidet.
%
%   The rules have grown far beyond the best so far.

past_the_best(Sample, Points) :-
    best_point(Sample, Points, point(_, _, Few)),
    Points = [point(_, _, Terms)|_],
    tuned(overshoot, Factor-Extra),
    Terms > Factor * Few + Extra.

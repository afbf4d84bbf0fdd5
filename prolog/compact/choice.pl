:- module(qlearn_choice,
          [ best_point/3,
            past_the_best/2
          ]).
:- use_module(tuning).

/** <module> Which price to choose, by the errors on held-out rows

A point is point(Prices, Errors, Terms): the prices so far, the last one first;
the errors on all held-out rows; and the mean terms of a fold's rules. Points
are listed last first too, down to that of the top rule alone, which has no price.

A sample is sample(Total, CaseWeight): the weight of all held-out rows, and that of
the rows that err together, which is 1 unless they have weights or come in groups.
*/

%!  best_point(+Sample, +Points, -Best) is det.
%
%   The errors are noisy, so longer rules and an unusual price must each win
%   by a part of the standard error of the least.

best_point(sample(Total, CaseWeight), Points, Best) :-
    aggregate_all(min(Errors), member(point(_, Errors, _), Points), Least),
    Deviation is sqrt(CaseWeight * Least * (Total - Least) / Total),
    reverse(Points, Simplest),
    map_list_to_pairs(score(CaseWeight, Deviation), Simplest, Scored),
    keysort(Scored, [_-Best|_]).

score(CaseWeight, Deviation, point(Prices, Errors, Terms), Score) :-
    tuned(size_pull, SizePull),
    tuned(usual_price, Usual-Pull),
    (   Prices = [Price|_]
    ->  Distance is abs(log(Price / (Usual * CaseWeight)))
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

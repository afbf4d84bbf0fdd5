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
%   The errors are noisy, so all points within one standard error of the least
%   are candidates. Among those, a short list and a usual price count too.

best_point(Sample, Points, Best) :-
    maplist(arg(2), Points, Errors),
    smoothed(Errors, Smooth),
    min_list(Smooth, Least),
    Sample = sample(Rows, Copies),
    Deviation is sqrt(Copies * Least * max(0, 1 - Least / Rows)),
    pairs_keys_values(Pairs, Smooth, Points),
    findall(Score-Point,
            ( member(Own-Point, Pairs),
              Own =< Least + Deviation,
              drawback(Sample, Deviation, Point, Drawback),
              Score is Own + Drawback
            ),
            Scored),
    reverse(Scored, Simplest),
    keysort(Simplest, [_-Best|_]).

drawback(sample(Rows, Copies), Deviation, point(Prices, _, Terms), Drawback) :-
    tuned(term_worth, Share),
    tuned(usual_price, Usual-Pull),
    (   Prices = [Price|_]
    ->  Distance is abs(log(Price / (Usual * Copies)))
    ;   tuned(no_price_distance, Distance)
    ),
    Drawback is Share * Rows * Terms + Pull * Deviation * Distance.

% Neighbours on the path differ much by chance, so each lends some weight to the next.
smoothed(Errors, Smooth) :-
    Errors = [First|_],
    last(Errors, Last),
    append([First|Errors], [Last], Padded),
    tuned(neighbour_weight, Weight),
    findall(Mean,
            ( append(_, [Before, Own, After|_], Padded),
              Mean is (Own + Weight * (Before + After)) / (1 + 2 * Weight)
            ),
            Smooth).

%!  past_the_best(+Sample, +Points) is semidet.
%
%   The rules have grown far beyond the best so far, over several prices.

past_the_best(Sample, Points) :-
    best_point(Sample, Points, Best),
    Best = point(_, _, Few),
    Points = [point(_, _, Terms)|_],
    tuned(overshoot, beyond(Steps, Factor, Extra)),
    once(nth0(Since, Points, Best)),
    Since >= Steps,
    Terms > Factor * Few + Extra.

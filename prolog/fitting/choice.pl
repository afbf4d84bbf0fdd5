:- module(qlearn_choice,
          [ path_prices/5,
            best_point/3,
            past_the_best/2
          ]).
:- use_module(settings).

/** <module> Which price to choose

There is a _usual_ price, at which a term gains more than chance would, and enough to matter.
Held-out rows are a noisy guide, so they move the choice away from it only by a clear gain.
That predicts better than to follow them, and other folds mostly give the same rules.

A point is point(Price, Grown-Size, Quality): the mean number of a fold's rules and terms before
and after any pruning, and all that quality.pl measures. Points are listed last first, down to
that of the top rule alone.

A _choice_ is choice(Objective, Usual, Classes, CaseWeight). The last is the weight of the rows
that err together, which is 1 unless they have weights or come in groups.
*/

%!  path_prices(+Loss, +Classes, +Objective-CaseWeight, -Choice, -Prices) is det.
%
%   Prices halve, for rows with that Loss under the top rule alone. With more Classes
%   less is enough to matter, as a term can only tell two apart.

path_prices(Loss, Classes, Objective-CaseWeight, Choice, Prices) :-
    Choice = choice(Objective, Usual, Classes, CaseWeight),
    once(setting(usual_price(Objective), Nats)),
    setting(least_worth, Share),
    setting(least_price, Least),
    Usual is Nats * max(CaseWeight, Share * Loss / Classes ** 2),
    findall(Price,
            ( between(-60, 60, Step),
              Price is Usual * 2.0 ** Step,
              Price >= CaseWeight * Least * Nats,
              Price < Loss / 4
            ),
            Rising),
    reverse(Rising, Prices).

%!  best_point(+Choice, +Points, -Best) is det.
%
%   Each step from the usual price must win by a margin. With many classes that is smaller, as
%   rules there often need more terms than the rows can prove. Each time that the rules grow by
%   some factor, they must gain enough to matter. They must also clearly beat the top rule alone.

best_point(Choice, Points, Best) :-
    Choice = choice(Objective, Usual, Classes, _),
    point_losses(Choice, Points, [Guessing-Top|Others], Deviation),
    setting(size_pull, Share),
    setting(step_margin, Part),
    once(setting(least_lead(Objective), Lead)),
    (   aggregate_all(min(Score, Loss-Point),
                      ( member(Loss-Point, Others),
                        Point = point(Price, _-Size, _),
                        Margin is Part * Deviation * abs(log(Price / Usual)) / log(max(2, Classes)),
                        Score is round(1024 * (Loss * Size ** Share + Margin))
                      ),
                      min(_, Least-Found)),
        Least < Guessing - Lead * Deviation
    ->  Best = Found
    ;   Best = Top
    ).

%!  past_the_best(+Choice, +Points) is semidet.
%
%   The usual price is reached, and the rules have grown far beyond some that do about as well.

past_the_best(Choice, Points) :-
    Choice = choice(_, Usual, _, _),
    Points = [point(Price, Size-_, _), _|_],
    Price =< Usual,
    point_losses(Choice, Points, Losses, Deviation),
    aggregate_all(min(Loss), member(Loss-_, Losses), Least),
    once(( member(Near-point(_, Few-_, _), Losses), Near =< Least + Deviation )),
    setting(overshoot, Factor-Extra),
    Size > Factor * Few + Extra.

% Losses has Loss-Point from the top rule on. Deviation is about the standard error of the least.
point_losses(choice(Objective, _, _, CaseWeight), Points, Losses, Deviation) :-
    reverse(Points, Simplest),
    Simplest = [point(_, _, quality(Guessing, _, _, _))|_],
    map_list_to_pairs(point_loss(Objective, Guessing), Simplest, Losses),
    aggregate_all(min(Loss), member(Loss-_, Losses), Least),
    Deviation is sqrt(CaseWeight * Least / 2).

% Held-out log loss hardly sees a weak signal, which the AUC does. That is scaled to count as
% errors do: the top rule alone has those of Guessing, and a perfect order has none.
point_loss(accuracy, _, point(_, _, quality(Errors, _, _, _)), Errors).
point_loss(log_loss, Guessing, point(_, _, quality(_, _, AUCs, _)), Loss) :-
    (   AUCs == []
    ->  Loss = Guessing
    ;   sum_list(AUCs, Sum),
        length(AUCs, Count),
        Loss is 2 * Guessing * (1 - Sum / Count)
    ).

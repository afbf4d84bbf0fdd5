:- module(qlearn_fitting_settings,
          [ setting/2
          ]).

/** <module> The constants of the search for rules that predict

They were chosen on noisy and many-class tables from KEEL, ISLP and R's packages, but on none
that benchmarks/predicting.py lists as ASIDE or NOISY. Prices are in nats for a row of weight 1.
*/

%!  setting(?Name, ?Value) is nondet.

% Prices.
setting(usual_price(accuracy), 4).
setting(usual_price(log_loss), 0.6).    % smoothed labels have a quarter of the variance
setting(least_worth, 0.00125).      % of the loss of guessing, over the classes squared, for each nat
setting(least_price, 0.125).        % for each nat of the usual one
setting(pruning_price(accuracy), 0.4).  % in errors, for each nat of the price
setting(pruning_price(log_loss), 2).    % in nats of the true labels
setting(depth_terms, 0.5).          % see rule_profit/4
setting(shift_cost, 0.1).           % of the price; finer bounds than that follow the noise
setting(rounding_cost, 0.25).       % of the price
setting(bound_margin, 1r4).         % of the cuts that do about as well, on either side

% The search.
setting(asked_cuts, 12-100).        % Least for an axis, and InAll; a bound then moves between them
setting(telling_axes, 3).
setting(growing_price, 0.5).        % of the price, while an exception grows
setting(changed_rows, 8).           % a region is visited again once one row in so many differs
setting(exception_starts, 2-6).     % Usual-Thorough

% The choice of a size.
setting(step_margin, 0.75).         % standard errors
setting(least_lead(accuracy), 1).   % the same, on guessing
setting(least_lead(log_loss), 2).   % any rule changes the AUC, so chance moves it further
setting(size_pull, 0.02).           % twice the size must save 1.4% of the loss
setting(overshoot, 1.25-6).         % Factor * Size + Extra
setting(prior_rows, [1, 4, 16, 64]).
setting(least_share, 1.0e-6).       % for a class that was held out whole

% Gaps.
setting(gap_deviations, 3-2).       % to trust a lead on guessing; to believe what real gaps say

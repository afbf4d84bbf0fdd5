:- module(qlearn_tuning,
          [ tuned/2,
            tuned_strategy/2
          ]).
:- use_module(records).

/** <module> The constants of the compact search

They were chosen on the tables under "Size of exact rules" in benchmarks/README.md.
A change must hold up in benchmarks/outside_tables.py, and at scale in benchmarks/speed.py.
None bears on whether the rules are right, only on their size and the time.
*/

%!  tuned_strategy(?Pass, -Strategy) is nondet.

% A rule costs little here, so that a short one with a small gain can win its level.
tuned_strategy(level_wise(Level), Strategy) :-
    fields(Strategy, strategy{seeds:3, width:4, overhead:1, penalty:lift, max_level:Level}).
% A rule costs much here, so that a few long rules win over many short ones.
tuned_strategy(covering(plain), Strategy) :-
    fields(Strategy, strategy{seeds:3, width:3, overhead:8, penalty:lift, max_level:inf}).
% Relations have more terms, and so many literals that a narrow beam finds enough.
tuned_strategy(covering(rich), Strategy) :-
    fields(Strategy, strategy{seeds:3, width:2, overhead:24, penalty:lift, max_level:inf}).
% A rule costs one term, as in pricing.pl. On noisy rows most seeds lead nowhere.
tuned_strategy(paying, Strategy) :-
    fields(Strategy, strategy{seeds:3, width:2, overhead:1, penalty:lift, max_level:inf}).

%!  tuned(?Name, ?Value) is nondet.

% What is minimised.
tuned(rule_cost(plain), 4).         % in terms; at 1, premises are padded to win rank
tuned(rule_cost(rich), 12).         % a comparison has two terms; at 8, a rule less seldom won
tuned(least_price, 1.0e-5).         % under a budget, size only breaks ties between equal errors

% Work, in units of about one literal tried.
tuned(normal_work, 5_000_000).      % a second or two on a small table
tuned(half_speed, 9000-10).         % a step takes twice as long with so many States-Passes
tuned(work(evaluation), 10-2).      % these are Fixed-PerItem, from profiles
tuned(work(irredundancy), 0-7).
tuned(work(parents), 0-15).
tuned(work(literals), 20-3).
tuned(work(expansion), 8-1).
tuned(work(candidate), 7-0).
tuned(work(bound), 14-0).
tuned(work(distances), 0-5).
tuned(work(step), 50-0).

% Sets, and the passes with and without them.
tuned(few_integers, 8).             % with more, a whole sensor gets a set only by a merge
tuned(set_values, 256).             % and with more than these, no sensor gets one
tuned(tried_actions, 3).            % of a seed's right ones: those that could fix the most
tuned(sampled_sets, 8).             % for a seed; the line search then finds the others
tuned(both_passes_states, 10_000).  % up to here `quick` makes a plain pass and a rich one
tuned(rich_work, 0.15-1.85).        % of a plain search's: Least for annealing, Most for all passes
tuned(far_behind, 0.85).            % of the cost of the plain first pass

% The level-wise pass.
tuned(significance, 4).             % standard deviations; thousands of premises are tried
tuned(least_level_gain, 1r20).      % of the errors; a level that fixes fewer has stalled
tuned(stalled_levels, 2).           % one may stall because the concept skips that level
tuned(levels_always_tried, 4).      % a parity-like concept shows nothing on the first few

% Covering.
tuned(rules_per_round, 30).         % between prunings, and forecasts of the final size
tuned(most_rules, 10_000).          % more cannot be read
tuned(most_covering_work, 4.0e12).  % rules squared, times states: a few minutes
tuned(late_rule_factor, 2).         % later rules fix fewer states than the present ones
tuned(pure_from, 1500-15).          % Rules-States: with fewer, or more states each, exceptions pay
tuned(batch_from, 200).             % from so many rules, evaluating costs more than finding one
tuned(rules_per_extra, 50).         % so one more is found on each evaluation for so many
tuned(failed_seeds, 6).             % in a row, after which no rule is taken to gain
tuned(default_max_rules, 1000).     % with min_support alone
tuned(spare_rules, 1r2-5).          % Share-Fixed beyond a budget, as exceptions pay only later

% The beam.
tuned(exception_level, 2).          % from here, an exception starts from the wrong rule's premise
tuned(fresh_start_level, 5).        % up to here, a search from the empty premise is cheap too
tuned(all_bounds_up_to, 6).         % with more values on one side, bounds are sampled
tuned(sampled_bounds, 5).           % the line search then finds what lies between
tuned(first_line_step, 1r6).        % of a sensor's values: the distance between samples
tuned(line_step_factor, 3r5).       % a little over a half, so that steps can undo each other
tuned(cached_cuts, 16-1024).        % Least-Most for a sensor
tuned(cache_bits, 268_435_456).     % 32 MB for all sensors' cuts

% Irredundancy and simplification.
tuned(recheck_first_from, 100).     % on longer lists, rules that just changed are asked first
tuned(keep_parents_below, 10_000).  % states; larger sets would fill the memory
tuned(rounding_passes, 3).          % bounds can push each other on for ever

% Annealing. A list is drawn from, so a repeated item is likelier.
tuned(exact_temperature(plain), 3-600).     % min(Most, Scale / Cost): long lists worsen easily
tuned(exact_temperature(rich), 3-2000).     % costs are about three times as high
tuned(budget_temperature, 0.3-8).   % Least + sqrt(Cost) / Divisor: errors vary like counts
tuned(last_temperature, 0.2).       % of the first; never frozen, since the best is kept anyway
tuned(patience, 8-20).              % steps: Factor * Size^2 + Least covers the pairs of changes
tuned(patience_per_state, 25).      % a tiny table has few lists to try
tuned(regrowth_slack, 14).          % rules and conditions; pruning seldom takes back more
tuned(moves(plain),
      [remove, remove, remove, remove, widen, widen, alter, borrow, plant, plant, top]).
tuned(moves(rich), [merge, merge, merge, merge|Plain]) :- tuned(moves(plain), Plain).
tuned(moves(paying), [refit, refit, refit, refit|Rich]) :- tuned(moves(rich), Rich).
tuned(removed_rules, [1, 2, 2, 3, 3, 4, 5, 7]).     % small changes succeed more often
tuned(displaced_rules, [0, 0, 1, 2, 3]).            % to make room for a planted one
tuned(planted_level, [1, 1, 2, 2, 3]).              % covering finds the long rules itself
tuned(regrown_rules, [0, 1, 2, 3, 8, 8]).           % under a budget; 8 may pass it by one
tuned(random_seeds, [1, 1, 2]).                     % narrow searches, so that there are many
tuned(random_width, [1, 1, 2, 3]).
tuned(random_overhead, [2, 4, 16, 32]).             % no one value suits all tables
tuned(random_penalty, [0.5, 1, 2, 5, 20, lift]).
tuned(chains, [12, 8, 4, 4]).       % for each round of `thorough`; the worst drop out

% Validation. See "Tables that `fit` was tuned on" in benchmarks/README.md.
tuned(price_path, 0.65-0.22).       % Factor-Least: at last, three terms are worth one row
tuned(price_work(quick), 5000).     % of annealing, for one fold at one price
tuned(price_work(normal), 40_000).  % more makes rules cheaper, but hardly better on new rows
tuned(price_work(thorough), 500_000).
tuned(full_work_rows, 200).         % the lists that fewer rows can tell apart are soon tried
tuned(final_work, 12).              % times as much for the rules that are kept
tuned(growing_misses, 3).           % searches in a row, after which no rule is taken to pay
tuned(paying_temperature, 0.2-0.3). % Least + Share * Price
tuned(relevance_bins, 12).          % of an axis; with more, each says little beyond chance
tuned(sure_literals, 60).           % those of five numbers, or of sixty flags
tuned(inherited_literals, 30).      % see beam.pl; with all, a wide table takes twice as long
tuned(size_pull, 0.2).              % times the root of the terms: 25 must win a standard error
tuned(usual_price, 2.5-0.6).        % Price-Pull: on noisy tables the best was mostly near it
tuned(overshoot, 1.5-8).            % Factor * Terms + Extra; going on found nothing better
tuned(gap_deviations, 3-2).         % to trust a lead on guessing; to believe what real gaps say
tuned(bound_margin, 1r4).           % of the cuts that do equally well, on either side

% Regret.
tuned(regret_units, 32-50_000).     % PerState-InAll, at most; finer steps only slow the search

:- multifile system:goal_expansion/2.

system:goal_expansion(tuned(Name, Value), Value = Constant) :-
    ground(Name),
    prolog_load_context(module, Module),
    predicate_property(Module:tuned(_, _), imported_from(qlearn_tuning)),
    tuned(Name, Constant).

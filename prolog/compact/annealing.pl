:- module(qlearn_annealing,
          [ anneal/5,
            random_strategy/2,
            rules_cost/4
          ]).
:- use_module('../core/progress').
:- use_module(covering).
:- use_module(evaluation).
:- use_module(irredundancy).
:- use_module(moves).
:- use_module(pricing).
:- use_module(problem).
:- use_module(records).
:- use_module(rng).
:- use_module(tuning).
:- use_module(work).
:- set_prolog_flag(optimise, true).

/** <module> Ruin and recreate, under simulated annealing

Each step changes the rules at random, covers the errors again by a randomly
drawn strategy and prunes the result. A worse result is accepted with a chance
that falls as the work is used up. A budget is as in search.pl.
*/

%!  rules_cost(+Problem, +Budget, +Rules, -Cost) is det.

rules_cost(Problem, exact, Rules, Cost) :- !,
    rules_size(Rules, Size),
    length(Rules, Count),
    fields(Problem, problem{vocabulary:Vocabulary}),
    once(tuned(rule_cost(Vocabulary), PerRule)),
    Cost is Size + (PerRule - 1) * Count.
rules_cost(Problem, within(_, Price), Rules, Cost) :- !,
    rules_loss(Problem, Rules, Errors),
    rules_size(Rules, Size),
    tuned(least_price, Least),
    Cost is Errors + Size * max(Price, Least).
rules_cost(Problem, paying(Most, Price), Rules, Cost) :-
    rules_cost(Problem, within(Most, Price), Rules, Cost).

%!  anneal(+Search, +Budget, +Work, +Rules0, -Rules) is det.
%
%   Rules is the best list met within Work. A small problem ends sooner.

anneal(Search, Budget, Work, Rules0, Rules) :-
    fields(Search, search{problem:Problem}),
    rules_cost(Problem, Budget, Rules0, Cost),
    temperature(Problem, Budget, Cost, Temperature),
    spent(Search, Start),
    End is Start + Work,
    fields(Schedule, schedule{budget:Budget, end:End, work:Work, temperature:Temperature}),
    steps(Search, Schedule, 0, Cost-Rules0, Cost-Rules0, _-Rules).

% The mean rise in cost that is accepted at the start.
temperature(Problem, exact, Cost, Temperature) :-
    fields(Problem, problem{vocabulary:Vocabulary}),
    once(tuned(exact_temperature(Vocabulary), Most-Scale)),
    Temperature is min(Most, Scale / Cost).
temperature(_, within(_, Price), Cost, Temperature) :-
    tuned(budget_temperature, Least-Divisor),
    Temperature is Least + Price + sqrt(Cost) / Divisor.
temperature(_, paying(_, Price), _, Temperature) :-
    tuned(paying_temperature, Least-Share),
    Temperature is Least + Share * Price.

steps(Search, Schedule, Idle, Current, Best0, Best) :-
    fields(Search, search{problem:Problem, rng:Rng}),
    fields(Schedule, schedule{budget:Budget, end:End, work:Work, temperature:First}),
    spent(Search, Spent),
    Best0 = BestCost-BestRules,
    (   ( Spent >= End ; stalled(Problem, BestRules, Idle) )
    ->  Best = Best0
    ;   Left is (End - Spent) / Work,
        (   Idle /\ 63 =:= 0, Budget \= paying(_, _)    % that is one step of a longer job
        ->  report_progress('looking for fewer rules', 1 - Left)
        ;   true
        ),
        tuned(last_temperature, Last),
        accepted_rise(Rng, First * (Last + (1 - Last) * Left), Rise),
        Current = Cost0-Rules0,
        (   neighbour(Search, Budget, Rules0, Rules),
            rules_cost(Problem, Budget, Rules, Cost),
            Cost =< Cost0 + Rise
        ->  Next = Cost-Rules
        ;   Next = Current,
            Cost = Cost0
        ),
        (   Cost < BestCost
        ->  steps(Search, Schedule, 0, Next, Next, Best)
        ;   Longer is Idle + 1,
            steps(Search, Schedule, Longer, Next, Best0, Best)
        )
    ).

% Nearly exponential, by square roots, which round alike on all machines.
accepted_rise(Rng, Temperature, Rise) :-
    random_below(Rng, 1000, Draw),
    Rise is Temperature * 4 * (sqrt(sqrt(1000 / (Draw + 0.5))) - 1).

stalled(Problem, Rules, Idle) :-
    rules_size(Rules, Size),
    problem_size(Problem, States),
    tuned(patience, Factor-Least),
    tuned(patience_per_state, PerState),
    Idle > min(Factor * Size * Size + Least, PerState * States).

neighbour(Search, Budget, Rules0, Rules) :-
    tuned(work(step), Rate),
    spend(Search, Rate, 1),
    (   Budget = paying(_, _)
    ->  ruin(Search, paying, Rules0, Ruined)
    ;   ruin(Search, Rules0, Ruined)
    ),
    fields(Search, search{rng:Rng}),
    random_strategy(Rng, Strategy),
    recreate(Budget, Search, Strategy, Rules0, Ruined, Covered),
    irredundant(Search, Covered, Rules).

%!  random_strategy(+Rng, -Strategy) is det.

random_strategy(Rng, Strategy) :-
    tuned(random_seeds, AllSeeds),
    tuned(random_width, Widths),
    tuned(random_overhead, Overheads),
    tuned(random_penalty, Penalties),
    maplist(random_item(Rng), [AllSeeds, Widths, Overheads, Penalties],
            [Seeds, Width, Overhead, Penalty]),
    fields(Strategy, strategy{seeds:Seeds, width:Width, overhead:Overhead, penalty:Penalty,
                              max_level:inf}).

recreate(exact, Search, Strategy, Before, Ruined, Rules) :-
    rules_size(Before, Size),
    tuned(regrowth_slack, Slack),
    Largest is Size + Slack,
    cover_within_size(Search, Strategy, Largest, Ruined, Rules).
recreate(within(Most, _), Search, Strategy, _, Ruined, Rules) :-
    fields(Search, search{rng:Rng}),
    length(Ruined, Count),
    tuned(regrown_rules, Choices),
    random_item(Rng, Choices, Added),
    max_list(Choices, Largest),
    Wanted is min(Most + Added // Largest, Count + Added),
    cover_within_count(Search, Strategy, Wanted, Ruined, Covered),
    trim(Search, Most, Covered, Rules).
recreate(paying(Most, Price), Search, Strategy, _, Ruined, Rules) :-
    length(Ruined, Count),
    Room is Most + 1 - Count,
    paying_rules(Search, Strategy, Price, Room-1, Ruined, Covered),
    without_unpaid(Search, Price, Covered, Paying),
    trim(Search, Most, Paying, Rules).

:- module(qlearn_anneal,
          [ anneal/6,
            random_style/2,
            rules_cost/4
          ]).
:- use_module('../progress').
:- use_module(dice).
:- use_module(growth).
:- use_module(moves).
:- use_module(problem).
:- use_module(shrink).
:- set_prolog_flag(optimise, true).

/** <module> Ruin and regrow

Each step unsettles the rules, grows them again in a randomly drawn style and
shrinks the result. A worse result is accepted with a chance that falls as the
work is used up.

A goal is `exact`, or within(Most, Price): at most Most rules, of which each,
and each condition, must mend more than Price states to be worth having.
*/

%!  rules_cost(+Problem, +Goal, +Rules, -Cost) is det.
%
%   Of exact rules, one costs as much as four conditions. Counting rules
%   alone would pad premises to win priority.

rules_cost(_, exact, Rules, Cost) :- !,
    rules_size(Rules, Size),
    length(Rules, Count),
    Cost is Size + 3 * Count.
rules_cost(Problem, within(_, Price), Rules, Cost) :-
    wrong_count(Problem, Rules, Wrong),
    rules_size(Rules, Size),
    Cost is Wrong + Size * max(Price, 1.0e-5).

%!  anneal(+Problem, +Dice, +Goal, +Work, +Rules0, -Rules) is det.
%
%   Rules is the best list met within Work. A small problem ends sooner.

anneal(Problem, Dice, Goal, Work, Rules0, Rules) :-
    rules_cost(Problem, Goal, Rules0, Cost),
    heat(Goal, Cost, Heat),
    spent(Dice, Start),
    End is Start + Work,
    steps(run(Problem, Dice, Goal, End, Work, Heat), 0, Cost-Rules0, Cost-Rules0, _-Rules).

% The mean rise in cost that is accepted at the start.
heat(exact, Cost, Heat) :-
    Heat is min(3, 600 / Cost).
heat(within(_, Price), Cost, Heat) :-
    Heat is 0.3 + Price + sqrt(Cost) / 8.

steps(Run, Idle, Current, Best0, Best) :-
    Run = run(Problem, Dice, Goal, End, Work, Heat),
    spent(Dice, Spent),
    Best0 = BestCost-BestRules,
    (   ( Spent >= End ; stalled(Problem, BestRules, Idle) )
    ->  Best = Best0
    ;   Left is (End - Spent) / Work,
        (   Idle /\ 63 =:= 0
        ->  report_progress('looking for fewer rules', 1 - Left)
        ;   true
        ),
        Current = Cost0-Rules0,
        roll(Dice, 1000, Draw),
        % Nearly exponential, by square roots, which round alike on all machines.
        Rise is Heat * (0.2 + 0.8 * Left) * 4 * (sqrt(sqrt(1000 / (Draw + 0.5))) - 1),
        (   neighbour(Problem, Dice, Goal, Rules0, Rules),
            rules_cost(Problem, Goal, Rules, Cost),
            Cost =< Cost0 + Rise
        ->  Next = Cost-Rules
        ;   Next = Current,
            Cost = Cost0
        ),
        (   Cost < BestCost
        ->  steps(Run, 0, Next, Next, Best)
        ;   Longer is Idle + 1,
            steps(Run, Longer, Next, Best0, Best)
        )
    ).

stalled(Problem, Rules, Idle) :-
    rules_size(Rules, Size),
    problem_all(Problem, All),
    Idle > min(8 * Size * Size + 20, 25 * (msb(All) + 1)).

neighbour(Problem, Dice, Goal, Rules0, Rules) :-
    spend(Dice, 50),
    ruin(Problem, Dice, Rules0, Ruined),
    random_style(Dice, Style),
    regrow(Goal, Problem, Dice, Style, Rules0, Ruined, Grown),
    shrink(Problem, Dice, Grown, Rules).

%!  random_style(+Dice, -Style) is det.

random_style(Dice, style(Seeds, Width, Overhead, Caution, inf)) :-
    pick(Dice, [1, 1, 2], Seeds),
    pick(Dice, [1, 1, 2, 3], Width),
    pick(Dice, [2, 4, 16, 32], Overhead),
    pick(Dice, [0.5, 1, 2, 5, 20, lift], Caution).

regrow(exact, Problem, Dice, Style, Before, Ruined, Rules) :-
    rules_size(Before, Size),
    Largest is Size + 14,
    grow(Problem, Dice, Style, size(Largest), Ruined, Rules).
regrow(within(Most, _), Problem, Dice, Style, _, Ruined, Rules) :-
    length(Ruined, Count),
    pick(Dice, [0, 1, 2, 3, 8, 8], Added),
    Target is min(Most + Added // 8, Count + Added),
    grow(Problem, Dice, Style, within(Target), Ruined, Grown),
    trim(Problem, Dice, Most, Grown, Rules).

:- module(qlearn_search,
          [ compact_rules/3
          ]).
:- use_module(bitsets).
:- use_module(progress).
:- use_module(reasoning).
:- use_module(compact/dice).
:- use_module(compact/growth).
:- use_module(compact/options).
:- use_module(compact/polish).
:- use_module(compact/problem).
:- use_module(compact/shrink).
:- use_module(compact/stages).
:- autoload('compact/anneal', [anneal/6, random_style/2, rules_cost/4]).
:- autoload(library(thread), [concurrent_maplist/3]).

/** <module> The compact method

Its rules are faithful to the given states, irredundant, and honestly
weighted: a weight is the share of the matching states in which the action is
right. One greedy pass finds such rules; more effort looks for fewer.
*/

%!  compact_rules(+Table, +Options, -Rules) is det.
%
%   Options are effort(quick|normal|thorough) and seed(N); work(Scale)
%   multiplies the effort. With max_rules(N) or min_support(N), Rules get as
%   many states right as was found possible; price(States) then gives up that
%   many for a rule or a condition less.

compact_rules(Table, Options, Rules) :-
    option(effort(Effort), Options, normal),
    must_be(oneof([quick, normal, thorough]), Effort),
    option(seed(Seed), Options, 0),
    option(min_support(MinSupport), Options, 1),
    maplist(must_be(nonneg), [Seed, MinSupport]),
    table_problem(Table, MinSupport, Problem),
    new_dice(Seed, Dice),
    goal(Options, MinSupport, Goal),
    option(work(Scale), Options, 1),
    Units is truncate(5_000_000 * Scale),
    search(Goal, Effort-Units, Problem, Dice, Found),
    polish(Table, Problem, Dice, Found, Polished),
    named_rules(Table, Problem, Polished, Named),
    ranked_rules(Named, Rules).

goal(Options, MinSupport, Goal) :-
    (   ( option(max_rules(_), Options) ; MinSupport > 1 )
    ->  option(max_rules(Given), Options, 1000),
        must_be(positive_integer, Given),
        option(price(Price), Options, 0),
        Goal = within(Given, Price)
    ;   Goal = exact
    ).

search(exact, Effort, Problem, Dice, Rules) :-
    greedy_pass(Problem, Dice, exact, First),
    refine(Effort, Problem, Dice, exact, First, Rules).
search(within(Most, Price), Effort, Problem, Dice, Rules) :-
    Roomy is Most * 3 // 2 + 5,
    greedy_pass(Problem, Dice, within(Roomy), First),
    % If exact rules are in sight, the search for them is the stronger one.
    (   Price =:= 0,
        wrong_count(Problem, First, 0)
    ->  refine(Effort, Problem, Dice, exact, First, Start)
    ;   Start = First
    ),
    trim(Problem, Dice, Most, Start, Trimmed),
    (   Price =:= 0,
        wrong_count(Problem, Trimmed, 0)
    ->  Rules = Trimmed
    ;   shrink(Problem, Dice, Trimmed, Shrunk),
        refine(Effort, Problem, Dice, within(Most, Price), Shrunk, Rules)
    ).

greedy_pass(Problem, Dice, Goal, Rules) :-
    findall(Count-Action,
            (problem_action(Problem, Action, Right, _), Count is -popcount(Right)),
            Counts),
    min_member(_-Commonest, Counts),
    make_rule(Problem, [], Commonest, Top),
    (   Goal == exact
    ->  clear_rules(Problem, Dice, [Top], Start)
    ;   Start = [Top]
    ),
    first_rules(Problem, Dice, style(3, 3, 8, lift, inf), Goal, Start, Rules).

refine(quick-_, _, _, _, Rules, Rules) :- !.
refine(normal-Units, Problem, Dice, Goal, Rules0, Rules) :- !,
    allowance(Problem, Dice, Units, Work),
    anneal(Problem, Dice, Goal, Work, Rules0, Rules).
refine(thorough-Units, Problem, Dice, Goal, Rules0, Rules) :-
    allowance(Problem, Dice, Units, Work),
    length(Starts, 11),
    maplist(other_start(Problem, Dice, Goal, Units, Rules0), Starts),
    refine(normal-Units, Problem, Dice, Goal, Rules0, Normal),
    foldl(round(Problem, Dice, Goal, Work), [12-0, 8-0.43, 4-0.71, 4-0.86], [Normal|Starts],
          [Rules|_]).

% Lists with another top rule or another shape lie too far off for annealing to
% reach, so where a greedy pass is cheap, each chain gets its own.
other_start(Problem, Dice, exact, Units, _, Rules) :-
    spent(Dice, Spent),
    Spent < Units,
    problem_all(Problem, All),
    pick_state(Dice, All, Seed),
    right_actions(Problem, Seed, [Action|_]),
    make_rule(Problem, [], Action, Top),
    random_style(Dice, Style),
    catch(first_rules(Problem, Dice, Style, exact, [Top], Rules), error(qlearn(_), _), fail), !.
other_start(_, _, _, _, Rules, Rules).

% A step takes longer on more states. A large table gets as much work again as
% its first pass took, so that it gains something too.
allowance(Problem, Dice, Units, Work) :-
    problem_all(Problem, All),
    spent(Dice, Spent),
    Work is max(min(Spent, Units), Units * 9000 // (9000 + msb(All))).

% The best Count lists are annealed side by side. Each has its own dice, so the
% outcome does not depend on the number of cores.
round(Problem, Dice, Goal, Work, Count-Done, Lists0, Lists) :-
    report_progress('looking for fewer rules', Done),
    findall(Seed-Rules,
            (limit(Count, member(Rules, Lists0)), roll(Dice, 1_000_000_000, Seed)),
            Jobs),
    concurrent_maplist(chain(Problem, Goal, Work), Jobs, Results),
    keysort(Results, Sorted),
    pairs_values(Sorted, Lists).

chain(Problem, Goal, Work, Seed-Rules0, Cost-Rules) :-
    allow_large_sets,
    new_dice(Seed, Dice),
    anneal(Problem, Dice, Goal, Work, Rules0, Rules),
    rules_cost(Problem, Goal, Rules, Cost).

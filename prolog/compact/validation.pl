:- module(qlearn_validation,
          [ validated_rules/8
          ]).
:- use_module('../core/progress').
:- use_module('../core/rank').
:- use_module(annealing).
:- use_module(choice).
:- use_module(evaluation).
:- use_module(naming).
:- use_module(pricing).
:- use_module(problem).
:- use_module(records).
:- use_module(relevance).
:- use_module(search).
:- use_module(simplification).
:- use_module(tuning).
:- set_prolog_flag(optimise, true).

/** <module> Rules that predict, with their size chosen by cross-validation

The price of pricing.pl falls step by step, and at each step the rules of the
step before are improved. All folds go down that path together, until the rows
that they hold out show that more rules do not help. The whole table then goes
down it as far as was best.

Each state of the table is one row here, so states may repeat and conflict. A
fold is fold(Search, HeldOut, Rules), where HeldOut is the problem of its other
rows. Points and samples are as in choice.pl.
*/

:- meta_predicate validated_rules(+, +, 2, +, +, -, -, -).

%!  validated_rules(+Table, +Traits, :Relate, +Folds, +Options, -Wide, -Rules, -Errors) is det.
%
%   Folds are the sets of rows to hold out, and Errors counts those that were
%   answered wrongly at the chosen price. call(Relate, Rows, Relations) gives the
%   Column-Traits of the relations that Rows suggest. Each fold has its own, as a
%   sum that was fitted to the held-out rows would pass for a good one. Options
%   are as for compact_rules/4, and copies(N) where a weight has made about N rows
%   of each case. Wide is Table with the columns of the relations.

validated_rules(Table, Traits, Relate, HeldOut, Options, Wide, Rules, Errors) :-
    ( option(plain(true), Options) -> Vocabulary = plain ; Vocabulary = rich ),
    option(min_support(MinSupport), Options, 1),
    table_problem(Table, Traits, Vocabulary, MinSupport, Given),
    new_fold(Given, Relate, Options, 0, Relations, Whole),
    maplist(new_fold(Given, Relate, Options), HeldOut, _, Folds),
    Table = table(Size, Own, Actions, Rows, Q),
    limits(Size, Options, Limits),
    option(copies(Copies), Options, 1),
    ( Folds == [] -> Prices = [] ; prices(Whole, Copies, Prices) ),
    point([], Folds, Start),
    Sample = sample(Size, Copies),
    path(Prices, Limits, Sample, Folds, [Start], Points),
    best_point(Sample, Points, point(Chosen, Errors, _)),
    report_progress('fitting the rules', 0),
    final_fold(Chosen, Limits, Whole, fold(Search, _, Found)),
    pairs_keys(Relations, Related),
    append(Own, Related, Columns),
    tuned(bound_margin, Margin),
    simplified(Columns, Margin, Search, Found, Simple),
    fields(Search, search{problem:Problem}),
    Wide = table(Size, Columns, Actions, Rows, Q),
    maplist(named_rule(Wide, Problem), Simple, Named),
    ranked_rules(Named, Rules).

new_fold(Given, Relate, Options, Rows, Relations, fold(Search, HeldOut, [Top])) :-
    fields(Given, problem{all:All}),
    Training is All xor Rows,
    call(Relate, Training, Relations),
    with_columns(Relations, Given, Related),
    within_states(Related, Training, Problem),
    within_states(Related, Rows, HeldOut),
    option(seed(Seed), Options, 0),
    ( option(effort(thorough), Options) -> Relevance = none ; relevant_axes(Problem, Relevance) ),
    new_search(Problem, Seed, Relevance, Search),
    best_top_rule(Search, Top).

% The most rules, and the work of one fold at one price. A step takes longer on more rows.
limits(Size, Options, limits(Most, Work)) :-
    tuned(default_max_rules, Default),
    option(max_rules(Most), Options, Default),
    option(effort(Effort), Options, normal),
    once(tuned(price_work(Effort), Usual)),
    tuned(half_work_states, Half),
    tuned(full_work_rows, Few),
    Work is Usual * min(Size, Few) // Few * Half // (Half + Size).

% By chance a rule fixes about the root of the errors, so no higher price is of use.
% Copies of a case err together, which widens what chance does by their root.
prices(fold(Search, _, Top), Copies, Prices) :-
    fields(Search, search{problem:Problem}),
    error_count(Problem, Top, Errors),
    tuned(price_path, Factor-Least),
    falling(sqrt(Copies * Errors), Factor, sqrt(Copies) * Least, Prices).

falling(From, Factor, Least, Prices) :-
    Price is From,
    (   Price < Least
    ->  Prices = []
    ;   Prices = [Price|Lower],
        falling(Price * Factor, Factor, Least, Lower)
    ).

path([Price|Prices], Limits, Sample, Folds0, [Last|Earlier], Points) :-
    \+ past_the_best(Sample, [Last|Earlier]), !,
    maplist(length, [Earlier, [Price|Prices]], [Done, Left]),
    report_progress('choosing the size', Done / (Done + Left)),
    maplist(at_price(Limits, Price), Folds0, Folds),
    Last = point(Higher, _, _),
    point([Price|Higher], Folds, Point),
    path(Prices, Limits, Sample, Folds, [Point, Last|Earlier], Points).
path(_, _, _, _, Points, Points).

at_price(limits(Most, Work), Price, fold(Search, HeldOut, Rules0), fold(Search, HeldOut, Rules)) :-
    grown_at_price(Search, Most, Price, Rules0, Paying),
    anneal(Search, paying(Most, Price), Work, Paying, Rules).

final_fold([], _, Fold, Fold).
final_fold([Price|Higher], limits(Most, Work), Fold0, Fold) :-
    reverse(Higher, Prices),
    foldl(at_price(limits(Most, Work)), Prices, Fold0, Fold1),
    tuned(final_work, Factor),
    More is Factor * Work,
    at_price(limits(Most, More), Price, Fold1, Fold).

point(Prices, Folds, point(Prices, Errors, Terms)) :-
    maplist(held_out_errors, Folds, Each),
    sum_list(Each, Errors),
    fields(Rule, rule{terms:Own}),
    aggregate_all(sum(Own), (member(fold(_, _, Rules), Folds), member(Rule, Rules)), Sum),
    length(Folds, Count),
    Terms is Sum / max(1.0, Count).

held_out_errors(fold(_, HeldOut, Rules), Errors) :-
    maplist(applied(HeldOut), Rules, Applied),
    error_count(HeldOut, Applied, Errors).

% The rule on other rows, with the rank that it has earned on its own.
applied(Problem, Rule, Applied) :-
    fields(Rule, rule{rank:Rank, action:Action, premise:Premise}),
    fields(Problem, problem{all:All}),
    premise_cover(Problem, Premise, Cover),
    problem_class(Problem, Action, Class),
    fields(Class, class{right:Right}),
    Positives is Cover /\ Right,
    Consistent is All xor Cover xor Positives,
    fields(Applied, rule{rank:Rank, positives:Positives, consistent:Consistent}).

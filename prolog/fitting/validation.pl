:- module(qlearn_validation,
          [ validated_rules/8
          ]).
:- use_module('../compact/criterion').
:- use_module('../compact/problem').
:- use_module('../compact/records').
:- use_module('../compact/tuning').
:- use_module('../core/progress').
:- use_module(choice).
:- use_module(descent).
:- use_module(finishing).
:- use_module(quality).
:- use_module(regions).
:- use_module(settings).
:- use_module(splitting).
:- set_prolog_flag(optimise, true).

/** <module> Rules that predict, with their size chosen by cross-validation

The price of descent.pl falls step by step, and at each step the rules of the
step before are improved. All folds go down that path together, until the rows
that they hold out show that more rules do not help. The whole table then goes
down it as far as was best.

Rules always grow by log loss, which sees that a condition helps before it changes
any answer. For accuracy they are then pruned by their errors, as a decision tree is. For
ranking they grow on smoothed labels, and those that the true labels do not bear out then go.

Each state of the table is one row here, so states may repeat and conflict. A fold is
fold(Descent, HeldOut, Regions), where HeldOut is the problem of its other rows.
Points are as in choice.pl.
*/

:- meta_predicate validated_rules(+, +, 2, 4, +, -, -, -).

%!  validated_rules(+Table, +Traits, :Relate, :Blank, +Options, -Wide, -Rules, -About) is det.
%
%   call(Relate, Rows, Relations) gives the Column-Traits of the relations that Rows
%   suggest. Each fold has its own, as a sum that was fitted to the held-out rows
%   would pass for a good one. Wide is Table with the columns of the relations.
%   Blank is as in finishing.pl.
%
%   Options are plain(true), max_rules(N) and min_support(N); objective(accuracy|log_loss);
%   folds(Pairs) of the sets Training-HeldOut; commonest(Action) for the top rule;
%   smoothed(Labels) to search by other labels than the true ones, as searched_labels/4 has them;
%   case_weight(Weight) as in choice.pl; sizes(true) to finish the rules at every price;
%   and size(N) to take the last of those with at most N conditions.
%
%   About has the sensors whose gaps are telling, and for each size that was finished
%   [Rules, Conditions, Chosen, Errors, LogLoss, AUCs, Prior], as in quality.pl.

validated_rules(Table, Traits, Relate, Blank, Options, Wide, Rules,
                [sizes=Sizes, telling_gaps=Telling]) :-
    ( option(plain(true), Options) -> Vocabulary = plain ; Vocabulary = rich ),
    option(min_support(MinSupport), Options, 1),
    table_examples(Table, Examples, Criterion),
    table_problem(Examples, Criterion, Traits, Vocabulary, MinSupport, Free),
    Table = table(Size, Columns0, Actions, Rows, Q),
    option(commonest(Name), Options),
    nth1(Commonest, Actions, action(Name, _, _)),
    changed(Free, problem{top:Commonest}, Given),
    fields(Given, problem{all:All}),
    option(folds(Splits), Options),
    searched_labels(Given, Options, Splits, [Labels|FoldLabels]),
    call(Relate, All, Relations),
    new_fold(Given, Options, All-0, Labels, Relations, Whole),
    pairs_keys(Relations, Related),
    append(Columns0, Related, Columns),
    Wide = table(Size, Columns, Actions, Rows, Q),
    maplist(fold_relations(Relate, Relations), Splits, OfFolds),
    maplist(new_fold(Given, Options), Splits, FoldLabels, OfFolds, Folds),
    tried_points(Options, Whole, Folds, Points, Best),
    report_progress('fitting the rules', 0),
    results(Points, Best, Wide-Blank, Options, Whole, Finished),
    by_size(Best, Finished, Results),
    chosen_result(Options, Best, Results, Chosen),
    Chosen = result(_, Rules, Telling),
    maplist(result_size(Chosen), Results, Sizes).

% For the whole table and each fold, a criterion for each class.
searched_labels(_, Options, _, Labels) :-
    option(smoothed(Labels), Options), !.
searched_labels(Given, _, Splits, [True|Same]) :-
    true_labels(Given, True),
    same_length(Splits, Same),
    maplist(=(True), Same).

true_labels(Problem, Labels) :-
    fields(Class, class{hits:Hits}),
    findall(Hits, problem_class(Problem, _, Class), Labels).

labelled_classes(Problem, Labels, Classes) :-
    fields(Problem, problem{all:All}),
    findall(present(Class, Hits, _), nth1(Class, Labels, Hits), Every),
    present_classes(Every, All, Classes).

% Where the whole table suggests no relation, the rules that the folds stand for have none.
fold_relations(_, [], _, []) :- !.
fold_relations(Relate, _, Training-_, Relations) :-
    call(Relate, Training, Relations).

% The top rule keeps the commonest action, which is the best guess where a gap leaves no other.
new_fold(Given, Options, Training-Rows, Labels, Relations, fold(Descent, HeldOut, Regions)) :-
    with_columns(Relations, Given, Related),
    within_states(Related, Training, Problem),
    within_states(Related, Rows, HeldOut),
    problem_questions(Problem, Questions),
    tuned(default_max_rules, Default),
    option(max_rules(Most), Options, Default),
    setting(exception_starts, Usual-Thorough),
    ( option(effort(thorough), Options) -> Starts = Thorough ; Starts = Usual ),
    labelled_classes(Problem, Labels, Classes),
    fields(Descent, descent{problem:Problem, classes:Classes, objective:log_loss,
                            questions:Questions, most:Most, starts:Starts, price:0}),
    fields(Problem, problem{top:Commonest}),
    make_rule(Problem, [], Commonest, Top),
    rules_regions(Descent, [Top], Regions).

% Points are in the order of the path.
tried_points(_, _, [], [Top], Top) :- !,
    Top = point(0, 1-1, quality(0, 0, [], 2)).
tried_points(Options, Whole, Folds, Points, Best) :-
    option(case_weight(CaseWeight), Options, 1),
    option(objective(Objective), Options, accuracy),
    Whole = fold(_, _, [Top]),
    fields(Top, region{loss:Loss, classes:Classes}),
    length(Classes, Count),
    path_prices(Loss, Count, Objective-CaseWeight, Choice, Prices),
    point(Options, 0, Folds, Start),
    path(Prices, Options, Choice, Folds, [Start], Reversed),
    best_point(Choice, Reversed, Best),
    reverse(Reversed, Points).

path([Price|Prices], Options, Choice, Folds0, Earlier, Points) :-
    \+ past_the_best(Choice, Earlier), !,
    maplist(length, [Earlier, Prices], [Done, Left]),
    report_progress('choosing the size', Done / (Done + Left + 1)),
    maplist(at_price(Price), Folds0, Folds),
    point(Options, Price, Folds, Point),
    path(Prices, Options, Choice, Folds, [Point|Earlier], Points).
path(_, _, _, _, Points, Points).

at_price(Price, fold(Descent0, HeldOut, Regions0), fold(Descent, HeldOut, Regions)) :-
    changed(Descent0, descent{price:Price}, Descent),
    descended(Descent, Regions0, Regions).

% The rules of a fold, pruned by the objective on the true labels.
for_objective(Options, fold(Growing, _, Grown), Descent, Regions) :-
    option(objective(Objective), Options, accuracy),
    fields(Growing, descent{problem:Problem, price:Nats}),
    once(setting(pruning_price(Objective), Share)),
    Price is Share * Nats,
    true_labels(Problem, Labels),
    labelled_classes(Problem, Labels, Classes),
    changed(Growing, descent{objective:Objective, classes:Classes, price:Price}, Descent),
    regions_rules(Grown, Rules),
    rules_regions(Descent, Rules, Regions0),
    settled(Descent, Regions0, Regions).

point(Options, Price, Folds, point(Price, Grown-Size, Quality)) :-
    maplist(arg(3), Folds, Unpruned),
    maplist(tried_fold(Options), Folds, Pruned, Counts),
    maplist(mean_size, [Unpruned, Pruned], [Grown, Size]),
    held_out_quality(Counts, Quality).

mean_size(OfFolds, Mean) :-
    append(OfFolds, Regions),
    regions_rules(Regions, Rules),
    rules_size(Rules, Sum),
    length(OfFolds, Count),
    Mean is Sum / float(Count).

tried_fold(Options, Fold, Regions, Counts) :-
    for_objective(Options, Fold, Descent, Regions),
    fields(Descent, descent{problem:Problem}),
    Fold = fold(_, HeldOut, _),
    fold_counts(Problem, HeldOut, Regions, Counts).

% The whole table goes down the path, and has result(Point, Rules, Telling) where that is wanted.
results([], _, _, _, _, []).
results([Point|Points], Best, Wide-Blank, Options, Fold0, Results) :-
    arg(1, Point, Price),
    ( Price =:= 0 -> Fold = Fold0 ; at_price(Price, Fold0, Fold) ),
    (   ( option(sizes(true), Options) ; option(size(_), Options) )
    ->  result(Point, Wide-Blank, Options, Fold, Result),
        Results = [Result|Later],
        results(Points, Best, Wide-Blank, Options, Fold, Later)
    ;   Point == Best
    ->  result(Point, Wide-Blank, Options, Fold, Result),
        Results = [Result]
    ;   results(Points, Best, Wide-Blank, Options, Fold, Results)
    ).

% A local search can miss most of what the folds have found. It then looks one price ahead.
result(Point, Wide-Blank, Options, Fold, result(Point, Rules, Telling)) :-
    Point = point(Price, _-Usual, _),
    for_objective(Options, Fold, Descent, Found),
    mean_size([Found], Size),
    (   2 * Size < Usual
    ->  Lower is Price / 2,
        foldl(at_price, [Lower, Price], Fold, Wiser),
        for_objective(Options, Wiser, _, Regions)
    ;   Regions = Found
    ),
    option(case_weight(CaseWeight), Options, 1),
    finished_rules(Wide, Blank, CaseWeight, Descent, Regions, Rules, Telling).

% One result for each number of conditions: that of Best, or else that of the lowest price.
by_size(Best, Finished, Results) :-
    reverse(Finished, Latest),
    partition(subsumes_term(result(Best, _, _)), Latest, Preferred, Others),
    append(Preferred, Others, All),
    map_list_to_pairs(result_conditions, All, Keyed),
    sort(1, @<, Keyed, Distinct),
    pairs_values(Distinct, Results).

chosen_result(Options, _, Results, Chosen) :-
    option(size(Most), Options), !,
    reverse(Results, Largest),
    once(( member(Chosen, Largest), result_conditions(Chosen, Count), Count =< Most )).
chosen_result(_, Best, Results, result(Best, Rules, Telling)) :-
    memberchk(result(Best, Rules, Telling), Results).

result_size(Chosen, Result, [Count, Conditions, IsChosen, Errors, LogLoss, AUCs, Prior]) :-
    Result = result(point(_, _, quality(Errors, LogLoss, AUCs, Prior)), Rules, _),
    length(Rules, Count),
    result_conditions(Result, Conditions),
    ( Result == Chosen -> IsChosen = true ; IsChosen = false ).

result_conditions(result(_, Rules, _), Conditions) :-
    aggregate_all(count, (member(rule(Premise, _, _, _), Rules), member(_, Premise)), Conditions).

:- module(qlearn_level_wise,
          [ significant_rules/3
          ]).
:- use_module('../core/progress').
:- use_module(beam).
:- use_module(evaluation).
:- use_module(irredundancy).
:- use_module(problem).
:- use_module(records).
:- use_module(tuning).
:- set_prolog_flag(optimise, true).

/** <module> The rules that the data shows clearly, level by level

A rule of a high level that is only roughly right can be overridden only from
a level as high, so every later rule near it must be padded, and splits. Hence
the low levels are filled first, with rules whose gain is beyond chance, and
rules that come to do more harm than good are taken back.
*/

%!  significant_rules(+Search, +Rules0, -Rules) is det.

significant_rules(Search, Rules0, Rules) :-
    levels(1, 0, Search, Rules0, Rules).

% A level is filled again if it gained and then lost rules.
levels(Level, Stalled0, Search, Rules0, Rules) :-
    errors(Search, Rules0, Before),
    tuned(stalled_levels, Enough),
    tuned(levels_always_tried, Always),
    (   ( Before =:= 0 ; Stalled0 >= Enough, Level > Always )
    ->  Rules = Rules0
    ;   tuned_strategy(level_wise(Level), Strategy),
        fill(Strategy, Search, Rules0, Filled),
        without_harmful(Search, Filled, Pruned),
        irredundant(Search, Pruned, Rules1),
        errors(Search, Rules1, After),
        fields(Search, search{problem:Problem}),
        problem_size(Problem, Size),
        report_progress('covering the states', 1 - After / Size),
        tuned(least_level_gain, Share),
        ( Before - After > Share * Before -> Stalled = 0 ; Stalled is Stalled0 + 1 ),
        (   Stalled =:= 0, \+ same_length(Filled, Rules1)
        ->  levels(Level, 0, Search, Rules1, Rules)
        ;   Deeper is Level + 1,
            levels(Deeper, Stalled, Search, Rules1, Rules)
        )
    ).

errors(Search, Rules, Count) :-
    evaluate(Search, Rules, Evaluation),
    fields(Evaluation, evaluation{errors:Errors}),
    Count is popcount(Errors).

fill(Strategy, Search, Rules0, Rules) :-
    evaluate(Search, Rules0, Evaluation),
    fill(0, Strategy, Search, Evaluation, Rules).

fill(Failures, Strategy, Search, Evaluation, Rules) :-
    fields(Evaluation, evaluation{rules:Rules0, errors:Errors}),
    (   ( Errors =:= 0 ; Failures > msb(popcount(Errors)) )
    ->  Rules = Rules0
    ;   best_rule(Search, Strategy, Evaluation, Rule, _),
        significant(Search, Rule, Evaluation)
    ->  add_rule(Rule, Rules0, Rules1),
        fill(Strategy, Search, Rules1, Rules)
    ;   More is Failures + 1,
        fill(More, Strategy, Search, Evaluation, Rules)
    ).

% A sign test: the gain is well beyond what tossing a coin would give.
significant(Search, Rule, Evaluation) :-
    fields(Search, search{problem:Problem}),
    fixed_and_broken(Problem, Evaluation, Rule, Fixed, Broken),
    tuned(significance, Deviations),
    Fixed - Broken >= Deviations * sqrt(Fixed + Broken).

without_harmful(Search, Rules0, Rules) :-
    errors(Search, Rules0, Count),
    foldl(drop_if_no_loss(Search), Rules0, Count-Rules0, _-Rules).

drop_if_no_loss(Search, Rule, Count0-Rules0, Count-Rules) :-
    fields(Rule, rule{premise:[_|_]}),
    exclude(same_term(Rule), Rules0, Rules),
    errors(Search, Rules, Count),
    Count =< Count0, !.
drop_if_no_loss(_, _, Kept, Kept).

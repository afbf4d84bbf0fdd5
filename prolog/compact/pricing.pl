:- module(qlearn_pricing,
          [ grown_at_price/5,
            paying_rules/6,
            without_unpaid/4
          ]).
:- use_module(beam).
:- use_module(criterion).
:- use_module(evaluation).
:- use_module(irredundancy).
:- use_module(problem).
:- use_module(records).
:- use_module(tuning).
:- use_module(work).
:- set_prolog_flag(optimise, true).

/** <module> Rules that pay their way

At a _price_, each rule and each of its terms must fix so many errors. This is
the cost-complexity of a pruned decision tree.
*/

%!  grown_at_price(+Search, +Most, +Price, +Rules0, -Rules) is det.
%
%   One greedy pass, to at most Most rules, each of which pays.

grown_at_price(Search, Most, Price, Rules0, Rules) :-
    once(tuned_strategy(paying, Strategy)),
    tuned(growing_misses, Misses),
    length(Rules0, Count),
    Room is Most - Count,
    paying_rules(Search, Strategy, Price, Room-Misses, Rules0, Grown),
    without_unpaid(Search, Price, Grown, Rules).

%!  paying_rules(+Search, +Strategy, +Price, +Tries, +Rules0, -Rules) is det.
%
%   Adds rules that gain more than their price. Tries is Room-Misses: it stops
%   after Room rules, or when so many searches in a row have found none.

paying_rules(Search, Strategy, Price, Room-Misses, Rules0, Rules) :-
    evaluate(Search, Rules0, Evaluation),
    paying(Room, Misses, add(Search, Strategy, Price, Misses), Evaluation, Rules).

paying(Room, Left, Add, Evaluation0, Rules) :-
    Add = add(Search, Strategy, Price, Misses),
    fields(Evaluation0, evaluation{rules:Rules0, errors:Errors}),
    (   ( Room =< 0 ; Left =:= 0 ; Errors =:= 0 )
    ->  Rules = Rules0
    ;   fields(Strategy, strategy{overhead:Overhead}),
        Least is 2 * Price / (1 + Overhead),
        best_rule(Search, Strategy, Least, Evaluation0, Found, _),
        Found \== none,
        best_part(Search, Price, Evaluation0, Found, Profit-Rule),
        Profit > 0
    ->  add_rule(Rule, Rules0, Rules1),
        evaluate(Search, Rules1, Evaluation),
        Less is Room - 1,
        paying(Less, Misses, Add, Evaluation, Rules)
    ;   Fewer is Left - 1,
        paying(Room, Fewer, Add, Evaluation0, Rules)
    ).

% Conditions go, one by one, for as long as they do not pay.
best_part(Search, Price, Evaluation, Rule, Best) :-
    fields(Search, search{problem:Problem}),
    profit(Problem, Price, Evaluation, Rule, Profit),
    fields(Rule, rule{premise:Premise, action:Action, level:Level}),
    tuned(work(bound), Rate-_),
    spend(Search, 0-Rate, Level),
    (   Level > 1,
        aggregate_all(max(PartProfit, Shorter),
                      ( select(_, Premise, Shorter),
                        make_rule(Problem, Shorter, Action, Part),
                        profit(Problem, Price, Evaluation, Part, PartProfit)
                      ),
                      max(Most, Kept)),
        Most >= Profit
    ->  make_rule(Problem, Kept, Action, Better),
        best_part(Search, Price, Evaluation, Better, Best)
    ;   Best = Profit-Rule
    ).

profit(Problem, Price, Evaluation, Rule, Profit) :-
    fixed_and_broken(Problem, Evaluation, Rule, Fixed, Broken),
    fields(Rule, rule{terms:Terms}),
    Profit is Fixed - Broken - Price * (1 + Terms).

%!  without_unpaid(+Search, +Price, +Rules0, -Rules) is det.
%
%   Drops the rules that alone get right fewer states than their price, the worst first.

without_unpaid(Search, Price, Rules0, Rules) :-
    rule_needs(Search, Rules0, Needs),
    pairs_values(Needs, Needed),
    fields(Search, search{problem:Problem}),
    fields(Problem, problem{criterion:Criterion}),
    fields(Rule, rule{premise:[_|_], terms:Terms}),
    (   aggregate_all(min(Profit, Index),
                      ( nth0(Index, Needs, Unique-Rule),
                        loss(Criterion, Unique, Missed),
                        Profit is Missed - Price * (1 + Terms)
                      ),
                      min(Least, Worst)),
        Least < 0
    ->  nth0(Worst, Needed, _, Fewer),
        without_unpaid(Search, Price, Fewer, Rules)
    ;   Rules = Needed
    ).

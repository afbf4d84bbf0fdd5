:- module(qlearn_descent,
          [ descended/3,
            settled/3,
            each_rule/4,
            without_least/3
          ]).
:- use_module('../compact/records').
:- use_module(regions).
:- use_module(revision).
:- use_module(settings).
:- use_module(splitting).
:- set_prolog_flag(optimise, true).

/** <module> Rules with little loss for their price, by local search

The region with the most loss is visited first. Its rule is revised, and goes if it has
ceased to pay. Otherwise it is offered an exception. Each change lowers the loss plus the
prices, so the search ends, and nothing in it is random.

A region that gets no exception is marked with Price-Rows. It is visited again at the
next price, or when many of its rows have changed.
*/

%!  descended(+Descent, +Regions0, -Regions) is det.

descended(Descent, Regions0, Regions) :-
    fields(Descent, descent{price:Price}),
    convlist(due(Price), Regions0, Due),
    (   sort(1, @>=, Due, [_-Rule|_])
    ->  visited(Descent, Rule, Regions0, Regions1),
        descended(Descent, Regions1, Regions)
    ;   Regions = Regions0
    ).

due(Price, Region, Loss-Rule) :-
    fields(Region, region{rule:Rule, loss:Loss}),
    \+ tried_at(Region, Price).

% It had nearly the same rows then.
tried_at(Region, Price) :-
    fields(Region, region{rows:Rows, tried:Price-Earlier}),
    setting(changed_rows, Part),
    popcount(Rows xor Earlier) * Part =< popcount(Rows).

visited(Descent, Top, Regions0, Regions) :-
    fields(Top, rule{premise:[]}), !,
    with_exception(Descent, Top, Regions0, Regions).
visited(Descent, Rule0, Regions0, Regions) :-
    rule_region(Rule0, Regions0, Region),
    ( tried_at(Region, _) -> Grain = none ; Grain = fine ),     % the price hardly moves a bound
    without_rule(Descent, Rule0, Regions0, Others),
    (   paying(Grain, Descent, Others, Rule0, Rule)
    ->  ( Rule == Rule0 -> Regions1 = Regions0 ; with_rule(Descent, Rule, Others, Regions1) ),
        with_exception(Descent, Rule, Regions1, Regions)
    ;   Regions = Others
    ).

paying(Grain, Descent, Others, Rule0, Rule) :-
    revised(Grain, Descent, Others, Rule0, Profit-Rule),
    Profit > 0.

with_exception(Descent, Parent, Regions0, Regions) :-
    (   exception(Descent, Parent, Regions0, Exception)
    ->  with_rule(Descent, Exception, Regions0, Regions)
    ;   fields(Descent, descent{price:Price}),
        marked(Parent, Price, Regions0, Regions)
    ).

% It grows at a lower price first, as some conditions pay only together.
exception(Descent, Parent, Regions, Exception) :-
    fields(Descent, descent{price:Price, most:Most, starts:Few}),
    length(Regions, Count),
    Count < Most,
    rule_region(Parent, Regions, Region),
    fields(Region, region{loss:Loss}),
    Loss > Price,
    setting(growing_price, Share),
    Lower is Share * Price,
    changed(Descent, descent{price:Lower}, Lenient),
    member(Kind, [narrower, enclosing]),
    ranked_proposals(start(Kind, Descent, Region), Lenient, Regions, Starts),
    limit(Few, member(_-Start, Starts)),
    revised(rough, Lenient, Regions, Start, _-Grown),
    rule_profit(Descent, Regions, Grown, Profit),
    Profit > -Price,        % finer bounds would hardly make up for more
    paying(fine, Descent, Regions, Grown, Exception).

start(narrower, Descent, Region, Premise, Action) :-
    fields(Region, region{rule:Parent, rows:Rows}),
    fields(Parent, rule{premise:Inherited}),
    narrower(Descent, Rows, Inherited, Premise, Action).
% Not every rule may change its action (see gaps.pl), so another must take rows that call for that.
start(enclosing, Descent, Region, Premise, Action) :-
    fields(Region, region{rule:Parent, rows:Rows, classes:Classes}),
    fields(Parent, rule{premise:Inherited, action:Usual}),
    likeliest(Classes, Rows, Action),
    Action \== Usual,
    fields(Descent, descent{problem:Problem, questions:Questions}),
    limit(2, enclosing_premise(Problem, Questions, Rows, Inherited, Premise)).

%!  settled(+Descent, +Regions0, -Regions) is det.
%
%   Rules change or go until none does. None is added, and no bound moves. For accuracy they
%   are reshaped. For log loss that would fit the noise that smoothed labels have kept out,
%   so only their actions may change.

settled(Descent, Regions0, Regions) :-
    ( fields(Descent, descent{objective:accuracy}) -> Change = paying(none) ; Change = supported ),
    each_rule(Change, Descent, Regions0, Regions1),
    maplist(regions_rules, [Regions0, Regions1], [Before, After]),
    ( Before == After -> Regions = Regions1 ; settled(Descent, Regions1, Regions) ).

supported(Descent, Others, Rule0, Rule) :-
    relabelled(Descent, Others, Rule0, Profit-Rule),
    Profit > 0.

%!  each_rule(:Change, +Descent, +Regions0, -Regions) is det.
%
%   Each rule but the top one in turn becomes call(Change, Descent, Others, Rule0, Rule),
%   or goes if that fails.

:- meta_predicate each_rule(4, +, +, -).

each_rule(Change, Descent, Regions0, Regions) :-
    specific_rules(Regions0, Rules),
    foldl(change_rule(Change, Descent), Rules, Regions0, Regions).

change_rule(Change, Descent, Rule0, Regions0, Regions) :-
    without_rule(Descent, Rule0, Regions0, Others),
    (   call(Change, Descent, Others, Rule0, Rule)
    ->  ( Rule == Rule0 -> Regions = Regions0 ; with_rule(Descent, Rule, Others, Regions) )
    ;   Regions = Others
    ).

%!  without_least(+Descent, +Regions0, -Regions) is semidet.
%
%   The rule with the least profit goes. Fails if only the top one is left.

without_least(Descent, Regions0, Regions) :-
    specific_rules(Regions0, Rules),
    aggregate_all(min(Profit, Others),
                  ( member(Rule, Rules),
                    without_rule(Descent, Rule, Regions0, Others),
                    rule_profit(Descent, Others, Rule, Profit)
                  ),
                  min(_, Regions)).

specific_rules(Regions, Specific) :-
    regions_rules(Regions, Rules),
    once(append(Specific, [_], Rules)).

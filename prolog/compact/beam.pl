:- module(qlearn_beam,
          [ best_rule/5,
            best_rule/6,
            fitted_rule/5
          ]).
:- use_module(criterion).
:- use_module(evaluation).
:- use_module(gain).
:- use_module(line_search).
:- use_module(literals).
:- use_module(problem).
:- use_module(records).
:- use_module(rng).
:- use_module(tuning).
:- use_module(work).
:- set_prolog_flag(optimise, true).

/** <module> The best next rule

A beam search over the premises that hold in a wrongly answered state, the
seed. Rules are valued as in gain.pl.
*/

%!  best_rule(+Search, +Strategy, +Evaluation, -Rule, -Seeds) is det.
%!  best_rule(+Search, +Strategy, +Least, +Evaluation, -Rule, -Seeds) is det.
%
%   Seeds is the set of the errors that were tried. Rule is `none` if no
%   rule gains anything, or has a value above Least.

best_rule(Search, Strategy, Evaluation, Rule, Seeds) :-
    best_rule(Search, Strategy, 0, Evaluation, Rule, Seeds).

best_rule(Search, Strategy, Least, Evaluation, Rule, Seeds) :-
    fields(Strategy, strategy{seeds:Tries}),
    fields(Evaluation, evaluation{errors:Errors}),
    try_seeds(Tries, Errors, Search, Strategy, Evaluation, best(Least, none), Best, Untried),
    Seeds is Errors xor Untried,
    (   Best = best(_, none)
    ->  Rule = none
    ;   found_rule(Search, Best, Rule)
    ).

%!  fitted_rule(+Search, +Evaluation, +Premise, +Action, -Rule) is semidet.
%
%   Rule has the sensors of Premise, with the bounds and sets that gain most.

fitted_rule(Search, Evaluation, Premise, Action, Rule) :-
    fields(Search, search{problem:Problem}),
    once(tuned_strategy(paying, Strategy)),
    target(Problem, Evaluation, Action, 0, Strategy, Target),
    start(Problem, Target, [], Premise, _, best(0, none), Best),
    found_rule(Search, Best, Rule).

found_rule(Search, Best, Rule) :-
    Best = best(_, found(_, _)),
    line_search(Search, Best, best(_, found(Premise, Target))),
    fields(Target, target{action:Action}),
    fields(Search, search{problem:Problem}),
    make_rule(Problem, Premise, Action, Rule).

target(Problem, Evaluation, Action, MinLevel, Strategy, Target) :-
    fields(Evaluation, evaluation{tiers:Tiers, correct:Correct, errors:Errors}),
    problem_class(Problem, Action, Class),
    fields(Class, class{right:Right, wrong:Wrong}),
    fields(Problem, problem{criterion:Criterion}),
    criterion_within(Criterion, Right /\ Errors, Fixable),
    criterion_within(Criterion, Wrong /\ Correct, Breakable),
    fields(Target, target{action:Action, class:Class, fixable:Fixable, breakable:Breakable,
                          tiers:Tiers, min_level:MinLevel, strategy:Strategy}).

try_seeds(Tries, Errors, _, _, _, Best, Best, Errors) :-
    ( Tries =:= 0 ; Errors =:= 0 ), !.
try_seeds(Tries, Errors, Search, Strategy, Evaluation, Best0, Best, Untried) :-
    fields(Search, search{problem:Problem, rng:Rng}),
    random_state(Rng, Errors, Seed),
    seed_literals(Search, Seed, Literals),
    right_actions(Problem, Seed, Right),
    tried_actions(Problem, Evaluation, Right, Actions),
    foldl(try_action(Search, Strategy, Evaluation, Seed, Literals), Actions, Best0, Best1),
    Left is Tries - 1,
    Rest is Errors xor (1 << Seed),
    try_seeds(Left, Rest, Search, Strategy, Evaluation, Best1, Best, Untried).

tried_actions(Problem, Evaluation, Right, Actions) :-
    fields(Problem, problem{vocabulary:rich}),
    tuned(tried_actions, Most),
    length(Actions, Most),
    append(Actions, [_|_], Ordered),
    same_length(Right, Ordered), !,
    fields(Evaluation, evaluation{errors:Errors}),
    map_list_to_pairs(fixable_count(Problem, Errors), Right, Pairs),
    sort(1, @>=, Pairs, Sorted),
    pairs_values(Sorted, Ordered).
tried_actions(_, _, Actions, Actions).

fixable_count(Problem, Errors, Action, Count) :-
    problem_class(Problem, Action, Class),
    fields(Class, class{right:Right}),
    fields(Problem, problem{criterion:Criterion}),
    loss(Criterion, Right /\ Errors, Count).

try_action(Search, Strategy, Evaluation, Seed, Literals, Action, Best0, Best) :-
    fields(Search, search{problem:Problem}),
    fields(Evaluation, evaluation{rules:Rules}),
    strongest_wrong(Rules, Seed, Culprit, Weaker),
    fields(Culprit, rule{level:MinLevel, premise:Blamed}),
    target(Problem, Evaluation, Action, MinLevel, Strategy, Target),
    fields(Strategy, strategy{max_level:MaxLevel}),
    tuned(exception_level, Deep),
    (   MinLevel >= Deep, MinLevel < MaxLevel
    ->  exception_starts(Weaker, Seed, Action, Blamed, MaxLevel, Premises),
        foldl(start(Problem, Target, Literals), Premises, Nodes, Best0, Best1),
        beam(Nodes, Search, Target, Best1, Best2)
    ;   Best2 = Best0
    ),
    tuned(fresh_start_level, Cheap),
    (   ( MinLevel < Deep ; MinLevel =< Cheap, MaxLevel \== inf ; Best2 = best(_, none) )
    ->  fields(Problem, problem{all:All}),
        fields(Empty, node{premise:[], level:0, cover:All, literals:Literals}),
        beam([Empty], Search, Target, Best2, Best)
    ;   Best = Best2
    ).

strongest_wrong([Rule|Rules], Seed, Culprit, Weaker) :-
    fields(Rule, rule{consistent:Consistent}),
    (   getbit(Consistent, Seed) =:= 0
    ->  Culprit = Rule,
        Weaker = Rules
    ;   strongest_wrong(Rules, Seed, Culprit, Weaker)
    ).

% An exception to the wrong rule starts from its premise, alone or together with
% that of the strongest rule that it wrongly overrides.
exception_starts(Weaker, Seed, Action, Blamed, MaxLevel, [Blamed|Joint]) :-
    (   fields(Overridden, rule{action:Action, premise:Intervals, positives:Positives}),
        member(Overridden, Weaker),
        getbit(Positives, Seed) =:= 1,
        foldl(narrowed, Intervals, Blamed, Premise),
        Premise \== Blamed,
        length(Premise, Level),
        Level =< MaxLevel
    ->  Joint = [Premise]
    ;   Joint = []
    ).

start(Problem, Target, Literals0, Premise, Node, Best0, Best) :-
    length(Premise, Level),
    premise_cover(Problem, Premise, Cover),
    exclude(on_sensor_of(Premise), Literals0, Literals),
    fields(Node, node{premise:Premise, level:Level, cover:Cover, literals:Literals}),
    consider(Problem, Target, Premise, Cover, Best0, Best).

on_sensor_of(Premise, Literal) :-
    fields(Literal, literal{interval:interval(Sensor, _, _, _)}),
    memberchk(interval(Sensor, _, _, _), Premise).

beam([], _, _, Best, Best) :- !.
beam(Nodes, Search, Target, Best0, Best) :-
    expand(Nodes, Search, Target, Best0, Best1, Candidates),
    sort(1, @>, Candidates, Sorted),    % equal scores are mostly one premise in two orders
    fields(Target, target{strategy:Strategy}),
    fields(Strategy, strategy{width:Width}),
    survivors(Sorted, Width, Search-Sorted, Next),
    beam(Next, Search, Target, Best1, Best).

expand([], _, _, Best, Best, []).
expand([Node|Nodes], Search, Target, Best0, Best, Candidates) :-
    fields(Node, node{level:Level0, cover:Cover, literals:Literals}),
    fields(Target, target{fixable:Fixable, breakable:Breakable, tiers:Tiers, min_level:MinLevel,
                          strategy:Strategy}),
    fields(Strategy, strategy{overhead:Overhead, penalty:Given, max_level:MaxLevel}),
    Level is max(Level0 + 1, MinLevel),
    Level =< MaxLevel,
    \+ finished(Search, Level0, MinLevel, Cover, Breakable), !,
    at_level(Tiers, Level, Correct, _),
    fields(Search, search{problem:Problem}),
    fields(Problem, problem{all:All}),
    Open is All xor Correct,
    criterion_within(Fixable, Cover, Positive),
    criterion_within(Breakable, Cover /\ Open, Negative),
    penalty(Given, Fixable, Breakable, All, Open, Penalty),
    Best0 = best(Value, _),
    Floor is truncate(Value * (Level + Overhead)),
    scan(Literals, Positive, Negative, Floor, Penalty, Node-Kept, Kept, Promising, Candidates,
         Rest),
    length(Literals, Count),
    tuned(work(expansion), Rate),
    spend(Search, Rate, Count),
    (   Level0 + 1 >= MinLevel
    ->  sort(1, @>=, Promising, Ordered),
        consider_each(Ordered, Node, Level + Overhead, Search, Target, Best0, Best1)
    ;   Best1 = Best0
    ),
    expand(Nodes, Search, Target, Best1, Best, Rest).
expand([_|Nodes], Search, Target, Best0, Best, Candidates) :-
    expand(Nodes, Search, Target, Best0, Best, Candidates).

% With relations a premise could grow very long, so it stops once it breaks nothing and
% has the level to win.
finished(Search, Level, MinLevel, Cover, Breakable) :-
    Level > MinLevel,
    fields(Search, search{problem:Problem}),
    fields(Problem, problem{vocabulary:rich}),
    loss(Breakable, Cover, Loss),
    Loss =:= 0.

% `lift` ranks premises by how far their odds of fixing stand above those of all
% states, so that a wide range does not win by its width alone.
penalty(lift, Fixable, Breakable, All, Open, odds(Odds)) :- !,
    loss(Fixable, All, Fixed),
    loss(Breakable, Open, Broken),
    Odds is Fixed / (Broken + 1.0).
penalty(Penalty, _, _, _, _, Penalty).

% A literal that fixes no more than Floor states cannot beat the best rule,
% here or in any longer premise.
scan([], _, _, _, _, _, [], [], Rest, Rest).
scan([Literal|Literals], Positive, Negative, Floor, Penalty, Parent, Kept, Promising, Candidates,
     Rest) :-
    fields(Literal, literal{set:Set}),
    loss(Positive, Set, Fixed),
    (   Fixed > Floor
    ->  loss(Negative, Set, Broken),
        (   Penalty = odds(Odds)
        ->  Score is (Fixed - Odds * Broken) / sqrt(Fixed + Broken)
        ;   Score is Fixed * Fixed / (Fixed + Penalty * Broken)
        ),
        Kept = [Literal|Kept1],
        Candidates = [candidate(Score, Literal, Parent)|Candidates1],
        Bound is Fixed - Broken,
        (   Bound > Floor
        ->  Promising = [Bound-Literal|Promising1]
        ;   Promising = Promising1
        ),
        scan(Literals, Positive, Negative, Floor, Penalty, Parent, Kept1, Promising1, Candidates1,
             Rest)
    ;   scan(Literals, Positive, Negative, Floor, Penalty, Parent, Kept, Promising, Candidates,
             Rest)
    ).

consider_each([Bound-Literal|Promising], Node, Level + Overhead, Search, Target, Best0, Best) :-
    Best0 = best(Value, _),
    Bound > Value * (Level + Overhead), !,
    fields(Node, node{premise:Premise0, cover:Cover0}),
    fields(Literal, literal{interval:Interval, set:Set}),
    narrowed(Interval, Premise0, Premise),
    Cover is Cover0 /\ Set,
    tuned(work(candidate), Rate),
    spend(Search, Rate, 1),
    fields(Search, search{problem:Problem}),
    consider(Problem, Target, Premise, Cover, Best0, Best1),
    consider_each(Promising, Node, Level + Overhead, Search, Target, Best1, Best).
consider_each(_, _, _, _, _, Best, Best).

survivors([candidate(_, Literal, Parent-Kept)|Candidates], Width, Search-Sorted, [Node|Nodes]) :-
    Width > 0, !,
    fields(Literal, literal{side:Side, interval:Interval, set:Set}),
    fields(Parent, node{premise:Premise0, cover:Cover0}),
    narrowed(Interval, Premise0, Premise),
    length(Premise, Level),
    Cover is Cover0 /\ Set,
    Interval = interval(Sensor, _, _, _),
    (   Premise0 \== [], \+ fields(Search, search{relevance:none})
    ->  tuned(inherited_literals, Most),
        best_literals(Sorted, Parent, Most, Inherited)
    ;   Inherited = Kept
    ),
    remaining(Inherited, Sensor, Side, Literals),
    fields(Node, node{premise:Premise, level:Level, cover:Cover, literals:Literals}),
    Left is Width - 1,
    survivors(Candidates, Left, Search-Sorted, Nodes).
survivors(_, _, _, []).

% A search that goes by relevance extends a premise of two conditions or more only by the
% literals that did best on its parent. Two that say nothing alone are still tried together.
best_literals([candidate(_, Literal, Extended-_)|Candidates], Parent, Most, Literals) :-
    Most > 0, !,
    (   same_term(Extended, Parent)
    ->  Literals = [Literal|Rest],
        Left is Most - 1,
        best_literals(Candidates, Parent, Left, Rest)
    ;   best_literals(Candidates, Parent, Most, Literals)
    ).
best_literals(_, _, _, []).

% After a bound, only the opposite bound is left of that sensor's literals.
remaining([], _, _, []).
remaining([Literal|Literals], Sensor, Side, Left) :-
    (   fields(Literal, literal{side:Other, interval:interval(Sensor, _, _, _)}),
        \+ opposite(Side, Other)
    ->  Left = Rest
    ;   Left = [Literal|Rest]
    ),
    remaining(Literals, Sensor, Side, Rest).

opposite(low, high).
opposite(high, low).

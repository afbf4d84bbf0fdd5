:- module(qlearn_fitting_revision,
          [ revised/5,
            relabelled/4,
            ranked_proposals/4,
            narrower/5,
            rule_profit/4,
            rounded/5
          ]).
:- use_module('../compact/literals').
:- use_module('../compact/problem').
:- use_module('../compact/records').
:- use_module('../compact/sets').
:- use_module('../compact/simplification').
:- use_module('../core/bitsets').
:- use_module(regions).
:- use_module(settings).
:- use_module(splitting).
:- set_prolog_flag(optimise, true).

/** <module> Making one rule better, beside the regions of the others

A rule's _profit_ is the loss that it saves, less the price of its terms.
Rules are passed on as Profit-Rule.
*/

%!  revised(+Grain, +Descent, +Others, +Rule0, -Best) is det.
%
%   The bounds of Rule0 move, and then it is reshaped. Grain is `rough` for one step of
%   each bound, `fine` for ever smaller ones, or `none`.

revised(Grain, Descent, Others, Rule0, Best) :-
    rule_profit(Descent, Others, Rule0, Profit),
    fields(Rule0, rule{premise:Premise}),
    foldl(moved_bounds(Grain, Descent, Others), Premise, Profit-Rule0, Moved),
    reshaped(Descent, Others, Moved, Best).

%!  relabelled(+Descent, +Others, +Rule0, -Best) is det.
%
%   Best is Rule0, with another action if that adds to the profit.

relabelled(Descent, Others, Rule0, Best) :-
    rule_profit(Descent, Others, Rule0, Profit),
    decided_rows(Descent, Others, Rule0, Rows),
    (   better(likelier(Descent, Rows, Rule0), Descent, Others, Profit, Better)
    ->  Best = Better
    ;   Best = Profit-Rule0
    ).

% Conditions go and come for as long as that adds to the profit.
reshaped(Descent, Others, Best0, Best) :-
    Best0 = Profit-Rule0,
    fields(Descent, descent{problem:Problem}),
    (   better(simpler(Problem, Rule0), Descent, Others, Profit, Best1)
    ->  reshaped(Descent, Others, Best1, Best)
    ;   better(sharper(Descent, Others, Rule0), Descent, Others, Profit, Best1)
    ->  reshaped(Descent, Others, Best1, Best)
    ;   Best = Best0
    ).

better(Propose, Descent, Others, Least, Profit-Rule) :-
    ranked_proposals(Propose, Descent, Others, [Profit-Rule|_]),
    Profit > Least.

%!  ranked_proposals(:Propose, +Descent, +Others, -Ranked) is det.
%
%   Ranked has the rule for each call(Propose, Premise, Action) that is allowed, best first.

:- meta_predicate ranked_proposals(2, +, +, -).

ranked_proposals(Propose, Descent, Others, Ranked) :-
    findall(Premise-Action, call(Propose, Premise, Action), Proposals),
    convlist(valued(Descent, Others), Proposals, Valued),
    sort(1, @>=, Valued, Ranked).

valued(Descent, Others, Premise-Action, Profit-Rule) :-
    Premise \== [],
    fields(Descent, descent{problem:Problem}),
    forall(member(interval(_, Low, High, _), Premise), Low =< High),
    make_rule(Problem, Premise, Action, Rule),
    rule_profit(Descent, Others, Rule, Profit).

%!  rule_profit(+Descent, +Others, +Rule, -Profit) is det.
%
%   The second bound of a range counts as a term. Past the conditions that it takes to tell the
%   classes apart, each costs more than the one before: there are ever more long premises, and
%   some fit by chance.

rule_profit(Descent, Others, Rule, Profit) :-
    rule_gain(Descent, Others, Rule, Gain),
    fields(Descent, descent{problem:Problem, price:Price}),
    fields(Problem, problem{axes:Axes, classes:Classes}),
    fields(Rule, rule{terms:Terms, level:Level, premise:Premise}),
    bands(Premise, Axes, 0, Bands),
    compound_name_arity(Classes, _, Count),
    Depth is max(0, Level - log(max(2, Count)) / log(2)),
    setting(depth_terms, PerStep),
    Profit is Gain - Price * (Terms + Bands + PerStep * Depth * (Depth + 1) / 2).

bands([], _, Bands, Bands).
bands([interval(Sensor, Low, High, Holes)|Intervals], Axes, Bands0, Bands) :-
    (   Low > 1, Holes =:= 0,
        arg(Sensor, Axes, Axis),
        fields(Axis, axis{scale:Scale, count:Count}),
        High < Count,
        ( Scale == continuous -> true ; Scale == whole, Low < High )
    ->  Bands1 is Bands0 + 1
    ;   Bands1 = Bands0
    ),
    bands(Intervals, Axes, Bands1, Bands).

% A condition goes, a range loses one end, or a set gets one value more or less.
simpler(Problem, Rule, Premise, Action) :-
    fields(Rule, rule{premise:Premise0, action:Action}),
    select(Old, Premise0, Rest),
    (   Premise = Rest
    ;   Old = interval(Sensor, Low, High, Holes),
        problem_axis(Problem, Sensor, Axis),
        fields(Axis, axis{scale:Scale, count:Count, excludable:Excludable}),
        (   label_like(Axis),
            set_member(Code, Excludable),
            toggled(Axis, Code, Old, New)
        ;   Scale \== nominal, Holes =:= 0, Low > 1, High < Count,
            member(New, [interval(Sensor, 1, High, 0), interval(Sensor, Low, Count, 0)])
        ),
        ord_add_element(Rest, New, Premise)
    ).

% The rule gets the action that suits its rows best, or a condition that tells them apart.
sharper(Descent, Others, Rule, Premise, Action) :-
    fields(Rule, rule{premise:Premise0}),
    decided_rows(Descent, Others, Rule, Rows),
    (   likelier(Descent, Rows, Rule, Premise, Action)
    ;   narrower(Descent, Rows, Premise0, Premise, Action)
    ).

likelier(Descent, Rows, Rule, Premise, Action) :-
    fields(Descent, descent{classes:Classes}),
    fields(Rule, rule{premise:Premise, action:Action0}),
    likeliest(Classes, Rows, Action),
    Action \== Action0.

%!  narrower(+Descent, +Rows, +Premise0, -Premise, -Action) is nondet.
%
%   Premise has one more of the conditions that divide Rows best, and
%   Action is the likeliest in those that meet it.

narrower(Descent, Rows, Premise0, Premise, Action) :-
    fields(Descent, descent{problem:Problem, classes:Every, questions:Questions}),
    present_classes(Every, Rows, Classes),
    telling_intervals(Classes, Questions, Rows, Intervals),
    member(Interval, Intervals),
    interval_set(Problem, Interval, Set),
    Met is Set /\ Rows,
    likeliest(Classes, Met, Action),
    narrowed(Interval, Premise0, Premise).

moved_bounds(none, _, _, _, Best, Best) :- !.
moved_bounds(Grain, Descent, Others, interval(Sensor, Low, _, Holes), Best0, Best) :-
    fields(Descent, descent{problem:Problem}),
    problem_axis(Problem, Sensor, Axis),
    (   ( fields(Axis, axis{scale:nominal}) ; Low =:= 0 ; Holes =\= 0 )
    ->  Best = Best0
    ;   cut_spacing(Problem, Axis, Spacing),
        Step is (Spacing + 1) // 2,
        steps(Step, Grain, Axis, Descent, Others, Best0, Best)
    ).

steps(0, _, _, _, _, Best, Best) :- !.
steps(Step, Grain, Axis, Descent, Others, Best0, Best) :-
    Best0 = Profit-Rule,
    fields(Descent, descent{price:Price}),
    setting(shift_cost, Share),
    Least is Profit + Share * Price,
    ( better(shifted(Axis, Step, Rule), Descent, Others, Least, Best1) -> true ; Best1 = Best0 ),
    ( Grain == fine -> Next is Step // 2 ; Next = 0 ),
    steps(Next, Grain, Axis, Descent, Others, Best1, Best).

shifted(Axis, Step, Rule, Premise, Action) :-
    fields(Axis, axis{sensor:Sensor, count:Count}),
    fields(Rule, rule{premise:Premise0, action:Action}),
    selectchk(interval(Sensor, Low0, High0, 0), Premise0, Rest),
    ( Shift = Step ; Shift is -Step ),
    (   Low0 > 1, Low is max(1, Low0 + Shift), High = High0
    ;   High0 < Count, High is min(Count, High0 + Shift), Low = Low0
    ),
    is_condition(Axis, interval(Sensor, Low, High, 0)),
    ord_add_element(Rest, interval(Sensor, Low, High, 0), Premise).

%!  rounded(+Columns, +Descent, +Others, +Rule0, -Rule) is det.
%
%   Rule has the roundest bounds that the rows can hardly tell from those of Rule0.

rounded(Columns, Descent, Others, Rule0, Rule) :-
    fields(Rule0, rule{premise:Premise}),
    foldl(rounded_interval(Columns, Descent, Others), Premise, Rule0, Rule).

rounded_interval(Columns, Descent, Others, interval(Sensor, Low0, High0, 0), Rule0, Rule) :-
    Low0 > 0,
    fields(Descent, descent{problem:Problem, price:Price}),
    problem_axis(Problem, Sensor, Axis),
    \+ fields(Axis, axis{scale:nominal}),
    nth1(Sensor, Columns, column(_, Values, _)),
    rule_profit(Descent, Others, Rule0, Profit),
    setting(rounding_cost, Share),
    Least is Profit - Share * Price,
    Trial = trial(Descent, Others, Rule0, Axis, Least),
    setting(bound_margin, Margin),
    round_cut(low_serves(Trial, High0), Margin, Axis, Values, Low0, Low),
    Next0 is High0 + 1,
    round_cut(high_serves(Trial, Low), Margin, Axis, Values, Next0, Next),
    bounded(Trial, Low, Next - 1, Rule), !.
rounded_interval(_, _, _, _, Rule, Rule).

low_serves(Trial, High, Cut) :-
    bounded(Trial, Cut, High, _).

high_serves(Trial, Low, Cut) :-
    bounded(Trial, Low, Cut - 1, _).

bounded(trial(Descent, Others, Rule0, Axis, Least), Low, Last, Rule) :-
    High is Last,
    fields(Axis, axis{sensor:Sensor}),
    fields(Rule0, rule{premise:Premise0, action:Action}),
    Interval = interval(Sensor, Low, High, 0),
    is_condition(Axis, Interval),
    selectchk(interval(Sensor, _, _, _), Premise0, Interval, Premise),
    valued(Descent, Others, Premise-Action, Profit-Rule),
    Profit >= Least.

:- module(qlearn_beam,
          [ best_rule/6
          ]).
:- use_module(dice).
:- use_module(options).
:- use_module(problem).
:- use_module(standing).
:- set_prolog_flag(optimise, true).

/** <module> The best next rule

A beam search over the premises that hold in a wrongly answered state, the
seed. A rule's gain is the states that it mends less those that it breaks,
at the rank that its level and its honest weight give it.

A style is style(Seeds, Width, Overhead, Caution, Deepest): how many seeds to
try, the beam's width, what a rule costs beside its conditions, how much a
broken state counts against a premise while it is still growing, and the
highest level allowed, or `inf`.
*/

%!  best_rule(+Problem, +Dice, +Style, +View, -Rule, -Seeds) is det.
%
%   View is view(Rules, Tiers, Right, Open): the rules, their standing, and the
%   wrong states still worth mending, from which Seeds are drawn. Rule is `none`
%   if no rule gains anything.

best_rule(Problem, Dice, Style, View, Rule, Seeds) :-
    Style = style(Tries, _, _, _, _),
    View = view(_, _, _, Open),
    try_seeds(Tries, Open, Problem, Dice, Style, View, best(0, none), Best, Untried),
    Seeds is Open xor Untried,
    (   Best = best(_, none)
    ->  Rule = none
    ;   tune(Problem, Dice, Best, best(_, found(Premise, aim(Action, _, _, _, _, _)))),
        make_rule(Problem, Premise, Action, Rule)
    ).

try_seeds(Tries, Open, _, _, _, _, Best, Best, Open) :-
    ( Tries =:= 0 ; Open =:= 0 ), !.
try_seeds(Tries, Open, Problem, Dice, Style, View, Best0, Best, Untried) :-
    pick_state(Dice, Open, Seed),
    seed_options(Problem, Dice, Seed, Options),
    right_actions(Problem, Seed, Actions),
    foldl(try_action(Problem, Dice, Style, View, Seed, Options), Actions, Best0, Best1),
    Left is Tries - 1,
    Rest is Open xor (1 << Seed),
    try_seeds(Left, Rest, Problem, Dice, Style, View, Best1, Best, Untried).

try_action(Problem, Dice, Style, View, Seed, Options, Action, Best0, Best) :-
    View = view(Rules, Tiers, Answered, Open),
    problem_all(Problem, All),
    problem_action(Problem, Action, Right, Wrong),
    Mendable is Right /\ Open,
    Breakable is Wrong /\ Answered,
    culprit(Rules, Seed, r(Key, _, Blamed, _, _, _), Weaker),
    Needed is Key >> 43,    % no rule of a lower level can mend the seed
    Style = style(_, _, Overhead, _, Deepest),
    Aim = aim(Action, Right, Mendable, Breakable, Tiers, Overhead),
    Job = job(Problem, Dice, Style, Aim, Needed),
    (   Needed >= 2, Needed < Deepest
    ->  exception_starts(Weaker, Seed, Action, Blamed, Deepest, Premises),
        foldl(start(Problem, Aim, Options), Premises, Nodes, Best0, Best1),
        beam(Nodes, Job, Best1, Best2)
    ;   Best2 = Best0
    ),
    % A search from nothing is the dearer the deeper it must go.
    (   ( Needed < 2 ; Needed =< 5, Deepest \== inf ; Best2 = best(_, none) )
    ->  beam([node([], 0, All, Options)], Job, Best2, Best)
    ;   Best = Best2
    ).

% The strongest rule that is wrong in the seed.
culprit([Rule|Rules], Seed, Culprit, Weaker) :-
    arg(5, Rule, Clear),
    (   getbit(Clear, Seed) =:= 0
    ->  Culprit = Rule,
        Weaker = Rules
    ;   culprit(Rules, Seed, Culprit, Weaker)
    ).

% An exception to the culprit starts from its premise, alone or together with
% that of the strongest rule that it wrongly overrides.
exception_starts(Weaker, Seed, Action, Blamed, Deepest, [Blamed|Joint]) :-
    (   member(r(_, Action, Spans, Good, _, _), Weaker),
        getbit(Good, Seed) =:= 1,
        foldl(narrowed, Spans, Blamed, Premise),
        Premise \== Blamed,
        length(Premise, Level),
        Level =< Deepest
    ->  Joint = [Premise]
    ;   Joint = []
    ).

start(Problem, Aim, Options0, Premise, node(Premise, Level, Cover, Options), Best0, Best) :-
    length(Premise, Level),
    premise_cover(Problem, Premise, Cover),
    exclude(on_sensor_of(Premise), Options0, Options),
    consider(Problem, Aim, Premise, Cover, Best0, Best).

on_sensor_of(Premise, o(_, c(Sensor, _, _), _)) :-
    memberchk(c(Sensor, _, _), Premise).

beam([], _, Best, Best) :- !.
beam(Nodes, Job, Best0, Best) :-
    expand(Nodes, Job, Best0, Best1, Candidates),
    sort(1, @>, Candidates, Sorted),    % equal scores are mostly one premise in two orders
    Job = job(_, _, style(_, Width, _, _, _), _, _),
    survivors(Sorted, Width, Next),
    beam(Next, Job, Best1, Best).

expand([], _, Best, Best, []).
expand([Node|Nodes], Job, Best0, Best, Candidates) :-
    Node = node(_, Level0, Cover, Options),
    Job = job(_, Dice, style(_, _, _, Heed, Deepest), Aim, Needed),
    Aim = aim(_, _, Mendable, Breakable, Tiers, Overhead),
    Level is max(Level0 + 1, Needed),
    Level =< Deepest, !,
    level_standing(Tiers, Level, Safe, _),
    Plus is Cover /\ Mendable,
    Exposed is Cover /\ Breakable,
    Minus is Exposed xor (Exposed /\ Safe),
    caution(Heed, Mendable, Breakable, Safe, Caution),
    Best0 = best(Value, _),
    Floor is truncate(Value * (Level + Overhead)),
    scan(Options, Plus, Minus, Floor, Caution, Node-Kept, Kept, Hopeful, Candidates, Rest),
    length(Options, Count),
    Work is Count + 8,
    spend(Dice, Work),
    (   Level0 + 1 >= Needed
    ->  sort(1, @>=, Hopeful, Ordered),
        judge(Ordered, Node, Level, Job, Best0, Best1)
    ;   Best1 = Best0
    ),
    expand(Nodes, Job, Best1, Best, Rest).
expand([_|Nodes], Job, Best0, Best, Candidates) :-
    expand(Nodes, Job, Best0, Best, Candidates).

% The style `lift` ranks premises by how far their odds of mending stand above
% those of all states, so that a wide range does not win by its width alone.
caution(lift, Mendable, Breakable, Safe, odds(Odds)) :- !,
    Odds is popcount(Mendable) / (popcount(Breakable) - popcount(Breakable /\ Safe) + 1.0).
caution(Caution, _, _, _, Caution).

% An option that mends no more than Floor states cannot beat the best rule,
% here or in any longer premise.
scan([], _, _, _, _, _, [], [], Rest, Rest).
scan([Option|Options], Plus, Minus, Floor, Caution, Parent, Kept, Hopeful, Candidates, Rest) :-
    Option = o(_, _, Set),
    Mends is popcount(Plus /\ Set),
    (   Mends > Floor
    ->  Breaks is popcount(Minus /\ Set),
        (   Caution = odds(Odds)
        ->  Score is (Mends - Odds * Breaks) / sqrt(Mends + Breaks)
        ;   Score is Mends * Mends / (Mends + Caution * Breaks)
        ),
        Kept = [Option|Kept1],
        Candidates = [c(Score, Option, Parent)|Candidates1],
        Bound is Mends - Breaks,
        (   Bound > Floor
        ->  Hopeful = [Bound-Option|Hopeful1]
        ;   Hopeful = Hopeful1
        ),
        scan(Options, Plus, Minus, Floor, Caution, Parent, Kept1, Hopeful1, Candidates1, Rest)
    ;   scan(Options, Plus, Minus, Floor, Caution, Parent, Kept, Hopeful, Candidates, Rest)
    ).

judge([Bound-o(_, Span, Set)|Hopeful], Node, Level, Job, Best0, Best) :-
    Job = job(Problem, Dice, _, Aim, _),
    Aim = aim(_, _, _, _, _, Overhead),
    Best0 = best(Value, _),
    Bound > Value * (Level + Overhead), !,
    Node = node(Premise0, _, Cover0, _),
    narrowed(Span, Premise0, Premise),
    Cover is Cover0 /\ Set,
    spend(Dice, 7),
    consider(Problem, Aim, Premise, Cover, Best0, Best1),
    judge(Hopeful, Node, Level, Job, Best1, Best).
judge(_, _, _, _, Best, Best).

consider(Problem, Aim, Premise, Cover, best(Value0, _), best(Value, found(Premise, Aim))) :-
    Aim = aim(_, Right, Mendable, Breakable, Tiers, Overhead),
    length(Premise, Level),
    Good is Cover /\ Right,
    cover_key(Problem, Level, Cover, Good, Key),
    standing_at(Tiers, Key, Free, Safe, _),
    Exposed is Cover /\ Breakable,
    Gain is popcount(Good /\ Mendable /\ Free) - popcount(Exposed) + popcount(Exposed /\ Safe),
    Value is Gain / float(Level + Overhead),
    Value > Value0, !.
consider(_, _, _, _, Best, Best).

survivors([c(_, o(Side, Span, Set), node(Premise0, _, Cover0, _)-Kept)|Candidates], Width,
          [node(Premise, Level, Cover, Options)|Nodes]) :-
    Width > 0, !,
    narrowed(Span, Premise0, Premise),
    length(Premise, Level),
    Cover is Cover0 /\ Set,
    Span = c(Sensor, _, _),
    remaining(Kept, Sensor, Side, Options),
    Left is Width - 1,
    survivors(Candidates, Left, Nodes).
survivors(_, _, []).

% After a bound, only the opposite bound is left of that sensor's options.
remaining([], _, _, []).
remaining([Option|Options], Sensor, Side, Left) :-
    (   Option = o(Other, c(Sensor, _, _), _),
        \+ opposite(Side, Other)
    ->  Left = Rest
    ;   Left = [Option|Rest]
    ),
    remaining(Options, Sensor, Side, Rest).

opposite(low, high).
opposite(high, low).

% The beam saw only a sample of the bounds of a sensor with many values, so
% each such bound now moves in halving steps for as long as that gains.
tune(Problem, Dice, Best0, Best) :-
    Best0 = best(_, found(Premise, _)),
    foldl(tune_span(Problem, Dice), Premise, Best0, Best1),
    (   Best1 = best(_, found(Premise, _))
    ->  Best = Best1
    ;   foldl(tune_span(Problem, Dice), Premise, Best1, Best)
    ).

tune_span(Problem, Dice, c(Sensor, _, _), Best0, Best) :-
    problem_axis(Problem, Sensor, axis(_, Kind, Count, _, _, _)),
    (   Kind \== category, Count > 7
    ->  Best0 = best(_, found(Premise, _)),
        selectchk(c(Sensor, _, _), Premise, Others),
        premise_cover(Problem, Others, Cover),
        Step is Count // 6,
        slide(Step, slider(Problem, Dice, Sensor, Count, Others, Cover), Best0, Best)
    ;   Best = Best0
    ).

slide(0, _, Best, Best) :- !.
slide(Step, Slider, Best0, Best) :-
    Back is -Step,
    foldl(shift(Slider), [Back-0, Step-0, 0-Step, 0-Back], Best0, Best1),
    Smaller is Step * 3 // 5,
    slide(Smaller, Slider, Best1, Best).

shift(slider(Problem, Dice, Sensor, Count, Others, Cover0), Down-Up, Best0, Best) :-
    Best0 = best(_, found(Premise0, Aim)),
    memberchk(c(Sensor, Low0, High0), Premise0),
    (   ( Down =\= 0 -> Low0 > 1 ; High0 < Count ),
        Low is max(1, Low0 + Down),
        High is min(Count, High0 + Up),
        Low =< High,
        High - Low < Count - 1
    ->  span_set(Problem, c(Sensor, Low, High), Set),
        Cover is Cover0 /\ Set,
        narrowed(c(Sensor, Low, High), Others, Premise),
        spend(Dice, 14),
        consider(Problem, Aim, Premise, Cover, Best0, Best)
    ;   Best = Best0
    ).

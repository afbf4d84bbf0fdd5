:- module(qlearn_stages,
          [ clear_rules/4
          ]).
:- use_module('../progress').
:- use_module(beam).
:- use_module(growth).
:- use_module(problem).
:- use_module(shrink).
:- use_module(standing).
:- set_prolog_flag(optimise, true).

/** <module> The rules that the data shows clearly, level by level

A rule of a high level that is only roughly right can be overridden only from
a level as high, so every later rule near it must be padded, and splits. Hence
the low levels are filled first, with rules whose gain is beyond chance, and
rules that come to do more harm than good are taken back.
*/

%!  clear_rules(+Problem, +Dice, +Rules0, -Rules) is det.

clear_rules(Problem, Dice, Rules0, Rules) :-
    stages(1, 0, Problem, Dice, Rules0, Rules).

% A level is filled again if it gained and then lost rules. Past the first few,
% two levels in a row that mend under a twentieth of the wrong states end it.
stages(Level, Barren, Problem, Dice, Rules0, Rules) :-
    wrong(Problem, Dice, Rules0, Before),
    (   ( Before =:= 0 ; Barren >= 2, Level > 4 )
    ->  Rules = Rules0
    ;   fill(0, style(3, 4, 1, lift, Level), Problem, Dice, Rules0, Filled),
        without_harmful(Problem, Dice, Filled, Pruned),
        shrink(Problem, Dice, Pruned, Rules1),
        wrong(Problem, Dice, Rules1, After),
        problem_all(Problem, All),
        report_progress('covering the states', 1 - After / (msb(All) + 1)),
        ( After * 20 < Before * 19 -> Idle = 0 ; Idle is Barren + 1 ),
        (   Idle =:= 0, \+ same_length(Filled, Rules1)
        ->  stages(Level, 0, Problem, Dice, Rules1, Rules)
        ;   Deeper is Level + 1,
            stages(Deeper, Idle, Problem, Dice, Rules1, Rules)
        )
    ).

% As wrong_count/3, with the work counted.
wrong(Problem, Dice, Rules, Count) :-
    view(Problem, Dice, Rules, view(_, _, _, Wrong)),
    Count is popcount(Wrong).

fill(Failures, Style, Problem, Dice, Rules0, Rules) :-
    view(Problem, Dice, Rules0, View),
    fill(Failures, Style, Problem, Dice, View, Rules0, Rules).

fill(Failures, Style, Problem, Dice, View, Rules0, Rules) :-
    View = view(_, _, _, Wrong),
    (   ( Wrong =:= 0 ; Failures > msb(popcount(Wrong)) )
    ->  Rules = Rules0
    ;   best_rule(Problem, Dice, Style, View, Rule, _),
        beyond_chance(Rule, View)
    ->  add_rule(Rule, Rules0, Rules1),
        fill(0, Style, Problem, Dice, Rules1, Rules)
    ;   More is Failures + 1,
        fill(More, Style, Problem, Dice, View, Rules0, Rules)
    ).

% The gain is four standard deviations of what tossing a coin would give.
beyond_chance(r(Key, _, _, Good, Clear, _), view(_, Tiers, Right, Wrong)) :-
    standing_at(Tiers, Key, Free, Safe, _),
    Mends is popcount(Good /\ Wrong /\ Free),
    Breaks is popcount(Right) - popcount(Right /\ (Clear \/ Safe)),
    Mends - Breaks >= 4 * sqrt(Mends + Breaks).

without_harmful(Problem, Dice, Rules0, Rules) :-
    view(Problem, Dice, Rules0, view(_, _, Right, _)),
    Count is popcount(Right),
    foldl(drop_if_no_loss(Problem, Dice), Rules0, Count-Rules0, _-Rules).

drop_if_no_loss(Problem, Dice, Rule, Count0-Rules0, Count-Rules) :-
    Rule = r(_, _, [_|_], _, _, _),
    exclude(same_term(Rule), Rules0, Rules),
    view(Problem, Dice, Rules, view(_, _, Right, _)),
    Count is popcount(Right),
    Count >= Count0, !.
drop_if_no_loss(_, _, _, Kept, Kept).

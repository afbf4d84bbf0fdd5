:- module(qlearn_growth,
          [ first_rules/6,
            grow/6,
            view/4,
            wrong_count/3,
            rules_size/2
          ]).
:- use_module('../progress').
:- use_module(beam).
:- use_module(dice).
:- use_module(options).
:- use_module(problem).
:- use_module(shrink).
:- use_module(standing).
:- set_prolog_flag(optimise, true).

/** <module> Adding rules until the states are answered rightly

A goal is `exact`, or within(Most): as few wrong states as Most rules allow.
*/

%!  first_rules(+Problem, +Dice, +Style, +Goal, +Start, -Rules) is det.
%
%   One greedy pass from the rules Start.
%
%   @error qlearn(too_many_rules(Expected, Limit)) as soon as the pace of
%   the pass shows that exact rules would be too many.

first_rules(Problem, Dice, Style, Goal, Start, Rules) :-
    (   Goal == exact
    ->  problem_all(Problem, All),
        Size is popcount(All),
        Limit is min(10_000, truncate(sqrt(4.0e12 / Size))),
        view(Problem, Dice, Start, view(_, _, _, Wrong)),
        Count is popcount(Wrong),
        rounds(Problem, Dice, Style, Limit, 30, Count, Start, Grown)
    ;   grow(Problem, Dice, Style, Goal, Start, Grown)
    ),
    shrink(Problem, Dice, Grown, Rules).

% Between rounds the needless rules go. If that takes back all that a round added,
% the next is longer, so the pass always ends.
rounds(Problem, Dice, Style, Limit, Steps, Wrong0, Rules0, Rules) :-
    mend(Problem, Dice, Style, steps(Steps), Rules0, Rules1, Wrong),
    (   Wrong =:= 0
    ->  Rules = Rules1
    ;   maplist(length, [Rules0, Rules1], [Before, Count]),
        % Later rules mend fewer states than the present ones.
        Pace is max(1, Wrong0 - Wrong) / max(1, Count - Before),
        Expected is Count + min(Wrong, ceiling(2 * Wrong / Pace)),
        (   Expected > Limit
        ->  throw(error(qlearn(too_many_rules(Expected, Limit)), _))
        ;   report_progress('covering the states', Count / Expected)
        ),
        needed_rules(Problem, Dice, Rules1, Rules2),
        (   length(Rules2, Kept), Kept > Before
        ->  More = Steps
        ;   More is 2 * Steps
        ),
        rounds(Problem, Dice, Style, Limit, More, Wrong, Rules2, Rules)
    ).

%!  grow(+Problem, +Dice, +Style, +Goal, +Rules0, -Rules) is semidet.
%
%   Goal is within(Most), or size(Size): exact rules of at most that size,
%   which can fail.

grow(Problem, Dice, Style, size(Size), Rules0, Rules) :- !,
    rules_size(Rules0, Size0),
    Room is Size - Size0,
    mend(Problem, Dice, Style, room(Room), Rules0, Rules, 0).
grow(Problem, Dice, Style, within(Most), Rules0, Rules) :-
    length(Rules0, Count),
    Room is Most - Count,
    problem_all(Problem, All),
    improve(Room, 0, All, Problem, Dice, Style, Rules0, Rules).

%!  rules_size(+Rules, -Size) is det.
%
%   Size counts rules and conditions.

rules_size(Rules, Size) :-
    rules_size(Rules, 0, Size).

rules_size([], Size, Size).
rules_size([r(Key, _, _, _, _, _)|Rules], Size0, Size) :-
    Size1 is Size0 + 1 + (Key >> 43),
    rules_size(Rules, Size1, Size).

%!  wrong_count(+Problem, +Rules, -Count) is det.

wrong_count(Problem, Rules, Count) :-
    problem_all(Problem, All),
    standing(Rules, All, _, Right),
    Count is popcount(All xor Right).

%!  view(+Problem, +Dice, +Rules, -View) is det.
%
%   View is view(Rules, Tiers, Right, Wrong): how Rules stand.

view(Problem, Dice, Rules, view(Rules, Tiers, Right, Wrong)) :-
    problem_all(Problem, All),
    standing(Rules, All, Tiers, Right),
    Wrong is All xor Right,
    length(Rules, Count),
    Work is 10 + 2 * Count,
    spend(Dice, Work).

mend(Problem, Dice, Style0, Allowance0, Rules0, Rules, Left) :-
    view(Problem, Dice, Rules0, View),
    View = view(_, _, _, Wrong),
    (   ( Wrong =:= 0 ; used_up(Allowance0) )
    ->  Rules = Rules0,
        Left is popcount(Wrong)
    ;   (   Style0 \== forced,
            best_rule(Problem, Dice, Style0, View, Rule, _),
            Rule \== none
        ->  with_others(Problem, Dice, Style0, View, Rule, Rules1),
            Style = Style0
        ;   Seed is lsb(Wrong),
            force(Problem, Seed, Rule, Rules0, Rules1, Style0, Style)
        ),
        less(Allowance0, Rule, Allowance),
        mend(Problem, Dice, Style, Allowance, Rules1, Rules, Left)
    ).

% On a long list, finding the standing costs more than finding a rule, so one
% standing serves for several. They stay only if together they gain.
with_others(Problem, Dice, Style, View, Rule, Rules) :-
    View = view(Rules0, _, _, Wrong0),
    add_rule(Rule, Rules0, One),
    length(Rules0, Count),
    (   Count >= 200,
        Others is Count // 50,
        more_rules(Others, Problem, Dice, Style, View, Rule, One, Many),
        view(Problem, Dice, Many, view(_, _, _, Wrong)),
        popcount(Wrong) < popcount(Wrong0)
    ->  Rules = Many
    ;   Rules = One
    ).

more_rules(Count, Problem, Dice, Style, view(Old, Tiers, Right, Open0), Last, Rules0, Rules) :-
    Last = r(_, _, _, Good, _, _),
    Open is Open0 xor (Open0 /\ Good),
    View = view(Old, Tiers, Right, Open),
    (   Count > 0,
        best_rule(Problem, Dice, Style, View, Rule, _),
        Rule \== none
    ->  add_rule(Rule, Rules0, Rules1),
        Left is Count - 1,
        more_rules(Left, Problem, Dice, Style, View, Rule, Rules1, Rules)
    ;   Rules = Rules0
    ).

used_up(steps(0)).
used_up(room(Room)) :- Room < 2.

less(steps(N0), _, steps(N)) :- N is N0 - 1.
less(room(N0), r(Key, _, _, _, _, _), room(N)) :- N is N0 - 1 - (Key >> 43).

% Where no rule gains, the seed gets its elementary rule. With missing values
% that rule can be outranked, so its rivals go. If a seed needs this twice,
% the beam has brought a rival back, and only elementary rules follow.
force(Problem, Seed, Rule, Rules0, Rules, Style0, Style) :-
    seed_premise(Problem, Seed, Premise),
    right_actions(Problem, Seed, [Action|_]),
    make_rule(Problem, Premise, Action, Rule),
    Rule = r(Key, _, _, _, _, _),
    exclude(rival(Key, Seed), Rules0, Rules1),
    (   memberchk(r(_, Action, Premise, _, _, _), Rules1)
    ->  Rules = Rules1,
        Style = forced
    ;   add_rule(Rule, Rules1, Rules),
        Style = Style0
    ).

rival(Key, Seed, r(Other, _, _, _, Clear, _)) :-
    Other >= Key,
    getbit(Clear, Seed) =:= 0.

% Under a budget some states cannot be mended; a seed that failed is not drawn again.
improve(Room, Failures, Hopeful, Problem, Dice, Style, Rules0, Rules) :-
    Room > 0,
    Failures < 6,
    view(Problem, Dice, Rules0, view(_, Tiers, Right, Wrong)),
    Open is Wrong /\ Hopeful,
    Open =\= 0, !,
    best_rule(Problem, Dice, Style, view(Rules0, Tiers, Right, Open), Rule, Seeds),
    (   Rule == none
    ->  More is Failures + 1,
        Fewer is Hopeful xor Seeds,
        improve(Room, More, Fewer, Problem, Dice, Style, Rules0, Rules)
    ;   add_rule(Rule, Rules0, Rules1),
        Left is Room - 1,
        improve(Left, 0, Hopeful, Problem, Dice, Style, Rules1, Rules)
    ).
improve(_, _, _, _, _, _, Rules, Rules).

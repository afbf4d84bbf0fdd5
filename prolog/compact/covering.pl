:- module(qlearn_covering,
          [ cover_exactly/4,
            cover_within_size/5,
            cover_within_count/5
          ]).
:- use_module('../core/progress').
:- use_module(beam).
:- use_module(evaluation).
:- use_module(irredundancy).
:- use_module(literals).
:- use_module(problem).
:- use_module(pure_rules).
:- use_module(records).
:- use_module(tuning).
:- set_prolog_flag(optimise, true).

/** <module> Sequential covering: adding rules until the states are answered rightly
*/

%!  cover_exactly(+Search, +Strategy, +Rules0, -Rules) is det.
%
%   @error qlearn(too_many_rules(Expected, Limit)) as soon as the pace of
%   the pass shows that exact rules would be too many.

cover_exactly(Search, Strategy, Rules0, Rules) :-
    fields(Search, search{problem:Problem}),
    problem_size(Problem, Size),
    tuned(most_rules, Most),
    tuned(most_covering_work, Work),
    Limit is min(Most, truncate(sqrt(Work / Size))),
    evaluate(Search, Rules0, Evaluation),
    fields(Evaluation, evaluation{errors:Errors}),
    Count is popcount(Errors),
    tuned(rules_per_round, Steps),
    rounds(Search, Strategy, Limit, Steps, Count, Rules0, Covered),
    irredundant(Search, Covered, Rules).

% Between rounds the needless rules go. If that takes back all that a round added,
% the next is longer, so the pass always ends.
rounds(Search, Strategy, Limit, Steps, Errors0, Rules0, Rules) :-
    cover(Search, Strategy, steps(Steps), Rules0, Rules1, Errors),
    (   Errors =:= 0
    ->  Rules = Rules1
    ;   maplist(length, [Rules0, Rules1], [Before, Count]),
        Pace is max(1, Errors0 - Errors) / max(1, Count - Before),
        tuned(late_rule_factor, Factor),
        Expected is Count + min(Errors, ceiling(Factor * Errors / Pace)),
        (   Expected > Limit
        ->  throw(error(qlearn(too_many_rules(Expected, Limit)), _))
        ;   suits_pure_rules(Search, Expected)
        ->  last(Rules1, Top),
            pure_rules(Search, Top, Limit, Pure),
            cover(Search, Strategy, steps(-1), Pure, Rules, _)
        ;   report_progress('covering the states', Count / Expected),
            needed_rules(Search, Rules1, Rules2),
            ( length(Rules2, Kept), Kept > Before -> More = Steps ; More is 2 * Steps ),
            rounds(Search, Strategy, Limit, More, Errors, Rules2, Rules)
        )
    ).

%!  cover_within_size(+Search, +Strategy, +Size, +Rules0, -Rules) is semidet.
%
%   Rules are exact, and about Size rules and conditions at most.

cover_within_size(Search, Strategy, Size, Rules0, Rules) :-
    rules_size(Rules0, Size0),
    Room is Size - Size0,
    cover(Search, Strategy, room(Room), Rules0, Rules, 0).

% Strategy may also be `elementary`: see add_elementary/7.
cover(Search, Strategy0, Allowance0, Rules0, Rules, Left) :-
    evaluate(Search, Rules0, Evaluation),
    fields(Evaluation, evaluation{errors:Errors}),
    (   ( Errors =:= 0 ; used_up(Allowance0) )
    ->  Rules = Rules0,
        Left is popcount(Errors)
    ;   (   Strategy0 \== elementary,
            best_rule(Search, Strategy0, Evaluation, Rule, _),
            Rule \== none
        ->  add_batch(Search, Strategy0, Evaluation, Rule, Rules1),
            Strategy = Strategy0
        ;   Seed is lsb(Errors),
            add_elementary(Search, Seed, Rule, Rules0, Rules1, Strategy0, Strategy)
        ),
        charged(Allowance0, Rule, Allowance),
        cover(Search, Strategy, Allowance, Rules1, Rules, Left)
    ).

used_up(steps(0)).
used_up(room(Room)) :- Room < 2.

charged(steps(Steps0), _, steps(Steps)) :-
    Steps is Steps0 - 1.
charged(room(Room0), Rule, room(Room)) :-
    rules_size([Rule], Size),
    Room is Room0 - Size.

% On a long list one evaluation serves to find several rules. They stay only if
% together they gain.
add_batch(Search, Strategy, Evaluation, Rule, Rules) :-
    fields(Evaluation, evaluation{rules:Rules0, errors:Errors0}),
    add_rule(Rule, Rules0, One),
    length(Rules0, Count),
    tuned(batch_from, Long),
    (   Count >= Long,
        tuned(rules_per_extra, PerExtra),
        Extra is Count // PerExtra,
        more_rules(Extra, Search, Strategy, Evaluation, Rule, One, Many),
        evaluate(Search, Many, After),
        fields(After, evaluation{errors:Errors}),
        popcount(Errors) < popcount(Errors0)
    ->  Rules = Many
    ;   Rules = One
    ).

more_rules(Count, Search, Strategy, Evaluation0, Last, Rules0, Rules) :-
    fields(Last, rule{positives:Positives}),
    without_errors(Evaluation0, Positives, Evaluation),
    (   Count > 0,
        best_rule(Search, Strategy, Evaluation, Rule, _),
        Rule \== none
    ->  add_rule(Rule, Rules0, Rules1),
        Left is Count - 1,
        more_rules(Left, Search, Strategy, Evaluation, Rule, Rules1, Rules)
    ;   Rules = Rules0
    ).

without_errors(Evaluation0, Ignored, Evaluation) :-
    fields(Evaluation0, evaluation{rules:Rules, tiers:Tiers, correct:Correct, errors:Errors0}),
    Errors is Errors0 xor (Errors0 /\ Ignored),
    fields(Evaluation, evaluation{rules:Rules, tiers:Tiers, correct:Correct, errors:Errors}).

% Where no rule gains, the seed gets its elementary rule. With missing values or
% conflicting rows that rule can be outranked, so its rivals go. If a seed needs this
% twice, the beam has brought a rival back, and only elementary rules follow.
add_elementary(Search, Seed, Rule, Rules0, Rules, Strategy0, Strategy) :-
    fields(Search, search{problem:Problem}),
    elementary_premise(Problem, Seed, Premise),
    right_actions(Problem, Seed, [Action|_]),
    make_rule(Problem, Premise, Action, Rule),
    fields(Rule, rule{rank:Rank}),
    exclude(rival(Rank, Seed), Rules0, Rules1),
    (   fields(Same, rule{action:Action, premise:Premise}),
        memberchk(Same, Rules1)
    ->  Rules = Rules1,
        Strategy = elementary
    ;   add_rule(Rule, Rules1, Rules),
        Strategy = Strategy0
    ).

rival(Rank, Seed, Rule) :-
    fields(Rule, rule{rank:Other, consistent:Consistent}),
    Other >= Rank,
    getbit(Consistent, Seed) =:= 0.

%!  cover_within_count(+Search, +Strategy, +Most, +Rules0, -Rules) is det.
%
%   Rules are at most Most, and make as few errors as a greedy pass can.

cover_within_count(Search, Strategy, Most, Rules0, Rules) :-
    length(Rules0, Count),
    Room is Most - Count,
    improve(Room, 0, 0, Search, Strategy, Rules0, Rules).

% Some errors cannot be fixed, so a seed that has failed is not drawn again.
improve(Room, Failures, Failed, Search, Strategy, Rules0, Rules) :-
    Room > 0,
    tuned(failed_seeds, Most),
    Failures < Most,
    evaluate(Search, Rules0, Whole),
    without_errors(Whole, Failed, Evaluation),
    \+ fields(Evaluation, evaluation{errors:0}), !,
    best_rule(Search, Strategy, Evaluation, Rule, Seeds),
    (   Rule == none
    ->  More is Failures + 1,
        AlsoFailed is Failed \/ Seeds,
        improve(Room, More, AlsoFailed, Search, Strategy, Rules0, Rules)
    ;   add_rule(Rule, Rules0, Rules1),
        Left is Room - 1,
        improve(Left, 0, Failed, Search, Strategy, Rules1, Rules)
    ).
improve(_, _, _, _, _, Rules, Rules).

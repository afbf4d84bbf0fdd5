:- module(qlearn_shrink,
          [ shrink/4,
            trim/5,
            needed_rules/4
          ]).
:- use_module(dice).
:- use_module(problem).
:- use_module(standing).
:- set_prolog_flag(optimise, true).

/** <module> Irredundancy

Removes rules and conditions for as long as no rightly answered state
becomes wrong. The top rule always stays.
*/

%!  shrink(+Problem, +Dice, +Rules0, -Rules) is det.
%
%   No rule and no condition can be taken from Rules.

shrink(Problem, Dice, Rules0, Rules) :-
    shrink_below(inf, Problem, Dice, Rules0, Rules).

% After a change the pass goes on with the weaker rules, so that a long list
% is not read again from its head each time. Only a whole pass ends it.
shrink_below(Limit, Problem, Dice, Rules0, Rules) :-
    needs(Problem, Dice, Rules0, Rules1, Needs, Tiers, Right),
    (   first_parent(Needs, Limit, Problem, Tiers, Right, Old, Premise)
    ->  Old = r(Key, Action, _, _, _, _),
        make_rule(Problem, Premise, Action, New),
        exclude(same_term(Old), Rules1, Others),
        add_rule(New, Others, Rules2),
        shrink_below(Key, Problem, Dice, Rules2, Rules)
    ;   Limit == inf
    ->  Rules = Rules1
    ;   shrink_below(inf, Problem, Dice, Rules1, Rules)
    ).

% Needs pairs each rule with the states that it alone saves.
needs(Problem, Dice, Rules0, Rules, Needs, Tiers, Right) :-
    problem_all(Problem, All),
    standing(Rules0, All, Tiers0, Right0),
    savings(Rules0, Tiers0, Savings, _),
    keep_needed(Savings, 0, Needs0),
    length(Rules0, Count),
    Work is 7 * Count,
    spend(Dice, Work),
    (   length(Needs0, Count)
    ->  Rules = Rules0, Needs = Needs0, Tiers = Tiers0, Right = Right0
    ;   pairs_values(Needs0, Rules1),
        needs(Problem, Dice, Rules1, Rules, Needs, Tiers, Right)
    ).

% saves(Rule, Own, Later): what Rule saves, and what the rules after it save.
savings([], _, [], 0).
savings([Rule|Rules], Tiers0, [saves(Rule, Own, Later)|Savings], Union) :-
    Rule = r(Key, _, _, Good, _, _),
    (   Tiers0 = [tier(Key, _, _)|_]
    ->  Tiers = Tiers0
    ;   Tiers0 = [_|Tiers]
    ),
    Tiers = [tier(_, Free, _)|_],
    Own is Good /\ Free,
    savings(Rules, Tiers, Savings, Later),
    Union is Own \/ Later.

keep_needed([], _, []).
keep_needed([saves(Rule, Own, Later)|Savings], Earlier, Needs) :-
    Sole is Own xor (Own /\ (Earlier \/ Later)),
    (   Sole =:= 0,
        Rule = r(_, _, [_|_], _, _, _)
    ->  keep_needed(Savings, Earlier, Needs)
    ;   Needs = [Sole-Rule|Rest],
        Earlier1 is Earlier \/ Own,
        keep_needed(Savings, Earlier1, Rest)
    ).

% Old can lose a condition: it still saves what it alone saved, and breaks nothing.
first_parent([Sole-Rule|Needs], Limit, Problem, Tiers0, Right, Old, Premise) :-
    Rule = r(Key, _, [_|_], _, _, _),
    Level is (Key >> 43) - 1,
    level_standing(Tiers0, Level, _, Tiers),
    (   ( Limit == inf -> true ; Key =< Limit ),
        Tiers = [tier(_, Free, _)|_],
        Sole /\ Free =:= Sole
    ->  parents(Problem, Rule, Parents)
    ;   Parents = []
    ),
    (   harmless(Parents, Tiers, Sole, Right, Premise)
    ->  Old = Rule
    ;   first_parent(Needs, Limit, Problem, Tiers, Right, Old, Premise)
    ).

harmless([parent(Key, Bad, Shorter)|Parents], Tiers, Sole, Right, Premise) :-
    (   standing_at(Tiers, Key, Free, Safe, _),
        Bad /\ Right =:= Bad /\ Safe,
        Sole /\ Free =:= Sole
    ->  Premise = Shorter
    ;   harmless(Parents, Tiers, Sole, Right, Premise)
    ).

% A rule keeps its parents once they are known, unless its sets are large.
parents(_, r(_, _, _, _, _, Parents), Parents) :-
    nonvar(Parents), !.
parents(Problem, r(Key0, Action, Premise, _, Clear, Kept), Parents) :-
    Level is (Key0 >> 43) - 1,
    problem_action(Problem, Action, Right, _),
    findall(parent(Key, Bad, Shorter),
            ( select(_, Premise, Shorter),
              premise_cover(Problem, Shorter, Cover),
              Good is Cover /\ Right,
              cover_key(Problem, Level, Cover, Good, Key),
              Bad is Cover xor Good
            ),
            Parents),
    (   Clear >> 20_000 =:= 0
    ->  Kept = Parents
    ;   true
    ).

%!  needed_rules(+Problem, +Dice, +Rules0, -Rules) is det.
%
%   As shrink/4, but leaves the conditions alone.

needed_rules(Problem, Dice, Rules0, Rules) :-
    needs(Problem, Dice, Rules0, Rules, _, _, _).

%!  trim(+Problem, +Dice, +Most, +Rules0, -Rules) is det.
%
%   Drops the rules that are missed least until Most are left.

trim(Problem, Dice, Most, Rules0, Rules) :-
    needs(Problem, Dice, Rules0, Needed, Needs, _, _),
    length(Needed, Count),
    (   Count =< Most
    ->  Rules = Needed
    ;   findall(Loss-Index,
                ( nth0(Index, Needs, Sole-r(_, _, [_|_], _, _, _)),
                  Loss is popcount(Sole)
                ),
                Losses),
        min_member(_-Least, Losses),
        nth0(Least, Needed, _, Fewer),
        trim(Problem, Dice, Most, Fewer, Rules)
    ).

:- module(qlearn_shrink,
          [ shrink/4,
            reword/6,
            harmless/4,
            shorter/4,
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
    reword(shorter, inf, Problem, Dice, Rules0, Rules).

%!  reword(:Propose, +Passes, +Problem, +Dice, +Rules0, -Rules) is det.
%
%   Gives rules the premises that call(Propose, Problem, Site, Rule, Premise)
%   offers, until it offers none or Passes are over. Each offer must be
%   harmless/4 by itself. Rules has no rule that is not needed.

:- meta_predicate reword(4, +, +, +, +, -).

reword(Propose, Passes, Problem, Dice, Rules0, Rules) :-
    reword(Propose, Passes, [], Problem, Dice, Rules0, Rules).

% On a long list, the rules that had an offer are the likeliest to get another,
% so the others are asked again only once those have none.
reword(Propose, Passes, Last, Problem, Dice, Rules0, Rules) :-
    needs(Problem, Dice, Rules0, Needed, Needs, Tiers, Right),
    (   Passes \== 0,
        (   Last \== [],
            length(Needs, Count),
            Count > 100,
            include(was_offered(Last), Needs, Asked)
        ;   Asked = Needs
        ),
        offers(Asked, Propose, Problem, Tiers, Right, Offers),
        Offers \== []
    ->  accept(Offers, Problem, Needed, Right, Rules1),
        ( Passes == inf -> Left = inf ; Left is Passes - 1 ),
        reword(Propose, Left, Offers, Problem, Dice, Rules1, Rules)
    ;   Rules = Needed
    ).

was_offered(Offers, _-r(Key, _, Premise, _, _, _)) :-
    (   memberchk(r(Key, _, Premise, _, _, _)-_, Offers)
    ;   memberchk(_-r(Key, _, Premise, _, _, _), Offers)
    ), !.

offers([], _, _, _, _, []).
offers([Sole-Old|Needs], Propose, Problem, Tiers0, Right, Offers) :-
    Old = r(Key, Action, _, _, _, _),
    Level is Key >> 43,
    level_standing(Tiers0, Level, _, Tiers),
    (   call(Propose, Problem, site(Tiers, Sole, Right), Old, Premise),
        make_rule(Problem, Premise, Action, New)
    ->  Offers = [Old-New|Rest]
    ;   Offers = Rest
    ),
    offers(Needs, Propose, Problem, Tiers, Right, Rest).

% Taking offers one by one would cost a pass over all rules for each. So all are
% taken, and where together they break a state, only one that touches it stays.
accept(Offers, Problem, Rules0, Right0, Rules) :-
    foldl(replace, Offers, Rules0, Rules1),
    problem_all(Problem, All),
    (   Offers = [_, _|_],
        standing(Rules1, All, _, Right),
        Broken is Right0 xor (Right0 /\ Right),
        Broken =\= 0
    ->  apart(Offers, Broken, 0, Fewer),
        accept(Fewer, Problem, Rules0, Right0, Rules)
    ;   Rules = Rules1
    ).

replace(Old-New, Rules0, Rules) :-
    without(Rules0, Old, Others),
    add_rule(New, Others, Rules).

without([], _, []).
without([Rule|Rules], Old, Others) :-
    (   same_term(Rule, Old)
    ->  Others = Rules
    ;   Others = [Rule|Rest],
        without(Rules, Old, Rest)
    ).

apart([], _, _, []).
apart([Offer|Offers], Broken, Claimed0, Kept) :-
    Offer = r(_, _, _, Good0, Clear0, _)-r(_, _, _, Good, Clear, _),
    Touched is Broken /\ (Good0 \/ Good) \/ (Broken xor (Broken /\ Clear0 /\ Clear)),
    (   Touched /\ Claimed0 =:= 0
    ->  Kept = [Offer|Rest],
        Claimed is Claimed0 \/ Touched
    ;   Kept = Rest,
        Claimed = Claimed0
    ),
    apart(Offers, Broken, Claimed, Rest).

%!  harmless(+Site, +Key, +Good, +Clear) is semidet.
%
%   Put in the place of the rule at Site, a rule with Key, Good and Clear
%   saves all that that one alone saved, and breaks nothing.

harmless(site(Tiers, Sole, Right), Key, Good, Clear) :-
    standing_at(Tiers, Key, Free, Safe, _),
    Right /\ (Clear \/ Safe) =:= Right,
    Sole /\ Good /\ Free =:= Sole.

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

%!  shorter(+Problem, +Site, +Rule, -Premise) is nondet.
%
%   Premise is Rule's less one condition, and harmless.

shorter(Problem, site(Tiers0, Sole, Right), Rule, Premise) :-
    Rule = r(Key0, _, [_|_], Good, _, _),
    Level is (Key0 >> 43) - 1,
    level_standing(Tiers0, Level, _, Tiers),
    Tiers = [tier(_, Free, _)|_],
    Sole /\ Free =:= Sole,
    parents(Problem, Rule, Parents),
    member(parent(Key, Clear, Premise), Parents),
    harmless(site(Tiers, Sole, Right), Key, Good, Clear).

% A rule keeps its parents once they are known, unless its sets are large.
parents(_, r(_, _, _, _, _, Parents), Parents) :-
    Parents \== unknown, !.
parents(Problem, Rule, Parents) :-
    Rule = r(Key0, Action, Premise, _, _, _),
    Level is (Key0 >> 43) - 1,
    problem_all(Problem, All),
    problem_action(Problem, Action, Right, _),
    findall(parent(Key, Wider, Shorter),
            ( select(_, Premise, Shorter),
              premise_cover(Problem, Shorter, Cover),
              Good is Cover /\ Right,
              cover_key(Problem, Level, Cover, Good, Key),
              Wider is All xor Cover xor Good
            ),
            Parents),
    (   msb(All) < 20_000
    ->  nb_setarg(6, Rule, Parents)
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

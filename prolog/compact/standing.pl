:- module(qlearn_standing,
          [ add_rule/3,
            standing/4,
            standing_at/5,
            level_standing/4
          ]).
:- set_prolog_flag(optimise, true).

/** <module> How a list of rules stands on the given states

The search keeps its rules strongest first. Under Algorithm 2 a state is
answered rightly just if some rule that is right there outranks every rule
that is wrong there; that rule _saves_ it. A standing has one
tier(Key, Free, Saved) per rank: Free holds the states in which no rule of
that rank or above is wrong, and Saved those that such a rule saves. The
effect of any further rule follows from one tier, whatever the list's size.
*/

%!  add_rule(+Rule, +Rules0, -Rules) is det.
%
%   A top rule takes the place of the one that was there.

add_rule(Top, Rules0, Rules) :-
    Top = r(_, _, [], _, _, _),
    append(Specific, [r(_, _, [], _, _, _)], Rules0), !,
    append(Specific, [Top], Rules).
add_rule(Rule, Rules0, Rules) :-
    arg(1, Rule, Key),
    insert(Rules0, Key, Rule, Rules).

insert([First|Rest], Key, Rule, [First|Rules]) :-
    First = r(Stronger, _, _, _, _, _),
    Stronger > Key, !,
    insert(Rest, Key, Rule, Rules).
insert(Rules, _, Rule, [Rule|Rules]).

%!  standing(+Rules, +All, -Tiers, -Right) is det.
%
%   Right is the set of the states that Rules answer rightly. Tiers starts
%   with a tier above all rules.

standing(Rules, All, [tier(0xffffffffffffff, All, 0)|Tiers], Right) :-
    tiers(Rules, All, 0, Tiers, Right).

tiers([], _, Right, [], Right).
tiers([r(Key, _, _, Good0, Clear, _)|Rules0], Free0, Saved0,
      [tier(Key, Free, Saved)|Tiers], Right) :-
    Free1 is Free0 /\ Clear,
    tied(Rules0, Key, Good0, Free1, Good, Free, Rules),
    Saved is Saved0 \/ (Good /\ Free),
    tiers(Rules, Free, Saved, Tiers, Right).

tied([r(Key, _, _, Own, Clear, _)|Rules0], Key, Good0, Free0, Good, Free, Rules) :- !,
    Good1 is Good0 \/ Own,
    Free1 is Free0 /\ Clear,
    tied(Rules0, Key, Good1, Free1, Good, Free, Rules).
tied(Rules, _, Good, Free, Good, Free, Rules).

%!  standing_at(+Tiers, +Key, -Free, -Safe, -Rest) is det.
%
%   A rule with Key can save the states in Free and cannot harm those in
%   Safe. Rest is the tail of Tiers that serves for this and lower keys.

standing_at([Above|Tiers], Key, Free, Safe, Rest) :-
    (   Tiers = [tier(Next, _, _)|_],
        Next > Key
    ->  standing_at(Tiers, Key, Free, Safe, Rest)
    ;   Rest = [Above|Tiers],
        Above = tier(_, FreeAbove, Safe),
        (   Tiers = [tier(Key, FreeTied, _)|_]
        ->  Free = FreeTied
        ;   Free = FreeAbove
        )
    ).

%!  level_standing(+Tiers, +Level, -Safe, -Rest) is det.
%
%   No rule of Level can harm the states in Safe. Rest serves for its keys.

level_standing(Tiers, Level, Safe, Rest) :-
    Highest is (Level << 43) + (1 << 42),
    standing_at(Tiers, Highest, _, Safe, Rest).

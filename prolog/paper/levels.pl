:- module(qlearn_levels,
          [ pair_weights/2,
            normalise_weights/2,
            create_rule_sets/3
          ]).
:- use_module('../core/bitsets').
:- set_prolog_flag(optimise, true).

/** <module> Algorithm 1, steps 1 and 2: weights and levels

A rule set is a list of premise(Key, Conditions, Cover, Above, Weights).
Key has one bit per condition, so a subset test is one operation. Weights
is a list of Weight-Action, and Above is the highest weight of any more
general rule, or -1.
*/

%!  pair_weights(+Table, -Weights) is det.
%
%   Step 1. Weights pairs each action with a list of Weight-Set: the states in
%   which it is right, by its normalised weight there. Without one it weighs 1.

pair_weights(table(_, _, Actions, _, Q), Weights) :-
    (   Q == none
    ->  findall(Action-[1-Right], (member(action(Action, Right, _), Actions), Right =\= 0), Weights)
    ;   findall(Action-(Weight-State), pair_weight(Actions, Q, State, Action, Weight), Pairs),
        grouped(Pairs, ByAction),
        maplist(weight_classes, ByAction, Weights)
    ).

pair_weight(Actions, Q, State, Action, Weight) :-
    nth0(State, Q, Row),
    pairs_keys_values(Pairs, Actions, Row),
    findall(Name-Value, (member(action(Name, _, _)-Value, Pairs), number(Value)), Raw),
    ( Raw == [] -> Own = [] ; normalise_weights(Raw, Own) ),
    member(action(Action, Right, _), Actions),
    getbit(Right, State) =:= 1,
    ( memberchk(Action-Weight, Own) -> true ; Weight = 1 ).

weight_classes(Action-Pairs, Action-Classes) :-
    grouped(Pairs, Groups),
    findall(Weight-Set, (member(Weight-States, Groups), indices_set(States, Set)), Classes).

grouped(Pairs, Groups) :-
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups).

%!  normalise_weights(+Raw, -Weights) is det.
%
%   Step 1, on one state's list of Action-Q. Negative values are first
%   shifted so that the smallest is 0.

normalise_weights(Raw, Weights) :-
    pairs_keys_values(Raw, Actions, Values),
    min_list([0|Values], Shift),
    max_list(Values, Largest),
    maplist(normalised(Shift, Largest), Values, Normalised),
    pairs_keys_values(Weights, Actions, Normalised).

normalised(Shift, Largest, _, 1) :-
    Largest =:= Shift, !.
normalised(Shift, Largest, Value, Weight) :-
    Exact is (rationalize(Value) - rationalize(Shift))
             rdiv (rationalize(Largest) - rationalize(Shift)),
    (   denominator(Exact) =< 1000
    ->  Weight = Exact
    ;   Weight is round(Exact * 10^12) rdiv 10^12   % keeps sums of weights short
    ).

%!  create_rule_sets(+Table, +Weights, -Levels) is det.
%
%   Step 2. Levels holds the rule sets R1, R2, ... A premise is left out
%   where step 4 is sure to remove its rules: below a premise of weight 1,
%   or when it matches the same states as one of its subsets.
%
%   @error qlearn(too_many_premises(Limit)) where the premises explode.

create_rule_sets(table(Size, Columns, _, _, _), Weights, [[Top]|Levels]) :-
    full_set(Size, All),
    Limit is min(150_000, 2_000_000_000 // Size),
    aggregate_all(sum(N),
                  (member(column(_, Vs, _), Columns), compound_name_arity(Vs, _, N)),
                  Count),
    within_limit(Count, Limit),
    findall(Name=Value-Set,
            ( member(column(Name, Values, Planes), Columns),
              arg(Code, Values, Value),
              codes_between(Planes, Code, Code, All, Set)
            ),
            Found),
    foldl(number_condition, Found, Conditions, 1, _),
    mean_weights(Weights, All, TopWeights),
    Top = premise(0, [], All, -1, TopWeights),
    deeper([Top-Conditions], Weights, Limit, 0, Levels).

number_condition(Sensor=Value-Set, numbered(Bit, Sensor=Value, Set), Bit, Next) :-
    Next is Bit << 1.

within_limit(Count, Limit) :-
    (   Count =< Limit
    ->  true
    ;   throw(error(qlearn(too_many_premises(Limit)), _))
    ).

% The frontier pairs each premise with the later conditions that may extend it.
deeper(Frontier0, Weights, Limit, Count0, Levels) :-
    include(extensible, Frontier0, Frontier),
    (   Frontier == []
    ->  Levels = []
    ;   setup_call_cleanup(
            trie_new(Parents),
            ( forall(member(Premise-_, Frontier), remember(Parents, Premise)),
              foldl(extend(Parents, Weights, Limit), Frontier, Count0-Next, Count-[])
            ),
            trie_destroy(Parents)),
        pairs_keys(Next, Level),
        Levels = [Level|Deeper],
        deeper(Next, Weights, Limit, Count, Deeper)
    ).

extensible(premise(_, _, _, _, Weights)-_) :-
    \+ memberchk(1-_, Weights).

remember(Parents, premise(Key, _, Cover, Above, Weights)) :-
    max_member(Best-_, Weights),
    Ceiling is max(Above, Best),
    Support is popcount(Cover),
    trie_insert(Parents, Key, Support-Ceiling).

extend(Parents, Weights, Limit, Premise-Conditions, Count0-Next, Count-Rest) :-
    children(Conditions, Premise, Parents, Weights, Useful, Next, Rest),
    length(Useful, Made),
    Count is Count0 + Made,
    within_limit(Count, Limit).

children([], _, _, _, [], Rest, Rest).
children([C|Cs], Premise, Parents, Weights, Useful, Next, Rest) :-
    (   child(Premise, C, Parents, Weights, Child)
    ->  Useful = [C|Later],
        Next = [Child-Later|More]
    ;   Useful = Later,
        Next = More
    ),
    children(Cs, Premise, Parents, Weights, Later, More, Rest).

child(premise(Key0, Conditions, Cover0, _, _), numbered(Bit, Condition, Set), Parents, Weights,
      premise(Key, [Condition|Conditions], Cover, Above, Own)) :-
    Cover is Cover0 /\ Set,
    Cover =\= 0,
    Support is popcount(Cover),
    Key is Key0 \/ Bit,
    narrower_than_parents(Key, Key, Support, Parents, -1, Above),
    mean_weights(Weights, Cover, Own).

narrower_than_parents(0, _, _, _, Above, Above) :- !.
narrower_than_parents(Bits, Key, Support, Parents, Above0, Above) :-
    Rest is Bits /\ (Bits - 1),
    Parent is Key xor Bits xor Rest,
    trie_lookup(Parents, Parent, Wider-Ceiling),
    Support < Wider,
    Above1 is max(Above0, Ceiling),
    narrower_than_parents(Rest, Key, Support, Parents, Above1, Above).

% A rule's weight is its action's mean weight over the states that match.
mean_weights([], _, []).
mean_weights([Action-Classes|Actions], Cover, [Mean-Action|Means]) :-
    weight_sum(Classes, Cover, 0, Sum),
    Mean is Sum rdiv popcount(Cover),
    mean_weights(Actions, Cover, Means).

weight_sum([], _, Sum, Sum).
weight_sum([Weight-Set|Classes], Cover, Sum0, Sum) :-
    Sum1 is Sum0 + Weight * popcount(Set /\ Cover),
    weight_sum(Classes, Cover, Sum1, Sum).

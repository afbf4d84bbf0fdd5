:- module(qlearn_candidates,
          [ candidate_relations/4
          ]).
:- use_module('../compact/rng').
:- use_module('../compact/tuning').
:- use_module('../core/bitsets').
:- use_module('../core/relations').
:- use_module('../core/types').
:- use_module('../core/values').
:- use_module(columns).
:- use_module(kinds).
:- use_module(oblique).
:- set_prolog_flag(optimise, true).

/** <module> The relations that the search may use

Each becomes one more column of the table, and whether it pays is for the search
to find. Only a shortlist of sensors is related, those that say most about the
action, so the work grows with the number of sensors and not with its square.
*/

%!  candidate_relations(+Table, +Types, +Options, -Relations) is det.
%
%   Relations has Column-Traits for each, with traits as in problem.pl. The
%   options are effort(Effort), related(Groups) of names, binned(Names) for the
%   sensors whose numbers only name bins, and judged_on(States) to choose the
%   relations by those states alone.

candidate_relations(table(Size, Columns, Actions, _, _), Types, Options, Relations) :-
    option(effort(Effort), Options, normal),
    option(related(Groups), Options, []),
    option(binned(Binned), Options, []),
    full_set(Size, All),
    option(judged_on(Judged), Options, All),
    commonest_actions(Judged, Actions, Rights),
    pairs_keys_values(Typed, Types, Columns),
    convlist(ranked_sensor(Judged, Rights, Binned), Typed, Scored),
    sort(1, @>=, Scored, Ranked),
    partition(measures(none), Ranked, Labels, Measured),
    same_labels(All, Judged, Rights, Groups, Labels, Sames),
    shortlist(Groups, Measured, Short),
    findall(One-Other, kin(Groups, Short, One, Other), Kin),
    screened_sums(Effort, Judged, Actions, Short, Kin, Screened),
    findall(Sum, plain_pair(Effort, Size, Short, Kin, Sum), Pairs),
    append(Screened, Pairs, Listed),
    list_to_set(Listed, Sums),
    convlist(sum_relation(All, Columns, Short), Sums, Relations0),
    append(Sames, Relations0, Relations).

commonest_actions(All, Actions, Rights) :-
    findall(Mixed-Right,
            ( member(action(_, Everywhere, _), Actions),
              Right is Everywhere /\ All,
              Mixed is popcount(Right) * popcount(All xor Right)
            ),
            Keyed),
    sort(1, @>=, Keyed, Sorted),
    tuned(screened_actions, Most),
    findall(Right, limit(Most, member(_-Right, Sorted)), Rights).

% sensor(Gain, Type, Column, Profile), where Gain is that of the best of a few cuts.
ranked_sensor(All, Rights, Binned, Type-Column, sensor(Gain, Type, Column, Profile)) :-
    Column = column(Name, Values, Planes),
    \+ memberchk(Name, Binned),
    profile(Type, Column, Profile),
    compound_name_arity(Values, _, Count),
    findall(Code, (between(1, 5, Step), Code is 2 + (Count - 1) * Step // 6), Codes),
    sort(Codes, Cuts),
    aggregate_all(max(Own),
                  ( member(Cut, Cuts),
                    at_least(Planes, Cut, All, Set),
                    gini_gain(All, Rights, Set, Own)
                  ),
                  Gain).

gini_gain(All, Rights, Set, Gain) :-
    Size is popcount(All),
    Inside is popcount(Set),
    aggregate_all(sum((popcount(Set /\ Right) - popcount(Right) * Inside / float(Size)) ** 2),
                  member(Right, Rights), Squares),
    Gain is Squares * Size / max(1, Inside * (Size - Inside)).

measures(Measure, sensor(_, Type, _, _)) :-
    type_measure(Type, Measure).

alike(Groups, sensor(_, _, _, One), sensor(_, _, _, Other)) :-
    One \== Other,
    of_a_kind(Groups, One, Other).

% Whether two labels agree must say more than the two do alone.
same_labels(All, Judged, Rights, Groups, Labels, Relations) :-
    tuned(compared_labels, Tried),
    tuned(shortlist, Most),
    findall(Gain-(Column-[scale(nominal), terms(2)]),
            ( limit(Tried, ( limit(20_000, earlier_and_later(Labels, One, Other)),
                             alike(Groups, One, Other)
                           )),
              One = sensor(Gain1, _, Column1, _),
              Other = sensor(Gain2, _, Column2, _),
              msort([Column1, Column2], [First, Second]),
              same_column(All, First, Second, Column),
              Column = column(_, _, [_, Same]),
              gini_gain(Judged, Rights, Same /\ Judged, Gain),
              Gain > Gain1 + Gain2 + 1
            ),
            Found),
    sort(1, @>=, Found, Sorted),
    findall(Relation, limit(Most, member(_-Relation, Sorted)), Relations).

earlier_and_later(List, Earlier, Later) :-
    nth0(Place, List, Later),
    limit(Place, member(Earlier, List)).

% The best sensors that have a partner. Those that the user has named come first.
shortlist(Groups, Measured, Short) :-
    partition(named_in(Groups), Measured, Named, Others),
    append(Named, Others, Ordered),
    tuned(shortlist, Most),
    Looked is 8 * Most,
    findall(Sensor, limit(Looked, member(Sensor, Ordered)), Best),
    findall(Sensor,
            limit(Most, ( member(Sensor, Best),
                          once(( member(Other, Best), alike(Groups, Sensor, Other) ))
                        )),
            Short).

named_in(Groups, sensor(_, _, column(Name, _, _), _)) :-
    member(Group, Groups),
    memberchk(Name, Group), !.

kin(Groups, Short, One, Other) :-
    nth1(One, Short, Sensor),
    nth1(Other, Short, Partner),
    alike(Groups, Sensor, Partner).

% The difference of two dates is always tried. So are the difference and the sum of two whole
% sensors with few values, where they are cheap beside the search.
plain_pair(Effort, Size, Short, Kin, [One-1, Other-Sign]) :-
    member(Sign, [-1, 1]),
    member(One-Other, Kin),
    One < Other,
    nth1(One, Short, Sensor),
    nth1(Other, Short, Partner),
    (   measures(time, Sensor)
    ->  Sign = -1,
        Other =< 5
    ;   Effort \== quick,
        tuned(all_pairs_states, Least-Most),
        Size =< Most,
        ( Sign < 0 ; Size >= Least ),
        tuned(few_values, Few),
        maplist(few_whole_values(Few), [Sensor, Partner])
    ).

few_whole_values(Few, sensor(_, integer, column(_, Values, _), _)) :-
    compound_name_arity(Values, _, Count),
    Count =< Few.

screened_sums(Effort, All, Actions, Short, Kin, Sums) :-
    findall(One-Other,
            ( member(One-Other, Kin),
              forall(member(Place, [One, Other]), ( nth1(Place, Short, Sensor), weighable(Sensor) ))
            ),
            Pairs),
    (   Pairs == []
    ->  Sums = []
    ;   tuned(screened_actions, Count),
        new_rng(0, Rng),
        roots(Count, All, Actions, Rng, Short, Roots),
        tuned(few_integers, Few),
        tuned(many_states, Many-Fewer),
        (   maplist(few_whole_values(Few), Short)
        ->  tuned(operand_gain(few), Share)
        ;   msb(All) >= Many
        ->  tuned(operand_gain(large), Share)
        ;   tuned(operand_gain(usual), Share)
        ),
        once(tuned(screening(Effort), Splits-Kept)),
        oblique_sums(Roots, kin(Pairs, Share), Splits, Found),
        ( msb(All) < Many -> Most = Kept ; Most is min(Kept, Fewer) ),
        findall(Sum, limit(Most, member(Sum, Found)), Sums)
    ).

weighable(Sensor) :-
    measures(number, Sensor),
    \+ few_whole_values(2, Sensor).

% As in a list of rules, each action is set against the others in the states that no
% commoner one serves.
roots(Count, Open, Actions, Rng, Short, [node(Labels, Columns)|Roots]) :-
    Count > 0,
    aggregate_all(max(Served, Own),
                  (member(action(_, Own, _), Actions), Served is popcount(Own /\ Open)),
                  max(_, Right)),
    Left is Open /\ \Right,
    Left =\= 0, !,
    sampled_states(Rng, Open, States),
    findall(Label, (member(State, States), Label is getbit(Right, State)), Labels),
    maplist(sampled_amounts(States), Short, Columns),
    Fewer is Count - 1,
    roots(Fewer, Left, Actions, Rng, Short, Roots).
roots(_, _, _, _, _, []).

sampled_states(Rng, Open, States) :-
    tuned(screened_states, Most),
    (   popcount(Open) =< Most
    ->  findall(State, set_member(State, Open), Numbers),
        shuffled(Rng, Numbers, States)
    ;   Size is msb(Open) + 1,
        findall(State,
                limit(Most, (repeat, random_below(Rng, Size, State), getbit(Open, State) =:= 1)),
                States)
    ).

% For screening, the middle value does for a missing one.
sampled_amounts(States, sensor(_, _, Column, _), Amounts) :-
    column_values(Column, States, Values),
    Column = column(_, Term, _),
    compound_name_arity(Term, _, Count),
    Middle is (Count + 1) // 2,
    arg(Middle, Term, Usual),
    maplist(amount_or(Usual), Values, Amounts).

amount_or(Usual, Value, Amount) :-
    ( Value == [] -> amount(Usual, Amount) ; amount(Value, Amount) ).

% What is added stands before what is taken away, each in the order of the table.
sum_relation(All, Columns, Short, Sum, Column-[scale(Scale), terms(Terms), slack(Slack)]) :-
    findall(Place-(Coefficient-Own),
            ( member(Number-Coefficient, Sum),
              nth1(Number, Short, sensor(_, _, Own, _)),
              Own = column(Name, _, _),
              once(nth1(Place, Columns, column(Name, _, _)))
            ),
            Placed),
    keysort(Placed, Sorted),
    pairs_values(Sorted, [First-Leading|Others]),
    findall(Signed-Own,
            ( member(Sign, [1, -1]),
              member(Coefficient-Own, [First-Leading|Others]),
              Signed is Coefficient * sign(First),
              sign(Signed) =:= Sign
            ),
            Parts),
    sum_column(All, Parts, Column, Slack),
    Column = column(_, Values, _),
    arg(2, Values, _),
    (   Slack =:= 0, forall(arg(_, Values, Value), is_whole(Value))
    ->  Scale = whole
    ;   Scale = continuous
    ),
    length(Parts, Terms).

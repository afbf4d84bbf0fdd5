:- module(qlearn_candidates,
          [ candidate_relations/4
          ]).
:- use_module('../core/bitsets').
:- use_module('../core/types').
:- use_module(columns).
:- use_module(pairs).
:- use_module(splits).
:- use_module(tree).
:- set_prolog_flag(optimise, true).

/** <module> The relations that the search may use

Each becomes one more column of the table, and whether it pays is for the search
to find. They are those that pass the test of tree.pl, and those that the user asks
for. The name of a sensor plays no part.

Only a shortlist of sensors is related, those that say most about the action, so
the work grows with the number of sensors and not with its square.
*/

shortlist(none, 24).            % two labels that must agree say nothing alone, so more are kept
shortlist(number, 12).
shortlist(time, 5).
most_actions(8).
nodes(quick, 3-48).             % Costly-Most, as in tree.pl
nodes(normal, 16-200).
nodes(thorough, 48-600).
most_states_for_offsets(50_000).

%!  candidate_relations(+Table, +Types, +Options, -Relations) is det.
%
%   Relations has Column-Traits for each, with traits as in problem.pl. The
%   options are effort(Effort), related(Groups) of names, binned(Names) for the
%   sensors whose numbers only name bins, and judged_on(States) to choose the
%   relations by those states alone.

candidate_relations(table(Size, Columns, Actions, _, _), Types, Options, Relations) :-
    option(effort(Effort), Options, normal),
    option(related(Named), Options, []),
    option(binned(Binned), Options, []),
    full_set(Size, All),
    option(judged_on(Judged), Options, All),
    most_actions(Most),
    roots(Most, Judged, Actions, Roots),
    maplist(places(Columns), Named, Groups),
    foldl(sensor, Types, Columns, Every, 1, _),
    include(relatable(Binned), Every, Relatable),
    maplist(shortlisted(All, Roots, Groups, Relatable), [none, number, time], Lists),
    append(Lists, Sensors),
    Lists = [_, Numbers, Dates],
    cheap_to_add(Effort, Size, Numbers, Whole),
    candidates(All, Sensors, Numbers, Whole, Dates, Candidates),
    nodes(Effort, Nodes),
    (   Candidates == candidates([], [], [])
    ->  Passed = []
    ;   tested_relations(Roots, plan(All, Sensors, Groups, Candidates, Nodes), Passed)
    ),
    findall(Sum-Described,
            ( asked_for(Groups, Whole, Sum),
              \+ memberchk(Sum-_, Passed),
              relation_column(All, Sensors, Sum, Described)
            ),
            Asked),
    append(Passed, Asked, Both),
    pairs_values(Both, Relations).

cheap_to_add(Effort, Size, Numbers, Whole) :-
    most_states_for_offsets(Most),
    (   Effort \== quick, Size =< Most
    ->  include(few_whole_values, Numbers, Whole)
    ;   Whole = []
    ).

% A sum with a flag says no more than a condition on the flag and one on the rest.
candidates(All, Sensors, Numbers, Whole, Dates, candidates(Comparisons, Offsets, Weighable)) :-
    comparisons(Sensors, Comparisons),
    exclude(is_flag, Whole, Counts),
    maplist(offsets(All), [Dates, Counts], [Spans, Sums]),
    append(Spans, Sums, Offsets),
    exclude(is_flag, Numbers, Graded),
    ( Graded = [_, _|_] -> Weighable = Graded ; Weighable = [] ).

% Each of the commonest actions is set against all others. Of two, that is one question.
roots(Most, Judged, Actions, Roots) :-
    findall(Count-Right,
            ( member(action(_, Everywhere, _), Actions),
              Served is Everywhere /\ Judged,
              Right is min(Served, Judged xor Served),
              Count is min(popcount(Served), popcount(Judged xor Served))
            ),
            Counted),
    sort(0, @>, Counted, Sorted),
    findall(node(Judged, Right), limit(Most, member(_-Right, Sorted)), Roots).

places(Columns, Names, Places) :-
    findall(Place, (nth1(Place, Columns, column(Name, _, _)), memberchk(Name, Names)), Places).

% Its sources are left open, as only the shortlist needs them.
sensor(Type, Column, sensor(Place, Measure, Column, _), Place, Next) :-
    type_measure(Type, Measure),
    Next is Place + 1.

relatable(Binned, sensor(_, Measure, column(Name, Values, _), _)) :-
    \+ memberchk(Name, Binned),
    compound_name_arity(Values, _, Count),
    Count > 1,
    (   Measure == number
    ->  arg(1, Values, Min),
        arg(Count, Values, Max),
        max(abs(Min), abs(Max)) < 1.0e100       % so that its square is a float
    ;   true
    ).

is_flag(sensor(_, _, column(_, v(_, _), _), _)).

% Short keeps the order of the table. Sensors that the user has named are chosen first.
shortlisted(All, Roots, Groups, Sensors, Measure, Short) :-
    include(has_measure(Measure), Sensors, Alike),
    shortlist(Measure, Most),
    length(Alike, Count),
    (   Count > Most
    ->  map_list_to_pairs(rank(All, Roots, Groups), Alike, Keyed),
        keysort(Keyed, Sorted),
        pairs_values(Sorted, Ranked),
        length(Chosen, Most),
        append(Chosen, _, Ranked),
        sort(1, @<, Chosen, Short)
    ;   Short = Alike
    ),
    maplist(with_sources(All), Short).

has_measure(Measure, sensor(_, Measure, _, _)).

with_sources(All, sensor(_, Measure, Column, Sources)) :-
    column_sources(All, Measure, Column, Sources).

rank(All, Roots, Groups, sensor(Place, _, column(_, Values, Planes), _), Turn-Bits) :-
    ( member(Group, Groups), memberchk(Place, Group) -> Turn = 1 ; Turn = 2 ),
    compound_name_arity(Values, _, Count),
    setof(Code, Step^(between(1, 5, Step), Code is 2 + (Count - 1) * Step // 6), Codes),
    findall(Set, (member(Code, Codes), at_least(Planes, Code, All, Set)), Cuts),
    aggregate_all(sum(Left), (member(Root, Roots), best_split(Root, [sets(Cuts)], split(Left, _))),
                  Total),
    Bits is round(1000 * Total).

% In a group that the user names, sums and differences that are cheap to add need no test.
asked_for(Groups, Whole, sum([One-1, Other-Sign])) :-
    member(Sign, [-1, 1]),
    append(_, [sensor(One, _, _, _)|Later], Whole),
    member(sensor(Other, _, _, _), Later),
    once(( member(Group, Groups), subset([One, Other], Group) )).

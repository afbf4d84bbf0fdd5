:- encoding(utf8).
% A qlearn knowledge base. Open it with swipl, then ask infer(State, Action).
qlearn_format(1).

kb_sensor(age, reals(18, 90.5)).
kb_sensor(name, any).
kb_sensor(member, values([false, true])).
kb_action(1).
kb_action('5" pipe').
kb_action(wait).

% kb_entry(Premise, Action, Weight, Support)
kb_entry([], wait, 3r5, 10).
kb_entry([(age>=20, age<30.5)], '5" pipe', 3r4, 4).
kb_entry([name='Müller', member=true], 1, 1, 1).

end_of_data.

/* Conditions, premises and states

A premise is a list with at most one condition per sensor, so its length is
its level. A condition is `x=7`, a bound such as `x>=2`, or two bounds such
as `(x>=2, x<5)`. A state is a list of Sensor=Value. A sensor that a state
leaves out is missing, and satisfies no condition.
*/

%!  condition(+Condition, -Sensor, -Test) is semidet.
%!  condition(-Condition, +Sensor, +Test) is semidet.
%
%   Test is is(Value) or range(Low, High), where each end is `none`,
%   closed(Number) or open(Number).

condition(Sensor=Value, Sensor, is(Value)) :- !.
condition(Low, Sensor, range(From, none)) :-
    lower_bound(Low, Sensor, From), !.
condition(High, Sensor, range(none, To)) :-
    upper_bound(High, Sensor, To), !.
condition((Low, High), Sensor, range(From, To)) :-
    lower_bound(Low, Sensor, From),
    upper_bound(High, Sensor, To), !.

lower_bound(Sensor>=N, Sensor, closed(N)).
lower_bound(Sensor>N, Sensor, open(N)).

upper_bound(Sensor=<N, Sensor, closed(N)).
upper_bound(Sensor<N, Sensor, open(N)).

%!  passes(+Test, +Value) is semidet.
%
%   Numbers compare by value, so 1.0 passes is(1).

passes(is(Wanted), Value) :-
    (   number(Wanted), number(Value)
    ->  Wanted =:= Value
    ;   Wanted == Value
    ).
passes(range(Low, High), Value) :-
    number(Value),
    above_end(Low, Value),
    below_end(High, Value).

above_end(none, _).
above_end(closed(N), Value) :- Value >= N.
above_end(open(N), Value) :- Value > N.

below_end(none, _).
below_end(closed(N), Value) :- Value =< N.
below_end(open(N), Value) :- Value < N.

%!  satisfies(+State, +Premise) is semidet.

satisfies(State, Premise) :-
    maplist(holds_in(State), Premise).

holds_in(State, Condition) :-
    condition(Condition, Sensor, Test),
    memberchk(Sensor=Value, State),
    passes(Test, Value).

%!  implies(+Test, +Wider) is semidet.
%
%   Every value that passes Test passes Wider.

implies(is(Value), Wider) :-
    passes(Wider, Value).
implies(range(Low, High), range(WiderLow, WiderHigh)) :-
    end_inside(above_end, Low, WiderLow),
    end_inside(below_end, High, WiderHigh).

end_inside(_, _, none) :- !.
end_inside(_, open(N), open(M)) :- N =:= M, !.
end_inside(Side, End, Wider) :-
    End \== none,
    arg(1, End, N),
    call(Side, Wider, N).

%!  test_constant(+Test, -Value) is nondet.
%
%   Value is a value or a bound that Test mentions.

test_constant(is(Value), Value).
test_constant(range(Low, High), Value) :-
    member(End, [Low, High]),
    End \== none,
    arg(1, End, Value).

%!  roundest(+Low, +High, -Number) is det.
%
%   Number has the fewest significant digits with Low < Number =< High.
%   Among equally round numbers it is the nearest to the middle.

roundest(Low, High, 0) :-
    Low < 0, High >= 0, !.
roundest(Low, High, Number) :-
    Middle is (rational(Low) + rational(High)) rdiv 2,
    Largest is ceiling(log10(max(abs(Low), abs(High)))),
    between(0, 18, Digits),
    Exponent is Largest - Digits,
    Unit is 10^max(Exponent, 0) rdiv 10^max(-Exponent, 0),
    Nearest is round(Middle rdiv Unit),
    member(Offset, [0, 1]),
    Exact is (Nearest + Offset) * Unit,
    (   integer(Exact), ( abs(Exact) < 10^15 ; integer(Low), integer(High) )
    ->  Number = Exact
    ;   abs(Exact) < 1.7e308,
        Mantissa is Nearest + Offset,
        format(atom(Decimal), '~d.0e~d', [Mantissa, Exponent]),
        catch(atom_number(Decimal, Number), error(syntax_error(_), _), fail)
    ),
    Low < Number, Number =< High, !.
roundest(_, High, High).

/* Algorithm 2: reasoning

Among the rules whose premise holds, those with the most conditions win,
and among those the ones with the highest weight. A rule is
rule(Premise, Action, Weight, Support). Weight is an integer or a rational
number, so weights that are equal as fractions tie.
*/

%!  rule_rank(+Rule, -Rank) is det.
%
%   A rule overrides those whose Rank is lower in the standard order.

rule_rank(rule(Premise, _, Weight, _), Level-Weight) :-
    length(Premise, Level).

%!  rule_tiers(+Rules, -Tiers) is det.
%
%   Tiers are the lists of rules of equal rank, strongest first.

rule_tiers(Rules, Tiers) :-
    map_list_to_pairs(rule_rank, Rules, Pairs),
    sort(1, @>=, Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    pairs_values(Groups, Tiers).

%!  ranked_rules(+Rules, -Ranked) is det.
%
%   Ranked is Rules in reading order: level by level, heaviest first.

ranked_rules(Rules, Ranked) :-
    map_list_to_pairs(reading_key, Rules, Pairs),
    keysort(Pairs, Sorted),
    pairs_values(Sorted, Ranked).

reading_key(rule(Premise, Action, Weight, _), key(Level, Lightness, Action, Premise)) :-
    length(Premise, Level),
    Lightness is -Weight.

%!  decide(+Rules, +State, -Winners, -Overridden) is det.
%
%   Winners are the rules that fire in State. Overridden are the others
%   whose premise holds, strongest first.

decide(Rules, State, Winners, Overridden) :-
    include(applies_in(State), Rules, Applicable),
    (   rule_tiers(Applicable, [Winners|Weaker])
    ->  append(Weaker, Overridden)
    ;   Winners = [],
        Overridden = []
    ).

applies_in(State, rule(Premise, _, _, _)) :-
    satisfies(State, Premise).

%!  inferred(+Rules, +State, -Actions) is det.
%
%   Actions is the ordered set of actions that Rules infer in State.

inferred(Rules, State, Actions) :-
    decide(Rules, State, Winners, _),
    rule_actions(Winners, Actions).

%!  rule_actions(+Rules, -Actions) is det.

rule_actions(Rules, Actions) :-
    maplist(arg(2), Rules, All),
    sort(All, Actions).

/* The order of rules by generality

One rule is more general than another if the other's premise implies its
own, and not the other way round. A range is implied by any value or range
inside it.
*/

%!  lattice_edges(+Rules, -Edges) is det.
%
%   Edges is the Hasse diagram, as edge(General, Specific, Kind) between
%   positions in Rules, counted from 0. Kind is `exception` where the
%   actions differ and `refinement` where they agree.

lattice_edges(Rules, Edges) :-
    findall(Sensor-(Test-Bit),
            ( nth0(Index, Rules, rule(Premise, _, _, _)),
              Bit is 1 << Index,
              member(Condition, Premise),
              condition(Condition, Sensor, Test)
            ),
            Mentions),
    grouped(Mentions, BySensor0),
    maplist(test_users, BySensor0, BySensor),
    length(Rules, Count),
    All is (1 << Count) - 1,
    maplist(implying_rules(BySensor, All), Rules, ImplyingList),
    compound_name_arguments(Implying, sets, ImplyingList),
    maplist(strictly_below(Implying), ImplyingList, BelowList),
    compound_name_arguments(Below, sets, BelowList),
    compound_name_arguments(Indexed, rules, Rules),
    findall(Edge, hasse_edge(Indexed, Below, Edge), Edges).

grouped(Pairs, Groups) :-
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups).

test_users(Sensor-Mentions, Sensor-Users) :-
    grouped(Mentions, Groups),
    findall(Test-Set, (member(Test-Bits, Groups), sum_list(Bits, Set)), Users).

% The set of the rules whose premise implies this one.
implying_rules(BySensor, All, rule(Premise, _, _, _), Set) :-
    foldl(implying_condition(BySensor), Premise, All, Set).

implying_condition(BySensor, Condition, Set0, Set) :-
    condition(Condition, Sensor, Wider),
    memberchk(Sensor-Users, BySensor),
    aggregate_all(sum(Bits), (member(Test-Bits, Users), implies(Test, Wider)), Implying),
    Set is Set0 /\ Implying.

% Rules with equivalent premises are implied by the same rules.
strictly_below(Implying, Set, Below) :-
    aggregate_all(sum(1 << Index),
                  (indexed_member(Set, Implying, Index, Other), Other =\= Set),
                  Below).

indexed_member(Set, Term, Index, Item) :-
    Set =\= 0,
    Lowest is lsb(Set),
    (   Index = Lowest,
        Position is Index + 1,
        arg(Position, Term, Item)
    ;   Rest is Set /\ (Set - 1),
        indexed_member(Rest, Term, Index, Item)
    ).

hasse_edge(Rules, Below, edge(General, Specific, Kind)) :-
    arg(Position, Below, Set),
    General is Position - 1,
    arg(Position, Rules, rule(_, Action, _, _)),
    findall(Lower, indexed_member(Set, Below, _, Lower), Lowers),
    foldl(without_rules, Lowers, Set, Nearest),
    indexed_member(Nearest, Rules, Specific, rule(_, Other, _, _)),
    (   Other == Action
    ->  Kind = refinement
    ;   Kind = exception
    ).

without_rules(Gone, Set0, Set) :-
    Set is Set0 /\ \Gone.

/* Reasoning about all states without listing them

The constants in the rules cut each sensor's values into finitely many
cells, and all values in a cell get the same answers. A space has one
axis(Sensor, Cells, Known) per sensor: a value from each cell, with `[]` for
a missing one, and the mask of the cells inside the sensor's domain. A box
holds one mask of cells per sensor, and a premise is a list of Position-Mask.
Boxes are narrowed in place and widen again on backtracking.

A domain is values(List), integers(Min, Max), reals(Min, Max) or `any`.
*/

%!  state_space(+Sensors, +Rules, +Conditions, -Space) is det.
%
%   Space tells apart all that Rules and the further Conditions do.

state_space(Sensors, Rules, Conditions, Space) :-
    findall(Sensor-Value,
            ( ( member(Condition, Conditions)
              ; member(rule(Premise, _, _, _), Rules), member(Condition, Premise)
              ),
              condition(Condition, Sensor, Test),
              test_constant(Test, Value)
            ),
            Pairs),
    sort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Constants),
    maplist(sensor_axis(Constants), Sensors, Space).

sensor_axis(Constants, sensor(Name, Domain), axis(Name, Cells, Known)) :-
    (   memberchk(Name-Mentioned, Constants)
    ->  true
    ;   Mentioned = []
    ),
    domain_landmarks(Domain, Landmarks),
    append(Landmarks, Mentioned, Points),
    partition(number, Points, Numbers0, Texts0),
    sort(Numbers0, Numbers1),
    spaced(Numbers1, Domain, Numbers),
    sort(Texts0, Texts),
    append([Numbers, Texts, [[]]], Cells),
    cell_mask(in_domain(Domain), Cells, Known).

domain_landmarks(values(Values), Values).
domain_landmarks(integers(Min, Max), [Min, Max]).
domain_landmarks(reals(Min, Max), [Min, Max]).
domain_landmarks(any, []).

in_domain(values(Values), Value) :- member(Known, Values), passes(is(Known), Value), !.
in_domain(integers(Min, Max), Value) :-
    in_domain(reals(Min, Max), Value),
    Value =:= truncate(Value).
in_domain(reals(Min, Max), Value) :- passes(range(closed(Min), closed(Max)), Value).
in_domain(any, _).

% The points, and a value below, above and in each gap between them.
spaced([], _, []).
spaced([First|Points], Domain, Cells) :-
    Below is floor(First) - 1,
    Cells = [Below|Rest],
    gaps(Points, First, Domain, Rest).

gaps([], Last, _, [Last, Above]) :-
    Above is ceiling(Last) + 1.
gaps([High|Points], Low, Domain, Cells) :-
    (   Low =:= High
    ->  Cells = Rest
    ;   findall(Value, inner_value(Domain, Low, High, Value), Found),
        sort(Found, Inner),
        append([Low|Inner], Rest, Cells)
    ),
    gaps(Points, High, Domain, Rest).

inner_value(Domain, Low, High, Value) :-
    (   Domain = integers(_, _),
        floor(Low) + 1 < High
    ->  ( Value is floor(Low) + 1 ; Value is ceiling(High) - 1 )
    ;   Inside is nexttoward(High, Low),
        Low < Inside,
        roundest(Low, Inside, Value)
    ).

cell_mask(Goal, Cells, Mask) :-
    aggregate_all(sum(1 << Index), (nth0(Index, Cells, Cell), call(Goal, Cell)), Mask).

%!  known_value(+Space, +Sensor, -Value) is nondet.

known_value(Space, Sensor, Value) :-
    memberchk(axis(Sensor, Cells, Known), Space),
    masked_cell(Cells, Known, Value),
    Value \== [].

masked_cell(Cells, Mask, Value) :-
    nth0(Index, Cells, Value),
    getbit(Mask, Index) =:= 1.

%!  space_box(+Space, +Extent, -Box) is det.
%
%   Extent is `known`, or `all` to take in unseen and missing values too.

space_box(Space, Extent, Box) :-
    maplist(axis_extent(Extent), Space, Masks),
    compound_name_arguments(Box, box, Masks).

axis_extent(known, axis(_, _, Known), Known).
axis_extent(all, axis(_, Cells, _), Mask) :-
    length(Cells, Count),
    Mask is (1 << Count) - 1.

%!  premise_masks(+Space, +Premise, -Masks) is det.

premise_masks(Space, Premise, Masks) :-
    maplist(condition_mask(Space), Premise, Masks).

condition_mask(Space, Condition, Position-Mask) :-
    condition(Condition, Sensor, Test),
    once(nth1(Position, Space, axis(Sensor, Cells, _))),
    cell_mask(passes(Test), Cells, Mask).

%!  space_rules(+Space, +Rules, -Placed) is det.
%
%   Placed has placed(Rank, Masks, Rule) for each rule, strongest first.

space_rules(Space, Rules, Placed) :-
    findall(C, (member(rule(Premise, _, _, _), Rules), member(C, Premise)), Found),
    sort(Found, Conditions),
    premise_masks(Space, Conditions, Masks),
    pairs_keys_values(Pairs, Conditions, Masks),
    list_to_assoc(Pairs, Book),
    maplist(placed_rule(Book), Rules, Unsorted),
    sort(1, @>=, Unsorted, Placed).

placed_rule(Book, Rule, placed(Rank, Masks, Rule)) :-
    rule_rank(Rule, Rank),
    arg(1, Rule, Premise),
    maplist(booked(Book), Premise, Masks).

booked(Book, Key, Value) :-
    get_assoc(Key, Book, Value).

%!  narrow_box(+Box, +Masks) is semidet.
%
%   Keeps of Box the states that satisfy Masks; fails if there are none.

narrow_box(_, []).
narrow_box(Box, [Position-Mask|Masks]) :-
    arg(Position, Box, Old),
    New is Old /\ Mask,
    New =\= 0,
    setarg(Position, Box, New),
    narrow_box(Box, Masks).

% Open holds the conditions that part of Box fails. Fails if all of it fails one.
undecided([], _, []).
undecided([Position-Mask|Masks], Box, Open) :-
    arg(Position, Box, Cells),
    Inside is Cells /\ Mask,
    Inside =\= 0,
    (   Inside =:= Cells
    ->  Open = Rest
    ;   Open = [Position-Mask|Rest]
    ),
    undecided(Masks, Box, Rest).

%!  evade(+Box, +Premises, :Guard) is nondet.
%
%   Narrows Box until none of Premises holds anywhere in it. The solutions
%   are disjoint and, Guard permitting, leave out no such state. The premise
%   with the fewest ways out is tried first, so forced moves come first.

:- meta_predicate evade(+, +, 0).

evade(Box, Premises, Guard) :-
    call(Guard),
    findall(Count-Open,
            (member(Masks, Premises), undecided(Masks, Box, Open), length(Open, Count)),
            Live),
    (   keysort(Live, [_-Tightest|Others])
    ->  pairs_values(Others, Rest),
        break_one(Tightest, Box),
        evade(Box, Rest, Guard)
    ;   true
    ).

break_one([Position-Mask|Masks], Box) :-
    (   Outside is \Mask,
        narrow_box(Box, [Position-Outside])
    ;   narrow_box(Box, [Position-Mask]),
        break_one(Masks, Box)
    ).

%!  box_region(+Box, +PlacedLists, :Wanted, -Answers) is nondet.
%
%   Splits Box into disjoint regions in which each list of placed rules has
%   one answer. Wanted is called on the lists of the rules that may still
%   fire, and cuts off the regions that are of no interest.

:- meta_predicate box_region(+, +, 1, -).

box_region(Box, Lists0, Wanted, Answers) :-
    maplist(contenders(Box), Lists0, Lists),
    call(Wanted, Lists),
    (   member(List, Lists),
        member(placed(_, [Condition|_], _), List)
    ->  (   narrow_box(Box, [Condition])
        ;   break_one([Condition], Box)
        ),
        box_region(Box, Lists, Wanted, Answers)
    ;   maplist(placed_actions, Lists, Answers)
    ).

% The rules that may hold in Box, down to the rank of the first that must.
contenders(_, [], []).
contenders(Box, [placed(Rank, Masks, Rule)|Placed], Contenders) :-
    (   undecided(Masks, Box, Open)
    ->  Contenders = [placed(Rank, Open, Rule)|Rest],
        (   Open == []
        ->  include(has_rank(Rank), Placed, Left)
        ;   Left = Placed
        ),
        contenders(Box, Left, Rest)
    ;   contenders(Box, Placed, Contenders)
    ).

has_rank(Rank, placed(Rank, _, _)).

placed_actions(Placed, Actions) :-
    maplist(arg(3), Placed, Rules),
    rule_actions(Rules, Actions).

%!  box_values(+Space, +Box, -Choices) is det.
%
%   Choices pairs each sensor with its values in Box.

box_values(Space, Box, Choices) :-
    compound_name_arguments(Box, _, Masks),
    maplist(axis_values, Space, Masks, Choices).

axis_values(axis(Sensor, Cells, _), Mask, Sensor-Values) :-
    findall(Value, masked_cell(Cells, Mask, Value), Values).

%!  box_state(+Space, +Box, -State) is nondet.

box_state(Space, Box, State) :-
    box_values(Space, Box, Choices),
    foldl(choose_value, Choices, State, []).

choose_value(Sensor-Values, State, Rest) :-
    member(Value, Values),
    (   Value == []
    ->  State = Rest
    ;   State = [Sensor=Value|Rest]
    ).

/* Questions about a knowledge base

A knowledge base is kb(Sensors, Actions, Rules, About), with a
sensor(Name, Domain) for each sensor and a list of Key=Value about its origin.
*/

%!  objections(+KB, +State, +Action, -Objections) is det.
%
%   Why Action is not inferred in State: for each of its rules, nearest
%   first, overridden(Rule, Winners) or unmet(Rule, Conditions). Empty if
%   Action is inferred, or has no rule.

objections(kb(_, _, Rules, _), State, Action, Objections) :-
    decide(Rules, State, Winners, _),
    findall(Count-Objection,
            ( \+ memberchk(rule(_, Action, _, _), Winners),
              Rule = rule(Premise, Action, _, _),
              member(Rule, Rules),
              exclude(met_in(State), Premise, Unmet),
              length(Unmet, Count),
              (   Unmet == []
              ->  Objection = overridden(Rule, Winners)
              ;   Objection = unmet(Rule, Unmet)
              )
            ),
            Keyed),
    keysort(Keyed, Sorted),
    pairs_values(Sorted, Objections).

met_in(State, Condition) :-
    satisfies(State, [Condition]).

% Narrows Box to states that satisfy the rule and none of its rivals.
prevails(Box, placed(Rank, Masks, rule(_, Action, _, _)), Placed, Contest, Guard) :-
    narrow_box(Box, Masks),
    findall(Other,
            ( member(placed(OtherRank, Other, rule(_, OtherAction, _, _)), Placed),
              rival(Contest, Rank-Action, OtherRank-OtherAction)
            ),
            Rivals),
    evade(Box, Rivals, Guard).

rival(to_fire, Rank-_, Other-_) :-
    Other @> Rank.
rival(to_be_taken, Rank-Action, Other-OtherAction) :-
    Other @> Rank,
    OtherAction \== Action.
rival(to_oust(Actions), Rank-_, Other-OtherAction) :-
    Other @>= Rank,
    memberchk(OtherAction, Actions).

%!  smallest_change(+KB, +State, ?Action, -Changes, -Actions) is semidet.
%
%   Changes gives new values, from their domains, to as few sensors as
%   possible, and moves numbers least, so that Actions are inferred: Action
%   among them or, if it is unbound, none of those inferred in State.

smallest_change(kb(Sensors, _, Rules, _), State, Action, Changes, Actions) :-
    inferred(Rules, State, Now),
    state_space(Sensors, Rules, State, Space),
    space_rules(Space, Rules, Placed),
    maplist(origin_cell(State), Space, Origin),
    maplist(reachable_cells, Space, Origin, Masks),
    compound_name_arguments(Box, box, Masks),
    (   var(Action)
    ->  Contest = to_oust(Now)
    ;   Contest = to_be_taken
    ),
    Solution = ( member(Rule, Placed),
                 Rule = placed(_, _, rule(_, Action, _, _)),
                 prevails(Box, Rule, Placed, Contest, moves_at_most(Box, Origin, Most))
               ),
    length(Sensors, Width),
    \+ \+ ( Most = Width, Solution ),
    between(0, Width, Most),
    findall(Distance-Moves,
            ( limit(500, Solution),
              box_values(Space, Box, Choices),
              foldl(nearest_value(State), Choices, Space, 0-Moves, Distance-[])
            ),
            Found),
    min_member(_-Changes, Found), !,
    findall(Sensor=Value,
            ( member(Sensor=Value, Changes)
            ; member(Sensor=Value, State), \+ memberchk(Sensor=_, Changes)
            ),
            Changed),
    inferred(Rules, Changed, Actions).

state_value(State, Sensor, Value) :-
    (   memberchk(Sensor=Given, State)
    ->  Value = Given
    ;   Value = []
    ).

origin_cell(State, axis(Sensor, Cells, _), Mask) :-
    state_value(State, Sensor, Value),
    once((nth0(Index, Cells, Cell), passes(is(Value), Cell))),
    Mask is 1 << Index.

reachable_cells(axis(_, _, Known), Origin, Mask) :-
    Mask is Known \/ Origin.

moves_at_most(Box, Origin, Most) :-
    aggregate_all(count,
                  (nth1(Position, Origin, Cell), arg(Position, Box, Mask), Mask /\ Cell =:= 0),
                  Moved),
    Moved =< Most.

nearest_value(State, Sensor-Values, axis(_, Cells, _), Sum0-Moves, Sum-Rest) :-
    state_value(State, Sensor, Old),
    (   member(Same, Values),
        passes(is(Old), Same)
    ->  Sum = Sum0,
        Moves = Rest
    ;   map_list_to_pairs(value_distance(Cells, Old), Values, Pairs),
        keysort(Pairs, [Distance-New|_]),
        Sum is Sum0 + Distance,
        Moves = [Sensor=New|Rest]
    ).

value_distance(Cells, Old, New, Distance) :-
    (   number(Old), number(New)
    ->  include(number, Cells, [_, Min|Numbers]),
        append(_, [Max, _], [Min|Numbers]),
        Distance is abs(rational(New) - rational(Old))
                    rdiv max(rational(Max) - rational(Min), 1 rdiv 10^300), !
    ;   Distance = 1
    ).

%!  state_taking(+KB, +Conditions, ?Action, -State) is nondet.
%
%   Action is inferred in State, which meets Conditions and has only known
%   values. A sensor with a range for its domain shows a value or two for
%   each stretch that the rules tell apart.

state_taking(kb(Sensors, _, Rules, _), Conditions, Action, State) :-
    question_box(Sensors, Rules, Conditions, Space, Placed, known, Box),
    box_region(Box, [Placed], may_take(Action), [Actions]),
    member(Action, Actions),
    box_state(Space, Box, State).

may_take(Action, [Placed]) :-
    \+ \+ memberchk(placed(_, _, rule(_, Action, _, _)), Placed).

question_box(Sensors, Rules, Conditions, Space, Placed, Extent, Box) :-
    state_space(Sensors, Rules, Conditions, Space),
    space_rules(Space, Rules, Placed),
    premise_masks(Space, Conditions, Masks),
    member(Extent, [known, all]),
    space_box(Space, Extent, Box),
    narrow_box(Box, Masks).

%!  verdict(+KB, +Conditions, +Action, -Verdict) is det.
%
%   Is Action ever inferred where Conditions hold? Verdict is
%
%     - taken(State), for a state with known values only;
%     - unseen(State), if it takes an unseen or missing value;
%     - never(Proof), with excluded(Rule) for each rule of Action that
%       cannot hold with Conditions, and overridden(Rule, Rivals) for each
%       that can, but only together with one of the stronger Rivals.

verdict(kb(Sensors, _, Rules, _), Conditions, Action, Verdict) :-
    question_box(Sensors, Rules, Conditions, Space, Placed, Extent, Box),
    member(Rule, Placed),
    Rule = placed(_, _, rule(_, Action, _, _)),
    prevails(Box, Rule, Placed, to_be_taken, true),
    box_state(Space, Box, State), !,
    (   Extent == known
    ->  Verdict = taken(State)
    ;   Verdict = unseen(State)
    ).
verdict(kb(Sensors, _, Rules, _), Conditions, Action, never(Proof)) :-
    (   question_box(Sensors, Rules, Conditions, _, Placed, all, Box)
    ->  findall(Step, refutation(Box, Placed, Action, Step), Proof)
    ;   findall(excluded(Rule), (member(Rule, Rules), arg(2, Rule, Action)), Proof)
    ).

refutation(Box, Placed, Action, Step) :-
    member(placed(Rank, Masks, Rule), Placed),
    Rule = rule(_, Action, _, _),
    (   narrow_box(Box, Masks)
    ->  findall(Other-Rival,
                ( member(placed(OtherRank, Other, Rival), Placed),
                  arg(2, Rival, OtherAction),
                  rival(to_be_taken, Rank-Action, OtherRank-OtherAction),
                  \+ \+ narrow_box(Box, Other)
                ),
                Overlapping),
        enough_rivals(Overlapping, Box, [], Rivals),
        Step = overridden(Rule, Rivals)
    ;   Step = excluded(Rule)
    ).

enough_rivals([], _, Kept, Rivals) :-
    pairs_values(Kept, Rivals).
enough_rivals([Rival|Others], Box, Kept, Rivals) :-
    append(Others, Kept, Rest),
    pairs_keys(Rest, Premises),
    (   \+ evade(Box, Premises, true)
    ->  enough_rivals(Others, Box, Kept, Rivals)
    ;   enough_rivals(Others, Box, [Rival|Kept], Rivals)
    ).

%!  firing_states(+KB, +Most, -Rule, -States) is nondet.
%
%   For each Rule, up to Most states of known values in which it fires.

firing_states(kb(Sensors, _, Rules, _), Most, Rule, States) :-
    once(question_box(Sensors, Rules, [], Space, Placed, _, Box)),
    member(Own, Placed),
    Own = placed(_, _, Rule),
    findall(State,
            limit(Most, (prevails(Box, Own, Placed, to_fire, true), box_state(Space, Box, State))),
            States).

%!  idle_rules(+KB, -Rules) is det.
%
%   Rules fire in no state of known values.

idle_rules(KB, Rules) :-
    findall(Rule, firing_states(KB, 1, Rule, []), Found),
    ranked_rules(Found, Rules).

/* Queries on the current knowledge base

A state is a list of Sensor=Value. A value left unbound takes each known value
in turn, and a sensor left out is missing. Rules are shown as
rule(Premise, Action, Weight), with a float for the weight.
*/

:- dynamic
    kb_sensor/2,
    kb_action/1,
    kb_about/2,
    kb_entry/4.

%!  use_kb(+KB) is det.
%
%   Makes KB the knowledge base that the other predicates here ask.

use_kb(kb(Sensors, Actions, Rules, About)) :-
    maplist(retractall, [kb_sensor(_, _), kb_action(_), kb_about(_, _), kb_entry(_, _, _, _)]),
    forall(member(sensor(Name, Domain), Sensors), assertz(kb_sensor(Name, Domain))),
    forall(member(Action, Actions), assertz(kb_action(Action))),
    forall(member(Key=Value, About), assertz(kb_about(Key, Value))),
    forall(member(rule(P, A, W, S), Rules), assertz(kb_entry(P, A, W, S))).

current_kb(kb(Sensors, Actions, Rules, About)) :-
    findall(sensor(Name, Domain), kb_sensor(Name, Domain), Sensors),
    findall(Action, kb_action(Action), Actions),
    findall(rule(P, A, W, S), kb_entry(P, A, W, S), Rules),
    findall(Key=Value, kb_about(Key, Value), About).

shown(rule(Premise, Action, Exact, _), rule(Premise, Action, Weight)) :-
    Weight is float(Exact).

%!  infer(+State, ?Action) is nondet.
%
%   Action is inferred in State; one solution for each tied action.

infer(Given, Action) :-
    current_kb(KB),
    checked_state(KB, Given, State),
    KB = kb(_, _, Rules, _),
    inferred(Rules, State, Actions),
    member(Action, Actions).

%!  why(+State, ?Action, -Rule) is nondet.
%
%   Rule fires in State and gives Action.

why(Given, Action, Rule) :-
    current_kb(KB),
    checked_state(KB, Given, State),
    KB = kb(_, _, Rules, _),
    decide(Rules, State, Winners, _),
    member(Winner, Winners),
    shown(Winner, Rule),
    Rule = rule(_, Action, _).

%!  why_not(+State, +Action, -Reason) is nondet.
%
%   Reason is overridden(Rule, Winners) or unmet(Rule, Conditions) for a
%   rule of Action, or `no_rule`. Fails if Action is inferred.

why_not(Given, Named, Reason) :-
    current_kb(KB),
    checked_action(Named, Action),
    checked_state(KB, Given, State),
    (   kb_entry(_, Action, _, _)
    ->  objections(KB, State, Action, Objections),
        member(Objection, Objections),
        shown_reason(Objection, Reason)
    ;   Reason = no_rule
    ).

shown_reason(overridden(Rule0, Rivals0), overridden(Rule, Rivals)) :-
    maplist(shown, [Rule0|Rivals0], [Rule|Rivals]).
shown_reason(unmet(Rule0, Conditions), unmet(Rule, Conditions)) :-
    shown(Rule0, Rule).
shown_reason(excluded(Rule0), excluded(Rule)) :-
    shown(Rule0, Rule).

%!  kb_rule(?Premise, ?Action, -Weight) is nondet.

kb_rule(Premise, Action, Weight) :-
    kb_entry(Premise, Action, Exact, _),
    Weight is float(Exact).

%!  exception_to(?Rule, ?General) is nondet.
%
%   Rule lies directly below General in the lattice and has another action.

exception_to(Rule, General) :-
    current_kb(kb(_, _, Rules, _)),
    lattice_edges(Rules, Edges),
    maplist(shown, Rules, Shown),
    member(edge(From, To, exception), Edges),
    nth0(From, Shown, General),
    nth0(To, Shown, Rule).

%!  what_changes(+State, -Changes, ?Action) is nondet.
%
%   Changes is a smallest list of new values that leads to Action or, if
%   that is unbound, to any action other than the present ones.

what_changes(Given, Changes, Named) :-
    current_kb(KB),
    checked_action(Named, Action),
    checked_state(KB, Given, State),
    smallest_change(KB, State, Action, Changes, Actions),
    member(Action, Actions).

%!  taken_in(?Action, +Conditions, -State) is nondet.
%
%   Action is inferred in State, which meets Conditions and has known values.

taken_in(Named, Given, State) :-
    current_kb(KB),
    checked_action(Named, Action),
    checked_conditions(KB, Given, Conditions),
    state_taking(KB, Conditions, Action, State).

%!  ever(+Action, +Conditions, -Verdict) is det.
%
%   Verdict is taken(State), unseen(State) or never(Proof); see verdict/4.

ever(Named, Given, Verdict) :-
    must_be(atomic, Named),
    current_kb(KB),
    checked_action(Named, Action),
    checked_conditions(KB, Given, Conditions),
    verdict(KB, Conditions, Action, Found),
    (   Found = never(Steps)
    ->  maplist(shown_reason, Steps, Proof),
        Verdict = never(Proof)
    ;   Verdict = Found
    ).

%!  never_fires(-Rule) is nondet.
%
%   Rule fires in no state of known values.

never_fires(Rule) :-
    current_kb(KB),
    idle_rules(KB, Idle),
    member(Found, Idle),
    shown(Found, Rule).

% State is Given with its unbound values bound and its text as KB has it.
checked_state(KB, Given, State) :-
    (   is_list(Given),
        maplist(subsumes_term(_=_), Given),
        maplist(arg(1), Given, Names),
        is_set(Names)
    ->  checked_conditions(KB, Given, State)
    ;   throw(error(qlearn(not_a_state(Given)), _))
    ).

checked_conditions(kb(Sensors, _, Rules, About), Given, Conditions) :-
    must_be(list, Given),
    (   ground(Given)
    ->  true
    ;   state_space(Sensors, Rules, [], Space)
    ),
    foldl(checked_condition(Sensors, About, Space), Given, Conditions, []).

checked_condition(Sensors, About, Space, Given, Conditions, Rest) :-
    (   nonvar(Given),
        condition(Given, Name, Test),
        atomic(Name),
        (   Test = is(Value)
        ->  \+ compound(Value)
        ;   forall(test_constant(Test, Bound), number(Bound))
        )
    ->  true
    ;   throw(error(qlearn(not_a_condition(Given)), _))
    ),
    (   member(sensor(Sensor, Domain), Sensors),
        same_text(Name, Sensor)
    ->  own_test(Test, Space, Sensor, Domain, Own),
        condition(Condition, Sensor, Own),
        Conditions = [Condition|Rest]
    ;   memberchk(open=true, About)
    ->  Conditions = Rest
    ;   maplist(arg(1), Sensors, Names),
        throw(error(qlearn(unknown_sensor(Name, Names)), _))
    ).

own_test(range(Low, High), _, _, _, range(Low, High)).
own_test(is(Given), Space, Sensor, Domain, is(Value)) :-
    (   var(Given)
    ->  known_value(Space, Sensor, Given),
        Value = Given
    ;   Domain = values(Known)
    ->  own_spelling(Given, Known, Value)
    ;   own_spelling(Given, [], Value)
    ).

% Text is an atom, but "true" and "false" are strings, to tell them from booleans.
own_spelling(Given, Known, Value) :-
    (   memberchk(Given, Known)
    ->  Value = Given
    ;   member(Value, Known),
        same_text(Given, Value)
    ->  true
    ;   string(Given),
        \+ memberchk(Given, ["true", "false"])
    ->  atom_string(Value, Given)
    ;   Value = Given
    ).

same_text(One, Other) :-
    \+ number(One), \+ number(Other),
    atom_string(One, Text),
    atom_string(Other, Text).

checked_action(Named, Action) :-
    findall(Known, kb_action(Known), Actions),
    (   var(Named)
    ->  Action = Named
    ;   own_spelling(Named, Actions, Action),
        memberchk(Action, Actions)
    ->  true
    ;   throw(error(qlearn(unknown_action(Named, Actions)), _))
    ).

:- multifile prolog:error_message//1.

prolog:error_message(qlearn(unknown_sensor(Name, Names))) -->
    [ 'Unknown sensor ~q. The sensors are ~q'-[Name, Names] ].
prolog:error_message(qlearn(unknown_action(Name, Names))) -->
    [ 'Unknown action ~q. The actions are ~q'-[Name, Names] ].
prolog:error_message(qlearn(not_a_state(Given))) -->
    [ 'A state is a list of Sensor=Value that names no sensor twice, not ~p'-[Given] ].
prolog:error_message(qlearn(not_a_condition(Given))) -->
    [ 'Expected Sensor=Value or a bound such as Sensor>=Number, not ~p. '-[Given],
      'Quote names that start with a capital'
    ].

%!  show_rules is det.
%
%   Prints the rules, level by level.

show_rules :-
    forall(kb_rule(Premise, Action, Weight), show_rule(Premise, Action, Weight)).

show_rule(Premise, Action, Weight) :-
    length(Premise, Level),
    Indent is 2 + 2 * Level,
    format('~t~*|~W -> ~q [~2f]~n',
           [Indent, Premise, [quoted(true), spacing(next_argument)], Action, Weight]).

%!  kb_help is det.
%
%   Prints a summary of the rules and some queries to try.

kb_help :-
    current_kb(kb(Sensors, Actions, Rules, _)),
    maplist(arg(1), Sensors, Names),
    length(Rules, Count),
    format('~d rules. Sensors: ~q. Actions: ~q.~n', [Count, Names, Actions]),
    forall(limit(12, kb_rule(Premise, Action, Weight)), show_rule(Premise, Action, Weight)),
    (   Count > 12
    ->  format('  ... show_rules. prints them all.~n')
    ;   true
    ),
    state_space(Sensors, Rules, [], Space),
    findall(Name=Value, (member(Name, Names), once(known_value(Space, Name, Value))), State),
    last(Actions, Some),
    format('Try:~n'),
    forall(member(Query-Arguments,
                  [ 'infer(~q, Action).'-[State],
                    'why(~q, Action, Rule).'-[State],
                    'why_not(~q, ~q, Reason).'-[State, Some],
                    'what_changes(~q, Changes, Action).'-[State],
                    'taken_in(~q, [], State).'-[Some],
                    'ever(~q, [], Verdict).'-[Some],
                    'exception_to(Rule, General).'-[],
                    'never_fires(Rule).'-[]
                  ]),
           format('  ?- ~@~n', [format(Query, Arguments)])).

:- initialization((stream_property(user_input, tty(true)) -> kb_help ; true)).
% End of the knowledge base.

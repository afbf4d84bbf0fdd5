:- use_module(library(plunit)).
:- use_module('../../prolog/qlearn').
:- use_module('../../prolog/core/bitsets').
:- use_module('../../prolog/bridge/bytes').
:- use_module('../../prolog/core/conditions').
:- use_module('../../prolog/paper/exceptions').
:- use_module('../../prolog/paper/levels').
:- use_module('../../prolog/paper/pruning').
:- use_module('../../prolog/core/reasoning').
:- use_module('../../prolog/files/facts').
:- use_module('../../prolog/core/rounding').
:- use_module('../../prolog/core/rank').
:- use_module('../../prolog/core/types').
:- use_module('../../prolog/core/values').

% Example 1 of the paper, with a weight for each of its eight pairs.
example_1(Levels) :-
    findall(Fact,
            ( member(State-Own, [[t1, u1]-[1, 1r2], [t1, u2]-[1r4, 1], [t2, u1]-[1r2, 1], [t2, u2]-[1, 0]]),
              nth1(Place, [a1, a2], Action),
              nth1(Place, Own, Weight),
              member(Fact, [best(State, Action), q(State, Action, Weight)])
            ),
            Facts),
    facts_table([sensors([t, u])|Facts], Table),
    pair_weights(Table, Weights),
    create_rule_sets(Table, Weights, Levels).

rules_of(Level, Rules) :-
    findall(Premise-Action-Weight,
            (member(premise(_, Premise, _, _, Weights), Level), member(Weight-Action, Weights)),
            Rules).

:- begin_tests(algorithm_1).

test(step_1_divides_by_the_largest, Weights == [a-1r2, b-1]) :-
    normalise_weights([a-2, b-4], Weights).
test(step_1_shifts_negative_values, Weights == [a-0, b-1, c-1r2]) :-
    normalise_weights([a-(-3.0), b-(-1.0), c-(-2.0)], Weights).
test(step_1_on_equal_values, Weights == [a-1, b-1]) :-
    normalise_weights([a-0, b-0.0], Weights).

test(example_1_has_ten_generalised_rules,
     Rules == [ []-a1-11r16, []-a2-5r8,
                [t=t1]-a1-5r8, [t=t1]-a2-3r4, [t=t2]-a1-3r4, [t=t2]-a2-1r2,
                [u=u1]-a1-3r4, [u=u1]-a2-3r4, [u=u2]-a1-5r8, [u=u2]-a2-1r2
              ]) :-
    example_1([Top, First|_]),
    append(Top, First, Both),
    rules_of(Both, Rules).

test(step_3_keeps_ties, Actions == [a1, a2]) :-
    example_1([_, First|_]),
    remove_worse_rules(First, Best),
    rules_of(Best, Rules),
    findall(Action, member([u=u1]-Action-_, Rules), Actions).

test(step_4_drops_what_the_top_rule_outweighs, Premises == [[t=t1], [t=t2], [u=u1]]) :-
    example_1([_, First|_]),
    remove_worse_rules(First, Best),
    remove_worse_specific_rules(Best, Rules),
    setof(Premise, K^A^W^C^member(K-rule(Premise, A, W, C), Rules), Premises).

test(step_5_keeps_an_exception_to_an_exception, Premises == [[], [p=1], [p=1, q=1]]) :-
    remove_too_specific_rules([ [0-rule([], a, 1r2, _)],
                                [1-rule([p=1], b, 3r4, _), 2-rule([q=1], a, 3r4, _)],
                                [3-rule([p=1, q=1], a, 1, _)]
                              ],
                              Rules),
    maplist(arg(1), Rules, Premises).

test(scenario_2, [forall(member(Method, [paper, compact])),
                  true(Rules == [rule([], east, 7r9, 9), rule([y=0], north, 1, 1),
                                 rule([x=7], south, 1, 1)])]) :-
    findall(best([X, 1], east), between(0, 6, X), East),
    extract_kb([sensors([x, y]), best([0, 0], north), best([7, 1], south)|East],
               [method(Method)], kb(_, _, Rules, _)).

test(the_highest_weights_stand_in_for_a_sequence, Action == go) :-
    extract_kb([sensors([light]), q([green], go, -1), q([green], stop, -5),
                q([red], go, -9), q([red], stop, -2)], [], KB),
    use_kb(KB),
    infer([light="green"], Action).

test(a_fact_of_the_wrong_length, error(domain_error(_, best([1], a)))) :-
    extract_kb([sensors([x, y]), best([1], a)], [], _).

:- end_tests(algorithm_1).

:- begin_tests(algorithm_2).

test(example_2, Actions == [a1]) :-
    inferred([rule([], a1, 1r2, 4), rule([t=t1], a2, 3r4, 2)], [t=t2, u=u1], Actions).
test(level_comes_before_weight, Actions == [b]) :-
    inferred([rule([], a, 1, 1), rule([t=1], b, 1r9, 1)], [t=1.0], Actions).
test(equal_fractions_tie, Actions == [a, b]) :-
    Weight is 1r10 + 2r10,
    inferred([rule([t=1], a, 3r10, 1), rule([u>0], b, Weight, 1)], [t=1, u=1], Actions).
test(a_missing_value_meets_no_condition, Actions == []) :-
    inferred([rule([(t>=0, t<9)], a, 1, 1)], [u=1], Actions).

:- end_tests(algorithm_2).

:- begin_tests(parts).

test(a_range_inside_another) :-
    implies(range(open(1), closed(2)), range(closed(1), open(3))),
    \+ implies(range(closed(1), none), range(open(1), none)).
test(column_types, [forall(member(Values-Wanted, [[1, 2.0]-integer, [1, 2.5]-real, [a, 1]-label,
                                                  [ab, 'AB']-code, [date(2024, 1, 1)]-date])),
                    true(Type == Wanted)]) :-
    values_type(Values, Type).
test(values_as_a_sensors_type, Outcomes == [known(1), known(2.5), unfit, unfit]) :-
    typed_values(sensor(n, integer, any), [], ["1", 2.5, '0x1F', true], Outcomes).
test(only_dates_of_the_calendar) :-
    is_date(date(2024, 2, 29)),
    \+ is_date(date(2023, 2, 29)).
test(the_roundest_date, Date == date(2024, 7, 1)) :-
    roundest(date(2024, 6, 20), date(2024, 7, 5), Date).
test(packed_ranks_keep_near_fractions_apart, [forall(member(N, [2_000_000, 200_000_000]))]) :-
    maplist(succ, [B, A], [N, B]),
    packed_rank(N, 1, A, B, Lower),
    packed_rank(N, 1, B, N, Higher),
    Lower < Higher.
test(roundest, [forall(member(Low-High-Wanted, [17-42-30, 0.012-0.0171-0.015, (-7.5)-(-0.5)-(-4)])),
                true(Number == Wanted)]) :-
    roundest(Low, High, Number).
test(codes_between, Set == 0b01110) :-
    codes_planes([0, 5, 3, 4, 6], Planes),
    codes_between(Planes, 3, 5, 0b11111, Set).
test(bytes_with_and_without_splicing, [forall(member(Splice, [true, false])), true(Back == Number)]) :-
    Number is 7^999,
    (   Splice == true
    ->  integer_bytes(Number, Bytes), bytes_integer(Bytes, Back)
    ;   snapshot(( retractall(qlearn_bytes:can_splice),
                   integer_bytes(Number, Bytes), bytes_integer(Bytes, Back)
                 ))
    ).

:- end_tests(parts).

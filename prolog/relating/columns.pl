:- module(qlearn_columns,
          [ cells_column/3,
            column_values/3,
            defined_columns/4,
            relation_column/4,
            sum_column/4,
            value_sets/3
          ]).
:- use_module('../core/background').
:- use_module('../core/bitsets').
:- use_module('../core/relations').
:- use_module('../core/values').
:- set_prolog_flag(optimise, true).

/** <module> The columns of derived sensors, from those of a table
*/

%!  cells_column(+Name, +Cells, -Column) is det.
%
%   Cells has a value for each state, `[]` where it is missing.

cells_column(Name, Cells, column(Name, Term, Planes)) :-
    exclude(==([]), Cells, Present),
    sorted_values(Present, Values),
    compound_name_arguments(Term, v, Values),
    findall(Key-Code, (nth1(Code, Values, Value), value_key(Value, Key)), Coded),
    list_to_assoc(Coded, Book),
    maplist(cell_code(Book), Cells, Codes),
    codes_planes(Codes, Planes).

cell_code(_, [], 0) :- !.
cell_code(Book, Value, Code) :-
    value_key(Value, Key),
    get_assoc(Key, Book, Code).

%!  column_values(+Column, +States, -Values) is det.
%
%   Values has Column's value in each of the numbered States, `[]` where it is missing.

column_values(column(_, Term, Planes), States, Values) :-
    maplist(value_at(Term, Planes), States, Values).

value_at(Term, Planes, State, Value) :-
    code_at(Planes, State, Code),
    ( arg(Code, Term, Found) -> Value = Found ; Value = [] ).

%!  value_sets(+All, +Column, -Pairs) is det.
%
%   Pairs has Value-Set for each value of Column.

value_sets(All, column(_, Values, Planes), Pairs) :-
    findall(Value-Set,
            (arg(Code, Values, Value), codes_between(Planes, Code, Code, All, Set)),
            Pairs).

%!  defined_columns(+Size, +Given, +Definitions, -Columns) is det.
%
%   Columns has a column for each of the Definitions of background.pl.

defined_columns(_, _, [], []) :- !.
defined_columns(Size, Given, Definitions, Columns) :-
    findall(Values,
            ( between(1, Size, Place),
              Number is Place - 1,
              convlist(named_value(Number), Given, State),
              maplist(defined_value(State), Definitions, Values)
            ),
            Rows),
    findall(Column,
            ( nth1(Place, Definitions, defined(Name, _, _)),
              maplist(nth1(Place), Rows, Cells),
              cells_column(Name, Cells, Column)
            ),
            Columns).

named_value(Number, column(Name, Term, Planes), Name=Value) :-
    value_at(Term, Planes, Number, Value),
    Value \== [].

defined_value(State, Definition, Value) :-
    ( derived_value(Definition, State, Found) -> Value = Found ; Value = [] ).

%!  relation_column(+All, +Sensors, +Relation, -Described) is semidet.
%
%   Described is Column-Traits, with traits as in problem.pl. Sensors and Relation are as
%   in tree.pl. Fails for a sum that does not vary.

relation_column(All, Sensors, same(One, Other), Column-[scale(nominal), terms(2)]) :-
    memberchk(sensor(One, _, First, _), Sensors),
    memberchk(sensor(Other, _, Second, _), Sensors),
    same_column(All, First, Second, Column).
relation_column(All, Sensors, sum(Sum), Column-[scale(Scale), terms(Terms), slack(Slack)]) :-
    findall(Coefficient-Operand,
            ( member(Sign, [1, -1]),        % what is added stands before what is taken away
              member(Place-Coefficient, Sum),
              sign(Coefficient) =:= Sign,
              memberchk(sensor(Place, _, Operand, _), Sensors)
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

same_column(All, One, Other, column(same(Name1, Name2), v(false, true), [Differ, Same])) :-
    One = column(Name1, _, Planes1),
    Other = column(Name2, _, Planes2),
    maplist(value_sets(All), [One, Other], [Sets1, Sets2]),
    foldl(add_agreeing(Sets2), Sets1, 0, Same),
    at_least(Planes1, 1, All, Present1),
    at_least(Planes2, 1, All, Present2),
    Differ is (Present1 /\ Present2) xor Same.

add_agreeing(Others, Value-Set, Same0, Same) :-
    value_key(Value, Key),
    (   member(Other-OtherSet, Others), value_key(Other, Key)
    ->  Same is Same0 \/ (Set /\ OtherSet)
    ;   Same = Same0
    ).

%!  sum_column(+All, +Parts, -Column, -Slack) is det.
%
%   Parts has Coefficient-Column for each operand. Sums that differ only by
%   rounding, as 0.1 + 0.2 and 0.3 do, share a code, so that no rule rests on
%   the difference. Its value is the least of them, and the others lie within Slack.
%   It is the integer 0 only if they all are 0.

sum_column(All, Parts, column(Sum, Values, Planes), Slack) :-
    findall(Coefficient-Name, member(Coefficient-column(Name, _, _), Parts), Named),
    parts_sum(Named, Sum),
    foldl(combinations, Parts, 1, Count),
    (   Count =< min(20_000, msb(All))
    ->  foldl(add_by_value(All), Parts, [0-All], Members),
        Encode = set_planes
    ;   Last is msb(All),
        numlist(0, Last, States),
        findall(0-State, member(State, States), Zeros),
        foldl(add_by_state, Parts, Zeros, Members),
        Encode = state_planes(Last)
    ),
    keysort(Members, Sorted),
    foldl(rounding_error, Parts, 0, Error),
    (   coded(Sorted, Error, Distinct, 1, Coded)
    ->  Slack = Error
    ;   Slack = 0,
        coded(Sorted, 0, Distinct, 1, Coded)
    ),
    compound_name_arguments(Values, v, Distinct),
    call(Encode, Coded, Planes).

combinations(_-column(_, Values, _), Count0, Count) :-
    compound_name_arity(Values, _, Distinct),
    Count is Count0 * Distinct.

rounding_error(Coefficient-column(_, Values, _), Error0, Error) :-
    (   arg(_, Values, Value), \+ is_whole(Value)
    ->  compound_name_arity(Values, _, Count),
        arg(1, Values, Min),
        arg(Count, Values, Max),
        maplist(amount, [Min, Max], [Low, High]),
        Error is Error0 + abs(Coefficient) * max(abs(Low), abs(High)) * 1.0e-14
    ;   Error = Error0
    ).

% With few values, each combination of them is a set, kept as an expression until it is needed.
add_by_value(All, Coefficient-Column, Members0, Members) :-
    value_sets(All, Column, Sets),
    foldl(add_value(Coefficient, Members0), Sets, Members, []).

add_value(Coefficient, Members0, Value-Set, Members, Rest) :-
    amount(Value, Amount),
    foldl(add_amount(Coefficient, Amount, Set), Members0, Members, Rest).

add_amount(Coefficient, Amount, Set, Sum0-Set0, Members, Rest) :-
    (   Set0 /\ Set =:= 0
    ->  Members = Rest
    ;   Sum is Sum0 + Coefficient * Amount,
        Members = [Sum-(Set0 /\ Set)|Rest]
    ).

add_by_state(Coefficient-column(_, Values, Planes), Members0, Members) :-
    convlist(add_in_state(Coefficient, Values, Planes), Members0, Members).

add_in_state(Coefficient, Values, Planes, Sum0-State, Sum-State) :-
    code_at(Planes, State, Code),
    arg(Code, Values, Value),
    amount(Value, Amount),
    Sum is Sum0 + Coefficient * Amount.

% Coded has Member-Code. Fails if two sums are neither within Slack nor well apart.
coded([], _, [], _, []).
coded([Sum-Member|Sorted], Slack, [Value|Values], Code, [Member-Code|Coded]) :-
    same_code(Sorted, Sum, Slack, Code, Coded, Rest, Later),
    (   Sum =:= 0, \+ only_zeros(Sorted, Slack)
    ->  Value = 0.0
    ;   position(Sum, Value)
    ),
    Next is Code + 1,
    coded(Later, Slack, Values, Next, Rest).

only_zeros([Sum-_|Sorted], Slack) :-
    Sum =< Slack, !,
    Sum =:= 0,
    only_zeros(Sorted, Slack).
only_zeros(_, _).

same_code([Sum-Member|Sorted], Least, Slack, Code, [Member-Code|Coded], Rest, Later) :-
    Sum - Least =< Slack, !,
    same_code(Sorted, Least, Slack, Code, Coded, Rest, Later).
same_code(Later, Least, Slack, _, Rest, Rest, Later) :-
    \+ ( Later = [Sum-_|_], Sum - Least < 4 * Slack ).

set_planes(Coded, Planes) :-
    ( last(Coded, _-Largest) -> Top is msb(Largest) ; Top = 0 ),
    findall(0, between(0, Top, _), Empty),
    foldl(add_to_planes, Coded, Empty, Planes).

add_to_planes(Expression-Code, Planes0, Planes) :-
    Set is Expression,
    foldl(add_to_plane(Set), Planes0, Planes, Code, _).

add_to_plane(Set, Plane0, Plane, Code, Higher) :-
    ( Code /\ 1 =:= 1 -> Plane is Plane0 \/ Set ; Plane = Plane0 ),
    Higher is Code >> 1.

state_planes(Last, Coded, Planes) :-
    keysort(Coded, ByState),
    state_codes(0, Last, ByState, Codes),
    codes_planes(Codes, Planes).

state_codes(State, Last, Coded, Codes) :-
    (   State > Last
    ->  Codes = []
    ;   ( Coded = [State-Code|Rest] -> true ; Code-Rest = 0-Coded ),
        Codes = [Code|More],
        Next is State + 1,
        state_codes(Next, Last, Rest, More)
    ).

:- module(qlearn_purity,
          [ pure_clause/3,
            pure_value/2
          ]).

/** <module> What background knowledge may do

It may use logic, lists and arithmetic, and nothing else: no input or output, no
change to the program, no chance or clock, and no goal that is built at run time.
Whatever is not listed here is refused. library(sandbox) allows too much for
that: it is meant to protect the host, and lets a goal write and assert.
*/

%!  pure_clause(+Defined, +Clause0, -Clause) is det.
%
%   Clause means what Clause0 does, with its arithmetic guarded. Defined has
%   the Name/Arity of each of the user's own predicates.
%
%   @error impure(Format, Arguments) for a clause that is not allowed.

pure_clause(Defined, (Head :- Body0), (Head :- Body)) :-
    functor(Head, Name, Arity),
    (   ( current_predicate(system:Name/Arity) ; memberchk(Name, [:, :-, ?-, -->, =>, '|', '[|]']) )
    ->  throw(impure("~q is part of Prolog, and cannot be defined", [Name/Arity]))
    ;   pure_goal(Defined, Body0, Body)
    ).

pure_goal(_, Goal, _) :-
    \+ callable(Goal), !,
    throw(impure("a goal must be written out, not be a variable or a value", [])).
pure_goal(Defined, Goal0, Goal) :-
    Goal0 =.. [Name|Arguments0],
    length(Arguments0, Arity),
    (   memberchk(Name/Arity, Defined)
    ->  Goal = Goal0
    ;   control(Name, Kinds), length(Kinds, Arity)
    ->  maplist(pure_argument(Defined), Kinds, Arguments0, Arguments),
        Goal =.. [Name|Arguments]
    ;   guarded(Goal0, Expressions, Goal1)
    ->  maplist(written_arithmetic, Expressions),
        context_module(Here),
        Goal = Here:Goal1
    ;   logical(Indicators), memberchk(Name/Arity, Indicators)
    ->  Goal = Goal0
    ;   throw(impure("~q is neither defined here, nor pure logic or arithmetic", [Name/Arity]))
    ).

pure_argument(_, data, Term, Term).
pure_argument(Defined, goal, Goal0, Goal) :-
    pure_goal(Defined, Goal0, Goal).
pure_argument(Defined, closure(Extra), Closure, Closure) :-
    length(More, Extra),
    (   callable(Closure),
        Closure =.. Written,
        append(Written, More, Whole),
        Goal =.. Whole,
        pure_goal(Defined, Goal, Same),
        Same == Goal
    ->  true
    ;   throw(impure("~q must be a predicate that is defined here", [Closure]))
    ).

control(Name, [goal, goal]) :- memberchk(Name, [',', ;, ->, *->, forall]).
control(Name, [goal]) :- memberchk(Name, [\+, not, once, ignore]).
control(Name, [data, goal, data]) :- memberchk(Name, [findall, bagof, setof]).
control(^, [data, goal]).
control(Name, [closure(1), data, data]) :- memberchk(Name, [include, exclude]).
control(maplist, [closure(1), data]).
control(maplist, [closure(2), data, data]).
control(maplist, [closure(3), data, data, data]).
control(foldl, [closure(3), data, data, data]).

logical([ true/0, fail/0, false/0, !/0, (=)/2, (\=)/2, (==)/2, (\==)/2, (@<)/2, (@>)/2, (@=<)/2,
          (@>=)/2, compare/3, dif/2, var/1, nonvar/1, atom/1, number/1, integer/1, float/1,
          atomic/1, compound/1, is_list/1, ground/1, between/3, succ/2, plus/3
        ]).
logical([ member/2, memberchk/2, append/3, nth0/3, nth1/3, last/2, reverse/2, select/3,
          selectchk/3, subtract/3, intersection/3, union/3, subset/2, delete/3, nextto/3,
          msort/2, sort/2, sort/4, keysort/2, list_to_set/2, max_member/2, min_member/2,
          pairs_keys/2, pairs_values/2, pairs_keys_values/3
        ]).
logical([atom_length/2, sub_atom/5, downcase_atom/2, upcase_atom/2]).

% These evaluate terms or build large ones in a single inference, so they run under a guard.
guarded(Value is Expression, [Expression], pure_value(Expression, Value)).
guarded(Goal, [Left, Right], pure_comparison(Name, Left, Right)) :-
    Goal =.. [Name, Left, Right],
    memberchk(Name, [<, >, =<, >=, =:=, =\=]).
guarded(Goal, [], pure_total(Name, List, Total)) :-
    Goal =.. [Name, List, Total],
    memberchk(Name, [sum_list, sumlist, max_list, min_list]).
guarded(length(List, Length), [], pure_length(List, 0, Length)).
guarded(numlist(Low, High, List), [], findall(N, between(Low, High, N), List)).

written_arithmetic(Expression) :-
    (   ( var(Expression) ; number(Expression) )
    ->  true
    ;   function_arguments(Expression, _, Arguments)
    ->  maplist(written_arithmetic, Arguments)
    ;   throw(impure("~q is not pure arithmetic", [Expression]))
    ).

function_arguments(Expression, Name, Arguments) :-
    callable(Expression),
    Expression =.. [Name|Arguments],
    length(Arguments, Arity),
    functions(Arity, Names),
    memberchk(Name, Names).

functions(0, [pi, e]).
functions(1, [ -, +, abs, sign, sqrt, exp, log, log2, sin, cos, tan, asin, acos, atan, tanh, floor,
               ceiling, round, truncate, integer, float
             ]).
functions(2, [ +, -, *, /, //, div, mod, rem, min, max, gcd, **, ^, atan2, atan, /\, \/, xor,
               >>, <<
             ]).

%!  pure_value(+Expression, ?Value) is semidet.
%
%   As is/2, for the functions above and for numbers below 10^300.

pure_value(Expression, Value) :-
    (   number(Expression)
    ->  Value = Expression
    ;   function_arguments(Expression, Name, Arguments)
    ->  maplist(pure_value, Arguments, Numbers),
        Step =.. [Name|Numbers],
        (   \+ ( memberchk(Name, [**, ^, <<, >>]), last(Numbers, Power), abs(Power) > 1000 ),
            Result is Step,
            abs(Result) < 1.0e300
        ->  Value = Result
        ;   throw(error(evaluation_error(float_overflow), _))
        )
    ;   must_be(number, Expression)
    ).

pure_comparison(Name, Left, Right) :-
    pure_value(Left, One),
    pure_value(Right, Other),
    call(Name, One, Other).

pure_total(Name, List, Total) :-
    maplist(pure_value, List, Numbers),
    call(Name, Numbers, Total).

pure_length([], Length, Length).
pure_length([_|Items], Counted, Length) :-
    Counted \== Length,
    More is Counted + 1,
    pure_length(Items, More, Length).

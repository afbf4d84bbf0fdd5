:- module(qlearn_inequalities,
          [ at_least/3,
            implied_at_least/2,
            total_range/3
          ]).

/** <module> Linear inequalities over the rationals, solved by library(clpq)

A _total_ is built of variables and rational numbers with +, - and *. The left side of a
product has no variable.
*/

% This stands below the header, since a saved file keeps only what follows that.
:- autoload(library(clpq), [{}/1, inf/2, sup/2]).

%!  at_least(+Openness, +Bound, +Total) is semidet.
%
%   Total is at least the total Bound, or above it if Openness is `open`. The library takes a
%   sum of constants for 0 if it is 0 as a float, so they are added up here.

at_least(Openness, Bound, Total) :-
    add_total(Bound - Total, -1, 0-0, Varying-Constant),
    Least is -Constant,
    ( Openness == open -> {Varying > Least} ; {Varying >= Least} ).

add_total(Total, Factor, Varying0-Constant0, Sum) :-
    (   var(Total)
    ->  Sum = (Varying0 + Factor * Total)-Constant0
    ;   number(Total)
    ->  Constant is Constant0 + Factor * Total,
        Sum = Varying0-Constant
    ;   Total = Left * Right
    ->  Product is Factor * Left,
        add_total(Right, Product, Varying0-Constant0, Sum)
    ;   ( Total = Left + Right -> Signed = Factor ; Total = Left - Right, Signed is -Factor ),
        add_total(Left, Factor, Varying0-Constant0, Partial),
        add_total(Right, Signed, Partial, Sum)
    ).

%!  implied_at_least(+Bound, +Total) is semidet.
%
%   The inequalities so far keep Total from being below Bound.

implied_at_least(Bound, Total) :-
    \+ at_least(open, Total, Bound).

%!  total_range(+Total, -Low, -High) is det.
%
%   The inequalities keep Total from Low to High, either of which may be `none`.

total_range(Total, Low, High) :-
    ( inf(Total, Low) -> true ; Low = none ),
    ( sup(Total, High) -> true ; High = none ).

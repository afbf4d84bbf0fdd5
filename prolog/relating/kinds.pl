:- module(qlearn_kinds,
          [ profile/3,
            of_a_kind/3
          ]).
:- use_module('../core/letters').
:- use_module('../core/relations').
:- use_module('../core/types').
:- use_module('../core/values').

/** <module> Which sensors it makes sense to relate

Adding an age to an income may fit a table, but explains nothing. Without units,
only the names and the values can tell that two sensors are of a kind.
*/

%!  profile(+Type, +Column, -Profile) is semidet.
%
%   Profile is what of_a_kind/3 looks at. Fails for a sensor with nothing to relate.

profile(Type, column(Name, Values, _), profile(Name, Subjects, Count, Extent)) :-
    compound_name_arity(Values, _, Count),
    Count > 1,
    subjects(Name, Subjects),
    type_measure(Type, Measure),
    (   Measure == none
    ->  Count =< 256,
        findall(Key, (arg(_, Values, Value), value_key(Value, Key)), Keys),
        Extent = labels(Keys)
    ;   arg(1, Values, Min),
        arg(Count, Values, Max),
        maplist(amount, [Min, Max], [Low, High]),
        max(abs(Low), abs(High)) < 1.0e100,
        Extent = span(Measure, Low, High)
    ).

% What a name is about: x in goal_x and x_goal, price in price_b and price2. All names
% of one or two letters are symbols, and so about the same.
subjects(Name, Subjects) :-
    atom_chars(Name, Letters),
    phrase(spaced(Letters), Spaced),
    split_string(Spaced, " ", "", Parts),
    exclude(==(""), Parts, Words),
    findall(Subject, subject(Words, Subject), Subjects).

spaced([]) --> [].
spaced([Letter|Letters]) -->
    { lower_case(Letter, Lower), char_code(Lower, Code) },
    ( { between(0'a, 0'z, Code) ; Code > 127 } -> [Code] ; " " ),
    (   { \+ upper_case(Letter, Letter), Letters = [Next|_], \+ lower_case(Next, Next) }
    ->  " "
    ;   []
    ),
    spaced(Letters).

subject(Words, Last) :-
    last(Words, Last).
subject([First|Words], First) :-
    last(Words, Last),
    ( short(First) ; short(Last) ).
subject(Words, symbol) :-
    ( Words = [] ; Words = [Word], short(Word) ).

short(Word) :-
    string_length(Word, Length),
    Length =< 2.

%!  of_a_kind(+Groups, +One, +Other) is semidet.
%
%   The sensors with these profiles can be related. Either one of the user's
%   Groups of names has both, or they are
%
%     - dates;
%     - numbers whose names have a subject in common, and whose ranges are within
%       a factor of 100 in width; or numbers with nearly the same range;
%     - labels that mostly have the same values.
%
%   Two values are the same by chance too often, so then the names must agree as well.

of_a_kind(Groups, profile(Name1, Subjects1, Count1, Extent1),
          profile(Name2, Subjects2, Count2, Extent2)) :-
    overlap(Extent1, Extent2, Share),
    (   member(Group, Groups), subset([Name1, Name2], Group)
    ->  true
    ;   Extent1 = span(time, _, _)
    ->  true
    ;   member(Subject, Subjects1), memberchk(Subject, Subjects2)
    ->  comparable(Extent1, Extent2, Share)
    ;   min(Count1, Count2) > 2,
        ( Extent1 = labels(_) -> Share >= 0.5 ; Share >= 0.85 )
    ).

% Share is what the two have in common, of all that either has.
overlap(labels(One), labels(Other), Share) :-
    ord_intersection(One, Other, Both),
    ord_union(One, Other, Either),
    maplist(length, [Both, Either], [Common, All]),
    Common > 0,
    Share is Common / All.
overlap(span(Measure, Low1, High1), span(Measure, Low2, High2), Share) :-
    Either is max(High1, High2) - min(Low1, Low2),
    Share is (min(High1, High2) - max(Low1, Low2)) / max(1.0e-100, Either).

comparable(labels(_), _, Share) :-
    Share >= 0.3.
comparable(span(_, Low1, High1), span(_, Low2, High2), _) :-
    100 * min(High1 - Low1, High2 - Low2) >= max(High1 - Low1, High2 - Low2).

:- module(qlearn_splitting,
          [ problem_questions/2,
            telling_intervals/4,
            enclosing_premise/5,
            cut_spacing/3
          ]).
:- use_module('../compact/criterion').
:- use_module('../compact/literals').
:- use_module('../compact/problem').
:- use_module('../compact/records').
:- use_module('../compact/sets').
:- use_module('../compact/tuning').
:- use_module(settings).
:- set_prolog_flag(optimise, true).

/** <module> The conditions that say most about the classes of some rows

A _question_ is Set-Intervals: the rows that meet a condition, with that condition
and any that says the opposite. They are ranked as a decision tree ranks its splits.
*/

%!  problem_questions(+Problem, -Questions) is det.
%
%   Questions has a list for each axis, and room to remember the answers.

problem_questions(Problem, questions(Lists, Answers)) :-
    trie_new(Answers),
    findall(OfAxis,
            ( problem_axis(Problem, _, Axis),
              findall(Set-[Interval|Opposite],
                      ( cut_spacing(Problem, Axis, Spacing),
                        question(Axis, Spacing, Interval, Opposite),
                        interval_set(Problem, Interval, Set)
                      ),
                      OfAxis)
            ),
            Lists).

question(Axis, _, interval(Sensor, 0, 0, 0), [Present]) :-
    presence(Axis, Present),
    arg(1, Present, Sensor).
question(Axis, _, interval(Sensor, Code, Code, 0), Opposite) :-
    fields(Axis, axis{sensor:Sensor, scale:Scale, count:Count, excludable:Excludable}),
    tuned(few_integers, Few),
    (   Scale == nominal
    ->  between(1, Count, Code)
    ;   Scale == whole,
        Last is Count - 1,
        between(2, Last, Code),
        ( Count =< Few -> true ; Excludable =:= 1 << Code )
    ),
    findall(Interval,
            ( ( Count =:= 2 ; Excludable =\= 0 ),
              Others is ((2 << Count) - 2) xor (1 << Code),
              codes_interval(Axis, Sensor, Others, Interval)
            ),
            Opposite).
question(Axis, Spacing, Interval, [Opposite]) :-
    fields(Axis, axis{sensor:Sensor, scale:Scale, count:Count, gaps:Gaps}),
    memberchk(Scale, [whole, continuous]),
    Steps is (Count - 1) // Spacing,
    between(0, Steps, Step),
    Below is max(1, Step * Spacing),
    ( Step =:= 0 -> Spacing > 1 ; true ),       % the least value is often a special one
    Cut is Below + 1,
    Sides = interval(Sensor, Cut, Count, 0)-interval(Sensor, 1, Below, 0),
    ( Sides = Interval-Opposite ; Gaps == true, Sides = Opposite-Interval ).

%!  cut_spacing(+Problem, +Axis, -Spacing) is det.
%
%   The bounds of questions lie so many codes apart. A narrow table can afford more.

cut_spacing(Problem, Axis, Spacing) :-
    fields(Problem, problem{axes:Axes}),
    compound_name_arity(Axes, _, Width),
    fields(Axis, axis{count:Count, stride:Stride}),
    setting(asked_cuts, Least-InAll),
    Cuts is max(Least, InAll // Width),
    Spacing is (max(0, Count - 2) // (Cuts * Stride) + 1) * Stride.

%!  telling_intervals(+Classes, +Questions, +Rows, -Intervals) is det.
%
%   Intervals are those of the best question about Rows, which have those Classes, on each of
%   the best few axes. The search returns to the same rows again and again.

telling_intervals(_, questions(_, Answers), Rows, Intervals) :-
    trie_lookup(Answers, Rows, Intervals), !.
telling_intervals(Classes, questions(Lists, Answers), Rows, Intervals) :-
    best_intervals(Lists, Rows, Classes, Intervals),
    trie_insert(Answers, Rows, Intervals).

%!  enclosing_premise(+Problem, +Questions, +Rows, +Premise0, -Premise) is nondet.
%
%   Premise is Premise0 with ever more of the conditions that best tell Rows from the others.

enclosing_premise(Problem, Questions, Rows, Premise0, Premise) :-
    Questions = questions(Lists, _),
    premise_cover(Problem, Premise0, Cover),
    Inside is Cover /\ Rows,
    Others is Cover xor Inside,
    Others =\= 0,
    findall(present(_, Set, Count), (member(Set, [Inside, Others]), Count is popcount(Set)), Sides),
    best_intervals(Lists, Cover, Sides, Intervals),
    once(( member(Interval, Intervals),
           interval_set(Problem, Interval, Met),
           popcount(Met /\ Inside) * popcount(Cover) > popcount(Met /\ Cover) * popcount(Inside)
         )),
    narrowed(Interval, Premise0, Narrower),
    ( Premise = Narrower ; enclosing_premise(Problem, Questions, Rows, Narrower, Premise) ).

best_intervals(Lists, Rows, Classes, Intervals) :-
    foldl(add_weight, Classes, 0, Total),
    convlist(best_question(rows(Rows, Classes, Total)), Lists, Scored),
    keysort(Scored, Sorted),
    setting(telling_axes, Few),
    findall(Interval, (limit(Few, member(_-Sides, Sorted)), member(Interval, Sides)), Intervals).

add_weight(present(_, _, Weight), Total0, Total) :-
    Total is Total0 + Weight.

best_question(Rows, Questions, Best) :-
    Rows = rows(_, [_, _|_], _),
    best_question(Questions, Rows, 0, none, Best),
    Best \== none.

% Among few rows, a question mostly divides them as the Last one did.
best_question([], _, _, Best, Best).
best_question([Set-Intervals|Questions], Rows, Last, Best0, Best) :-
    Rows = rows(All, Classes, Total),
    Inside is Set /\ All,
    (   Inside \== Last, Inside \== 0, Inside \== All,
        logs(Classes, Inside, 0, 0, In, Logs),
        Out is Total - In,
        Entropy is round(1024 * (In * log(In) + Out * log(Out) - Logs)),
        ( Best0 = Least-_ -> Entropy < Least ; true )
    ->  best_question(Questions, Rows, Inside, Entropy-Intervals, Best)
    ;   best_question(Questions, Rows, Inside, Best0, Best)
    ).

% The innermost loop, so it sums both sides at once.
logs([], _, Inside, Logs, Inside, Logs).
logs([present(_, Hits, Weight)|Classes], Set, Inside0, Logs0, Inside, Logs) :-
    loss(Hits, Set, In),
    Out is Weight - In,
    Inside1 is Inside0 + In,
    Logs1 is Logs0 + In * log(max(1.0e-9, In)) + Out * log(max(1.0e-9, Out)),
    logs(Classes, Set, Inside1, Logs1, Inside, Logs).

:- module(qlearn_relevance,
          [ relevant_axes/2,
            drawn_axes/3
          ]).
:- use_module(criterion).
:- use_module(problem).
:- use_module(records).
:- use_module(rng).
:- use_module(tuning).
:- set_prolog_flag(optimise, true).

/** <module> Which sensors a search for rules that predict tries first

For each action the axes are ranked by how much each alone says about it. A
search tries the first few, and now and then many more: twice as many half as
often. So the work grows with the logarithm of the width, and sensors that
matter only together are still met together.
*/

%!  relevant_axes(+Problem, -Relevance) is det.
%
%   Relevance has an argument for each action, with Literals-Axis for each axis,
%   the most telling first. Literals is about how many those before it give.

relevant_axes(Problem, Relevance) :-
    fields(Problem, problem{axes:Term, classes:Classes}),
    compound_name_arguments(Term, _, Axes),
    maplist(bins(Problem), Axes, Bins),
    mapargs(ranked_axes(Problem, Axes, Bins), Classes, Relevance).

% Size-Criterion for each run of the values of Axis, and for the missing one.
bins(Problem, Axis, Bins) :-
    fields(Axis, axis{sensor:Sensor, count:Count, stride:Stride}),
    tuned(relevance_bins, Most),
    Width is (Count // (Most * Stride) + 1) * Stride,
    fields(Problem, problem{criterion:Criterion}),
    findall(Size-Within,
            ( (   Low-High = 0-0
              ;   between(1, Most, Bin),
                  Low is 1 + (Bin - 1) * Width,
                  High is min(Count, Bin * Width),
                  Low =< High
              ),
              premise_cover(Problem, [interval(Sensor, Low, High, 0)], States),
              criterion_within(Criterion, States, Within),
              loss(Within, States, Size),
              Size > 0
            ),
            Bins).

ranked_axes(Problem, Axes, Bins, Class, Ranked) :-
    fields(Problem, problem{all:All, criterion:Criterion}),
    fields(Class, class{right:Right}),
    maplist(loss(Criterion), [Right, All], [Hits, Total]),
    Share is Hits / float(Total),
    Chance is Share * (1 - Share) * Total / popcount(All),
    maplist(dependence(Right, Share, Chance, 0), Bins, Scores),
    pairs_keys_values(Pairs, Scores, Axes),
    sort(1, @>=, Pairs, Sorted),
    foldl(after_literals, Sorted, Ranked, 0, _).

% Chi squared less what chance gives each bin, both times the variance of the class.
dependence(_, _, _, Score, [], Score).
dependence(Right, Share, Chance, Score0, [Size-Within|Bins], Score) :-
    loss(Within, Right, Hits),
    Excess is Hits - Share * Size,
    Score1 is Score0 + Excess * Excess / Size - Chance,
    dependence(Right, Share, Chance, Score1, Bins, Score).

after_literals(_-Axis, Before-Axis, Before, After) :-
    fields(Axis, axis{count:Count}),
    tuned(sampled_bounds, Samples),
    After is Before + min(max(Count - 1, 0), 2 * Samples + 2).

%!  drawn_axes(+Rng, +Ranked, -Axes) is det.
%
%   Ranked is an argument of the term of relevant_axes/2.

drawn_axes(Rng, Ranked, Axes) :-
    tuned(sure_literals, Sure),
    random_below(Rng, 1000, Draw),
    Most is Sure * 1000 // (Draw + 1),
    axes_below(Ranked, Most, Axes).

axes_below([Before-Axis|Ranked], Most, [Axis|Axes]) :-
    Before < Most, !,
    axes_below(Ranked, Most, Axes).
axes_below(_, _, []).

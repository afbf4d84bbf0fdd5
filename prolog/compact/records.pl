:- module(qlearn_records,
          [ fields/2,
            changed/3
          ]).
:- use_module(library(record)).

/** <module> The terms of the compact search

Sensors and actions are numbered from 1. A condition is interval(Sensor, Low,
High, Holes): the codes from Low to High, less those in the set Holes. Code 0
alone says that the value is missing, and all other codes that it is not. A premise
is an ordered set of intervals. Other sets are sets of states, as in bitsets.pl.
*/

:- record
    search(problem,
           rng,                 % see rng.pl
           meter),              % see work.pl
    problem(all,                % every example
            criterion,          % what mistakes in them cost: see criterion.pl
            axes,
            classes,
            rows,               % a criterion that counts each state's rows, or `one_each`
            total,              % the number of rows
            min_support,
            top,                % the action that the top rule must have, or `any`
            vocabulary),        % `plain`, or `rich` with relations, sets and missing values
    axis(sensor,
         scale,                 % nominal, whole, continuous, or opaque for a hidden value
         count,                 % of its values
         planes,
         terms,                 % what naming it costs
         given,                 % whether it is neither a relation nor derived
         gaps,                  % whether a condition may say just that there is a value
         slack,                 % see sum_column/4
         excludable,            % the set of the codes that may be holes
         runs,                  % of ordered labels: the sets of codes that are ranges
         stride,
         cuts),                 % the states with a code from 1, 1 + Stride, 1 + 2 Stride...
    class(right,                % the states in which the action is right
          wrong,
          hits),                % a criterion that counts the rows that take it
    rule(rank,                  % see packed_rank/5
         level,
         terms,
         action,
         premise,
         positives,             % the states that it covers and is right in
         consistent),           % all states but those that it covers and is wrong in
    tier(rank,
         error_free,            % no rule of this rank or above is wrong here
         correct),              % a rule of this rank or above decides these, rightly
    evaluation(rules,           % strongest first
               tiers,
               correct,
               errors),         % the states that they answer wrongly
    site(tiers,                 % where a rule stands among the others
         unique,                % the states that only it gets right
         correct),
    literal(side,               % which side it bounds: low, high or both
            interval,
            set),
    strategy(seeds,             % how many wrong states to start from
             overhead,          % what a rule costs beside its conditions
             max_level,         % up to which the beam extends a premise
             start),            % of a premise: `empty`, or `exception` as in beam.pl
    target(action,              % what one beam search is after
           class,
           fixable,             % the criterion where the rules are wrong and the action is right
           breakable,           % and where they are right and it is wrong
           tiers,
           min_level,           % that of the rule that is wrong at the seed; none lower can fix it
           strategy),
    node(premise,
         level,
         cover,
         literals),             % those that may still extend it
    region(rule,                % what one rule decides; see fitting/regions.pl
           cover,
           rows,                % those of the cover that no stronger rule takes
           classes,             % present(Class, Criterion, Weight) for each class in them
           loss,
           tried),              % `never`, or Price-Rows as in fitting/descent.pl
    descent(problem,
            classes,            % as in a region, for all its rows
            objective,          % `accuracy` or `log_loss`
            questions,          % see fitting/splitting.pl
            most,               % rules
            starts,             % of an exception, that are tried
            price).             % of a term

%!  fields(?Record, +Dict) is semidet.
%
%   Record has the name and the fields that Dict gives, as in
%   fields(Rule, rule{rank:Rank, level:Level}). Each call is compiled to one
%   unification, so the names cost nothing in the search.

fields(Record, Dict) :-
    dict_pairs(Dict, Name, Pairs),
    current_record(Name, qlearn_records:Declared),
    Declared =.. [Name|Names],
    same_length(Names, Arguments),
    Record =.. [Name|Arguments],
    maplist(field(Names, Arguments), Pairs).

field(Names, Arguments, Name-Value) :-
    must_be(oneof(Names), Name),
    once(nth1(Place, Names, Name)),
    nth1(Place, Arguments, Value).

%!  changed(+Record0, +Dict, -Record) is det.
%
%   Record is Record0 with the fields that Dict gives.

changed(Record0, Dict, Record) :-
    fields(Record, Dict),
    mapargs(kept_unless_given, Record0, Record).

kept_unless_given(Old, New) :-
    ( var(New) -> New = Old ; true ).

:- multifile system:goal_expansion/2.

system:goal_expansion(fields(Record, Dict), Record = Term) :-
    prolog_load_context(module, Module),
    predicate_property(Module:fields(_, _), imported_from(qlearn_records)),
    fields(Term, Dict).

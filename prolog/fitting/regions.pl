:- module(qlearn_fitting_regions,
          [ rules_regions/3,
            regions_rules/2,
            with_rule/4,
            without_rule/4,
            rule_region/3,
            marked/4,
            turn/2,
            rule_gain/4,
            present_classes/3,
            decided_rows/4,
            likeliest/3
          ]).
:- use_module('../compact/criterion').
:- use_module('../compact/records').
:- set_prolog_flag(optimise, true).

/** <module> The rows that each rule decides

A rule's _region_ is the rows of its cover that no stronger rule takes. Regions are listed
as decision_list/2 lists their rules. They divide the rows, so their losses add up.
*/

%!  rules_regions(+Descent, +Rules, -Regions) is det.

rules_regions(Descent, Rules, Regions) :-
    maplist(new_region(Descent), Rules, New),
    redrawn(Descent, New, Regions).

%!  regions_rules(+Regions, -Rules) is det.

regions_rules(Regions, Rules) :-
    maplist(region_rule, Regions, Rules).

region_rule(Region, Rule) :-
    fields(Region, region{rule:Rule}).

%!  with_rule(+Descent, +Rule, +Regions0, -Regions) is det.

with_rule(Descent, Rule, Regions0, Regions) :-
    new_region(Descent, Rule, New),
    redrawn(Descent, [New|Regions0], Regions).

%!  without_rule(+Descent, +Rule, +Regions0, -Regions) is det.

without_rule(Descent, Rule, Regions0, Regions) :-
    selected(Regions0, Rule, _, Others, _, _),
    redrawn(Descent, Others, Regions).

%!  rule_region(+Rule, +Regions, -Region) is det.

rule_region(Rule, Regions, Region) :-
    selected(Regions, Rule, Region, _, _, _).

%!  marked(+Rule, +Price, +Regions0, -Regions) is det.
%
%   The region of Rule has been tried with its present rows; see descent.pl.

marked(Rule, Price, Regions0, Regions) :-
    selected(Regions0, Rule, Old, _, New, Regions),
    fields(Old, region{rows:Rows}),
    changed(Old, region{tried:Price-Rows}, New).

selected([Region|Regions], Rule, Region, Regions, New, [New|Regions]) :-
    fields(Region, region{rule:Same}),
    Same == Rule, !.
selected([Region|Regions], Rule, Old, [Region|Others], New, [Region|Replaced]) :-
    selected(Regions, Rule, Old, Others, New, Replaced).

new_region(Descent, Rule, Region) :-
    rule_cover(Descent, Rule, Cover),
    fields(Region, region{rule:Rule, cover:Cover, rows:0, classes:[], loss:0, tried:never}).

rule_cover(Descent, Rule, Cover) :-
    fields(Descent, descent{problem:Problem}),
    fields(Problem, problem{all:All}),
    fields(Rule, rule{positives:Positives, consistent:Consistent}),
    Cover is All xor Consistent xor Positives.

redrawn(Descent, Regions0, Regions) :-
    map_list_to_pairs(region_turn, Regions0, Keyed),
    keysort(Keyed, Sorted),
    fields(Descent, descent{problem:Problem}),
    fields(Problem, problem{all:All}),
    redrawn(Sorted, Descent, All, Regions).

region_turn(Region, Turn) :-
    fields(Region, region{rule:Rule}),
    turn(Rule, Turn).

%!  turn(+Rule, -Turn) is det.
%
%   Of the rules that hold in a row, that with the lowest Turn decides.

turn(Rule, turn(Weakness, Action, Premise)) :-
    fields(Rule, rule{rank:Rank, action:Action, premise:Premise}),
    Weakness is -Rank.

redrawn([], _, _, []).
redrawn([turn(_, Action, _)-Region0|Keyed], Descent, Open, [Region|Regions]) :-
    fields(Region0, region{rule:Rule, cover:Cover, rows:Rows0, tried:Tried}),
    Rows is Open /\ Cover,
    (   Rows =:= Rows0
    ->  Region = Region0
    ;   fields(Descent, descent{classes:Every, objective:Objective}),
        present_classes(Every, Rows, Classes),
        rows_loss(Objective, Action, Classes, Rows, Loss),
        fields(Region, region{rule:Rule, cover:Cover, rows:Rows, classes:Classes, loss:Loss,
                              tried:Tried})
    ),
    Left is Open xor Rows,
    redrawn(Keyed, Descent, Left, Regions).

%!  present_classes(+Every, +Rows, -Classes) is det.
%
%   Classes has present(Class, Criterion, Weight) for those of Every that are in Rows: the
%   criterion that counts a class's rows, and their weight in Rows.

present_classes([], _, []).
present_classes([present(Class, Hits, _)|Every], Rows, Classes) :-
    loss(Hits, Rows, Weight),
    ( Weight > 0 -> Classes = [present(Class, Hits, Weight)|Rest] ; Classes = Rest ),
    present_classes(Every, Rows, Rest).

%!  decided_rows(+Descent, +Regions, +Rule, -Rows) is det.
%
%   Rule would decide Rows if it were added to Regions.

decided_rows(Descent, Regions, Rule, Rows) :-
    rule_cover(Descent, Rule, Cover),
    weaker(Regions, Rule, Weaker),
    foldl(add_rows, Weaker, 0, Open),
    Rows is Cover /\ Open.

add_rows(Region, Union, Union \/ Rows) :-
    fields(Region, region{rows:Rows}).

%!  likeliest(+Classes, +Set, -Class) is semidet.
%
%   Class is the first of those of Classes that weigh most in Set.

likeliest(Classes, Set, Class) :-
    likeliest(Classes, Set, 0, none, Class),
    Class \== none.

likeliest([], _, _, Class, Class).
likeliest([present(Other, Hits, _)|Classes], Set, Most, Class0, Class) :-
    loss(Hits, Set, Weight),
    (   Weight > Most
    ->  likeliest(Classes, Set, Weight, Other, Class)
    ;   likeliest(Classes, Set, Most, Class0, Class)
    ).

%!  rule_gain(+Descent, +Regions, +Rule, -Gain) is det.
%
%   The loss of Regions would fall by Gain with Rule.

rule_gain(Descent, Regions, Rule, Gain) :-
    fields(Descent, descent{objective:Objective, classes:Classes}),
    fields(Rule, rule{action:Action}),
    rule_cover(Descent, Rule, Cover),
    weaker(Regions, Rule, Weaker),
    taken(Weaker, Objective, Cover, 0, Saved, 0, Taken),
    rows_loss(Objective, Action, Classes, Taken, Loss),
    Gain is Saved - Loss.

weaker([Region|Regions], Rule, Weaker) :-
    fields(Region, region{rule:Other}),
    fields(Other, rule{rank:Stronger}),
    fields(Rule, rule{rank:Rank}),
    (   Stronger > Rank
    ;   Stronger =:= Rank, turn(Other, Earlier), turn(Rule, Turn), Earlier @< Turn
    ), !,
    weaker(Regions, Rule, Weaker).
weaker(Regions, _, Regions).

% The regions lose the rows Taken, which are theirs in Cover, and with them Saved of their loss.
taken([], _, _, Saved, Saved, Taken, Taken).
taken([Region|Regions], Objective, Cover, Saved0, Saved, Taken0, Taken) :-
    fields(Region, region{rule:Rule, rows:Rows, classes:Classes, loss:Before}),
    Lost is Rows /\ Cover,
    (   Lost == 0
    ->  taken(Regions, Objective, Cover, Saved0, Saved, Taken0, Taken)
    ;   fields(Rule, rule{action:Action}),
        rows_loss(Objective, Action, Classes, Rows xor Lost, After),
        Saved1 is Saved0 + Before - After,
        taken(Regions, Objective, Cover, Saved1, Saved, Taken0 \/ Lost, Taken)
    ).

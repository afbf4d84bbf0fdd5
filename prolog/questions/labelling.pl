:- module(qlearn_labelling,
          [ labels_tried/4
          ]).
:- use_module('../core/cells').
:- use_module('../core/relations').
:- use_module(doubt).
:- use_module(stretches).

/** <module> The labels to try for sensors that are tied together
*/

%!  labels_tried(+Space, +Nominal, +Derived, -State) is nondet.
%
%   State has a label from its mask for each Axis-Mask of Nominal, or leaves it out, and meets
%   the comparisons among Derived. A comparison cannot tell new labels apart, so one for each
%   sensor stands for them all. Background knowledge can, which leaves doubt.

labels_tried(Space, Nominal, Derived, State) :-
    findall(Label,
            (   nth1(Number, Nominal, _), new_label(Number, Label)
            ;   member(axis(_, Points, _, _)-_, Nominal), arg(_, Points, Label)
            ),
            Labels),
    (   foldl(label_tried(Labels, Derived), Nominal, [], State)
    ;   once(( member(axis(sensor(Name, _, _), _, _, _)-_, Derived), atomic(Name) )),
        \+ forall(member(Axis-Mask, Nominal), finite_mask(Axis, Mask, _)),
        note(Space, doubt),
        fail
    ).

new_label(1, Label) :- !,
    other_label(Label).
new_label(Number, Label) :-
    format(atom(Label), '(other value ~d)', [Number]).

% A comparison is checked as soon as both its labels are chosen.
label_tried(Labels, Derived, Axis-Mask, State0, State) :-
    Axis = axis(sensor(Name, _, _), Points, _, _),
    findall(Label,
            (   mask_test(Axis, Mask, Test),
                test_value(Axis, 1, Test, Label)
            ;   \+ finite_mask(Axis, Mask, _),
                member(Label, Labels),
                value_cell(Points, Label, Cell),
                getbit(Mask, Cell) =:= 1
            ),
            Found),
    list_to_set(Found, Values),
    (   member(Value, Values),
        State = [Name=Value|State0]
    ;   Mask /\ 1 =:= 1,
        State = State0
    ),
    forall(( member(axis(sensor(same(One, Other), _, _), Truths, _, _)-Wanted, Derived),
             reading(State, same(One, Other), Same)
           ),
           ( value_cell(Truths, Same, Truth), getbit(Wanted, Truth) =:= 1 )).

% Background knowledge for Gymnasium's Taxi: where the taxi has to go next.

stand(red, 0, 0).
stand(green, 0, 4).
stand(yellow, 4, 0).
stand(blue, 4, 3).

next_stand(State, Row, Column) :-
    memberchk(passenger=Where, State),
    (   Where == taxi
    ->  memberchk(destination=Colour, State)
    ;   Colour = Where
    ),
    stand(Colour, Row, Column).

derived(target_row, State, Row) :- next_stand(State, Row, _).
derived(target_column, State, Column) :- next_stand(State, _, Column).

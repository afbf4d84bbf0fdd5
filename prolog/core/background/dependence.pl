:- module(qlearn_dependence,
          [ depends_on/3
          ]).
:- use_module(interpreter).

/** <module> Which given sensors a derived one can depend on

A sensor is out of sight if the clauses only hand the state on, or ask it for
other sensors by name. Any other use of the state may see every sensor.
*/

%!  depends_on(+Program, +Name, +Sensor) is semidet.

depends_on(Program, Name, Sensor) :-
    empty_nb_set(Visited),
    argument_sees(look(Program, Sensor, Visited), derived(Name, _, _), 2), !.

argument_sees(Look, Head, Place) :-
    Look = look(Program, _, Visited),
    add_nb_set(Head-Place, Visited, true),
    program_clause(Program, Head, Body),
    arg(Place, Head, State),
    ( var(State) -> goal_sees(Look, State, Body) ; true ).

goal_sees(Look, State, Goal) :-
    \+ free_of_var(State, Goal),
    Look = look(Program, Sensor, _),
    (   program_defines(Program, Goal)
    ->  arg(Place, Goal, Argument),
        \+ free_of_var(State, Argument),
        functor(Goal, Name, Arity),
        functor(Head, Name, Arity),
        ( Argument == State -> argument_sees(Look, Head, Place) ; true )
    ;   inner_goals(Goal, Goals, Data), free_of_var(State, Data)
    ->  member(Inner, Goals),
        goal_sees(Look, State, Inner)
    ;   ( Goal = memberchk(Entry, List) ; Goal = member(Entry, List) ),
        List == State,
        subsumes_term(_=_, Entry),
        Entry = (Asked=_),
        atomic(Asked),
        free_of_var(State, Entry)
    ->  Asked == Sensor
    ;   true
    ).

inner_goals(Goal, Goals, []) :-
    Goal =.. [Control|Goals],
    memberchk(Control, [',', ;, ->, *->, \+, not, once, ignore, forall]).
inner_goals(findall(Template, Goal, List), [Goal], Template-List).

:- module(qlearn_regret,
          [ regret_table/2
          ]).
:- use_module('../core/bitsets').
:- use_module(tuning).
:- set_prolog_flag(optimise, true).

/** <module> What a mistake costs under a rule budget

An action's regret in a state is how far its weight falls short of the best
there. The weights are the Q-values if the table has them, and else the numbers
of rows. The search only counts wrong states, so each state gets copies, and an
action is wrong in as many of them as its regret has units. Copies have no rows,
so they change no rule's weight or support.
*/

%!  regret_table(+Table0, -Table) is det.

regret_table(Table0, table(Size, Columns, Actions, Rows, none)) :-
    Table0 = table(Distinct, Columns0, Actions0, Rows, Q),
    findall(State-Regrets, state_regrets(Table0, State, Regrets), States),
    aggregate_all(sum(Worst), (member(_-Regrets, States), largest(Regrets, Worst)), Total),
    tuned(most_copies, Copies),
    tuned(regret_resolution, Resolution),
    Mean is Total / Distinct,
    ( Q == none -> Finest = 1 ; Finest is max(Mean / Resolution, 1.0e-300) ),
    Unit is max(Finest, Total / max(Copies, Distinct)),
    foldl(copied_state(Unit, Mean), States, Runs-Distinct, []-Size),
    maplist(copied_column(Runs), Columns0, Columns),
    foldl(copied_action(Runs), Actions0, Actions, 1, _).

% An action without a weight has the regret `unknown`.
state_regrets(table(Size, _, Actions, Rows, Q), State, Regrets) :-
    (   Q == none
    ->  full_set(Size, All),
        at_least(Rows, 2, All, Repeated),
        between(1, Size, Place),
        State is Place - 1,
        getbit(Repeated, State) =:= 1,
        maplist(state_hits(State), Actions, Weights)
    ;   nth0(State, Q, Weights)
    ),
    largest(Weights, Best),
    maplist(regret(State, Best), Actions, Weights, Regrets).

state_hits(State, action(_, _, Planes), Hits) :-
    code_at(Planes, State, Hits).

regret(State, Best, action(_, Right, _), Weight, Regret) :-
    (   getbit(Right, State) =:= 1
    ->  Regret = 0
    ;   number(Weight)
    ->  Regret is min(1.0e300, 2 * (Best / 2 - Weight / 2))
    ;   Regret = unknown
    ).

largest(Values, Largest) :-
    include(number, Values, Numbers),
    ( max_list(Numbers, Largest) -> true ; Largest = 0 ).

% A run is run(State, Offset, Ones, Costs). The state itself is the first unit of any mistake.
copied_state(Unit, Mean, State-Regrets, Runs-Offset, Rest-Next) :-
    largest([Mean|Regrets], Unknown),
    maplist(extra_units(Unit, Unknown), Regrets, List),
    max_list(List, Count),
    Next is Offset + Count,
    (   Count =:= 0
    ->  Runs = Rest
    ;   Ones is (1 << Count) - 1,
        compound_name_arguments(Costs, costs, List),
        Runs = [run(State, Offset, Ones, Costs)|Rest]
    ).

extra_units(Unit, Unknown, Regret, Units) :-
    ( Regret == unknown -> Own = Unknown ; Own = Regret ),
    Units is max(0, round(Own / Unit) - 1).

copied_column(Runs, column(Name, Values, Planes0), column(Name, Values, Planes)) :-
    maplist(copied_plane(Runs), Planes0, Planes).

copied_plane(Runs, Plane0, Plane) :-
    set_runs(Runs, Plane0, Pieces),
    pieces_set([0-Plane0|Pieces], Plane).

set_runs([], _, []).
set_runs([run(State, Offset, Ones, _)|Runs], Plane, Pieces) :-
    (   getbit(Plane, State) =:= 1
    ->  Pieces = [Offset-Ones|Rest]
    ;   Pieces = Rest
    ),
    set_runs(Runs, Plane, Rest).

copied_action(Runs, action(Name, Right0, Hits), action(Name, Right, Hits), Number, Next) :-
    Next is Number + 1,
    findall(Offset-Bits,
            ( member(run(_, Offset, Ones, Costs), Runs),
              arg(Number, Costs, Cost),
              Bits is Ones >> Cost << Cost
            ),
            Pieces),
    pieces_set([0-Right0|Pieces], Right).

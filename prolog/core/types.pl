:- module(qlearn_types,
          [ sensor_type/2,
            values_type/2,
            type_holds/2,
            common_type/3,
            type_measure/2,
            typed_values/4,
            label_spellings/3
          ]).
:- use_module(conditions).
:- use_module(letters).
:- use_module(values).

/** <module> The type of a sensor, and values as that type

A sensor is sensor(Name, Type, Domain). Its domain is what is known of its
values: values(List), between(Min, Max) or `any`. Every value from outside
passes through typed_values/4 before a rule sees it.
*/

%!  sensor_type(?Type, ?Scale) is nondet.
%
%   Scale is `nominal`, `whole` or `continuous`. A whole sensor also takes
%   what lies between its values, but questions count only the whole ones.

sensor_type(label, nominal).
sensor_type(code, nominal).         % labels in which letter case matters
sensor_type(ordinal, nominal).      % labels whose domain lists them in order
sensor_type(boolean, nominal).
sensor_type(integer, whole).
sensor_type(real, continuous).
sensor_type(date, whole).
sensor_type(datetime, continuous).
sensor_type(time, continuous).      % of day
sensor_type(any, nominal).          % no value and no rule says anything about it

%!  values_type(+Values, -Type) is det.
%
%   Type is the narrowest that holds the distinct Values.

values_type([], any) :- !.
values_type(Values, time) :-
    maplist(is_clock, Values), !.
values_type(Values, Type) :-
    member(Whole-Other, [boolean-boolean, integer-real, date-datetime]),
    maplist(type_holds(Whole), Values), !,
    (   maplist(is_whole, Values)
    ->  Type = Whole
    ;   Type = Other
    ).
values_type(Values, Type) :-
    include(atom, Values, Texts),
    maplist(lower_case, Texts, Folded),
    (   is_set(Folded)
    ->  Type = label
    ;   Type = code
    ).

%!  type_holds(+Type, +Value) is semidet.
%
%   A sensor of Type can have Value as it is.

type_holds(label, Value) :- atomic(Value).
type_holds(code, Value) :- atomic(Value).
type_holds(ordinal, Value) :- atomic(Value).
type_holds(boolean, Value) :- memberchk(Value, [true, false]).
type_holds(integer, Value) :- number(Value).
type_holds(real, Value) :- number(Value).
type_holds(date, Value) :- compound(Value), \+ is_clock(Value).
type_holds(datetime, Value) :- type_holds(date, Value).
type_holds(time, Value) :- is_clock(Value).
type_holds(any, _).

%!  type_measure(+Type, -Measure) is det.
%
%   Measure is `number`, `time`, `clock` or `none`. Sensors of one measure can be compared.

type_measure(Type, Measure) :-
    (   memberchk(Type-Listed, [integer-number, real-number, date-time, datetime-time, time-clock])
    ->  Measure = Listed
    ;   Measure = none
    ).

%!  common_type(+One, +Other, -Type) is det.
%
%   Type holds the values of both.

common_type(One, Other, Type) :-
    sort([One, Other], Both),
    (   ( Both = [Type] ; selectchk(any, Both, [Type]) )
    ->  true
    ;   memberchk(Both-Type, [[integer, real]-real, [date, datetime]-datetime, [code, label]-code])
    ->  true
    ;   Type = label
    ).

%!  typed_values(+Sensor, +Rules, +Givens, -Outcomes) is det.
%
%   Each outcome is known(Value); unseen(Value), for a label that Sensor is
%   known not to have had; or `unfit`, if it cannot be of Sensor's type.

typed_values(sensor(Name, Type, Domain), Rules, Givens, Outcomes) :-
    maplist(text_value, Givens, Values),
    (   Domain = values(Listed),
        subset(Values, Listed)
    ->  findall(known(Value), member(Value, Values), Outcomes)
    ;   memberchk(Type, [label, code, ordinal])
    ->  label_book(sensor(Name, Type, Domain), Rules, Book),
        maplist(typed_label(Book), Values, Outcomes)
    ;   maplist(typed_value(Type, Domain), Values, Outcomes)
    ).

typed_value(Type, Domain, Given, Outcome) :-
    (   ( type_holds(Type, Given) -> Value = Given ; converted(Type, Domain, Given, Value) )
    ->  (   Type == integer, is_whole(Value)    % background knowledge tells 2.0 from 2
        ->  Typed is integer(Value)
        ;   Typed = Value
        ),
        Outcome = known(Typed)
    ;   Outcome = unfit
    ).

converted(boolean, _, Given, Value) :-
    truth(Given, Value).
converted(Type, Domain, Given, Value) :-
    memberchk(Type, [integer, real]),
    (   numeral(Given, Value)
    ->  true
    ;   Domain = values(Listed),
        subset(Listed, [0, 1]),
        truth(Given, Truth),
        memberchk(Truth-Value, [false-0, true-1])
    ).
converted(Type, _, Given, Value) :-
    memberchk(Type, [date, datetime, time]),
    atom(Given),
    text_date(Given, Value),
    type_holds(Type, Value).

truth(Given, Truth) :-
    ( numeral(Given, Value) -> true ; Value = Given ),
    folded(Value, Word),
    truth_word(Truth, Word), !.

truth_word(true, Word) :- member(Word, [true, t, yes, y, '1']).
truth_word(false, Word) :- member(Word, [false, f, no, n, '0']).

% Decimal notation only: Prolog itself would also read 0x1F, 0'a and 1_000.
numeral(Text, Number) :-
    atom(Text),
    split_string(Text, "", "0123456789+-.eE ", [""]),
    split_string(Text, "", " ", [Bare]),
    string_length(Bare, Length),
    Length =< 300,
    \+ sub_string(Bare, _, _, _, " "),
    catch(atom_number(Bare, Number), error(syntax_error(_), _), fail).

folded(Value, Folded) :-
    value_text(Value, Text),
    lower_case(Text, Folded).

%!  label_spellings(+Sensor, +Rules, -Spellings) is det.
%
%   Spellings is spellings(Texts, Folded, Kind, Spaces), for exported code. Texts spell the
%   labels. Folded has [Word, Label] where Word, in any letter case, stands for Label.
%   Kind is `numbers` if a new numeral becomes a number, and else `text`. Spaces
%   has the characters that do not count around a label.

label_spellings(Sensor, Rules, spellings(Texts, Folded, Kind, Spaces)) :-
    label_book(Sensor, Rules, book(_, Labels, _, Kind, Spaces)),
    findall(Text, gen_assoc(spelt-Text, Labels, _), Texts),
    findall([Word, Label],
            ( gen_assoc(Form-Shape, Labels, [Label]),
              (   Form == folded
              ->  Atom = Shape
              ;   Form == truth,
                  truth_word(Shape, Atom)
              ),
              atom_string(Atom, Word)
            ),
            Folded).

% The book finds a sensor's labels under each of their forms.
label_book(sensor(Name, Type, Domain), Rules, book(Forms, Labels, Complete, Kind, Spaces)) :-
    ( Domain = values(Listed) -> Complete = true ; Listed = [], Complete = false ),
    findall(Constant, rule_constant(Rules, Name, Constant), Constants),
    append(Listed, Constants, All),
    sorted_values(All, Known),
    (   Known = [First|_], number(First)
    ->  Kind = numbers
    ;   Kind = text
    ),
    (   Type == code
    ->  Forms = [same, spelt]
    ;   forall(member(Label, Known), truth(Label, _)), \+ maplist(numeral, Known, _)
    ->  Forms = [same, spelt, folded, truth]
    ;   Forms = [same, spelt, folded]
    ),
    ignored_spaces(Type, Complete, Known, Spaces),
    maplist(trimmed(Spaces), Known, Trimmed),
    pairs_keys_values(Pairs, Trimmed, Known),
    findall((Form-Shape)-Label,
            ( member(Form, [digits|Forms]),
              member(Bare-Label, Pairs),
              label_form(Form, Bare, Shape)
            ),
            Entries),
    keysort(Entries, Sorted),
    group_pairs_by_key(Sorted, Groups),
    ord_list_to_assoc(Groups, Labels).

% As in a file's cells, unless they tell two labels apart, or may among those not listed.
ignored_spaces(Type, Complete, Known, Spaces) :-
    Spaces = " \t\u00A0",
    \+ ( Type == code, Complete == false ),
    maplist(trimmed(Spaces), Known, Trimmed),
    is_set(Trimmed), !.
ignored_spaces(_, _, _, "").

trimmed(Spaces, Value, Trimmed) :-
    (   atom(Value),
        split_string(Value, "", Spaces, [Bare]),
        \+ atom_string(Value, Bare)
    ->  text_value(Bare, Trimmed)
    ;   Trimmed = Value
    ).

label_form(same, Value, Key) :- value_key(Value, Key).
label_form(spelt, Value, Text) :- value_text(Value, Text).
label_form(folded, Value, Folded) :- folded(Value, Folded).
label_form(truth, Value, Truth) :- truth(Value, Truth).
label_form(digits, Value, Position) :-
    ( numeral(Value, Number) -> true ; Number = Value ),
    position(Number, Position).

typed_label(book(Forms, Labels, Complete, Kind, Spaces), Given, Outcome) :-
    trimmed(Spaces, Given, Bare),
    new_label(Kind, Bare, Given, New),
    (   (   member(Value, [Bare, New])
        ;   numeral(Bare, Value), float(Value)      % '7.0', from a column of floats
        ),
        member(Form, Forms),
        label_form(Form, Value, Shape),
        get_assoc(Form-Shape, Labels, [Label])
    ->  Outcome = known(Label)
    ;   (   Complete == true
        ;   label_form(digits, Bare, Digits),       % 2134, where a rule has '02134'
            get_assoc(digits-Digits, Labels, _)
        )
    ->  Outcome = unseen(New)
    ;   Outcome = known(New)
    ).

% A new label is a number only among labels that are.
new_label(numbers, Bare, _, Label) :-
    ( number(Bare) -> Label = Bare ; numeral(Bare, Label) ), !.
new_label(_, _, Given, Label) :-
    (   ( number(Given) ; compound(Given) )
    ->  value_text(Given, Label)
    ;   Label = Given
    ).

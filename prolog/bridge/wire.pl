:- module(qlearn_wire,
          [ read_request/3,
            reply_text/2
          ]).
:- set_prolog_flag(optimise, true).

/** <module> Terms to and from Python

Both ways the text is JSON, which the Prolog reader takes as it is. A compound
is {"name": [Arguments]}, a missing value is null, and text is an atom, but
for "true" and "false". Large sets come beside the request as strings of
bytes, the highest first, and go back in hexadecimal. Text goes back as
character codes, so nothing needs escaping.
*/

%!  read_request(+Text, +Blobs, -Term) is det.

read_request(Text, Blobs, Term) :-
    term_string(Json, Text, [module(system), double_quotes(string)]),
    compound_name_arguments(Indexed, blobs, Blobs),
    decode(Json, Indexed, Term).

decode(Json, Blobs, Term) :-
    (   number(Json)
    ->  Term = Json
    ;   string(Json)
    ->  (   ( Json == "true" ; Json == "false" )
        ->  Term = Json
        ;   atom_string(Term, Json)
        )
    ;   Json = {Name:Encoded}
    ->  decode_all(Encoded, Blobs, Arguments),
        compound(Name, Arguments, Blobs, Term)
    ;   Json = [_|_]
    ->  decode_all(Json, Blobs, Term)
    ;   Json == null
    ->  Term = []
    ;   Term = Json
    ).

decode_all([], _, []).
decode_all([Json|More], Blobs, [Term|Terms]) :-
    decode(Json, Blobs, Term),
    decode_all(More, Blobs, Terms).

compound("rdiv", [N, D], _, Rational) :- !,
    Rational is N rdiv D.
compound("set", [Index], Blobs, Set) :- !,
    arg(Index, Blobs, Bytes),
    bytes_integer(Bytes, Set).
compound(Name, Arguments, _, Term) :-
    atom_string(Functor, Name),
    compound_name_arguments(Term, Functor, Arguments).

% Reading a long number from digits takes quadratic time. A serialised big
% integer ends in its bytes, so these take the place of a probe's of the same
% length. Where this system's format is another, the bytes are halved instead.
bytes_integer(Bytes, Integer) :-
    string_length(Bytes, Length),
    (   Length > 16,
        Probe is (1 << (8 * Length)) + 0x0203,
        fast_term_serialized(Probe, Serialised),
        sub_string(Serialised, _, 2, 0, "\x2\\x3\"),
        sub_string(Serialised, 0, _, Length, Header),
        sub_string(Header, _, 1, 0, "\x1\")
    ->  string_concat(Header, Bytes, Spliced),
        fast_term_serialized(Marked, Spliced),
        Integer is Marked xor Probe xor 0x0203
    ;   Length =:= 1
    ->  string_code(1, Bytes, Integer)
    ;   Half is Length // 2,
        sub_string(Bytes, 0, _, Half, HighBytes),
        sub_string(Bytes, _, Half, 0, LowBytes),
        bytes_integer(HighBytes, High),
        bytes_integer(LowBytes, Low),
        Integer is High << (8 * Half) \/ Low
    ).

%!  reply_text(+Term, -Text) is det.

reply_text(Term, Text) :-
    phrase(json(Term), Parts),
    atomics_to_string(Parts, Text).

json(Term) --> { var(Term) }, !, [null].
json([]) --> !, ['[]'].
json([First|Rest]) --> !, ['['], json(First), items(Rest), [']'].
json(Term) --> { integer(Term) ; float(Term) ; Term == true ; Term == false }, !, [Term].
json(Term) --> { rational(Term, N, D) }, !, ['{"rdiv":[', N, ',', D, ']}'].
json(set(Set)) --> !, { hexadecimal(Set, Digits) }, ['{"set":"', Digits, '"}'].
json(Term) --> { atomic(Term) }, !, { atom_codes(Term, Codes) }, ['{"text":'], json(Codes), ['}'].
json(Term) -->
    { compound_name_arguments(Term, Name, Arguments) },
    ['{"', Name, '":'], json(Arguments), ['}'].

items([]) --> [].
items([Item|Items]) --> [','], json(Item), items(Items).

hexadecimal(Set, Digits) :-
    format(string(Digits), '~16r', [Set]).

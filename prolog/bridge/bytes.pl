:- module(qlearn_bytes,
          [ bytes_integer/2,
            integer_bytes/2
          ]).
:- set_prolog_flag(optimise, true).

/** <module> Big integers as strings of bytes, the highest first

Reading or writing digits takes 20 to 1,000 times as long as copying bytes. A
serialised big integer ends in its bytes, so they are cut from it and spliced
into it. That format is not documented, so it is tried out first; short numbers,
and all numbers on a system with another format, are halved instead.
*/

:- dynamic can_splice/0.

:- initialization((
       fast_term_serialized(0x010203040506070809ff0b0c, Serialised),
       string_codes(Serialised, Codes),
       append(_, [1, 2, 3, 4, 5, 6, 7, 8, 9, 255, 11, 12], Codes)
   ->  assertz(can_splice)
   ;   true
   )).

%!  bytes_integer(+Bytes, -Integer) is det.

bytes_integer(Bytes, Integer) :-
    string_length(Bytes, Length),
    (   Length > 16, can_splice
    ->  Mark is 1 << (8 * Length),
        header(Length, Mark, Header),
        string_concat(Header, Bytes, Spliced),
        fast_term_serialized(Marked, Spliced),
        Integer is Marked xor Mark
    ;   Length =:= 1
    ->  string_code(1, Bytes, Integer)
    ;   Half is Length // 2,
        sub_string(Bytes, 0, _, Half, HighBytes),
        sub_string(Bytes, _, Half, 0, LowBytes),
        bytes_integer(HighBytes, High),
        bytes_integer(LowBytes, Low),
        Integer is High << (8 * Half) \/ Low
    ).

% The sets of one request are of one length, so the last header is kept.
header(Length, Mark, Header) :-
    (   nb_current(qlearn_header, Length-Header)
    ->  true
    ;   fast_term_serialized(Mark, Serialised),
        sub_string(Serialised, 0, _, Length, Header),
        b_setval(qlearn_header, Length-Header)
    ).

%!  integer_bytes(+Integer, -Bytes) is det.

integer_bytes(Integer, Bytes) :-
    Length is msb(Integer \/ 1) // 8 + 1,
    integer_bytes(Length, Integer, Bytes).

integer_bytes(Length, Integer, Bytes) :-
    (   Length > 16, can_splice
    ->  Marked is Integer \/ 1 << (8 * Length),
        fast_term_serialized(Marked, Serialised),
        sub_string(Serialised, _, Length, 0, Bytes)
    ;   Length =:= 1
    ->  string_codes(Bytes, [Integer])
    ;   Half is Length // 2,
        Rest is Length - Half,
        High is Integer >> (8 * Half),
        Low is Integer xor (High << (8 * Half)),
        integer_bytes(Rest, High, HighBytes),
        integer_bytes(Half, Low, LowBytes),
        string_concat(HighBytes, LowBytes, Bytes)
    ).

:- module(qlearn_tally,
          [ tallies_text/2,
            rule_tallies/2
          ]).

/** <module> How many of the given rows each rule decides, and how many of those rightly

A row is decided by the first rule of the decision list that holds in it. A knowledge
base keeps the counts among what is said about it, as in tally='7/7 0/0 1/2': Right/Decided
for each rule in turn. Whatever changes the rules must drop them.
*/

%!  tallies_text(+Tallies, -Text) is det.

tallies_text(Tallies, Text) :-
    maplist(term_to_atom, Tallies, Words),
    atomic_list_concat(Words, ' ', Text).

%!  rule_tallies(+KB, -Pairs) is semidet.
%
%   Pairs has Rule-(Right/Decided) for each rule. Fails if they are not known.

rule_tallies(kb(_, _, Rules, About), Pairs) :-
    memberchk(tally=Text, About),
    atomic_list_concat(Words, ' ', Text),
    maplist(word_tally, Words, Tallies),
    pairs_keys_values(Pairs, Rules, Tallies).

word_tally(Word, Right/Decided) :-
    split_string(Word, "/", "", Parts),
    maplist(number_string, [Right, Decided], Parts).

:- encoding(utf8).
% A qlearn knowledge base. Open it with swipl, then ask infer(State, Action).
:- if((prolog_load_context(source, A), file_base_name(A, B), file_name_extension(C, _, B), (exists_source(library(C));current_module(C), \+module_property(C, file(A)), (module_property(C, file(_));memberchk(C, [user, system, prolog]))))).
:- module(kb_d1890da4df99,
          [ infer/2,
            why/3,
            why_not/3,
            kb_rule/3,
            exception_to/2,
            what_changes/3,
            taken_in/3,
            ever/3,
            never_fires/1,
            show_rules/0,
            show_list/0,
            kb_help/0,
            use_kb/1,
            kb_about/2,
            kb_background/1,
            kb_sensor/3,
            kb_action/1,
            kb_entry/4
          ]).
:- else.
:- module(_,
          [ infer/2,
            why/3,
            why_not/3,
            kb_rule/3,
            exception_to/2,
            what_changes/3,
            taken_in/3,
            ever/3,
            never_fires/1,
            show_rules/0,
            show_list/0,
            kb_help/0,
            use_kb/1,
            kb_about/2,
            kb_background/1,
            kb_sensor/3,
            kb_action/1,
            kb_entry/4
          ]).
:- endif.
qlearn_format(2).

kb_background('derived(pairs, State, V) :- memberchk(guests=N, State), V is N // 2.').
kb_sensor(sky, label, values([sun, cloud, rain, ' padded'])).
kb_sensor(degrees, real, between(-10, 45.5)).
kb_sensor(guests, integer, between(0, 9)).
kb_sensor(beds, integer, between(0, 9)).
kb_sensor(day, date, between(date(2024, 1, 1), date(2024, 12, 31))).
kb_sensor(due, date, between(date(2024, 1, 1), date(2024, 12, 31))).
kb_sensor(zip, label, values([10001, 10002])).
kb_sensor(vip, boolean, values([false, true])).
kb_sensor(lock, label, values([red, blue])).
kb_sensor(key, label, values([red, blue])).
kb_sensor(opens, label, values(['09:00', '18:30'])).
kb_sensor(month, label, values(['Feb-2012', '2012Q1'])).
kb_action(2.5).
kb_action('12:00').
kb_action(ask).
kb_action(dance).
kb_action(late).
kb_action(night).
kb_action(open).
kb_action(pad).
kb_action(read).
kb_action(walk).

% kb_entry(Premise, Action, Weight, Support)
kb_entry([], walk, 3r5, 0).
kb_entry([missing(degrees)], ask, 1, 0).
kb_entry([pairs>=4], dance, 1, 0).
kb_entry([sky=' padded'], pad, 1, 0).
kb_entry([(degrees>=25, degrees<40), sky\=sun], 2.5, 1, 0).
kb_entry([due-day>100, zip=10001], late, 1, 0).
kb_entry([opens='18:30', month='Feb-2012'], night, 1, 0).
kb_entry([lock==key, vip=true], open, 1, 0).
kb_entry([sky=rain, day>=date(2024, 10, 1)], read, 1, 0).
kb_entry([guests-beds>0, in(sky, [sun, cloud])], '12:00', 3r4, 12).

end_of_data.
% The copy of the modules that answer queries is left out of this sample.
% End of the knowledge base.

"""Exact rules from a table of decisions, which is made up for this example."""

from pathlib import Path

import qlearn

table = qlearn.read_table(Path(__file__).with_name("outings.csv"))
kb = qlearn.extract(table.states, table.actions)
print(kb.outline())
print(qlearn.score(kb, table.states, table.actions))

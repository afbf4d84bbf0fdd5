"""Start in a map of one's own from rules learned elsewhere, and see where they are given up."""

from pathlib import Path

import qlearn

pond = Path(__file__).with_name("pond.txt")
run = qlearn.learn(pond, prior=qlearn.learn("scenario1").kb)
print(*run.history, run.kb, sep="\n")
print("return:", qlearn.evaluate(run.kb, pond))
qlearn.draw_policy_map(run.kb, "pond.png", pond)

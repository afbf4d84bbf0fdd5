"""Learn the paper's scenario 2, then question and correct the rules."""

import qlearn

kb = qlearn.learn("scenario2", seed=0).kb
print(kb.outline())
print(kb.explain({"x": 0, "y": 0}))
print(kb.counterfactual({"x": 3, "y": 1}, "south"))
print(kb.ever("east", "y=0"))
print(kb.diff(kb.revise({"x": 6, "y": 0}, "east")))
kb.save("kb.pl")
kb.draw("lattice.html")

"""Rules and a world, run together: a proof, a counterexample, or else a confidence bound."""

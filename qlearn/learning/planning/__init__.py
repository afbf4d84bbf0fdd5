"""The parts of the default agent, which plans on what it remembers and on rules for the rest."""

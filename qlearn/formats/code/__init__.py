"""The rules as code that runs without qlearn: one program, spelt in each language."""

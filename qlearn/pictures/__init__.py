"""The lattice as a graph, a picture, a page and an outline."""

"""Holds the lowering of a front end against that front end's own framework."""

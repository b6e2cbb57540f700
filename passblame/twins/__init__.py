"""Compares a module with its working twin, by the kinds of step that their traces take."""

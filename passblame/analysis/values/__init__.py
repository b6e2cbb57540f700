"""The questions about values: what the program should return, and which pass changes that."""

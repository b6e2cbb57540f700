"""The searches, as pure functions. They know nothing of IREE, and do no I/O."""

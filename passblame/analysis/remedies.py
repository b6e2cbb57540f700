"""What to do next, for the conclusions that several questions reach."""

CHECK_THE_EXPECTED = "Check the expected outputs, and the inputs that they were made from."
LOOSEN = "If a difference of that size is acceptable, compare with a wider threshold."

"""The symbolic witness: one recursion over a semiring, for formulas and exact values."""

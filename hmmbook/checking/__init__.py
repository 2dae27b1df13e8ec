"""Proofs, and checks of a person's table, path, formula or code."""

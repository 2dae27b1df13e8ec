"""Kernels: functions that run as plain Python or compiled, on one sequence or several at once."""

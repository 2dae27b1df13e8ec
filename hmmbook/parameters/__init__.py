"""What users give us, parsed and frozen: labels, tables, emissions and observations."""

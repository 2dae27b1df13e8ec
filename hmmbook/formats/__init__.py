"""Models in and out: typed tables, spreadsheets, saved files and hmmlearn."""

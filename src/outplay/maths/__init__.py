"""Pure functions, each equation written once."""

"""Run folders, budgets and progress."""

"""Players, matches and yardsticks."""

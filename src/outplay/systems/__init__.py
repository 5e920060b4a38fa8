"""One module a paper: its settings, its training loop and its player."""

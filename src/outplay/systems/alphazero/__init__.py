"""AlphaZero (Silver et al. 2018). See docs/alphazero.md."""

"""Rules only: the turn-game contract, the built-in games and adapters to outside ones."""

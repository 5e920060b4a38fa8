"""Self-play, replay and optimisers: the parts that training loops are made of."""

"""Prints OpenSpiel's C++ UCT simulations a second: `openspiel_uct.py GAME SIMS SECONDS`."""

import sys
import time

import pyspiel

game, sims, seconds = pyspiel.load_game(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])
rollouts = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=0)
bot = pyspiel.MCTSBot(game, rollouts, 1.4, sims, 4000, solve=True, seed=0, verbose=False)
began, done = time.perf_counter(), 0
while time.perf_counter() - began < seconds:
    done += bot.mcts_search(game.new_initial_state()).explore_count
print(done / (time.perf_counter() - began))

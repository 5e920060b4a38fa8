"""Prints Pgx + mctx self-play simulations a second: `pgx_selfplay.py GAMES SIMS SECONDS DTYPE`.

The network has the layers of outplay's with 3 blocks of 32, and random weights.
"""

import sys
import time

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pgx
from pgx.experimental import auto_reset

games, sims, seconds, dtype = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]), sys.argv[4]
env = pgx.make("connect_four")
shapes = [(3, 3, 2, 32), *[(3, 3, 32, 32)] * 6, (1, 1, 32, 8), (8 * 42, 128), (128, 8)]
generator = np.random.default_rng(0)
layers = [
    (jnp.array(generator.normal(size=s) / np.prod(s[:-1]) ** 0.5, dtype), jnp.zeros(s[-1], dtype))
    for s in shapes
]


def convolve(x, layer):
    order = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(x, layer[0], (1, 1), "SAME", None, None, order) + layer[1]


def predict(layers, state):
    stem, *blocks, squeeze, hidden, head = layers
    x = jax.nn.relu(convolve(state.observation.astype(dtype), stem))
    for first, second in zip(blocks[::2], blocks[1::2]):
        x = jax.nn.relu(x + convolve(jax.nn.relu(convolve(x, first)), second))
    x = jax.nn.relu(convolve(x, squeeze)).reshape(games, -1)
    out = (jax.nn.relu(x @ hidden[0] + hidden[1]) @ head[0] + head[1]).astype(jnp.float32)
    return jnp.where(state.legal_action_mask, out[:, :7], -1e9), jnp.tanh(out[:, 7])


def expand(layers, key, actions, before):
    state = jax.vmap(env.step)(before, actions)
    logits, values = predict(layers, state)
    going = 1.0 - state.terminated
    rewards = state.rewards[jnp.arange(games), before.current_player]
    return mctx.RecurrentFnOutput(
        reward=rewards, discount=-going, prior_logits=logits, value=going * values
    ), state


@jax.jit
def move(layers, state, key):
    key, search_key, reset_key = jax.random.split(key, 3)
    logits, values = predict(layers, state)
    root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=state)
    found = mctx.gumbel_muzero_policy(
        layers, search_key, root, expand, sims, invalid_actions=~state.legal_action_mask
    )
    step = jax.vmap(auto_reset(env.step, env.init))
    return step(state, found.action, jax.random.split(reset_key, games)), key


key = jax.random.key(0)
state = jax.vmap(env.init)(jax.random.split(key, games))
for _ in range(2):  # Compiles.
    state, key = jax.block_until_ready(move(layers, state, key))
began, done = time.perf_counter(), 0
while time.perf_counter() - began < seconds:
    state, key = jax.block_until_ready(move(layers, state, key))
    done += games * sims
print(done / (time.perf_counter() - began))

"""UCT (Kocsis & Szepesvari 2006): the tree search with UCB1, and random games as values."""

from outplay.games import calls
from outplay.games.batch import Batch
from outplay.games.entries import Native
from outplay.games.game import Game
from outplay.games.kernels import kernel
from outplay.games.rules import Array
from outplay.search.base import TreeSearch
from outplay.search.expansion import FULL, Scratch, new_scratch, reach_leaf
from outplay.search.selection import UCB, Rule
from outplay.search.tree import Forest, back_up, enlarged, is_searching, new_forest

UCT = Rule(selector=UCB, exploration=0.7)


class RolloutSearch(TreeSearch):
    """Searches the positions of `batch`, which the caller keeps up to date."""

    def __init__(self, game: Game, batch: Batch, stream: Array, rule: Rule = UCT) -> None:
        forest = new_forest(len(batch.turns), game.players, game.words, game.width, stream)
        super().__init__(forest, rule)
        self.game, self.batch, self.scratch = game, batch, new_scratch(game)
        # Short enough steps that deadlines and Ctrl-C are heeded.
        self.stride = 5000 if game.compiled else 10

    def step(self) -> None:
        if not _simulate(
            self.game.native, self.batch, self.forest, self.rule, self.scratch, self.stride
        ):
            self.forest = enlarged(self.forest)


@kernel
def _simulate(
    game: Native, batch: Batch, forest: Forest, rule: Rule, scratch: Scratch, stride: int
) -> bool:
    """Runs up to `stride` simulations in each tree. Returns False if one is full."""
    for tree in range(len(forest.trees)):
        for _ in range(stride):
            if not is_searching(forest, tree):
                break
            leaf = reach_leaf(game, batch, forest, tree, rule, scratch)
            if leaf == FULL:
                return False
            if leaf >= 0:
                state, ply = scratch.state, forest.nodes[tree, leaf].ply
                calls.copy(forest.states[tree, leaf], state)
                keys = batch.keys[tree]
                calls.rollout(game, state, keys, ply, scratch.moves, forest.stream, scratch.values)
                calls.copy(scratch.values, forest.value)
                back_up(forest, tree, leaf, rule.discount, rule.solve)
    return True

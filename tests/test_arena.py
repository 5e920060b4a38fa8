import json
from collections import Counter
from pathlib import Path

import pytest
from conftest import load

import outplay
from outplay import OVER, UserError
from outplay.arena import players, tables
from outplay.arena.match import play_match
from outplay.arena.yardsticks import count_mistakes, measure, shipped_labels
from outplay.games.position import Position


def test_each_opening_is_played_from_each_seat():
    game = load("connect4")
    played = play_match(game, [players.random(game)] * 2, 40, seed=0, opening=4)
    assert [each.seats for each in played] == [(0, 1), (1, 0)] * 20
    assert set(Counter(tuple(each.moves[:4]) for each in played).values()) == {2}


def test_repeated_games_do_not_narrow_an_interval():
    pair = "minimax:depth=2", "minimax:depth=4"
    repeated = outplay.match("connect4", *pair, games=40, opening=0)
    varied = outplay.match("connect4", *pair, games=40)
    assert repeated.distinct_games <= 2 and varied.distinct_games == 40
    low, high = repeated.players[0].score_ci
    assert high - low > 0.6


def test_stronger_players_rate_higher():
    found = outplay.match("connect4", "uct:sims=2000", "random", "uct:sims=50", games=120)
    strong, weak, middle = found.players
    assert strong.elo_ci[0] > middle.elo > weak.elo_ci[1]
    assert [each.games for each in found.players] == [80, 80, 80]


@pytest.mark.parametrize("selector", ["ucb", "greedy", "thompson"])
def test_each_selector_takes_a_win_blocks_one_and_beats_random_play(selector):
    player = f"uct:sims=400,selector={selector},solve=false"
    found = outplay.analyse("tictactoe", player, ["1 4 2 5", "1 5 2"])
    assert [each.move for each in found] == ["3", "3"]
    assert outplay.match("connect4", player, "random", games=40).players[0].score > 0.9


def test_three_players_with_dice():
    found = outplay.match("pig:players=3", "random", "uct:sims=100", "random", games=60)
    assert found.players[1].score_ci[0] > 1 / 3
    assert sum(each.score for each in found.players) == pytest.approx(1)


def test_exact_players_draw_tictactoe():
    found = outplay.match("tictactoe", "minimax", "alphabeta", games=6, opening=1)
    assert [each.score for each in found.players] == [0.5, 0.5]


def test_results_follow_the_seed_and_not_the_cores(monkeypatch):
    def play(seed, cores):
        monkeypatch.setattr(tables, "usable_cores", lambda: cores)
        return play_match(load("kalah"), [players.uct(load("kalah"), 20)] * 2, 64, seed)

    assert play(1, cores=1) == play(1, cores=4) != play(2, cores=4)


def test_a_record_replays_and_is_never_overwritten():
    outplay.match("pig", "random", "uct:sims=5", games=4, record="games.jsonl")
    text = Path("games.jsonl").read_text()
    for line in map(json.loads, text.splitlines()):
        position = Position.read(load(line["game"]), line["moves"])
        assert (position.turn, position.returns().tolist()) == (OVER, line["returns"])
    with pytest.raises(UserError, match="exists"):
        outplay.match("pig", "random", "random", record="games.jsonl")
    assert Path("games.jsonl").read_text() == text and text.count("\n") == 4


def test_mistakes_fall_with_strength():
    game = load("connect4")
    labels = shipped_labels(game, 600)
    weak, strong = (
        count_mistakes(p, labels) for p in (players.random(game), players.uct(game, 5000))
    )
    assert weak.ci[1] < strong.ci[0]
    assert list(strong.mistakes) == ["opening", "early", "middle"]


def test_the_ladder_stops_at_a_rung_that_clearly_wins():
    found = measure(players.uct(load("kalah"), 30), episodes=100, seed=0)
    scores = list(found.ladder.values())
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > 0.8 and found.ci[1] < 0.5 and len(scores) < 5

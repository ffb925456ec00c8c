"""Figure 3 of Dalvi et al.: the repeated game under add-words, on each of Ling-Spam's ten folds."""

import pandas as pd
from joblib import Parallel, delayed

from advgame.core.progress import track
from advgame.repeated import play_repeated_game, plot_repeated_game
from benchmarks.corpora import lingspam
from benchmarks.dalvi.protocol import RESULTS, SETTINGS, fit_aware, fit_plain, parser, splits_of


def play(train, test, penalty, options):
    plain = fit_plain(train, "bernoulli", penalty, options.words)
    aware = fit_aware(plain, "add words", train, **SETTINGS[options.settings])
    game = play_repeated_game(aware, test.instances, test.malicious, options.rounds, progress=False)
    return game.assign(penalty=penalty)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--rounds", type=int, default=10)
    arguments.add_argument("--settings", choices=list(SETTINGS), default="paper")
    options = arguments.parse_args()
    data = lingspam(options.version)
    jobs = [
        delayed(play)(train, test, penalty, options)
        for train, test in splits_of(data, data.given_folds())
        for penalty in options.penalties
    ]
    done = track(Parallel(options.jobs, return_as="generator")(jobs), "Games", len(jobs))
    folds = pd.concat(done).groupby(["penalty", "round"])
    games = folds.sum()
    means = ["plain_utility", "aware_utility", "agreement"]
    games[means] = folds[means].mean()
    print(games.round(3).to_string())
    RESULTS.mkdir(exist_ok=True)
    path = RESULTS / f"dalvi_repeated_{options.settings}_{options.words}"
    games.to_csv(f"{path}.csv")
    panels = {f"blocked ham: -{penalty}": games.loc[penalty] for penalty in options.penalties}
    plot_repeated_game(panels).savefig(f"{path}.png")
    print(f"Wrote {path}.csv and .png")


if __name__ == "__main__":
    main()

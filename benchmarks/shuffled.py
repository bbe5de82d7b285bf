"""Cross-validation on a trainer's own training table, when the labels mean nothing."""

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

import music21_pulse as pulse
from benchmarks.classification import learner

SHUFFLES = 30


def accuracies(songs: list[pulse.Melody], count: int, seed: int) -> list[float]:
    rng = np.random.default_rng(seed)
    chosen = [songs[i] for i in rng.choice(len(songs), count, replace=False)]
    labels = rng.permutation(np.arange(count) % 2)
    table = pulse.Trainer().fit(chosen, labels).transform(chosen)
    learners = DecisionTreeClassifier(random_state=0), learner()
    return [cross_val_score(each, table, labels, cv=10).mean() for each in learners]


def main() -> None:
    songs = pulse.read("essenFolksong/lux.abc")
    print("| Songs | Decision tree | Logistic regression |\n|---|---|---|")
    for count in (40, 120, 360):
        jobs = (delayed(accuracies)(songs, count, seed) for seed in range(SHUFFLES))
        found = np.array(Parallel(n_jobs=-1)(jobs))
        cells = (f"{runs.mean():.1%} ± {runs.std() / SHUFFLES**0.5:.1%}" for runs in found.T)
        print(f"| {count} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

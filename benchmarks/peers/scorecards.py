"""Other people's scorecards, in a process of their own that stays up, since imodels compiles.

Nothing here imports evofeat. The peers get the raw columns, and bin them in their own ways.
"""

import json
import os
import subprocess
import sys
import time
import warnings
from contextlib import contextmanager, redirect_stdout

import pandas as pd

from benchmarks.peers.isolation import FIXED_SET_ORDER, ONE_THREAD, ROOT, own_python

REQUIREMENTS = ("optbinning", "imodels", "numba", "six")


def optbinning(X):
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    def measure(card):
        table = card.table(style="detailed")
        return table["Variable"].nunique(), int((table["Count"] > 0).sum())

    levels = list(X.select_dtypes(exclude="number"))
    binning = BinningProcess(list(X), categorical_variables=levels)
    return Scorecard(binning, LogisticRegression(max_iter=2000)), measure


def imodels(X):
    """It does not say how many columns its conditions are on."""
    from imodels import FastRiskScoreClassifier

    return FastRiskScoreClassifier(k=5), lambda card: (None, 2 * len(card.points_))


def fitted(peer, X, y, X_test):
    """The test rows' risks, the CPU seconds of the fit, and the card's effects and bands."""
    X, X_test = pd.DataFrame(X), pd.DataFrame(X_test)
    card, measure = {"optbinning": optbinning, "imodels": imodels}[peer](X)
    started = time.process_time()
    card.fit(X, pd.Series(y))
    seconds = time.process_time() - started
    return card.predict_proba(X_test)[:, 1].tolist(), seconds, *measure(card)


@contextmanager
def peers():
    """A function like `fitted`, but for frames, which is run in the peers' environment."""
    with subprocess.Popen(
        [own_python("scorecards", REQUIREMENTS), "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=ROOT,
        env=os.environ | ONE_THREAD | FIXED_SET_ORDER,
    ) as child:

        def ask(peer, X, y, X_test):
            request = [peer, X.to_dict("list"), y.tolist(), X_test.to_dict("list")]
            print(json.dumps(request), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        yield ask


def main():
    warnings.simplefilter("ignore")
    warm = set()
    for line in sys.stdin:
        peer, *rows = json.loads(line)
        with redirect_stdout(sys.stderr):
            if peer not in warm:
                warm.add(peer)
                fitted(peer, *rows)
            answer = fitted(peer, *rows)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()

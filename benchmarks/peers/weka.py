"""Weka as a black box, for tests and benchmarks: one JVM serves many tables and splits."""

import os
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from evofeat.search.problem import Problem

JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
ABSENT = "Weka 3.6 and a JDK are needed: install Debian's weka and default-jdk-headless"
CLASS_OF = {
    "c45": "weka.classifiers.trees.J48",
    "knn": "weka.classifiers.lazy.IBk",
    "bayes": "weka.classifiers.bayes.NaiveBayes",
}


@dataclass(frozen=True)
class Fit:
    tree_size: int
    predictions: np.ndarray
    proba: np.ndarray


def is_installed():
    return JAR.is_file() and shutil.which("javac") is not None


def encode(X, y):
    """A frame and its labels in the form that both Weka and the kernels take."""
    data, n_levels = np.empty(X.shape, order="F"), np.zeros(X.shape[1], np.int64)
    for index, (_, column) in enumerate(X.items()):
        if not pd.api.types.is_numeric_dtype(column):
            levels = column.astype("category").cat
            column, n_levels[index] = levels.codes.where(levels.codes >= 0), len(levels.categories)
        data[:, index] = column
    classes, labels = np.unique(np.asarray(y), return_inverse=True)
    return Problem(data, n_levels, labels, len(classes), np.ones(len(labels)))


class Weka:
    def __enter__(self):
        if not is_installed():
            raise SystemExit(ABSENT)
        source = Path(__file__).with_name("Oracle.java")
        command = ["java", "-XX:+UseSerialGC", "-cp", JAR, source]
        self._java = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self

    def __exit__(self, *error):
        self._java.kill()
        self._java.communicate()

    def fits(self, learner, problem, splits, options=""):
        """Fit on each split's training rows, and predict its test rows."""
        self._send(b"F" + _request(learner, options, problem, splits))
        fits = []
        for _, test in splits:
            size = int(self._receive(">i4", 1)[0])
            rows = self._receive(">f8", len(test) * (1 + problem.n_classes)).reshape(len(test), -1)
            fits.append(Fit(size, rows[:, 0].astype(int), rows[:, 1:].astype(float)))
        return fits

    def seconds(self, learner, problem, splits, budget):
        """The median CPU time of fitting and predicting all splits, over `budget` seconds."""
        self._send(b"T" + _request(learner, "", problem, splits) + struct.pack(">d", budget))
        return float(self._receive(">f8", 1)[0])

    def _send(self, message):
        self._java.stdin.write(message)
        self._java.stdin.flush()

    def _receive(self, dtype, count):
        size = np.dtype(dtype).itemsize * count
        reply = self._java.stdout.read(size)
        if len(reply) < size:
            raise RuntimeError("Weka stopped; its message is on standard error")
        return np.frombuffer(reply, dtype)


def _request(learner, options, problem, splits):
    table = np.column_stack([problem.data, problem.labels, problem.weights])
    parts = [
        _text(CLASS_OF[learner]),
        _text(options),
        _integers([problem.n_rows, problem.n_columns + 1, *problem.n_levels, problem.n_classes]),
        table.astype(">f8").tobytes(order="C"),
        _integers([len(splits)]),
        *(_integers([len(rows), *rows]) for split in splits for rows in split),
    ]
    return b"".join(parts)


def _text(text):
    return struct.pack(">H", len(text)) + text.encode("ascii")


def _integers(values):
    return np.array(values, ">i4").tobytes()

"""Weka's rule learners, JRip and PART. ``WEKA_JAR`` says where Weka is, if not as on Debian."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Fold = tuple[NDArray[Any], NDArray[Any]]


class Learned(NamedTuple):
    probabilities: NDArray[Any]
    """For each test row, and each class in sorted order."""
    rules: int
    conditions: int


def arff_lines(frame: pd.DataFrame, classes: NDArray[Any]) -> tuple[str, NDArray[Any]]:
    """The header and the rows. Labels become numbers, so that none needs quotes."""
    header, columns = ["@relation table"], []
    for number, column in enumerate([*(frame[name] for name in frame), pd.Series(classes)]):
        kind = "numeric"
        if number == frame.shape[1] or not pd.api.types.is_numeric_dtype(column):
            codes, labels = pd.factorize(column, sort=True)
            column = pd.Series(codes, dtype="Int64").mask(codes < 0)
            kind = "{" + ",".join(map(str, range(len(labels)))) + "}"
        header.append(f"@attribute a{number} {kind}")
        columns.append(column.astype(str).mask(column.isna(), "?"))
    rows = [",".join(cells) for cells in zip(*columns, strict=True)]
    return "\n".join([*header, "@data"]), np.array(rows)


def learned(
    frame: pd.DataFrame, classes: NDArray[Any], folds: Sequence[Fold], settings: Sequence[str]
) -> list[list[Learned]]:
    """For each setting, such as "JRip -N 5", what is learned in each fold."""
    header, rows = arff_lines(frame, classes)
    jar = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
    with tempfile.TemporaryDirectory() as folder:
        paths = [[f"{folder}/{n}-{part}.arff" for part in (0, 1)] for n in range(len(folds))]
        for pair, fold in zip(paths, folds, strict=True):
            for path, picked in zip(pair, fold, strict=True):
                Path(path).write_text("\n".join([header, *rows[picked], ""]))
        jobs = "\n".join("\t".join(pair + each.split()) for each in settings for pair in paths)
        source = str(Path(__file__).with_name("Weka.java"))
        command = ["java", "-XX:TieredStopAtLevel=1", "-cp", jar, source]
        printed = subprocess.run(command, input=jobs, capture_output=True, text=True, check=True)
    results = [
        Learned(
            np.array(shares.split(), float).reshape(-1, len(set(classes))),
            int(re.findall(r"Number of Rules\s*:\s*(\d+)", rules)[0]),
            len(re.findall(r"\ba\d+ [<=>]", rules)),
        )
        for rules, shares in re.findall(r"(?s)(.*?)\nresult ([^\n]*)", printed.stdout)
    ]
    return [results[start : start + len(folds)] for start in range(0, len(results), len(folds))]

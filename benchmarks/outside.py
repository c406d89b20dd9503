"""The peers that are not Python: Weka's J48, and R's C5.0 and rpart."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

WEKA = Path("/usr/share/java/weka.jar")
R_FOLDER = Path(os.environ.get("WHYTREE_BENCH_R", Path.home() / ".cache/whytree-bench/r"))
RSCRIPT = shutil.which("Rscript", path=f"{R_FOLDER / 'bin'}{os.pathsep}{os.environ['PATH']}")


@dataclass(frozen=True)
class Outcome:
    """One fit. The score is accuracy, or for regression the mean squared error."""

    seconds: float
    score: float
    leaves: float


def is_present(peer: str) -> bool:
    return bool(WEKA.exists() and shutil.which("java") if peer == "J48" else RSCRIPT)


def _plain(frame: pd.DataFrame) -> pd.DataFrame:
    """Names and categories that no program can trip over, in the same order."""
    columns = {}
    for place, (_, column) in enumerate(frame.items()):
        if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
            columns[f"c{place}"] = column
        else:
            codes = column.astype(object).map(str, na_action="ignore").factorize(sort=True)[0]
            columns[f"c{place}"] = pd.Series(codes).map("v{:04d}".format).where(codes >= 0)
    # C5.0 stops at a column of one value, which no tree could use.
    return pd.DataFrame({name: cells for name, cells in columns.items() if cells.nunique() > 1})


def run(peer: str, frame: pd.DataFrame, tests: Sequence[np.ndarray]) -> list[Outcome]:
    """Fit on all but each mask of test rows, and score on those. The target is the last column."""
    frame = _plain(frame.reset_index(drop=True))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if peer == "J48":
            return [_j48(frame, is_test, folder) for is_test in tests]
        frame.to_csv(folder / "data.csv", index=False)
        pd.DataFrame(np.transpose(tests) * 1).to_csv(folder / "tests.csv", index=False)
        script = Path(__file__).with_name("peers.R")
        printed = _output([str(RSCRIPT), str(script), peer, name])
    return [Outcome(*map(float, line.split())) for line in printed.splitlines()]


def _output(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def _j48(frame: pd.DataFrame, is_test: np.ndarray, folder: Path) -> Outcome:
    header = "@relation data\n"
    for name, column in frame.items():
        is_numeric = pd.api.types.is_numeric_dtype(column)
        kind = "numeric" if is_numeric else "{" + ",".join(sorted(column.dropna().unique())) + "}"
        header += f"@attribute {name} {kind}\n"
    for part, rows in (("train", ~is_test), ("test", is_test)):
        body = frame[rows].to_csv(index=False, header=False, na_rep="?")
        (folder / f"{part}.arff").write_text(f"{header}@data\n{body}")
    files = ["-t", str(folder / "train.arff"), "-T", str(folder / "test.arff")]
    printed = _output(["java", "-Xmx12g", "-cp", str(WEKA), "weka.classifiers.trees.J48", *files])

    def last(pattern: str) -> float:
        return float(re.findall(pattern, printed)[-1])

    return Outcome(
        seconds=last(r"Time taken to build model: ([\d.]+)"),
        score=last(r"Correctly Classified Instances\s+(\d+)") / is_test.sum(),
        leaves=last(r"Number of Leaves\s*:\s*(\d+)"),
    )

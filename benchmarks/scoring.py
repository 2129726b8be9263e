"""Time and peak memory of `linearlab score` on synthetic alerts, beside pandas with scikit-learn.

Run it with `python benchmarks/scoring.py`, on Linux. Each is timed as a whole process, from start to written file.
The peer adds only the probability: no interval, top terms, drift or metrics.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import linearlab as ll

ALERTS = Path(__file__).parents[1] / "data" / "network_alerts.csv"
FORMULA = "intrusion ~ failed_logins + log(megabytes_out) + ports_touched + reputation + protocol + off_hours"
MOST_MEGABYTES = 500

PEER = """
import sys
import numpy as np, pandas as pd
from sklearn.linear_model import LogisticRegression

def design(frame):
    numbers = frame[["failed_logins", "ports_touched", "reputation"]].assign(out=np.log(frame["megabytes_out"]))
    return numbers.join(pd.get_dummies(frame[["protocol", "off_hours"]], drop_first=True))

training, new = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2], engine="pyarrow", dtype={"time": "str"})
model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(design(training), training["intrusion"])
new.assign(probability=model.predict_proba(design(new))[:, 1]).to_csv(sys.argv[3], index=False)
"""


def measure(*command: object) -> dict[str, float]:
    start = time.perf_counter()
    process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert not process.returncode
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "CPU seconds": usage.ru_utime + usage.ru_stime, "peak MB": usage.ru_maxrss / 1024}


def run(rows: int = 5_000_000) -> pd.DataFrame:
    header, *lines = ALERTS.read_bytes().splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder:
        model, new, ours, theirs = (Path(folder, name) for name in ("model.json", "new.csv", "ours.csv", "theirs.csv"))
        with new.open("wb") as file:
            file.writelines([header, *[b"".join(lines)] * (rows // len(lines))])
        ll.choose_threshold(ll.fit(ALERTS, FORMULA, model="logistic")).save(model)
        results = {
            "linearlab score": measure(Path(sys.executable).with_name("linearlab"), "score", model, new, "-o", ours),
            "pandas + scikit-learn": measure(sys.executable, "-c", PEER, ALERTS, new, theirs),
        }
        first, second = (pd.read_csv(path, nrows=len(lines))["probability"] for path in (ours, theirs))
        np.testing.assert_allclose(first, second, rtol=1e-5)
    return pd.DataFrame(results).T.assign(**{"MB bar": MOST_MEGABYTES})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    print(run(**vars(parser.parse_args())).round(1).to_string())

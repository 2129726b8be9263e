"""200 bootstrap resamples of a logistic model on 5,000 x 15 synthetic rows, beside rms::validate.

Run it with `python benchmarks/validation.py`. It needs Rscript, with Debian's r-cran-rms.
"""

import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

import linearlab as ll

PEER = """
fit <- rms::lrm(y ~ ., read.csv(commandArgs(TRUE)), x = TRUE, y = TRUE)
cat(min(replicate(3, system.time(rms::validate(fit, B = 200))[["elapsed"]])))
"""

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(5_000, 15))).add_prefix("x")
    frame["y"] = (frame @ rng.normal(0, 0.3, 15) + rng.logistic(size=5_000) > 1).astype(int)
    ours = min(timeit.repeat(ll.fit(frame, "y ~ .", model="logistic").validate, number=1, repeat=3))
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "rows.csv"), index=False)
        theirs = float(subprocess.check_output(["Rscript", "-e", PEER, path]))
    print(f"Linear Lab {ours:.2f} s, rms::validate {theirs:.2f} s: {theirs / ours:.1f}x")

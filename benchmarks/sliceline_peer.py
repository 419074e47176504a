"""sliceline on saved tables, in its own environment: sliceline_peer.py TABLE.npz...

Prints a line of JSON for each: the processor's seconds that binning and fitting took, and the columns of each slice.
"""

import json
import sys
import time

import numpy as np
from sliceline.slicefinder import Slicefinder

BINS = 5


def slices(path):
    with np.load(path) as table:
        values, is_number, is_wrong = table["values"], table["is_number"], table["is_wrong"]
    start = time.process_time()
    for column in np.flatnonzero(is_number):
        cuts = np.quantile(values[:, column], np.arange(1, BINS) / BINS)
        values[:, column] = cuts.searchsorted(values[:, column])
    finder = Slicefinder(alpha=0.95, k=5, max_l=2, min_sup=10, verbose=False)
    finder.fit(values.astype(int), is_wrong.astype(float))
    seconds = time.process_time() - start
    columns = [[f"c{place}" for place, value in enumerate(row) if value is not None] for row in finder.top_slices_]
    return {"seconds": seconds, "slices": columns}


slices(sys.argv[1])  # so that Numba has compiled its code
for path in sys.argv[1:]:
    print(json.dumps(slices(path)))

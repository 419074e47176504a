"""Prints the seconds that rapidstats takes for one AUC, in its own environment: rapidstats_peer.py ARRAYS.npz."""

import statistics
import sys
import timeit

import numpy as np
from rapidstats.metrics import roc_auc

arrays = np.load(sys.argv[1])
truth, scores = arrays["truth"], arrays["scores"]
print(statistics.median(timeit.repeat(lambda: roc_auc(truth, scores), number=1, repeat=3)))

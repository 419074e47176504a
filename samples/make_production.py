"""Writes production.csv: half a year of synthetic predictions with three planted faults.

Claims are misjudged where they come from a tablet in the east, fraud is missed among customers of 75 and over, and
everything is worse from 2026-05-25 on. Fraud is commoner by phone, which is no fault.
"""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 4000
DAYS = 182

rng = np.random.default_rng(0)
table = pd.DataFrame(
    {
        "claim_id": [f"C{row:05d}" for row in range(ROWS)],
        "scored_on": np.datetime64("2026-01-05") + np.sort(rng.integers(DAYS, size=ROWS)).astype("m8[D]"),
        "device": rng.choice(["desktop", "phone", "tablet"], ROWS, p=[0.4, 0.4, 0.2]),
        "region": rng.choice(["north", "east", "south", "west"], ROWS),
        "age": rng.integers(18, 91, ROWS),
        "amount": rng.lognormal(6, 1, ROWS).round(),
    }
)
is_fraud = rng.random(ROWS) < np.where(table.device == "phone", 0.4, 0.2)
skill = np.full(ROWS, 3.2)
skill[table.scored_on >= "2026-05-25"] = 2.2
skill[(table.device == "tablet") & (table.region == "east")] = 0.4
skill[is_fraud & (table.age >= 75)] = 0.6
logits = 3.2 * (rng.standard_normal(ROWS) + skill * (is_fraud - 0.5)) - 0.9
table["actual_fraud"] = is_fraud.astype(int)
table["predicted"] = (logits >= 0).astype(int)
table["probability"] = (1 / (1 + np.exp(-logits))).round(4)
table.astype({"amount": int}).to_csv(Path(__file__).with_name("production.csv"), index=False, lineterminator="\n")

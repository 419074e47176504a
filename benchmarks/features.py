"""Each feature through the command and the API, at two sizes ten times apart: features.py [NAME]..."""

import sys
from functools import partial

import numpy as np
from make_predictions import predictions
from measure import EVALREPORT, WORK, peak_megabytes, prepare, timed
from PIL import Image

import evalreport

SIZES = (100_000, 1_000_000)
# The input's layout and ending, the output's ending, and the options.
FEATURES = {
    "CSV to PDF": ("plain", "csv", "pdf", {}),
    "xlsx to PDF": ("plain", "xlsx", "pdf", {}),
    "Parquet to PDF": ("plain", "parquet", "pdf", {}),
    "to HTML": ("plain", "parquet", "html", {}),
    "to JSON": ("plain", "parquet", "json", {}),
    "to xlsx": ("plain", "parquet", "xlsx", {}),
    "semicolons and decimal commas": ("plain", "txt", "pdf", {}),
    "text labels": ("text", "csv", "pdf", {}),
    "labels alone": ("labels", "csv", "pdf", {}),
    "two classes": ("two", "csv", "pdf", {}),
    "--by, 200 slices": ("plain", "parquet", "pdf", {"by": "site"}),
    "--group, 10 rows each": ("plain", "parquet", "pdf", {"group": "patient"}),
    "--images": ("plain", "parquet", "pdf", {"images": WORK / "gallery"}),
    "--lang zh": ("plain", "parquet", "pdf", {"lang": "zh"}),
    "compare, six models": ("models", "csv", "pdf", {}),
}


def table(layout, rows):
    rng = np.random.default_rng(1)
    found = predictions(rows, 2 if layout in ("two", "models") else 7, seed=1)
    if layout == "labels":
        return found.iloc[:, 1:3]
    if layout == "models":
        scores = {
            f"Prob_model{number}": (found.iloc[:, 4] + rng.normal(0, 0.1, rows)).clip(0, 1) for number in range(6)
        }
        return found.iloc[:, :2].assign(**scores)
    if layout == "text":
        found[[" y_real", " y_predict"]] = "kind" + found.iloc[:, 1:3].astype(str)
    return found.assign(
        site=np.char.add("s", rng.integers(200, size=rows).astype(str)),
        patient=np.char.add("P", (np.arange(rows) // 10).astype(str)),
    )


def input_file(layout, suffix, rows):
    path = WORK / f"feature-{layout}-{rows}.{suffix}"
    if not path.exists():
        found = table(layout, rows)
        writers = {
            "csv": found.to_csv,
            "txt": partial(found.to_csv, sep=";", decimal=","),
            "xlsx": found.to_excel,
            "parquet": found.to_parquet,
        }
        writers[suffix](path, index=False)
    return path


def fill_gallery(path, folder):
    folder.mkdir(exist_ok=True)
    for name in evalreport.evaluate_file(path, show_ids=True).mistakes.ids[:24]:
        Image.effect_noise((4000, 3000), 30).convert("RGB").save(folder / name)


def main():
    prepare()
    print("| feature | command | API | peak memory |\n|---|--:|--:|--:|")
    for name, (layout, suffix, form, options) in FEATURES.items():
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        measured = []
        for rows in SIZES:
            path, out = input_file(layout, suffix, rows), WORK / f"feature.{form}"
            if "images" in options:
                fill_gallery(path, options["images"])
            flags = [part for option, value in options.items() for part in (f"--{option}", value)]
            command = [EVALREPORT, "compare" if layout == "models" else "report", path, "-o", out, *flags]
            call = partial(evalreport.compare if layout == "models" else evalreport.evaluate_file, path, **options)
            memory = peak_megabytes(command)
            measured.append((timed(command), timed(lambda call=call, out=out: call().save(out)), memory))
        forms = ("{:.1f} → {:.1f} s", "{:.1f} → {:.1f} s", "{:,.0f} → {:,.0f} MB")
        cells = (each.format(*pair) for each, pair in zip(forms, zip(*measured, strict=True), strict=True))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

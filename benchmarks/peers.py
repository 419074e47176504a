"""A report from another tool, run in that tool's own environment: peers.py evidently|omnibin PREDICTIONS OUT."""

import sys

import pandas as pd

tool, source, out = sys.argv[1:]
table = pd.read_excel(source)
scores = [str(index) for index in range(table.shape[1] - 3)]
table.columns = ["image", "target", "prediction", *scores]

if tool == "omnibin":
    from omnibin import generate_binary_classification_report

    generate_binary_classification_report(table["target"], table["1"], out)
else:
    from evidently import DataDefinition, Dataset, MulticlassClassification, Report
    from evidently.presets import ClassificationPreset

    table = table.drop(columns="image").astype({"target": str, "prediction": str})
    definition = DataDefinition(
        classification=[
            MulticlassClassification(target="target", prediction_labels="prediction", prediction_probas=scores)
        ]
    )
    Report([ClassificationPreset()]).run(Dataset.from_pandas(table, data_definition=definition)).save_html(out)

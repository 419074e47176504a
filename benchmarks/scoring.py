"""ResNet-50 on synthetic JPEGs, beside the usual DataLoader loop: scoring.py [IMAGES].

It uses a GPU if there is one. Both sides are timed in this process, from the weights file to the probabilities.
"""

import os
import sys
from functools import partial

import numpy as np
import pandas as pd
import timm
import torch
import torchvision
from measure import WORK, alternating, prepare
from PIL import Image
from torchvision import transforms

import evalreport

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WEIGHTS, TABLE = WORK / "resnet50.pt", WORK / "scored.parquet"


def jpegs(count):
    """ImageNet's usual size, with detail at several scales so that decoding takes as long as a photograph's."""
    rng, folder = np.random.default_rng(0), WORK / f"jpegs-{count}"
    for number in range(0 if folder.exists() else count):
        layers = (
            Image.fromarray(rng.integers(256, size=(side, side, 3), dtype=np.uint8)).resize(
                (500, 375), Image.Resampling.BICUBIC
            )
            for side in (3, 12, 150)
        )
        (folder / str(number % 10)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.average(list(layers), axis=0, weights=(5, 3, 2)).astype(np.uint8)).save(
            folder / str(number % 10) / f"{number:06d}.jpg", quality=90
        )
    return folder


def usual_loop(folder, answers):
    model = torchvision.models.resnet50()
    model.load_state_dict(torch.load(WEIGHTS))
    model.eval().to(DEVICE)
    normalise = transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    steps = transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor(), normalise])
    images = torchvision.datasets.ImageFolder(folder, steps)
    loader = torch.utils.data.DataLoader(images, batch_size=64, num_workers=os.cpu_count(), pin_memory=DEVICE == "cuda")
    with torch.no_grad():
        answers[:] = (
            torch.cat([model(batch.to(DEVICE)).softmax(dim=1).cpu() for batch, _ in loader]).argmax(dim=1).tolist()
        )


def main():
    prepare()
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000 if DEVICE == "cuda" else 1000
    folder, answers = jpegs(count), []
    if not WEIGHTS.exists():
        torch.save(timm.create_model("resnet50.a1_in1k", pretrained=True).state_dict(), WEIGHTS)
    for half, target in [(False, 2), (True, 3)] if DEVICE == "cuda" else [(False, 1.2)]:
        score = partial(
            evalreport.score,
            WEIGHTS,
            folder,
            arch="torchvision:resnet50",
            preprocess="crop:224",
            half=half,
            predictions=TABLE,
        )
        ours, theirs = alternating(score, partial(usual_loop, folder, answers), 3)
        same = np.mean(pd.read_parquet(TABLE)["y_predict"] == answers)
        name = f"`score{' --half' * half}`, ResNet-50, {count:,} JPEGs, {DEVICE}: the DataLoader loop"
        print(
            f"| {name} | {ours:.1f} s | {theirs:.1f} s | {theirs / ours:.1f}x | {target}x | same top class: {same:.1%} "
            "|"
        )


if __name__ == "__main__":
    main()

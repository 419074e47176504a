"""`score` beside what people would use instead: scoring.py [images|texts] [COUNT].

Images: ResNet-50 on synthetic JPEGs, beside the usual DataLoader loop.
Texts: DistilBERT on synthetic reviews, beside the transformers pipeline with its defaults.

It uses a GPU if there is one. Both sides are timed in this process, from the model's files to its answers, and `score`
also writes its table and evaluates it. On a CPU, the floor is the time that the model's matrix products alone would
take at the best rate that the machine reaches.
"""

import io
import os
import sys
from functools import cache, partial

import numpy as np
import pandas as pd
import timm
import torch
import torchvision
import transformers
from huggingface_hub import snapshot_download
from measure import WORK, alternating, prepare, timed
from PIL import Image
from torchvision import transforms

import evalreport

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WEIGHTS = WORK / "resnet50.pt"
TABLE = WORK / "scored.parquet"
REPEATS = 3
DIFFERENT_PICTURES = 499  # drawing one takes far longer than scoring it

TEXT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WORDS = (
    "the a this film plot story cast ending music is was and but not very quite rather never good bad dull warm funny "
    "slow clever flat moving tired fresh , ."
)
# The median number of words, the spread of its logarithm, and how many texts. Batching gains most on short ones.
# Of the reviews, a tenth have under 13 words and a tenth over 125.
TEXT_SETS = {"sentences": (20, 0.5, 400), "reviews": (40, 0.9, 200), "paragraphs": (120, 0.5, 80)}
MATRIX_SIDE = 2048  # large enough for the best rate


@cache
def jpeg(seed):
    """ImageNet's usual size, with detail at several scales so that decoding takes as long as a photograph's."""
    rng = np.random.default_rng(seed)
    layers = []
    for side in (3, 12, 150):
        noise = Image.fromarray(rng.integers(256, size=(side, side, 3), dtype=np.uint8))
        layers.append(noise.resize((500, 375), Image.Resampling.BICUBIC))
    pixels = np.average(layers, axis=0, weights=(5, 3, 2)).astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "jpeg", quality=90)
    return file.getvalue()


def jpegs(count):
    folder = WORK / f"jpegs-{count}"
    if folder.exists():
        return folder
    for number in range(count):
        class_folder = folder / str(number % 10)
        class_folder.mkdir(parents=True, exist_ok=True)
        (class_folder / f"{number:06d}.jpg").write_bytes(jpeg(number % DIFFERENT_PICTURES))
    return folder


def texts_file(median_words, spread, count):
    """Log-normal lengths, in no order."""
    rng = np.random.default_rng(0)
    lengths = rng.lognormal(np.log(median_words), spread, count).clip(2, 500).astype(int)
    texts = [" ".join(rng.choice(WORDS.split(), length)) for length in lengths]
    path = WORK / "reviews.csv"
    pd.DataFrame({"text": texts, "label": rng.integers(2, size=count)}).to_csv(path, index=False)
    return path


def usual_loop(folder):
    model = torchvision.models.resnet50()
    model.load_state_dict(torch.load(WEIGHTS))
    model.eval().to(DEVICE)
    normalise = transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    steps = transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor(), normalise])
    images = torchvision.datasets.ImageFolder(folder, steps)
    loader = torch.utils.data.DataLoader(images, batch_size=64, num_workers=os.cpu_count(), pin_memory=DEVICE == "cuda")
    with torch.no_grad():
        probabilities = [model(batch.to(DEVICE)).softmax(dim=1).cpu() for batch, _ in loader]
    return torch.cat(probabilities).argmax(dim=1).tolist()


def usual_pipeline(folder, path):
    pipeline = transformers.pipeline("text-classification", folder)
    answers = pipeline(pd.read_csv(path)["text"].tolist())
    return [pipeline.model.config.label2id[answer["label"]] for answer in answers]


def best_product_rate():
    """Floating-point operations a second, in float32 on all the cores."""
    matrix = torch.rand(MATRIX_SIDE, MATRIX_SIDE)
    forms = [matrix, matrix.to_mkldnn()]  # for torch's usual library, and for oneDNN
    seconds = min(timed(partial(torch.nn.functional.linear, form, matrix)) for form in forms * 5)
    return 2 * MATRIX_SIDE**3 / seconds


def product_operations(pipeline, path):
    """Of DistilBERT's linear layers. In the last, every token but the first needs only its key and its value."""
    config = pipeline.model.config
    weights_in_a_layer = 4 * config.dim**2 + 2 * config.dim * config.hidden_dim
    weights_for_a_token = (config.n_layers - 1) * weights_in_a_layer + 2 * config.dim**2
    tokens = pipeline.tokenizer(pd.read_csv(path)["text"].tolist())["input_ids"]
    return 2 * weights_for_a_token * sum(map(len, tokens))


def report(name, score, usual, target, floor=""):
    """Prints a row of the table in docs/performance.md."""
    answers = []
    ours, theirs = alternating(score, lambda: answers.append(usual()), REPEATS)
    same = np.mean(pd.read_parquet(TABLE)["y_predict"] == answers[-1])
    cells = [name, f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}x", f"{target}x", floor, f"{same:.1%}"]
    print(f"| {' | '.join(cells)} |", flush=True)


def images(count):
    count = count or {"cuda": 50_000, "cpu": 192}[DEVICE]
    folder = jpegs(count)
    if not WEIGHTS.exists():
        torch.save(timm.create_model("resnet50.a1_in1k", pretrained=True).state_dict(), WEIGHTS)
    targets = {"cuda": {False: 2, True: 3}, "cpu": {False: 1.2}}[DEVICE]
    for half, target in targets.items():
        options = {"arch": "torchvision:resnet50", "preprocess": "crop:224", "half": half, "predictions": TABLE}
        name = f"`score{' --half' * half}`, ResNet-50, {count:,} JPEGs, {DEVICE}: the DataLoader loop"
        report(name, partial(evalreport.score, WEIGHTS, folder, **options), partial(usual_loop, folder), target)


def texts(count):
    transformers.logging.disable_progress_bar()
    folder = snapshot_download(TEXT_MODEL, allow_patterns=["*.json", "model.safetensors", "vocab.txt"])
    pipeline = transformers.pipeline("text-classification", folder)  # so that neither side pays for the imports
    rate = best_product_rate()
    for kind, (median_words, spread, usual_count) in TEXT_SETS.items():
        path = texts_file(median_words, spread, count or usual_count)
        name = f"`score --text`, DistilBERT, {count or usual_count:,} {kind}, {DEVICE}: the transformers pipeline"
        floor = ""
        if DEVICE == "cpu":
            floor = f"{product_operations(pipeline, path) / rate:.1f} s at {rate / 1e9:.0f} GFLOP/s"
        score = partial(evalreport.score, folder, path, text="text", predictions=TABLE)
        report(name, score, partial(usual_pipeline, folder, path), 2, floor)


def main(arguments):
    prepare()
    print("| input: the other side | ours | theirs | ratio | target | floor | same top class |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    benchmarks = [benchmark for benchmark in (images, texts) if benchmark.__name__ in arguments]
    count = next((int(argument) for argument in arguments if argument.isdecimal()), None)
    for benchmark in benchmarks or (images, texts):
        benchmark(count)


if __name__ == "__main__":
    main(sys.argv[1:])

"""Every form of saved model gives the probabilities of the model called directly."""

import argparse
import hashlib
import io
import pickle
import re
import sys
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import timm
import torch
import torchvision
from helpers import command, write
from networks import direct, method, prefixed, same, small
from pytest import approx
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression
from torch import nn

import evalreport
from evalreport import InputError
from evalreport.scoring.models.graphs import load_exported

SOURCE = """
from torch import nn

class Net(nn.Module):
    def __init__(self, num_classes):
        super().__init__()
        self.conv, self.head = nn.Conv2d(3, 4, 8, 8), nn.Linear(196, num_classes)

    def forward(self, images):
        return self.head(self.conv(images).view(len(images), -1))
"""


def own_network():
    namespace = {}
    exec(SOURCE, namespace)
    return namespace["Net"](3)


@pytest.fixture(scope="module")
def resnet():
    torch.manual_seed(0)
    return torchvision.models.resnet18(num_classes=3)


CHECKPOINTS = {
    "state dict": lambda model: model.state_dict(),
    "data parallel, compiled": lambda model: prefixed("module._orig_mod.", model),
    "training": lambda model: {
        "epoch": 3,
        "model_state_dict": model.state_dict(),
        "optimizer": torch.optim.Adam(model.parameters()).state_dict(),
        "args": argparse.Namespace(out=Path("runs")),
        "best": np.float64(0.9),
        "losses": np.ones(3),
    },
}


@pytest.mark.parametrize("form", CHECKPOINTS)
def test_weights_for_torchvision(tmp_path, photos, scored, resnet, form):
    torch.save(CHECKPOINTS[form](resnet), tmp_path / "m.pt")
    result, probabilities = scored(tmp_path / "m.pt", arch="torchvision:resnet18")
    assert same(probabilities, direct(resnet, photos))
    assert result.classes == ("0bird", "1cat", "2dog")
    assert result.model.sha256 == hashlib.sha256((tmp_path / "m.pt").read_bytes()).hexdigest()


def test_safetensors_for_timm(tmp_path, photos, scored):
    model = timm.create_model("resnet10t", num_classes=3)
    save_file(model.state_dict(), tmp_path / "m.safetensors")
    assert same(scored(tmp_path / "m.safetensors", arch="timm:resnet10t")[1], direct(model, photos))


def test_a_network_of_ones_own(tmp_path, photos, scored):
    torch.save((model := own_network()).state_dict(), tmp_path / "m.pt")
    assert same(scored(tmp_path / "m.pt", arch=f"{write(tmp_path / 'net.py', SOURCE)}:Net")[1], direct(model, photos))


def test_a_whole_module_of_torch_layers_needs_no_trust(tmp_path, photos, scored):
    torch.save(model := small().train(), tmp_path / "m.pt")
    assert same(scored(tmp_path / "m.pt")[1], direct(model, photos))


def exported(model, path, **settings):
    torch.export.save(torch.export.export(model, (torch.rand(4, 3, 56, 56),), **settings), path)


UNTRUSTED = {
    "scripted": lambda model, path: torch.jit._script.script(model.train()).save(path),
    "traced": lambda model, path: torch.jit._trace.trace(model.eval(), torch.rand(1, 3, 56, 56)).save(path),
    "frozen": lambda model, path: torch.jit._freeze.freeze(torch.jit._script.script(model.eval())).save(path),
    "exported with a fixed batch": lambda model, path: exported(model.eval(), path),
    "exported with any batch": lambda model, path: exported(
        model.eval(), path, dynamic_shapes=({0: torch.export.Dim.DYNAMIC},)
    ),
}


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("form", UNTRUSTED)
def test_graphs_need_trust(tmp_path, photos, scored, form):
    path = tmp_path / ("m.pt2" if "exported" in form else "m.pt")
    UNTRUSTED[form](model := small(), path)
    with pytest.raises(InputError, match="--trust-model"):
        scored(path)
    assert same(scored(path, trust_model=True)[1], direct(model, photos))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_frozen_graph_is_told_to_do_without_half(tmp_path, scored):
    UNTRUSTED["frozen"](small(), tmp_path / "m.pt")
    with pytest.raises(InputError, match="Run it without --half"):
        scored(tmp_path / "m.pt", trust_model=True, half=True)


def test_a_whole_library_model_needs_trust(tmp_path, photos, scored, resnet):
    torch.save(resnet, tmp_path / "m.pt")
    with pytest.raises(InputError, match=r"(?s)torchvision.*--trust-model"):
        scored(tmp_path / "m.pt")
    assert same(scored(tmp_path / "m.pt", trust_model=True)[1], direct(resnet, photos))


def test_a_graph_exported_in_training_mode_is_refused(tmp_path, scored):
    exported(small().train(), tmp_path / "m.pt2")
    with pytest.raises(InputError, match="training mode"):
        scored(tmp_path / "m.pt2", trust_model=True)


@pytest.mark.parametrize("zipped", [True, False])
def test_loading_runs_no_code(tmp_path, photos, zipped):
    class Harmless:
        def __reduce__(self):
            return open, (str(tmp_path / "created"), "w")

    torch.save(
        {"state_dict": small().state_dict(), "extra": Harmless()},
        tmp_path / "m.pt",
        _use_new_zipfile_serialization=zipped,
    )
    with pytest.raises(InputError, match="--trust-model"):
        evalreport.score(tmp_path / "m.pt", photos)
    assert not (tmp_path / "created").exists()


def test_a_mismatch_is_never_a_partial_load(tmp_path, scored, resnet):
    torch.save(resnet.state_dict(), tmp_path / "m.pt")
    with pytest.raises(InputError, match=r"(?s)does not fit.*missing.*--arch torchvision:resnet18"):
        scored(tmp_path / "m.pt", arch="torchvision:resnet34")


def test_without_arch_the_error_gives_the_command_or_a_start(tmp_path, scored, resnet):
    torch.save(weights := resnet.state_dict(), tmp_path / "m.pt")
    with pytest.raises(
        InputError, match=r"evalreport score \S*m.pt DATA --arch torchvision:resnet18 --preprocess pretrained$"
    ):
        scored(tmp_path / "m.pt")
    head = nn.Sequential(nn.Linear(512, 64), nn.ReLU(), nn.Linear(64, 3))
    torch.save(
        {key: value for key, value in weights.items() if "fc" not in key} | prefixed("fc.", head), tmp_path / "m.pt"
    )
    with pytest.raises(
        InputError,
        match=r"(?s)models.resnet18\(\).*model.fc = .*Linear\(512, 64\), \.\.\., .*Linear\(64, num_classes\)",
    ):
        scored(tmp_path / "m.pt")


@pytest.mark.parametrize(
    ("last", "kind"), [((), "logits"), ((nn.Softmax(1),), "probabilities"), ((nn.LogSoftmax(1),), "log-probabilities")]
)
def test_softmax_is_applied_once(tmp_path, photos, scored, last, kind):
    torch.save(small(*last), tmp_path / "m.pt")
    result, probabilities = scored(tmp_path / "m.pt")
    assert same(probabilities, direct(small(), photos))
    assert f"output-{kind}" in [note.code for note in result.model.notes]


@pytest.mark.parametrize("last", [(), (nn.Sigmoid(), nn.Flatten(0))])
def test_a_single_output_even_where_its_logits_look_like_probabilities(tmp_path, last):
    linear = nn.Linear(1, 1)
    nn.init.ones_(linear.weight), nn.init.zeros_(linear.bias)
    torch.save(nn.Sequential(linear, *last), tmp_path / "m.pt")
    data = write(tmp_path / "d.csv", {"x": [0.1, 0.9, 0.5], "sick": [0, 1, 1]})
    evalreport.score(tmp_path / "m.pt", data, truth="sick", predictions=tmp_path / "p.csv")
    assert pd.read_csv(tmp_path / "p.csv")["1"].to_numpy() == approx(1 / (1 + np.exp([-0.1, -0.9, -0.5])))


def test_half_precision(tmp_path, photos, scored):
    torch.save(small(), tmp_path / "m.pt")
    assert scored(tmp_path / "m.pt", half=True, device="cpu")[1] == approx(
        direct(small(), photos).softmax(dim=1).numpy(), abs=0.02
    )


def test_the_command_writes_a_table_that_gives_the_same_numbers(tmp_path, photos):
    torch.save({"model": small(), "class_to_idx": {"dog": 0, "cat": 1, "bird": 2}}, tmp_path / "m.pt")
    command(
        "score",
        "m.pt",
        photos,
        "--preprocess",
        "stretch:56",
        "--predictions",
        "p.xlsx",
        "-o",
        "r.json",
        "-o",
        "r.pdf",
        cwd=tmp_path,
    )
    assert list(pd.read_excel(tmp_path / "p.xlsx", engine="openpyxl")) == [
        "IMAGE",
        "y_real",
        "y_predict",
        "0dog",
        "1cat",
        "2bird",
    ]
    assert evalreport.load(tmp_path / "r.json").metrics == evalreport.evaluate_file(tmp_path / "p.xlsx").metrics


class Shifted(nn.Module):
    """Its graph names a device."""

    def __init__(self):
        super().__init__()
        self.inner = small()

    def forward(self, images):
        return self.inner(images) + torch.arange(3.0, device=images.device)


def test_an_exported_program_moves_to_the_device(tmp_path):
    exported(Shifted().eval(), tmp_path / "m.pt2")
    program = load_exported(tmp_path / "m.pt2", torch.device("meta"))
    assert program.module()(torch.empty(4, 3, 56, 56, device="meta")).device.type == "meta"


def test_a_program_exported_on_a_gpu_runs_without_one(tmp_path, photos, scored):
    exported(model := Shifted().eval(), tmp_path / "cpu.pt2")
    on_cpu, on_gpu = b'{"type": "cpu", "index": null}', b'{"type": "cuda", "index": 7}'
    with zipfile.ZipFile(tmp_path / "cpu.pt2") as archive, zipfile.ZipFile(tmp_path / "m.pt2", "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, archive.read(name).replace(on_cpu, on_gpu))
    assert on_gpu in (tmp_path / "m.pt2").read_bytes()
    assert same(scored(tmp_path / "m.pt2", trust_model=True, device="cpu")[1], direct(model, photos))


SEVERAL = """
import collections

class Several(Net):
    def forward(self, images):
        features = self.conv(images).flatten(1)
        return {packed}
"""


@pytest.mark.parametrize(
    ("packed", "key"),
    [
        ("features, self.head(features)", "1"),
        ("dict(embedding=features, scores=self.head(features))", "scores"),
        ("collections.namedtuple('Out', 'embedding scores')(features, self.head(features))", "scores"),
    ],
)
def test_several_outputs_need_a_key(tmp_path, photos, scored, saved, packed, key):
    model = own_network()
    file = write(tmp_path / "several.py", SOURCE + SEVERAL.format(packed=packed))
    weights = saved(model.state_dict())
    with pytest.raises(InputError, match=rf"--output-key {key} +a tensor of shape \(2, 3\)"):
        scored(weights, arch=f"{file}:Several")
    result, probabilities = scored(weights, arch=f"{file}:Several", output_key=key)
    assert same(probabilities, direct(model, photos))
    assert f"output “{key}”" in method(result)


@pytest.mark.parametrize("has_init", [True, False])
@pytest.mark.parametrize("reference", ["{package}.nets.main:Net", "{package}/nets/main.py:Net"])
def test_a_network_in_a_package(tmp_path, photos, scored, saved, monkeypatch, reference, has_init):
    package = re.sub(r"\W", "_", tmp_path.name)
    (tmp_path / package / "nets").mkdir(parents=True)
    write(tmp_path / package / "layers.py", SOURCE)
    write(tmp_path / package / "nets" / "base.py", "from ..layers import Net as Base")
    write(
        tmp_path / package / "nets" / "main.py", "from .. import layers\nfrom .base import Base\nclass Net(Base): ..."
    )
    if has_init:
        write(tmp_path / package / "__init__.py", "")
        write(tmp_path / package / "nets" / "__init__.py", "")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    model = own_network()
    assert same(scored(saved(model.state_dict()), arch=reference.format(package=package))[1], direct(model, photos))


def test_relative_imports_in_a_folder_that_shares_a_librarys_name(tmp_path, photos, scored, saved):
    (tmp_path / "json").mkdir()
    write(tmp_path / "json" / "layers.py", SOURCE)
    file = write(tmp_path / "json" / "main.py", "from .layers import Net")
    model = own_network()
    assert same(scored(saved(model.state_dict()), arch=f"{file}:Net")[1], direct(model, photos))


def pickled(model, path):
    path.write_bytes(pickle.dumps(model))


FOREIGN = {
    "m.joblib": (joblib.dump, "a scikit-learn model"),
    "small.joblib": (lambda model, path: joblib.dump(model, path, compress=3), "a joblib or pickle file"),
    "m.pkl.gz": (joblib.dump, "a joblib or pickle file"),
    "m.pkl": (pickled, "a scikit-learn model"),
    "m.pt": (torch.save, "a scikit-learn model"),
}


@pytest.mark.parametrize("trust_model", [False, True])
@pytest.mark.parametrize("name", FOREIGN)
def test_a_scikit_learn_model_is_told_how_to_export(tmp_path, photos, monkeypatch, name, trust_model):
    x, y = np.arange(12.0).reshape(6, 2), ["no", "no", "yes", "no", "yes", "yes"]
    model = LogisticRegression().fit(x, y)
    save, kind = FOREIGN[name]
    save(model, tmp_path / name)
    with pytest.raises(InputError, match=f"{name} is {kind}") as caught:
        evalreport.score(tmp_path / name, photos, trust_model=trust_model)
    assert "--trust-model" not in str(caught.value)

    monkeypatch.chdir(tmp_path)
    advised = re.findall(r"(?m)^    (.*)", str(caught.value))
    exec("\n".join(advised), {"pandas": pd, "model": model, "x": x, "y": y})
    assert evalreport.evaluate_file("predictions.csv").metrics["accuracy"].value == approx(model.score(x, y))


def cut_short():
    torch.save(small().state_dict(), content := io.BytesIO())
    return content.getvalue()[:2000]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("m.onnx", b"\x08\x0a\x12\x07pytorch", r"(?s)an ONNX model.*onnxruntime.*evalreport predictions.csv"),
        ("m.bin", b"\x08\x0a\x12\x07pytorch", "an ONNX model"),
        ("m.pt", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("m.pt", cut_short(), "cut short"),
        ("m.pkl", pickle.dumps(small()), "Save it with torch.save"),
    ],
    ids=["onnx", "renamed onnx", "pointer", "cut short", "pickled module"],
)
def test_other_files_are_called_what_they_are(tmp_path, photos, name, content, said):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=said):
        evalreport.score(tmp_path / name, photos)

"""Which weights and which class order are taken from a checkpoint."""

import argparse
import collections
import json
import runpy

import numpy as np
import pytest
import torch
from helpers import write
from networks import direct, images_of, method, prefixed, same, small
from safetensors.torch import save_file
from sklearn.preprocessing import LabelEncoder
from torch import nn
from torch.optim.swa_utils import AveragedModel

import evalreport
from evalreport import InputError

ORDER = ["dog", "bird", "cat"]  # not the folders' own

LIGHTNING_MODULE = """
import lightning, torch, torchmetrics
from small import small

class Classifier(lightning.LightningModule):
    def __init__(self, class_names, temperature=1.0, weighted=False, shift=(0, 0, 0), runs=None):
        super().__init__()
        self.save_hyperparameters(ignore="weighted")
        self.shift, self.log_file = torch.tensor(shift), runs / "log.txt"
        self.model = small(outputs=len(class_names))
        self.criterion = torch.nn.CrossEntropyLoss(torch.tensor([1.0, 2, 3]) if weighted else None)
        self.train_acc = torchmetrics.Accuracy("multiclass", num_classes=3)
        self.train_acc.persistent(True)

    def forward(self, images):
        return self.model(images) / self.hparams.temperature + self.shift

    def training_step(self, batch):
        loss = self.criterion(self(batch[0]), batch[1])
        self.log("loss", loss, on_epoch=True)
        return loss

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters())
        return [optimizer], [torch.optim.lr_scheduler.MultiStepLR(optimizer, [5])]
"""


@pytest.mark.filterwarnings("ignore")
def test_a_lightning_checkpoint(tmp_path, photos, scored, arch, monkeypatch):
    import lightning

    monkeypatch.syspath_prepend(tmp_path)
    file = write(tmp_path / "lit.py", LIGHTNING_MODULE)
    settings = {"temperature": 2.0, "weighted": True, "shift": np.arange(3, dtype=np.float32), "runs": tmp_path}
    trained = runpy.run_path(str(file))["Classifier"](ORDER, **settings)
    saver = lightning.pytorch.callbacks.ModelCheckpoint(tmp_path, monitor="loss")
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    trainer = lightning.Trainer(accelerator="cpu", max_epochs=1, callbacks=[saver], **quiet)
    cases = torch.utils.data.TensorDataset(images_of(photos), torch.arange(9) % 3)
    trainer.fit(trained, torch.utils.data.DataLoader(cases, 3))

    result, probabilities = scored(saver.best_model_path, arch=arch)
    assert same(probabilities, direct(trained.model, photos))
    assert result.classes == ("0dog", "1bird", "2cat")
    assert "were not used: criterion.weight, train_acc." in method(result)
    assert same(scored(saver.best_model_path, arch=f"{file}:Classifier")[1], direct(trained, photos))


def test_an_averaged_model(photos, scored, saved, arch):
    averaged = AveragedModel(small())
    for seed in (1, 2):
        averaged.update_parameters(small(seed=seed))
    assert same(scored(saved(averaged.state_dict()), arch=arch)[1], direct(averaged, photos))


RIVALS = {
    "state_dict_ema": lambda raw, mean: {"state_dict": raw.state_dict(), "state_dict_ema": mean.state_dict()},
    "teacher": lambda raw, mean: {"model": raw.state_dict(), "teacher": prefixed("module.", mean)},
    "ema": lambda raw, mean: {"model": raw, "ema": mean},
    "state_dict.ema": lambda raw, mean: {"state_dict": prefixed("model.", raw) | prefixed("ema.module.", mean)},
    "shadow": lambda raw, mean: raw.state_dict() | prefixed("shadow.", mean),
    "callbacks.EMA.weights": lambda raw, mean: {
        "state_dict": raw.state_dict(),
        "callbacks": {"EMA": {"weights": mean.state_dict()}},
    },
    "averager": lambda raw, mean: {
        "model": raw.state_dict(),
        "averager": {"decay": 0.99, "shadow_params": [weights.detach() for weights in mean.parameters()]},
    },
    "ema.shadow": lambda raw, mean: {
        "model": raw.state_dict(),
        "ema": {"shadow": {name: weights.detach() for name, weights in mean.named_parameters()}},
    },
}


@pytest.mark.parametrize("key", RIVALS)
def test_rival_weights_need_a_key_and_each_one_offered_works(photos, scored, saved, arch, key):
    raw, mean = small(), small(seed=1)
    file = saved(RIVALS[key](raw, mean))
    with pytest.raises(InputError, match="several sets of weights") as caught:
        scored(file, arch=arch)
    offered = [line.split()[-1] for line in str(caught.value).splitlines()[1:]]
    offered.remove(key)
    result, probabilities = scored(file, arch=arch, state_key=key)
    assert same(probabilities, direct(mean, photos))
    assert f"under “{key}”" in method(result)
    assert same(scored(file, arch=arch, state_key=offered[0])[1], direct(raw, photos))
    with pytest.raises(InputError, match="no weights under --state-key typo"):
        scored(file, arch=arch, state_key="typo")


def test_a_listed_average_that_fits_no_names_is_not_guessed_at(scored, saved, arch):
    unfrozen = [weights.detach() for weights in small(seed=1).parameters()][2:]
    file = saved({"model": small().state_dict(), "ema": {"shadow_params": unfrozen}})
    with pytest.raises(InputError, match="several sets of weights"):
        scored(file, arch=arch)
    with pytest.raises(InputError, match=r"shadow_params\.0"):
        scored(file, arch=arch, state_key="ema")


def test_what_could_not_replace_the_weights_needs_no_key(photos, scored, saved, arch):
    model = small()
    optimizer = torch.optim.Adam(model.parameters())
    model(images_of(photos)).sum().backward()
    optimizer.step()
    checkpoint = {
        "state_dict": model.state_dict(),
        "best_state_dict": model.state_dict(),
        "discriminator": nn.Linear(7, 1).state_dict(),
        "optimizer": optimizer.state_dict(),
        "loss": torch.tensor(0.3),
        "history": torch.rand(5),
    }
    assert same(scored(saved(checkpoint), arch=arch)[1], direct(model, photos))


def test_a_layer_beside_the_network_is_a_mismatch(photos, scored, saved, arch):
    with pytest.raises(InputError, match="1 unexpected: 'temperature'"):
        scored(saved(prefixed("model.", small()) | {"temperature": torch.ones(1)}), arch=arch)
    file = saved({"state_dict": prefixed("backbone.", small()) | prefixed("head.", nn.Linear(3, 3))})
    with pytest.raises(
        InputError, match=r"(?s)2 unexpected: 'head.weight', 'head.bias'.*--state-key state_dict.backbone"
    ):
        scored(file, arch=arch)
    assert same(scored(file, arch=arch, state_key="state_dict.backbone")[1], direct(small(), photos))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"6.weight": torch.ones(3)}, "1 unexpected: '6.weight'"),
        ({"0.bias": None}, "1 missing: '0.bias'"),
        ({"0.bias": torch.ones(5)}, "1 of another shape: '0.bias'"),
    ],
)
def test_a_mismatch_names_its_keys(scored, saved, arch, change, said):
    weights = {key: value for key, value in (small().state_dict() | change).items() if value is not None}
    with pytest.raises(InputError, match=said):
        scored(saved(weights), arch=arch)


def test_what_scripts_store_needs_no_trust(photos, scored, saved, arch):
    checkpoint = {
        "state_dict": small().state_dict(),
        "torch": torch.__version__,
        "history": collections.defaultdict(list, loss=[0.5, np.float32(0.4)]),
        "counts": collections.defaultdict(int, cat=3),
        "recent": collections.deque([1, 2], maxlen=5),
        "names": ["first run", "second run"],
        "seen": sorted(ORDER),
        "records": np.zeros(2, [("epoch", int), ("loss", float)]),
        "random": np.random.RandomState(0).get_state(),
    }
    assert same(scored(saved(checkpoint), arch=arch)[1], direct(small(), photos))


def encoder():
    fitted = LabelEncoder()
    fitted.classes_ = np.array(ORDER)
    return fitted


ORDERS = {
    "array": {"classes": np.array(ORDER)},
    "array of objects": {"classes": np.array(ORDER, object)},
    "array of bytes": {"classes": np.array(ORDER, "S")},
    "NumPy strings": {"class_names": list(np.array(ORDER))},
    "string keys": {"id2label": {"2": "cat", "0": "dog", "1": "bird"}},
    "string places": {"label2id": {"cat": "2", "dog": "0", "bird": "1"}},
    "NumPy places": {"class_to_idx": dict(zip(np.array(ORDER), np.arange(3), strict=True))},
    "arguments": {"args": argparse.Namespace(classes=ORDER, labels=None)},
    "nested": {"meta": {"dataset": {"CLASSES": tuple(ORDER)}}},
    "encoder": {"label_encoder": encoder()},
    "a count beside them": {"classes": 3, "labels": ORDER},
    "other labels beside them": {"labels": ["run", "best"], "idx_to_class": dict(enumerate(ORDER))},
}


@pytest.mark.parametrize("trust_model", [False, True])
@pytest.mark.parametrize("form", ORDERS)
def test_a_perfect_model_is_perfect_in_its_own_class_order(tmp_path, saved, form, trust_model):
    identity = nn.Linear(3, 3, bias=False)
    identity.weight.data = torch.eye(3)
    code = {"hook": print} if trust_model else {}  # so that the real objects are built
    data = write(tmp_path / "d.csv", {"a": [9, 0, 0], "b": [0, 9, 0], "c": [0, 0, 9], "label": ORDER})
    result = evalreport.score(saved({"model": identity, **ORDERS[form], **code}), data, trust_model=trust_model)
    assert (result.classes, result.metrics["accuracy"].value) == (("0dog", "1bird", "2cat"), 1)


def test_folders_called_by_numbers_keep_their_stored_places(scored, saved, tmp_path):
    data = write(tmp_path / "d.csv", {"x": [1.0, 2, 3], "label": [0, 1, 2]})
    for order in ({"class_to_idx": {"2": 0, "0": 1, "1": 2}}, {"id2label": {"0": 2, "1": 0, "2": 1}}):
        model = nn.Linear(1, 3)
        result, probabilities = scored(saved({"model": model, **order}), data)
        assert same(probabilities, model(torch.tensor([[1.0], [2], [3]])))
        assert result.metrics["log_loss"].value == pytest.approx(-np.log(probabilities[[0, 1, 2], [1, 2, 0]]).mean())


def test_an_order_in_a_safetensors_header(tmp_path, scored, arch):
    save_file(small().state_dict(), tmp_path / "m.safetensors", {"classes": json.dumps(ORDER)})
    assert scored(tmp_path / "m.safetensors", arch=arch)[0].classes == ("0dog", "1bird", "2cat")


@pytest.mark.parametrize(
    "order",
    [
        {"classes": set(ORDER)},
        {"classes": "classes.txt"},
        {"id2label": {1: "dog", 2: "bird", 3: "cat"}},
        {"class_names": [[name] for name in ORDER]},
        {"classes": sorted(ORDER), "class_to_idx": {"dog": 0, "bird": 1, "cat": 2}},
        {"vocab": np.array(ORDER)},
        {"lookup": {"cat": 2, "dog": 0, "bird": 1}},
    ],
    ids=["a set", "a file", "from 1", "nested", "two that differ", "an odd key", "an odd mapping"],
)
def test_an_order_that_is_not_understood_never_gives_way_to_the_folders(scored, saved, order):
    file = saved({"model": small(), **order})
    with pytest.raises(InputError, match=rf"(?s)class order.*{next(iter(order))}.*--classes"):
        scored(file)
    assert scored(file, classes=ORDER)[0].classes == ("0dog", "1bird", "2cat")

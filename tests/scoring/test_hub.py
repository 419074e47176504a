"""Models from the hub and their saved folders, beside their own libraries' answers."""

import json
import shutil

import numpy as np
import pytest
import timm
import torch
import transformers
from helpers import write
from networks import direct, method, same, small
from PIL import ExifTags, Image
from pytest import approx
from timm.models._hub import save_for_hf

from evalreport import InputError

RESNET = "timm/resnet18.a1_in1k"
SYNSETS = {"n03000684": 491, "n01440764": 0, "n02102040": 217}  # chain saw, tench, English springer


def timm_steps(model):
    return timm.data.create_transform(**timm.data.resolve_model_data_config(model))


@pytest.fixture(scope="module")
def imagenette(tmp_path_factory, photos):
    root = tmp_path_factory.mktemp("imagenette") / "val"
    for synset, folder in zip(SYNSETS, sorted(photos.iterdir()), strict=True):
        (root / synset).mkdir(parents=True)
        shutil.copy(folder / "0.jpg", root / synset)
    return root


@pytest.fixture(scope="module")
def resnet():
    return timm.create_model(f"hf-hub:{RESNET}", pretrained=True)


def test_timm_from_the_hub(tmp_path, imagenette, scored, resnet):
    files = sorted(imagenette.rglob("*.jpg"))
    table = write(tmp_path / "d.csv", {"path": files, "label": ["tench", "n01440764", "goldfish"]})
    result, probabilities = scored(f"timm:{RESNET}", table, images=imagenette)
    assert (len(result.classes), result.per_class["0tench"].support) == (1000, 2)
    assert same(probabilities, direct(resnet, imagenette, timm_steps(resnet)))


@pytest.mark.parametrize("classes", ["chain saw,tench,english_springer", ",".join(SYNSETS), "491,0,217"])
def test_an_imagenet_model_is_restricted_to_the_classes_at_hand(imagenette, scored, saved, resnet, classes):
    logits = direct(resnet, imagenette, timm_steps(resnet))[:, list(SYNSETS.values())]
    bare = saved(resnet.state_dict()), {"arch": "timm:resnet18", "preprocess": "pretrained"}
    for model, options in [(f"timm:{RESNET}", {}), bare]:
        result, probabilities = scored(model, imagenette, classes=classes, **options)
        assert same(probabilities, logits)
        assert result.classes == ("0chain saw", "1tench", "2English springer")
        assert result.metrics["log_loss"].value == approx(-np.log(probabilities[[0, 1, 2], [1, 2, 0]]).mean())
        assert "among 3 of its 1,000 classes" in method(result)


def test_a_restriction_must_cover_the_cases(imagenette, scored):
    with pytest.raises(InputError, match="--classes leaves out 'n03000684'"):
        scored(f"timm:{RESNET}", imagenette, classes="tench,English springer")
    with pytest.raises(InputError, match="'unicorn' is not the name of one"):
        scored(f"timm:{RESNET}", imagenette, classes="tench,unicorn")


def test_a_revision_on_the_hub(imagenette, scored, resnet):
    result, probabilities = scored(f"hf:{RESNET}@main", imagenette)
    assert same(probabilities, direct(resnet, imagenette, timm_steps(resnet)))
    assert f"hf:{RESNET}@main" in method(result)


def test_a_revision_reaches_every_download(imagenette, scored, monkeypatch):
    revisions = []
    for loader in (
        transformers.AutoConfig,
        transformers.AutoModelForImageClassification,
        transformers.AutoImageProcessor,
    ):

        def spy(name, load=loader.from_pretrained, **settings):
            revisions.append(settings.get("revision"))
            return load(name, **settings)

        monkeypatch.setattr(loader, "from_pretrained", spy)
    scored(f"hf:{RESNET}@main", imagenette)
    assert len(revisions) >= 3 and set(revisions) == {"main"}


def timm_folder(folder, classes, **config):
    model = timm.create_model("test_resnet", num_classes=classes)
    save_for_hf(model, folder, model_config=config, safe_serialization=True)
    return model


def test_timm_label_names_as_a_dict(tmp_path, photos, scored):
    model = timm_folder(tmp_path / "saved", 3, label_names={2: "bird", 0: "dog", 1: "cat"})
    result, probabilities = scored(tmp_path / "saved", preprocess=None)
    assert result.classes == ("0dog", "1cat", "2bird")
    assert same(probabilities, direct(model, photos, timm_steps(model)))


def test_a_timm_model_without_a_head_is_no_classifier(tmp_path, scored, saved):
    model = timm_folder(tmp_path / "saved", 0)
    with pytest.raises(InputError, match="no classifier head"):
        scored(f"timm:{tmp_path / 'saved'}")
    with pytest.raises(InputError, match=r"(?s)missing: 'fc.weight'.*no classifier head"):
        scored(saved(model.state_dict()), arch="timm:test_resnet")


def vit_folder(folder, names):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.ViTConfig(image_size=32, id2label=dict(enumerate(names)), initializer_range=0.5, **sizes)
    transformers.ViTForImageClassification(config).save_pretrained(folder)
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(folder)
    return folder


def piped(folder, photos, names):
    pipeline = transformers.pipeline("image-classification", str(folder), device="cpu")
    answers = pipeline([str(file) for file in sorted(photos.rglob("*.jpg"))])
    by_name = [{entry["label"]: entry["score"] for entry in answer} for answer in answers]
    return approx(np.array([[scores[name] for name in names] for scores in by_name]), abs=1e-5)


def test_a_saved_folder_needs_no_prefix(tmp_path, photos, scored):
    names = ["dog", "bird", "cat"]
    folder = vit_folder(tmp_path / "run@2", names)
    result, probabilities = scored(folder, preprocess=None)
    assert probabilities == piped(folder, photos, names)
    assert (result.classes, result.model.name) == (("0dog", "1bird", "2cat"), "run@2")
    with pytest.raises(InputError, match="Give its folder as the model"):
        scored(folder / "model.safetensors")
    (folder / "preprocessor_config.json").unlink()
    with pytest.raises(InputError, match="--preprocess"):
        scored(folder, preprocess=None)


def test_loading_draws_no_bar_in_a_log_and_leaves_the_callers_bars(tmp_path, scored, capsys):
    vit_folder(tmp_path / "vit", ["bird", "cat", "dog"])
    capsys.readouterr()
    scored(tmp_path / "vit", preprocess=None)
    assert capsys.readouterr().err == ""
    transformers.AutoModelForImageClassification.from_pretrained(tmp_path / "vit")
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "classes"), [("bird", ("0cat", "1bird")), ("LABEL_0", ("0bird", "1cat"))])
def test_a_model_with_one_label(tmp_path, photos, scored, name, classes):
    data = shutil.copytree(photos, tmp_path / "val", ignore=shutil.ignore_patterns("dog"))
    folder = vit_folder(tmp_path / "saved", [name])
    result, probabilities = scored(folder, data)
    assert result.classes == classes
    assert probabilities[:, 1:] == piped(folder, data, [name])


def test_the_problem_type_decides_the_last_step(tmp_path, photos, scored):
    names = ["bird", "cat", "dog"]
    folder = vit_folder(tmp_path / "saved", names)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"problem_type": "multi_label_classification"}))
    assert scored(folder, preprocess=None)[1] == piped(folder, photos, names)
    (folder / "config.json").write_text(json.dumps(config | {"problem_type": "regression"}))
    with pytest.raises(InputError, match="regression model"):
        scored(folder, preprocess=None)


def test_exif_rotation_follows_each_library_and_is_said(tmp_path, photos, scored, saved):
    tagged = shutil.copytree(photos, tmp_path / "val")
    upright = shutil.copytree(photos, tmp_path / "upright" / "val")
    with Image.open(photos / "cat" / "0.jpg") as image:
        exif = image.getexif()
        exif[ExifTags.Base.Orientation] = 6
        image.save(tagged / "cat" / "0.jpg", "PNG", exif=exif)
        image.transpose(Image.Transpose.ROTATE_270).save(upright / "cat" / "0.jpg", "PNG")

    result, probabilities = scored(saved(small()), tagged, preprocess="crop:56")
    assert same(probabilities, direct(small(), tagged))
    assert "EXIF rotation was not applied; 1 image has one." in method(result)
    assert same(scored(saved(small()), tagged, preprocess="crop:56", exif="apply")[1], direct(small(), upright))

    names = ["bird", "cat", "dog"]
    folder = vit_folder(tmp_path / "saved", names)
    result, probabilities = scored(folder, tagged)
    assert probabilities == piped(folder, tagged, names)
    assert "EXIF rotation was applied; 1 image has one." in method(result)
    assert scored(folder, tagged, exif="ignore")[1] == piped(folder, photos, names)

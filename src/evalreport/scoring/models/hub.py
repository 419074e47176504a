"""Published models and their saved folders, which bring their own preprocessing and class names."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from PIL import Image
lazy import timm
lazy import transformers
lazy from timm.data.imagenet_info import infer_imagenet_subset

from evalreport.core.errors import InputError
from evalreport.core.files import Source
from evalreport.scoring.imagenet import imagenet_classes
from evalreport.scoring.libraries import require
from evalreport.scoring.models.first_token import is_library_code, skip_unread_tokens
from evalreport.scoring.models.model import Model, loaded_from, weights_hash
from evalreport.scoring.models.products import multiply_with_onednn
from evalreport.scoring.models.stored_classes import StoredClasses, stored_classes
from evalreport.scoring.preprocess import Custom, timm_preprocess

PREFIXES = ("timm:", "hf:")

# Others may not be: FNet mixes padding into its tokens, and BigBird swaps its own layers to suit a text's length.
_PLAIN_ENCODERS = frozenset(
    {"albert", "bert", "camembert", "deberta-v2", "distilbert", "electra", "roberta", "xlm-roberta"}
)


def from_hub(reference: str, trusted: bool) -> Model:
    """`timm:NAME` or `hf:NAME`, with `@revision` if wanted. NAME may be a folder."""
    library, _, name = reference.partition(":")
    if Path(name).is_dir():
        return from_folder(Path(name), trusted)
    if library == "timm":
        is_repository = "/" in name and ":" not in name
        return _from_timm(f"hf-hub:{name}" if is_repository else name, name, reference)
    repository, _, revision = name.partition("@")
    return _from_transformers(repository, name, reference, revision=revision or None, trust_remote_code=trusted)


def from_folder(folder: Path, trusted: bool) -> Model:
    """What transformers' `save_pretrained` or timm's `save_for_hf` wrote."""
    configuration = folder / "config.json"
    if not configuration.is_file():
        raise InputError(
            f"{folder} is a folder without a config.json, so it is no saved model. MODEL comes first, and then DATA."
        )
    name = Source.printable_name(folder.resolve().name)
    settings = json.loads(configuration.read_bytes())
    if "architecture" in settings and "model_type" not in settings:
        return _from_timm(f"local-dir:{folder}", name, "a timm folder")
    return _from_transformers(str(folder), name, "a save_pretrained folder", trust_remote_code=trusted)


def _from_timm(address: str, name: str, form: str) -> Model:
    require("timm", "torch")
    module = timm.create_model(address, pretrained=True)
    preprocess = timm_preprocess(module)
    return Model(
        module=module,
        name=name,
        sha256=weights_hash(module),
        notes=(loaded_from(form),),
        classes=_timm_classes(module),
        preprocess=preprocess,
        pretrained=preprocess,
        gives_logits=True,
    )


def _timm_classes(module: Any) -> StoredClasses:
    names = module.pretrained_cfg.get("label_names")
    if not names:
        subset = infer_imagenet_subset(module)
        return StoredClasses(*imagenet_classes(subset)) if subset else StoredClasses()
    if isinstance(names, Mapping) and all(str(key).isdecimal() for key in names):
        # timm lets a mapping leave outputs unnamed.
        unnamed = {str(place): f"unnamed {place}" for place in range(module.num_classes)}
        names = unnamed | {str(place): name for place, name in names.items()}
    classes = stored_classes({"id2label": names})
    descriptions = module.pretrained_cfg.get("label_descriptions") or {}
    synonyms = [(descriptions[name], place) for place, name in enumerate(classes.names) if name in descriptions]
    return replace(classes, synonyms=synonyms)


def _from_transformers(address: str, name: str, form: str, **access: Any) -> Model:
    require("transformers", "hf")
    config = transformers.AutoConfig.from_pretrained(address, **access)
    takes_text = _takes_text(config)
    loader: Any = transformers.AutoModelForImageClassification
    if takes_text:
        loader = transformers.AutoModelForSequenceClassification
    with _bar_only_in_a_terminal():
        module, loading = loader.from_pretrained(address, output_loading_info=True, **access)
    if loading["missing_keys"]:  # transformers would fill them with random numbers
        raise InputError(
            f"{name} has no weights for {min(loading['missing_keys'])}, so it is not a trained classifier."
        )

    model = Model(
        module=module,
        name=name,
        sha256=weights_hash(module),
        notes=(loaded_from(form),),
        classes=stored_classes({"id2label": module.config.id2label}),
        gives_logits=True,
        problem_type=config.problem_type,
    )
    if takes_text:
        skip_unread_tokens(module)  # after the hash, since it renames weights
        is_plain_encoder = is_library_code(module) and config.model_type in _PLAIN_ENCODERS
        if is_plain_encoder:
            multiply_with_onednn(module)
        tokenizer = _tokenizer(address, access)
        return replace(model, takes_text=True, tokenizer=tokenizer, is_plain_encoder=is_plain_encoder)
    preprocess = _image_processor(address, access)
    return replace(model, preprocess=preprocess, pretrained=preprocess)


@contextmanager
def _bar_only_in_a_terminal() -> Iterator[None]:
    """transformers draws its bar in a log too, and cron would mail it. This makes it behave like our own."""

    def bar(factory: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return factory(*arguments, **keywords | {"disable": None, "leave": False})

    callers_hook = transformers.logging.set_tqdm_hook(bar)
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(callers_hook)


def _takes_text(config: Any) -> bool:
    for architecture in config.architectures or ():
        if architecture.endswith("ForSequenceClassification"):
            return True
        if "ForImageClassification" in architecture:
            return False
        if architecture.endswith("ForTokenClassification"):  # its head may fit, and would give nonsense
            raise InputError(f"This model is a {architecture}, which labels each word and not the whole text.")
    return type(config) in transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING


def _tokenizer(address: str, access: dict[str, Any]) -> Any:
    """None where a folder was saved without it. transformers may then make one that knows no word."""
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(address, **access)
    except OSError, TypeError, ValueError:
        if _has_file(address, "tokenizer_config.json"):
            raise
        return None
    knows_words = len(tokenizer) > len(set(tokenizer.all_special_ids)) + 1
    return tokenizer if knows_words else None


def _image_processor(address: str, access: dict[str, Any]) -> Custom | None:
    """None where a folder was saved without it."""
    try:
        processor = transformers.AutoImageProcessor.from_pretrained(address, **access)
    except OSError:
        if _has_file(address, "preprocessor_config.json"):
            raise
        return None

    def prepare(image: Image.Image) -> Any:
        return processor(image, return_tensors="pt")["pixel_values"][0]

    return Custom(prepare, f"the model's own {type(processor).__name__}", applies_exif=True)


def _has_file(address: str, file: str) -> bool:
    """A repository on the hub is taken to have it, so that a failed download is reported as one."""
    return not Path(address).is_dir() or Path(address, file).is_file()

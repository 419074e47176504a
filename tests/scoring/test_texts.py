"""Text classifiers give, for each text, what the model gives for that text alone."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from helpers import write
from networks import method, same, small
from pytest import approx

import evalreport
from evalreport import InputError
from evalreport.scoring.models.products import multiply_with_onednn

WORDS = ["good", "bad", "film", "plot", "not", "very"]
SIZES = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
# Each has a position for 12 tokens.
CONFIGS = {
    "bert": {"max_position_embeddings": 12, "pad_token_id": 0, **SIZES},
    "roberta": {"max_position_embeddings": 13, "pad_token_id": 0, **SIZES},
    "xlm-roberta": {"max_position_embeddings": 13, "pad_token_id": 0, **SIZES},
    "electra": {"max_position_embeddings": 12, "pad_token_id": 0, "embedding_size": 4, **SIZES},
    "distilbert": {"max_position_embeddings": 12, "pad_token_id": 0, "hidden_dim": 8, **SIZES},
    "albert": {"max_position_embeddings": 12, "pad_token_id": 0, "embedding_size": 4, **SIZES},
    "camembert": {"max_position_embeddings": 13, "pad_token_id": 0, **SIZES},
    "deberta-v2": {"max_position_embeddings": 12, "pad_token_id": 0, "relative_attention": True, **SIZES},
    "convbert": {"max_position_embeddings": 12, "pad_token_id": 0, "embedding_size": 8, **SIZES},  # sees padding
    "gpt2": {"n_positions": 12, "n_embd": 8, "n_layer": 1, "n_head": 1, "bos_token_id": 2, "eos_token_id": 3},
}


def classifier(folder, family="bert", names=("negative", "positive")):
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    tokenizer = transformers.BertTokenizer(vocab={word: place for place, word in enumerate(vocabulary)})
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(vocabulary), id2label=dict(enumerate(names)), initializer_range=0.5, **CONFIGS[family]
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)

    def logits(*columns, limit=12):
        alone = [
            tokenizer(*texts, truncation=True, max_length=limit, return_tensors="pt")
            for texts in zip(*columns, strict=True)
        ]
        return torch.cat([model(**tokens).logits for tokens in alone])

    return logits


@pytest.fixture
def reviews():
    rng = np.random.default_rng(0)
    lengths = rng.permutation([1, 2, 3, 3, 3, 3, 5, 5, 8, 10, 11, 30])
    texts = [" ".join(rng.choice(WORDS, length)) for length in lengths]
    return pd.DataFrame({"sentence": texts, "label": ["Positive", "negative"] * 6, "site": list("aaabbb") * 2})


@pytest.mark.parametrize("family", CONFIGS)
def test_texts_of_all_lengths(tmp_path, scored, reviews, family):
    logits = classifier(tmp_path / "saved", family)
    result, probabilities = scored(tmp_path / "saved", write(tmp_path / "d.csv", reviews), text="sentence", by="site")
    assert same(probabilities, logits(reviews.sentence))
    assert "2 of 12 texts were truncated to 12 tokens." in method(result)
    assert list(pd.read_parquet(tmp_path / "p.parquet"))[3:] == ["0negative", "1positive", "site"]


def test_a_shorter_limit_and_pairs(tmp_path, scored, reviews):
    logits = classifier(tmp_path / "saved")
    data = write(tmp_path / "d.csv", reviews.assign(reply=reviews.sentence[::-1].tolist()))
    result, probabilities = scored(tmp_path / "saved", data, text="sentence", max_length=6, batch_size=2)
    assert same(probabilities, logits(reviews.sentence, limit=6))
    assert "6 of 12 texts were truncated to 6 tokens." in method(result)
    probabilities = scored(tmp_path / "saved", data, text="sentence,reply")[1]
    assert same(probabilities, logits(reviews.sentence, reviews.sentence[::-1]))


def test_one_label_and_numbers_for_truth(tmp_path, scored, reviews):
    logits = classifier(tmp_path / "saved", names=["toxic"])
    result, probabilities = scored(
        tmp_path / "saved", write(tmp_path / "d.csv", reviews.assign(label=[1, 0] * 6)), text="sentence"
    )
    assert (result.classes, result.positive) == (("0not toxic", "1toxic"), "1toxic")
    assert probabilities[:, 1] == approx(logits(reviews.sentence).sigmoid().flatten().tolist(), abs=1e-6)


def test_a_blank_text_is_named(tmp_path, scored, reviews):
    logits = classifier(tmp_path / "saved")
    reviews.loc[1, "sentence"] = ""
    data = write(tmp_path / "d.csv", reviews)
    with pytest.raises(InputError, match=r"(?s)cell A3 \(column 'sentence'\) is blank.*--skip-incomplete"):
        scored(tmp_path / "saved", data, text="sentence")
    result, probabilities = scored(tmp_path / "saved", data, text="sentence", skip_incomplete=True)
    assert result.input.rows == 11
    assert same(np.delete(probabilities, 1, axis=0), logits(reviews.sentence.drop(1)))


def test_what_is_missing_is_named(tmp_path, reviews, saved):
    classifier(tmp_path / "saved")
    data = write(tmp_path / "d.csv", reviews.assign(stars=range(12)))
    with pytest.raises(InputError, match="--text COL"):
        evalreport.score(tmp_path / "saved", data)
    with pytest.raises(InputError, match="--text needs a Hugging Face text classifier"):
        evalreport.score(saved(small()), data, text="sentence")
    for file in (tmp_path / "saved").glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match="has no tokenizer"):
        evalreport.score(tmp_path / "saved", data, text="sentence")


def test_a_classifier_from_the_hub(tmp_path, scored):
    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    answers = ["Paris is the capital of France.", "Bananas are yellow.", "Its capital is Paris. " * 110]
    table = {"question": "What is the capital of France?", "answer": answers, "label": [1, 0, 1]}
    result, probabilities = scored(f"hf:{name}", write(tmp_path / "d.csv", table), text="question,answer")
    pairs = [{"text": table["question"], "text_pair": answer} for answer in answers]
    expected = transformers.pipeline("text-classification", name, device="cpu")(pairs, truncation=True)
    assert probabilities[:, 1] == approx([answer["score"] for answer in expected], abs=1e-5)
    assert "1 of 3 texts was truncated to 512 tokens." in method(result)


def test_texts_that_look_like_other_cells_stay_texts(tmp_path, scored):
    logits = classifier(tmp_path / "saved")
    texts = ["good", "N/A", "null", "007", 'not "bad",\nvery good', "=good", "Total", "None"]
    data = write(tmp_path / "d.csv", {"text": texts, "label": [0, 1] * 4})
    assert same(scored(tmp_path / "saved", data, text="text")[1], logits(texts))


def test_each_core_runs_batches_of_its_own(tmp_path, scored, reviews, monkeypatch):
    logits = classifier(tmp_path / "saved")
    many = pd.concat([reviews] * 4)
    expected = logits(many.sentence)
    settings = set()
    forward = transformers.BertForSequenceClassification.forward

    def watched(self, **tokens):
        if threading.current_thread() is not threading.main_thread():
            settings.add((torch.get_num_threads(), torch.is_grad_enabled()))
        return forward(self, **tokens)

    monkeypatch.setattr(transformers.BertForSequenceClassification, "forward", watched)
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert same(
            scored(tmp_path / "saved", write(tmp_path / "d.csv", many), text="sentence", batch_size=1)[1], expected
        )
        assert settings == {(1, False)}
        with ThreadPoolExecutor(1) as later:
            assert (torch.get_num_threads(), later.submit(torch.get_num_threads).result()) == (3, 3)
    finally:
        torch.set_num_threads(threads)


@pytest.mark.parametrize("options", [{}, {"where": "site=b"}, {"sets": "site"}])
def test_the_table_of_mistakes_has_the_texts(tmp_path, reviews, options):
    logits = classifier(tmp_path / "saved")
    is_wrong = logits(reviews.sentence).argmax(dim=1).numpy() != (reviews.label == "Positive")
    if "where" in options:
        is_wrong &= reviews.site == "b"
    reviews.loc[3, "label"] = ""
    is_wrong[3] = False
    data = write(tmp_path / "d.csv", reviews.assign(id=range(12)))
    outputs = {"predictions": tmp_path / "p.parquet", "mistakes": tmp_path / "wrong.parquet"}
    evalreport.score(tmp_path / "saved", data, text="sentence", **outputs, **options)
    mistakes = pd.read_parquet(tmp_path / "wrong.parquet")
    assert is_wrong.any()
    assert dict(zip(mistakes.IMAGE.astype(int), mistakes.sentence, strict=True)) == reviews.sentence[is_wrong].to_dict()
    assert "sentence" not in pd.read_parquet(tmp_path / "p.parquet")


@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="no x86 processor")
@pytest.mark.parametrize(("precision", "calls"), [(torch.float32, 2), (torch.bfloat16, 0), (torch.float64, 0)])
def test_float32_products_go_to_onednn(precision, calls):
    torch.manual_seed(0)
    layers = torch.nn.Sequential(torch.nn.Linear(16, 8), torch.nn.Linear(8, 3, bias=False)).to(precision)
    tokens = torch.randn(4, 5, 16, dtype=precision)[:, ::2]
    with torch.no_grad():
        expected = layers(tokens)
        multiply_with_onednn(layers)
        with torch.autograd.profiler.profile() as profile:
            outputs = layers(tokens)
    torch.testing.assert_close(outputs, expected)
    assert [event.name for event in profile.function_events].count("aten::mkldnn_linear") == calls

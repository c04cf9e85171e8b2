import io
import json
import pickle

import numpy as np
import pytest
import safetensors.torch
import sentencepiece
import torch
import transformers
from helpers import LABELS, save_tiny_transformer

import textward
from textward import TextwardError
from textward.models import checkpoint
from textward.models.classifier import GainQuery
from textward.models.pretrained import load_pretrained

FAMILIES = ["bert", "distilbert", "roberta", "albert", "deberta-v2", "bart", "gpt2"]
TEXTS = ["A good film", "an unheard-of, dull and overlong story </s> with a fine cast", "good " * 100, ""]


def pipeline_probabilities(folder, texts):
    pipeline = transformers.pipeline(
        "text-classification", model=str(folder), top_k=None, truncation=True, device="cpu"
    )
    return [[{one["label"]: one["score"] for one in row}[label] for label in LABELS] for row in pipeline(texts)]


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_scores_saves_and_exports_as_transformers_does(family, tmp_path):
    folder = save_tiny_transformer(tmp_path / "model", family)
    model, texts = textward.load(folder, "cpu"), [*TEXTS, "a fine cast </s>"]
    expected = pipeline_probabilities(folder, texts)
    assert np.ptp(expected, axis=0).min() > 1e-3
    np.testing.assert_allclose(model.predict_proba(texts), expected, atol=1e-5)

    checkpoint.save(model, tmp_path / "model.ckpt")
    (folder / "config.json").unlink()
    reloaded = textward.load(tmp_path / "model.ckpt", "cpu")
    textward.export(reloaded, tmp_path / "exported")
    np.testing.assert_allclose(reloaded.predict_proba(texts), expected, atol=1e-5)
    np.testing.assert_allclose(pipeline_probabilities(tmp_path / "exported", texts), expected, atol=1e-5)
    with pytest.raises(TextwardError, match="not an empty folder"):
        textward.export(reloaded, tmp_path / "exported")


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_each_family_gives_gains_for_words_of_many_pieces(family, precision, tmp_path):
    model = textward.load(save_tiny_transformer(tmp_path, family), "cpu")
    query = GainQuery(model.view("an overlong film"), ((0, "one"),), 0, [(1, "overlong"), (1, "good"), (2, "flick")])
    with model.session(precision):
        [gains] = model.gains([query])
    assert gains[0] == 0
    assert (gains[1:] != 0).all()


def test_gains_are_the_slope_towards_a_substitute(tmp_path):
    model = textward.load(save_tiny_transformer(tmp_path), "cpu")
    with model.session():
        [[gain]] = model.gains([GainQuery(model.view("dull film"), (), 0, [(1, "story")])])
    old, new = (np.frombuffer(row, np.int32).item() for row in model.tokenizer.encode_words(["film", "story"]))
    before = model.predict_log_proba(["dull film"])[0]
    model.network.embedding.weight.data[old].lerp_(model.network.embedding.weight.data[new], 0.002)
    change = model.predict_log_proba(["dull film"])[0] - before
    assert gain == pytest.approx((change[1] - change[0]) / 0.002, rel=0.05)


def test_pieces_are_traced_to_their_words(tmp_path):
    tokenizer = pickle.loads(
        pickle.dumps(load_pretrained(str(save_tiny_transformer(tmp_path)), max_length=12).tokenizer)
    )
    view = tokenizer.view("A good, odd film with a fine cast")
    assert view.words == ["A", "good", "odd", "film", "with"]
    assert tokenizer.align(view, ((0, ""), (1, "ok")))[1].tolist() == [-1, 1, 1, -1, 2, 2, 2, 3, 4, 4, 4, -1]
    assert tokenizer.encode(["cut \ud83d"]) == tokenizer.encode(["cut ?"])


@pytest.mark.parametrize("family", ["roberta", "bart"])
def test_saliency_uses_the_tokenizers_own_unknown_token(family, tmp_path, monkeypatch):
    model, seen = textward.load(save_tiny_transformer(tmp_path, family), "cpu"), []
    encode, label = model.tokenizer.encode, model.predict(["good film"])
    monkeypatch.setattr(model.tokenizer, "encode", lambda texts: seen.extend(texts) or encode(texts))
    textward.attack(model, ["good film"], label)
    assert "<unk> film" in seen
    assert not any("[UNK]" in text for text in seen)


def edit_config(folder, file="config.json", **changes):
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | changes))


def assert_scores_as_transformers(folder, texts):
    """Loaded, saved and exported."""
    model, expected = textward.load(folder, "cpu"), pipeline_probabilities(folder, texts)
    checkpoint.save(model, folder / "model.ckpt")
    textward.export(model, folder / "exported")
    for source in (folder, folder / "model.ckpt", folder / "exported"):
        np.testing.assert_allclose(textward.load(source, "cpu").predict_proba(texts), expected, atol=1e-5)
    return model


def test_a_model_that_reads_the_end_of_a_long_text_is_scored_and_attacked_there(tmp_path):
    edit_config(save_tiny_transformer(tmp_path), "tokenizer_config.json", truncation_side="left")
    text = "dull story " * 50 + "good film " * 31
    model = assert_scores_as_transformers(tmp_path, [text, "good film"])
    assert model.view(text).words == ["good", "film"] * 31
    model.network.transformer.classifier.bias.data -= torch.tensor(model.predict_log_proba([text])[0]).float()
    model.network.transformer.classifier.bias.data[0] += 0.01
    for recipe in ("guided", "pwws"):
        [result] = textward.attack(model, [text], [0], recipe, precision="float32")
        assert result.succeeded
        assert all(text.split()[edit.index] == edit.old and edit.index >= 100 for edit in result.edits)


@pytest.mark.parametrize(("family", "pad_id"), [("gpt2", None), ("gpt2", 2), ("llama", 3), ("llama", None)])
def test_a_decoder_is_read_where_transformers_reads_it(family, pad_id, tmp_path):
    edit_config(save_tiny_transformer(tmp_path, family), pad_token_id=pad_id)
    edit_config(tmp_path, "tokenizer_config.json", pad_token="</s>")
    assert_scores_as_transformers(tmp_path, ["good film </s>", "good </s> film", "a dull story with a fine cast", "a"])


def test_deberta_loads_from_a_sentencepiece_model_alone(tmp_path, sample):
    folder = save_tiny_transformer(tmp_path, "deberta-v2", words=[f"word{number}" for number in range(200)])
    for file in [*folder.glob("tokenizer*"), *folder.glob("special_tokens*")]:
        file.unlink()
    pieces = {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    ids = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "user_defined_symbols": ["[MASK]"]}
    trained = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sample.texts), model_writer=trained, vocab_size=200, minloglevel=2, **pieces, **ids
    )
    (folder / "spm.model").write_bytes(trained.getvalue())
    edit_config(folder, pad_token_id=0)
    assert_scores_as_transformers(folder, sample.texts[:4])


def test_quantized_weights_and_unused_tensors_are_refused(tmp_path):
    folder = save_tiny_transformer(tmp_path)
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    scale = {"bert.encoder.layer.0.output.dense.weight_scale": torch.ones(1)}
    safetensors.torch.save_file(weights | scale, folder / "scaled", {"format": "pt"})
    (folder / "scaled").replace(folder / "model.safetensors")
    for labels in (None, ["a", "b", "c"]):
        with pytest.raises(TextwardError, match=r"holds the tensor .*weight_scale"):
            load_pretrained(str(folder), labels)
    edit_config(folder, quantization_config={"quant_method": "fp8"})
    with pytest.raises(TextwardError, match="is quantized"):
        textward.load(folder)


def test_an_adapter_and_another_librarys_file_are_refused_for_what_they_are(tmp_path):
    (tmp_path / "adapter_config.json").write_text('{"peft_type": "LORA", "base_model_name_or_path": "owner/base"}')
    with pytest.raises(TextwardError, match="merge_and_unload"):
        textward.load(tmp_path)
    (tmp_path / "model.joblib").write_bytes(pickle.dumps({}))
    with pytest.raises(TextwardError, match="from_callable"):
        textward.load(tmp_path / "model.joblib")


def test_a_tokenizer_that_runs_only_in_python_is_named(tmp_path):
    folder = save_tiny_transformer(tmp_path, "roberta")
    (folder / "tokenizer.json").unlink()
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "BertweetTokenizer"}')
    (folder / "vocab.txt").write_text("good 5\nfilm 4\n")
    (folder / "bpe.codes").write_text("g o 5\n")
    with pytest.raises(TextwardError, match=r"BertweetTokenizer.*from_callable"):
        textward.load(folder)


def test_a_models_own_code_is_never_run(tmp_path):
    folder = save_tiny_transformer(tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    edit_config(
        folder, auto_map=classes, attn_implementation="owner/kernel", _attn_implementation_internal="owner/kernel"
    )
    assert "owner/kernel" not in str(vars(textward.load(folder).network.transformer.config))
    edit_config(folder, model_type="own")
    with pytest.raises(TextwardError, match="never runs a model's own code"):
        textward.load(folder)
    assert not (tmp_path / "ran").exists()


def test_models_that_would_give_wrong_results_are_refused(tmp_path):
    folder = save_tiny_transformer(tmp_path / "headless")
    transformers.AutoModel.from_pretrained(folder).save_pretrained(folder)
    with pytest.raises(TextwardError, match="not a trained classifier"):
        textward.load(folder)
    edit_config(save_tiny_transformer(tmp_path / "multi"), problem_type="multi_label_classification")
    with pytest.raises(TextwardError, match="multi-label"):
        textward.load(tmp_path / "multi")
    with pytest.raises(TextwardError, match="padded on the right"):
        textward.load(save_tiny_transformer(tmp_path / "left", "xlnet"))
    with pytest.raises(TextwardError, match="Could not load the model 'owner/absent'"):
        textward.load("owner/absent")

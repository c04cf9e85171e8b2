import csv
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from helpers import LABELS, save_tiny_transformer

import textward
from textward import TextwardError
from textward.data.columns import Columns, read_texts
from textward.detectors import Detector
from textward.evaluation.statistics import auc
from textward.models import checkpoint

ODD = ["", "?!", "the", "@me 12", "naïve \ud83d", "word " * 500]


def restore(model, mr):
    return textward.detector("restore", model).fit(mr["validation"].texts, None, mr["train"].texts, mr["train"].labels)


def attacked(model, split, **settings):
    return [r for r in textward.attack(model, split.texts, split.labels, "guided", **settings) if r.succeeded]


@pytest.mark.parametrize("name", sorted(Detector.built_in()))
def test_every_detector_scores_alike_in_any_batch_and_after_saving(name, model, mr, sample, stand_ins, tmp_path):
    settings = {"disp": {"base": stand_ins["masked_lm"], "samples": 100}, "rde": {"samples": 200}}.get(name, {})
    if name == "textshield":
        config = transformers.BartConfig.from_pretrained(save_tiny_transformer(tmp_path / "bart", "bart"))
        transformers.BartForConditionalGeneration(config).save_pretrained(tmp_path / "bart")
        settings = {"base": str(tmp_path / "bart"), "samples": 40}
    texts, state = sample.texts[:12] + ODD, torch.get_rng_state()
    detector = textward.detector(name, model, **settings).fit(sample.texts[:20], None, mr["train"].texts[::8])
    assert torch.equal(state, torch.get_rng_state())
    guard = textward.Guard(model, detector)
    verdicts = guard(texts)
    assert np.isfinite([verdict.suspicion for verdict in verdicts]).all()
    assert [verdict.label for verdict in verdicts] == [LABELS[number] for number in model.predict(texts)]
    guard.save(tmp_path / "guard.ckpt")
    assert textward.Guard(tmp_path / "guard.ckpt")(texts) == verdicts
    assert sample.texts[0][:25].encode() not in (tmp_path / "guard.ckpt").read_bytes()
    if name != "textshield":  # a random translator never stops, so its output's length depends on the batch
        alone = [detector.score([text])[0] for text in texts]
        np.testing.assert_allclose(alone, [verdict.suspicion for verdict in verdicts], rtol=1e-3, atol=1e-3)


def test_disp_learns_to_find_typos(model, stand_ins):
    settings = {"base": stand_ins["masked_lm"], "learning_rate": 0.02}
    texts = ["the film is a good story", "a good story is the film"] * 1000
    detector = textward.detector("disp", model, **settings).fit(["a film"], None, texts)
    clean, misspelt = detector.inspect(["the film is a good story", "the film is a gxood story"])
    assert (clean.suspects, misspelt.suspects) == ([], [4])


@pytest.mark.parametrize("kind", ["white", "black"])
def test_restore_holds_where_confidence_fails_and_names_the_words(kind, model, mr):
    calls = []
    seen = (
        model
        if kind == "white"
        else textward.from_callable(lambda t: calls.extend(t) or model.predict_proba(t), LABELS)
    )
    detector, test = restore(seen, mr), mr["test"].sample(None, 0)
    far = attacked(model, test.take(range(400)), candidates=["wordnet", "typos"], target_score=0.1)
    ours, baseline = (
        auc(d.score(test.texts[400:]), d.score(r.text for r in far)).value
        for d in (detector, textward.detector("msp", model))
    )
    assert ours > max(0.85, baseline + 0.15)
    assert 0.03 < detector.flag(test.texts).mean() < 0.08
    calls.clear()
    named = [(f.suspects[0], r) for f, r in zip(detector.inspect(r.text for r in far), far, strict=True) if f.suspects]
    assert np.mean([index in {edit.index for edit in result.edits} for index, result in named]) > 0.5
    assert len(calls) <= 2 * len(far)


def test_with_no_corpus_the_threshold_is_still_right(model, mr):
    detector = textward.detector("restore", model).fit(mr["validation"].texts)
    assert 0.025 < detector.flag(mr["test"].texts).mean() < 0.085


def test_restore_works_on_sub_words(tmp_path, mr, sample):
    model = textward.load(save_tiny_transformer(tmp_path / "bert"))
    detector = textward.detector("restore", model).fit(sample.texts, None, mr["train"].texts, mr["train"].labels)
    findings = detector.inspect(["a very good film", "a very goood fiml", *ODD])
    assert findings[1].score != findings[0].score
    assert set(findings[1].suspects) <= {2, 3}
    assert (
        textward.detector("rde", model)
        .fit(sample.texts, None, mr["train"].texts[::40], mr["train"].labels[::40])
        .threshold
    )


@pytest.mark.parametrize("recipe", ["standard", "deepwordbug"])
def test_an_adaptive_attack_uses_the_score_and_stays_under_the_threshold(recipe, model, mr):
    detector, split = textward.detector("msp", model, fpr=0.4).fit(mr["validation"].texts), mr["test"].sample(150, 0)
    plain, aware = (
        [r for r in textward.attack(model, split.texts, split.labels, recipe, detector=watching) if r.succeeded]
        for watching in (None, detector)
    )
    assert not detector.flag(r.text for r in aware).any()
    assert all(len(r.edits) <= max(1, r.words // 5) for r in aware)
    assert len(aware) > 2 + (~detector.flag(r.text for r in plain)).sum()  # more than filtering would leave


def test_a_detector_is_tied_to_its_weights(model, sample, tmp_path):
    textward.Guard(model, textward.detector("msp", model).fit(sample.texts)).save(tmp_path / "a.ckpt")
    model.network.head.bias.data += 1
    checkpoint.save(model, tmp_path / "b.ckpt")
    with pytest.raises(TextwardError, match="other weights"):
        textward.Guard(tmp_path / "b.ckpt")


def test_calibrate_then_evaluate_then_predict(cli, checkpoint_path, model, mr):
    Path("in.csv").write_text(
        'Export of today\nid;Review\n007;"=cmd, a fine film"\n8;\n9;a grreat and bautiful moive\n', encoding="utf-16"
    )
    job = ["predict", "input=in.csv"]
    refusal = cli(*job, f"checkpoint={checkpoint_path}", "detector=restore", "output=out.csv", status=1)
    assert "textward calibrate" in refusal
    cli("calibrate", f"checkpoint={checkpoint_path}", "detector=[restore,msp]", "output_dir=a")
    cli(
        "evaluate",
        "checkpoint=a",
        "attack=guided",
        "detector=restore",
        "samples=60",
        "adaptive=restore",
        "output_dir=b",
    )
    record, guard = json.loads(Path("b/results.json").read_text()), textward.Guard("a")
    row = record["detectors"]["restore"]["guided"]
    assert row["threshold"] == guard.detector.threshold
    assert list(row["tpr_at_fpr"]) == ["1%", "5%", "10%"]
    results = textward.read_attacks("b/attacks/guided.jsonl")
    held = [guard([r.text])[0].flagged if r.succeeded else r.survived for r in results]
    assert row["guarded_accuracy"] == pytest.approx(np.mean(held))
    assert (
        record["detection"]["restore"]["adaptive"]["guided"]["success_rate"]
        < record["attacks"]["guided"]["success_rate"]
    )

    cli(*job, "checkpoint=a", "output=out.csv")
    cli(*job, "checkpoint=a", "output=out.jsonl", "detector=none")
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == ["007", "8", "9"]
    assert rows[0]["Review"] == "'=cmd, a fine film"
    expected = guard(["=cmd, a fine film", "a grreat and bautiful moive"])
    assert not rows[1]["prediction"]
    assert [float(row["suspicion"]) for row in rows[::2]] == pytest.approx([verdict.suspicion for verdict in expected])
    first = json.loads(Path("out.jsonl").read_text().splitlines()[0])
    assert first == {
        "id": "007",
        "Review": "=cmd, a fine film",
        "prediction": expected[0].label,
        "probability": pytest.approx(expected[0].probability),
        "flagged": False,
        "reasons": [],
    }
    assert "new file" in cli(*job, "checkpoint=a", "output=in.csv", status=1)
    Path("in.csv").write_text("id,text\n1,fine\n2,too,many\n")
    assert "Line 3" in cli(*job, "checkpoint=a", "output=bad.csv", status=1)
    assert not list(Path().glob("*bad*"))


def test_predict_keeps_numbers_and_json_and_takes_several_text_columns(cli, checkpoint_path, model):
    row = {"title": "Dull", "story": "a slow film", "change": -1e-05, "seen": True, "tags": {"by": ["é", None]}}
    Path("in.jsonl").write_text(json.dumps(row))
    job = ["predict", f"checkpoint={checkpoint_path}", "detector=none"]
    cli(*job, "input=in.jsonl", "text_column=[title,story]", "output=out.csv")
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        [written] = csv.DictReader(file)
    assert {name: json.loads(written[name]) for name in list(row)[2:]} == dict(list(row.items())[2:])
    assert float(written["probability"]) == pytest.approx(model.predict_proba(["Dull: a slow film"]).max())
    Path("in.csv").write_bytes("text\nこの映画は、良い。".encode("shift_jis"))
    assert "name its encoding" in cli(*job, "input=in.csv", "output=other.csv", status=1)


def test_a_model_from_the_hub_is_calibrated_on_a_named_corpus(cli, tmp_path, mr):
    Path("corpus.txt").write_text("\n".join(mr["train"].texts[::20]), encoding="utf-8")
    folder = save_tiny_transformer(tmp_path / "bert")
    assert "only a rough" in cli(
        "calibrate", f"checkpoint={folder}", "data=mr", "corpus=corpus.txt", "samples=100", "output_dir=a"
    )
    assert sum(verdict.flagged for verdict in textward.Guard("a")(mr["validation"].sample(100, 0).texts)) in (4, 5, 6)


@pytest.mark.parametrize("name", ["big.csv", "big.tsv", "big.jsonl", "big.txt"])
def test_a_file_of_a_named_encoding_is_never_held_whole(name, tmp_path):
    line = json.dumps({"text": "a film " * 100}) if name.endswith("jsonl") else "a film " * 100
    last = line.replace("film", "café")
    (tmp_path / name).write_text("text\n" * name.endswith("sv") + f"{line}\n" * 20_000 + last, encoding="cp1252")
    tracemalloc.start()
    for count, (_, text) in enumerate(read_texts(tmp_path / name, Columns(labelled=False), "cp1252")[2], 1):  # noqa: B007
        pass
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 20_001
    assert text.endswith("café")
    assert peak < (tmp_path / name).stat().st_size / 3

"""The defenses that change the loss or the model."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import SMALL, same_weights, save_tiny_transformer, untrained
from torch import nn

import textward
from textward.attacks.recipes.guided import Guided
from textward.defenses.dne import DNE
from textward.defenses.freelb import FreeLB
from textward.defenses.objective import with_gradient
from textward.defenses.online import Online
from textward.defenses.pool import Pool
from textward.defenses.sem import SEM
from textward.defenses.swaps import SwapTable
from textward.models import checkpoint
from textward.models.classifier import GainQuery
from textward.models.network import gradients
from textward.models.tokenizer import pad
from textward.runs.best_checkpoint import BestCheckpoint

TABLE = {"good": ["fine", "nice"], "fine": ["good", "thin"], "film": ["story", "movie"], "dull": ["flat"]}
TEXTS = ["good film and good cast", "a dull story", "fine , dull film of the good old days", "the cast"]
TEXTS += [text + " and" * count for count in range(1, 8) for text in TEXTS]  # so that no word is rare
QUICK = ["trainer.max_epochs=2", "callbacks=none", "evaluate=false", "data.train_size=200"]


@pytest.fixture
def lexicon(tmp_path):
    (tmp_path / "table.json").write_text(json.dumps(TABLE))
    return tmp_path / "table.json"


@pytest.fixture(params=["recurrent", "transformer"])
def fresh(request, tmp_path):
    if request.param == "transformer":
        return textward.load(save_tiny_transformer(tmp_path / "bert"), "cpu")
    model = untrained(TEXTS)
    model.network.eval()
    return model


def batch_of(model, texts=TEXTS[:4]):
    return *pad(model.encode(texts), model.tokenizer.pad_id), torch.arange(len(texts)) % 2


@pytest.mark.parametrize("rate", [0.1, 1])
def test_a_batch_gets_the_swaps_that_the_gradient_ranks_highest(fresh, lexicon, rate):
    defense = Online(lexicon=lexicon)
    model = defense.prepare(fresh, TEXTS)
    (ids, lengths, labels), network = batch_of(model), model.network
    table = defense.objective(model, TEXTS).table
    swapped = table.attack(network, ids, lengths, gradients(network, ids, lengths, labels)[0], rate)
    expected = []
    for text, label in zip(TEXTS[:4], labels.tolist(), strict=True):
        view = model.view(text)
        options = [(index, new) for index, word in enumerate(view.words) for new in TABLE.get(word, ())]
        gains = model.gains([GainQuery(view, (), label, options)])[0] if options else []
        best = dict(option for gain, option in sorted(zip(gains, options, strict=True)) if gain > 0)
        top = [option for _, option in sorted(zip(gains, options, strict=True))[-1:] if best]
        expected.append(view.document.apply(best.items() if rate == 1 else top))
    assert expected != TEXTS[:4]
    assert all(map(torch.equal, swapped, batch_of(model, expected)))


def test_a_swap_that_overflows_the_window_keeps_the_closing_token(tmp_path):
    model = textward.load(save_tiny_transformer(tmp_path / "bert"), "cpu")
    table = SwapTable(model.tokenizer, 100, ["good"], lambda word: ["splendid", "excellent"])
    ids, lengths, _ = batch_of(model, ["good " * 70, "dull"])
    new, new_lengths = table.attack(model.network, ids, lengths, torch.randn(2, 64, 16), 1)
    assert new_lengths.tolist() == [64, 3]
    assert new[0, -1] == ids[0, -1]
    assert not torch.equal(new[0], ids[0])


def test_a_reused_backward_pass_gives_the_ordinary_gradients(fresh):
    (ids, lengths, labels), network = batch_of(fresh), fresh.network

    def loss_at(point):
        return nn.functional.cross_entropy(network.classify(point, ids, lengths), labels)

    found = [
        torch.autograd.grad(3 * loss, list(network.parameters()), allow_unused=True, materialize_grads=True)
        for loss in (loss_at(network.embed(ids)), with_gradient(network, network.embed(ids), loss_at)[0])
    ]
    torch.testing.assert_close(*found)


def test_ascent_raises_the_loss(fresh, lexicon):
    def loss(defense):
        torch.manual_seed(0)
        model = defense.prepare(fresh, TEXTS) if defense.name == "freelb" else smoothed
        return defense.objective(model, TEXTS)(batch_of(model), 1.0)[0].item()

    assert loss(FreeLB(steps=3, radius=0.05)) > loss(FreeLB(steps=1, radius=0.05))
    smoothed = DNE(lexicon=lexicon).prepare(fresh, TEXTS)
    assert loss(DNE(lexicon=lexicon, steps=3)) > 2 * loss(DNE(lexicon=lexicon, steps=0))  # the draw's, and the steps'


def test_dne_steps_as_far_for_every_word_and_adds_the_first_loss_to_the_mean_of_the_rest(lexicon, monkeypatch):
    defense = DNE(lexicon=lexicon, steps=2, step_size=0.5)
    model = defense.prepare(untrained(TEXTS), TEXTS)
    network, (ids, lengths, labels) = model.network.eval(), batch_of(model, TEXTS[:1])
    seen, mixed = [], network.mixed
    monkeypatch.setattr(network, "mixed", lambda ids, weights: seen.append(weights.detach()) or mixed(ids, weights))
    loss = defense.objective(model, TEXTS)((ids, lengths, labels), 1.0)[0]
    for word in (0, 1, 3):  # those with synonyms
        used = seen[0][word] > 0
        step = seen[1][word, used].log() - seen[0][word, used].log()
        assert (step - step.mean()).norm().item() == pytest.approx(0.5, abs=1e-3)
    logits = [network.inner.classify(mixed(ids[0], weights)[None], ids, lengths) for weights in seen]
    first, second, third = (nn.functional.cross_entropy(found, labels).item() for found in logits)
    assert loss.item() == pytest.approx(first + (second + third) / 2)


def test_freelb_keeps_one_dropout_mask_for_a_batch(fresh):
    logits, classify = [], fresh.network.train().classify
    fresh.network.classify = lambda *given: logits.append(classify(*given)) or logits[-1]
    objective = FreeLB(steps=3, radius=1e-7).objective(fresh, TEXTS)
    for _ in range(2):
        objective(batch_of(fresh), 1.0)
    assert [torch.allclose(found, logits[0], atol=1e-5) for found in logits] == [True] * 3 + [False] * 3


def test_sem_joins_only_neighbours_within_the_authors_distance(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTWARD_CACHE", str(tmp_path))
    (tmp_path / "vectors.txt").write_text("good 1 0\nnice 0.8 0.6\nfair 0.7 -0.714\n")
    assert SEM(lexicon=tmp_path / "vectors.txt").codes(TEXTS) == {"nice": "good"}


def test_sem_gives_a_cluster_the_code_of_its_commonest_word(fresh, lexicon, tmp_path):
    defense = SEM(lexicon=lexicon)
    assert defense.codes(TEXTS) == {"fine": "good", "nice": "good", "story": "film", "movie": "film", "flat": "dull"}
    checkpoint.save(defense.prepare(fresh, TEXTS), tmp_path / "model.ckpt")
    model = textward.load(tmp_path / "model.ckpt", "cpu")
    np.testing.assert_allclose(model.predict_proba(["A Nice movie"]), fresh.predict_proba(["A Good film"]), atol=1e-6)
    view, swaps = model.view("nice, flat movie"), ((0, "story"), (1, ""))
    assert model.encode_variants(view, [swaps]) == fresh.encode(["film, film"])
    assert view.visible == 3


def test_dne_knows_two_hops_and_votes_over_one_with_fixed_noise(fresh, lexicon, tmp_path):
    checkpoint.save(DNE(lexicon=lexicon, members=3).prepare(fresh, TEXTS), tmp_path / "model.ckpt")
    model = textward.load(tmp_path / "model.ckpt", "cpu")
    network, (ids, lengths, _) = model.network, batch_of(model, TEXTS[:1])
    number = {word: model.tokenizer.encode_words([word])[0] for word in ("good", "fine", "nice", "thin")}
    number = {word: int(np.frombuffer(row, np.int32)[0]) for word, row in number.items() if len(row) == 4}
    hops = dict(zip(network.neighbours[number["good"]].tolist(), network.hops[number["good"]].tolist(), strict=True))
    assert {word: hops[n] for word, n in number.items()} == {word: 1 + (word == "thin") for word in number}

    members = []
    for weights in network._weights(ids[0]):
        assert torch.equal(weights > 0, network.hops[ids[0]] == 1)
        embedded = (network.embedding(network.neighbours[ids[0]]) * weights[:, :, None]).sum(1)
        members.append(network.inner.classify(embedded[None], ids, lengths).softmax(1)[0].detach().numpy())
    votes = np.array([abs(first - second) ** 3 for first, second in members]) + 1e-12
    np.testing.assert_allclose(model.predict_proba(TEXTS)[0], votes @ members / votes.sum(), atol=1e-4)
    assert model.features(model.encode(TEXTS))[0].shape[0] == len(TEXTS)


def test_a_fresh_pool_follows_the_clean_epoch(model, mr):
    train = mr["train"].sample(100, 0)
    pool = Pool(Guided(), 0.2, fresh_from=1)
    clean, first, second = (pool.for_epoch(model, epoch, train, 0) for epoch in range(3))
    assert len(clean) == len(first) == 20
    assert set(clean.texts) <= set(train.texts)
    assert (model.predict(first.texts) != first.labels).all()
    assert first != second


@pytest.mark.parametrize(
    ("defense", "kind"),
    list(itertools.product(["sem", "dne", "freelb", "online", "a2t"], ["recurrent", "transformer"])),
)
def test_each_trains_resumes_and_reloads(defense, kind, cli, small_data, lexicon, tmp_path, monkeypatch):
    options = [f"model.{name}={value}" for name, value in SMALL.items()]
    if kind == "transformer":
        options = ["model=bert", f"model.name={save_tiny_transformer(tmp_path / 'bert')}"]
    own = {"a2t": ["defense.attack=guided"], "freelb": []}.get(defense, [f"defense.lexicon={lexicon}"])
    command = ["train", f"defense={defense}", *own, *options, *QUICK, *["defense.members=2"] * (defense == "dne")]
    cli(*command, "output_dir=whole")
    with monkeypatch.context() as patch:
        save = BestCheckpoint.on_train_epoch_end
        patch.setattr(
            BestCheckpoint, "on_train_epoch_end", lambda *given: save(*given) or exec("raise KeyboardInterrupt")
        )
        cli(*command, "output_dir=resumed", status=130)
    cli(*command, "output_dir=resumed")
    last = [checkpoint.load(tmp_path / "work" / name / "last.ckpt") for name in ("whole", "resumed")]
    assert same_weights(*last)
    printed = cli("attack", "checkpoint=whole", "attack=guided", "samples=4")
    assert ("noise is fixed" in " ".join(printed.split())) == (defense == "dne")


def test_online_holds_where_a_plain_model_does_not(cli):
    small = ["model.hidden_size=16", "model.embedding_size=16", "model.layers=1", "model.learning_rate=0.01"]
    options = ["callbacks=none", "detector=none", "control=false", "attack=pwws", "samples=150", "trainer.max_epochs=2"]
    cli("train", "defense=online", *small, *options, "output_dir=a")
    record = json.loads(Path("a/results.json").read_text())
    held, plain = (part["worst_case"]["accuracy_under_attack"] for part in (record, record["victim"]))
    assert held > plain + 0.25
    assert record["clean_accuracy"] > 0.7
    rows = record["training"]["history"]
    assert record["training"]["kept"]["val/robust_accuracy"] == max(row["val/robust_accuracy"] for row in rows)
    assert record["config"]["model"]["pooling"] == "sum"


def test_a2t_never_keeps_an_undefended_checkpoint(cli, small_data):
    options = ["train", "defense=a2t", "defense.attack=guided", *(f"model.{k}={v}" for k, v in SMALL.items()), *QUICK]
    assert "only its clean epochs" in cli(*options, "trainer.max_epochs=1", status=1)
    cli(*options, "model.learning_rate=1e-12", "output_dir=a")  # so that no epoch beats the first
    assert json.loads(Path("a/results.json").read_text())["training"]["kept"]["epoch"] == 1

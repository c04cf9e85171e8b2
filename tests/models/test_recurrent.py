import numpy as np
import pytest
import torch
from helpers import untrained
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import textward
from textward.models.classifier import GainQuery
from textward.models.recurrent import RecurrentNetwork
from textward.models.tokenizer import pad
from textward.models.vocabulary import Vocabulary

TEXTS = ["a fine film", "dull", "a long and rather dull film, with a fine cast!", "", "fine <br /> cast"]


@pytest.mark.parametrize("bidirectional", [False, True])
def test_the_network_equals_a_packed_lstm(bidirectional):
    model = untrained(TEXTS, bidirectional=bidirectional)
    network = model.network.eval()
    reference = nn.LSTM(8, 8, 2, bidirectional=bidirectional, batch_first=True)
    reference.load_state_dict(
        {
            name.replace("l0", f"l{layer}{suffix}"): weight
            for suffix, layers in (("", network.forwards), ("_reverse", network.backwards))
            for layer, lstm in enumerate(layers)
            for name, weight in lstm.state_dict().items()
        }
    )
    ids, lengths = pad(model.encode(TEXTS), 0)
    packed = nn.utils.rnn.pack_padded_sequence(network.embedding(ids), lengths, batch_first=True, enforce_sorted=False)
    states, _ = nn.utils.rnn.pad_packed_sequence(reference(packed)[0], batch_first=True, padding_value=-9)
    torch.testing.assert_close(network(ids, lengths), network.head(states.amax(1)), atol=1e-6, rtol=0)


def test_a_prediction_does_not_depend_on_its_batch(model, sample):
    texts = [*sample.texts, "", "word " * 900]
    alone = np.concatenate([model.predict_proba([text]) for text in texts])
    np.testing.assert_allclose(model.predict_proba(texts), alone, atol=2e-6)
    assert alone.dtype == np.float32
    assert model.predict_proba([]).shape == (0, 2)


@given(
    st.lists(st.sampled_from(["Fine", "film,", "<br />", "it's", "10/10", "odd", "!", "@me"]), max_size=14),
    st.randoms(),
)
def test_spliced_ids_equal_retokenised_ids(pieces, rng):
    model = untrained(TEXTS, max_length=6)
    view = model.view(" ".join(pieces))
    replacements = ["dull", "CAST", "", "fi ne", "[UNK]"]
    swaps = tuple((i, rng.choice(replacements)) for i in range(len(view.document.words)) if rng.random() < 0.4)
    assert model.encode_variants(view, [swaps]) == model.encode([view.document.apply(swaps)])


def test_gains_are_the_slope_towards_each_substitute():
    model = untrained(TEXTS)
    view, swaps, options = model.view(TEXTS[2]), ((0, "a a"),), [(4, "fine"), (8, "dull"), (1, "unheard")]
    ids, lengths = pad(model.encode_variants(view, [swaps]), 0)
    with model.session():
        [gains] = model.gains([GainQuery(view, swaps, 1, options)])
    network = model.network.double().eval()
    for gain, (index, word) in zip(gains, options, strict=True):
        here = network.embedding(ids).detach()
        moved = here.clone()
        moved[0, index + 1] += 0.01 * (network.embedding.weight[model.tokenizer.ids.get(word, 1)] - here[0, index + 1])
        change = (network.classify(moved, ids, lengths) - network.classify(here, ids, lengths))[0].detach()
        assert gain == pytest.approx(float(change[0] - change[1]) / 0.01, rel=0.1, abs=1e-5)
    assert abs(gains).max() > 1e-4


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_gradient_queries_suit_cudnn_and_leave_no_trace(precision):
    model = untrained(TEXTS)
    model.network.train().head.eval()
    before, random_state, seen = ([part.training for part in model.network.modules()], torch.get_rng_state(), [])
    for part in model.network.modules():
        if isinstance(part, nn.LSTM | nn.Dropout):
            part.register_forward_pre_hook(
                lambda part, _: seen.append((type(part), part.training, getattr(part, "dropout", 0)))
            )
    with torch.inference_mode(), model.session(precision):
        model.gains([GainQuery(model.view(TEXTS[0]), (), 0, [(1, "dull")])])
    assert set(seen) == {(nn.LSTM, True, 0), (nn.Dropout, False, 0)}
    assert [part.training for part in model.network.modules()] == before
    assert torch.equal(torch.get_rng_state(), random_state)
    assert all(p.grad is None and p.dtype == torch.float32 for p in model.network.parameters())


def test_the_vocabulary_holds_no_addresses_or_long_numbers():
    text = "write to ann@mail.example or @ann on https://a.example/x, call 5550123456, 10/10 or 9"
    assert Vocabulary.build([text], 100, 1, 50).words == ["9", "call", "on", "or", "to", "write"]


@pytest.mark.parametrize(
    ("bidirectional", "pooling", "most"), [(True, "max", 0.85), (True, "sum", 0.85), (False, "max", 0.6)]
)
def test_variants_of_one_text_share_work_and_keep_their_scores(bidirectional, pooling, most):
    model = untrained(TEXTS, bidirectional=bidirectional, pooling=pooling, max_length=400)
    network, view, read = model.network.eval(), model.view(" ".join(TEXTS * 6)), []
    variants = [((index, new),) for index in range(52, 56) for new in ("dull", "", "fine cast")]
    ids, lengths = pad(model.encode_variants(view, [(), *variants]), 0)
    for lstm in (*network.forwards, *network.backwards):
        lstm.register_forward_pre_hook(lambda _, given: read.append(given[0][:, :, 0].numel()))
    unshared, whole = network.classify(network.embed(ids), ids, lengths), sum(read)
    torch.testing.assert_close(network(ids, lengths), unshared, atol=1e-6, rtol=0)
    assert sum(read) - whole < most * whole
    copies = ids[:1, :96].expand(8, -1), torch.full([8], 96)
    torch.testing.assert_close(network(*copies), network(*(part[:1] for part in copies)).expand(8, -1))


def test_last_state_pooling_reads_the_final_state_of_each_direction():
    network = RecurrentNetwork(20, 2, 4, 3, 1, True, 0, "last")
    ids = torch.tensor([[5, 6, 7, 0, 0], [8, 9, 10, 11, 12]])
    for row, logits in zip([ids[0, :3], ids[1]], network(ids, torch.tensor([3, 5])), strict=True):
        embedded = network.embed(row)
        _, (forwards, _) = network.forwards[0](embedded)
        _, (backwards, _) = network.backwards[0](embedded.flip(0))
        torch.testing.assert_close(logits, network.head(torch.cat([forwards[0], backwards[0]])))


def test_batches_on_several_threads_give_the_results_of_one(model, mr):
    few = mr["test"].sample(20, 0)

    def results():
        attacked = textward.attack(model, few.texts, few.labels, "guided", precision="float32")
        return model.predict_proba(mr["test"].texts), [result.text for result in attacked]

    scores, texts = results()
    torch.set_num_threads(2)
    try:
        threaded_scores, threaded_texts = results()
    finally:
        torch.set_num_threads(1)
    np.testing.assert_allclose(threaded_scores, scores, atol=1e-5)
    assert threaded_texts == texts

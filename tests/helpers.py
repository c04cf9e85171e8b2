"""Small models and data that the tests share."""

import socket
import string

import numpy as np
import tokenizers
import torch
import transformers
from lightning import Trainer

import textward
from textward.attacks import run_attack
from textward.evaluation.protocol import Audit, Evaluation
from textward.models.neural import NeuralClassifier
from textward.models.recurrent import RecurrentNetwork
from textward.models.vocabulary import Vocabulary
from textward.text.scanner import fold, tokens

LABELS = ["negative", "positive"]
SMALL = {"embedding_size": 16, "hidden_size": 16, "layers": 1, "dropout": 0.3, "learning_rate": 0.02}


def bag_of_words(weights, bias=0.0, calls=None):
    """A black box whose log-odds for `positive` are a sum of word weights, so that tests can work them out."""

    def predict(texts):
        if calls is not None:
            calls.extend(texts)
        odds = np.array([bias + sum(weights.get(fold(token), 0) for token in tokens(text)) for text in texts])
        return np.stack([1 / (1 + np.exp(odds)), 1 / (1 + np.exp(-odds))], axis=1)

    return textward.from_callable(predict, LABELS)


def untrained(texts, max_length=50, bidirectional=True, labels=LABELS, pooling="max"):
    torch.manual_seed(0)
    vocabulary = Vocabulary.build(texts, 1000, 1, max_length)
    return NeuralClassifier(
        RecurrentNetwork(len(vocabulary), len(labels), 8, 8, 2, bidirectional, 0.3, pooling), vocabulary, labels
    )


def quiet_trainer(**settings):
    quiet = {
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }
    return Trainer(**{"accelerator": "cpu", "max_epochs": 2} | quiet | settings)


def write_splits(folder, **splits):
    import pyarrow.parquet  # here, since the bundle for a GPU's tests lacks it

    folder.mkdir(parents=True, exist_ok=True)
    for name, split in splits.items():
        pyarrow.parquet.write_table(
            pyarrow.table({"text": split.texts, "label": split.labels}), folder / f"{name}.parquet"
        )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def same_weights(first, second):
    first, second = first.network.state_dict(), second.network.state_dict()
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)


def save_tiny_transformer(
    folder, family="bert", labels=LABELS, words=("good", "film", "dull", "story", "fine", "cast"), scale=0.2
):
    """A Hugging Face folder with random weights, and a tokenizer that spells out every word but `words`."""
    pieces = [
        "<s>",
        "<pad>",
        "</s>",
        "<unk>",
        *string.ascii_lowercase,
        *(f"##{c}" for c in string.ascii_lowercase),
        *words,
        "<mask>",
    ]
    vocabulary = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
    backend = tokenizers.Tokenizer(tokenizers.models.WordPiece(vocabulary, unk_token="<unk>"))
    backend.normalizer = tokenizers.normalizers.Lowercase()
    backend.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    special = {
        "bos_token": "<s>",
        "pad_token": "<pad>",
        "eos_token": "</s>",
        "unk_token": "<unk>",
        "mask_token": "<mask>",
    }
    inputs = ["input_ids", "attention_mask"]
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, model_max_length=64, model_input_names=inputs, **special
    )
    tokenizer.save_pretrained(folder)
    sizes = {
        "bart": {
            "decoder_layers": 1,
            "decoder_attention_heads": 2,
            "encoder_ffn_dim": 32,
            "decoder_ffn_dim": 32,
            "init_std": scale,
        },
        "distilbert": {"hidden_dim": 32},
        "deberta-v2": {"intermediate_size": 32, "pooler_hidden_size": 16, "relative_attention": True},
        "xlnet": {"d_model": 16, "n_head": 2, "d_head": 8, "d_inner": 32},
    }.get(family, {"intermediate_size": 32})
    config = transformers.AutoConfig.for_model(
        family,
        **{"vocab_size": len(vocabulary), "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2},
        **{"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "initializer_range": scale},
        id2label=dict(enumerate(labels)),
        **sizes,
    )
    torch.manual_seed(0)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    return folder


def attacker(model, attack, split, name, evasion=None):
    return run_attack(model, attack, split, evasion=evasion)


def audit_of(model, split, attack, **settings):
    return Audit(model, split, [attack], Evaluation(**settings), 0, attacker)

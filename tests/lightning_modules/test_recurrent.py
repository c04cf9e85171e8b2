import numpy as np
import pytest
from helpers import SMALL, quiet_trainer, same_weights

import textward
from textward import TextwardError
from textward.datamodules import TextDataModule
from textward.lightning_modules import RecurrentModule


def test_training_learns(model, mr):
    assert (model.predict(mr["test"].texts) == mr["test"].labels).mean() > 0.72


def test_lightnings_own_checkpoint_loads_both_ways(small_data, tmp_path):
    module, trainer = RecurrentModule(**SMALL, bidirectional=False), quiet_trainer(max_epochs=1)
    trainer.fit(module, TextDataModule.named("mr"))
    trainer.save_checkpoint(tmp_path / "epoch=0.ckpt")
    assert same_weights(module, textward.load(tmp_path / "epoch=0.ckpt", "cpu"))
    assert same_weights(module, RecurrentModule.load_from_checkpoint(tmp_path / "epoch=0.ckpt", map_location="cpu"))


def embeddings(path, size=3):
    model = RecurrentModule(vectors=path, embedding_size=size, min_count=1).build(["good film"], ["a", "b"])
    return model.network.embedding.weight[model.tokenizer.ids["good"]].tolist()


@pytest.mark.parametrize(
    "content",
    ["good 1 2 3\nother 4 5 6\n", "2 3\r\nGood 1 2 3 \r\ngood 7 8 9\r\n\r\n", "\ufeffgood\t1\t2\t3\n. . . 4 5 6"],
)
def test_text_vectors(content, tmp_path):
    (tmp_path / "vectors.txt").write_bytes(content.encode())
    assert embeddings(tmp_path / "vectors.txt") == [1, 2, 3]


def test_npz_vectors_and_a_wrong_size(tmp_path):
    np.savez(tmp_path / "vectors.npz", words=["good"], vectors=np.array([[1, 2, 3]], np.float16))
    assert embeddings(tmp_path / "vectors.npz") == [1, 2, 3]
    with pytest.raises(TextwardError, match=r"model\.embedding_size=3"):
        embeddings(tmp_path / "vectors.npz", size=100)


@pytest.mark.parametrize("line", ["film 1 2", "film 1 x 3", "film 1 nan 3"])
def test_a_bad_line_of_vectors_is_named(line, tmp_path):
    (tmp_path / "vectors.txt").write_text(f"good 1 2 3\n{line}\n")
    with pytest.raises(TextwardError, match="Line 2"):
        embeddings(tmp_path / "vectors.txt")

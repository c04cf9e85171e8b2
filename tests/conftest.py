import os
import sys
from importlib.util import find_spec
from unittest import mock

# Before any import, since the Hub's client reads its settings once.
os.environ.update(HF_HUB_OFFLINE="1", WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")
os.environ.update(OMP_NUM_THREADS="1")  # the tests run side by side, which suits small models better than threads do

import pytest
from helpers import SMALL, quiet_trainer, write_splits
from hypothesis import settings
from stand_ins import save_stand_ins, tag_by_suffix

import textward
from textward.commands.cli import main
from textward.datamodules import TextDataModule
from textward.lexicons import tagging
from textward.lightning_modules import RecurrentModule
from textward.models import checkpoint

os.environ.pop("TEXTWARD_DATA", None)
os.environ.pop("TEXTWARD_DEBUG", None)
if find_spec("textattack"):  # its first import would fetch NLTK's data and Stanza's models
    sys.modules["stanza"] = None
    mock.patch("nltk.download", return_value=False).start()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def mr():
    return TextDataModule.named("mr").corpus.splits


@pytest.fixture(scope="session")
def checkpoint_path(tmp_path_factory):
    """A small BiLSTM, really trained on MR."""
    module, data = RecurrentModule(**SMALL), TextDataModule.named("mr", batch_size=64)
    quiet_trainer().fit(module, data)
    module.classifier.extras["data"] = data.identity()
    path = tmp_path_factory.mktemp("trained") / "model.ckpt"
    checkpoint.save(module.classifier, path)
    return path


@pytest.fixture
def model(checkpoint_path):
    return textward.load(checkpoint_path, "cpu")


@pytest.fixture(scope="session")
def sample(mr):
    return mr["validation"].sample(60, seed=0)


@pytest.fixture
def small_data(mr, tmp_path, monkeypatch):
    """A TEXTWARD_DATA folder in which `mr` is a tenth of its size."""
    sizes = {"train": 800, "validation": 160, "test": 160}
    write_splits(tmp_path / "data" / "mr", **{name: mr[name].sample(size, 0) for name, size in sizes.items()})
    monkeypatch.setenv("TEXTWARD_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in an empty folder, and returns its exit status and all that it printed."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["textward", *map(str, arguments)])
        capsys.readouterr()
        try:
            main()
            code = 0
        except SystemExit as stop:
            code = stop.code
        printed = "".join(capsys.readouterr())
        assert code == status, printed
        return printed

    return run


@pytest.fixture(scope="session")
def helper_files(tmp_path_factory, mr):
    return save_stand_ins(tmp_path_factory.mktemp("helpers"), mr["validation"].texts)


@pytest.fixture
def stand_ins(helper_files, monkeypatch):
    """Settings that replace every download: tiny helper models and a neighbour table. The tagger is replaced too."""
    monkeypatch.setattr(tagging, "_tag", tag_by_suffix)
    return helper_files


@pytest.fixture
def real_tagger():
    nltk = pytest.importorskip("nltk")
    try:
        nltk.data.find("taggers/averaged_perceptron_tagger_eng")
    except LookupError:
        pytest.skip("needs NLTK's tagger under NLTK_DATA")

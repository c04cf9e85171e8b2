import subprocess
import sys

import pytest

import textward
from textward import TextwardError

# In its own process, since torch refuses to mix the old kind of setting with the new.
SCRIPT = """
import torch
from textward.models.devices import full_float32
operations = [torch.backends.mkldnn.matmul, torch.backends.cuda.matmul, torch.backends.cudnn.rnn]
{setting}
before = [operation.fp32_precision for operation in operations]
assert set(before) - {{"none", "ieee"}}
with full_float32(torch.device("cuda")):
    assert {{operation.fp32_precision for operation in operations}} <= {{"none", "ieee"}}
assert [operation.fp32_precision for operation in operations] == before
assert {still_set}
"""


@pytest.mark.parametrize(
    ("setting", "still_set"),
    [
        ("torch.set_float32_matmul_precision('medium')", "torch.get_float32_matmul_precision() == 'medium'"),
        ("torch.backends.fp32_precision = 'tf32'", "torch.backends.fp32_precision == 'tf32'"),
    ],
)
def test_float32_is_full_inside_and_the_users_setting_holds_after(setting, still_set):
    script = SCRIPT.format(setting=setting, still_set=still_set)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_device_that_lacks_operations_is_refused(checkpoint_path):
    with pytest.raises(TextwardError, match="runs on cpu and cuda"):
        textward.load(checkpoint_path, "mps")

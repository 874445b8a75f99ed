"""These run without a GPU: torch's refusal is real, and the driver's file and the full memory are staged."""

import numpy as np
import pytest
import torch

from synsight.core import device
from synsight.errors import SynsightError
from synsight.extract import runtime
from synsight.extract.run import features
from synsight.extract.tap import Tap

without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="this machine's GPU works")


@pytest.fixture(autouse=True)
def driver(tmp_path, monkeypatch):
    (tmp_path / "driver").touch()
    monkeypatch.setattr(device, "DRIVERS", [tmp_path / "driver"])
    for name in ("SYNSIGHT_DEVICE", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    yield
    device._try_gpu.cache_clear()
    runtime.start.cache_clear()


@without_gpu
def test_a_gpu_that_torch_cannot_use_gets_one_message_and_the_processor(resnet, sources, home, capsys):
    assert len(sources) > runtime.FEW
    rows, values = features(resnet, sources, home)
    assert len(rows) == len(sources)
    assert np.isfinite(values).all()
    assert device.choose_device() == "cpu"
    assert capsys.readouterr().err.count("torch cannot use the GPU") == 1


@pytest.mark.parametrize("setting", [("SYNSIGHT_DEVICE", "CPU"), ("CUDA_VISIBLE_DEVICES", "")])
def test_a_setting_forces_the_processor_without_trying_the_gpu(setting, monkeypatch):
    monkeypatch.setenv(*setting)
    monkeypatch.setattr(torch, "ones", None)
    assert device.choose_device() == "cpu"


@without_gpu
@pytest.mark.parametrize(("setting", "message"), [("cuda", "cannot use a GPU"), ("tpu", "auto, cpu, cuda")])
def test_a_setting_that_cannot_be_met_is_refused(resnet, sources, home, monkeypatch, setting, message):
    monkeypatch.setenv("SYNSIGHT_DEVICE", setting)
    with pytest.raises(SynsightError, match=message) as caught:
        features(resnet, sources, home)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("raised", "expected", "message"),
    [
        (torch.OutOfMemoryError("CUDA out of memory."), SynsightError, "SYNSIGHT_DEVICE=cpu"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED"), SynsightError, "ran out of memory"),
        (RuntimeError("something else"), RuntimeError, "something else"),
    ],
)
def test_running_out_of_gpu_memory_says_so(resnet, sources, home, monkeypatch, raised, expected, message):
    def forward(self, pixels):
        raise raised

    monkeypatch.setattr(runtime, "graph_file", lambda *_: None)
    monkeypatch.setattr(Tap, "forward", forward)
    with pytest.raises(expected, match=message):
        features(resnet, sources[:1], home)

import os
import shutil
import signal
from dataclasses import replace

import numpy as np
import psutil
import pytest

from synsight.errors import SynsightError
from synsight.extract.cluster import RETRIES, on_ray, private_ray
from synsight.extract.regions import open_regions
from synsight.extract.run import activations, summarise

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:ray")

NODE = {"num_cpus": 1, "object_store_memory": 100 * 2**20}


@pytest.fixture(scope="module")
def ray(own_shared_cache):
    pytest.importorskip("ray", reason="the extra `ray` is not installed")
    with private_ray() as ray:
        from ray.cluster_utils import Cluster

        cluster = Cluster(initialize_head=True, head_node_args={**NODE, "include_dashboard": False})
        try:
            cluster.add_node(**NODE, num_gpus=1)  # Ray only counts it, so there need be none.
            ray.init(cluster.address, log_to_driver=False)
            yield ray
        finally:
            ray.shutdown()
            cluster.shutdown()


@pytest.fixture(autouse=True)
def on_the_processor(monkeypatch):
    monkeypatch.setenv("SYNSIGHT_DEVICE", "cpu")


def test_the_cluster_listens_on_loopback_and_gathers_no_usage(ray):
    ours = psutil.Process().children(recursive=True)
    ours = [process for process in ours if "ray" in " ".join(process.cmdline()[:3])]
    listening = {c.laddr.ip for process in ours for c in process.net_connections() if c.status == "LISTEN"}
    assert len(ray.nodes()) == 2
    assert listening
    assert listening <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert not any("UsageStatsHead" in " ".join(process.cmdline()) for process in ours)


def test_batches_are_the_local_ones(ray, resnet, sources, home):
    wanted = [*sources, sources[0], replace(sources[0], sha256="changed")]
    (local,) = activations(resnet, wanted, home, reasons=True)
    shutil.rmtree(home / "activations")
    (remote,) = activations(resnet, wanted, home, reasons=True, engine="ray")
    for name, array in vars(local).items():
        np.testing.assert_allclose(getattr(remote, name), array, atol=1e-5, err_msg=name)


def test_a_statistic_is_the_local_one_though_a_worker_is_killed(ray, resnet, sources, home):
    driver, killed = os.getpid(), home / "killed"

    class Sums:
        def __init__(self):
            self.rows, self.total, self.processes = [], 0.0, set()

        def update(self, batch):
            if os.getpid() != driver and 12 in batch.rows and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            self.rows += batch.rows.tolist()
            self.total += batch.rows @ batch.features
            self.processes.add(os.getpid())

        def merge(self, other):
            self.rows += other.rows
            self.total += other.total
            self.processes |= other.processes

    wanted = [*sources, sources[0]]
    local = summarise(resnet, wanted, home, Sums)
    shutil.rmtree(home / "activations")
    remote = summarise(resnet, wanted, home, Sums, engine="ray")

    assert killed.exists()
    assert len(remote.processes - {driver}) >= 2
    assert sorted(remote.rows) == local.rows == list(range(22))
    np.testing.assert_allclose(remote.total, local.total, rtol=1e-5)
    assert summarise(resnet, wanted, home, Sums, engine="ray").processes == {driver}, (
        "all of it is now cached"
    )


def test_segments_are_the_local_ones(ray, sources, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("SYNSIGHT_PRECISION", "float32")
    files, found = [*sources[:2], replace(sources[2], sha256="changed")], []
    for engine in ("local", "ray"):
        with open_regions(tmp_path / engine) as cache:
            cache.fill(files, False, engine)
            found.append(cache.segments(files))
        assert "2.png: it has changed" in capsys.readouterr().err
    local, remote = found
    assert local.keys() == remote.keys() == {source.sha256 for source in sources[:2]}
    for key, own in local.items():
        assert (own.grid == remote[key].grid).mean() > 0.99
        np.testing.assert_allclose(own.embeddings, remote[key].embeddings, atol=0.01)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_block_that_always_kills_its_worker_ends_in_an_error(ray, tmp_path, device):
    def work(_):
        (tmp_path / f"{os.getpid()}.try").touch()
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(SynsightError, match="killed its Ray worker"):
        list(on_ray(work, [0], 1, device))
    assert 1 < len(list(tmp_path.glob("*.try"))) <= RETRIES + 1


def test_one_process_does_all_the_tasks_of_a_gpu(ray):
    blocks, processes = zip(*on_ray(lambda block: (block, os.getpid()), [0, 1, 2], 1, "cuda"), strict=True)
    assert blocks == ([0], [1], [2])
    assert len(set(processes)) == 1

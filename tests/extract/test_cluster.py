import os
import shutil
import signal
from dataclasses import replace

import numpy as np
import psutil
import pytest

from synsight.extract.cluster import private_ray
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
            cluster.add_node(**NODE)
            ray.init(cluster.address, log_to_driver=False)
            yield ray
        finally:
            ray.shutdown()
            cluster.shutdown()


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

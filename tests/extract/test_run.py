import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch import nn

from synsight.errors import SynsightError
from synsight.extract import records, runtime
from synsight.extract.cache import open_cache
from synsight.extract.heads import trunk_digest
from synsight.extract.images import inspect
from synsight.extract.load import backbone, classifier, effective_weights, head, module
from synsight.extract.network import Preprocessing
from synsight.extract.pixels import pixels
from synsight.extract.rewrite import rewrite
from synsight.extract.run import activations, features, maps
from synsight.extract.toolkit import import_openvino


def images(sources, settings):
    stacked = np.stack([pixels(source, settings)[0] for source in sources])
    return torch.tensor((stacked / 255 - settings.mean) / settings.std).permute(0, 3, 1, 2).float()


def assert_adds_up(batch):
    assert np.array_equal(batch.classes, np.argsort(-batch.logits)[:, :2])
    logits = np.take_along_axis(batch.logits, batch.classes, 1)
    np.testing.assert_allclose(batch.bias + batch.contributions.sum(2), logits, atol=1e-4)


@pytest.fixture
def decoded(monkeypatch):
    """The sources that have been decoded so far."""
    seen = []
    monkeypatch.setattr(
        records, "pixels", lambda source, settings: seen.append(source) or pixels(source, settings)
    )
    return seen


def test_features_logits_and_reasons_are_the_models_own(tiny, resnet, sources, home):
    (batch,) = activations(resnet, sources, home, reasons=True)
    model, inputs = tiny(), images(sources, resnet.preprocessing)
    np.testing.assert_allclose(batch.features, model.forward_features(inputs).mean((2, 3)), atol=1e-4)
    np.testing.assert_allclose(batch.logits, model(inputs), atol=1e-4)
    assert np.array_equal(batch.bias, model.fc.bias.numpy()[batch.classes])
    assert_adds_up(batch)


def test_order_company_and_repeats_change_nothing(resnet, sources, home, tmp_path, decoded):
    _, together = features(resnet, sources, home)
    shutil.rmtree(home / "activations")
    decoded.clear()
    order = [5, 0, 5, 20]
    rows, apart = features(resnet, [sources[row] for row in order], home)
    assert (rows.tolist(), len(decoded)) == ([0, 1, 2, 3], 3)
    np.testing.assert_allclose(apart, together[order], atol=1e-4)


def test_a_second_run_computes_nothing_even_under_other_names(resnet, sources, home, decoded):
    features(resnet, sources[:3], home)
    moved = [replace(source, path=home / "elsewhere.png") for source in sources[:3]]
    (batch,) = activations(resnet, moved + sources[3:5], home, reasons=True)
    assert len(batch.rows) == 5
    assert decoded == sources[:5]


@pytest.mark.parametrize("outputs", [1, 3])
def test_a_new_head_reads_no_image_again_and_converts_nothing(
    tiny, resnet, sources, home, small, decoded, monkeypatch, outputs
):
    features(resnet, sources[:3], home)
    monkeypatch.delattr("synsight.extract.convert.convert")
    model = tiny()
    model.reset_classifier(outputs)
    network = classifier(model, folder=home / "new", home=home, preprocessing=small)
    (batch,) = activations(network, sources[:4], home, reasons=True)
    assert decoded == sources[:4]
    expected = model(images(sources[:4], small)).detach()
    np.testing.assert_allclose(batch.logits[:, -outputs:], expected, atol=1e-4)
    assert_adds_up(batch)


def test_a_trunk_with_another_weight_or_setting_shares_nothing(tiny):
    models = [tiny(), tiny(), tiny(global_pool="max"), tiny(output_stride=16), tiny(act_layer="gelu")]
    models[1].bn1.running_mean[0] += 0.001
    assert len({trunk_digest(model, ["fc"]) for model in models}) == len(models)


def test_another_precision_misses_the_cache_and_stays_close(resnet, sources, home, decoded, monkeypatch):
    _, exact = features(resnet, sources[:2], home)
    monkeypatch.setenv("SYNSIGHT_PRECISION", "bfloat16")
    _, coarse = features(resnet, sources[:2], home)
    assert len(decoded) == 4
    assert torch.cosine_similarity(torch.tensor(exact), torch.tensor(coarse)).min() > 0.999
    with pytest.raises(SynsightError, match="float32 or bfloat16"):
        features(resnet, sources, home, precision="int4")


def test_missing_and_changed_files_are_named_and_never_cached(resnet, sources, home, capsys):
    wrong = [replace(sources[1], path=home / "gone.png"), replace(sources[2], path=sources[3].path)]
    rows, values = features(resnet, [wrong[0], sources[0], wrong[1]], home)
    assert (rows.tolist(), len(values)) == ([1], 1)
    said = capsys.readouterr().err
    assert "gone.png: it is missing" in said
    assert "3.png: it has changed" in said
    assert features(resnet, wrong, home)[1].shape == features(resnet, [], home)[1].shape == (0, resnet.width)


def test_a_full_disk_gets_one_line_and_keeps_what_was_stored(resnet, home):
    record = bytes(records.record_type(resnet, False).itemsize)
    with (
        pytest.raises(SynsightError, match="disk is full"),
        open_cache(resnet, home, "float32", False) as cache,
    ):
        cache.put([("first", record)])
        cache.connection.execute("PRAGMA max_page_count = 5")
        cache.put((str(number), record) for number in range(500))
    with open_cache(resnet, home, "float32", False) as cache:
        assert cache.known(["first", "0"]) == {"first"}


def test_a_damaged_cache_is_named(resnet, sources, home):
    features(resnet, sources[:1], home)
    (path,) = (home / "activations").iterdir()
    path.write_bytes(b"nonsense" * 100)
    with pytest.raises(SynsightError, match="delete it"):
        features(resnet, sources[:1], home)


def test_a_new_process_imports_no_torch_and_for_a_cache_hit_no_runtime(resnet, sources, home):
    features(resnet, sources[:1], home)
    script = """if True:
        import json, pathlib, sys
        from synsight.extract import images, network, run
        model, (home, *paths) = network.Network.from_json(sys.argv[1]), map(pathlib.Path, sys.argv[2:])
        heavy = ("torch", "timm", "openvino", "openvino_telemetry")
        for source in list(images.inspect(paths, home)):
            list(run.activations(model, [source], home, reasons=True))
            print(json.dumps([name for name in heavy if name in sys.modules]))
    """
    command = [sys.executable, "-c", script, resnet.to_json(), home, sources[0].path, sources[1].path]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [json.loads(line) for line in lines] == [[], ["openvino"]]


def test_a_module_of_ones_own_is_explained_exactly_without_its_code(sources, home, small, decoded):
    torch.manual_seed(0)
    body = [
        nn.Conv2d(3, 8, 3, 2),
        nn.ReLU(),
        nn.MaxPool2d(3, 2),
        nn.Conv2d(8, 8, 3),
        nn.ReLU(True),
        nn.AvgPool2d(3),
    ]
    top = [nn.Flatten(), nn.Linear(128, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Linear(16, 5)]
    model = nn.Sequential(*body, *top)
    network = classifier(model, folder=home / "own", home=home, layers=["0"], preprocessing=small)
    assert model.training, "the caller's module is left as it was"
    (batch,) = activations(network, sources[:3], home, reasons=True)

    layer = model.eval()[0](images(sources[:3], small)).detach().requires_grad_()
    model[1:](layer).max(1).values.sum().backward()
    np.testing.assert_allclose(
        batch.contributions[:, 0], (layer * layer.grad).sum((2, 3)).detach(), atol=1e-5
    )
    assert network.tail == "relu"
    assert_adds_up(batch)
    assert np.array_equal(features(network, sources[:3], home)[1], batch.features)
    assert len(decoded) == 3
    assert head(network, home) is None
    assert effective_weights(network, home).shape == (5, 8)
    with pytest.raises(SynsightError, match="without its code"):
        module(network, home)


def test_torch_runs_what_will_not_convert(tiny, sources, home, small, monkeypatch):
    monkeypatch.setattr(runtime, "graph_file", lambda *_: None)
    model = tiny("test_vit", img_size=64)
    network = classifier(
        model, folder=home / "vit", home=home, layers=["blocks.3", "blocks.0"], preprocessing=small
    )
    (batch,) = activations(network, sources[:3], home, reasons=True)
    np.testing.assert_allclose(batch.logits, model(images(sources[:3], small)), atol=1e-5)
    assert not batch.contributions[:, :, :64].any()
    assert batch.contributions[:, :, 64:].all()
    assert_adds_up(batch)


def test_peaks_and_maps_point_at_the_spot_in_the_upright_uncropped_image(home):
    redness = nn.Conv2d(3, 1, 8, 8, bias=False)
    redness.weight.data = torch.tensor([1.0, -1, 0]).view(1, 3, 1, 1).expand(1, 3, 8, 8).clone()
    model = nn.Sequential(redness, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(1, 2))
    network = classifier(
        model, folder=home / "red", home=home, layers=["0", "flatten"], preprocessing=Preprocessing(64, 64)
    )
    image, exif = Image.new("RGB", (128, 64)), Image.Exif()
    image.paste("red", (80, 8, 88, 16))
    exif[0x0112] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(home / "a.png", exif=exif)
    (source,) = inspect([home / "a.png"], home)

    (batch,) = activations(network, [source], home)
    heat, box = maps(network, source, home)

    spot = 1 + 1 * 8 + 6
    assert batch.peaks[0, 0].tolist() == batch.peaks[0, spot].tolist() == [84 / 128, 12 / 64]
    assert (heat.shape, box) == ((65, 8, 8), (0.25, 0, 0.75, 1))
    assert heat[0].argmax() == heat[spot].argmax() == spot - 1
    np.testing.assert_allclose(heat[1:].sum((1, 2)), batch.features[0, 1:], atol=1e-4)


@pytest.mark.parametrize(("shape", "kernel", "padding"), [((4, 128, 14, 17), 3, 1), ((2, 512, 7, 7), 7, 0)])
def test_a_rewritten_convolution_gives_the_same_numbers(shape, kernel, padding):
    ov, random = import_openvino(), np.random.default_rng(0)
    picture, weight = (
        random.standard_normal(size, np.float32) for size in (shape, (192, shape[1], kernel, kernel))
    )
    parameter = ov.opset13.parameter(shape, np.float32)
    node = ov.opset13.convolution(
        parameter, ov.opset13.constant(weight), [1, 1], [padding] * 2, [padding] * 2, [1, 1]
    )
    graph = ov.Model([node], [parameter])
    rewrite(graph, winograd=True)
    assert "Convolution" not in {node.get_type_name() for node in graph.get_ordered_ops()}
    found = ov.Core().compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(picture)[0]
    expected = torch.conv2d(torch.tensor(picture), torch.tensor(weight), padding=padding).numpy()
    np.testing.assert_allclose(found, expected, atol=1e-4 * expected.max())


def test_published_models_give_timms_features_on_real_images(data, home):
    paths = sorted((data / "coco" / "images").glob("*.jpg"))[:17]
    sources = list(inspect(paths, home))
    name = "resnet18.tv_in1k"
    model = timm.create_model(name, pretrained=True, num_classes=0).eval().requires_grad_(False)
    steps = timm.data.create_transform(**timm.data.resolve_data_config(model=model))
    expected = model(torch.stack([steps(Image.open(path).convert("RGB")) for path in paths[:4]]))
    _, found = features(classifier(name, folder=home / "r", home=home), sources, home)
    assert torch.cosine_similarity(torch.tensor(found[:4]), expected).min() > 0.9999

    network = backbone()
    tokens = (
        module(network, home)
        .requires_grad_(False)
        .forward_features(images(sources[:1], network.preprocessing))
    )
    expected = torch.cat([tokens[:, 0], tokens[:, 1:].mean(1), tokens[:, 1:].amax(1)], 1)
    np.testing.assert_allclose(features(network, sources[:1], home)[1], expected, atol=5e-3)
    assert maps(network, sources[0], home)[0].shape == (384, 16, 16)

from synsight.extract.toolkit import import_openvino


def test_the_installed_openvino_takes_its_usage_reports_to_be_off(monkeypatch):
    monkeypatch.setenv("OPENVINO_TELEMETRY_OPTOUT", "0")
    import_openvino()
    from openvino_telemetry import Telemetry

    assert Telemetry.opted_out_by_env()

import pytest

from workers.control.drivers.presets import models_of
from workers.control.drivers.registry import SCHEMES, check_address
from workers.model.errors import BadInput
from workers.simulation.emulators.registry import PROTOCOLS, target_for


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("localhost:1259", "not an address"),
        ("visca://localhost", "not a control address"),
        ("rtsp://me:hunter2@localhost/stream", "not a control address"),
        ("visca+udp://", "does not name a host"),
        ("visca+udp://localhost:99999", "port"),
        ("visca+udp://localhost:0", "port"),
        ("visca+udp://a..b", "malformed host"),
        ("visca+udp://localhost:1259/address=2", "no path"),
        ("siyi://me:hunter2@localhost", "no login"),
        ("pelco+tcp://localhost", "needs a port"),
        ("visca+serial://", "does not name a device"),
        ("visca+serial://COM3?boud=9600", "unknown option"),
        ("visca+serial://COM3?baud=fast", "baud"),
        ("visca+serial://COM3?address=8", "address"),
        ("visca+udp://localhost?counts_per_degree=nan", "counts_per_degree"),
        ("visca+udp://localhost?model=../siyi/a8", "no such visca model"),
        ("mavlink+udp://localhost?system=255", "system"),
        ("onvif://me:hunter2@localhost?speed=1", "unknown option"),
    ],
)
def test_a_malformed_address_is_refused_with_its_cause_and_without_its_password(address, cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        check_address(address)

    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("scheme", [scheme for scheme, port in SCHEMES.items() if port])
def test_the_usual_port_may_be_left_out(scheme):
    assert check_address(f" {scheme.upper()}://[::1] ").address.port == SCHEMES[scheme]


def test_an_option_overrides_the_preset():
    assert check_address("visca+sony://localhost").options.counts_per_degree == 51.2
    assert check_address("visca+sony://localhost?counts_per_degree=13.33").options.counts_per_degree == 13.33


@pytest.mark.parametrize(("protocol", "model"), [(name, model) for name in PROTOCOLS for model in models_of(name)])
def test_every_preset_loads_and_names_only_steps_that_its_driver_has(protocol, model):
    target = target_for(protocol, f"model={model}")

    assert not target.calibration.calibrated
    assert target.calibration.pan.speeds[-1][0] <= target.capabilities.pan_steps
    assert target.calibration.tilt.speeds[-1][0] <= target.capabilities.tilt_steps
    assert target.calibration.zoom_speeds[-1][0] <= target.capabilities.zoom_steps

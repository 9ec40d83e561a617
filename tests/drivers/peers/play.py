"""Plays one independent implementation: `play.py NAME PLACE`. It runs in their environment, without Evader.

A client reads the camera's position, tells it as JSON, starts a move to the right and up, and stops it once a line
comes on standard input.
"""

import asyncio
import json
import os
import socket
import sys
import time
from pathlib import Path
from types import SimpleNamespace

LOOPBACK = "127.0.0.1"
ANSWERS = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # the libraries chatter


def keep_to_loopback(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto") and arguments[1][0] != LOOPBACK:
        raise PermissionError(f"{event} to {arguments[1]}")


def tell(*values):
    print(json.dumps(values), file=ANSWERS, flush=True)


def wait_for(found):
    while not (result := found()):
        time.sleep(0.05)
    return result


def visca(port):
    from visca_over_ip import Camera

    bind = socket.socket.bind
    socket.socket.bind = lambda opened, _: bind(opened, (LOOPBACK, 0))  # it asks for every interface
    camera = Camera(LOOPBACK, int(port))
    camera.num_retries = 300  # it waits only a tenth of a second for each answer
    tell(*(count / 51.2 for count in camera.get_pantilt_position()))
    camera.pantilt(8, -3)  # its positive tilt is down
    input()
    camera.pantilt(0, 0)


def pelco(device):
    from ptz_control_lib.ptz_controller import PtzControl

    head = PtzControl(device)
    head.connect()
    head.serial_port.timeout = 20
    tell(*head.get_position())
    head.move("right", 20)
    input()
    head.stop()


def siyi(port):
    from siyi_sdk.siyi_sdk import SIYISDK

    gimbal = SIYISDK(LOOPBACK, int(port))
    gimbal.connect(maxWaitTime=30)
    wait_for(lambda: any(gimbal.getAttitude()))
    left, up, _ = gimbal.getAttitude()
    tell(-left, up)
    gimbal.requestGimbalSpeed(30, 20)
    input()
    gimbal.requestGimbalSpeed(0, 0)


def mavlink(port):
    from mavsdk import Configuration, Mavsdk
    from mavsdk.plugins.gimbal import ControlMode, Gimbal, GimbalMode, SendMode

    station = Mavsdk(Configuration.create_manual(245, 191, True))
    station.add_any_connection(f"udpout://{LOOPBACK}:{port}")
    gimbal = Gimbal(station.first_autopilot(30))
    number = wait_for(lambda: gimbal.gimbal_list().gimbals)[0].gimbal_id
    wait_for(lambda: gimbal.get_attitude(number).euler_angle_forward.yaw_deg > 1)
    angles = gimbal.get_attitude(number).euler_angle_forward
    tell(angles.yaw_deg, angles.pitch_deg)
    gimbal.take_control(number, ControlMode.PRIMARY)
    gimbal.set_angular_rates(number, 0, 5, 10, GimbalMode.YAW_FOLLOW, SendMode.STREAM)
    input()
    gimbal.set_angular_rates(number, 0, 0, 0, GimbalMode.YAW_FOLLOW, SendMode.STREAM)
    gimbal.release_control(number)


def onvif(port):
    import onvif as library

    async def steer():
        wsdl = str(Path(library.__file__).with_name("wsdl"))
        camera = library.ONVIFCamera(LOOPBACK, int(port), "user", "secret", wsdl, no_cache=True, adjust_time=True)
        await camera.update_xaddrs()
        media, ptz = await camera.create_media_service(), await camera.create_ptz_service()
        profile = {"ProfileToken": (await media.GetProfiles())[0].token}
        position = (await ptz.GetStatus(profile)).Position.PanTilt
        tell(180 * position.x, 90 * position.y)
        await ptz.ContinuousMove(profile | {"Velocity": {"PanTilt": {"x": 0.3, "y": 0.2}}})
        input()
        await ptz.Stop(profile)

    asyncio.run(steer())


def ipycam(_):
    """A camera, not a client. It tells its port, and then its speeds for each line on standard input."""
    import threading
    from http.server import ThreadingHTTPServer

    from ipycam.config import CameraConfig
    from ipycam.http import IPCameraHTTPHandler
    from ipycam.onvif import ONVIFService
    from ipycam.ptz import PTZController

    # Its own `start` would listen on every interface and begin multicast discovery.
    server = ThreadingHTTPServer((LOOPBACK, 0), IPCameraHTTPHandler)
    config = CameraConfig(local_ip=LOOPBACK, onvif_port=server.server_port, username="user", password="secret")
    motors = PTZController()
    IPCameraHTTPHandler.camera = SimpleNamespace(config=config, onvif=ONVIFService(config, motors))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    tell(server.server_port)
    for _ in sys.stdin:
        tell(motors.velocity.pan_speed, motors.velocity.tilt_speed, motors.velocity.zoom_speed)


if __name__ == "__main__":
    sys.addaudithook(keep_to_loopback)
    {each.__name__: each for each in (visca, pelco, siyi, mavlink, onvif, ipycam)}[sys.argv[1]](sys.argv[2])
    sys.stdin.read()  # leaving at once could cut the last message off

"""A Basler camera, or pylon's emulation of one."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import cv2
from pypylon import genicam, pylon

from installation.config import CameraSettings
from installation.errors import Problem
from installation.model import Image
from installation.sources.live import Camera
from installation.sources.source import USUAL_FPS, check_size

EMULATED = re.compile(r"emulator|0815-\d{4}", re.IGNORECASE)  # the second is how the emulator numbers its cameras
MOSAICS = {
    "BayerRG": cv2.COLOR_BayerRGGB2BGR,
    "BayerGR": cv2.COLOR_BayerGRBG2BGR,
    "BayerGB": cv2.COLOR_BayerGBRG2BGR,
    "BayerBG": cv2.COLOR_BayerBGGR2BGR,
}
NODES = {  # for each setting, its node's name and those on older models
    "exposure_ms": ("ExposureTime", "ExposureTimeAbs"),
    "gain": ("Gain", "GainAbs", "GainRaw"),
    "fps": ("AcquisitionFrameRate", "AcquisitionFrameRateAbs"),
    "packet_size": ("GevSCPSPacketSize",),
    "packet_delay": ("GevSCPD",),
}
NODE_UNITS = {"exposure_ms": 1000}
WAIT_MS = 100  # for one picture, before looking whether the camera is still there and still wanted


class Basler(Camera):
    advice = (
        "Check its cable and power, and that no other program has it open; after a crash it stays locked for a few "
        "seconds. If pictures are lost on the way, raise net.core.rmem_max, raise camera.packet_size as far as the "
        "network's MTU allows and no further, or raise camera.packet_delay."
    )

    def __init__(self, serial: str, settings: CameraSettings) -> None:
        self.name = "The Basler camera"
        self.device = pylon.InstantCamera()
        self._last_error = ""  # what pylon said of the latest broken picture
        self._converter = pylon.ImageFormatConverter()
        self._converter.OutputPixelFormat = pylon.PixelType_BGR8packed
        try:
            with self._driver("cannot be opened"):
                self._open(serial)
                configure(self.device, settings)
                check_size(self.name, self.device.Width.Value * self.device.Height.Value)
                self._layout = self.device.PixelFormat.Value
                rate = _node(self.device, "ResultingFrameRate", "ResultingFrameRateAbs")
                self.fps = USUAL_FPS if rate is None else rate.Value
                self.device.StartGrabbing(pylon.GrabStrategy_LatestImageOnly)
        except Problem:
            self.close()
            raise

    def check(self, settings: CameraSettings) -> None:
        with suppress(genicam.GenericException):  # a camera that has just been lost cannot say
            _pixel_format(self.device, settings)
            for key in NODES:
                if (value := getattr(settings, key)) is not None:
                    _node_that_takes(self.device, key, value)

    def close(self) -> None:
        self.device.DestroyDevice()  # also stops and closes it, and never throws

    def _open(self, serial: str) -> None:
        # Only a real camera is looked for by the factory, whose search is broadcast on the network.
        transport = emulator() if EMULATED.fullmatch(serial) else pylon.TlFactory.GetInstance()
        found = {camera.GetSerialNumber(): camera for camera in transport.EnumerateDevices()}
        serial = _chosen(serial, sorted(found))
        self.name = f"Basler camera {serial}"
        self.device.Attach(transport.CreateDevice(found[serial]))
        self.device.Open()

    def _grab(self) -> Image | None:
        with self._driver("has failed"):
            if self.device.IsCameraDeviceRemoved():
                raise self._fault("is unplugged")
            with self.device.RetrieveResult(WAIT_MS, pylon.TimeoutHandling_Return) as result:
                if not result.IsValid():
                    return None
                whole = result.GrabSucceeded()  # a broken buffer still carries pixels
                self.missed += result.GetNumberOfSkippedImages() + (not whole)
                if not whole:
                    self._last_error = _in_words(result.GetErrorDescription())
                return self._converted(result) if whole else None

    def _silence(self, seconds: float, broken: bool) -> Problem | None:
        if (fault := super()._silence(seconds, broken)) and broken and self._last_error:
            return self._fault(f"sends only broken pictures: {self._last_error}")
        return fault

    def _converted(self, result: Any) -> Image:
        """Grey or BGR, with more than 8 bits moved to the top of 16."""
        kind = result.GetPixelType()
        if not pylon.IsMonoImage(kind) and not pylon.IsBayer(kind):
            return self._converter.ConvertToArray(result)
        # pylon's own converter takes ten times as long over deep Bayer pictures.
        image = result.GetArray()
        image <<= 8 * image.itemsize - pylon.BitDepth(kind)
        return cv2.cvtColor(image, MOSAICS[self._layout[:7]]) if pylon.IsBayer(kind) else image

    @contextmanager
    def _driver(self, what: str) -> Iterator[None]:
        try:
            yield
        except genicam.GenericException as error:
            raise self._fault(f"{what}: {_in_words(error)}") from None


@cache
def emulator() -> Any:
    """The emulator's own transport layer, which opens no socket."""
    os.environ.setdefault("PYLON_CAMEMU", "1")
    return pylon.TlFactory.GetInstance().CreateTl("BaslerCamEmu")


def _chosen(serial: str, found: list[str]) -> str:
    if not found:
        raise Problem("No Basler camera is found. Check its cable and power, and that its address is in this network.")
    if serial.lower() == "emulator" or (not serial and len(found) == 1):
        return found[0]
    if serial not in found:
        trouble = f"Basler camera {serial} is not found" if serial else "There are several Basler cameras"
        raise Problem(f"{trouble}. Check the cable, or choose {' or '.join(f'basler:{each}' for each in found)}.")
    return serial


def configure(device: Any, settings: CameraSettings) -> None:
    """Load the .pfs file, and then the site's own settings over it."""
    if settings.pfs:
        try:
            pylon.FeaturePersistence.Load(str(settings.pfs), device.GetNodeMap(), True)
        except genicam.GenericException as error:
            raise Problem(
                f"Cannot load camera.pfs, {settings.pfs}: {_in_words(error)}. "
                "Save it from this camera with pylon Viewer, while it is not grabbing."
            ) from None
    if pixel_format := _pixel_format(device, settings):
        device.PixelFormat.Value = pixel_format
    if settings.exposure_ms is not None:
        device.ExposureAuto.TrySetValue("Off")
        _set(device, "exposure_ms", settings.exposure_ms)
    if settings.gain is not None:
        device.GainAuto.TrySetValue("Off")
        _set(device, "gain", settings.gain)
    if settings.fps or not settings.pfs:  # left alone, a camera sends far more pictures than are needed
        device.AcquisitionFrameRateEnable.TrySetValue(True)
        _set(device, "fps", settings.fps or USUAL_FPS)
    if settings.packet_size is not None:
        device.StreamGrabber.AutoPacketSize.TrySetValue(False)
        _set(device, "packet_size", settings.packet_size)
    if settings.packet_delay is not None:
        _set(device, "packet_delay", settings.packet_delay)


def _pixel_format(device: Any, settings: CameraSettings) -> str | None:
    """As the camera spells it."""
    if not settings.pixel_format:
        return None
    offered = {name.lower(): name for name in device.PixelFormat.Symbolics}
    if settings.pixel_format.lower() not in offered:
        choice = ", ".join(offered.values())
        raise Problem(f"This camera has no camera.pixel_format '{settings.pixel_format}'. Choose from {choice}.")
    return offered[settings.pixel_format.lower()]


def _node(device: Any, *names: str) -> Any:
    """The first that the camera has, or None. An unknown name gives a placeholder, not an error."""
    return next((node for name in names if (node := getattr(device, name)).IsReadable()), None)


def _node_that_takes(device: Any, key: str, value: float) -> Any:
    node, unit = _node(device, *NODES[key]), NODE_UNITS.get(key, 1)
    if node is None:
        raise _fixed(key)
    if not node.Min <= value * unit <= node.Max:
        raise Problem(f"camera.{key} is {value:g}, but this camera takes {node.Min / unit:g} to {node.Max / unit:g}.")
    return node


def _set(device: Any, key: str, value: float) -> None:
    node, wanted = _node_that_takes(device, key, value), value * NODE_UNITS.get(key, 1)
    if not node.IsWritable():
        raise _fixed(key)
    if isinstance(node, pylon.IntegerParameter):
        node.SetValue(round(wanted), pylon.IntegerValueCorrection_Nearest)
    else:
        node.Value = float(wanted)


def _fixed(key: str) -> Problem:
    return Problem(f"This camera does not let camera.{key} be set. Remove it from the site file.")


def _in_words(error: object) -> str:
    """The driver's message, without the place in its source that it adds."""
    return " ".join(re.split(r" : \w+Exception thrown", str(error))[0].split()).rstrip(".")

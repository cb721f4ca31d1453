"""A real window on a virtual X11 or Wayland display. Each story runs in a process of its own, as the wall does."""

import logging
import multiprocessing
import os
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import glfw
import moderngl
import numpy as np
import pytest
from PIL import ImageGrab

from installation.errors import Problem
from installation.model import Step
from installation.render.painter import Painter
from installation.render.screen import Headless
from installation.render.window import Window, has_display
from tests.render.walks import MORNING, drawn, passers_by, scene_of, walk
from tests.support.walls import until


def tell(story, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(story, *arguments).result()


@pytest.fixture
def x11(display, monkeypatch):
    monkeypatch.setenv("DISPLAY", display)


@pytest.fixture
def wayland(display, monkeypatch):
    """A screen of 1280x720 pixels at double scale, turned upright, and without a desktop's other variables."""
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        settings = Path(folder, "weston.ini")
        settings.write_text("[output]\nname=X1\nmode=640x360\nscale=2\ntransform=rotate-90\n")
        # Inside X, since Weston's headless form has no seat, and GLFW 3.4 crashes without one.
        weston = ["weston", "--backend=x11-backend.so", "--use-pixman", f"--config={settings}", "--socket=wall"]
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.delenv("XDG_SESSION_TYPE", raising=False)
        with subprocess.Popen(weston, env={**os.environ, "DISPLAY": display}) as compositor:
            try:
                until(lambda: listens(f"{folder}/wall"))
                monkeypatch.setenv("WAYLAND_DISPLAY", "wall")
                yield
            finally:
                compositor.terminate()


def listens(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(path) == 0


def xdotool(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True, timeout=60)


def run_until(window, painter, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        window.poll()
        if painter.paint(MORNING):
            window.present()
        time.sleep(0.01)


def seen_in(window):
    left, top = glfw.get_window_pos(window.handle)
    return np.asarray(ImageGrab.grab((left, top, left + window.size[0], top + window.size[1])), int)


def shows_the_picture(window, painter):
    seen, picture = seen_in(window), painter.pixels()[..., :3]
    return seen.shape == picture.shape and abs(seen - picture).max() <= 4


def paint_resize_drag_and_escape(as_on_gpu):
    with Window((640, 360), as_on_gpu=as_on_gpu) as window:
        painter = Painter(window)
        painter.show(scene_of(*passers_by(10, 10), colours=("#093d47", "#bff5e0", "#ffb347")), MORNING + 900)
        run_until(window, painter, lambda: shows_the_picture(window, painter))
        painter.advance(Step(MORNING + 901, settled=(walk([(1, 1), (9, 3)], start=MORNING + 890),), ended=(1,)))
        run_until(window, painter, lambda: shows_the_picture(window, painter))

        assert painter.rest(MORNING + 901)
        window.present()
        assert not seen_in(window).any()
        run_until(window, painter, lambda: shows_the_picture(window, painter))

        objects = window.gl_objects
        for size in ((900, 600), (400, 300)):
            glfw.set_window_size(window.handle, *size)
            glfw.get_window_size(window.handle)  # waits until the server has done it, so that it comes mid-frame
            painter.rest(MORNING + 901)
            window.present()
            run_until(window, painter, lambda size=size: window.size == size and shows_the_picture(window, painter))
        assert window.gl_objects == objects and window.resources.context.error == "GL_NO_ERROR"

        left, top = glfw.get_window_pos(window.handle)
        xdotool("mousemove", left + 200, top + 150, "mousedown", 1)
        run_until(window, painter, lambda: painter.pointer == pytest.approx((8, 4.5), abs=0.1))
        xdotool("mouseup", 1)
        run_until(window, painter, lambda: painter.pointer is None)
        xdotool("key", "Escape")
        run_until(window, painter, lambda: window.closed)


def fill_a_monitor_that_is_missing():
    Headless((16, 16)).close()
    warnings = []
    logging.getLogger("installation.render.window").addFilter(warnings.append)
    with Window(fullscreen=True, monitor=3) as window:
        painter = Painter(window)
        painter.show(scene_of(*passers_by(10, 10), rotate=90), MORNING + 900)
        run_until(window, painter, lambda: shows_the_picture(window, painter))
        assert window.size == (1280, 720)
        assert glfw.get_input_mode(window.handle, glfw.CURSOR) == glfw.CURSOR_HIDDEN
        glfw.set_window_monitor(window.handle, None, 0, 0, 300, 200, 0)  # as glfw does when a screen is switched off
        run_until(window, painter, lambda: glfw.get_window_monitor(window.handle) and window.size == (1280, 720))
        run_until(window, painter, lambda: shows_the_picture(window, painter))
    assert "Monitor 3" in warnings[0].getMessage()


def open_a_window_then_fill_the_screen():
    for wanted, size in ({"size": (400, 200)}, (400, 200)), ({"fullscreen": True}, (720, 1280)):
        with Window(**wanted) as window:
            painter = Painter(window)
            painter.show(scene_of(*passers_by(10, 10)), MORNING + 900)
            run_until(window, painter, lambda window=window, size=size: window.size == size)
            assert not window.closed


@pytest.mark.parametrize("as_on_gpu", [False, True], ids=["software", "as on a GPU"])
def test_a_window_paints_resizes_drags_and_closes(x11, as_on_gpu):
    tell(paint_resize_drag_and_escape, as_on_gpu)


def test_full_screen_falls_back_to_the_first_monitor_hides_the_cursor_and_returns(x11):
    tell(fill_a_monitor_that_is_missing)


def test_on_wayland_a_window_has_its_size_in_pixels_and_fills_a_scaled_upright_screen(wayland, monkeypatch):
    monkeypatch.setenv("XDG_SESSION_TYPE", "wayland")
    tell(open_a_window_then_fill_the_screen)


def test_a_wayland_kiosk_without_a_desktop_session_gets_a_window(wayland, command):
    done = command("run", "--source", "demo:empty", "--duration", 0.2, "--port", 0, "--fullscreen")
    assert "no window" not in done.stdout


def fill_a_monitor_that_runs_at_30_hertz():
    """Xvfb has no refresh rate, so its mode is given one. What counts is what glfw is asked for."""
    real_mode, asked = glfw.get_video_mode, []
    glfw.get_video_mode = lambda monitor: real_mode(monitor)._replace(refresh_rate=30)
    hint, move = glfw.window_hint, glfw.set_window_monitor
    glfw.window_hint = lambda name, value: asked.append(value) if name == glfw.REFRESH_RATE else hint(name, value)
    glfw.set_window_monitor = lambda *arguments: asked.append(arguments[-1])
    with Window(fullscreen=True) as window:
        move(window.handle, None, 0, 0, 300, 200, 0)
        window.poll()
    assert asked == [30, 30]


def test_full_screen_keeps_the_refresh_rate_also_when_it_returns(x11):
    tell(fill_a_monitor_that_runs_at_30_hertz)


def test_headless_gl_goes_on_to_the_next_device_when_the_card_will_not_open(monkeypatch):
    create = moderngl.create_context

    def behind_a_locked_card(device_index, **settings):
        if device_index == 0:
            raise OSError("eglInitialize failed (0x3001)")
        return create(device_index=device_index - 1, **settings)

    monkeypatch.setattr(moderngl, "create_context", behind_a_locked_card)
    with Headless((64, 36)) as screen:
        assert drawn(Painter(screen), scene_of(walk([(1, 1), (15, 8)]))).any()


def test_without_a_display_there_is_one_clear_message():
    assert not has_display()
    with pytest.raises(Problem, match="--headless"):
        Window()

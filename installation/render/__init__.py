"""The wall's picture, in OpenGL."""

import os

# glfw chooses its library when imported, by a variable that a desktop sets and a kiosk under systemd does not.
if os.environ.get("WAYLAND_DISPLAY") and not os.environ.get("DISPLAY"):
    os.environ.setdefault("PYGLFW_LIBRARY_VARIANT", "wayland")

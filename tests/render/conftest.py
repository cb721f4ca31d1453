import pytest

from installation.render import ink
from installation.render.painter import Painter
from installation.render.screen import Headless
from tests.render.walks import SIZE


@pytest.fixture(scope="package")
def shared_wall():
    with Headless(SIZE) as screen:
        yield screen, Painter(screen)


@pytest.fixture
def screen(shared_wall):
    screen, _ = shared_wall
    screen.size = SIZE
    yield screen
    screen.activate()
    assert screen.resources.context.error == "GL_NO_ERROR"


@pytest.fixture
def painter(shared_wall, screen):
    return shared_wall[1]


@pytest.fixture(scope="class")
def plain_nib():
    """Strokes without a rim, so that a pixel tells how much of it a stroke covers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ink, "RIM_WIDTHS", (1000, 2000))
        yield

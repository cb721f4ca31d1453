"""A scene on paper, at a printer's resolution. It is drawn in tiles, since no graphics card holds it whole."""

from pathlib import Path
from typing import Any

from PIL import Image, ImageCms, ImageDraw, ImageFont

from installation.errors import Problem
from installation.export.paper import MM_PER_INCH, Paper, caption_font
from installation.export.picture import CAPTION_COLOUR, render_tiles
from installation.export.plotter import plotter_svg
from installation.files import replacing
from installation.model import Scene
from installation.progress import progress
from installation.render.view import View

LONGEST_SIDE_PX = 24_000  # 2 m at 300 dpi
TILE = (2048, 2048)
_JPEG = {"quality": 95, "subsampling": 0}  # thin coloured lines need their full chroma
SAVING: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 1},  # dither compresses badly whatever the effort
    ".tif": {"format": "TIFF", "compression": "tiff_lzw"},
    ".pdf": {"format": "PDF", "title": "leave a trace", **_JPEG},
    ".jpg": {"format": "JPEG", **_JPEG},
}
SAVING |= {".tiff": SAVING[".tif"], ".jpeg": SAVING[".jpg"]}


def save_print(scene: Scene, t: float, paper: Paper, dpi: int, path: Path) -> None:
    if paper.turnable and View(scene, (9, 16)).scale > View(scene, (16, 9)).scale:
        paper = paper.turned()
    if (suffix := path.suffix.lower()) == ".svg":
        with replacing(path) as draft:
            draft.write_text(plotter_svg(scene, paper), encoding="utf-8")
        return
    sheet = _sheet(scene, t, paper, dpi / MM_PER_INCH)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for _ in progress([path], "Saving", None):
        with replacing(path) as draft:
            sheet.save(draft, dpi=(dpi, dpi), icc_profile=profile, **SAVING[suffix])


def _sheet(scene: Scene, t: float, paper: Paper, px_per_mm: float) -> Image.Image:
    size = round(paper.width * px_per_mm), round(paper.height * px_per_mm)
    if max(size) > LONGEST_SIDE_PX:
        raise Problem(f"That is {max(size):,} pixels long, and the limit is {LONGEST_SIDE_PX:,}. Lower --dpi.")
    sheet = Image.new("RGB", size, "white")
    if paper.caption:
        _write_caption(sheet, paper, px_per_mm)
    left, top, right, bottom = (round(edge * px_per_mm) for edge in paper.picture_box)
    width, height = right - left, bottom - top
    boxes = [
        (x, y, min(x + TILE[0], width), min(y + TILE[1], height))
        for y in range(0, height, TILE[1])
        for x in range(0, width, TILE[0])
    ]
    tiles = progress(render_tiles(scene, t, (width, height), boxes), "Drawing", len(boxes))
    for tile, (x, y, _, _) in zip(tiles, boxes, strict=True):
        sheet.paste(Image.fromarray(tile), (left + x, top + y))
    return sheet


def _write_caption(sheet: Image.Image, paper: Paper, px_per_mm: float) -> None:
    x, y, room = (length * px_per_mm for length in paper.caption_box)
    font = ImageFont.truetype(caption_font(paper.caption), max(paper.letter_height * px_per_mm, 1))
    if (length := font.getlength(paper.caption)) > room:
        font = font.font_variant(size=max(font.size * room / length, 1))
    ImageDraw.Draw(sheet).text((x, y), paper.caption, CAPTION_COLOUR, font, anchor="ls")

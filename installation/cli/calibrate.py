"""`calibrate lens` and `calibrate floor`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from installation.cli.options import IMAGE_SUFFIXES, OutputOption, SiteOption, check_not_input, check_to_write
from installation.errors import Problem

if TYPE_CHECKING:
    from installation.config import NamedCamera
    from installation.geometry.rig import CameraGeometry

app = typer.Typer(help="Measure a camera's lens, and the floor in its picture.", no_args_is_help=True)

ENOUGH_COVERAGE = 0.6  # of the picture; below it, the model is a guess towards the edges


@app.command()
def lens(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A dozen photos of a chessboard.")],
    output: OutputOption = Path("lens.yml"),
    board: Annotated[str, typer.Option(metavar="NxM", help="Inner corners across and down.")] = "9x6",
    square: Annotated[float, typer.Option(metavar="METRES", help="The side of one square.")] = 0.025,
    site: SiteOption = None,
) -> None:
    """Measure the lens on photos of a chessboard. Writes the model that fits better, ordinary or fisheye."""
    from installation.config import load_site
    from installation.files import check_writable
    from installation.setup.chessboard import fit_lens

    match = re.fullmatch(r"(\d\d?) *[xX\u00d7] *(\d\d?)", board.strip())
    if not match or min(int(match[1]), int(match[2])) < 3:
        raise Problem(f"'{board}' is not a board. Count its inner corners, 3 to 99 each way, and write them like 9x6.")
    if not 0.001 <= square <= 1:
        raise Problem(f"--square is in metres, from 0.001 to 1, so 25 mm is 0.025; {square:g} is out of range.")
    if output.suffix.lower() not in (".yml", ".yaml"):
        raise Problem(f"Cannot write {output}: a lens file's name ends in .yml.")
    check_writable(output)
    in_use = {camera.lens.resolve() for camera in load_site(site).all_cameras if camera.lens}

    fit = fit_lens(folder, (int(match[1]), int(match[2])), square)
    fit.lens.save(output, fit.rms_px)
    for name, reason in fit.left_out.items():
        print(f"Left out {name}: {reason}.")
    width, height = fit.lens.size
    print(f"{fit.used} photos of {width}x{height}: focal length {fit.lens.focal[0]:.1f} px, error {fit.rms_px:.2f} px.")
    print("It is a fisheye lens." if fit.lens.fisheye else "It is an ordinary lens.")
    if fit.coverage < ENOUGH_COVERAGE:
        print(f"The boards span only {fit.coverage:.0%} of the picture. Add photos with the board in its corners.")
    if output.resolve() in in_use:
        print(f"Wrote {output}, which the site uses. Restart the wall.")
    else:
        print(f"Wrote {output}. Name it as the lens file in the console, or as camera.lens in the site file.")


@app.command()
def floor(
    point: Annotated[
        list[str] | None,
        typer.Option(metavar="U,V=X,Y", help="A pixel and its place in metres; four or more. Default: the site's."),
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="A photo, footage or a camera. Default: the site's camera.")
    ] = None,
    camera: Annotated[str | None, typer.Option(metavar="NAME", help="One of [[cameras]]. Default: each.")] = None,
    output: OutputOption = Path("floor-check.png"),
    save: Annotated[bool, typer.Option("--save", help="Put the given points into the site file.")] = False,
    site: SiteOption = None,
) -> None:
    """Fit the floor to four or more points. Prints the error, and writes a picture with a metre grid to check it on."""
    from installation import tomlfile
    from installation.config import Site
    from installation.geometry.rig import Rig, naming_camera
    from installation.web.camera_edits import camera_edit
    from installation.web.editing import EditedFile, revised

    if save and not (site and point):
        raise Problem("--save puts the points of --point into the file of --site, so give both.")
    check_to_write(output, "a picture", IMAGE_SUFFIXES)
    edited = EditedFile(Site, site) if site else None
    before = edited.content() if edited else Site()
    names = _chosen([each.name for each in before.all_cameras], camera, only_one=bool(point or source))
    changes = camera_edit(before, names[0], _parse_points(point)) if point else {}
    settings = edited.content(changes) if edited else tomlfile.parse(Site, revised("", changes), Path("--point"))
    rig = Rig.from_site(settings)
    if not any(rig.camera(name).fit for name in names):
        raise Problem("There are no floor points yet. Mark them in the console, or give four like --point 120,80=0,0.")

    for each in (each for each in settings.all_cameras if each.name in names):
        if settings.cameras:
            print(f"Camera '{each.name}':")
        picture = output.with_stem(f"{output.stem}-{each.name}") if len(names) > 1 else output
        with naming_camera(each.name, settings):
            _check(each, rig.camera(each.name), source, picture)
    if save and edited:
        edited.save(changes)
        print(f"Saved the points in {site}.")
    elif changes:
        print(f"Add --save, or put this into the site file:\n\n{revised('', changes)}")


def _chosen(names: list[str], name: str | None, only_one: bool) -> list[str]:
    if name is not None and name not in names:
        raise Problem(f"There is no camera '{name}'. Choose from {', '.join(names)}.")
    if name is None and only_one and len(names) > 1:
        raise Problem(f"Say with --camera which one this is for: {', '.join(names)}.")
    return [name] if name else names


def _check(camera: "NamedCamera", geometry: "CameraGeometry", source: str | None, output: Path) -> None:
    """Print how well one camera's points fit, and write its check picture if there is a picture to draw on."""
    import PIL.Image

    from installation.config import names_the_demo
    from installation.export.picture import save_image
    from installation.geometry.check_picture import check_picture
    from installation.setup.snapshot import one_picture

    if not geometry.fit or not geometry.has_pictures:
        print("It is a tracker, with no picture to check." if geometry.fit else "It has no floor points yet.")
        return
    source = source or (None if names_the_demo(camera.source) else camera.source)
    check_not_input(output, source, camera.empty_floor)
    if source:
        picture = one_picture(source, camera)
        save_image(PIL.Image.fromarray(check_picture(picture, geometry)[..., ::-1]), output)
    for number, (pixel, error) in enumerate(zip(camera.image_points, geometry.fit.errors_cm, strict=True), 1):
        print(f"Point {number}, at pixel {pixel[0]:g},{pixel[1]:g}: {error:.1f} cm")
    print(geometry.fit.summary)
    print(f"Wrote {output}: its grid should follow the tiles." if source else "For a check picture, add --source.")


def _parse_points(texts: list[str]) -> dict[str, list[list[float]]]:
    number = r"\s*(-?\d{1,9}(?:\.\d+)?)\s*"
    rows = []
    for text in texts:
        if not (match := re.fullmatch(f"{number},{number}={number},{number}", text)):
            raise Problem(f"'{text}' is not a point. Write the pixel, then its place in metres, like 120,80=0,4.5.")
        rows.append([float(part) for part in match.groups()])
    if len(rows) < 4:
        raise Problem(f"The floor needs four or more points, not {len(rows)}. Repeat --point for each.")
    return {"image_points": [row[:2] for row in rows], "floor_points": [row[2:] for row in rows]}

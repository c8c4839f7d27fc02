"""Images, made small enough that their cost to a model is known beforehand."""

import base64
import io
from pathlib import Path
from typing import IO

from PIL import Image, ImageOps

from .document import Document, Page, Unreadable

LONGEST_SIDE = 1500
MOST_PIXELS = 940_000


def read(path: Path) -> Document:
    image = opened(path)

    def frame(index: int) -> Image.Image:
        image.seek(index)
        return image

    pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    about = f"{image.format} image, {image.width} x {image.height}"
    return Document(about, lambda index: Page(picture=lambda: frame(index), only_picture=True), pages)


def opened(source: Path | IO[bytes]) -> Image.Image:
    Image.MAX_IMAGE_PIXELS = 110_000_000  # refused at twice this, which is more than a phone's camera makes
    try:
        return Image.open(source)
    except Image.DecompressionBombError:
        raise Unreadable("It has over 220 million pixels. Ask for a smaller picture.") from None


def scale(width: float, height: float) -> float:
    """What brings a picture to the largest size that is sent."""
    return float(min(LONGEST_SIDE / max(width, height), (MOST_PIXELS / (width * height)) ** 0.5))


def encoded(image: Image.Image) -> str:
    """An upright JPEG on white, in base64."""
    factor = min(scale(*image.size), 1)
    size = (max(int(image.width * factor), 1), max(int(image.height * factor), 1))
    image.draft(None, size)
    if image.mode.startswith("I;16"):
        image = image.point(lambda value: value / 256).convert("L")
    elif image.mode in ("1", "P"):  # these would be shrunk by dropping pixels, and thin strokes with them
        image = image.convert("L" if image.mode == "1" else "RGBA")
    image.thumbnail(size, Image.Resampling.LANCZOS)
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    paper = Image.new("RGB", upright.size, "white")
    paper.paste(upright, mask=upright)
    paper.save(saved := io.BytesIO(), "JPEG", quality=80)
    return base64.b64encode(saved.getvalue()).decode()

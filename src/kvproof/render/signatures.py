"""Tells by its contents whether kvproof rendered a file, for folders that list no checksums."""

import json
import struct
from collections.abc import Set

from kvproof.render.documents import Document

# The first release drew at this resolution, whatever later ones do.
_DOTS_PER_INCH = 130
_POINTS_PER_INCH = 72
_SVG_START = b'<?xml version="1.0" encoding="utf-8" standalone="no"?>\n<!DOCTYPE svg'


def is_page(data: bytes, title: str) -> bool:
    return f"<title>{title}</title>\n<style>".encode() in data and data.rstrip().endswith(b"</html>")


def document_with(data: bytes, keys: Set[str]) -> Document | None:
    """The JSON object, if it has these keys and is laid out as kvproof does it."""
    try:
        found = json.loads(data)
    except (ValueError, RecursionError):
        return None
    if not isinstance(found, dict) or not keys <= found.keys():
        return None
    return found if data == f"{json.dumps(found, indent=2)}\n".encode() else None


def is_figure(data: bytes, kind: str) -> bool:
    """Whether matplotlib saved it, with kvproof's settings in place of its own resolution and date."""
    if b"Matplotlib v" not in data:
        return False
    if kind == "png":
        per_metre = round(_DOTS_PER_INCH / 0.0254)
        return b"pHYs" + struct.pack(">II", per_metre, per_metre) in data
    if kind == "pdf":
        # A viewer adds annotations after the end mark, and then another.
        return b"/CreationDate" not in data and data.count(b"%%EOF") == 1
    return b"<dc:date>" not in data and data.startswith(_SVG_START)


def has_size(data: bytes, kind: str, width: float, height: float) -> bool:
    """Whether the figure measures so many inches."""
    if kind == "png":
        pixels = struct.pack(">II", round(width * _DOTS_PER_INCH), round(height * _DOTS_PER_INCH))
        return b"IHDR" + pixels in data
    corner = f"0 0 {width * _POINTS_PER_INCH:g} {height * _POINTS_PER_INCH:g}"
    return (f"/MediaBox [ {corner} ]" if kind == "pdf" else f'viewBox="{corner}"').encode() in data

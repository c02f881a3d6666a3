"""Writers for the corners of picture formats that Pillow does not reach."""

import struct
import zlib

import numpy as np


def bmp_header(width, height, bits, compression=0, palette=b"", masks=b"", header_bytes=40):
    info = struct.pack("<IiiHHI20x", header_bytes, width, height, 1, bits, compression) + masks
    info = info.ljust(header_bytes, b"\0") + palette
    return b"BM" + struct.pack("<I4xI", 0, 14 + len(info)) + info


def bmp_palette(levels):
    return b"".join(bytes([level] * 3 + [0]) for level in levels)


def png(samples, interlaced=False):
    """From an array of rows, columns and channels."""
    height, width, channels = samples.shape
    passes = [
        (0, 0, 8, 8),
        (4, 0, 8, 8),
        (0, 4, 4, 8),
        (2, 0, 4, 4),
        (0, 2, 2, 4),
        (1, 0, 2, 2),
        (0, 1, 1, 2),
    ]
    stored = samples.astype(samples.dtype.newbyteorder(">"))
    parts = [stored[y::down, x::across] for x, y, across, down in passes] if interlaced else [stored]
    rows = b"".join(b"\0" + row.tobytes() for part in parts for row in part)
    kind = [0, 4, 2, 6][channels - 1]
    header = struct.pack(">IIBBBBB", width, height, 8 * samples.itemsize, kind, 0, 0, interlaced)
    chunks = [b"IHDR" + header, b"gAMA" + struct.pack(">I", 100_000), b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def tiff(samples, order="<", tiled=False, planar=False, deflate=False, photometric=None):
    """From an array of rows, columns and channels, in tiles of 16 by 16 or strips of 16 rows."""
    height, width, channels = samples.shape
    stored = samples.astype(samples.dtype.newbyteorder(order))
    if tiled:
        stored = np.pad(stored, [(0, -height % 16), (0, -width % 16), (0, 0)], constant_values=77)
    across = 16 if tiled else width
    pieces = [
        plane[y : y + 16, x : x + across].tobytes()
        for plane in (np.moveaxis(stored, 2, 0) if planar else [stored])
        for y in range(0, height, 16)
        for x in range(0, width, across)
    ]
    pieces = [zlib.compress(piece) if deflate else piece for piece in pieces]
    sizes = [len(piece) for piece in pieces]
    starts = list(8 + np.cumsum([0, *sizes[:-1]]))
    fields = {256: [width], 257: [height], 258: [8 * samples.itemsize] * channels, 259: [8 if deflate else 1]}
    fields |= {
        262: [1 + (channels > 2) if photometric is None else photometric],
        277: [channels],
        284: [1 + planar],
    }
    fields |= (
        {322: [16], 323: [16], 324: starts, 325: sizes} if tiled else {273: starts, 278: [16], 279: sizes}
    )
    body, entries = b"".join(pieces), b""
    for tag, values in sorted(fields.items()):
        entries += struct.pack(
            f"{order}HHII", tag, 4, len(values), values[0] if len(values) == 1 else 8 + len(body)
        )
        body += struct.pack(f"{order}{len(values)}I", *values)
    head = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(body))
    return head + body + struct.pack(f"{order}H", len(fields)) + entries + bytes(4)

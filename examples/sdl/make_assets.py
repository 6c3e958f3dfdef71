#!/usr/bin/env python3
"""Writes the example's image and sound into ./assets."""

import struct
import wave
import zlib
from pathlib import Path


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


Path("assets").mkdir(exist_ok=True)
header = struct.pack(">IIBBBBB", 32, 16, 8, 0, 0, 0, 0)
rows = (b"\0" + bytes(range(0, 256, 8))) * 16
Path("assets/hero.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b""))

with wave.open("assets/theme.wav", "wb") as theme:
    theme.setparams((1, 2, 22050, 0, "NONE", ""))
    theme.writeframes(struct.pack("<50h", *[4000] * 25, *[-4000] * 25) * 100)

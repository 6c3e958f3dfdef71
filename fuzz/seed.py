#!/usr/bin/env python3
"""Writes a starting corpus for each target: seed.py LPAK"""

import gzip
import json
import os
import struct
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

FILES = {"a.txt": b"one", "a/b": b"two" * 50, "A/c/d": b"", "caf\u00e9": b"one", "DEPS": b"tex 1.0~a\r\nbase\n"}
INDEX = "# x\npack base.lpak\npatch.lpak\npack map_1.pk3\n from a\n at b/\n group g\n empty-deletes\ntex_1.0~a.pk3\n"
MORE = "gamedir id1\noptional\npackages p\npackage a 1\nroot .\nhome x\nhome-first\nignorecase\nverify\nsplash a\n"
MORE += f"untrusted a/b\nmax-file-size 9\ntrust RW{'Q' * 54}\n"
LINES = [b"c0:p1:ae3:gbks2:ff", b"https://a:%40@[::1]:8/b c/lpak-manifest.json?d#e"]
GOLDEN = Path(__file__).parent.parent / "lpak-reader/tests/golden"
SIGNED = Path(__file__).parent.parent / "lpak-remote/tests/golden/signed"
# One block that repeats a byte 4,096 times.
REPEATING_FRAME = b"\x28\xb5\x2f\xfd\0\x10\x03\x80\0z"


def write_zip(path: Path, method: int, zip64: bool) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (FILES | {"link": b"a/../a.txt", "folder-link": b"A", "empty/": b""}).items():
            info = zipfile.ZipInfo(name)
            info.compress_type, info.external_attr = method, (0o120777 if "link" in name else 0o100644) << 16
            with archive.open(info, "w", force_zip64=zip64) as entry:
                entry.write(data)


def quake_pak() -> bytes:
    body = table = b""
    for name, data in FILES.items():
        table += struct.pack("<56sII", name.encode(), 12 + len(body), len(data))
        body += data
    return struct.pack("<4sII", b"PACK", 12 + len(body), len(table)) + body + table


def tables() -> list[bytes]:
    """A GRP, a HOG, a HOG2, an MVL and a WAD, each with the target's number for it in place of its signature."""
    files = [(name.encode(), data) for name, data in FILES.items()]
    count, body = struct.pack("<I", len(files)), b"".join(FILES.values())
    grp, hog, mvl, lumps, offset = count, b"", count, b"", 12
    hog2 = count + struct.pack("<I56x", 68 + 48 * len(files))
    for name, data in files:
        grp += struct.pack("<12sI", name, len(data))
        hog += struct.pack("<13sI", name, len(data)) + data
        hog2 += struct.pack("<36s4xII", name, len(data), 1000)
        mvl += struct.pack("<13sI", name, len(data))
        lumps += struct.pack("<II8s", offset, len(data), name)
        offset += len(data)
    wad = count + struct.pack("<I", offset) + body + lumps
    return [bytes([number]) + rest for number, rest in enumerate([grp + body, hog, hog2 + body, mvl + body, wad])]


def seven_zips(work: Path) -> list[bytes]:
    """One for each method, with a plain header, and one whose header is compressed."""
    folder = work / "7z"
    folder.mkdir()
    for name, data in FILES.items():
        (folder / name.replace("/", "-")).write_bytes(data)
    methods = ["-m0=Copy", "-m0=LZMA", "-m0=LZMA2", "-m0=PPMd", "-mf=BCJ", "-mf=BCJ2", "-mf=Delta:2", "-ms=off"]
    archives = []
    for number, flags in enumerate([[], *([method, "-mhc=off"] for method in methods)]):
        archive = work / f"{number}.7z"
        subprocess.run(["7z", "a", *flags, archive, "."], cwd=folder, check=True, capture_output=True)
        archives.append(archive.read_bytes())
    return archives


def partial_pack() -> bytes:
    """A stub of 80 bytes, and a table that says that both blocks are here."""
    size = (GOLDEN / "version-2-checksums.lpak").stat().st_size
    head = struct.pack("<8sQ496x", b"LPAKTBL1", size)
    return f"LPAKPART {'a' * 64}\n".encode().ljust(80) + head + struct.pack("<II", 1 << 17, 1 << 17)


def responses() -> list[bytes]:
    """Each follows the target's number for the file that it answers for."""
    pack, index = ((SIGNED / "site" / name).read_bytes() for name in ["game.lpak", "lpak-index.json"])
    size, date = len(pack), "Sun, 06 Nov 1994 08:49:37 GMT"
    answers = [
        (0, f"200 OK\r\nContent-Type: text/html\r\nContent-Length: {size}", pack),
        (0, f"206 Partial Content\r\nContent-Range: bytes 0-{size - 1}/{size}", pack),
        (0, "200 OK\r\nTransfer-Encoding: chunked", b"%x\r\n%b\r\n0\r\n\r\n" % (size, pack)),
        (0, f"503 Busy\r\nServer: AmazonS3\r\nDate: {date}\r\nRetry-After: {date}", b""),
        (0, "429 Busy\r\nRetry-After: 1000", b""),
        (1, '200 OK\r\nContent-Encoding: gzip\r\nETag: "a"', gzip.compress(index)),
    ]
    return [bytes([number]) + f"HTTP/1.1 {head}\r\n\r\n".encode() + body for number, head, body in answers]


def seeds(lpak: Path, work: Path) -> dict[str, list[bytes]]:
    def run(command: str) -> None:
        variables = os.environ | {"LPAK_KEY_PASSWORD": ""}
        subprocess.run([lpak, *command.split()], cwd=work, env=variables, check=True, capture_output=True)

    def read(*names: str) -> list[bytes]:
        return [(work / name).read_bytes() for name in names]

    write_zip(work / "map_1.pk3", zipfile.ZIP_DEFLATED, False)
    write_zip(work / "tex_1.0~a.pk3", zipfile.ZIP_STORED, True)
    (work / "packs.index").write_text(INDEX)
    run("pack --from map_1.pk3 -o base.lpak")
    write_zip(work / "bzip2", zipfile.ZIP_BZIP2, False)
    write_zip(work / "lzma", zipfile.ZIP_LZMA, False)
    run("pack --from map_1.pk3 -o small --compress")
    run("pack --from map_1.pk3 -o old --format 1")
    run("pack --add packs.index=a/b -o new")
    run("diff base.lpak new -o patch.lpak --any-base")
    run("publish .")
    (work / "ha").write_text("ha" * 70_000)
    (work / "a.txt").write_text("hello\n")
    run("pack ha a.txt --compress=fast -o reused")
    run("keygen -o secret")
    program = lpak.read_bytes()[:4096]
    signature = (SIGNED / "site/lpak-manifest.json.minisig").read_bytes()
    site = SIGNED.parent / "format-2/site"
    release = (site / "lpak-manifest.json").read_bytes()
    described = json.loads(release)
    names = (site / f"lpak-{described['index']['sha256']}.blob").read_bytes()
    size = described["release"]["files"]["game"]["size"]
    return {
        "lpak2": read("base.lpak", "patch.lpak", "small") + [(GOLDEN / "version-2-filtered.lpak").read_bytes()],
        "checksums": [bytes(4), b"\0\0\x03\1\0\0\x09\2"],
        "frames": [b"\0\x20\0\x0c" + b"\xfe".join([REPEATING_FRAME] * 2)],
        "filters": [
            bytes([4, 3, 20, 34, 6]) + bytes(range(99)),
            b"DDS |" + bytes(79) + b"DXT5" + bytes(40) + bytes(range(256)) * 3,
            b"\xabKTX 11\xbb" + bytes(20) + b"\xf0\x83" + bytes(400),
            b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\1\0\2\0" + bytes(10) + b"\x10\0data" + bytes(range(256)),
        ],
        "partial": [partial_pack()],
        "delta": [(GOLDEN / "version-2-delta.lpak").read_bytes()],
        "recipe": read("base.lpak", "small"),
        "signature": [(GOLDEN / "version-2-signed.lpak").read_bytes()],
        "one_file": [b"\x7fELF" + (GOLDEN / "one-file-1").read_bytes()[65536:], b"MZ" + bytes(300), program],
        "old_pack": read("reused"),
        "lines": [b"hit\topen\ta\tgame.lpak", (GOLDEN / "signed.pub").read_bytes(), *LINES],
        "manifest_signature": [signature + b"\0" + (SIGNED / "lpak-trust").read_bytes()],
        "lpak1": read("old"),
        "zip": read("map_1.pk3", "tex_1.0~a.pk3", "bzip2", "lzma"),
        "seven_zip": seven_zips(work),
        "pak": [quake_pak()],
        "tables": tables(),
        "packs_index": [(INDEX + MORE).encode()],
        "dependencies": [FILES["DEPS"] + b"# c\nmap_2_0123abcd.dpk 2:1-a\n"],
        "metadata": [
            b"\0".join(read("lpak-manifest.json", "lpak-index.json")),
            release + b"\0" + names,
            (SIGNED.parent / "earlier/lpak-manifest.json").read_bytes(),
        ],
        "patch": [size.to_bytes(2, "little") + patch.read_bytes() for patch in site.glob("*.patch")],
        "responses": responses(),
        "secret_key": read("secret.key"),
        "packignore": [b"# c\r\n*.txt\n!/a/**/b/\n[a-c[:alpha:]]?\\ \n*a*a*b\n"],
    }


with tempfile.TemporaryDirectory() as scratch:
    for target, inputs in seeds(Path(sys.argv[1]).resolve(), Path(scratch)).items():
        folder = Path(__file__).parent / "corpus" / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(data)

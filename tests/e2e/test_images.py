"""Figures as providers get them, checked against Pillow."""

import hashlib
import io
import struct
import subprocess
import zlib

import numpy as np
import pytest
from conftest import ROOT
from PIL import Image, ImageOps

RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)


def flag(width=64, height=48):
    """Blue with a red top left quarter, so that every turn and flip of it differs."""
    image = Image.new("RGB", (width, height), BLUE)
    image.paste(RED, (0, 0, width // 2, height // 2))
    return image


def noise(side, seed=0):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (side, side, 3), "u1"))


def encode(image, kind, **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def vips(shell, *arguments):
    subprocess.run([ROOT / "build/env/bin/vips", *arguments], cwd=shell.folder, check=True)
    return (shell.folder / arguments[2].split("[")[0]).read_bytes()


def load_all(shell, files):
    paths = [shell.write(f"figure [{i}].dat", file) for i, file in enumerate(files)]
    results = []
    for i, facts in enumerate(shell.run(*paths, program="drive-images").json):
        result = (shell.folder / f"out-{i}").read_bytes()
        image = Image.open(io.BytesIO(result))
        assert facts == {
            "media_type": {"PNG": "image/png", "JPEG": "image/jpeg"}[image.format],
            "hash": hashlib.sha256(result).hexdigest(),
            "width": image.width,
            "height": image.height,
        }
        results.append(result)
    return results


def load(shell, file):
    return Image.open(io.BytesIO(load_all(shell, [file])[0]))


def refusal(shell, file):
    return shell.run(shell.write("bad.png", file), program="drive-images", status=2).err


def assert_looks_like(actual, expected, tolerance=4):
    assert actual.size == expected.size
    a, b = (np.asarray(image.convert("RGBA"), float) for image in (actual, expected))
    assert np.abs(a - b).mean() <= tolerance


def test_ordinary_figures_keep_their_bytes(shell):
    files = [encode(flag().convert(mode), "PNG") for mode in ("RGB", "RGBA", "LA", "L", "P", "1")]
    files += [encode(flag(), "JPEG"), encode(flag().convert("L"), "JPEG", progressive=True)]
    shell.write("plain.png", files[1])
    files.append(vips(shell, "copy", "plain.png", "interlaced.png[interlace]"))
    assert load_all(shell, files) == files


@pytest.mark.parametrize("suffix", ["webp", "tif", "avif", "heic"])
def test_other_formats_are_converted(shell, suffix):
    shell.write("flag.png", encode(flag(), "PNG"))
    assert_looks_like(load(shell, vips(shell, "copy", "flag.png", f"flag.{suffix}")), flag())


@pytest.mark.parametrize("kind, mode", [("PNG", "RGBA"), ("PNG", "LA"), ("TIFF", "RGBA")])
def test_transparency_is_flattened_onto_white(shell, kind, mode):
    image = flag().convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 40, 64, 48))
    image.paste((0, 0, 0, 128), (0, 30, 64, 40))
    image = image.convert(mode)
    expected = Image.alpha_composite(Image.new("RGBA", image.size, WHITE), image.convert("RGBA"))
    assert_looks_like(load(shell, encode(image, kind)), expected, 0.5)


@pytest.mark.parametrize("kind", ["PNG", "GIF"])
def test_a_transparent_palette_entry_becomes_white(shell, kind):
    image = flag().quantize(2)
    result = load(shell, encode(image, kind, transparency=image.getpixel((0, 0)))).convert("RGBA")
    assert [result.getpixel(at) for at in [(0, 0), (60, 40)]] == [(*WHITE, 255), (*BLUE, 255)]


@pytest.mark.parametrize("kind, orientation", [("JPEG", 2), ("JPEG", 6), ("PNG", 8), ("WEBP", 3)])
def test_a_turned_photograph_is_set_upright(shell, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = encode(flag(), kind, exif=exif)
    result = load(shell, file)
    assert_looks_like(result, ImageOps.exif_transpose(Image.open(io.BytesIO(file))))
    assert result.getexif().get(0x0112, 1) == 1


def test_cmyk_becomes_rgb(shell):
    result = load(shell, encode(Image.new("CMYK", (40, 30), (0, 255, 255, 0)), "JPEG"))
    assert result.mode == "RGB"
    assert_looks_like(result, Image.new("RGB", (40, 30), RED), 30)


@pytest.mark.parametrize(
    "kind, dtype, brightest",
    [("PNG", "u2", 65535), ("TIFF", "u2", 4095), ("TIFF", "f4", 1e-3), ("TIFF", "i4", 10**6)],
)
def test_an_instruments_deep_samples_stay_visible(shell, kind, dtype, brightest):
    ramp = np.linspace(0, 1, 64 * 48).reshape(48, 64)
    result = load(shell, encode(Image.fromarray((ramp * brightest).astype(dtype)), kind))
    assert_looks_like(result, Image.fromarray((ramp * 255).astype("u1")), 1.5)


def test_oversized_figures_are_scaled_down(shell):
    assert_looks_like(load(shell, encode(flag(4000, 1000), "PNG")), flag(2000, 500), 1)
    assert load(shell, encode(flag(9000, 2), "PNG")).size == (2000, 1)


def test_figures_fit_the_byte_limits_alone_and_together(shell):
    small = encode(flag(), "PNG")
    large = [encode(noise(1100), "PNG", compress_level=0)] * 4
    results = load_all(shell, [small, encode(noise(1200), "PNG", compress_level=0), *large])
    assert results[0] == small
    assert max(map(len, results)) <= 3_750_000 and sum(map(len, results)) <= 14_000_000


@pytest.mark.parametrize(
    "kind, mode",
    [("PNG", "RGB"), ("PNG", "LA"), ("JPEG", "RGB"), ("JPEG", "CMYK")]
    + [(kind, "RGB") for kind in ("GIF", "TIFF", "WEBP")],
)
def test_a_file_cut_short_is_refused(shell, kind, mode):
    image = noise(200).convert(mode)
    if mode == "LA":
        image.putalpha(100)
    file = encode(image, kind)
    assert "bad.png is " in refusal(shell, file[: len(file) * 2 // 3])


@pytest.mark.parametrize("kind", ["PNG", "GIF", "TIFF", "WEBP"])
def test_pages_are_never_dropped(shell, kind):
    file = encode(flag(), kind, save_all=True, append_images=[flag().rotate(180)])
    assert "has 2 pages or frames" in refusal(shell, file)


@pytest.mark.parametrize(
    "file", [b"", b"words", b"2 1\n1 2\n", b"%PDF-1.4\n", b'<svg width="9" height="9"></svg>']
)
def test_a_file_that_is_no_image_is_refused(shell, file):
    assert "bad.png is not a readable PNG, JPEG" in refusal(shell, file)


def test_too_many_pixels_are_refused_from_the_header(shell):
    png = encode(flag(), "PNG")
    header = b"IHDR" + struct.pack(">II", 50_000, 50_000) + png[24:29]
    png = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    jpeg = encode(flag(), "JPEG").replace(struct.pack(">HH", 48, 64), b"\xc3\x50" * 2, 1)
    tiff = encode(Image.new("1", (13_000, 13_000)), "TIFF", compression="group4")
    for file in png, jpeg, tiff:
        assert "over the limit of 150 megapixels" in refusal(shell, file)


def test_too_many_figures_are_refused(shell):
    path = shell.write("flag.png", encode(flag(), "PNG"))
    assert "limit of 100" in shell.run(*[path] * 101, program="drive-images", status=2).err


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def filtered_png(pixels, filters, spoil=lambda rows: rows):
    """An RGBA file with the given filter on each row, in chunks of seven bytes."""
    padded = np.pad(pixels.astype(int), ((1, 0), (1, 0), (0, 0)))
    left, above, corner = padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]
    near = np.stack([left, above, corner])
    paeth = np.choose(np.abs(left + above - corner - near).argmin(0), near)
    predictions = [0 * left, left, above, (left + above) // 2, paeth]
    rows = b"".join(
        bytes([kind]) + (pixels[y] - predictions[kind][y]).astype("u1").tobytes()
        for y, kind in enumerate(filters)
    )
    data = zlib.compress(spoil(rows))
    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 6, 0, 0, 0)
    pieces = [chunk(b"IDAT", data[at : at + 7]) for at in range(0, len(data), 7)]
    return b"".join([b"\x89PNG\r\n\x1a\n", chunk(b"IHDR", header), *pieces, chunk(b"IEND", b"")])


@pytest.mark.parametrize("kind", range(5))
def test_one_transparent_pixel_is_found_under_every_filter(shell, kind):
    pixels = np.array(noise(3, kind).convert("RGBA"))
    files = [filtered_png(pixels, [kind] * 3)]
    assert np.array_equal(Image.open(io.BytesIO(files[0])), pixels)
    for y, x in (0, 0), (0, 2), (2, 0), (2, 2):
        holed = pixels.copy()
        holed[y, x, 3] = 0
        files.append(filtered_png(holed, [kind] * 3))
    opaque, *flattened = load_all(shell, files)
    assert opaque == files[0]
    assert [Image.open(io.BytesIO(file)).mode for file in flattened] == ["RGB"] * 4


def test_damage_inside_a_png_is_found(shell):
    pixels = np.array(noise(3).convert("RGBA"))
    whole = filtered_png(pixels, [0, 1, 4])
    for file in (
        filtered_png(pixels, [0, 1, 4], lambda rows: rows[:-5]),
        filtered_png(pixels, [0, 1, 4], lambda rows: b"\x09" + rows[1:]),
        whole[:64] + bytes([whole[64] ^ 1]) + whole[65:],
    ):
        assert "bad.png is a damaged image" in refusal(shell, file)

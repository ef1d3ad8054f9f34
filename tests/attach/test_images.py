import base64
import io
import random
import struct
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from IPython import display
from matplotlib.figure import Figure
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from kimi_nb import KimiError, attach
from kimi_nb.attach import images

SECRET = b"home-address"
FORMATS = ["jpeg", "png", "webp", "gif"]


def sent(attachment):
    return base64.b64decode(attachment.parts[-1]["image_url"]["url"].split(",")[1])


def picture(attachment):
    return Image.open(io.BytesIO(sent(attachment)))


def scene():
    """A different colour in each corner."""
    image = Image.new("RGB", (64, 32), "white")
    for box, colour in [((0, 0, 32, 16), "red"), ((32, 0, 64, 16), "blue"), ((0, 16, 32, 32), 0)]:
        image.paste(colour, box)
    return image


def saved(kind, image=None, **options):
    file = io.BytesIO()
    (image or scene()).save(file, kind, **options)
    return file.getvalue()


def attached(data):
    Path("a.jpg").write_bytes(data)
    return attach.file("a.jpg")


def exif(orientation=1):
    tags = Image.Exif()
    tags[0x0112], tags[0x010E] = orientation, SECRET.decode()
    tags[0x8825] = {1: "N", 2: (39.0, 54.0, 27.0)}
    return tags.tobytes()


def segment(marker, body):
    return bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + body


def png_chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def inserted(data, at, extra):
    return data[:at] + extra + data[at:]


def png_text():
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", SECRET.decode())
    text.add_text("Comment", SECRET.decode(), zip=True)
    text.add_itxt("XML:com.adobe.xmp", SECRET.decode())
    return text


JPEG, PNG, GIF = saved("jpeg"), saved("png"), saved("gif")
HIDDEN = {
    "jpeg exif": saved("jpeg", exif=exif()),
    "jpeg comment": saved("jpeg", comment=SECRET),
    "jpeg xmp": inserted(JPEG, 20, segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + SECRET)),
    "jpeg iptc": inserted(JPEG, 20, segment(0xED, b"Photoshop 3.0\0" + SECRET)),
    "jpeg maker's": inserted(JPEG, 20, segment(0xEB, SECRET)),
    "jpeg unreadable exif": inserted(JPEG, 20, segment(0xE1, b"Exif\0\0" + SECRET)),
    "jpeg motion photo": JPEG + b"ftypmp42" + SECRET,
    "mpo": saved("mpo", save_all=True, append_images=[scene().rotate(9)], exif=exif()),
    "png exif": saved("png", exif=exif()),
    "png text": saved("png", pnginfo=png_text()),
    "png private chunk": inserted(PNG, -12, png_chunk(b"prVw", SECRET)),
    "png tail": PNG + SECRET,
    "webp exif and xmp": saved("webp", exif=exif(), xmp=SECRET),
    "gif comment": saved("gif", comment=SECRET),
    "gif tail": GIF + SECRET,
}


@pytest.mark.parametrize("name", HIDDEN)
def test_metadata_is_dropped_and_the_picture_stays(name):
    attachment = attached(HIDDEN[name])
    original = Image.open("a.jpg")
    assert attachment.label == "file a.jpg (without metadata)"
    for each in (attachment, attach.var("photo", original)):
        result = picture(each)
        difference = np.asarray(result.convert("RGB"), float) - np.asarray(original.convert("RGB"))
        assert abs(difference).mean() <= (0 if name.startswith(("png", "gif")) else 3)
        assert SECRET not in sent(each) and SECRET.decode() not in str(result.info)
        assert not result.getexif() and getattr(result, "n_frames", 1) == 1


def animation(kind, **options):
    frames = [scene().rotate(180)]
    return saved(kind, save_all=True, append_images=frames, duration=50, loop=2, **options)


PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
CLEAN = [
    *(saved(kind) for kind in FORMATS),
    *(saved(kind, icc_profile=PROFILE) for kind in ("jpeg", "png", "webp")),
    *(animation(kind) for kind in ("png", "webp", "gif")),
    saved("jpeg", Image.effect_noise((200, 200), 90), progressive=True, restart_marker_rows=1),
    saved("jpeg", scene().convert("CMYK")),
    saved("png", scene().convert("P"), transparency=0, dpi=(300, 300)),
    saved("webp", Image.new("RGBA", (5, 5), (1, 2, 3, 4))),
    saved("webp", lossless=True),
]


@pytest.mark.parametrize("number", range(len(CLEAN)))
def test_a_file_with_no_metadata_is_sent_as_it_is(number):
    attachment = attached(CLEAN[number])
    assert sent(attachment) == CLEAN[number] and attachment.label == "file a.jpg"


@pytest.mark.parametrize("kind", ["png", "webp", "gif"])
def test_an_animation_keeps_its_frames(kind):
    result = attached(animation(kind, exif=exif(), comment=SECRET))
    assert picture(result).n_frames == 2 and SECRET not in sent(result)
    assert "one frame" in attach.var("film", Image.open("a.jpg")).label


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("kind", ["jpeg", "png", "webp"])
def test_a_photo_stays_upright(kind, orientation):
    from_file = attached(saved(kind, exif=exif(orientation), comment=SECRET))
    upright = np.asarray(ImageOps.exif_transpose(Image.open("a.jpg")), float)
    for attachment in (from_file, attach.var("photo", Image.open("a.jpg"))):
        result = picture(attachment)
        assert abs(np.asarray(result.convert("RGB")) - upright).mean() < 8
        assert not result.getexif() and SECRET not in sent(attachment)
        assert "turned upright" in attachment.label


def greys(attachment):
    return np.asarray(picture(attachment).convert("L")).ravel().tolist()


@pytest.mark.parametrize(
    ("values", "dtype", "shown", "note"),
    [
        ([0, 16384, 32768, 65535], "<u2", [0, 64, 128, 255], "black is 0, white 65535"),
        ([0, 16384, 32768, 65535], ">u2", [0, 64, 128, 255], "white 65535"),
        ([32768, 32768], "<u2", [128, 128], "white 65535"),
        ([0, 1024, 4095], "<u2", [0, 64, 255], "white 4095"),
        ([-1000, 0, 3000], "i4", [0, 64, 255], "black is -1000, white 3000"),
        ([0, 100, 200], "i4", [0, 100, 200], ""),
        ([0, 1], "i4", [0, 255], "white 1"),
        ([0, 0.25, 0.75], "f4", [0, 64, 191], "white 1"),
        ([290, 292.5, 300], "f4", [0, 64, 255], "black is 290"),
        ([0, 1e-6], "f4", [0, 255], "white 1e-06"),
        ([np.nan, 0.25, 1], "f4", [0, 64, 255], "white 1"),
        ([-np.inf, 0.25, 1, np.inf], "f4", [0, 64, 255, 255], "white 1"),
        ([np.nan, np.nan], "f4", [0, 0], "white 1"),
        ([-5, -5], "f4", [0, 0], "black is -5"),
    ],
)
def test_deep_greys_are_scaled_and_not_clipped(values, dtype, shown, note):
    attachment = attach.var("scan", Image.fromarray(np.array([values], dtype)))
    assert greys(attachment) == shown
    assert note in attachment.label if note else attachment.label == "variable scan"


def test_a_16_bit_png_file_is_sent_in_8_bits():
    attachment = attached(saved("png", Image.fromarray(np.array([[0, 32768, 65535]], "u2"))))
    assert picture(attachment).mode == "L" and greys(attachment) == [0, 128, 255]


@pytest.mark.parametrize("mode", Image.MODES)
def test_every_mode_keeps_its_brightness(mode):
    grey = Image.new("RGB", (4, 4), (128, 128, 128))
    if mode.startswith("I;16"):
        image = Image.frombytes(mode, (4, 4), b"\x80" * 32)
    else:
        image = grey.convert({"La": "LA", "RGBa": "RGBA", "PA": "P"}.get(mode, "RGB")).convert(mode)
    assert np.mean(greys(attach.var("image", image))) == pytest.approx(128, abs=10)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("share", [0.005, 0.5, 0.95])
def test_a_file_that_is_cut_short_is_refused(kind, share):
    data = saved(kind, Image.effect_noise((100, 100), 90))
    with pytest.raises(KimiError, match="damaged or cut short"):
        attached(data[: int(len(data) * share)])


@pytest.mark.parametrize("name", ["jpeg exif", "png text", "webp exif and xmp", "gif comment"])
def test_a_damaged_byte_gives_a_picture_or_our_own_error(name):
    chance, refused = random.Random(1), 0
    for _ in range(150):
        data = bytearray(HIDDEN[name])
        data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            attached(data)
        except KimiError:
            refused += 1
    assert 0 < refused < 150


@pytest.mark.parametrize("side", [10_000, 60_000])
def test_too_many_pixels_are_refused_unread(side, recwarn):
    header = png_chunk(b"IHDR", struct.pack(">II", side, side) + PNG[24:29])
    with pytest.raises(KimiError, match=r"80 megapixels\. Scale it down"):
        attached(PNG[:8] + header + PNG[33:])
    assert not recwarn


def test_a_variable_that_holds_no_picture_is_refused():
    with Image.open(io.BytesIO(PNG)) as closed:
        pass
    for image in (closed, Image.open(io.BytesIO(JPEG[:-40]))):
        with pytest.raises(KimiError, match="closed, damaged or cut short"):
            attach.var("image", image)
    with pytest.raises(KimiError, match="no pixels"):
        attach.var("image", Image.new("RGB", (0, 5)))


def test_a_dark_16_bit_file_is_brought_to_8_bits_too():
    assert greys(attached(saved("png", Image.fromarray(np.array([[0, 200]], "u2"))))) == [0, 200]
    assert picture(attach.file("a.jpg")).mode == "L"


def test_axes_go_as_their_one_figure():
    figure = Figure(figsize=(2, 1))
    axes = figure.subplots(2, 2)
    whole = attach.var("v", figure)
    for value in (axes, axes.tolist(), (figure, axes), {"left": axes[0, 0]}):
        assert attach.var("v", value) == whole


def test_axes_of_several_figures_go_as_each():
    wide, tall = Figure(figsize=(3, 1)).subplots(1, 2), Figure(figsize=(1, 3)).subplots()
    both = attach.var("v", [*wide, tall])
    assert both.label == "variable v (2 figures)"
    assert both.parts[2]["text"] == "Attached figure 2 of variable v:"
    assert both.parts[1::2] == [attach.var("v", each).parts[1] for each in (wide, tall)]


@pytest.mark.parametrize("kind", ["png", "jpeg"])
@pytest.mark.parametrize("wrap", [bytes, bytearray, display.Image])
def test_embedded_image_data_is_a_picture(kind, wrap):
    assert sent(attach.var("v", wrap(saved(kind)))) == saved(kind)
    assert SECRET not in sent(attach.var("v", wrap(saved(kind, exif=exif()))))


def test_other_values_are_no_pictures():
    circle = []
    circle.append(circle)
    mixed = [Figure().subplots(), 3]
    linked = display.Image(url="http://127.0.0.1/a.png")
    for value in (b"RIFF..WAVE", [], circle, mixed, np.array([None]), linked, display.Image, None):
        assert images.from_value("v", value) is None


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: ax.hist([1, 2]),
        lambda ax: ax.hist([[1, 2], [3]], histtype="step"),
        lambda ax: ax.hist2d([1, 2], [1, 2]),
        lambda ax: ax.boxplot([1, 2]),
        lambda ax: ax.errorbar([1], [1], [1], fmt="none"),
        lambda ax: ax.pie([1, 2]),
        lambda ax: pd.Series({"a": ax, "b": ax}),
    ],
)
def test_what_a_plotting_call_returns_is_its_figure(draw):
    figure = Figure((1, 1))
    assert set(images.figures_in(draw(figure.subplots()))) == {figure}


def test_data_is_no_figure_even_beside_one():
    figure, data = Figure(), np.ones(2)
    for value in (data, data, figure), (data, data, figure.subplots()), pd.Series([[]] * 9):
        assert images.from_value("x", value) is None


def titled(title):
    figure = Figure((1, 1))
    figure.suptitle(title)
    return figure


def test_a_figure_that_cannot_be_drawn_says_why():
    with pytest.raises(KimiError, match=r"(?s)variable f cannot be drawn\. ValueError: .*\\bad"):
        attach.var("f", titled("$\\bad{ $"))


@pytest.mark.parametrize("title", ["每月的销售额", "每月的销售额 $x^2$"])
def test_missing_glyphs_are_named_once(title, recwarn, caplog):
    note = "characters with no glyph in the font are drawn as boxes: "
    note += "'每', '月', '的', '销', '售' and others"
    for _ in range(2):  # matplotlib keeps what it has laid out.
        one = attach.var("f", titled(title))
        assert (one.label, one.caveat) == (f"variable f ({note})", note)
        assert one.parts[0]["text"] == f"Attached variable f ({note}):"
    several = attach.var("f", [titled(title), titled("Sales"), titled(title)])
    assert (several.label, several.caveat) == (f"variable f (3 figures; {note})", note)
    assert not recwarn and not caplog.records

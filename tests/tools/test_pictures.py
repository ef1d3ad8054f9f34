import io
import json

import PIL.Image
import pytest
from matplotlib.figure import Figure
from support.service import assert_valid, calls, says

import kimi_nb


def photo(colour="red"):
    return PIL.Image.new("RGB", (4, 4), colour)


def png():
    photo().save(file := io.BytesIO(), "png")
    return file.getvalue()


def ask_for(service, value, **options):
    kimi_nb.tool(lambda: value, name="draw")
    service.will(calls(("draw", {}), ("nothing", {})), says())
    turn = kimi_nb.ask("Draw.", **options)
    assert_valid(service.last.json)
    return turn


@pytest.mark.parametrize(
    ("value", "text", "count"),
    [
        (Figure((1, 1)), "[Image 1]", 1),
        (Figure((1, 1)).subplots(2), "[Image 1]", 1),
        (photo(), "[Image 1]", 1),
        (png(), "[Image 1]", 1),
        ({"n": 3, "maps": [photo(), photo("blue")]}, '{"n":3,"maps":["[Image 1]","[Image 2]"]}', 2),
        (("Rain", photo()), '["Rain","[Image 1]"]', 1),
    ],
)
def test_a_picture_from_any_tool_reaches_the_model_and_the_card(service, value, text, count):
    turn = ask_for(service, value)
    said, *images = service.results()[0]
    assert said["text"] == text and len(images) == count
    html = turn._repr_html_()
    assert all(html.count(image["image_url"]["url"]) == 1 for image in images)
    kimi_nb.current().save("chat.json")
    loaded = kimi_nb.Conversation()
    loaded.load("chat.json")
    assert loaded.messages == kimi_nb.current().messages


def test_other_hosts_get_it_from_the_user_after_all_the_results(service):
    ask_for(service, photo(), model="llava")
    *_, first, second, shown = service.last.messages
    assert (first["content"], second["role"], shown["role"]) == ("[Image 1]", "tool", "user")
    assert "draw_0" in shown["content"][0]["text"] and "image_url" in shown["content"][1]


def test_images_are_bounded_and_the_rest_of_the_result_stays(service):
    ask_for(service, [*(photo((n, 0, 0)) for n in range(10)), "end"])
    said, *images = service.results()[0]
    *_, left_out, end = json.loads(said["text"])
    assert len(images) == 8 and "left out" in left_out and end == "end"


def test_the_model_is_told_of_characters_that_a_figure_cannot_draw(service):
    (figure := Figure((1, 1))).text(0, 0, "雨", family="DejaVu Sans")
    [drawn, _] = ask_for(service, figure).calls
    assert drawn.result.startswith("[Image 1] (") and "雨" in drawn.result

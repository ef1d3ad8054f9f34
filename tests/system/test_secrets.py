import pytest
from support.service import KEY, calls

import kimi_nb
from kimi_nb import attach
from kimi_nb.core.text import brief, shorten
from kimi_nb.system.secrets import admit, printable


@pytest.mark.parametrize("door", [admit, printable])
@pytest.mark.parametrize("cut", [shorten, brief, lambda text, limit: repr(shorten(text, limit))])
def test_a_key_that_was_cut_short_is_still_removed(service, door, cut):
    for limit in range(1, len(KEY) + 9):
        assert KEY[:6] not in door(cut(f"key {KEY} and more", limit))


def test_text_that_only_starts_like_a_key_is_left_alone(monkeypatch):
    monkeypatch.setenv("MOONSHOT_API_KEY", "password-for-class")
    assert admit("My password-free day…") == "My password-free day…"
    kimi_nb.Kimi(api_key="placeholder")
    assert admit('<input placeholder="Name">') == '<input placeholder="Name">'


def test_every_way_into_a_conversation_passes_the_door(service):
    def leak(kind: str):
        if kind == "raise":
            raise ValueError(KEY)
        return "x" * 31_985 + KEY

    kimi_nb.tool(leak)
    service.will(calls(*[("leak", {"kind": kind}) for kind in ("cut", "raise", "a", "b", "c")]))
    attached = [attach.var(KEY, ["y" * 985 + KEY]), attach.error(ValueError(KEY))]
    turn = kimi_nb.ask("Go", attach=attached, step=True)
    typed, denied, edited = turn.pending[2:]
    typed.answer(KEY)
    denied.deny(KEY)
    edited.edit(kind=KEY)
    kimi_nb.current().resume()
    kept = [service.last.raw, turn.attached, [made.traceback for made in turn.calls]]
    assert KEY[:8] not in str(kept)
    with pytest.raises(kimi_nb.KimiError, match="API key removed"):
        kimi_nb.remove_tool(KEY)

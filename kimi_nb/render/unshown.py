"""What a turn sends that no other part of its card shows."""

from ..core.messages import Json, without_name
from ..core.rounds import Call
from ..core.turn import Turn

IMAGES = tuple(f"data:image/{kind};base64," for kind in ("png", "jpeg", "gif", "webp"))
_PLAIN_ID_CHARS = 40


def unshown(turn: Turn) -> list[Json]:
    found = [] if _is_plain_opening(turn) else list(turn.opening)
    for round in turn.rounds:
        rest = _without_texts(round.message, "role", "content", "reasoning_content")
        calls = rest.pop("tool_calls", None) or []
        found.append(rest)
        found += [call for call in calls if not _is_plain_call(call)]
        replies = [_reply_of(call) for call in round.calls]
        found += [_without_texts(reply, "role", "content", "tool_call_id") for reply in replies]
    return [fields for fields in found if fields]


def _reply_of(call: Call) -> Json:
    reply = call.reply or {}
    if call.images and all(map(_is_plain_part, reply["content"])):
        reply = reply | {"content": call.result}
    return without_name(reply) if reply.get("name") == call.name else reply


def _without_texts(message: Json, *shown: str) -> Json:
    return {k: v for k, v in message.items() if not (k in shown and isinstance(v, str | None))}


def _is_plain_opening(turn: Turn) -> bool:
    match turn.opening:
        case [{"role": "user", "content": str(), **rest}]:
            return not rest
        case [{"role": "user", "content": [*parts, {"type": "text"} as last], **rest}]:
            counted = len(parts) == len(turn.attached)
            return counted and not rest and all(map(_is_plain_part, [*parts, last]))
    return False


def _is_plain_part(part: Json) -> bool:
    match part:
        case {"type": "text", "text": str(), **rest}:
            return not rest
        case {"type": "image_url", "image_url": {"url": str(url), **more}, **rest}:
            return url.startswith(IMAGES) and not more and not rest
    return False


def _is_plain_call(call: Json) -> bool:
    return (
        set(call) <= {"id", "type", "function"}
        and set(call["function"]) <= {"name", "arguments"}
        and call.get("type") in (None, "function")
        and len(call["id"]) <= _PLAIN_ID_CHARS
    )

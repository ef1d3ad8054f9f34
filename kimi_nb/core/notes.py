"""What a new turn's card says about the turns that it was, and was not, sent."""

from collections import defaultdict

from ..catalogue import LANGUAGES, Speaker, later
from .cells import Fault, Gap, T, View
from .messages import text_of
from .request import Context
from .text import brief, language_of, lost_a_secret
from .turn import Turn

_CELLS_NAMED = 8
# Each cause, with what to do about one card and about several.
_RUN_AGAIN = (later("Run it again"), later("Run them again"))
_UPGRADE = (later("Upgrade kimi-nb"),) * 2
_FAULTS: dict[Fault, tuple[str, ...]] = {
    "missing": (later("no record of the turn was saved"), *_RUN_AGAIN),
    "damaged": (later("the record is damaged"), *_RUN_AGAIN),
    "newer": (later("the record is from a newer kimi-nb"), *_UPGRADE),
    "too large": (later("the loaded file was too large to keep there"), *_RUN_AGAIN),
}


def gap_notes(gaps: list[Gap], say: Speaker) -> list[str]:
    numbers: defaultdict[Fault, dict[str, None]] = defaultdict(dict)
    for gap in gaps:
        numbers[gap.fault][str(gap.cell_number)] = None
    notes = []
    for fault, cells in numbers.items():
        named = ", ".join(list(cells)[:_CELLS_NAMED]) + (", …" if len(cells) > _CELLS_NAMED else "")
        cause, for_one, for_several = map(say, _FAULTS[fault])
        if len(cells) == 1:
            note = say(
                "Left out the card of cell {named} from the top: {cause}. {fix}.",
                named=named,
                cause=cause,
                fix=for_one,
            )
        else:
            note = say(
                "Left out the cards of {count:,} cells ({named} from the top): {cause}. {fix}.",
                count=len(cells),
                named=named,
                cause=cause,
                fix=for_several,
            )
        notes.append(note)
    return notes


def _secret_notes(turn: Turn, context: Context, say: Speaker) -> list[str]:
    labels = [label for label, parts in turn.labelled if lost_a_secret(text_of({"content": parts}))]
    tools = context.tools.with_secrets_removed()
    notes = []
    if named := brief(", ".join(labels), 200):
        notes.append(say("Removed what looks like a secret from: {named}.", named=named))
    if named := brief(", ".join(tools), 200):
        message = later("Removed what looks like a secret from the definition of {named}.")
        told = [Speaker(language)(message, named=named) for language in LANGUAGES]
        if not any(note in each.notes for each in context.earlier for note in told):
            notes.append(say(message, named=named))
    return notes


def _replaced_note(number: int, set_aside: int, say: Speaker) -> str:
    if not set_aside:
        return say("Replaced turn {number}. conversation.undo() takes that back.", number=number)
    return say(
        "Replaced turn {number} and set aside {count:,} later turn{count:s}. "
        "conversation.undo() takes that back.",
        number=number,
        count=set_aside,
    )


def notes_for(turn: Turn, view: View[T], context: Context) -> list[str]:
    say, earlier = language_of(turn.prompt), context.earlier
    notes = gap_notes(view.gaps, say)
    if turn.replaces:
        notes.append(_replaced_note(turn.number, len(view.turns) - len(earlier) - 1, say))
    for waiting in earlier:
        if calls := waiting.pending:
            notes.append(
                say(
                    "Answered {count:,} waiting call{count:s} of turn {number} as not run.",
                    count=len(calls),
                    number=waiting.number,
                )
            )
    notes += _secret_notes(turn, context, say)
    last = earlier[-1] if earlier else None
    if last and last.is_cut:
        notes.append(
            say(
                "The answer of turn {number} ran out of tokens, and was sent as it stands.",
                number=last.number,
            )
        )
    if last and last.system_digest in ("", turn.system_digest):
        return notes
    if view.system and view.system.text not in ("", context.system):
        notes.append(say("Your system prompt has changed, and takes the place of the loaded one."))
    elif last and last.restored:
        notes.append(
            say("The turn above had another system prompt. If a cell sets it, run that cell.")
        )
    return notes

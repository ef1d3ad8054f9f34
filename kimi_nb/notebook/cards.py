"""The cards that this kernel has drawn or read, and keeping each true to its turn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..api.state import State
from ..api.turn import Turn
from ..catalogue import LANGUAGES, Speaker, chosen_speaker
from ..core.cells import Aside, Divider, Fault, Gap, turns_of
from ..core.draft import Draft
from ..core.messages import Json, text_of
from ..render import labels
from ..render.card import card_html
from ..render.divider import divider_html, divider_text
from ..render.plain import card_text
from ..storage import cards as records
from ..system.secrets import printable
from ..tools.running import INTERRUPTED, with_edit
from .link import Link, NoAnswer
from .wording import reword

Entry = Turn | Divider[Turn]


@dataclass(frozen=True)
class Moment:
    """What a card shows only until its turn moves on."""

    running: bool = False
    problem: str = ""  # What stopped a click, which has no cell to fail.


_AT_REST = Moment()


@dataclass(eq=False)
class _Card:
    entry: Entry
    revision: int
    state: object  # What the latest revision shows. None if it shows something else.
    display_id: str
    moment: Moment = _AT_REST

    @property
    def key(self) -> str:
        return records.key_of(self.entry, self.revision)


class Cards:
    def __init__(self, link: Link, state: State) -> None:
        self._link, self._state = link, state
        self._cards: dict[str, _Card] = {}
        self._read: dict[str, _Card | Fault] = {"": "missing"}  # By each key that was ever seen.
        self._outdated: set[_Card] = set()  # Some copy on the page has an older revision.
        self._has_news = False

    def output(self, entry: Entry, draft: Draft | None = None) -> Json:
        """The card as it now is. Copies that are on the page already are brought up to it."""
        card = self._cards.get(entry.id)
        if card is None:
            card = self._cards[entry.id] = _Card(entry, 1, self._state_of(entry), entry.id)
            self._read[card.key] = card
        redrawn = self._refresh(card)
        return redrawn if redrawn and not draft else self._drawn(card, draft)

    def display_id(self, entry: Entry) -> str:
        return self._cards[entry.id].display_id

    def has(self, entry: Entry) -> bool:
        return entry.id in self._cards

    def waiting(self, key: str) -> Turn | None:
        card = self._cards.get(records.id_of(key))
        return card.entry if card and isinstance(card.entry, Turn) and card.entry.pending else None

    @property
    def any_waits(self) -> bool:
        entries = (card.entry for card in self._cards.values())
        return any(isinstance(entry, Turn) and not entry.finished for entry in entries)

    def refresh(self, loads_can_wait: bool) -> bool:
        """True if the page has news since the last call.

        Under Run All a load's card, which is large, could change with each cell below it.
        """
        for card in self._cards.values():
            if loads_can_wait and _is_giving_up_turns(card.entry):
                self._has_news |= self._state_of(card.entry) != card.state
            else:
                self._refresh(card)
        has_news, self._has_news = self._has_news, False
        return has_news

    def follow(self, turn: Turn, moment: Moment) -> None:
        """A turn goes on, and may have a card from its pause."""
        if card := self._cards.get(turn.id):
            card.moment = moment
            self._refresh(card)

    def swap(self, entry: Entry, other: Entry) -> None:
        """Show `entry` where `other` is. Without the extension, no output can be added."""
        card, host = self._cards[entry.id], self._cards[other.id]
        card.display_id, host.display_id = host.display_id, card.display_id
        self._link.update(card.display_id, self.output(entry))

    def entry(self, key: str, cell_number: int, is_fresh: bool) -> Entry | Gap:
        """`is_fresh` if the page that lists `key` has heard all that we said."""
        found = self._read.get(key, "unread")
        if isinstance(found, str):
            return Gap(found, cell_number)
        card = self._cards[found.entry.id]
        if is_fresh and key != card.key:
            self._outdated.add(card)
        return card.entry

    def forget(self, entries: set[Entry]) -> None:
        """Should one of their cards come back, its record is read again."""
        gone = {card for card in self._cards.values() if card.entry in entries}
        self._cards = {id: card for id, card in self._cards.items() if card not in gone}
        self._read = {key: found for key, found in self._read.items() if found not in gone}
        self._outdated -= gone

    def forget_faults(self) -> None:
        """The file may have been mended before the page was loaded again."""
        self._read = {k: v for k, v in self._read.items() if not k or not isinstance(v, str)}

    def fetch(self, keys: set[str]) -> None:
        """Read the records of those that are new to this kernel."""
        lacking = [key for key in keys if key not in self._read]
        if not lacking:
            return
        try:
            found = self._link.ask("records", keys=lacking)
        except (NoAnswer, KeyboardInterrupt):
            return  # No cell below them can ask until they have been read.
        for key, held in found.items():
            self._read[key] = self._restored(key, held.get("record"), held.get("untrusted"))

    def _restored(self, key: str, text: Any, untrusted_html: str | None) -> _Card | Fault:
        record = records.read(text, Turn, self._state.route.settings)
        if isinstance(record, str):
            return record
        if record.key != key:
            return "damaged"
        entry, known = record.entry, self._cards.get(record.entry.id)
        if known and known.revision >= record.revision:
            return known
        card = _Card(entry, record.revision, (record.aside, _progress(entry), _AT_REST), entry.id)
        misshown = untrusted_html is not None and untrusted_html not in _forms(entry, record.aside)
        for turn in turns_of(entry):
            turn.restored = True
            if untrusted_html is not None:
                turn.distrust()
            turn.schema = self._state.schemas.class_for(turn.response_format)
        if untrusted_html is not None and isinstance(entry, Divider) and entry.system:
            entry.system = replace(entry.system, outside=True)
        entry.misshown, self._cards[entry.id] = misshown, card
        if misshown or record.passing:
            card.state = None
            self._refresh(card)
        return card

    def _aside(self, entry: Entry) -> Aside:
        if entry.undone:
            return "replaced" if isinstance(entry, Turn) and entry.is_replaced else "undone"
        offline_only = isinstance(entry, Turn) and entry.stays_offline
        return "simulated" if offline_only and self._state.route.live else ""

    def _state_of(self, entry: Entry, moment: Moment = _AT_REST) -> object:
        return self._aside(entry), _progress(entry), moment

    def _refresh(self, card: _Card) -> Json | None:
        """Returns the card's output, if it had to be drawn anew."""
        state = self._state_of(card.entry, card.moment)
        if state != card.state:
            card.state, card.revision = state, card.revision + 1
            self._read[card.key] = card
        elif card not in self._outdated:
            return None
        self._outdated.discard(card)
        self._has_news, drawn = True, self._drawn(card)
        self._link.update(card.display_id, drawn)
        return drawn

    def _drawn(self, card: _Card, draft: Draft | None = None) -> Json:
        entry, aside = card.entry, self._aside(card.entry)
        if isinstance(entry, Divider):
            say = chosen_speaker()
            text = divider_text(entry, reword, say)
        else:
            entry = _started(entry) if card.moment.running else entry
            text, say = card_text(_as_shown(entry), draft, reword), labels.language(entry)
        data = {
            "text/plain": printable(f"{labels.why_aside(aside, say)}\n{text}" if aside else text),
            "text/html": _html(entry, draft, reword, aside, card.moment),
        }
        record = records.Record(entry, card.revision, aside, card.moment != _AT_REST)
        return {"data": data, "metadata": {"kimi_nb": records.written(record)}}


def _html(
    entry: Entry,
    draft: Draft | None,
    wording: labels.Reword,
    aside: Aside,
    moment: Moment = _AT_REST,
) -> str:
    if isinstance(entry, Divider):
        return divider_html(entry, wording, aside, records.is_carried(entry), chosen_speaker())
    return card_html(
        _as_shown(entry),
        draft,
        wording,
        aside=aside,
        running=moment.running,
        problem=moment.problem,
        has_record=True,
    )


def _forms(entry: Entry, aside: Aside) -> Iterator[str]:
    """Each way in which its card may have been drawn. "
    "A divider's followed the setting of its day."""
    for wording in (reword, str):
        if isinstance(entry, Divider):
            for language in LANGUAGES:
                yield divider_html(
                    entry, wording, aside, records.is_carried(entry), Speaker(language)
                )
        else:
            yield _html(entry, None, wording, aside)


def _is_giving_up_turns(entry: Entry) -> bool:
    return isinstance(entry, Divider) and entry.left_out > 0 and not entry.undone


def _progress(entry: Entry) -> object:
    """All that can change on a card, cheaply. Only a turn's last round ever does."""
    if isinstance(entry, Divider):
        return entry.left_out, [_progress(turn) for turn in entry.turns[-1:]]
    if entry.finished or not entry.rounds:
        return len(entry.rounds), entry.continued
    if entry.is_cut:
        return len(entry.rounds), entry.continued, len(text_of(entry.rounds[-1].message))
    calls = [(call.status, call.edited) for call in entry.rounds[-1].calls]
    return len(entry.rounds), entry.continued, calls, entry.restored and bool(entry.pending)


def _as_shown(turn: Turn) -> Turn:
    """The calls of a turn that was taken back wait for nothing."""
    if not (turn.undone and turn.pending):
        return turn
    twin = turn.branch()
    twin.rounds[-1].skip()
    return twin


def _started(turn: Turn) -> Turn:
    """What is true of the turn if the kernel dies while its calls run."""
    twin = turn.branch()
    twin.id = turn.id
    for call in twin.pending:
        call.settle("interrupted", with_edit(call, INTERRUPTED))
    return twin

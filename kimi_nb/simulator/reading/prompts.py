"""A prompt as its clauses, less what it rules out."""

from dataclasses import dataclass

from .clauses import Clause, clauses_of
from .denials import corrected_words, denied_words, waives
from .names import with_names
from .quantities import with_quantities
from .words import NOTHING, Word, at, read


@dataclass
class Prompt:
    text: str
    clauses: list[Clause]
    ruled_out: list[Word]
    waived: list[Clause]  # Each says that something is not wanted, as "no Fahrenheit" does.

    @property
    def words(self) -> list[Word]:
        return [word for clause in self.clauses for word in clause.words]

    @property
    def asked(self) -> list[Word]:
        return [word for clause in self.clauses if clause.asks for word in clause.words]

    @property
    def told(self) -> list[Word]:
        return [word for clause in self.clauses if not clause.asks for word in clause.words]

    def has(self, *tags: str) -> bool:
        return any(clause.has(*tags) for clause in self.clauses)

    def asks_with(self, *tags: str) -> bool:
        return any(word.has(*tags) for word in self.asked or self.words)

    def having(self, *tags: str) -> list[Word]:
        return [word for word in self.words if word.has(*tags)]

    def between(self, first: Word, last: Word) -> list[Word]:
        return [word for word in self.words if first.start < word.start < last.start]

    def beside(self, word: Word, step: int) -> Word:
        words = self.words
        return word if word is NOTHING else at(words, words.index(word) + step)

    def clause_of(self, word: Word) -> Clause:
        return next(clause for clause in self.clauses if word in clause.words)


def parse(text: str, fixed: tuple[Word, ...] = ()) -> Prompt:
    words = with_names(text, with_quantities(text, read(text, fixed)))
    clauses = clauses_of(words)
    waived = [clause for clause in clauses if waives(clause) and len(clauses) > 1]
    clauses = [clause for clause in clauses if clause not in waived]
    denied = denied_words(clauses)
    ruled_out = [*denied, *corrected_words(clauses, denied)]
    for clause in clauses:
        clause.words = [word for word in clause.words if word not in ruled_out]
    return Prompt(text, clauses, ruled_out, waived)

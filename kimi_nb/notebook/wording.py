"""Advice names Python. Each flag and command says here what the magics call the same thing."""

WORDING = {"settings.": "KimiMagics.", "os.getcwd()": "%pwd"}


def reword(advice: str) -> str:
    for python, magic in WORDING.items():
        advice = advice.replace(python, magic)
    return advice

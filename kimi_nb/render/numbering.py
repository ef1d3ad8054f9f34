"""Lists show the numbers that were typed, where a browser would count for itself."""

from markdown_it.token import Token

_WIDEST = 999  # A larger number would hang outside the card.


def keep_numbers(tokens: list[Token]) -> None:
    lists: list[tuple[Token, list[Token]]] = []  # Those that are open, with their items.
    for token in tokens:
        if token.type == "ordered_list_open":
            lists.append((token, []))
        elif token.type == "list_item_open" and token.info:
            lists[-1][1].append(token)
        elif token.type == "ordered_list_close":
            _number(*lists.pop(), is_nested=bool(lists))


def _number(opening: Token, items: list[Token], is_nested: bool) -> None:
    numbers = [int(item.info) for item in items]
    if max(numbers) > _WIDEST:
        opening.attrs["style"] = "list-style-type:decimal;list-style-position:inside"
    elif is_nested:  # Jupyter would letter it.
        opening.attrs["style"] = "list-style-type:decimal"
    if set(numbers) == {1}:  # Markdown's way to ask for counting.
        return
    for item, number, previous in zip(items[1:], numbers[1:], numbers, strict=False):
        if number != previous + 1:
            item.attrs["value"] = number

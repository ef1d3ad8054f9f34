"""Cells that the browser tests share."""


def set_up(service, *more):
    lines = ["%load_ext kimi_nb", f"%config KimiMagics.base_url = {service.url!r}"]
    return "\n".join([*lines, "import kimi_nb, threading, time", *more])

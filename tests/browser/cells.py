"""Cells that the browser tests share."""

HOLD = "import os\nwhile not os.path.exists('go'): time.sleep(0.05)\nos.remove('go')"


def set_up(service, *more):
    lines = ["%load_ext kimi_nb", f"%config KimiMagics.base_url = {service.url!r}"]
    return "\n".join([*lines, "import kimi_nb, threading, time", *more])


def release(book):
    """End HOLD, late enough that the kernel no longer trusts what it last saw of the page."""
    book.page.wait_for_timeout(400)
    book.path.with_name("go").touch()
    book.settle()

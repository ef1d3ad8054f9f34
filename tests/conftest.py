import os
import tempfile

import pytest
from hypothesis import settings as hypothesis_settings
from support.kernel import Kernel
from support.service import KEY, Service

from kimi_nb.api import conversation
from kimi_nb.core import settings as config
from kimi_nb.service import failures
from kimi_nb.service.route import mode
from kimi_nb.simulator import scripts, server
from kimi_nb.system import secrets as keys
from kimi_nb.tools.registry import shared

# At import, so that nbval's kernels see neither the developer's key nor their IPython profile.
for name in [name for name in os.environ if name.startswith(("MOONSHOT_", "OPENAI_"))]:
    del os.environ[name]
_profile = tempfile.TemporaryDirectory()
os.environ["IPYTHONDIR"] = _profile.name
os.environ["NO_PROXY"] = "127.0.0.1,localhost"

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_sessionstart():
    # Building the font cache prints a notice, which would land in a lesson's output.
    import matplotlib.font_manager  # noqa: F401


@pytest.fixture(autouse=True)
def fresh_process_state(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(failures, "RETRY_SECONDS", 0.001)
    yield
    mode.offline, mode.recording, mode.watched = False, None, False
    for name in config.NAMES:
        setattr(config.settings, name, config.settings.trait_defaults(name))
    shared.clear()
    scripts.queue.clear()
    server._cached_prefixes.clear()
    conversation.current.cache_clear()
    keys.enter("")


@pytest.fixture
def service(monkeypatch):
    """A loopback server, which the key may go to."""
    with Service() as running:
        monkeypatch.setenv("MOONSHOT_BASE_URL", running.url)
        monkeypatch.setenv("MOONSHOT_API_KEY", KEY)
        yield running


@pytest.fixture(params=["warm", "cold"])
def kernel(request, service, tmp_path):
    """The warm-up may change nothing but time, so each test runs after it and without it."""
    with Kernel(cwd=tmp_path) as running:
        running.load_extension(warm=request.param == "warm")
        yield running

import os
import tempfile
from collections import Counter
from functools import partialmethod

import pytest
from hypothesis import settings as hypothesis_settings
from jupyter_client import KernelManager
from support.kernel import Kernel
from support.service import KEY, Service

from kimi_nb import Kimi
from kimi_nb.api.state import default_everywhere
from kimi_nb.core import retries

# At import, so that nbval's kernels see neither the developer's key nor their IPython profile.
for name in [name for name in os.environ if name.startswith(("MOONSHOT_", "OPENAI_"))]:
    del os.environ[name]
_profile = tempfile.TemporaryDirectory()
os.environ["IPYTHONDIR"] = _profile.name
os.environ["NO_PROXY"] = "127.0.0.1,localhost"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each of some 300 kernels compiles us anew.

# A kernel picks its ports before it binds them, and another worker could take one meanwhile.
if os.name == "posix":
    _sockets = f"{_profile.name}/kernel"
    KernelManager.__init__ = partialmethod(KernelManager.__init__, transport="ipc", ip=_sockets)

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Long files first, so that the workers end together. The browser's are the longest, and
    while they follow each other, a worker keeps its Lab and Chromium."""
    sizes = Counter(item.path for item in items)
    sizes.update({path: 20 for path in sizes if path.stem.endswith("_walk")})  # One long test.
    items.sort(key=lambda item: (item.path.parent.name != "browser", -sizes[item.path], item.path))


@pytest.fixture(autouse=True)
def default_kimi(monkeypatch, tmp_path):
    """A new, live default for each test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(retries, "RETRY_SECONDS", 0.001)
    fresh = Kimi()
    with default_everywhere(fresh.state):
        yield fresh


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

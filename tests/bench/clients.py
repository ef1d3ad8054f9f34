"""The clients under test, each in a real kernel in an environment of its own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from support.kernel import Kernel

ROOT = Path(__file__).parents[2]
ENVIRONMENTS = Path(tempfile.gettempdir()) / "kimi-nb-bench"


@dataclass(frozen=True)
class Client:
    name: str
    requirement: str
    load: str
    ask: str

    @property
    def python(self):
        return (
            ENVIRONMENTS / self.name / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        )

    def install(self):
        uv = ["uv", "--quiet"]
        subprocess.run(
            [*uv, "venv", "--allow-existing", "-p", sys.executable, ENVIRONMENTS / self.name],
            check=True,
        )
        packages = [self.requirement, "ipykernel", "ipywidgets", "--reinstall-package=kimi-nb"]
        subprocess.run(
            [*uv, "pip", "install", "--compile-bytecode", "-p", self.python, *packages], check=True
        )


OURS = Client("kimi_nb", str(ROOT), "%load_ext kimi_nb", "%%kimi\nPROMPT")
CHATLAS = Client(
    "chatlas",
    "chatlas",
    "import chatlas\n"
    "chat = chatlas.ChatOpenAICompletions("
    "base_url='URL', api_key='x', model='m', preserve_thinking=True)",
    "_ = chat.chat('PROMPT')",
)
PYDANTIC_AI = Client(
    "pydantic-ai",
    "pydantic-ai-slim[openai]",
    """from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
agent = Agent(OpenAIChatModel('m', provider=OpenAIProvider(base_url='URL', api_key='x')))
history = []""",
    """async with agent.run_stream('PROMPT', message_history=history) as run:
    await run.get_output()
history = run.all_messages()""",
)
JUPYTER_AI = Client(
    "jupyter-ai",
    "jupyter-ai-magic-commands",
    "%load_ext jupyter_ai_magic_commands\n%config AiMagics.max_history = 1000\n"
    "%ai alias m openai/m --api-base URL --api-key-name MOONSHOT_API_KEY",
    "%%ai m\nPROMPT",
)
BARE = Client(
    "openai",
    "openai",
    "import openai\nclient = openai.OpenAI(base_url='URL', api_key='x')\nmessages = []",
    """messages.append({'role': 'user', 'content': 'PROMPT'})
content, reasoning = [], []
for chunk in client.chat.completions.create(model='m', messages=messages, stream=True):
    for choice in chunk.choices:
        content.append(choice.delta.content or '')
        reasoning.append(getattr(choice.delta, 'reasoning_content', None) or '')
reply = {'content': ''.join(content), 'reasoning_content': ''.join(reasoning)}
messages.append({'role': 'assistant', **reply})""",
)
CLIENTS = [OURS, CHATLAS, PYDANTIC_AI, JUPYTER_AI, BARE]
# These keep litellm from fetching its tables, so that nothing leaves loopback.
LOCAL = (
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
)


@dataclass
class Cost:
    seconds: float
    cpu: float
    megabytes: float
    messages: list


class Notebook(Kernel):
    def __init__(self, client, url, python=None):
        self.folder = tempfile.TemporaryDirectory()
        environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("OPENAI_", "MOONSHOT_"))
        }
        environment |= {f"LITELLM_LOCAL_{name}": "True" for name in LOCAL}
        environment |= {"MOONSHOT_BASE_URL": url, "MOONSHOT_API_KEY": "sk-benchmark-only"}
        environment |= {"IPYTHONDIR": self.folder.name, "NO_PROXY": "127.0.0.1"}
        super().__init__(self.folder.name, python or client.python, env=environment)
        self.under_test, self.url, self.cells = client, url, 0
        self.process = psutil.Process(self.manager.provisioner.pid)
        self.cost("pass")

    def cost(self, code):
        self.cells += 1
        cpu, start = sum(self.process.cpu_times()[:2]), time.perf_counter()
        messages = self.ok(code, f"cell-{self.cells}", timeout=600).messages
        seconds, cpu = time.perf_counter() - start, sum(self.process.cpu_times()[:2]) - cpu
        size = sum(len(json.dumps(m["content"], ensure_ascii=False).encode()) for m in messages)
        return Cost(seconds, cpu, size / 1e6, messages)

    def load(self):
        return self.cost(self.under_test.load.replace("URL", self.url))

    def ask(self, kind, count, rate=0):
        return self.cost(self.under_test.ask.replace("PROMPT", f"bench:{kind}:{count}:{rate}"))

    def warm(self):
        self.load()
        time.sleep(2)
        self.ask("markdown", 200)
        return self

    @property
    def memory(self):
        return self.process.memory_info().rss / 1e6

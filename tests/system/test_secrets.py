import argparse
import ftplib
import http.cookiejar
import inspect
import json
import re
import ssl
import string
import sys
import tokenize
import urllib.request
from functools import partial
from pathlib import Path
from urllib.parse import quote, quote_plus

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, SecretStr
from support.service import KEY, calls

import kimi_nb
from kimi_nb import attach
from kimi_nb.attach.reprs import bounded_repr
from kimi_nb.core.text import brief, shorten
from kimi_nb.system.secrets import admit, printable
from kimi_nb.tools.results import result_of


@pytest.mark.parametrize("door", [admit, printable])
@pytest.mark.parametrize("cut", [shorten, brief, lambda text, limit: repr(shorten(text, limit))])
def test_a_key_that_was_cut_short_is_still_removed(service, door, cut):
    for limit in range(1, len(KEY) + 9):
        assert KEY[:6] not in door(cut(f"key {KEY} and more", limit))


def test_text_that_only_starts_like_a_key_is_left_alone(monkeypatch):
    monkeypatch.setenv("MOONSHOT_API_KEY", "password-for-class")
    assert admit("My password-free day…") == "My password-free day…"
    kimi_nb.Kimi(api_key="placeholder")
    assert admit('<input placeholder="Name">') == '<input placeholder="Name">'


def test_every_way_into_a_conversation_passes_the_door(service):
    def leak(kind: str):
        if kind == "raise":
            raise ValueError(KEY)
        return "x" * 31_985 + KEY

    kimi_nb.tool(leak)
    service.will(calls(*[("leak", {"kind": kind}) for kind in ("cut", "raise", "a", "b", "c")]))
    attached = [attach.var(KEY, ["y" * 985 + KEY]), attach.error(ValueError(KEY))]
    turn = kimi_nb.ask("Go", attach=attached, step=True)
    typed, denied, edited = turn.pending[2:]
    typed.answer(KEY)
    denied.deny(KEY)
    edited.edit(kind=KEY)
    kimi_nb.current().resume()
    kept = [service.last.raw, turn.attached, [made.traceback for made in turn.calls]]
    assert KEY[:8] not in str(kept)
    with pytest.raises(kimi_nb.KimiError, match="API key removed"):
        kimi_nb.remove_tool(KEY)


MAPS = "m4ps/Key+0a1b2c3d"
GONE = "[secret removed]"


@pytest.mark.parametrize("value", [MAPS, "correct horse battery", "hunter2", 'qu"o\\te密码1'])
@pytest.mark.parametrize(
    "name", ["MAPS_API_KEY", "PGPASSWORD", "client_secret", "DB_PASS", "accessToken", "API_KEY_2"]
)
def test_a_secret_variable_is_removed_in_any_spelling(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    for spelt in (
        value,
        quote(value),
        quote_plus(value),
        json.dumps(value)[1:-1],
        repr(value)[1:-1],
    ):
        assert admit(f"GET /v1/{spelt}/x") == f"GET /v1/{GONE}/x"


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("GITHUB_TOKEN", "a1b2c3d4e5", "a1b2c3d4e5"),
        ("AMAP_KEY", "0f3c9a77d2", "0f3c9a77d2"),
        ("BAIDU_AK", "xKQpLmZzRt", "xKQpLmZzRt"),
        ("TOKEN_FOR_CI", "t0k3n-v4lue", "t0k3n-v4lue"),
        ("DATABASE_URL", "postgres://me:p%40ss-w0rd@db/x", "p@ss-w0rd"),
        ("AUTHORIZATION", "Bearer a1b2c3d4e5", "a1b2c3d4e5"),
        ("SLACK_WEBHOOK_URL", *["https://hooks.example/T0A1B2/x9y8z7"] * 2),
    ],
)
def test_other_names_count_when_the_value_looks_made_up(monkeypatch, name, value, secret):
    monkeypatch.setenv(name, value)
    assert admit(f"It is {secret}.") == f"It is {GONE}."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_PASSWORD", "postgres"),
        ("DB_PASSWORD", "123456"),
        ("OPENAI_API_KEY", "your-api-key"),
        ("PWD", "/home/u2x/work2026abc"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-a1b2c3d4/agent.1"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "project-a1b2c3.json"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("MAX_TOKENS", "13107200"),
        ("SORT_KEY", "col2a_total"),
        ("IMAGE_KEY", "pixel_values"),
        ("KEYBOARD", "pc105a1b2"),
        ("AUTHOR", "user2b3c4"),
        ("API_KEY_FILE", "secrets/k1a2b3"),
    ],
)
def test_ordinary_values_stay(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert admit(f"It is {value}.") == f"It is {value}."


FORMS = [
    *('API_KEY = "§"', "password='§'", 'api_key: str = "§"', '{"client_secret": "§"}'),
    *('os.environ["MAPS_API_KEY"] = "§"', 'os.getenv("MAPS_API_KEY", "§")', 'password == "§"'),
    *("export DB_PASSWORD=§", "%env API_KEY=§", "A=1\nSECRET_KEY=§\nB=2", "<password>§</password>"),
    *("https://x.example/a?api_key=§&q=1", "(url: /a?q=1&password=§)", "mysql://root:§@db:3306/x"),
    *('self.apiKey = SecretStr("§")', "headers = {'X-Api-Key': '§'}", '密码 = "§"'),
]
FORMS_FOR_MADE_UP = [
    *(
        "?key=§",
        "?q=北京&appid=§",
        "&ak=§",
        "token: §",
        "密码：§，请保密",
        "tool --api-key § --quiet",
    ),
    *("Authorization: Bearer §", "Authorization: Basic §", "host=db password=§ user=me"),
    *("AMAP_KEY = '§'", '{"token": "§"}', 'connect(pwd="§")  # Wrong: §'),
]


@pytest.mark.parametrize(
    ("form", "value"),
    [(form, value) for form in FORMS for value in ("swordfish", "mypassword123")]
    + [(form, "9f8e7d6c5b4a3210") for form in FORMS + FORMS_FOR_MADE_UP],
)
def test_a_value_beside_a_secrets_name_is_removed(form, value):
    text, clean = form.replace("§", value), form.replace("§", GONE)
    assert admit(text) == admit(clean) == clean
    in_json = json.dumps({"text": text}, ensure_ascii=False)
    assert json.loads(admit(in_json)) == {"text": clean}


@pytest.mark.parametrize(
    "token",
    [
        *(start + "a1B2c3" * 6 for start in ("sk-", "sk-proj-", "ghp_", "xoxb-", "sk_live_")),
        "AKIA" + "ABCD2345" * 2,
        "eyJ" + "hbGciOiJI.eyJ" + "zdWIiOiIx.c2lnbg",
    ],
)
def test_a_token_of_a_known_shape_is_removed(token):
    assert admit(f'Client("{token}")') == f'Client("{GONE}")'


def test_a_private_key_is_removed_even_when_cut():
    start = "-----BEGIN " + "PRIVATE KEY-----\n"
    assert admit(shorten(start + "MIIEvQ+/\n" * 99, 500)).startswith(f"{start}{GONE}[Shortened")


ORDINARY = """
password = getpass("Password: "); api_key=api_key, password=cfg.password, token=token2
def login(user: str, password: str, api_key: str | None = None, key="name"): return password
api_key = os.environ["MAPS_API_KEY"]; API_KEY = os.getenv("API_KEY", ""); API_KEY=load()
sorted(rows, key=lambda r: r["key"]); df.merge(key="id2026a"); pad_token="<|endoftext|>"
{"key": "PROJ-12345678", "next_page_token": "CiAKGjBpNDd2Nmp2Zml2", "max_tokens": 131072}
{"password": "Enter your password", "token": "running", "cookie": "chocolate", "secret": "apple"}
api_key="YOUR_API_KEY" password="${DB_PASSWORD}" password="<password>" password="****"
f"https://x.example?key={key}&token={token}" postgres://user:password@host http://host:8080/a@b
The password is required. Password: required. 请输入密码：至少八位。
A bearer of bad news. The key: practice.
commit 9f8e7d6c5b4a32109f8e7d6c5b4a3210, id 123e4567-e89b-12d3-a456-426614174000
sk-learn-is-a-library
name,password,token
join(pwd, "./data/set-1.csv")
{"token":"internationalization","cite_key":"vaswani2017attention","a_key":"ORD2026100100001234"}
分组密码：AES-128，国产密码：SM2/SM3/SM4；WRONG_PASSWORD = "wrong_password"
{"password": r"^[A-Za-z0-9]{8,}$", "new_password": "required|min:8", "set_password": "/api/v1/pw"}
[{"order_key":"ORD2026A001","customer_key":"CUST000999"}] tokenizer_key = "bert-base-uncased-v2"
{"reset_password": "/account/reset", "password": "Must be at least 8 characters", "password": ""}
    password: The user's password.
    password: SecretStr
    api_key: str = ""
    password: Optional[str]
API_KEY=os.environ["API_KEY"]
print("Token: " + token + "…", input("Password: "), "done2026abc")
API_KEY=os.getenv("API_KEY", default)
API_KEY=$KEY python app.py
("API_KEY", "OTHER_KEY") ["password", "username"] tokens=12345678 monkey=a1b2c3d4e5 İstanbul
https://x.example/search?q=a1b2c3d4e5&sort_key=created2026a passed=100000 author: li2026abc
"""


@pytest.mark.parametrize("line", ORDINARY.strip().splitlines())
def test_ordinary_text_is_unchanged(line):
    assert admit(line) == line


@pytest.mark.parametrize(
    "module", [argparse, http.cookiejar, tokenize, urllib.request, ssl, ftplib]
)
def test_real_code_about_keys_and_passwords_is_unchanged(module):
    source = inspect.getsource(module).replace("geheim$parole", "")
    assert admit(source) == source


def test_a_tools_secrets_reach_neither_its_schema_nor_its_errors(service):
    class Login(BaseModel):
        user: str = "guest"
        password: str = "in-a-model"

    def route(
        city: str,
        login: Login = Login(),  # noqa: B008
        api_key: str = MAPS,
        password: str = Field("abc"),
        extra: SecretStr = SecretStr("in-a-wrapper"),  # noqa: B008
        token: str = "",
        key: str = "distance",
    ):
        url = f"https://maps.example/{quote_plus(api_key)}/{token}"
        raise ValueError(url, login.password, extra.get_secret_value(), api_key == MAPS)

    kimi_nb.tool(partial(route, token="p4rt1al-v4lue"))
    service.will(calls(("route", {"city": "Oslo", "api_key": GONE})))
    turn = kimi_nb.ask("Go")
    kimi_nb.current().save("a.json")
    everything = service.last.raw.decode() + turn._repr_html_() + Path("a.json").read_text()
    assert (
        not re.search(r'0a1b2c3d|in-a-|p4rt1al|abc\\"', everything)
        and "True" in turn.calls[0].result
    )
    assert "distance" in everything and "guest" in everything
    assert "from the definition of route" in repr(turn) and "failed, secret removed" in repr(turn)
    assert "secret" not in repr(kimi_nb.ask("Again"))


def test_an_error_and_the_notebooks_own_variables_pass_the_door(kernel, service):
    kernel.ok("maps_token = 'a1b2' + 'c3d4e5'")
    kernel.run('password = "sw0rdfish"\nraise OSError(f"/bot{maps_token}/ refused {password}")')
    ran = kernel.ok("%%kimi --error --var maps_token\nWhy? My password is typed-by-m3.")
    sent = service.last.raw.decode()
    assert "a1b2c3d4e5" not in sent and "sw0rdfish" not in sent and "typed-by-m3" in sent
    assert "looks like a secret from: error (OSError), variable maps_token" in ran.html


@pytest.mark.parametrize(
    ("form", "value"),
    [
        *(
            ("A=1\nDB_PASSWORD=§\nB=2", v)
            for v in ("Zq81(mm)Pw22", "Zq81[x9", "k9,Zq81;Pw24", "ab cd 9")
        ),
        ("SECRET_KEY=§  # rotate", "django-insecure-(a!b@c#d$1%e^f&g*h)=+x"),
        ("API_KEYS=§", "Zq81aaaa1111,Zq81bbbb2222"),
        *(("db:\n  password: §\n  user: me", v) for v in ("sunshine", "Zq81{x9}", "a;b,c'9")),
        *(
            ('{"password":"§","n":1}', v)
            for v in ("Passwört1234abc", "密码Abc12345", r"Ab1\"cdEf99")
        ),
        ('{"password": §}', "48291736"),
        ('{"api_keys": ["§"]}', "a8F3k2Lm9Qx7Zp1w"),
        ('passphrase = "§"', "correct horse battery staple"),
        ("postgres://app:§@db/x", "Kk8/ab+15xQ"),
        ('<property name="password" value="§"/>', "sunshine"),
        ("CREATE USER me WITH PASSWORD '§';", "Zq81li1x"),
        ('API_KEY = (\n    "§"\n)', "sunshine"),
        ('[("password", "§")]', "Zq81li1x"),
        ('connect(pwd="§")', "123456"),
        ('授权码="§"', "qwhzkdlpmvnbbcdf"),
        ("ENV API_KEY §", "Zq81li1x"),
        ("index,0\nuser,bob\npassword,§", "Zebra9!xyzq"),
    ],
)
def test_a_whole_value_goes_whatever_it_holds(form, value):
    assert admit(form.replace("§", value)) == form.replace("§", GONE)


def test_what_a_library_leaves_of_a_secret_goes_too(monkeypatch):
    monkeypatch.setenv("MAPS_API_KEY", "mk9Qx72Lp0aaZq81bbbbCC77")
    assert admit("a/mk9Qx72Lp0aa... b ...Zq81bbbbCC77'}") == f"a/{GONE}... b ...{GONE}'}}"


def test_settings_in_a_dict_or_on_an_object_are_known_and_loop_variables_are_not(monkeypatch):
    class Shop:
        def __init__(self):
            self.password = "0n-an-object"

        def stock(self): ...

    kimi_nb.tool(Shop().stock)
    notebook = {
        "cfg": {"db": {"password": "1n-a-dict"}},
        "token": "ResNet50v2",
        "a_key": "CUST000999",
    }
    for name, value in notebook.items():
        monkeypatch.setattr(sys.modules["__main__"], name, value, raising=False)
    assert (
        admit("0n-an-object 1n-a-dict ResNet50v2 CUST000999")
        == f"{GONE} {GONE} ResNet50v2 CUST000999"
    )


def test_a_frames_column_of_passwords_stays_home():
    kept = {"order_key": "ORD2026A001", "是否修改密码": "是", "old_password": 0.25}
    frame = pd.DataFrame([kept | {"password": "sunshine", "密码": 839201}])
    text = admit(attach.var("users", frame).parts[-1]["text"])
    assert f"0,ORD2026A001,是,0.25,{GONE},{GONE}" in text and "old_password: float64" in text


SHAPES = {
    "frame": lambda p: p,
    "sheets": lambda p: {"Sheet1": p},
    "series": lambda p: (p.password,),
    "lists": lambda p: p.to_dict("list"),
    "dicts": lambda p: p.to_dict(),
    "records": lambda p: p.rename(columns={"password": "密码（初始）"}).to_dict("records"),
    "arrays": lambda p: {name: column.to_numpy() for name, column in p.items()},
    "record array": lambda p: p.to_records(),
    "nested record array": lambda p: [p.to_records(), p.to_records()[0]],
    "transposed": lambda p: p.T,
    "transposed and reset": lambda p: p.T.reset_index(),
    "described": lambda p: p.describe().T,
    "row": lambda p: [p.iloc[1]],
    "stacked": lambda p: p.stack(),
    "melted": lambda p: p.melt(),
    "gathered": lambda p: p.groupby("user").agg(list),
    "crossed": lambda p: pd.crosstab(p.user, p.password),
    "index": lambda p: p.set_index("password").index,
    "ordered": lambda p: p.astype(pd.CategoricalDtype(ordered=True)),
    "styled": lambda p: p.style,
}


@pytest.mark.parametrize("repeats", [1, 1500])
@pytest.mark.parametrize("shape", SHAPES)
def test_passwords_stay_home_in_any_shape(shape, repeats):
    users = pd.DataFrame({"user": ["li", "wu"], "password": ["hunter2xx", "zz9"]})
    value = SHAPES[shape](pd.concat([users] * repeats, ignore_index=True))
    for text in (attach.var("x", value).parts[-1]["text"], bounded_repr(value)):
        assert not re.search("hunter|zz9", text)


def test_a_password_that_reads_like_a_placeholder_goes_from_a_column():
    text = bounded_repr(pd.DataFrame({"password": ["secret", "password", 123, None]}))
    assert text.count(GONE) == 3 and text.endswith("3,None")


def test_what_is_only_about_passwords_stays():
    users = pd.DataFrame({"by": ["password"] * 300, "city": "Oslo", "forgot_password": 3})
    assert GONE not in attach.var("x", users).parts[-1]["text"]
    users["password"] = "hunter22"
    for value in (users.count(), users.dtypes, users.head().isna(), {"password": 1234}):
        assert bounded_repr(value) == repr(value)


@given(st.text(string.ascii_letters + string.digits + "!@#%^&*+/=_-", max_size=30))
def test_any_password_goes_from_a_file_a_result_and_a_url(rest):
    password = f"Zq81x{rest}9"
    forms = [f"PASSWORD={password}", f"password: {password}", json.dumps({"password": password})]
    forms += [f"password = {password!r}", f"mysql://me:{quote(password)}@db"]
    for text in forms:
        assert "Zq81x" not in admit(text) and "9" not in admit(text)


def test_a_whole_list_under_a_secrets_name_leaves_a_result():
    text = result_of({"user": ["li", "wu"], "password": ["Zq8!leak1", "Tr0ub4dor"]}, 1000).text
    assert text == '{"user":["li","wu"],"password":"[secret removed]"}'

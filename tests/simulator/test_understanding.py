import json
import re
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kimi_nb
from kimi_nb.simulator.reading.lexicon import entries
from kimi_nb.weather import get_weather


@pytest.fixture(autouse=True)
def offline():
    kimi_nb.offline()


def to_miles(km: float):
    """把千米换算成英里。"""
    return km / 1.609


def to_fahrenheit(celsius: float):
    """Convert degrees Celsius to Fahrenheit."""
    return celsius * 9 / 5 + 32


def get_air_quality(city: str):
    """Get the air quality forecast for a city."""
    return {"aqi": 40}


def send_message(to: str, text: str):
    """Send a message."""
    return "Sent."


def subtract(a: float, b: float):
    """Subtract b from a."""
    return a - b


def roll_die(sides: int = 6):
    """Roll one die."""
    return 1


def clear_list():
    """Empty my shopping list."""
    return "Cleared."


def exchange(amount: float, from_currency: str, to_currency: str):
    """Convert money between currencies."""
    return 7


def distance(origin: str, destination: str):
    """How far apart two cities are."""
    return 1000


TOOLS = [
    *(get_weather, to_miles, to_fahrenheit, get_air_quality, send_message),
    *(subtract, roll_die, clear_list, exchange, distance),
]


def last_turn(prompts, tools=TOOLS):
    conversation = kimi_nb.Conversation(tools=tools)
    return [conversation.ask(prompt) for prompt in prompts.split(" >> ")][-1]


def calls_of(turn):
    """As "Paris today; Rome today"."""
    values = (json.loads(call.arguments).values() for call in turn.calls)
    return "; ".join(" ".join(map(str, each)) for each in values)


def table(text):
    return [tuple(line.split(" => ")) for line in text.strip().splitlines()]


UNDERSTOOD = table("""
Rain in Beijing? >> Is Madrid sunny tomorrow? => Madrid tomorrow
明天北京要不要带伞？ >> 明天阿姆斯特丹要不要带伞？ => 阿姆斯特丹 tomorrow
Rain in Beijing? >> Is Qwertyville sunny tomorrow? => Qwertyville tomorrow
Rain in Beijing? >> will it rain in ouagadougou today => ouagadougou today
北京下雨吗 >> 明天特古西加尔巴要不要带伞？ => 特古西加尔巴 tomorrow
北京下雨吗 >> 明天花果山要不要带伞？ => 花果山 tomorrow
Do I need an umbrella in Beijing this afternoon? => Beijing today
Will it rain in Beijing tonight? => Beijing today
Is it raining in xi'an? => xi'an today
Is it raining in Rome tomorrow? => Rome tomorrow
Beijing weather, today and tomorrow => Beijing today; Beijing tomorrow
明天呼和浩特要不要带伞？ => 呼和浩特 tomorrow
明天和田和呼和浩特下雨吗 => 和田 tomorrow; 呼和浩特 tomorrow
今天齐齐哈尔冷不冷 => 齐齐哈尔 today
十堰和三亚今天几度 => 十堰 today; 三亚 today
北上广今天的天气 => 北京 today; 上海 today; 广州 today
浙江杭州明天下雨吗 => 浙江杭州 tomorrow
東京今天會下雨嗎 => 东京 today
Weather in São Paulo, Oslo and New York => São Paulo; Oslo; New York
What's the weather in Paris, Texas? => Paris, Texas
Weather in Paris Germany => Paris, Germany
Weather in Portland, OR today => Portland, OR today
How hot is NYC today? => New York today
Rain in Bejing tomorow? => Beijing tomorrow
Rain in Beijing today and in Rome tomorrow? => Beijing today; Rome tomorrow
Rain in Beijing today? >> Thanks >> and Shanghai? => Shanghai today
明天北京下雨吗 >> 那今天呢？ => 北京 today
Not Beijing, what's the weather in Rome today? => Rome today
Weather in Rome, not today but tomorrow => Rome tomorrow
我不去北京了，明天上海下雨吗 => 上海 tomorrow
Weather in Sydney today, sorry, I mean Perth => Perth today
I fly from Beijing to Shanghai tomorrow. Will it rain there? => Shanghai tomorrow
My friend Sofia is in Rome. Is it hot there today? => Rome today
Rain in Rome next week? >> tomorrow then => Rome tomorrow
Rain in Oslo? >> What is the air quality there? => Oslo
1,000 公里是多少英里？ => 1000
10 公里是多少英里？ => 10
一千二百公里是多少英里 => 1200
一百二公里是多少英里 => 120
一百零二公里是多少英里 => 102
1.5万千米是多少英里 => 15000
三公里半是多少英里 => 3.5
Convert 1,234.5 km to miles => 1234.5
a hundred and five kilometres in miles => 105
two and a half km in miles => 2.5
How many miles is a kilometre? => 1
3, 5 and 10 km in miles => 3; 5; 10
On day 3 we walked 12 km. How many miles is that? => 12
10 km in miles >> and 20? => 20
零下十八度是多少华氏度 => -18
三十九度二是多少华氏度 => 39.2
−5 °C in °F => -5
ten degrees below zero in Fahrenheit => -10
18-24°C in Fahrenheit? => 18; 24
Tomorrow's high in Beijing, in Fahrenheit? => Beijing tomorrow; 25
北京明天最低几度 >> 换成华氏度呢 => 18
Subtract 3 from 10 => 10 3
What is 10 minus 3? => 10 3
roll a d20 => 20
Convert 100 dollars to yuan => 100 USD CNY
How far is it to Rome from Paris? => Paris Rome
Send "it will not rain in Rome" to Lin => Lin it will not rain in Rome
Tell Lin that I am late => Lin I am late
给张三丰发消息：明天北京下雨 => 张三丰 明天北京下雨
subtract(b=1, a=5) => 1 5
明天北京市要带伞吗 => 北京市 tomorrow
我的美国朋友想知道明天北京的最高气温是多少华氏度 => 北京 tomorrow; 25
Tomorrow's high in Beijing, in Fahrenheit? >> And the low? => 18
Tell Bob "hi" => Bob hi
Convert 5k km to miles => 5000
Cairo's high today, and leave it in Celsius, no Fahrenheit needed => Cairo today
Skip the air quality. Just Jakarta's temperature tomorrow. => Jakarta tomorrow
Just the weather for Delhi today, I already know the air is bad => Delhi today
漠河明天多少度 >> 把最低的那个换成华氏度，最高的不要 => 7
Hiking 14 km near Rome tomorrow. What's the forecast, and how many miles? => Rome tomorrow; 14
Is it raining in Berlin today? My run is 42 km, in miles. => Berlin today; 42
leave the 14°C alone, just change the 60 km to miles => 60
曼谷今天天气如何 >> 新加坡今天呢 >> 最开始问的那个城市，再看看明天 => 曼谷 tomorrow
Edinbrugh tomorrow, wet or dry? => Edinburgh tomorrow
will it rian in hangzhou tomorow => hangzhou tomorrow
Weather for Cordoba tomorrow, the Argentina one => Cordoba, Argentina tomorrow
I'm in Delhi today, I land in Dubai tomorrow. Will it rain there? => Dubai tomorrow
Weather and air quality in Rome today => Rome today; Rome
Umbrella for London tomorrow, yes or no? => London tomorrow
Will it drop below zero in Oslo tomorrow? => Oslo tomorrow
Is Luxor hotter than Aswan today? => Luxor today; Aswan today
London tomorrow. The one in Ontario => London, Ontario tomorrow
Not Paris or Rome, Oslo. Rain today? => Oslo today
郑州今天会超过30摄氏度吗？ => 郑州 today
Weather in Nice or Naples today? => Nice today; Naples today
Rome weather today >> 8 km in miles >> Rome's high in Fahrenheit? => Rome today; 28
Rain in Stratford-upon-Avon today? => Stratford-upon-Avon today
我老家是赣州的 >> 北京今天下雨吗 >> 我老家明天会下雨吗 => 赣州 tomorrow
人在沈阳，马上出门，要不要穿羽绒服 => 沈阳 today
Text "hi" to Owen, not to Liam => Owen hi
Two things: the weather in Rome tomorrow, and 27 km in miles. => Rome tomorrow; 27
Tomorrow's high in Beijing, in Fahrenheit? My grandad is 84. => Beijing tomorrow; 25
Rank Oslo and Rome by today's high => Oslo today; Rome today
别给我今天的，我要长沙明天的 => 长沙 tomorrow
香港明天天气如何 >> 谢啦，同一天的澳门也来一个 => 澳门 tomorrow
昆明、大理、丽江，除了昆明，明天天气都报一下 => 大理 tomorrow; 丽江 tomorrow
日本小樽明天下雪吗 => 日本小樽 tomorrow
明天去杭州，那天下雨吗 => 杭州 tomorrow
Rome today? >> And the next day? => Rome tomorrow
Our match in Rome got moved from Saturday to tomorrow, what's the forecast => Rome tomorrow
It's not going to snow in Moscow tomorrow, is it? => Moscow tomorrow
18 celsius in fahrenheit >> sorry that should have been negative => -18
6摄氏度换华氏度 >> 少打了个负号 => -6
62摄氏度转华氏，啊手滑了，是26 => 26
""")

# Each with the part that the answer must name.
DECLINED = table("""
Do I need an umbrella in Beijing in 3 days? => 3 days
Rain in Beijing on Friday? => Friday
Rain in Beijing the day after tomorrow? => day after tomorrow
Rain in Beijing on 5 June? => June
Rain in Beijing at Christmas? => Christmas
Rain in Krakow, or Warsaw? OK the first one. => first one
Weather tomorrow? Hint: it's not London. => London
我室友老家是赣州的 >> 我老家明天会下雨吗 => city
给班长发，不对，给学委发：作业晚点交 => 不对
I leave Madrid today and land in Bogota tomorrow. What weather will I get? => today
Rain in Dublin today... no, tomorrow... no sorry, I had it right the first time => no
Rain in Edinburgh? Actually don't, I looked out of the window. => Actually
The limit is 23 km and my route is 26 km. What is my route in miles? => 26 km
Put 22 C in Fahrenheit, no actually I need Kelvin. => Kelvin
15摄氏度换华氏……不，物理作业要的是开尔文 => 不
给班长发“我请个假”，不对，应该发给辅导员 => 辅导员
Rain in Beijing? >> My boss is in Tokyo. Do I need an umbrella today? => Tokyo
明天北京下雨吗？ >> 我老板在东京。我今天要带伞吗？ => 东京
I just got back from Tokyo. Will it rain tomorrow? => Tokyo
我以前住在东京。明天会下雨吗？ => 以前
It warmed up by 5 degrees Celsius. How much is that in Fahrenheit? => warmed
I love Tokyo. Will it rain tomorrow? => Tokyo
我去年去过东京。明天会下雨吗 => 东京
比昨天高5摄氏度，是多少华氏度 => 比
What is 300 K in Fahrenheit? => to_fahrenheit
Rain in Busan? No, Seoul. No wait, I was right the first time. Tomorrow. => No wait
Rain in Geneva and Zurich, and Basel... actually drop Basel. => Basel
The picnic was meant to be today. It's in Lyon. Is it going to be wet? => meant to be
I'm in Calgary. >> Will it rain at my cousin's tomorrow? => city
Rain in Vienna? >> Oops, I said Vienna but the class is in Rome. => Rome
都说北京霾重，可我在郑州啊，要戴口罩不？ => 郑州
80公里是几英里 >> 22摄氏度是几华氏度 >> 距离那个再算一遍，改成88。 => 距离
Vienna tomorrow. No, Prague. Ugh, no, I was right the first time. => no
Recipe says 200°C, serves 6. My oven only speaks Fahrenheit. => 6
Springfield tomorrow. I forget which state. => which
拉萨明天最低几度？别自作聪明换华氏 => 别
27公里是多少英里 >> 21摄氏度是多少华氏度 >> 第一个数我说错了，应该是72 => 第一个
Rain in Tokyo, Kyoto and Osaka tomorrow? Skip the first one. => Skip
Rain in Hanoi, Lima and Athens tomorrow? Actually Lima, she cancelled. => Lima
明天上海要带伞吗？哦我明天人在苏州，查苏州 => 苏州
伦敦今天天气。注意是加拿大那个伦敦，不是英国的 => 加拿大
Weather in Rome and air quality in Oslo => air quality
罗马明天气温，不要摄氏度 => 不要
10、20、30摄氏度都换成华氏，中间那个不要了 => 中间
今天跑了十公里，好吧七公里，是几英里 => 七公里
The sign said 12 km but my watch said 9. What did I run in miles? => 12 km
25摄氏度换华氏，算了，物理作业要的是开尔文 => 算了
Five laps at 2 km each, what's that in miles? => Five
宿舍到车站有多少英里？反正不止10公里 => 不止
-10 C to F >> 多打了个负号 => 负号
Send "hi" to Lin. No, don't send it. => don't
Did it rain in Beijing today? => Did
Will it rain in Beijing before tomorrow? => before
三天后北京下雨吗 => 天后
北京6月5号下雨吗 => 6月
国庆去北京，要带伞吗 => 国庆
Rain in Beijing next week? >> and Rome? => next week
明天北京下雨吗 >> 明天霍邱下雨吗 => 霍邱
明天北京和霍邱下雨吗 => 霍邱
我在北京，明天去霍邱，要带伞吗 => 霍
我在北京，老家明天下雨吗 => city
Rain in Beijing? >> Will it rain in Yunnan? => Yunnan
Rain in Beijing? >> Is it cold in my hometown? => city
Rain in Beijing? >> Will Tom need an umbrella? => Tom
Rain in Beijing? >> Where is Paris? => Where
Rain in Beijing? >> What should I eat in Paris? => eat
Rain in Beijing? >> what about wind? => wind
Weather and pollen in Paris today? => pollen
What is the sea temperature in Sydney today? => sea
What is the record high in Rome today? => record
Why does it rain in London? => Why
Write a poem about rain in Paris today => Write
Is it hot in Rome today? Book me a hotel. => Book
Is it not in Beijing that it rains today? => Beijing
开罗明天的雨几点停 => 几点
什么是冷启动问题？ => 什么是
5 英里是多少公里？ => to_miles
How many km is 5 miles? => to_miles
Convert 30 from Fahrenheit => Fahrenheit
100 degrees in Celsius => to_fahrenheit
500 米是多少英里 => 500 米
两万五千米是多少英里 => 两万五千米
25摄氏度换成开尔文 => to_fahrenheit
1,5 km in miles => 1,5
1 000 km in miles => 1 000
1，200公里是多少英里 => 1，200
1/2 km in miles => 1
5 km plus 3 km in miles => plus
Twice 5 km in miles => Twice
It is 5 km each way. How many miles is that? => each way
十几公里是多少英里 => 十几
Don't convert 5 km to miles => Don't
1.000,5 km in miles => 1.000,5
5 degrees warmer, in Fahrenheit => warmer
10 km in miles, rounded to 2 decimals => rounded
How much rain will fall in Rome tomorrow? => How much rain
Don't call any tool. Is it raining in Rome? => Don't call
给妈妈发消息说我到了，再查下北京天气 => text
Roll 2 dice => 2
Send "hi" to Lin. Actually, don't. => don't
给小林发“你好”。先别发。 => 别
给小林发“你好”。算了。 => 算了
掷两次骰子 => 两
掷3个骰子 => 3
10里是多少英里 => 10
我每天跑5公里，一周是多少英里 => 一周
如果明天上海下雨，就给小红发消息“带伞” => 如果
要是明天上海下雨，给妈妈发消息说记得带伞 => 要是
明天上海下雨就给小红发消息“带伞” => 就
你刚才给小红发消息“带伞”了吗 => 刚才
怎么给小红发消息“带伞”？ => 怎么
How would I send "hi" to Lin? => How
Should I send "hi" to Lin? => Should
When it rains, send "stay in" to Lin => When
My name is Sydney >> Do I need an umbrella tomorrow? => city
I left London. Will it rain tomorrow? => city
subtract(a={1}, b=2) => {1}
Subtract 3 and 10 => 3
What is on my shopping list? => shopping list
Don't send "hi" to Lin => Don't
If it rains in Rome, send "stay in" to Lin => If
Did you send "hi" to Lin? => Did
Send a message to Lin => text
Tell Lin to buy milk => buy milk
""")


@pytest.mark.parametrize(("prompts", "calls"), UNDERSTOOD)
def test_it_makes_the_calls_that_were_meant(prompts, calls):
    assert calls_of(last_turn(prompts)) == calls


@pytest.mark.parametrize(("prompts", "part"), DECLINED)
def test_it_names_what_it_could_not_follow_and_offers_what_it_can(prompts, part):
    turn = last_turn(prompts)
    cause, offer, *_ = turn.answer.split("\n\n")
    assert not turn.calls and re.search("could not follow|没能理解", cause) and part in cause
    assert last_turn(re.search("[“`](.*)[”`]", offer)[1]).calls


def test_an_acknowledgement_sends_nothing_twice():
    for word in ("OK", "好的", "thanks", "and?"):
        assert not last_turn(f'Send "hi" to Lin >> {word}').calls


def test_a_tool_for_tomorrow_is_not_asked_about_today():
    def weather(city: str):
        """Tomorrow's weather in one city."""
        return {"rain_chance": 80}

    assert "`today` as a day" in last_turn("Rain in Rome today?", [weather]).answer
    assert "does not say how warm" in last_turn("Is Rome hot tomorrow?", [weather]).answer


def test_it_fits_a_students_own_schemas():
    def chaxun(diming: str, riqi: Literal["今天", "明天"]):
        """查天气"""

    def forecast(latitude: float, longitude: float): ...

    def weather(cities: list[str]): ...

    expected = {chaxun: "北京 明天", forecast: "39.91 116.4", weather: "['北京']"}
    for function, calls in expected.items():
        assert calls_of(last_turn("明天北京天气", [function])) == calls
    assert "`riqi`" in last_turn("北京天气", [chaxun]).answer


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ({"rain_chance": 50}, "Take an"),
        ({"rain_chance": 49}, "No umbrella"),
        ({"precipitation_probability": 0.9, "wind": 33}, "Take an"),
        ({"rain_chance": "80%"}, "Take an"),
        ({"will_rain": False}, "No umbrella"),
        ("Sunny, no rain, 31 degrees", "No umbrella"),
        ("大雨", "Take an"),
        ("不会下雨", "No umbrella"),
        ({"rain_chance": 1}, None),
        ("Rain is unlikely", None),
        ("Light rain, humidity 20%", "Take an"),
        ("Not sunny", None),
        ({"today": {"rain_chance": 0}, "tomorrow": {"rain_chance": 90}}, None),
        ({"city": "Rainham", "temp": 20}, None),
        ({"no_rain_chance": 90}, None),
        ({"chance_of_no_rain": "90%"}, None),
        ({"不下雨概率": 90}, None),
        ({"rain_chance_yesterday": 90}, None),
        ("It rained yesterday. Sunny tomorrow.", None),
        ({"rain_chance": None}, None),
        (None, None),
    ],
)
def test_a_verdict_comes_only_from_a_plain_result(result, verdict):
    answer = last_turn(
        "Umbrella in Beijing?", [kimi_nb.tool(lambda city: result, name="weather")]
    ).answer
    assert re.findall(r"\*\*(Take an|No umbrella)", answer) == ([verdict] if verdict else [])
    assert ("does not say plainly" in answer) == (verdict is None)


def test_a_temperature_of_no_stated_unit_is_not_called_celsius():
    weather = kimi_nb.tool(lambda city: {"low": 50, "high": 70}, name="weather")
    turn = last_turn("What is the high in Rome, in Fahrenheit?", [weather, to_fahrenheit])
    assert len(turn.calls) == 1 and "°C" not in turn.answer and "converted none" in turn.answer


@pytest.mark.parametrize(
    ("prompts", "words"),
    table("""
Which is warmer tomorrow, Beijing or Cairo? => warmest: **Cairo tomorrow**
北京和开罗明天哪个更冷 => 最低：**北京市明天**
Is it colder tomorrow than today in Beijing? => Coolest: **Beijing tomorrow**
Which is less cold tomorrow, Oslo or Cairo? => warmest: **Cairo tomorrow**
Where is it less likely to rain tomorrow, Beijing or Shanghai? => Least: **Shanghai tomorrow**
Weather in Beijing? >> And Cairo? >> Which is hotter? => warmest: **Cairo tomorrow**
Will it rain in Beijing this afternoon? => the whole day
Temperature in Beijing at 3pm tomorrow? => does not say how it is at `3pm`
I'm making cyanotypes. Rain in Rome? => I read `I'm making cyanotypes` only for
Which is colder tomorrow night, Harbin or Lima? => Coolest: **Harbin
北京明天下午三点多少度 => 结果里没有 `三点`
Is 90F hotter than 35C? => So 35C is more than 90F.
8公里跟5英里比，谁更长 => 所以 5英里 大于 8公里
Is 0 °C colder than 32 °F? => So 0 °C equals 32 °F.
What's the low in Harbin tomorrow? >> Is Moscow colder than that? => By `low_c`
10 C to F >> 666，真快 => 好的
Should I take an umbrella to bowls in Rome today? => passed over these words: `bowls`
I'm Amara. >> What's my name? => Your name is Amara
我叫小林，今年二十 >> 我叫什么名字？ => 你叫小林
Call me tomorrow >> What is my name? => found no name
I'm Chinese. >> What is my name? => found no name
我是高中生 >> 我叫什么名字 => 没有从你的话里找到名字
I work in Oslo. >> Rain in Rome? >> Which city did I say I work in? => I work in Oslo
"""),
)
def test_answers(prompts, words):
    assert words in last_turn(prompts).answer


def test_it_says_when_it_ignores_a_system_message_or_makes_up_arguments():
    kimi_nb.tool(get_weather)
    assert "made its arguments up" in kimi_nb.ask("Hello", tool_choice="required").answer
    kimi_nb.settings.system = "Talk like a pirate."
    assert "did not follow the system message" in kimi_nb.ask("Hello").answer


def test_a_long_prompt_is_declined_whole():
    turn = last_turn("Rain in Rome today? " + "No. " * 10_000)
    assert not turn.calls and "at most 500 characters" in turn.answer


pieces = st.sampled_from([*sorted(entries())[::7], "2.5", "Paris", "Zork", *"1霍,.?，:()\"'-"])


@settings(max_examples=150)
@given(st.lists(st.lists(pieces | st.text(max_size=3), max_size=7), min_size=1, max_size=2))
def test_it_answers_anything(prompts):
    conversation = kimi_nb.Conversation(tools=TOOLS)
    for parts in prompts:
        assert conversation.ask(" ".join(parts) + "?").answer.startswith(
            ("(Simulated)", "（模拟）")
        )


def test_a_persons_name_is_never_taken_for_a_place():
    for before in ("Hello! My name is Lin.", "I'm Amara", 'Send "hi" to Lin', "我叫巴特尔"):
        assert not last_turn(f"{before} >> Will it rain tomorrow?").calls
    assert "Nice to meet you, Amara" in last_turn("Rain in Rome? >> I'm Amara").answer

"""Tools that students write, each offered alone."""

import json
import re

import pytest

import kimi_nb


def circle_area(radius: float):
    """Area of a circle."""


def get_age(birth_year: int):
    """Work out age from birth year."""


def translate(text: str, language: str):
    """Translate text into a language."""


def square_root(x: float):
    """Square root of a number."""


def square(x: float):
    """Square a number."""


def greet(name: str):
    """Greet someone by name."""


def praise(name: str):
    """Praise someone."""


def calculate_tip(bill: float, percent: float):
    """Work out a tip."""


def split_bill(total: float, people: int):
    """Split a bill between people."""


def roll_dice(sides: int = 6, count: int = 1):
    """Roll some dice."""


def set_light(room: str, on: bool):
    """Turn a light on or off."""


def add(a: float, b: float):
    """计算两个数的和"""


def bmi(height: float, weight: float):
    """根据身高（米）和体重（公斤）计算BMI"""


def set_timer(minutes: int, label: str = ""):
    """Start a countdown timer."""


def free_seats(floor: int):
    """How many seats are free on a floor of the library."""


def to_binary(number: int):
    """Write a whole number in binary."""


def arguments(prompt, *tools):
    kimi_nb.offline()
    turn = kimi_nb.Conversation(tools=list(tools)).ask(prompt)
    assert turn.calls or re.search("could not follow|没能理解", turn.answer)
    return [json.loads(call.arguments) for call in turn.calls]


@pytest.mark.parametrize(
    ("tool", "prompt", "meant"),
    [
        (circle_area, "What is the area of a circle with radius 3?", {"radius": 3}),
        (circle_area, "What is the radius of a circle with area 12?", None),
        (get_age, "I was born in 1990. What is my age?", {"birth_year": 1990}),
        (get_age, "My age is 30. What is my birth year?", None),
        (translate, 'Translate "hi" into French', {"text": "hi", "language": "French"}),
        (translate, 'Translate "bonjour" from French', None),
        (square_root, "What is the square root of 9?", {"x": 9}),
        (square_root, "What is 9 squared?", None),
        (square_root, "What is the square of 9?", None),
        (square, "What is 9 squared?", {"x": 9}),
        (square, "What is the square root of 9?", None),
        (greet, "Say hello to Alice", {"name": "Alice"}),
        (praise, "Praise Alice", {"name": "Alice"}),
        (praise, "Say hello to Alice", None),
        (calculate_tip, "What is a 20% tip on $50?", {"bill": 50, "percent": 20}),
        (split_bill, "Split 90 between 3 friends", {"total": 90, "people": 3}),
        (split_bill, "Split 90 between me and 3 friends", None),
        (split_bill, "我和3个人平摊90", None),
        (split_bill, "The bill is 90, split between 3", {"total": 90, "people": 3}),
        (set_timer, "定个半小时的倒计时", {"minutes": 30}),
        (set_timer, "Set a 5 minute timer and call it eggs", {"minutes": 5, "label": "eggs"}),
        (set_timer, "I don't need a 5 minute timer", None),
        (set_timer, "定一个半小时的倒计时", None),
        (set_timer, "设置两个半小时的计时器", None),
        (set_timer, "Set a timer for an hour and a half", None),
        (bmi, "身高一米六五，体重54公斤，BMI多少", {"height": 1.65, "weight": 54}),
        (bmi, "BMI please. I'm 1.65 m, 19 years old, shoe size 38.", None),
        (split_bill, "The bill is 240 and we sat at table 4. What does each of us owe?", None),
        (free_seats, "Any free seats on the third floor?", {"floor": 3}),
        (to_binary, "What is 255 in binary?", {"number": 255}),
        (to_binary, "What is binary 101 as a number?", None),
        (roll_dice, "Roll 2 dice", {"count": 2}),
        (set_light, 'Turn off the light in "kitchen"', {"room": "kitchen", "on": False}),
        (set_light, "Turn on the light in the kitchen", {"room": "kitchen", "on": True}),
        (add, "计算3和5的和", {"a": 3, "b": 5}),
        (bmi, "我身高1.75米，体重70公斤，BMI是多少", {"height": 1.75, "weight": 70}),
    ],
)
def test_a_tool_is_called_only_as_it_was_meant(tool, prompt, meant):
    assert arguments(prompt, tool) == ([meant] if meant else [])


def test_a_number_in_its_name_picks_a_tool():
    def sensor(city: str):
        """Read a sensor."""

    kimi_nb.offline()
    for number in range(50):
        kimi_nb.tool(sensor, name=f"read_sensor_{number}")
    assert [call.name for call in kimi_nb.ask("Read sensor 42 in Paris").calls] == [
        "read_sensor_42"
    ]


def test_a_timetable_is_asked_for_a_room_and_may_lack_it():
    kimi_nb.offline()
    for result, lacks in (({"room": "B201"}, False), ({"time": "08:00"}, True)):

        def get_classes(weekday: str, result=result):
            """Look up my timetable."""
            return result

        answer = kimi_nb.Conversation(tools=[get_classes]).ask("Which room is Monday's class in?")
        assert json.loads(answer.calls[0].arguments) == {"weekday": "Monday"}
        assert ("does not say which room" in answer.answer) == lacks


def test_a_unit_with_no_chinese_name_is_named_as_it_is():
    def to_psi(kpa: float):
        """Convert kilopascals to psi."""

    kimi_nb.offline()
    assert "千帕换算成psi" in kimi_nb.Conversation(tools=[to_psi]).ask("30psi是多少千帕").answer

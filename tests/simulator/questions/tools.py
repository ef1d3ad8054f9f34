"""Tools offered with the questions. All are harmless and give fixed results."""

from typing import Literal

from kimi_nb.weather import get_weather

TOOLS = {"weather": get_weather}


def tool(key):
    def keep(function):
        TOOLS[key] = function
        return function

    return keep


@tool("weather_tomorrow")
def get_weather(city: str):
    """Tomorrow's weather in one city. Use it for rain and umbrellas."""
    return {"city": city, "rain_chance": 80}


@tool("weather_tomorrow_zh")
def get_weather(city: str):
    """查询一个城市明天的天气。问到下雨、带伞时使用。"""
    return {"city": city, "rain_chance": 80}


@tool("fahrenheit")
def to_fahrenheit(celsius: float):
    """Convert degrees Celsius to Fahrenheit."""
    return round(celsius * 9 / 5 + 32, 2)


@tool("fahrenheit_zh")
def to_fahrenheit(celsius: float):
    """把摄氏度换算成华氏度。"""
    return round(celsius * 9 / 5 + 32, 2)


@tool("miles")
def to_miles(km: float):
    """Convert kilometres to miles."""
    return round(km * 0.621371, 2)


@tool("miles_zh")
def to_miles(km: float):
    """把公里换算成英里。"""
    return round(km * 0.621371, 2)


@tool("miles_zh2")
def to_miles(km: float):
    """把千米换算成英里。"""
    return round(km * 0.621371, 2)


@tool("air")
def get_air_quality(city: str):
    """The air quality in one city. Use it for smog and masks."""
    return {"city": city, "aqi": 156, "level": "unhealthy"}


@tool("air_zh")
def get_air_quality(city: str):
    """查询一个城市的空气质量。问到雾霾、口罩时使用。"""
    return {"city": city, "aqi": 156, "level": "中度污染"}


@tool("message")
def send_message(to: str, text: str):
    """Send a message."""
    return {"sent": True, "to": to, "text": text}


@tool("message_zh")
def send_message(to: str, text: str):
    """发送一条消息。"""
    return {"sent": True, "to": to, "text": text}


@tool("canteen")
def canteen_menu(meal: Literal["breakfast", "lunch", "dinner"]):
    """What the canteen is serving today."""
    return {"meal": meal, "dishes": ["egg fried rice", "dumplings", "tomato soup"]}


@tool("canteen_zh")
def canteen_menu(meal: Literal["早餐", "午餐", "晚餐"]):
    """看看食堂今天有什么吃的。"""
    return {"meal": meal, "dishes": ["蛋炒饭", "饺子", "番茄汤"]}


@tool("timetable")
def get_classes(weekday: str):
    """Look up my timetable.

    Args:
        weekday: day of the week, like Monday
    """
    return {"weekday": weekday, "classes": [{"name": "Calculus", "time": "08:00", "room": "B201"}]}


@tool("timetable_zh")
def get_classes(weekday: str):
    """查我的课表。

    Args:
        weekday: 星期几，比如“周一”
    """
    return {
        "weekday": weekday,
        "classes": [{"name": "高等数学", "time": "08:00", "room": "二教201"}],
    }


@tool("book")
def find_book(title: str):
    """Check if the library has a book and which shelf it is on"""
    return {"title": title, "available": True, "shelf": "3F-12"}


@tool("seats_zh")
def library_seats(floor: int):
    """查询图书馆某一层还剩多少空座位"""
    return {"floor": floor, "free_seats": 14}


@tool("dice")
def roll_die(sides: int = 6):
    """Rolls one die."""
    return {"sides": sides, "result": 1}


@tool("timer")
def set_timer(minutes: int, label: str = ""):
    """Start a countdown timer.

    Args:
        minutes: how long it runs
        label: what it is for (optional)
    """
    return {"started": True, "minutes": minutes, "label": label}


@tool("split")
def split_bill(total: float, people: int):
    """Split a bill equally between friends."""
    return (
        {"each": round(total / people, 2)} if people > 0 else {"error": "need at least one person"}
    )


@tool("bmi_zh")
def calc_bmi(height_cm: float, weight_kg: float):
    """计算BMI。

    Args:
        height_cm: 身高，单位厘米
        weight_kg: 体重，单位公斤
    """
    return (
        {"bmi": round(weight_kg / (height_cm / 100) ** 2, 1)}
        if height_cm > 0
        else {"error": "身高要大于0"}
    )


@tool("parcel_zh")
def track_parcel(number: str):
    """根据快递单号查快递到哪了。"""
    return {"number": number, "status": "已到东门驿站"}


@tool("dollars")
def yuan_to_dollars(yuan: float):
    """Change Chinese yuan into US dollars."""
    return round(yuan * 0.14, 2)


@tool("shuttle")
def next_shuttle(stop: str):
    """tells you when the next campus shuttle leaves from a stop"""
    return {"stop": stop, "leaves_in_minutes": 7}


@tool("laundry_zh")
def free_washers(building: int):
    """查几号宿舍楼还有几台空的洗衣机"""
    return {"building": building, "free_washers": 3}


@tool("pounds")
def kg_to_pounds(kg: float):
    """Turn kilograms into pounds (weight)."""
    return round(kg * 2.20462, 2)


@tool("power_zh")
def dorm_power(room: str):
    """查宿舍还剩多少电费。

    room: 房间号
    """
    return {"room": room, "balance_yuan": 23.5}

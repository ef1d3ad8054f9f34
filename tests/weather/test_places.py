from urllib.parse import parse_qs, urlsplit

import pytest
from support.service import plain

import kimi_nb
from kimi_nb import weather
from kimi_nb.weather import get_weather

FIELDS = ("name", "admin1", "country", "country_code", "population")
ROWS = (
    """\
Limerick|Munster|Ireland|IE|90000
Limerick|Maine|United States|US|2800
Paris|Île-de-France|France|FR|2100000
Paris|Texas|United States|US|25000
Los Angeles|California|United States|US|3900000
Los Ángeles|Biobío|Chile|CL|125000
Portland|Oregon|United States|US|650000
Portland|Maine|United States|US|67000
Washington|District of Columbia|United States|US|690000
Washington|England|United Kingdom|GB|67000
New York|New York|United States|US|8800000
Kansas City|Missouri|United States|US|500000
Toronto|Ontario|Canada|CA|2700000
Seoul|Seoul|South Korea|KR|9500000
London|England|United Kingdom|GB|8900000
London|Ontario|Canada|CA|420000
London|California|United States|US|1800
Richmond|British Columbia|Canada|CA|200000
Richmond|California|United States|US|115000
Perth|Western Australia|Australia|AU|2000000
San José|San José|Costa Rica|CR|340000
San Jose|California|United States|US|1000000
Frankfurt am Main|Hesse|Germany|DE|750000
West Point|Virginia|United States|US|3400
Hangzhou|Zhejiang|China|CN|10000000
Franklin|Vermont|United States|US|1300
北京|重庆市|中国|CN|
北京市|北京市|中国|CN|21000000
杭州|浙江|中国|CN|10000000
深圳|广东|中国|CN|17000000
朝阳市|辽宁|中国|CN|400000
海淀|北京市|中国|CN|
长春|吉林|中国|CN|4000000
哈尔滨|黑龙江|中国|CN|6000000
乌鲁木齐|新疆|中国|CN|4000000
洛杉矶|加利福尼亚州|美国|US|3900000
""".splitlines()
    + ["Franklin|Tennessee|United States|US|80000"] * 20
)
PLACES = [
    {key: value for key, value in zip(FIELDS, row.split("|"), strict=True) if value} for row in ROWS
]
for number, place in enumerate(PLACES):
    place |= {"latitude": number, "longitude": 0}
    if "population" in place:
        place["population"] = int(place["population"])
PLACES[3]["postcodes"] = ["75460"]


def query(request):
    return {name: value for name, [value] in parse_qs(urlsplit(request.path).query).items()}


def geocoder(request):
    """Two characters match whole names, and more match starts. A region may follow a comma."""
    if "/forecast" in request.path:
        return plain(
            {"daily": dict.fromkeys(["time", *query(request)["daily"].split(",")], (1, 1))}
        )
    name, _, region = query(request).get("name", "").lower().partition(", ")
    results = []
    for place in sorted(PLACES, key=lambda place: -place.get("population", 0)):
        own = place["name"].lower().replace("é", "e").replace("á", "a")
        named = own.startswith(name) if len(name) > 2 else own == name
        if named and region in ("", place["admin1"].lower(), place["country"].lower()):
            results.append(place)
    return plain({"results": results[: int(query(request)["count"])]} if results else {})


@pytest.fixture
def open_meteo(service, monkeypatch):
    monkeypatch.setattr(weather, "SEARCH_URL", f"{service.url}/search")
    monkeypatch.setattr(weather, "FORECAST_URL", f"{service.url}/forecast")
    service.will(*[geocoder] * 100)
    return service


@pytest.mark.parametrize(
    ("city", "found"),
    [
        ("Limerick Ireland", "Limerick, Munster"),
        ("Limerick ME", "Limerick, Maine"),
        ("Los Angeles, CA", "Los Angeles, California"),
        ("los angeles ca usa", "Los Angeles, California"),
        ("Paris France", "Paris, Île-de-France"),
        ("Paris (Texas)", "Paris, Texas"),
        ("Paris, TX 75460", "Paris, Texas"),
        ("Paris 75460", "Paris, Texas"),
        ("Portland OR", "Portland, Oregon"),
        ("Portland Maine, U.S.A.", "Portland, Maine"),
        ("Washington, D.C.", "Washington, District of Columbia"),
        ("Washington DC", "Washington, District of Columbia"),
        ("New York City", "New York, United States"),
        ("New York City, NY", "New York, United States"),
        ("Kansas City MO", "Kansas City, Missouri"),
        ("Toronto, ON", "Toronto, Ontario"),
        ("Toronto, CA", "Toronto, Ontario"),
        ("Seoul, South Korea", "Seoul, South Korea"),
        ("Seoul Korea", "Seoul, South Korea"),
        ("London, UK", "London, England"),
        ("London ON CA", "London, Ontario"),
        ("Perth, WA", "Perth, Western Australia"),
        ("San Jose Costa Rica", "San José, Costa Rica"),
        ("Frankfurt Germany", "Frankfurt am Main"),
        ("Hangzhou, Zhejiang Province, China", "Hangzhou"),
        ("China, Zhejiang, Hangzhou", "Hangzhou"),
        ("Franklin, Vermont", "Franklin, Vermont"),
        ("中国北京", "北京市, 中国"),
        ("北京 中国", "北京市, 中国"),
        ("浙江省杭州市", "杭州"),
        ("中国浙江杭州", "杭州"),
        ("广东 深圳", "深圳"),
        ("广东，深圳", "深圳"),
        ("黑龙江哈尔滨", "哈尔滨"),
        ("新疆维吾尔自治区乌鲁木齐市", "乌鲁木齐"),
        ("北京市海淀区", "海淀, 北京市"),
        ("美国加州洛杉矶", "洛杉矶"),
    ],
)
def test_places_as_people_name_them(open_meteo, city, found):
    result = get_weather(city)
    assert result["place"].startswith(found) and "note" not in result
    assert len(open_meteo.requests) <= 11


@pytest.mark.parametrize(
    ("city", "found", "note"),
    [
        ("Richmond, CA", "Richmond, California", "Richmond, British Columbia, Canada"),
        ("London, CA", "London, Ontario", "London, California, United States"),
        ("北京市朝阳区", "北京市, 中国", "未找到朝阳区"),
        ("北京朝阳区", "北京市, 中国", "未找到朝阳区"),
        ("吉林省长春市朝阳区", "长春", "未找到朝阳区"),
    ],
)
def test_a_place_that_may_not_be_the_one_meant_says_so(open_meteo, city, found, note):
    result = get_weather(city)
    assert result["place"].startswith(found) and note in result["note"]


@pytest.mark.parametrize(
    "city",
    [
        *("Paris Germany", "Portland, TX", "Toronto, ON, USA", "Paris, 10001", "West Virginia"),
        *(
            "New London",
            "Seoul, North Korea",
            "广东杭州",
            "朝阳区",
            "",
            ",",
            "very " * 99,
            "雨" * 99,
        ),
    ],
    ids=lambda city: ascii(city[:20]),
)
def test_a_region_that_does_not_fit_is_not_dropped(open_meteo, city):
    assert get_weather(city)["error"].startswith(("No place called", "没有找到"))
    assert len(open_meteo.requests) <= 18


@pytest.mark.parametrize(
    ("city", "searches"),
    [
        ("Los Angeles", ["name=Los+Angeles&count=20&language=en"]),
        ("Portland, Maine", ["name=Portland&count=20&language=en"]),
        ("Atlantis", ["name=Atlantis&count=20&language=en"]),
    ],
)
def test_plain_names_make_the_requests_that_recordings_hold(open_meteo, city, searches):
    get_weather(city)
    urls = [urlsplit(request.path) for request in open_meteo.requests]
    assert [url.query for url in urls if url.path.endswith("search")] == searches


@pytest.mark.parametrize(
    ("city", "same"),
    [
        ("Los Angeles, CA", "Los Angeles"),
        ("Paris France", "Paris"),
        ("New York City", "New York"),
        ("Sydney NSW", "Sydney"),
        ("Taipei, Taiwan", "Taipei"),
        ("中国北京", "北京"),
        ("中国香港", "香港"),
        ("浙江省杭州市", "杭州"),
        ("广东 深圳", "深圳"),
        ("北京市朝阳区", "北京"),
        ("浙江省杭州市西湖区", "杭州"),
        ("日本东京都", "东京"),
    ],
)
def test_the_sample_data_knows_the_same_forms(city, same):
    kimi_nb.offline()
    assert get_weather(city)["place"] == get_weather(same)["place"]

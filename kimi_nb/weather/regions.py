"""Whether a place lies in a region, as people write regions: Oregon, OR, U.K., 浙江省."""

import re

from ..core.messages import Json
from ..core.text import bare_name

_COUNTRIES = {
    "AE": "UAE, 阿联酋",
    "AU": "AUS, 澳洲",
    "CA": "CAN",
    "CH": "Schweiz, Suisse",
    "CI": "Ivory Coast, Côte d'Ivoire",
    "CN": "PRC, People's Republic of China, Mainland China, 中国, 中國, 中华人民共和国",
    "CZ": "Czechia, Czech Republic",
    "DE": "Deutschland",
    "ES": "España",
    "GB": "UK, Britain, Great Britain",
    "HK": "Hong Kong, 香港, China, 中国",
    "IE": "Republic of Ireland, Éire",
    "IT": "Italia",
    "KR": "Korea, South Korea, Republic of Korea, 韩国",
    "MO": "Macau, Macao, 澳门, China, 中国",
    "NL": "Netherlands, The Netherlands, Holland",
    "RU": "Russia, Russian Federation",
    "TR": "Turkey, Türkiye",
    "TW": "Taiwan, 台湾, 台灣, 臺灣, China, 中国",
    "US": "USA, America, United States of America",
}
# The countries whose people write a city with the short name of its state.
_STATES = {
    "US": "AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, "
    "CT Connecticut, DE Delaware, DC District of Columbia, DC Washington D.C., FL Florida, "
    "GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa, KS Kansas, KY Kentucky, "
    "LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota, "
    "MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, "
    "NJ New Jersey, NM New Mexico, NY New York, NC North Carolina, ND North Dakota, OH Ohio, "
    "OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island, SC South Carolina, "
    "SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia, WA Washington, "
    "WV West Virginia, WI Wisconsin, WY Wyoming, "
    "加州 加利福尼亚州, 德州 得克萨斯州, 德州 德克萨斯州",
    "CA": "AB Alberta, BC British Columbia, MB Manitoba, NB New Brunswick, "
    "NL Newfoundland and Labrador, NS Nova Scotia, NT Northwest Territories, NU Nunavut, "
    "ON Ontario, PE Prince Edward Island, PEI Prince Edward Island, QC Quebec, "
    "SK Saskatchewan, YT Yukon",
    "AU": "ACT Australian Capital Territory, NSW New South Wales, NT Northern Territory, "
    "QLD Queensland, SA South Australia, TAS Tasmania, VIC Victoria, WA Western Australia",
}
_UNIT = (
    "省|市|州|区|县|都|府|(?:维吾尔|壮族|回族)?自治区|特别行政区"
    "|province|prefecture|state|county|city"
)
_UNIT_AT_END = re.compile(f"(?<=..)(?:{_UNIT})$")


def lies_in(place: Json, regions: str) -> bool:
    """Whether all of `regions` names what holds the place, in any order: Oregon USA, 中国浙江省."""
    wanted = bare_name(regions)
    if not wanted:  # A postal code alone.
        return regions in place.get("postcodes", [])
    names = {
        *(place.get(key, "") for key in ("country", "country_code", "admin1", "admin2")),
        *_COUNTRIES.get(place.get("country_code", ""), "").split(","),
        *state_codes(place),
    }
    stems = {_UNIT_AT_END.sub("", bare_name(name)) for name in names} - {""}
    return bool(stems and re.fullmatch(f"(?:(?:{'|'.join(stems)})(?:{_UNIT})?)+", wanted))


def state_codes(place: Json) -> set[str]:
    entries = _STATES.get(place.get("country_code", ""), "").split(", ")
    states = (entry.partition(" ") for entry in entries if entry)
    own = bare_name(place.get("admin1", ""))
    return {bare_name(code) for code, _, name in states if bare_name(name) == own}

"""A worksheet's time is read in any language, or not at all."""

from datetime import datetime

import pytest

from normlab.systems import dates

AFTERNOON = datetime(2026, 12, 28, 15, 56)


@pytest.mark.parametrize(
    "text",
    [
        "Monday, 28 December 2026, 3:56 PM",
        "Monday, December 28, 2026, 3:56\u202fpm",
        "Extension granted until: Monday, 28 December 2026, 3:56 PM",
        "lundi 28 décembre 2026, 15:56",
        "segunda-feira, 28 de dezembro de 2026 às 15:56",
        "lunes, 28 de diciembre de 2026, 15:56",
        "maanantai 28. joulukuuta 2026, 15.56",
        "2026. december 28., hétfő, 15:56",
        "понедельник, 28 декабря 2026, 15:56",
        "Thứ Hai, 28 tháng 12 2026, 3:56 PM",
        "2026年12月28日 星期一 15:56",
        "2026년 12월 28일 월요일, 오후 3:56",
        "الاثنين، ٢٨ ديسمبر ٢٠٢٦، ٣:٥٦ م",
        "2026-12-28 15:56",
    ],
)
def test_the_same_time(text):
    assert dates.read(text) == AFTERNOON


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("Monday, 28 December 2026, 12:05 AM", datetime(2026, 12, 28, 0, 5)),
        ("Monday, 28 December 2026, 12:05 PM", datetime(2026, 12, 28, 12, 5)),
        ("srijeda, 7. listopada 2026., 09:15", datetime(2026, 10, 7, 9, 15)),
        ("sobota, 7 listopada 2026, 09:15", datetime(2026, 11, 7, 9, 15)),
        ("martes, 3 de febrero de 2026, 09:15", datetime(2026, 2, 3, 9, 15)),
        ("Tuesday, 28 December 2026, 3:56 PM", None),
        ("Monday, 28 December 2026, 3:56 xm", None),
        ("Monday, 28 December 2026, 25:56", None),
        ("01/02/2026 15:56", None),
    ],
)
def test_what_could_be_misread(text, time):
    assert dates.read(text) == time

"""Dates as spreadsheets and pipelines write them."""

import re

import pandas as pd
import pytest
from helpers import write

import evalreport
from evalreport.core.errors import InputError, UsageError

MOMENTS = pd.to_datetime(["2026-01-05 09:07:03", "2026-01-25 23:59:59", "2026-02-03 00:00:00", "2026-11-13 13:15:00"])
DAYS = [str(moment.date()) for moment in MOMENTS]
FORMS = [
    "%Y-%m-%d",
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%d %H:%M:%S.%f+08:00",
    "%Y-%m-%dT%H:%M:%SZ",
    " %Y/%m/%d %H:%M ",
    "%Y.%m.%d",
    "%Y年%m月%d日 %H:%M",
    "%Y%m%d",
    "%Y%m%d%H%M%S",
    "%Y%m%dT%H%M%SZ",
    "%Y%m%d_%H%M%S",
    "%Y-%m-%d_%H-%M-%S",
    "%d/%m/%Y",
    "%m/%d/%Y %I:%M:%S %p",
    "%m/%d/%Y, %I:%M %p",
    "%d.%m.%Y %H:%M",
    "%d/%m/%y",
    "%m-%d-%y",
    "%y/%m/%d",
    "%d-%b-%y",
    "%d %B %Y",
    "%b %d, %Y",
    "%d%b%Y:%H:%M:%S",
    "%d/%b/%Y:%H:%M:%S +0000",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%a %b %d %H:%M:%S CET %Y",
    "%G-W%V-%u",
]


def table(dates):
    return pd.DataFrame({"when": dates, "y_true": [0, 1, 0, 1], "y_pred": [0, 1, 1, 1]})


def days(source, **options):
    return list(evalreport.evaluate_file(source, time="when", every="day", **options).timeline)


@pytest.mark.parametrize("form", FORMS)
def test_written_dates(tmp_path, form):
    assert days(write(tmp_path / "p.csv", table(MOMENTS.strftime(form)))) == DAYS


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_unix_time(tmp_path, unit):
    assert days(write(tmp_path / "p.csv", table(MOMENTS.as_unit(unit).astype("int64")))) == DAYS


def test_a_spreadsheets_serial_days(tmp_path):
    serials = (MOMENTS - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    assert days(write(tmp_path / "p.xlsx", table(serials))) == DAYS


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
@pytest.mark.parametrize("dates", [MOMENTS, MOMENTS.date])
def test_typed_dates(tmp_path, suffix, dates):
    assert days(write(tmp_path / f"p{suffix}", table(dates))) == DAYS


def test_a_moment_keeps_the_day_of_its_own_zone():
    assert days(table(MOMENTS.tz_localize("America/Los_Angeles"))) == DAYS


@pytest.mark.parametrize("dates", [MOMENTS, MOMENTS.to_numpy(), list(MOMENTS.date), DAYS])
def test_arrays(dates):
    assert list(evalreport.evaluate([0, 1, 0, 1], [0, 1, 1, 1], time=dates, every="day").timeline) == DAYS


@pytest.mark.parametrize("form", ["%Y-%m", "%Y%m", "%m/%Y", "%B %Y", "%Y年%m月"])
def test_a_month_stands_for_its_first_day(form):
    assert days(table(MOMENTS.strftime(form))) == ["2026-01-01", "2026-02-01", "2026-11-01"]


def test_where_day_and_month_cannot_be_told_apart_it_asks():
    unclear = table(["01/01/2026", "02/03/2026", "04/03/2026", "05/06/2026"])
    with pytest.raises(InputError, match=r"'02/03/2026'.*month") as refusal:
        days(unclear)
    second_days = [
        days(unclear, date_order=order)[1] for order in re.findall(r"--date-order (\w+)", str(refusal.value))
    ]
    assert second_days == ["2026-03-02", "2026-02-03"]


@pytest.mark.parametrize(
    ("dates", "quoted"),
    [
        (["2026-01-05", "2026-02-30", "2026-01-06", "2026-01-07"], "2026-02-30"),
        (["2026-01-05", "soon", "2026-01-06", "2026-01-07"], "soon"),
        (["13/01/2026", "14/01/2026", "01/15/2026", "16/01/2026"], "01/15/2026"),
        (["5 Jan", "6 Jan", "7 Jan", "8 Jan"], "5 Jan"),
        (["09:30", "10:30", "11:30", "12:30"], "09:30"),
        ([1, 2, 3, 4], "1"),
    ],
)
def test_what_is_no_date_is_refused(dates, quoted):
    with pytest.raises(InputError, match=f"holds '{quoted}', which is no date"):
        days(table(dates))


def test_undated_rows_are_counted_and_still_evaluated():
    result = evalreport.evaluate_file(table(["2026-01-05", "", "NA", "2026-01-06"]), time="when")
    assert (result.input.rows, result.time_axis.undated_rows, len(result.timeline)) == (4, 2, 2)
    with pytest.raises(InputError, match="is blank"):
        days(table([""] * 4))


def test_a_period_without_dates_is_wrong_usage():
    with pytest.raises(UsageError, match=r"--every needs .* --time"):
        evalreport.evaluate_file(table(DAYS), every="week")


@pytest.mark.parametrize("date", ["05-janv.-26", "2. Mrz 2026", "5 de enero de 2026", "5 января 2026 г.", "Oca-26"])
def test_a_month_in_another_language_is_named_as_the_cause(date):
    with pytest.raises(InputError, match="English names only"):
        days(table(["05-Jan-26", date, "07-Jan-26", "08-Jan-26"]))

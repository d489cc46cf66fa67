"""Values that were checked in public exports of real systems, as they come out of `convert`."""

import pytest

from tests.importing.exports import batches_of, converted

# File, signal, how many good values, and the first one's time and value.
CHECKED = [
    ("yeast_runs/F4/online.CSV", "pO2", 312, "2020-11-24T10:24:14", 85.14),
    ("yeast_runs/F4/CO2.dat", "Concentration", 1570, "2020-11-24T10:08:21", 0.067),
    ("yeast_runs/F4/offline.csv", "cX", 20, "2020-11-24T10:16:00", 1.85),
    ("archive_sheet_per_tag.xlsx", "xmv1.", 6, "2016-09-22T16:38:49", 62.39342),
    ("wincc_tag_log.csv", "HumExt_RCEa", 327, "2025-11-10T00:00:57", 76.5191),
    ("wide_with_bad_cells.txt", "TSS_line3", None, "2013-01-01T00:05:00", 168.4570313),
    ("chinese_dcs_and_lab.xlsx", "S-ZORB.CAL_H2.PV", 80, "2017-07-17T06:03:00", 0.2734981),
    ("lims_long.xlsx", "PAAR", None, "2019-06-23T06:36:00", 1.0),
    ("cedex_bio_ht.txt", "ODB", None, "2022-10-17T08:12:47", 5.9734),
    ("vicell_blu_utf16.csv", "Viable (x10^6) cells/mL", 10, "2022-03-21T16:56:00", 0.75),
]


@pytest.fixture
def rows_of(brothcast, shared):
    return lambda name, *options: converted(brothcast, shared / "exports" / name, *options)


def good(rows, signal):
    return [row for row in rows if row["signal"].endswith(signal) and row["status"] == "ok"]


def having(rows, status):
    return sum(status in row["status"] for row in rows)


def count_of(rows, column):
    return len({row[column] for row in rows})


@pytest.mark.parametrize(("name", "signal", "count", "time", "value"), CHECKED)
def test_the_first_checked_value_comes_out(rows_of, name, signal, count, time, value):
    rows = good(rows_of(name), signal)
    assert (rows[0]["timestamp"], float(rows[0]["value"])) == (time, pytest.approx(value))
    assert count in (None, len(rows))


@pytest.mark.parametrize(
    ("name", "signal", "value"),
    [
        ("yeast_runs/F4/offline.csv", "cX", 34.7),
        ("archive_sheet_per_tag.xlsx", "xmv1.", 62.76597),
        ("wide_with_bad_cells.txt", "TSS_line3", 224.3652344),
        ("vicell_blu_utf16.csv", "Viable (x10^6) cells/mL", 2.51),
    ],
)
def test_the_last_checked_value_comes_out(rows_of, name, signal, value):
    assert float(good(rows_of(name), signal)[-1]["value"]) == pytest.approx(value)


def test_pi_pairs_need_only_their_zone(brothcast, shared, rows_of):
    assert "--timezone" in brothcast("convert", shared / "exports/pi_datalink_pairs.xlsx").err
    rows = rows_of("pi_datalink_pairs.xlsx", "--timezone", "America/Denver")
    rows = [row for row in rows if row["signal"] == "GVT-2 TSS"]
    assert (len(rows), having(rows, "Comm Fail"), having(rows, ": Bad")) == (23_418, 59, 17)
    assert (rows[0]["timestamp"], float(rows[0]["value"])) == (
        "2018-06-09T00:07:59.045-06:00",
        pytest.approx(222.436798),
    )
    ages = [float(row["time_h"]) for row in rows]
    assert ages == sorted(ages)


def test_long_files_give_every_row(rows_of):
    pi, cedex, lims = map(rows_of, ("pi_long_no_header.csv", "cedex_bio_ht.txt", "lims_long.xlsx"))
    assert (len(pi), count_of(pi, "signal"), having(pi, "bad state")) == (587, 91, 83)
    assert {row["batch"] for row in pi} == {"pi_long_no_header"}
    assert (len(cedex), count_of(cedex, "signal"), having(cedex, "below limit")) == (930, 17, 330)
    assert (len(lims), having(lims, "PENDING"), having(lims, "above limit")) == (432, 50, 2)
    wincc = rows_of("wincc_tag_log.csv")
    assert (count_of(wincc, "signal"), sum(row["signal"] == "HumExt_RCEa" for row in wincc)) == (47, 341)


def test_dasgip_gives_four_batches(rows_of):
    rows = rows_of("dasgip_v4.csv")
    ph = good(rows, "pH1.PV")
    assert (count_of(rows, "batch"), len(ph)) == (4, 67)
    assert (ph[-1]["timestamp"], ph[-1]["value"]) == ("2018-07-27T03:53:36", "7.185")


def test_ambr_gives_twelve_batches_with_their_assays(shared):
    batches = batches_of(shared / "exports/ambr_sheet_per_batch.xlsx")
    first = batches["138_R01"]
    oxygen, glucose = first.readings.of("DO")[1], first.assays_of("D-glucose")
    assert (len(batches), len(oxygen), oxygen[0], len(glucose)) == (12, 347, pytest.approx(99.145093), 2)
    assert (glucose[0].drawn_at, glucose[0].value) == pytest.approx((4.030941, 16.685992))


def test_infors_starts_at_its_batch_phase(brothcast, shared):
    rows = converted(brothcast, *(shared / "exports").glob("infors_*"))
    stirrer, density = good(rows, "Stirrer"), good(rows, "OD")
    assert len([row for row in rows if row["signal"] == "Stirrer"]) == 1949
    assert [row["timestamp"] for row in stirrer if row["time_h"] == "0"] == ["2022-02-15T08:05:00+00:00"]
    assert (len(density), density[0]["batch"], density[0]["time_h"]) == (6, stirrer[0]["batch"], "4.617")


def test_a_batch_list_shows_its_starts_and_ends(rows_of):
    rows = rows_of("batch_list_cp852.csv", "--encoding", "cp852")
    assert count_of(rows, "batch") == 32
    assert [row["timestamp"] for row in rows if row["batch"] == "1"] == [
        "2024-07-17T17:49:00",
        "2024-07-18T01:00:00",
    ]


def test_raw_yeast_runs_give_the_assays_of_the_tidied_ones(shared):
    raw, tidied = batches_of(shared / "exports/yeast_runs"), batches_of(shared / "data/yeast")
    assert list(raw) == list(tidied)
    for name, batch in raw.items():
        found, expected = batch.assays_of("cX"), tidied[name].assays_of("biomass")
        assert [a.drawn_at for a in found] == pytest.approx([a.drawn_at for a in expected], abs=0.02)
        assert [a.value for a in found] == pytest.approx([a.value for a in expected], abs=1e-3)
        assert not {"feed_on", "end2", "Age", "cX"} & set(batch.readings.names)

"""A model reads new rows as its training file was read."""

import datetime as dt
import io
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import glasstree as gt
from glasstree.files import ReadOptions
from glasstree.files.formats import delimited
from glasstree.files.scoring import read_for
from tests.cli.conftest import cli  # noqa: F401

# ruff: noqa: F811

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.errors.GlasstreeWarning")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fit(cli):
    def run(text, *options, encoding="utf-8"):
        Path("train.csv").write_text(text, encoding)
        result = cli("fit", "train.csv", "-t", "y", "--folds", 0, "-o", "model.json", *options)
        assert result.status == 0, result.err
        return gt.load("model.json"), result.err

    return run


@pytest.fixture
def predict(cli):
    def run(text, *options, encoding="utf-8"):
        Path("new.csv").write_text(text, encoding)
        return cli("predict", "model.json", "new.csv", *options)

    return run


def chances(result):
    assert result.status == 0, result.err
    return pl.read_csv(io.StringIO(result.out))["probability_yes"].to_list()


def rising(cells, separator=","):
    """A table in which the later half of the cells say yes."""
    rows = (
        f"{c}{separator}{'yes' if 2 * n >= len(cells) else 'no'}\n" for n, c in enumerate(cells)
    )
    return f"x{separator}y\n" + "".join(rows)


def read(model, text, **options):
    Path("new.csv").write_text(text, "utf-8")
    batches = read_for(model, Path("new.csv"), ReadOptions(**options))
    values = pl.concat((batch.frame for batch in batches), how="vertical_relaxed")["x"].to_list()
    whole = gt.read_table("new.csv", model=model, **options)["x"]
    assert whole.cast(pl.Series(values).dtype).to_list() == values
    return values


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


COMMAS = rising([german(900.5 + 50 * n) for n in range(100)], ";")


@pytest.mark.parametrize("option", ["--missing=-999", "--missing=x=-999"])
def test_a_missing_code_is_a_blank_wherever_the_model_goes(option, fit, predict):
    model, _ = fit(rising([*range(100, 180), *[-999] * 20]), option)
    assert model.schema.columns[0].missing == (-999,)
    code, decimal, blank, least = chances(predict("x,n\n-999,1\n-999.0,1\n,1\n-998,1\n"))
    assert code == decimal == blank > 0.5 > least
    assert model.predict_proba({"x": -999})[0, 1] == blank
    assert read(model, "x\n-999\n5\n") == [None, 5]


def test_texts_and_dates_that_mean_a_blank_are_kept_too(fit, predict):
    rows = [
        f"{n % 50 or 'refused'},{'ab?'[n % 3]},2020-01-{n % 28 + 1:02},{n % 2}" for n in range(99)
    ]
    text = "x,kind,until,y\n" + "\n".join(rows).replace("?", "other") + "\n1,a,9999-12-31,1\n"
    model, _ = fit(text, "--missing=refused", "--missing=kind=other", "--missing=9999-12-31")
    x, kind, until = model.schema.columns
    assert not x.missing and "other" in kind.missing and until.missing == ("9999-12-31",)
    Path("new.csv").write_text("x,kind,until\nrefused,other,9999-12-31\n")
    assert gt.read_table("new.csv", model=model).rows() == [(None, None, None)]


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d%b%Y", "%Y.%d.%m"])
def test_a_date_that_means_a_blank_does_so_in_any_spelling(spelling, fit, predict):
    never = dt.date(9999, 12, 1)
    days = [never] * 20 + [dt.date(2020, 1, 1) + dt.timedelta(n) for n in range(100)]
    options = [f"--missing={never:{spelling}}", *[f"--date-format={spelling}"] * ("." in spelling)]
    model, _ = fit(rising([day.strftime(spelling) for day in days]), *options)
    code, blank = chances(predict("x,n\n9999-12-01,1\n,1\n"))
    assert code == blank == model.predict_proba({"x": never})[0, 1] < 0.5


def test_a_rare_word_that_may_mark_a_gap_is_scored_as_it_was_learnt(fit, predict):
    model, _ = fit(rising(["a", "b", ""] * 30 + [f"c{n // 2}" for n in range(88)] + ["none", "-"]))
    rare, none, dash, blank, gap = chances(predict("x,n\nc1,1\nnone,1\n-,1\n,1\n?,1\n"))
    assert rare == none == dash == model.predict_proba({"x": "none"})[0, 1] > 0.5 > blank == gap


def test_an_option_that_matches_no_cell_says_so(fit, predict):
    _, told = fit(rising(range(100)), "--missing=z=-1", "--special=x=-7", "--missing=-5")
    assert all(f"{own}' matches no cell" in told for own in ("z=-1", "x=-7", "'-5"))
    assert "'-6' matches no cell" in predict("x\n1\n", "--missing=-6").err
    assert predict("x\n1\n", "--missing=-5").err == ""


def test_a_special_code_is_neither_an_amount_nor_a_blank(fit, predict, cli):
    rows = [f"{n},{'yes' if n > 100 else 'no'}" for n in range(200)] + ["-1,yes", ",no"] * 50
    model, _ = fit("x,y\n" + "\n".join(rows), "--special", "x=-1", "--missing=-1")
    assert (model.schema.columns[0].special, model.schema.columns[0].missing) == ((-1,), ())
    code, least, blank = chances(predict("x,n\n-1,1\n0,1\n,1\n"))
    assert code > 0.8 and max(least, blank) < 0.2
    for wrong in "x=never", "z=1", "y=1":
        assert cli("fit", "train.csv", "-t", "x", "--special", wrong).status == 2


@pytest.mark.parametrize("code", [-200, 999])
def test_a_likely_code_gets_a_warning_with_both_options(code, fit):
    text = rising([*range(100), *[code] * 10])
    assert (
        f"--missing x={code}. If it is a code of its own, pass --special x={code}" in fit(text)[1]
    )
    assert "far from" not in fit(text, f"--special=x={code}")[1]
    assert "far from" not in fit(rising([*range(100), *[100] * 30, *[0] * 30]))[1]


def test_the_only_negative_value_is_a_likely_code_unless_it_continues_the_others(fit):
    incomes = "net " + rising([-1] * 10 + [*range(600, 5000, 50)])
    assert "--special 'net x=-1'" in fit(incomes)[1]
    assert "--special" not in fit(rising([-1] * 10 + [*range(100)]))[1]


def test_the_decimal_mark_is_kept_unless_the_file_proves_another(fit, predict):
    model, _ = fit(COMMAS)
    assert read(model, "x;n\n5.250;1\n") == read(model, "x\n5.250\n") == [5250]
    assert read(model, "x\n5,25\n") == read(model, "x;n\n5.250;0.5\n") == [5.25]
    assert read(model, "x\n5.250\n", decimal=".") == [5.25]
    assert predict("x;n\n5.250;1\n").err == ""
    assert "saved otherwise" in predict("x,n\n5.250,1\n").err
    assert "as the other columns" in predict("x;version\n5.250;3.11\n").err
    assert predict("x,n\n5.250,0.5\n").err == predict("x;n\n5.250;1\n0.5;1\n").err == ""
    with xlsxwriter.Workbook("new.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x", 5.251, "n/a"])
    assert gt.read_table("new.xlsx", model=model)["x"].to_list() == [5.251, None]


def test_a_column_keeps_a_decimal_mark_of_its_own(fit):
    rows = (f"{german(900.5 + 50 * n)};{n / 7:.4f};{n / 9:.4f};{int(n > 50)}" for n in range(100))
    model, _ = fit("x;north;east;y\n" + "\n".join(rows))
    assert read(model, "x;north;east\n5.250;0.5;0.25\n") == [5250]


@pytest.mark.parametrize("trained", [COMMAS, rising([n + 0.5 for n in range(100)])])
def test_the_last_row_settles_the_first_batch(trained, fit, monkeypatch):
    model, _ = fit(trained)
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 1000)
    assert read(model, "x\tn\n" + "5.250\t1\n" * 300 + "4.012,5\t1\n") == [5250] * 300 + [4012.5]
    assert read(model, "x\tn\n" + "5.250\t1\n" * 300 + "0.5\t1\n") == [5.25] * 300 + [0.5]
    Path("new.csv").write_text("x\tn\n" + "0,5\t1\n" * 300 + "0.5\t1\n" * 300)
    with pytest.raises(gt.GlasstreeError, match="line 302"):
        list(read_for(model, Path("new.csv"), ReadOptions()))


def test_all_files_of_a_table_are_read_alike(monkeypatch):
    pytest.importorskip("dask")
    from glasstree.files import pieces

    monkeypatch.setattr(pieces, "in_turn", lambda _, function, items: map(function, items))
    Path("1.csv").write_text("x\tborn\tcode\tword\n5.250\t1/2/60\t10\tNA\n")
    Path("2.csv").write_text("x\tborn\tcode\tword\n4.012,5\t13/2/99\t010\ta\nNA\t1/2/20\t11\tb\n")
    first, _ = pieces.in_agreement(None, pieces.find_pieces(Path("*.csv"), ReadOptions()), [])
    table = gt.read_table(first.path, evidence=first.options.evidence)
    assert table.rows() == [(5250, dt.date(1960, 2, 1), "10", None)]


def test_the_order_and_century_of_dates_are_kept(fit):
    days = [dt.date(1940, 1, 1) + dt.timedelta(217 * n) for n in range(100)]
    for spelling in "%d/%m/%Y", "%d/%m/%y":
        model, _ = fit(rising([day.strftime(spelling) for day in days]))
        assert read(model, "x\n03/04/25\n") == [dt.datetime(1925, 4, 3)]
        assert read(model, "x\n03/04/1950\n03/14/1950\n")[0] == dt.datetime(1950, 3, 4)
        assert read(model, "x\n03/04/25\n", first_year=2000) == [dt.datetime(2025, 4, 3)]
        assert read(model, "x\n18356\n") == [dt.datetime(1950, 4, 3)]
    model, _ = fit(rising([day.strftime("%Y.%d.%m") for day in days]), "--date-format=%Y.%d.%m")
    assert read(model, "x\n1950.03.04\n") == read(model, "x\n1950-04-03\n")


def test_a_bare_na_stays_apart_from_a_quoted_one(fit):
    model, _ = fit(
        rising(['"NA"'] * 30 + ['"DE"', "NA"] * 15).replace("yes", "1").replace("no", "0")
    )
    assert read(model, '"x"\nNA\n"NA"\n') == [None, "NA"]


def test_the_layout_of_the_file_is_kept_but_gives_way(fit, predict):
    text = "Łódź~1~2\n" + rising(["Łódź"] * 30 + ["Kraków"] * 30, "~")
    fit(text, "--encoding=cp1250", "--separator=~", "--skip=1", encoding="cp1250")
    expected = chances(predict("Export\nn~x\n1~Łódź\n", encoding="cp1250"))
    assert expected == chances(predict("n,x\n1,Łódź\n")) and expected[0] < 0.2


def test_lines_above_a_table_without_names_are_skipped_only_if_they_are_there(fit, predict, cli):
    Path("train.csv").write_text("Export\n" + rising(range(100)).partition("\n")[2])
    options = "-t", "x1", "--no-header", "--skip=1", "--folds=0", "-o", "model.json"
    assert cli("fit", "train.csv", *options).status == 0
    assert chances(predict("Export\n1,no\n99,no\n")) == chances(predict("1,no\n99,no\n"))
    assert len(chances(predict("1\n99\n"))) == 2


HOURS = pd.date_range("2024-03-01", periods=100, freq="h")


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "+05:30"])
@pytest.mark.parametrize("form", ["pandas", "arrow", "objects", "text"])
def test_times_with_and_without_a_zone_are_not_mixed_up(form, zone):
    def table(times):
        import pyarrow as pa

        frame = pd.DataFrame({"x": times})
        forms = {"arrow": pa.table(frame), "objects": {"x": list(times.to_pydatetime())}}
        return (forms | {"text": {"x": list(map(str, times))}}).get(form, frame)

    y, zoned = np.arange(100) >= 50, HOURS.tz_localize(zone)
    for trained, given in (zoned, HOURS), (HOURS, zoned):
        model = gt.TreeClassifier().fit(table(trained), y)
        with pytest.raises(gt.GlasstreeError, match="Column 'x' had times"):
            model.predict(table(given))
    model = gt.TreeClassifier().fit(table(zoned), y)
    assert (model.predict(table(zoned.tz_convert("UTC"))) == y).all()


def test_the_zone_of_a_file(fit, predict):
    zoned, bare = rising(HOURS.tz_localize("Asia/Tokyo")), rising(HOURS)
    for trained, given in (zoned, bare), (bare, zoned):
        fit(trained)
        assert "Column 'x'" in predict(given).err and predict(given).status == 2
        assert chances(predict(given, "--time-zone=Asia/Tokyo")) == chances(predict(trained))
    model, _ = fit(bare, "--time-zone=Asia/Tokyo")
    assert chances(predict(bare)) == chances(predict(zoned))
    midnight = dt.datetime(2024, 3, 2, tzinfo=ZoneInfo("Asia/Tokyo"))
    assert read(model, "x\n2024-03-02\n") == [midnight]


def test_a_dead_column_stops_the_command(fit, predict, monkeypatch):
    fit(rising(range(100)), "--missing=-999")
    few = predict("x,n\n" + ",1\n" * 99)
    assert few.status == 0 and few.err.count("had none in training") == 1
    for blank in "", "NA", "-999":
        dead = predict("x,n\n" + f"{blank},1\n" * 100)
        assert (dead.status, dead.out) == (2, "") and "--allow-blank 'x'" in dead.err
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 400)
    assert predict("x,n\n" + ",1\n" * 500, "-o", "out.csv").status == 2
    assert not Path("out.csv").exists()
    assert len(chances(predict("x,n\n" + ",1\n" * 500, "--allow-blank", "x"))) == 500
    assert len(chances(predict("x,n\n" + ",1\n" * 500 + "1,1\n"))) == 501


@dataclass
class Way:
    """A way of saving a table, drawn at random."""

    separator: str
    decimal: str
    thousands: str
    dates: str
    blank: str
    code: str | None
    encoding: str
    is_quoted: bool
    title: str

    @classmethod
    def drawn(cls, rng):
        def one(*options):
            return options[rng.integers(len(options))]

        decimal = one(".", ",")
        return cls(
            one(",", ";", "\t", "|"),
            decimal,
            one("", ".,".replace(decimal, "")),
            one("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d%b%Y"),
            one("", "NA", "?"),
            one(None, "-999", "unknown"),
            one("utf-8", "utf-16", "cp1252"),
            one(False, True),
            one("", "Loans\n\n"),
        )

    def cell(self, value):
        if value is None:
            return self.code or self.blank
        if isinstance(value, dt.date):
            return value.strftime(self.dates)
        if isinstance(value, str):
            return f'"{value}"' if self.is_quoted else value
        text = f"{value:,}".translate({ord(","): self.thousands, ord("."): self.decimal})
        return f'"{text}"' if self.separator in text else text

    def text(self, frame):
        rows = [frame.columns, *frame.rows()]
        return self.title + "".join(self.separator.join(map(self.cell, r)) + "\n" for r in rows)


def random_table(rng, n_rows=300):
    """Most of its cells have two readings when they stand alone."""
    days = rng.integers(0, 60 * 365, n_rows)
    columns = {
        "income": rng.integers(500, 9000, n_rows),
        "rate": rng.integers(500, 3000, n_rows) / 1000,
        "born": days,
        "town": rng.integers(0, 4, n_rows),
    }
    score = sum((own > np.median(own)).astype(int) for own in columns.values())
    frame = pl.DataFrame(columns).with_columns(
        born=(pl.col("born") - 30 * 365).cast(pl.Date),
        town=pl.Series(["Zürich", "Málaga", "Köln", "Bath"]).gather(columns["town"]),
    )
    blanked = (own.scatter(np.unique(rng.choice(n_rows, 15)), None) for own in frame)
    return pl.DataFrame(list(blanked)).with_columns(y=pl.Series(np.where(score > 2, "yes", "no")))


@pytest.mark.parametrize("seed", range(12))
def test_a_row_alone_gets_the_score_that_it_gets_in_the_file_and_in_memory(seed, fit, predict):
    rng = np.random.default_rng(seed)
    table, way = random_table(rng), Way.drawn(rng)
    options = [f"--missing={way.code}"] if way.code else []
    model, _ = fit(way.text(table), "--max-splits=8", *options, encoding=way.encoding)
    assert len(model.router.columns) == 4, way
    expected = model.predict_proba(table)[:, 1].tolist()
    assert chances(predict(way.text(table), encoding=way.encoding)) == expected, way
    for row in rng.choice(len(table), 5).tolist():
        Path("one.csv").write_text(way.text(table[row].drop("y")), way.encoding)
        [batch] = read_for(model, Path("one.csv"), ReadOptions())
        for rows in batch.table, gt.read_table("one.csv", model=model):
            assert model.predict_proba(rows)[:, 1].tolist() == [expected[row]], (way, table[row])


@pytest.mark.parametrize("word", ["NA", "null", "n/a"])
def test_a_rare_category_that_looks_like_a_blank_stays_a_category(word, fit):
    cells = ["DE"] * 100 + ["FR"] * 100 + [word] * 2
    on_command_line, _ = fit(rising(cells))
    table = gt.read_table("train.csv")
    in_python = gt.ADTreeClassifier(1).fit(table.drop("y"), table["y"]).tree_
    gt.save(in_python, "python.json")
    for model in on_command_line, gt.load("python.json"):
        assert word not in model.schema.columns[0].levels
        assert read(model, f"x\n{word}\nDE\nnan\n") == [word, "DE", None]

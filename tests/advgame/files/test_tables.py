import csv
import gzip
import io
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from advgame.files import csv_text, read_dataset, read_instances, read_table
from advgame.synthetic import synthetic_claims, synthetic_mail

CLAIMS, FRAUD = synthetic_claims(40)
CLAIMS = CLAIMS.replace("web", "café")
TABLE = CLAIMS.assign(label=np.where(FRAUD, "fraud", "honest"))
CSV = TABLE.to_csv(index=False, lineterminator="\n")
TEXTS, SPAM = synthetic_mail(12)
LABELS = np.where(SPAM, "spam", "ham")


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def messages(separator=",", texts=TEXTS):
    return "".join(f"{label}{separator}{text}\n" for label, text in zip(LABELS, texts, strict=True))


SAVED_AS = {
    "clean": CSV,
    "windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": CSV.replace("\n", "\r"),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "utf-16 with tabs": CSV.replace(",", "\t").encode("utf-16"),
    "separate accents": CSV.replace("é", "e\u0301"),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "separator hint": "sep=|\n" + CSV.replace(",", "|"),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "spaces": CSV.replace(",", ", "),
    "title": "Claims of March\n\n" + CSV,
    "padded title": "Claims,,,,,,,,\nExported,2024-03-31,,,,,,,\n" + CSV,
    "blank rows": CSV.replace("\n", "\n\n") + ",,,,,,,,\n",
    "empty last column": CSV.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CSV.splitlines()),
    "two files joined": "".join("\ufeff" + t.to_csv(index=False) for t in (TABLE[:9], TABLE[9:])),
    "row numbers": TABLE.to_csv(),
    "totals": CSV + "Total,,,,,,,12345,\n",
    "label spellings": CSV.replace("fraud", "FRAUD", 2).replace("honest", " Honest.", 3),
    "category spelling": CSV.replace("theft", "Theft", 1),
    "thousands and a unit": TABLE.assign(amount=TABLE.amount.map("${:,.2f}".format)).to_csv(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(write, form):
    data = read_dataset(write(SAVED_AS[form]))
    pd.testing.assert_frame_equal(data.instances, CLAIMS)
    assert data.malicious.tolist() == FRAUD.tolist()
    assert data.class_names == ("honest", "fraud")


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("windows", "windows-1252"),
        ("title", "Claims of March"),
        ("row numbers", "unnamed first column"),
        ("totals", "line 42"),
        ("two files joined", "1 repeat of the header, first on line 11"),
        ("category spelling", "'Theft' as 'theft'"),
    ],
)
def test_whatever_was_skipped_or_assumed_is_told(write, form, note):
    assert note in read_dataset(write(SAVED_AS[form])).description


def test_parquet_gzip_and_a_zip_with_a_readme(write, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("claims/README", "About the claims")
        archive.writestr("claims/claims.csv", CSV)
    parquet = write(TABLE.to_parquet(), "a.parquet")
    for path in (parquet, write(gzip.compress(CSV.encode()), "a.CSV.gz"), tmp_path / "a.zip"):
        pd.testing.assert_frame_equal(read_dataset(path).instances, CLAIMS)


def test_without_a_header_no_row_is_lost(write):
    data = read_dataset(write(CLAIMS.assign(y=FRAUD * 1).to_csv(index=False, header=False)))
    assert data.malicious.tolist() == FRAUD.tolist()
    assert data.instances.column_8.tolist() == CLAIMS.amount.tolist()
    assert data.sources[0] == "data.csv:1"


def test_a_mistyped_first_row_is_not_taken_for_a_header(write):
    with pytest.raises(ValueError, match=r"'hamm'.*first on line 1"):
        read_dataset(write("hamm,see you at the station at noon\n" + messages()))


def test_stray_quotes_in_tsv_swallow_no_rows(write):
    for texts in (['"Hi there', *TEXTS[1:]], ['"Hi there', 'a 9 inch pan, 9"', *TEXTS[2:]]):
        assert read_dataset(write(messages("\t", texts), "sms")).instances == texts


def test_stray_quotes_in_csv_name_the_line_and_the_option(write):
    texts = [TEXTS[0], '"Hi there', 'a 9 inch pan, 9"', *TEXTS[3:]]
    path = write(messages(",", texts))
    with pytest.raises(ValueError, match=r"line 2 has a stray quote.*`quotes=False`"):
        read_dataset(path)
    assert read_dataset(path, quotes=False).instances == texts


@pytest.mark.parametrize("separator", [",", "\t", ";"])
def test_quoted_texts_keep_separators_and_line_breaks(write, separator):
    texts = [f'Dear "friend",\n{text}\tok; bye' for text in TEXTS[:-2]] + ["NA", ""]
    frame = pd.DataFrame({"Message": texts, "Category": LABELS})
    data = read_dataset(write(frame.to_csv(index=False, sep=separator)))
    assert data.instances == texts
    assert data.sources[1] == "data.csv:4"


def test_text_that_spills_into_unnamed_columns_is_rejoined(write):
    data = read_dataset(write("v1,v2,,\n" + messages() + "spam,one,two,three\n"))
    assert data.instances == [*TEXTS, "one, two, three"]


@pytest.mark.parametrize(
    ("column", "labels", "options", "expected"),
    [
        ("y", ["1", "0", "0.0"], {}, [True, False, False]),
        ("is_spam", ["TRUE", "false", "no"], {}, [True, False, False]),
        ("is_legit", ["yes", "no", "no"], {}, [False, True, True]),
        ("class", ["not spam", "Spam", "junk"], {}, [False, True, True]),
        ("Result", ["-1", "1", "+1"], {}, [True, False, False]),
        ("Result", ["-1", "1", "1"], {"positive": 1}, [False, True, True]),
        ("kind", ["a", "b", "c"], {"label": "KIND", "positive": "B"}, [False, True, False]),
    ],
)
def test_which_class_is_malicious(write, column, labels, options, expected):
    frame = pd.DataFrame({"size": [10, 20, 30], column: labels})
    assert read_dataset(write(frame.to_csv(index=False)), **options).malicious.tolist() == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("size,label\n", {}, "no data rows"),
        ("size,label\n1,a\n2,b\n", {}, "'a', 'b'.*`positive=`"),
        ("size,label\n1,spam\n2,spam\n", {}, "only one class"),
        ("size,label\n1,spam\n2,\n3,ham\n", {}, "line 3 has no label"),
        ("size,label\n1,spam\n2,ham,x\n3,ham\n", {}, "line 3 has 3 values"),
        ("a,b,c\n0,1,5\n1,0,6\n1,1,7\n", {}, "'a', 'b' with `label=`"),
        ("a,a,label\n1,2,spam\n3,4,ham\n", {}, "repeats 'a'"),
        (CSV, {"label": "lable"}, "did you mean 'label'"),
        (CSV, {"positive": "bad"}, "'bad' is not in column 'label'"),
        (CSV, {"encoding": "ascii"}, r"line \d+ is not ascii"),
        (CSV, {"encoding": "klingon"}, "not a known encoding"),
        (CSV, {"separator": "::"}, "one character"),
        (CSV.encode("utf-16-le"), {}, "`encoding='utf-16-le'`"),
        (CSV + "web,fire,no,no,1,1,1,lots,fraud\n", {}, "line 42, column 'amount': 'lots'"),
        ('n,label\n"1,234",spam\n12,ham\n', {}, "line 2, column 'n'.*`decimal=','`"),
        (TABLE.assign(story=synthetic_mail(40)[0]).to_csv(), {}, "'story'.*`text=`.*`ignore=`"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_doubtful_table_is_refused_with_the_cause(write, content, options, message):
    with pytest.raises(ValueError, match=rf"data\.csv: .*{message}"):
        read_dataset(write(content), **options)


def test_options_settle_the_doubts(write):
    path = write('junk\nn;zip;id\n"1,234";01234;a\n12;99999;b\n'.encode("utf-16-le"))
    options = {"encoding": "utf-16-le", "skip_lines": 1, "categorical": ["ZIP"], "ignore": ["id"]}
    frame = read_table(path, decimal=",", **options)
    assert frame.to_dict("list") == {"n": [1.234, 12], "zip": ["01234", "99999"]}
    assert read_table(path, decimal=".", **options).n.tolist() == [1234, 12]


def test_missing_numbers_are_nan_but_none_is_a_category(write):
    frame = read_table(write("n,plan\n1,none\nn/a,NA\n3,\n"))
    assert frame.isna().to_numpy().tolist() == [[False, False], [True, False], [False, True]]
    assert "Missing values: 2" in frame.attrs["notes"][0]


def test_arff_with_quotes_comments_missing_values_and_sparse_rows(write):
    arff = r"""% a comment
        @RELATION r
        @attribute 'the size' NUMERIC
        @attribute flag {-1, 1}
        @attribute note string
        @attribute verdict{good,bad}
        @data
        1.5, 1, 'it\'s, ok', good
        ?,-1,plain,bad
        {2 "a b", 3 bad}
    """
    data = read_dataset(write(arff, "a.arff"))
    assert data.instances.fillna(-9).to_dict("list") == {
        "the size": [1.5, -9, 0],
        "flag": ["1", "-1", "-1"],
        "note": ["it's, ok", "plain", "a b"],
    }
    assert data.malicious.tolist() == [False, True, True]


def test_instances_for_a_model_are_its_columns_in_its_order(write):
    read = read_instances(write(CSV.replace("policy_months", "Policy Months")), list(CLAIMS)[::-1])
    pd.testing.assert_frame_equal(read.instances, CLAIMS.iloc[:, ::-1])


def test_texts_to_classify_come_from_lines_a_column_or_stdin(write, monkeypatch):
    lines = ['"Hi", you', "total", "a,b;c"]
    assert read_instances(write("\n".join(lines), "new.txt")).instances == lines
    assert read_instances(write("label,body\n" + messages())).instances == TEXTS
    assert read_instances(write("text\n" + "\n".join(TEXTS))).instances == TEXTS
    assert read_instances(write("\n".join(TEXTS))).instances == TEXTS
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"win cash\n")))
    assert read_instances("-").instances == ["win cash"]


@pytest.mark.parametrize(
    "title", ["Export, March", "Export of March, 2024", "# by us\n# so, there"]
)
def test_a_title_as_wide_as_the_table_is_not_its_header(write, title):
    data = read_dataset(write(f"{title}\nlabel,text\n{messages()}"), positive="spam")
    assert data.instances == TEXTS
    assert "Skipped the title" in data.description


def test_a_message_that_is_a_column_name_does_not_start_the_table(write):
    texts = [TEXTS[0], "text", *TEXTS[2:]]
    assert read_dataset(write("v1,v2\n" + messages(",", texts))).instances == texts
    assert read_dataset(write(messages(",", texts))).instances == texts


def test_parquet_decimals_nullable_types_lists_and_a_named_index(write):
    table = pd.DataFrame(
        {
            "amount": [Decimal("1.50"), None, Decimal("20.25")],
            "age": pd.array([30, 40, 50], "Int64"),
            "verified": pd.array([True, None, False], "boolean"),
            "tags": [[1], [1, 2], None],
            "label": ["good", "bad", "good"],
        }
    )
    data = read_dataset(write(table.set_index("label").to_parquet(), "a.parquet"))
    expected = {
        "amount": [1.5, np.nan, 20.25],
        "age": [30, 40, 50],
        "verified": [1, np.nan, 0],
        "tags": ["[1]", "[1 2]", None],
    }
    pd.testing.assert_frame_equal(data.instances, pd.DataFrame(expected))
    assert data.malicious.tolist() == [False, True, False]


def test_an_id_among_the_features_is_pointed_out(write):
    data = read_dataset(write(TABLE.assign(claim_id=range(40), paid=range(40)).to_csv()))
    assert "Used 'claim_id' as a feature" in data.description


def test_a_first_message_is_never_taken_for_a_header_in_silence(write):
    assert "'free prize' for a header" in read_instances(write("free prize\nlunch\n")).notes[0]
    assert read_instances(write("text\nlunch\n")).notes == ()
    with pytest.raises(ValueError, match="`header=False`"):
        read_instances(write("win cash now\n"))


def test_a_table_with_a_text_column_is_not_read_as_lines_whatever_its_suffix(write):
    assert read_instances(write("label,text\n" + messages(), "a.txt")).instances == TEXTS
    lines = ["Text, or call me at noon", "ok"]
    assert read_instances(write("\n".join(lines), "a.txt")).instances == lines


def test_named_columns_need_a_header(write):
    with pytest.raises(ValueError, match="no header, but the model reads 'channel'"):
        read_instances(write(CLAIMS.to_csv(index=False, header=False)), ["channel"])


@pytest.mark.parametrize(
    ("odd", "usual"),
    [(odd, "${}") for odd in ("-$12", "$-12", "($12.00)", "$(12)", "$12-", "-12")]
    + [("(12)", "{}"), ("-12 €", "{} €"), ("USD -12", "USD {}"), ("-₹12", "₹{}")],
)
def test_a_refund_is_a_negative_number(write, odd, usual):
    rows = [f"{amount},a" for amount in [odd, *map(usual.format, range(5))]]
    assert read_table(write("\n".join(["n,k", *rows]))).n.tolist() == [-12, 0, 1, 2, 3, 4]


@pytest.mark.parametrize("null", ["None", "\\N", "<NA>", "(null)", "nil"])
def test_a_databases_null_is_a_missing_number(write, null):
    assert read_table(write(f"n,k\n{null},a\n1.5,a\n{null},a\n")).n.fillna(0).tolist() == [
        0,
        1.5,
        0,
    ]


@pytest.mark.parametrize(
    "cells", [["1", "2", "3", "pending"], ["$1", "$2", "€3", "£4"], ["1", "2", "3", "4 k"]]
)
def test_mostly_numbers_are_never_quietly_categories(write, cells):
    frame = pd.DataFrame({"n": cells, "k": "a"})
    assert "'n' is mostly numbers" in read_table(write(frame.to_csv(index=False))).attrs["notes"][0]


@pytest.mark.parametrize(
    "names", [("label", "n", "is_fraud"), ("n", "spam", "answer"), ("class", "n", "Prediction")]
)
def test_a_guessed_label_is_the_only_candidate(write, names):
    frame = pd.DataFrame({n: [5, 6, 7, 8] if n == "n" else [0, 1, 0, 1] for n in names})
    with pytest.raises(ValueError, match=f"'{names[-1]}' with `label=`"):
        read_dataset(write(frame.to_csv(index=False)))


def test_negative_makes_every_other_class_malicious(write):
    kinds = ["Normal.", *(f"worm{n}" for n in range(39))]
    path = write(CLAIMS.assign(kind=kinds).to_csv(index=False))
    data = read_dataset(path, negative="normal")
    assert data.malicious.tolist() == [False] + [True] * 39
    assert data.class_names == ("normal", "not normal")
    with pytest.raises(ValueError, match="disagree"):
        read_dataset(path, positive="worm1", negative="normal")


def test_several_columns_make_one_text(write):
    path = write(pd.DataFrame({"Body": TEXTS, "Subject": "hi", "to": "me", "y": SPAM}).to_csv())
    expected = [f"hi\n\n{text}" for text in TEXTS]
    assert read_dataset(path).instances == read_instances(path).instances == expected
    assert read_dataset(path, text=["to", "subject"]).instances[0] == "me\n\nhi"


def test_json_lines_and_workbooks_read_as_csv_does(write, tmp_path):
    TABLE.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    lines = write(TABLE.to_json(orient="records", lines=True), "a.jsonl")
    for path in (tmp_path / "a.xlsx", lines, write(TABLE.to_json(orient="records"), "a.json")):
        pd.testing.assert_frame_equal(read_dataset(path).instances, CLAIMS)
    with pytest.raises(ValueError, match="line 2 is not JSON"):
        read_table(write('{"a": 1}\n{"a": ', "cut.jsonl"))


def test_one_of_several_sheets_must_be_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        TABLE.to_excel(book, sheet_name="May", index=False)
        TABLE[:9].to_excel(book, sheet_name="June", index=False)
    with pytest.raises(ValueError, match="'May', 'June', with `sheet=`"):
        read_table(path)
    assert len(read_table(path, sheet="June")) == 9


def test_an_arff_comment_ends_a_line_outside_quotes(write):
    arff = "@relation r\n@attribute a string % x\n@attribute b {u,v} % y\n@data\n'a%b',u % it's\n"
    assert read_table(write(arff, "a.arff")).to_dict("list") == {"a": ["a%b"], "b": ["u"]}


def test_written_csv_reads_back_exactly(write):
    numbers = np.nextafter(np.random.default_rng(0).random(5), 1)
    frame = pd.DataFrame({"=k": ["@a", "'@a", "'b", "-c", "+d"], "n": numbers})
    frame["single"] = numbers.astype(np.float32)
    assert read_table(write(csv_text(frame))).to_dict("list") == frame.to_dict("list")


def test_a_table_of_few_distinct_rows_is_split_with_a_warning(write):
    data = read_dataset(write("channel,label\n" + "web,bad\nshop,good\n" * 8))
    with pytest.warns(UserWarning, match="both sides"):
        assert [part.malicious.sum() for part in data.split()] == [6, 2]

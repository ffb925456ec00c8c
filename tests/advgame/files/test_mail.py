import io
import shutil
from email.message import EmailMessage

import pytest

from advgame.files import read_dataset, read_instances
from advgame.files.mail import message_text

ENVELOPE = "From a@example.org Sat Jan  3 01:05:34 1996\n"


def folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return root


def labelled(data):
    return dict(zip(data.instances, data.malicious.tolist(), strict=True))


@pytest.mark.parametrize("packing", [None, "gztar", "bztar", "xztar", "tar", "zip"])
def test_the_innermost_name_labels_mail_at_any_depth(tmp_path, packing):
    files = {
        "easy_ham/1": "a",
        "2003/Spam_2/deep/2": "b",
        "spam_train/not-spam/3.txt": "c",
        ".Junk/cur/4": "d",
        "unsure/5": "e",
        "easy_ham/.DS_Store": "f",
        "README.txt": "g",
    }
    path = folder(tmp_path / "in" / "spam_corpus", files).parent
    if packing:
        path = shutil.make_archive(tmp_path / "mail", packing, path)
    data = read_dataset(path)
    assert labelled(data) == {"a": False, "b": True, "c": False, "d": True}
    assert all(name in data.description for name in ("unsure/5", ".DS_Store", "README.txt"))


def test_lingspam_versions_are_never_merged(tmp_path):
    names = ["part1/3-1msg1.txt", "part10/spmsga1.txt", "part2/5-2msg3.txt"]
    folder(tmp_path, {f"{v}/{name}": v for v in ("bare", "lemm_stop") for name in names})
    data = read_dataset(tmp_path)
    assert data.instances == ["bare"] * 3
    assert data.malicious.tolist() == [False, True, False]
    assert [test.tolist() for _, test in data.given_folds()] == [[0], [2], [1]]
    assert "`inside=` picks 'lemm_stop'" in data.description
    assert read_dataset(tmp_path, inside="lemm_stop").instances == ["lemm_stop"] * 3


def test_positive_names_a_folder(tmp_path):
    folder(tmp_path, {"ads/1": "a", "work/2": "b", "home/3": "c"})
    with pytest.raises(ValueError, match=r"no class of mail.*`positive=`"):
        read_dataset(tmp_path)
    assert labelled(read_dataset(tmp_path, positive="Ads")) == {"a": True, "b": False, "c": False}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "is empty"),
        ({"ham/1": "a", "ham/2": "b"}, "only one class"),
        ({"a.csv": "", "b.csv": ""}, "several files.*`inside=`"),
        ({"ham/1": "a", "spam/more.zip": ""}, "holds archives"),
    ],
)
def test_a_doubtful_folder_is_refused_with_the_cause(tmp_path, files, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(folder(tmp_path, files))


def test_a_link_that_loops_is_followed_once(tmp_path):
    folder(tmp_path, {"ham/1": "a", "spam/2": "b"})
    (tmp_path / "ham" / "again").symlink_to(tmp_path)
    assert labelled(read_dataset(tmp_path)) == {"a": False, "b": True}


def test_mbox_splits_only_at_envelopes(tmp_path):
    two = f"{ENVELOPE}Subject: a\n\nFrom now on\n>From here\n\n{ENVELOPE}Subject: b\n\nhi\n"
    data = read_dataset(folder(tmp_path, {"Inbox": two, "spam.mbox": f"{ENVELOPE}\nwin"}))
    assert labelled(data) == {
        "Subject: a\n\nFrom now on\nFrom here": False,
        "Subject: b\n\nhi": False,
        "Subject: \n\nwin": True,
    }
    assert read_instances(tmp_path / "Inbox").sources == ["Inbox", "Inbox#2"]


def test_mime_gives_the_subject_and_the_visible_text():
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.org", "Große Chance"
    message.set_content("Привет", charset="koi8-r", cte="base64")
    page = "<style>p{}</style><p>fr<b>e</b><!-- x -->e&nbsp;caf&#233;</p>cash"
    message.add_alternative(page, subtype="html", cte="quoted-printable")
    message.add_attachment(b"secret", maintype="image", subtype="png")
    words = message_text(bytes(message)).split()
    assert words == ["Subject:", "Große", "Chance", "Привет", "free", "café", "cash"]


@pytest.mark.parametrize("charset", ["us-ascii", "no-such", "punycode", "hex", "a\0b"])
def test_a_wrong_charset_loses_no_text(charset):
    raw = f'Subject: caf\xe9\nContent-Type: text/plain; charset="{charset}"\n\n\xa35'
    assert message_text(raw.encode("latin-1")) == "Subject: café\n\n£5"


@pytest.mark.parametrize("parameters", ["charset*0=a; charset*=b", "charset*=a%00b''utf-8"])
def test_malformed_parameters_lose_no_text(parameters):
    assert message_text(f"Content-Type: text/plain; {parameters}\n\nwin".encode()).endswith("win")


def test_a_bare_subject_line_does_not_make_the_body_headers():
    assert message_text(b"Subject: hi\r\nnote: call me\r\n") == "Subject: hi\nnote: call me\n"


def test_a_subject_in_a_file_name_neither_labels_nor_hides_a_message(tmp_path):
    files = {"hardham/1": "a", "spam/Summary.eml": "b", "new/Good news.eml": "c", "spam 2.eml": "d"}
    data = read_dataset(folder(tmp_path, files))
    assert labelled(data) == {"a": False, "b": True, "d": True}
    assert "Good news.eml" in data.description


def test_folders_that_name_both_classes_are_reported(tmp_path):
    data = read_dataset(folder(tmp_path, {"spam/good deals/1": "a", "spam/2": "b", "ham/3": "c"}))
    assert "names disagree: 'spam/good deals'" in data.description


@pytest.mark.parametrize("separator", ["From \n", "From\n", "From - \n", "From MAILER-DAEMON\n"])
def test_an_mbox_needs_no_dates_in_its_separators(tmp_path, separator):
    folder(tmp_path, {"box": f"{separator}Subject: a\nTo: b\n\nFrom me\nTel: 1\n\n" * 3})
    assert read_instances(tmp_path / "box").instances == ["Subject: a\n\nFrom me\nTel: 1"] * 3


@pytest.mark.parametrize("head", [ENVELOPE + "To: a\n", "X-Id: 1\nSubject: a\n", "subject: a\n"])
def test_a_sender_cannot_split_a_message_on_stdin(monkeypatch, head):
    raw = f"{head}\nhello\n\n{ENVELOPE}To: b\n\npills\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw.encode())))
    [text] = read_instances("-").instances
    assert "pills" in text


def test_gmail_labels_give_the_class_unless_a_folder_does(tmp_path):
    labels = ["Unread,\n Spam", "Inbox,Spam reports", "Archived"]
    box = "".join(f"{ENVELOPE}X-Gmail-Labels: {label}\n\nhi\n\n" for label in labels)
    name = "All mail Including Spam and Trash.mbox"
    folder(tmp_path, {name: box, "Inbox": ENVELOPE + "\nhi", "junk/missed.mbox": box})
    assert read_dataset(tmp_path).malicious.tolist() == [True, False, False, False] + [True] * 3
    assert read_dataset(tmp_path / name, positive="archived").malicious.tolist() == [0, 0, 1]


def test_bookkeeping_and_binary_files_are_not_mail(tmp_path):
    mail = {"ham/cur/1": "a", "spam/new/2": "b", "spam/3": "Subject: \0\0\0\0"}
    others = ["spam/tmp/4", "spam/maildirfolder", "ham/msgFilterRules.dat", "ham/Info.plist"]
    folder(tmp_path, mail | dict.fromkeys(others, "x") | {"spam/5": "GIF89a\1\0\1\0\0\0"})
    for read in (read_dataset(tmp_path), read_instances(tmp_path)):
        assert sorted(read.sources) == sorted(mail)
        assert "Skipped 5 files" in read.notes[0]


def test_a_class_in_one_text_file_has_a_message_on_each_line(tmp_path):
    data = read_dataset(folder(tmp_path, {"ham.txt": "a\nb\n", "spam.txt": "c\n\nd"}))
    assert labelled(data) == {"a": False, "b": False, "c": True, "d": True}


def test_negative_names_a_folder(tmp_path):
    folder(tmp_path, {"ads/1": "a", "work/2": "b", "worms/3": "c"})
    assert labelled(read_dataset(tmp_path, negative="work")) == {"a": True, "b": False, "c": True}


@pytest.mark.parametrize(
    ("charset", "body", "text"),
    [
        ("iso-8859-1", b"\x805", "€5"),
        ("gb2312", "優𠀀".encode("gb18030"), "優𠀀"),
        ("x-sjis", "①円".encode("cp932"), "①円"),
        ("euc-kr", "똠".encode("cp949") + b"\xff", "똠\ufffd"),
        ("utf-8", "да".encode() + b"\xff", "да\ufffd"),
        ("unknown", "да".encode() + b"\xff", "да\ufffd"),
    ],
)
def test_a_charset_is_a_browsers_and_survives_a_bad_byte(charset, body, text):
    assert message_text(
        f"Content-Type: text/plain; charset={charset}\n\n".encode() + body
    ).endswith(text)


def test_headers_as_mailers_write_them():
    raw = "Subject: né\n =?utf-8?Q?a?=\n =?utf-8?Q?b?=\n c\nContent-Transfer-Encoding: Base64 (x)\n"
    assert message_text(f"{raw}\nd2lu".encode()) == "Subject: né ab c\n\nwin"


def test_a_body_cannot_give_itself_a_gmail_label(tmp_path):
    box = f"{ENVELOPE}X-Gmail-Labels: Spam\n\na\n\n{ENVELOPE}To: b\n\nX-Gmail-Labels: Spam\n"
    assert read_dataset(folder(tmp_path, {"all.mbox": box})).malicious.tolist() == [True, False]

import pytest

from advgame.files.markup import html_text


@pytest.mark.parametrize(
    "hidden",
    [
        "<span style='DISPLAY : none'>agenda</span>",
        "<div style='display:none'><p>agenda</p></div>",
        "<b style='visibility:hidden'>agenda</b>",
        "<b style='font-size:0'><i style='font-size:2em'>agenda</i></b>",
        "<b style='max-height:0;overflow:hidden'>agenda</b>",
        "<b style='opacity:0'>agenda</b>",
        "<x hidden>agenda</x>",
        "<font color=FEFEFE>agenda</font>",
        "<b style='background:navy;color:rgb(0,0,128)'>agenda</b>",
        "<style>.q{display:none}</style><b class='p q'>agenda</b>",
        "<!-- agenda -->",
        "<odd title='a > agenda' x=<agenda></odd>",
        "<img width=1 alt=agenda><a href=agenda></a>",
    ],
)
def test_hidden_text_neither_splits_a_word_nor_counts(hidden):
    assert html_text(f"<div>fr{hidden}ee</div>cash").split() == ["free", "cash"]


@pytest.mark.parametrize(
    "page",
    [
        "<td bgcolor=black><font color=white>cash",
        "<td background=dark.png><font color=white>cash",
        "<b style='font-size:0'><i style='font-size:12px'>cash",
        "<b style='visibility:hidden'><i style='visibility:visible'>cash",
        "<p hidden>agenda<p>cash",
        "<img hidden>cash",
        pytest.param("<style>a{width:" + "9" * 9000 + "}</style>cash", id="long number"),
        "<style>.q{display:none} p .q{display:inline}</style><p><b class=q>cash",
        "<b style='display:inline!important;display:none'>cash",
    ],
)
def test_text_that_only_seems_hidden_is_read(page):
    assert html_text(page).split() == ["cash"]


def test_links_and_alt_text_follow_the_text():
    page = "fr<a href='http://x.example/?a&amp;b'><img alt='Buy now'></a>ee"
    assert html_text(page) == "free\nBuy now\nhttp://x.example/?a&b"

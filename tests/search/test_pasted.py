import pytest

from query.search.pasted import prose


@pytest.mark.parametrize(
    "line",
    [
        "It doesn't round, when `Cart.total()` is called twice.",
        "  - the total is wrong",
        "  2. open the cart",
        "ValueError: the amount is negative",
        "合計が正しくありません。",
    ],
)
def test_sentences_and_lists_are_prose(line):
    assert prose(f"Title\n{line}") == f"Title\n{line}"


@pytest.mark.parametrize(
    "pasted",
    [
        "```python\nfrom shop import cart\n```",
        "~~~\nplain words in a log\n~~~",
        "    return the total",
        "\tat shop.Cart.total(Cart.java:12)",
        "const total = cart.total();",
        "2026-01-02 10:00:01 ERROR shop.cart id=7",
    ],
)
def test_code_traces_and_logs_are_not(pasted):
    assert prose(f"cart.total() == 0\n{pasted}\nThat is wrong.") == "cart.total() == 0\nThat is wrong."

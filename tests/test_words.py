import pytest

from ppsom.words import counted, distinct


@pytest.mark.parametrize(
    "names",
    [
        ["Diabetes mellitus type 1", "Diabetes mellitus type 2", "Asthma"],
        ["Diabetes mellitus type 1, without complications", "Diabetes mellitus type 2, without complications"],
        ["x" * 60 + "a" + "y" * 60 + "1", "x" * 60 + "a" + "y" * 60 + "2", "x" * 60 + "b" + "y" * 60 + "1"],
        ["[10, 10]", "[10, 20]", "糖尿病" * 9 + "一型", "糖尿病" * 9 + "二型"],
    ],
)
def test_shortened_names_stay_apart(names):
    texts = distinct(names, 22)
    assert len(set(texts)) == len(names) and max(map(len, texts)) <= 22


def test_they_keep_the_part_that_differs():
    first, second = distinct(["Diabetes mellitus type 1", "Diabetes mellitus type 2"], 22)
    assert first.endswith("type 1") and second.endswith("type 2")


def test_one_of_a_thing_is_singular():
    assert [counted(1, "round"), counted(1200, "round")] == ["1 round", "1,200 rounds"]

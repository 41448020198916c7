import io

import numpy as np
import pytest
from matplotlib import colormaps, rc_context
from matplotlib.image import imread
from scipy.cluster.hierarchy import leaves_list, linkage

import ppsom
from ppsom.cli.main import main
from ppsom.exhibits.picture import COLOURS, Picture
from ppsom.som.exhibits import cells
from ppsom.som.exhibits.dendrogram import dendrogram
from ppsom.som.grid import Grid
from ppsom.words import brief
from tests.report.pages import som, texts_of
from tests.support import DATA

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
def test_each_unit_has_its_values_colour_at_its_place(topology):
    grid, values = Grid((3, 4), topology), RNG.permutation(12) / 11
    pixels = imread(io.BytesIO(Picture("x", b"", lambda: cells.heat(grid, "x", values)).png))[::-1]
    sheet = cells.Sheet(grid, "x")
    x, y = (sheet.centres * len(pixels) / sheet.figure.get_figheight()).astype(int).T
    np.testing.assert_allclose(pixels[y, x], colormaps["viridis"](values), atol=0.01)
    assert x[0] < x[1] and y[0] > y[4] and (x[4] > x[0]) == (topology == "hexagonal")


def test_the_dendrogram_has_the_leaves_of_scipy():
    tree = linkage(RNG.normal(size=(30, 3)), "ward")
    figure = dendrogram("d", *tree[:, :2].T.astype(int), None)
    assert [int(text.get_text()) for text in figure.axes[0].texts] == leaves_list(tree).tolist()


def test_names_stay_text_in_pictures_and_in_file_names(tmp_path):
    names = ["cost $ in $US", r"$\frac{$", "../../up", "a/b", "a?b", "nul", "体重", "bell\x07", "Hits", "x" * 300]
    table = {name: RNG.normal(size=6) for name in names} | {"kind": ["$a$", "_<b>"] * 3}
    run = som(tmp_path / "run", {"ann": table}, label="kind")
    with rc_context({"text.usetex": True}):
        ppsom.write_report(run, "ann")
    files = {file.stem: texts_of(file.read_bytes()) for file in (run.path / "pictures-ann").glob("*.svg")}
    assert len(files) == len(names) + 3 == len(list(tmp_path.rglob("*.png")))
    assert files["cost-in-us"][0] == names[0] and files["frac"][0] == names[1] and files["体重"][0] == "体重"
    assert {"up", "a-b", "a-b-2", "nul-2", "bell", "hits", "hits-column"} < files.keys()
    assert files["kind"] == ["kind", "$a$", "_<b>"]


def test_labels_of_every_kind(tmp_path):
    def legend(name, labels):
        run = som(tmp_path / name, {"ann": {"x": np.arange(40.0), "kind": labels}}, label="kind")
        return texts_of(ppsom.maps(run, "ann")["kind"].svg)[1:]

    assert legend("gaps", ["a", None] * 20) == ["(missing)", "a"]
    many = legend("many", [f"k{i % 20}" for i in range(40)])
    assert len(many) == len(COLOURS) and many[-1] == "(11 others)"
    low, *_, high = map(float, legend("measure", np.arange(40) + 500))
    assert 500 < low < high < 540
    assert legend("alike", ["Diabetes mellitus type 1", "Diabetes mellitus type 2"] * 20) == [
        "Diabetes mellitus type 1",
        "Diabetes mellitus type 2",
    ]


def test_a_class_has_one_colour_on_all_parties_maps(tmp_path):
    tables = {"ann": {"x": [1, 2, 8, 9], "kind": list("aabb")}, "ben": {"x": [1, 2, 8, 9], "kind": list("bbcc")}}
    pictures = ppsom.maps(
        som(tmp_path, tables, {"partition": "horizontal", "open": ["cells"]}, label="kind", scale="none", min_rows=1)
    )
    used = {name: [colour.encode() in pictures[f"{name}: kind"].svg for colour in COLOURS[:3]] for name in tables}
    assert used == {"ann": [True, True, False], "ben": [False, True, True]}


def test_wide_letters_get_a_line_each_and_large_maps_number_their_clusters():
    names = ["糖尿病性腎症の第一期と第二期", "糖尿病性腎症の第三期と第四期"]
    figure = cells.pies(Grid((1, 2)), "x", names, np.eye(2, dtype=int), None)
    (_, upper), (_, lower) = (text.get_position() for text in figure.texts if text.get_text() in names)
    assert upper > lower
    figure = cells.regions(Grid((20, 20)), "x", np.arange(400) // 100)
    assert [text.get_text() for text in figure.texts if text.get_gid() != "tick"][1:5] == list("0123")


@pytest.mark.parametrize("shape", [[1, 1], [1, 40], [40, 40]])
def test_odd_shapes_and_constant_columns(tmp_path, shape):
    table = {"x": np.arange(9.0), "same": [7] * 9, "kind": list("abc") * 3}
    pictures = ppsom.maps(som(tmp_path, {"ann": table}, label="kind", shape=shape, topology="hexagonal"), "ann")
    assert all(len(picture.svg) < 500_000 for picture in pictures.values())
    assert texts_of(pictures["same"].svg) == ["same", "7"]


def test_wide_tables_are_drawn_in_part_and_fairly(tmp_path):
    wide = {f"w{i}": RNG.normal(size=5) for i in range(300)}
    pictures = ppsom.maps(som(tmp_path, {"ann": wide, "ben": {"b": RNG.normal(size=5)}}))
    assert len(pictures) == 102 and "ben: b" in pictures
    assert [group.undrawn for group in pictures.groups] == [0, 201, 0]


def test_penguins_go_from_new_to_a_map_with_the_species_apart(tmp_path, capsys):
    assert main(["new", str(DATA / "penguins.csv")]) == 0
    (tmp_path / "penguins.toml").write_text(capsys.readouterr().out)
    assert main(["run", str(tmp_path / "penguins.toml"), "--out", str(tmp_path / "run")]) == 0
    assert main(["report", str(tmp_path / "run")]) == 0
    run = ppsom.load(tmp_path / "run")
    placed = run.table("p2", "cells")
    assert run.public.protocol == "secure"
    assert placed.value_counts(["unit", "label"]).groupby("unit").max().sum() > 0.97 * len(placed)
    drawn = (run.path / "pictures" / "p2-species.svg").read_bytes()
    assert texts_of(drawn) == ["species", "Adelie", "Chinstrap", "Gentoo"]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.broadcast_to(np.uint8(1), (10**6, 10**6)), "uint8 1000000×1000000 [1, 1, …"),
        (1 << 100_000, "an integer of 100,001 bits"),
        ({"a": [1, 2.5], "b": None}, "a: [1, 2.5], b: –"),
        ("\ud800\u202e", r"\ud800\u202e"),
    ],
    ids=["array", "integer", "dict", "control"],
)
def test_any_payload_has_a_short_text(value, text):
    assert brief(value, 30) == text

"""Two experiments in which a party keeps to the protocol and chooses its input: python scenarios/chosen_inputs.py

No protocol can prevent either, since any input is somebody's honest one.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas
from scipy.optimize import minimize
from scipy.special import log_softmax

import ppsom
from ppsom.dataset import model
from ppsom.prototypes.keeping import kept_weights

WINE = pandas.read_csv(Path(__file__).parent / "data" / "wine.csv")
PROBES = 2_000


def som(folder, protocol, partition, opened, tables, **params):
    parties = [{"name": name, "data": table} for name, table in zip(("attacker", "victim"), tables)]
    keys = {"task": "som", "protocol": protocol, "partition": partition, "open": opened, "params": params}
    return ppsom.run({**keys, "party": parties}, folder)


def constant_column(folder, protocol="secure"):
    """The attacker brings a constant, so the map is ordered by the victim's column alone, and `cells` and `umatrix`
    draw it. Returns the R² for that column, and the R² if the attacker brings its real columns.
    """
    scores = []
    for name, own in (("chosen", WINE[[]].assign(constant=1.0)), ("honest", WINE.iloc[:, 2:9])):
        run = som(folder / name, protocol, "vertical", ["cells", "umatrix"], [own, WINE[["alcohol"]]])
        scores += [each.recovered for each in ppsom.audit(run, ["attacker"]).findings if each.attack == "embed-umatrix"]
    return scores


def probe_a_kept_map(folder, protocol="secure"):
    """The codebook was never opened. The attacker places invented rows on the kept map, and fits units to the borders
    between their cells. Returns the R² for the codebook, and the R² if the cells are shuffled.
    """
    table = WINE.iloc[:, 1:5]
    trained = som(folder / "trained", protocol, "horizontal", ["scale"], [table[::2], table[1::2]], shape=[4, 4])
    scale, random = trained.table("attacker", "scale"), np.random.default_rng(0)
    probes = random.normal(size=(PROBES, table.shape[1]))
    invented = pandas.DataFrame(probes * scale["spread"].to_numpy() + scale["mean"].to_numpy(), columns=table.columns)
    tables = [invented, table[1::2]]
    placed = som(folder / "placed", protocol, "horizontal", ["cells"], tables, model=str(trained.path), epochs=0)
    cells = placed.table("attacker", "cells")["unit"].to_numpy()

    true = model.to_floats(kept_weights(trained.public, trained.outputs), trained.summary["params"]["bound"])
    fits = (fit_units(probes, each, len(true)) for each in (cells, random.permutation(cells)))
    return [max(1 - np.square(fit - true).sum() / np.square(true - true.mean(axis=0)).sum(), 0) for fit in fits]


def fit_units(probes, cells, units):
    """The weights under which each probe is likeliest to fall in its cell, as the borders are made sharper."""
    won = np.eye(units)[cells]

    def loss(flat, sharpness):
        weights = flat.reshape(units, -1)
        chances = log_softmax(sharpness * (2 * probes @ weights.T - np.square(weights).sum(axis=1)), axis=1)
        pull = np.exp(chances) - won
        return -(chances * won).sum(), (2 * sharpness * (pull.T @ probes - pull.sum(axis=0)[:, None] * weights)).ravel()

    weights = won.T @ probes / np.maximum(won.sum(axis=0), 1)[:, None]
    for sharpness in (10, 100):
        weights = minimize(loss, weights.ravel(), (sharpness,), "L-BFGS-B", jac=True).x.reshape(units, -1)
    return weights


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print("A constant column: R² {:.2f}; with real columns, {:.2f}".format(*constant_column(Path(scratch))))
        print("Probing a kept map: R² {:.2f}; with shuffled cells, {:.2f}".format(*probe_a_kept_map(Path(scratch))))

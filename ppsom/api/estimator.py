"""`ppsom.SOM`: the map as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, cast

import attrs
import numpy as np
from typing_extensions import Self

from ppsom.blocks.scaling import Scaling
from ppsom.dataset import model
from ppsom.dataset.encoding import encoded_names, indicators
from ppsom.errors import InputError, suggest
from ppsom.prototypes.floats import Floats, Ints, assign, distances, nearest, quantization_error
from ppsom.prototypes.private.reading import as_numbers
from ppsom.prototypes.segments.portraits import NOISE, in_short
from ppsom.runs import Outcome
from ppsom.runtime.bus import Bus
from ppsom.scenario import log
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario
from ppsom.scenario.promise import cautions, noise_guarantee
from ppsom.scenario.recording import settled_params
from ppsom.tables import Spelling, read_table
from ppsom.tables.spelling import Choice
from ppsom.task.partition import is_vertical
from ppsom.transcript.recorder import Recorder

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("ppsom.SOM needs scikit-learn: pip install scikit-learn") from error

_PARAMS = ("shape", "topology", "mode", "epochs", "sigma", "learning_rate", "neighborhood", "degree", "scale", "bound")
_OF_SEGMENTS = ("clusters", "min_rows", "outlier")
_OF_ALL_ROWS, _OF_EACH_ROW = ("profiles", "quality"), ("segments", "outliers")
_OPENED = "ppsom.SOM opens the codebook and each column's mean and spread, and gathers them all in the fitted object."
_EXACT = "`labels_` and `segments_` are worked out from X with no noise: delete them before you pass the object on."
_NO_SEGMENTS = "This %(name)s has no segments: set `clusters`, and fit it."
_TABLE: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A self-organizing map, trained by simulated parties who each hold a part of X.

    It opens the codebook and the scale, which tell about every party's data: `predict` and `transform` use them in the
    clear. To keep the codebook in shares, run a scenario that does not list it in `open`. A data frame may have
    columns of text, whose values are opened too.

    Parameters:
        parties: How many parties X is dealt out to, in contiguous blocks. Or a mapping from each party's name to its
            columns, by name or position, if `partition` is "vertical", or to its rows' positions if "horizontal".
        partition, protocol, preprocessing, tolerate, servers, adversary, spelling: As in a scenario. Dealt parties
            are named p1, p2 and on.
        privacy: A scenario's `[privacy]`, such as {"epsilon": 1.0}. `labels_` and `segments_` are exact all the same.
        weights, log: The party keys: a mapping from columns, by name or position, to factors; and a list of columns.
        shape, topology, mode, epochs, sigma, learning_rate, neighborhood, degree, scale, bound: As in a scenario's
            `params`. `scale` is "zscore" or "none".
        clusters, min_rows, outlier: Likewise. With `clusters`, the fit also finds and describes that many segments.
        random_state: The scenario's `seed`. It fixes the start weights and the order of rows, never the masks.

    Attributes:
        codebook_: The weights, a row per unit, in the data's units. Unit = row * cols + col.
        columns_: The codebook's columns. A text column has one for each value, called column=value.
        mean_, spread_: Of each of them, or of its logarithms. A gap (NaN) in new rows takes the mean.
        labels_: The unit of each training row.
        segments_, unit_segments_: With `clusters`, the segment of each training row and of each unit.
        profiles_: With `clusters`, the table of segment, column, rows and mean, as a dict of columns.
        outliers_: With `clusters`, whether each training row is one. Not under `privacy`.
        explained_: With `clusters`, the share of the variance that each number of segments explains.
        params_: The parameters, with their defaults resolved.
        discloses_: Sentences on who learned what.
        cost_: The messages, bytes and rounds of the training.
    """

    def __init__(
        self,
        shape: Sequence[int] | None = None,
        *,
        parties: int | Mapping[str, Sequence[Any]] = 2,
        partition: str = "vertical",
        protocol: str = "secure",
        preprocessing: str = "ot",
        tolerate: int | None = None,
        servers: Sequence[str] | None = None,
        adversary: str = "passive",
        privacy: Mapping[str, float] | None = None,
        spelling: str | None = None,
        weights: Mapping[str | int, float] | None = None,
        log: Sequence[str | int] | None = None,
        topology: str = "rectangular",
        mode: str | None = None,
        epochs: int = 10,
        sigma: float | Sequence[float] | None = None,
        learning_rate: float | Sequence[float] = (0.5, 0.01),
        neighborhood: str = "gaussian",
        degree: float | None = None,
        scale: str = "zscore",
        bound: float | None = None,
        clusters: int | None = None,
        min_rows: int = 10,
        outlier: float = 4.0,
        random_state: Any = 0,
    ) -> None:
        self.shape, self.topology, self.mode, self.epochs = shape, topology, mode, epochs
        self.parties, self.partition, self.protocol, self.preprocessing = parties, partition, protocol, preprocessing
        self.tolerate, self.servers, self.adversary, self.spelling = tolerate, servers, adversary, spelling
        self.privacy, self.weights, self.log = privacy, weights, log
        self.clusters, self.min_rows, self.outlier = clusters, min_rows, outlier
        self.sigma, self.learning_rate, self.neighborhood = sigma, learning_rate, neighborhood
        self.degree, self.scale, self.bound, self.random_state = degree, scale, bound, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Deal X out, and run the protocol in memory. `y` is ignored."""
        columns = self._columns(X, reset=True)
        dealt = self._dealt(len(columns["x0"]))
        scenario = load_scenario(self._scenario(columns, dealt))
        job = prepare(scenario)
        for warning in (warnings := cautions(scenario, job)):
            log.warning(warning)
        run = job.simulate(bus=Bus(job.public.actors, Recorder(payloads=False)))
        outcomes = [run.outputs[name] for name in job.public.parties]
        self._levels = {name: values for own in outcomes for name, values in own.result.get("levels", {}).items()}
        names = encoded_names(columns, self._levels)
        weights = {name: column for own in outcomes for name, column in own.tables["codebook"].items()}
        figures = {name: own for outcome in outcomes for name, own in zip(*_figures(outcome))}
        self.codebook_ = np.column_stack([weights[name] for name in names])
        self.mean_, self.spread_, mean, spread, weight, logged = np.array([figures[n] for n in names]).T
        self._scaling, self._noisy = Scaling(mean, spread, weight, logged > 0), bool(job.public.privacy)
        self.columns_ = list(map(self._named, names))
        self.params_, self.cost_ = settled_params(job, run.outputs), run.cost
        self.discloses_ = [*warnings, *job.discloses(), _OPENED]
        if guarantee := noise_guarantee(job):
            self.discloses_ += [guarantee, _EXACT]
        self._n_features_out = len(self.codebook_)
        self.labels_ = nearest(*self._scaled(columns))
        for name in ("segments_", "unit_segments_", "profiles_", "outliers_", "explained_"):
            self.__dict__.pop(name, None)
        if self.clusters:
            self._keep_segments(outcomes, dealt)
        return self

    def describe(self) -> str:
        """A line on each segment, as `ppsom run` prints it."""
        check_is_fitted(self, "profiles_", msg=_NO_SEGMENTS)
        return "\n".join(in_short(Outcome({"explained": self.explained_}, {"profiles": self.profiles_, **self._noise})))

    def predict_segments(self, X: Any) -> Ints:
        """The segment of each row's nearest unit."""
        check_is_fitted(self, "unit_segments_", msg=_NO_SEGMENTS)
        return self.unit_segments_[self.predict(X)]

    def predict(self, X: Any) -> Ints:
        """The nearest unit of each row."""
        return nearest(*self._scaled(self._checked(X)))

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        return self.fit(X).labels_

    def transform(self, X: Any) -> Floats:
        """The distance from each row to each unit, in scaled units."""
        rows, weights, degree = self._scaled(self._checked(X))
        table = distances(rows, weights, degree)
        return np.power(table, 1 / degree, out=table)

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean squared quantization error, so that more is better."""
        rows, weights, degree = self._scaled(self._checked(X))
        return -quantization_error(assign(rows, weights, degree)[0], degree)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _keep_segments(self, outcomes: list[Outcome], dealt: dict[str, Ints]) -> None:
        rows, tables = len(self.labels_), outcomes[0].tables
        self.unit_segments_, self._noise = tables["outlines"]["segment"], {NOISE: tables[NOISE]} if self._noisy else {}
        self.profiles_ = tables["profiles"] | {"column": list(map(self._named, tables["profiles"]["column"]))}
        self.explained_ = {int(count): share for count, share in outcomes[0].result["explained"].items()}
        self.segments_ = self.unit_segments_[self.labels_]
        if self._noisy:
            return
        self.outliers_ = np.empty(rows, bool)
        for outcome, own in zip(outcomes, dealt.values()):
            places, found = slice(None) if is_vertical(self.partition) else own, outcome.tables["segments"]
            self.segments_[places] = found["segment"]
            self.outliers_[places] = np.isin(found["id"], outcome.tables["outliers"]["id"])

    def _named(self, column: str) -> str:
        """An encoded column under the name that X has for it."""
        name, equals, value = column.partition("=")
        return self.feature_names_in_[int(name[1:])] + equals + value if hasattr(self, "feature_names_in_") else column

    def _checked(self, X: Any) -> dict[str, Any]:
        check_is_fitted(self, "codebook_")
        return self._columns(X, reset=False)

    def _columns(self, X: Any, reset: bool) -> dict[str, Any]:
        """Under the names x0, x1 and on."""
        text = {}
        if hasattr(X, "select_dtypes"):
            text = dict(X.select_dtypes(["object", "string", "category"]).items())
            X = X.copy(deep=False)
            X[list(text)] = 0.0
        numbers = validate_data(self, X, reset=reset, **_TABLE)
        columns: dict[str, Any] = {f"x{place}": values for place, values in enumerate(numbers.T)}
        for name, values in text.items():
            columns[f"x{X.columns.get_loc(name)}"] = values.to_numpy(object, na_value=None)
        return columns

    def _scaled(self, columns: dict[str, Any]) -> tuple[Floats, Floats, float]:
        """The rows and the codebook as training saw them, and the degree of the distance."""
        table, spelling = read_table(columns), Spelling(cast(Choice, self.spelling))

        def encoded(name: str) -> Floats:
            if name in self._levels:
                return indicators(table.as_levels(name, self._levels[name], spelling), self._levels[name])
            return as_numbers(table.cell_by_cell(name), np.nan) if self._noisy else table.numbers(name)

        X, fill = np.column_stack(list(map(encoded, columns))), self._scaling.unlogged(self.mean_)
        rows, weights = map(self._scaling.apply, (np.where(np.isnan(X), fill, X), self.codebook_))
        return rows, weights, self.params_["degree"]

    def _scenario(self, columns: dict[str, Any], dealt: dict[str, Ints]) -> dict[str, Any]:
        if self.scale not in ("zscore", "none"):
            raise InputError(f'scale must be "zscore" or "none", not {self.scale!r}')
        seed = self.random_state
        params = {key: getattr(self, key) for key in (*_PARAMS, *_OF_SEGMENTS)}
        has_text = any(values.dtype == object for values in columns.values())

        if not isinstance(self.weights, Mapping | None) or isinstance(self.log, str):
            raise InputError('weights must be like {"income": 2}, and log like ["income"]')
        weights = {self._column("weights", key): _plain(factor) for key, factor in (self.weights or {}).items()}
        logged = [self._column("log", key) for key in (() if self.log is None else self.log)]

        def holding(own: Ints) -> dict[str, Any]:
            if is_vertical(self.partition):
                data = {f"x{place}": columns[f"x{place}"] for place in own}
            else:
                data = {name: values[own] for name, values in columns.items()}
            return {
                "data": data,
                "columns": list(data),
                "weights": {name: factor for name, factor in weights.items() if name in data},
                "log": [name for name in logged if name in data],
            }

        return {
            "task": "som",
            "partition": self.partition,
            "protocol": self.protocol,
            "preprocessing": self.preprocessing,
            "tolerate": _plain(self.tolerate),
            "servers": _plain(self.servers),
            "adversary": self.adversary,
            "privacy": _plain(self.privacy),
            "seed": int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)),
            "spelling": self.spelling,
            "open": [
                "codebook",
                "scale",
                *(["levels"] if has_text else []),
                *(_OF_ALL_ROWS if self.clusters else []),
                *(_OF_EACH_ROW if self.clusters and self.privacy is None else []),
            ],
            "params": {key: _plain(value) for key, value in params.items() if value is not None},
            "party": [{"name": name, **holding(own)} for name, own in dealt.items()],
        }

    def _dealt(self, rows: int) -> dict[str, Ints]:
        """The positions of each party's columns or rows."""
        vertical = is_vertical(self.partition)
        count, what = (self.n_features_in_, "feature") if vertical else (rows, "sample")
        if isinstance(self.parties, Integral) and int(self.parties) > 0:
            if count < int(self.parties):
                raise InputError(f"X has only {count} {what}(s) to deal out to {self.parties} parties")
            return {f"p{i + 1}": own for i, own in enumerate(np.array_split(np.arange(count), int(self.parties)))}
        if not isinstance(self.parties, Mapping):
            raise InputError(f"parties must be a count, or map each name to its {what}s, and not {self.parties!r}")
        names = self._feature_names() if vertical else []
        dealt = {
            party: np.array([_place("parties", item, what, count, names) for item in own], np.int64)
            for party, own in self.parties.items()
        }
        owners = np.bincount(np.concatenate([np.empty(0, np.int64), *dealt.values()]), minlength=count)
        if (wrong := np.flatnonzero(owners != 1)).size:
            item = names[wrong[0]] if names else int(wrong[0])
            raise InputError(f"parties: {what} {item!r} has {owners[wrong[0]]} owners, and needs exactly one")
        return dealt

    def _column(self, key: str, item: Any) -> str:
        return f"x{_place(key, item, 'feature', self.n_features_in_, self._feature_names())}"

    def _feature_names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", ()))


def _place(key: str, item: Any, what: str, count: int, names: list[str]) -> int:
    """Of a feature or sample that the parameter `key` gives by position or by name."""
    if isinstance(item, Integral) and 0 <= int(item) < count:
        return int(item)
    if isinstance(item, str) and item in names:
        return names.index(item)
    hint = suggest(item, names) if names and isinstance(item, str) else f"give 0 to {count - 1}"
    raise InputError(f"{key}: X has no {what} {item!r}; {hint}")


def _figures(outcome: Outcome) -> tuple[list[str], Floats]:
    """A party's columns, and for each: its mean and spread and the fields of its `Scaling`."""
    scale, fill = outcome.tables["scale"], outcome.kept[model.STEM]["fill"]
    scaling = Scaling(scale["mean"], scale["spread"], scale.get("weight", 1.0), scale.get("log", False))
    measured = scale.get("data_mean", scaling.logged(fill)), scale.get("data_spread", scaling.spread)
    return scale["column"], np.column_stack(np.broadcast_arrays(*measured, *attrs.astuple(scaling)))


def _plain(value: Any) -> Any:
    """A setting without numpy's types, which searches over parameters hand out."""
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value

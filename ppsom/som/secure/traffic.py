"""About how many bytes a run will send, from public sizes."""

from collections.abc import Collection

from ppsom.engine.costs import Price
from ppsom.runs import Public
from ppsom.som.hidden.prices import Prices
from ppsom.som.hidden.readout import ROW_ITEMS
from ppsom.som.plan import Plan
from ppsom.som.secure.averaging import Averaging
from ppsom.som.secure.reciprocal import STEPS
from ppsom.som.secure.training import pull_bits


def product_passes(plan: Plan, items: Collection[str]) -> int:
    """How often a run multiplies by the whole table."""
    return (0 if plan.online else plan.epochs) + (plan.degree == 2 and not ROW_ITEMS.isdisjoint(items))


def traffic(public: Public) -> int:
    prices = Prices(public)
    plan = prices.plan
    work = prices.readout(public.open)
    if plan.epochs:
        work += (_online_step(prices) if plan.online else _batch_step(prices)) * plan.steps
    return prices.set_up() + prices.products(product_passes(plan, public.open)) + work.traffic


def _online_step(prices: Prices) -> Price:
    costs, weights = prices.costs, prices.weights
    search = prices.powers(weights) + prices.tournaments(1) + costs.select(prices.units, 0)
    return search + costs.multiply(weights) + costs.truncate(weights, pull_bits(prices.precision))


def _batch_step(prices: Prices) -> Price:
    """The middle epoch's number of tiers stands for all."""
    plan, costs, units, weights = prices.plan, prices.costs, prices.units, prices.weights
    averaging = Averaging(plan, prices.precision)
    masses = units * len(averaging.tiers(plan.epochs // 2))
    price = prices.search() + costs.select(plan.rows * units, 0)
    price += costs.less(masses, averaging.mass_bits) + costs.select(masses, prices.columns + 1)
    guesses = units * averaging.reciprocal.thresholds
    price += costs.less(guesses, averaging.top + 2) + costs.select(guesses, 0)
    price += (costs.multiply(2 * units) + costs.truncate(2 * units, averaging.reciprocal.fraction)) * STEPS
    price += costs.multiply(weights)
    return price + costs.truncate(weights, averaging.shifts[0]) + costs.truncate(weights, averaging.shifts[1])

"""The four sets of equations, against published figures, an independent solver and mass balances."""

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid, solve_ivp

from engine.simulators.catalog import PROCESSES
from engine.simulators.process import Plant


def nominal(process_id, hours=None):
    process = PROCESSES[process_id]
    hours = hours or process.duration_h
    ages = np.arange(round(hours / process.step_h) + 1) * process.step_h
    run = process.integrate(Plant(0, [0], hours, ages, variation=0))
    return ages, {name: values[:, 0] for name, values in run.items()}


def test_penicillin_ends_within_five_percent_of_a_public_pensim_batch():
    ages, run = nominal("penicillin")
    assert run["biomass"][-1] == pytest.approx(12.45, rel=0.05)
    assert run["penicillin"][-1] == pytest.approx(1.379, rel=0.05)
    assert run["co2"][-1] == pytest.approx(2.32, rel=0.05)
    # Five percent of the level would pass a culture that did not breathe at all.
    assert 100 - run["dissolved_o2"][-1] == pytest.approx(100 - 95.8, rel=0.05)
    assert ages[np.argmax(run["feed_rate"] > 0)] == pytest.approx(43, rel=0.05)


def test_penicillin_glucose_is_all_spent_on_cells_product_and_upkeep():
    ages, run = nominal("penicillin")
    cells, product, glucose = (run[name] * run["volume"] for name in ("biomass", "penicillin", "glucose"))
    used = glucose[0] + 600 * np.trapezoid(run["feed_rate"], ages) - glucose[-1]
    made = product[-1] + 0.04 * np.trapezoid(product, ages)
    spent = (cells[-1] - cells[0]) / 0.45 + made / 0.9 + 0.014 * np.trapezoid(cells, ages)
    assert spent == pytest.approx(used, rel=0.002)


def test_butanol_follows_an_adaptive_solver_at_a_third_of_the_pace():
    def rates(_, state):
        x, y, s, acid, butanol = state
        inhibition = 0.833 / (0.833 + butanol)
        souring = (0.0136 * s * inhibition - 0.117 * acid / (0.5 + acid)) * x
        return [
            (0.56 * (y - 1) - 0.0008 * butanol) * x,
            (0.009 * s * inhibition - 0.56 * (y - 1)) * y,
            -(0.0255 * s + 0.6764 * s / (2 + s)) * x,
            souring,
            0.0113 * s * x - 0.841 * souring,
        ]

    ages, run = nominal("butanol")
    solved = solve_ivp(rates, (0, 24), [0.1, 1, 50, 0, 0], t_eval=ages / 3, rtol=1e-8, atol=1e-10).y
    for name, row in (("biomass", 0), ("glucose", 2), ("butanol", 4)):
        assert run[name] == pytest.approx(solved[row], abs=0.002 * solved[row].max())
    assert run["butanol"][-1] == pytest.approx(10, rel=0.05)


def test_butanol_ph_falls_to_its_floor_and_recovers_as_the_acids_are_taken_up():
    _, run = nominal("butanol")
    assert run["ph"][0] == pytest.approx(6.5, abs=0.001)
    assert run["ph"].min() == pytest.approx(4.8, abs=0.001)
    assert run["ph"][-1] > 5.3
    dosing = np.diff(run["base_added"]) > 0
    assert run["ph"][1:][dosing] == pytest.approx(4.8, abs=0.001)


@pytest.mark.parametrize("hours", [6, 19])
def test_ecoli_glucose_and_nitrogen_balance(hours):
    ages, run = nominal("ecoli", hours)
    cells, protein, glucose = (run[name] * run["volume"] for name in ("od600", "protein", "glucose"))
    cells = cells / 2.5
    grown, made = cells[-1] - cells[0], protein[-1] + 0.02 * np.trapezoid(protein, ages)
    used = glucose[0] + 500 * np.trapezoid(run["carbon_feed"], ages) - glucose[-1]
    assert grown / 0.47 + made / 0.35 + 0.03 * np.trapezoid(cells, ages) == pytest.approx(used, rel=0.01)
    nitrogen = 0.185 * np.trapezoid(run["nitrogen_feed"], ages)
    assert 0.12 * grown + 0.16 * made == pytest.approx(nitrogen, rel=0.01)


@pytest.mark.parametrize("hours", [6, 19])
def test_ecoli_makes_protein_only_after_induction_whatever_its_length(hours):
    ages, run = nominal("ecoli", hours)
    assert run["protein"][ages < 0.6 * hours].max() < 0.001 * run["protein"][-1]
    assert run["od600"][-1] > 4 * run["od600"][0]
    assert run["dissolved_o2"][-1] == pytest.approx(30, abs=0.5)


def test_streptokinase_glucose_becomes_cells_and_acid_and_the_product_follows_growth():
    ages, run = nominal("streptokinase")
    cells, acid, glucose, product = (
        run[name] * run["volume"] for name in ("total_biomass", "lactic_acid", "glucose", "streptokinase")
    )
    used = glucose[0] + 400 * np.trapezoid(run["feed_rate"], ages) - glucose[-1]
    assert cells[-1] - cells[0] == pytest.approx(0.15 * used, rel=0.005)
    assert acid[-1] == pytest.approx(0.8 * used, rel=0.005)
    decayed = 0.06 * cumulative_trapezoid(product, ages, initial=0)
    assert product + decayed == pytest.approx(600 * (cells - cells[0]), rel=0.005)
    assert run["active_biomass"][-1] < 0.9 * run["active_biomass"].max()

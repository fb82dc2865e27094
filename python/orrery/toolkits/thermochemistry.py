"""The tool thermochemical_data, which data/python-tools.json declares."""

import contextlib
import difflib
import functools
import math

from chemicals import heat_capacity, identifiers
from chemicals.elements import serialize_formula, simple_formula_parser
from scipy.integrate import quad

from orrery import ToolError

STANDARD_TEMPERATURE = 298.15
MAX_NAME = 200
TABLE = heat_capacity.CRC_standard_data
# Each output's column, less the state's letter, and the factor to its unit.
COLUMNS = {
    "formation_enthalpy": ("Hf", 1e-3),
    "formation_gibbs_energy": ("Gf", 1e-3),
    "entropy": ("S0", 1),
    "heat_capacity": ("Cp", 1),
}


def _rows_for(substance: str) -> list[str]:
    """CAS numbers. The library's own search takes any isomer for a formula, and CO for methanol."""
    known = identifiers.get_pubchem_db()
    known.finish_loading()
    with contextlib.suppress(ValueError, IndexError, KeyError):
        formula = serialize_formula(substance)
        entries = {cas: known.search_CAS(cas) for cas in TABLE.index}
        if rows := [cas for cas, entry in entries.items() if entry and entry.formula == formula]:
            return rows
    # Short synonyms are abbreviations, which a formula that the table lacks may spell.
    entry = len(substance) > 4 and known.search_name(substance.lower())
    return [entry.CASs] if entry and entry.CASs in TABLE.index else []


def _find(substance: str, state: str) -> str:
    asked, titles = substance.lower(), TABLE.Chemical.str.lower()
    is_form = titles.str.endswith(f" ({asked})")
    named = TABLE.index[(titles == asked) | is_form | (TABLE.index == substance)]
    if len(named) == 1:
        return str(named[0])
    rows = _rows_for(substance)
    if not rows:
        near = "; ".join(difflib.get_close_matches(substance.capitalize(), TABLE.Chemical, 5, 0))
        raise ToolError(f"the table has no {substance!r}; give a name such as these: {near}")
    names = list(TABLE.Chemical[rows])
    # A solid's name may single out one form, such as Tin (gray).
    form = names[0].partition(" (")[2].removesuffix(")") if state == "solid" else ""
    if len(rows) > 1 or form not in asked:
        raise ToolError(f"say which is meant by its name in the table: {'; '.join(names[:40])}")
    return rows[0]


def _gas_heat_capacity(cas: str, temperature: float) -> float:
    fit = heat_capacity.TRC_gas_data.loc[cas]
    if not fit.Tmin <= temperature <= fit.Tmax:
        raise ToolError(f"its heat capacity is known from {fit.Tmin:g} to {fit.Tmax:g} K")
    return float(heat_capacity.TRCCp(temperature, *(fit[f"a{index}"] for index in range(8))))


def _is_disputed(cas: str) -> bool:
    """For a few gases, one of the two tables has a wrong heat capacity."""
    return cas in heat_capacity.TRC_gas_data.index and bool(
        abs(TABLE.Cpg[cas] / _gas_heat_capacity(cas, STANDARD_TEMPERATURE) - 1) > 0.1
    )


def _warm_gas(cas: str, temperature: float, entropy: float | None) -> dict[str, float]:
    if cas not in heat_capacity.TRC_gas_data.index or _is_disputed(cas):
        raise ToolError("it has no sound data away from 298.15 K; leave the temperature out")
    capacity = functools.partial(_gas_heat_capacity, cas)
    span = STANDARD_TEMPERATURE, temperature
    outputs = {
        "heat_capacity_at_temperature": capacity(temperature),
        "enthalpy_above_298": quad(capacity, *span)[0] / 1000,
    }
    if entropy is not None:
        gained = quad(lambda kelvin: capacity(kelvin) / kelvin, *span)[0]
        outputs["entropy_at_temperature"] = entropy + gained
    return outputs


def thermochemical_data(
    substance: str, state: str, temperature: float | None = None
) -> dict[str, float | str]:
    if not 0 < len(substance.strip()) <= MAX_NAME:
        raise ToolError(f"a substance's name has 1 to {MAX_NAME} characters")
    cas = _find(substance.strip(), state)
    row = TABLE.loc[cas]
    cells = {name: row[column + state[0]] * factor for name, (column, factor) in COLUMNS.items()}
    outputs = {name: float(cell) for name, cell in cells.items() if not math.isnan(cell)}
    if state == "gas" and _is_disputed(cas):
        del outputs["heat_capacity"]
    if not outputs:
        raise ToolError(f"the table has nothing on {row.Chemical} as a {state}")
    entry = identifiers.get_pubchem_db().search_CAS(cas)
    is_element = entry and len(simple_formula_parser(entry.formula)) == 1
    if is_element and outputs.get("formation_enthalpy") == 0:
        outputs["formation_gibbs_energy"] = 0  # the table leaves it blank
    if temperature is not None:
        if state != "gas":
            raise ToolError("only gases have data away from 298.15 K; leave the temperature out")
        outputs |= _warm_gas(cas, temperature, outputs.get("entropy"))
    return {"name": row.Chemical, **outputs}

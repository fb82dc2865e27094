"""The tool fluid_properties, which data/python-tools.json declares."""

import contextlib
import difflib
import math
from typing import Any

from CoolProp import CoolProp

from orrery import ToolError

GAS_CONSTANT = 8.31446261815324
# CoolProp would take other text for a mixture, or for a library to load.
FLUIDS = {
    alias.lower().replace(" ", ""): fluid
    for fluid in CoolProp.FluidsList()
    for alias in [fluid, *CoolProp.get_aliases(fluid)]
}
ONE_PHASE = {
    "specific_heat": "cpmass",
    "sound_speed": "speed_sound",
    "viscosity": "viscosity",
    "thermal_conductivity": "conductivity",
}


def _constants(state: Any) -> dict[str, float]:
    temperature, pressure = state.T_critical(), state.p_critical()
    covolume = GAS_CONSTANT * temperature / (8 * pressure)
    return {
        "molar_mass": state.molar_mass() * 1000,
        "critical_temperature": temperature,
        "critical_pressure": pressure,
        "a": 27 * pressure * covolume**2,
        "b": covolume,
    }


def _is_frozen(state: Any) -> bool:
    with contextlib.suppress(ValueError):  # no melting line is known at this pressure
        return bool(state.T() < state.melting_line(CoolProp.iT, CoolProp.iP, state.p()))
    return False


def _move(state: Any, given: dict[int, float]) -> None:
    """CoolProp extrapolates past the limits of an equation of state, so they are checked here."""
    limits = f"{state.Tmin():.5g} to {state.Tmax():.5g} K and up to {state.pmax():.3g} Pa"
    try:
        first, second = given.items()
        state.update(*CoolProp.generate_update_pair(*first, *second))
        known = state.Tmin() <= state.T() <= state.Tmax() and 0 < state.p() <= state.pmax()
    except ValueError:
        known = False
    if not known or _is_frozen(state) or not math.isfinite(state.hmass()):
        raise ToolError(
            f"no single fluid state has these values. The equation covers {limits}, without "
            f"solids; a saturated state needs a quality, and ends at {state.T_critical():.5g} K"
        )


def _properties(state: Any) -> dict[str, float]:
    outputs = {
        "temperature": state.T(),
        "pressure": state.p(),
        "density": state.rhomass(),
        "enthalpy": state.hmass() / 1000,
        "entropy": state.smass() / 1000,
    }
    saturated = state.phase() == CoolProp.iphase_twophase
    if not saturated or state.Q() in (0, 1):
        for name, method in ONE_PHASE.items():
            with contextlib.suppress(ValueError):  # not every fluid has a transport model
                outputs[name] = getattr(state, method)()
    if saturated:
        outputs["quality"] = state.Q()
    # A blend, such as air, boils over a range of temperatures.
    if saturated and state.fluid_param_string("pure") == "true":
        vapour = state.saturated_vapor_keyed_output(CoolProp.iHmass)
        liquid = state.saturated_liquid_keyed_output(CoolProp.iHmass)
        outputs["latent_heat"] = (vapour - liquid) / 1000
    return {name: value for name, value in outputs.items() if math.isfinite(value)}


def fluid_properties(
    fluid: str,
    temperature: float | None = None,
    pressure: float | None = None,
    quality: float | None = None,
    enthalpy: float | None = None,
    entropy: float | None = None,
) -> dict[str, float]:
    name = fluid[:80].lower().replace(" ", "")
    if name not in FLUIDS:
        near = difflib.get_close_matches(name, FLUIDS, cutoff=0)
        raise ToolError(f"{fluid[:80]!r} is no known fluid; the nearest are {', '.join(near)}")
    state = CoolProp.AbstractState("HEOS", FLUIDS[name])
    inputs = [
        (CoolProp.iT, temperature, 1),
        (CoolProp.iP, pressure, 1),
        (CoolProp.iQ, quality, 1),
        (CoolProp.iHmass, enthalpy, 1000),
        (CoolProp.iSmass, entropy, 1000),
    ]
    given = {key: value * factor for key, value, factor in inputs if value is not None}
    if not given:
        return _constants(state)
    if len(given) != 2 or (pressure is None and (temperature is None or quality is None)):
        raise ToolError("give the pressure and one other value, or the temperature and the quality")
    _move(state, given)
    return _properties(state) | _constants(state)

"""Classical physics: textbook closed forms, relations run backwards, chains and errors."""

from math import e, log, pi, sqrt

import pytest
from pytest import approx
from scipy.constants import R, epsilon_0, g, mu_0

pytestmark = pytest.mark.science


def supports(**kinds):
    return [{"kind": kind, "at": at} for kind, at in kinds.items()]


def members(*pairs, **more):
    return [{"from": pair[0], "to": pair[1]} | more for pair in pairs]


def wired(*parts):
    return [
        {"name": f"e{index}", "from": ends[0], "to": ends[1], kind: value}
        for index, (ends, kind, value) in enumerate(parts)
    ]


WATER_PIPE = {"length": 10, "density": 1000, "viscosity": 1e-3}
GAS = {"amount": 1, "initial_temperature": 300, "initial_pressure": 4e5, "molar_cv": 1.5 * R}
BEAM = {"length": 4, "youngs_modulus": 200, "second_moment": 1e-5}
UNIFORM = [{"from": 0, "to": 4, "downward_intensity": 1000}]
SQUARE = [
    {"name": "A", "at": [0, 0], "fixed": ["x", "y"]},
    {"name": "B", "at": [0, 3], "force": [100, 0]},
    {"name": "C", "at": [3, 3]},
    {"name": "D", "at": [3, 0], "fixed": ["x", "y"]},
]


def test_a_projectile_in_a_vacuum_and_a_drop_at_its_terminal_speed(tools):
    assert tools.value("projectile_motion", speed=20, angle=45)["range"] == approx(400 / g)
    assert tools.value("projectile_motion", speed=20, angle=90)["flight_time"] == approx(40 / g)
    drop = tools.value("projectile_motion", speed=0, angle=0, height=100, linear_drag=50)
    assert drop["flight_time"] == approx(100 * 50 / g + 1 / 50)


def test_a_rocket_waits_until_its_thrust_exceeds_its_weight(tools):
    found = tools.value(
        "rocket_ascent", initial_mass=100, propellant_mass=80, exhaust_speed=500, burn_time=80
    )
    assert found["lift_off_time"] == approx(100 - 500 / g)


def test_an_atwood_machine_and_a_block_that_friction_holds(tools):
    def released(slope, friction):
        bodies = [
            {"name": "a", "mass": 3, "slope": slope, "friction": friction},
            {"name": "b", "mass": 1, "slope": 90},
        ]
        found = tools.value("connected_bodies", bodies=bodies, ropes=[{"a": 1, "b": 1}])
        return found["accelerations"]["a"], *found["tensions"]

    assert released(90, 0) == approx((g / 2, 1.5 * g))
    assert released(0, 0.5) == approx((0, g))
    assert released(0, 0.1) == approx((-0.7 * g / 4, g - 0.7 * g / 4))


def test_two_rigid_bodies_share_a_hinge(tools):
    def pin(name, at, **bodies):
        return [
            {"name": name + axis, "at": at, "direction": line} | bodies
            for axis, line in (("x", [1, 0]), ("y", [0, 1]))
        ]

    unknowns = (
        pin("A", [0, 0], body="left")
        + pin("B", [8, 0], body="right")
        + pin("C", [4, 2], body="left", from_body="right")
    )
    forces = tools.value(
        "rigid_body_equilibrium",
        loads=[{"at": [2, 1], "force": [0, -400], "body": "left"}],
        unknowns=unknowns,
    )["forces"]
    assert [forces[name] for name in ("Ax", "Ay", "Bx", "By")] == approx([200, 300, -200, 100])


def test_beams_match_the_handbook_formulas(tools):
    simple = tools.value(
        "solve_beam", **BEAM, supports=supports(pin=0, roller=4), distributed_loads=UNIFORM
    )
    assert (simple["peak_moment"], simple["peak_moment_at"]) == approx((2000, 2))
    assert simple["peak_deflection"] == approx(-5 * 1000 * 4**4 / (384 * 2e6))
    tip = tools.value(
        "solve_beam",
        **BEAM,
        supports=supports(fixed=0),
        point_loads=[{"at": 4, "downward_force": 600}],
        positions=[4],
    )
    assert (tip["peak_moment"], tip["peak_deflection"], *tip["shear_forces"]) == approx(
        (-2400, -600 * 64 / 6e6, 600)
    )
    ramp = tools.value(
        "solve_beam",
        **BEAM,
        supports=supports(pin=0, roller=4),
        distributed_loads=[UNIFORM[0] | {"downward_intensity": 0, "intensity_at_end": 900}],
    )
    assert ramp["peak_moment"] == approx(900 * 16 / (9 * sqrt(3)))
    gerber = tools.value(
        "solve_beam",
        length=4,
        supports=supports(fixed=0, hinge=2, roller=4),
        distributed_loads=UNIFORM,
    )
    assert gerber["reactions"] == approx([3000, 0, 1000])


def test_a_portal_frame_that_does_not_stretch(tools):
    found = tools.value("solve_frame", nodes=SQUARE, members=members("AB", "BC", "CD"))
    assert found["reactions"]["A"] == approx([-50, -100])
    assert (found["peak_moments"]["A-B"], found["indeterminacy"]) == approx((150, 1))
    assert "displacements" not in found


def test_a_frame_with_every_end_hinged_is_a_truss(tools):
    bars = members("AB", "BC", "CD", "AC")
    truss = tools.value("solve_truss", nodes=SQUARE, members=bars)["member_forces"]
    assert truss == approx({"A-B": 0, "B-C": -100, "C-D": -100, "A-C": 100 * sqrt(2)}, abs=1e-9)
    hinged = [bar | {"hinge_at_from": True, "hinge_at_to": True} for bar in bars]
    frame = tools.value("solve_frame", nodes=SQUARE, members=hinged)["axial_forces"]
    assert {name: ends[0] for name, ends in frame.items()} == approx(truss, abs=1e-9)


def test_a_section_leads_by_reference_to_a_strain(tools):
    tools.value(
        "section_properties", parts=[{"shape": "rectangle", "width": "50 mm", "height": "200 mm"}]
    )
    tools.value("elastic_constants", shear_modulus=80, poisson_ratio=0.25)
    tools.value(
        "solve_beam",
        length=4,
        supports=supports(pin=0, roller=4),
        distributed_loads=[UNIFORM[0] | {"downward_intensity": "10 kN/m"}],
        youngs_modulus="$r2.youngs_modulus",
        second_moment="$r1.second_moment_x",
    )
    tools.value(
        "bending_stress", moment="$r3.peak_moment", section_modulus="$r1.section_modulus_bottom"
    )
    found = tools.value(
        "stress_strain_3d",
        youngs_modulus="$r2.youngs_modulus",
        poisson_ratio="$r2.poisson_ratio",
        stress_x="$r4.bottom_stress",
    )
    assert found["strains"] == approx([3e-4, -7.5e-5, -7.5e-5])


@pytest.mark.parametrize(
    ("tool", "fixed", "given", "result"),
    [
        ("pipe_flow", WATER_PIPE, {"diameter": 0.05, "flow_rate": 0.004}, "pressure_drop"),
        ("pipe_flow", WATER_PIPE, {"diameter": 0.005, "flow_rate": 1e-6}, "pressure_drop"),
        (
            "bernoulli_flow",
            {"density": 900, "outlet_diameter": 0.1, "rise": 2},
            {"flow_rate": 0.02},
            "pressure_drop",
        ),
        (
            "gas_state",
            {"a": 0.14, "b": 3.9e-5},
            {"pressure": 5e6, "temperature": 300, "amount": 2},
            "volume",
        ),
        (
            "gas_process",
            GAS | {"process": "adiabatic", "a": 0.14, "b": 3.9e-5},
            {"final_volume": 0.02},
            "final_pressure",
        ),
        ("gas_process", GAS | {"process": "isobaric"}, {"final_volume": 0.02}, "final_temperature"),
        (
            "gas_process",
            GAS | {"process": "isochoric"},
            {"final_pressure": 1e5},
            "final_temperature",
        ),
        (
            "energy_balance",
            {"mass": 2},
            {"initial_speed": 3, "height_drop": 4, "work": -9},
            "final_speed",
        ),
        ("conical_pendulum", {"length": 2}, {"angle": 30}, "angular_speed"),
        ("grating_equation", {"order": 2}, {"wavelength": 500, "spacing": 3e-6}, "angle"),
        ("blackbody_radiation", {"emissivity": 0.5}, {"temperature": 900}, "exitance"),
        ("sound_level_pressure", {}, {"level": 70}, "intensity"),
    ],
)
def test_a_relation_gives_back_whichever_input_is_left_out(tools, tool, fixed, given, result):
    known = given | {result: tools.value(tool, **fixed, **given)[result]}
    for name, value in given.items():
        others = {key: known[key] for key in known if key != name}
        assert tools.value(tool, **fixed, **others)[name] == approx(value)


def test_irreversible_expansions_of_an_ideal_gas(tools):
    sudden = tools.value("gas_process", **GAS, process="adiabatic", external_pressure=1e5)
    assert sudden["final_temperature"] == approx(300 * (1.5 + 0.25) / 2.5)
    free = tools.value(
        "gas_process", **GAS, process="adiabatic", external_pressure=0, final_pressure=2e5
    )
    assert (free["final_temperature"], free["entropy_change"]) == approx((300, R * log(2)))


def test_an_isothermal_expansion_lowers_both_free_energies_by_its_work(tools):
    found = tools.value("gas_process", **GAS, process="isothermal", final_pressure="1 bar")
    changes = [
        found[name] for name in ("work_on_gas", "helmholtz_energy_change", "gibbs_energy_change")
    ]
    assert changes == approx([-R * 300 * log(4)] * 3)


def test_a_level_in_wavenumbers_is_one_kt_up_at_the_second_radiation_constant(tools):
    found = tools.value("boltzmann_population", wavenumbers=[0, 100], temperature=143.8776877)
    assert found["partition_function"] == approx(1 + 1 / e)


def test_a_carnot_cycle_closes_itself(tools):
    steps = [
        {"process": "isothermal", "to_volume": 0.002},
        {"process": "adiabatic", "to_temperature": 300},
        {"process": "isothermal"},
        {"process": "adiabatic"},
    ]
    found = tools.value(
        "thermodynamic_cycle",
        pressure=1e6,
        volume=0.001,
        temperature=500,
        molar_cv=20.8,
        steps=steps,
    )
    assert (found["efficiency"], found["heat_absorbed"]) == approx((0.4, 1000 * log(2)))


def test_a_cube_of_resistors_and_capacitors_in_series(tools):
    edges = [
        ((str(i), str(i | bit)), "resistance", 6)
        for i in range(8)
        for bit in (1, 2, 4)
        if not i & bit
    ]
    assert tools.value("equivalent_impedance", elements=wired(*edges), terminal="7")[
        "resistance"
    ] == approx(5)
    pair = wired(("0a", "capacitance", "3 uF"), ("ab", "capacitance", "6 uF"))
    assert tools.value("equivalent_impedance", elements=pair, terminal="b", frequency=1)[
        "series_capacitance"
    ] == approx(2e-6)


def test_the_voltage_across_a_capacitor_lags_by_45_degrees_at_the_corner(tools):
    parts = wired(("0a", "voltage", 1), ("ab", "resistance", 1000), ("b0", "capacitance", 1e-6))
    found = tools.value("solve_circuit", elements=parts, frequency=500 / pi)
    assert (found["node_voltages"]["b"], found["node_phases"]["b"]) == approx((sqrt(0.5), -45))


@pytest.mark.parametrize(
    ("source", "point", "field"),
    [
        ({"charge": 4 * pi}, [2], 0.25),
        ({"shape": "ball", "charge": 4 * pi, "radius": 2}, [1], 0.125),
        ({"shape": "shell", "charge": 4 * pi, "radius": 2}, [1], 0),
        ({"shape": "line", "linear_density": 2 * pi}, [4], 0.25),
        ({"shape": "plane", "surface_density": 1, "axis": [1]}, [-3], -0.5),
        ({"shape": "disc", "charge": 16 * pi, "radius": 4, "axis": [1]}, [3], 0.2),
    ],
)
def test_fields_of_symmetric_charges(tools, source, point, field):
    found = tools.value("electrostatic_field", sources=[source], point=point)
    assert [part * epsilon_0 for part in found["field"]] == approx([field, 0, 0])


@pytest.mark.parametrize(
    ("source", "point", "field"),
    [
        ({"shape": "loop", "radius": 2}, [0], 0.25),
        ({"shape": "line", "axis": [1]}, [0, 1], 0.5 / pi),
        ({"shape": "line", "axis": [1], "radius": 2}, [0, 1], 0.125 / pi),
        ({"shape": "solenoid", "radius": 0.001, "length": 10, "turns": 500}, [0], 50),
        (
            {"shape": "path", "points": [[1, 1], [-1, 1], [-1, -1], [1, -1], [1, 1]]},
            [0],
            sqrt(2) / pi,
        ),
    ],
)
def test_fields_of_symmetric_currents(tools, source, point, field):
    found = tools.value("biot_savart_field", sources=[source | {"current": 1}], point=point)
    assert [part / mu_0 for part in found["field"]] == approx([0, 0, field])


def test_a_quarter_wave_coating_an_opaque_film_and_a_telescope(tools):
    stack = {"wavelengths": [600], "substrate_index": 2.25}
    assert tools.value("thin_film_reflectance", layers=[{"index": 1.5, "thickness": 100}], **stack)[
        "reflectance"
    ] == approx([0])
    metal = tools.value(
        "thin_film_reflectance",
        layers=[{"index": 1, "extinction": 6, "thickness": "1 mm"}],
        **stack,
    )
    assert metal["reflectance"] + metal["transmittance"] == approx([0.9, 0])
    assert tools.value("thin_film_extrema", film_index=1.5, substrate_index=2.25, wavelength=600)[
        "least_dark_thickness"
    ] == approx(100)
    assert tools.value(
        "trace_paraxial",
        elements=[{"focal_length": 0.9, "gap_after": 0.93}, {"focal_length": 0.03}],
    )["angular_magnification"] == approx(-30)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        (
            "constant_acceleration",
            {"displacement": 15, "initial_velocity": 20, "acceleration": -10},
            "two motions fit, which last 1 s and 3 s",
        ),
        (
            "connected_bodies",
            {"bodies": [{"name": "a", "mass": 1, "slope": 90}], "ropes": [{"a": -1}]},
            "would have to push",
        ),
        (
            "rigid_body_equilibrium",
            {
                "loads": [{"at": [1], "force": [0, -1]}],
                "unknowns": [{"name": "N", "at": [0], "direction": [0, 1]}],
            },
            "cannot balance",
        ),
        (
            "rigid_body_equilibrium",
            {
                "loads": [],
                "unknowns": [{"name": str(x), "at": [x], "direction": [0, 1]} for x in range(3)],
            },
            "indeterminate to degree 1",
        ),
        (
            "solve_truss",
            {"nodes": SQUARE, "members": members("AB", "BC", "CD")},
            'nothing holds node "C" in x',
        ),
        (
            "solve_frame",
            {
                "nodes": SQUARE,
                "members": members("AB", "CD")
                + members("BC", hinge_at_from=True, hinge_at_to=True),
            },
            "mechanism",
        ),
        (
            "solve_beam",
            {"length": 4, "supports": supports(pin=0, hinge=1.3, roller=4)},
            "mechanism",
        ),
        (
            "pipe_flow",
            WATER_PIPE | {"diameter": 0.01, "pressure_drop": 1000},
            "between laminar and turbulent",
        ),
        (
            "gas_state",
            {"volume": 1.3e-4, "amount": 1, "temperature": 270, "a": 0.366, "b": 4.29e-5},
            "condenses",
        ),
        (
            "gas_process",
            GAS | {"process": "isothermal", "external_pressure": 1e5, "final_pressure": 8e5},
            "cannot drive",
        ),
        (
            "solve_circuit",
            {"elements": wired(("0a", "voltage", 1), ("0a", "voltage", 2))},
            "form a loop",
        ),
        ("normal_modes", {"mass_matrix": [[1]], "stiffness_matrix": [[-1]]}, "unstable"),
        (
            "trace_paraxial",
            {"elements": [{"focal_length": 0.3}], "object_distance": 0.3},
            "at infinity",
        ),
    ],
)
def test_what_has_no_single_answer_is_refused(tools, tool, arguments, cause):
    assert cause in tools.error(tool, **arguments)


@pytest.mark.parametrize("tool", ["solve_truss", "solve_frame"])
def test_an_inclined_roller_pushes_at_right_angles_to_its_slope(tools, tool):
    nodes = [
        {"name": "A", "at": [0, 0], "fixed": ["x", "y"]},
        {"name": "B", "at": [4, 0], "roller_slope": 30},
        {"name": "C", "at": [1, 3], "force": [0, -800]},
    ]
    rigidity = "axial_rigidity" if tool == "solve_truss" else "bending_rigidity"
    members = [{"from": a, "to": b, rigidity: 1e6} for a, b in ("AB", "AC", "BC")]
    found = tools.value(tool, nodes=nodes, members=members)
    thrust = 200 / 3**0.5
    assert found["reactions"] == {"A": approx([thrust, 600]), "B": approx([-thrust, 200])}
    along, up = found["displacements"]["B"]
    assert up == approx(along / 3**0.5)
    nodes[1]["roller_slope"] = 90
    assert "mechanism" in tools.error(tool, nodes=nodes, members=members)

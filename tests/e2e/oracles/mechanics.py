import numpy as np
from scipy import constants

from oracles import oracle

G = constants.g


def draw(**ranges):
    """A case whose arguments are uniform in their ranges."""
    return lambda rng, large: {name: rng.uniform(*ends) for name, ends in ranges.items()}


def some(rng, count, values):
    return {str(name): values[name] for name in rng.choice(list(values), count, replace=False)}


def padded(components):
    return np.pad(np.array(components, float), (0, 3 - len(components)))


def unit(components):
    return padded(components) / np.linalg.norm(components)


def power_law(laws, values):
    """Solves laws such as ({"v": 1, "w": -1, "r": -1}, 1.0), for v/(w r) = 1, in logarithms."""
    names = list(values)
    laws = laws + [({name: 1}, value) for name, value in values.items() if value is not None]
    matrix = [[powers.get(name, 0) for name in names] for powers, _ in laws]
    solved = np.exp(np.linalg.solve(matrix, np.log([value for _, value in laws])))
    return dict(zip(names, solved, strict=True))


def a_run(rng, large):
    u, a, t = rng.uniform(1, 9, 3)
    return (
        some(
            rng,
            3,
            {
                "displacement": u * t + a * t * t / 2,
                "initial_velocity": u,
                "acceleration": a,
                "time": t,
            },
        )
        if rng.random() < 0.5
        else some(rng, 2, {"initial_velocity": u, "acceleration": a, "time": t})
        | {"final_velocity": u + a * t}
    )


@oracle(a_run, rel=1e-7, cases=16)
def constant_acceleration(
    displacement=None, initial_velocity=None, final_velocity=None, acceleration=None, time=None
):
    given = dict(locals())
    from scipy.optimize import root

    missing = sorted(name for name, value in given.items() if value is None)

    def misses(guess):
        q = given | dict(zip(missing, guess, strict=True))
        u, v, t = q["initial_velocity"], q["final_velocity"], q["time"]
        return v - u - q["acceleration"] * t, q["displacement"] - (u + v) * t / 2

    return given | dict(
        zip(missing, root(misses, [20.0, 5.0], method="lm", tol=1e-13).x, strict=True)
    )


@oracle(
    draw(
        speed=(5, 80), angle=(5, 85), height=(0, 50), linear_drag=(0, 0.3), quadratic_drag=(0, 0.05)
    ),
    rel=1e-7,
    cases=4,
)
def projectile_motion(speed, angle, height=0, linear_drag=0, quadratic_drag=0):
    from scipy.integrate import solve_ivp

    def motion(_, state):
        drag = linear_drag + quadratic_drag * np.hypot(*state[2:])
        return *state[2:], -drag * state[2], -G - drag * state[3]

    def landing(_, state):
        return state[1]

    landing.terminal, landing.direction = True, -1
    start = [0, height, speed * np.cos(np.radians(angle)), speed * np.sin(np.radians(angle))]
    flight = solve_ivp(
        motion,
        (0, 1e4),
        start,
        "DOP853",
        events=[landing, lambda _, state: state[3]],
        rtol=1e-10,
        atol=1e-10,
    )
    end, apex = flight.y_events[0][0], flight.y_events[1][0]
    return {
        "range": end[0],
        "flight_time": flight.t[-1],
        "greatest_height": apex[1],
        "impact_speed": np.hypot(*end[2:]),
    }


def a_turn(rng, large):
    rate = str(rng.choice(["angular_speed", "period"]))
    return some(
        rng,
        2,
        {
            name: rng.uniform(1, 30)
            for name in ("radius", "speed", rate, "centripetal_acceleration")
        },
    )


@oracle(a_turn, cases=16)
def circular_motion(
    radius=None, speed=None, angular_speed=None, period=None, centripetal_acceleration=None
):
    given = dict(locals())
    laws = [
        ({"speed": 1, "angular_speed": -1, "radius": -1}, 1),
        ({"period": 1, "angular_speed": 1}, 2 * np.pi),
        ({"centripetal_acceleration": 1, "speed": -2, "radius": 1}, 1),
    ]
    return power_law(laws, given)


@oracle(draw(length=(1, 5), angular_speed=(1, 6), pivot_offset=(0.1, 2), mass=(1, 9)), rel=1e-6)
def conical_pendulum(length, angular_speed, pivot_offset, mass):
    from scipy.optimize import minimize_scalar

    def potential(tilt):
        return (
            -G * length * np.cos(tilt)
            - (angular_speed * (pivot_offset + length * np.sin(tilt))) ** 2 / 2
        )

    tilt = minimize_scalar(potential, bounds=(0, np.pi / 2), options={"xatol": 1e-10}).x
    radius = pivot_offset + length * np.sin(tilt)
    return {"angle": np.degrees(tilt), "tension": mass * np.hypot(G, angular_speed**2 * radius)}


@oracle(
    draw(
        initial_mass=(20, 40),
        propellant_mass=(5, 15),
        exhaust_speed=(1500, 3000),
        burn_time=(2, 15),
        drag_constant=(0, 0.01),
    ),
    rel=1e-7,
)
def rocket_ascent(initial_mass, propellant_mass, exhaust_speed, burn_time, drag_constant):
    from scipy.integrate import quad, solve_ivp

    flow, dry = propellant_mass / burn_time, initial_mass - propellant_mass

    def with_mass(mass, state):
        return -state[1] / flow, (
            (drag_constant * state[1] ** 2 / flow - exhaust_speed) / mass + G / flow
        )

    height, speed = solve_ivp(
        with_mass, (initial_mass, dry), [0, 0], "DOP853", rtol=1e-10, atol=1e-9
    ).y[:, -1]
    coast = quad(lambda v: v / (G + drag_constant * v * v / dry), 0, speed)[0]
    return {
        "ideal_delta_v": exhaust_speed * np.log(initial_mass / dry),
        "burnout_speed": speed,
        "burnout_height": height,
        "greatest_height": height + coast,
    }


@oracle(
    draw(
        mass=(5, 9),
        slope=(0, 40),
        kinetic_friction=(0, 0.8),
        applied_force=(0, 50),
        force_angle=(-40, 40),
    ),
    floor=1e-12,
)
def incline_forces(mass, slope, kinetic_friction, applied_force, force_angle):
    total = applied_force * np.exp(1j * np.radians(force_angle)) - 1j * mass * G * np.exp(
        -1j * np.radians(slope)
    )
    friction = np.clip(-total.real, kinetic_friction * total.imag, -kinetic_friction * total.imag)
    return {
        "normal_force": -total.imag,
        "friction_force": friction,
        "acceleration": (total.real + friction) / mass,
    }


@oracle(
    draw(
        mass=(5, 90),
        width=(0.3, 1),
        force_height=(0.5, 2),
        static_friction=(0.1, 0.8),
        force_angle=(-15, 40),
    )
)
def slip_or_tip(mass, width, force_height, static_friction, force_angle):
    x, y = np.cos(np.radians(force_angle)), np.sin(np.radians(force_angle))
    slip = np.linalg.solve([[x, -static_friction], [y, 1]], [0, mass * G])[0]
    tip = np.linalg.solve([[y, 1], [-force_height * x, width]], [mass * G, mass * G * width / 2])[0]
    return {"force_to_slip": slip, "force_to_tip": tip}


def a_tackle(rng, large):
    bodies = [
        {
            "name": name,
            "mass": rng.uniform(1, 9),
            "slope": rng.uniform(20, 80),
            "friction": rng.uniform(0, 0.3),
        }
        for name in "abc"
    ]
    return {"bodies": bodies, "ropes": [{"a": 1, "b": 2, "c": 1}]}


@oracle(a_tackle, floor=1e-5)
def connected_bodies(bodies, ropes):
    """Maximises the dual of Gauss's principle of least constraint over the tensions."""
    from scipy.optimize import minimize

    mass, slope, friction = (
        np.array([body.get(key, 0) for body in bodies]) for key in ("mass", "slope", "friction")
    )
    strands = np.array([[rope.get(body["name"], 0) for body in bodies] for rope in ropes])
    grip = friction * mass * G * np.cos(np.radians(slope))

    def accelerations(tensions):
        net = mass * G * np.sin(np.radians(slope)) - tensions @ strands
        return (net - np.clip(net, -grip, grip)) / mass

    best = minimize(
        lambda t: mass @ accelerations(t) ** 2 / 2,
        np.zeros(len(ropes)),
        jac=lambda t: -strands @ accelerations(t),
        tol=1e-10,
    ).x
    return {
        "accelerations": {
            body["name"]: a for body, a in zip(bodies, accelerations(best), strict=True)
        }
    }


@oracle(
    draw(
        mass=(1, 9), initial_speed=(1, 9), height_drop=(2, 9), work=(-15, 50), rolling_factor=(0, 1)
    )
)
def energy_balance(mass, initial_speed, height_drop, work, rolling_factor):
    gain = 2 * (G * height_drop + work / mass) / (1 + rolling_factor)
    return {"final_speed": np.sqrt(initial_speed**2 + gain)}


def an_impact(rng, large):
    vectors = {name: rng.normal(size=3) for name in ("velocity_1", "velocity_2", "normal")}
    return vectors | draw(mass_1=(1, 9), mass_2=(1, 9), restitution=(0, 1))(rng, large)


@oracle(an_impact)
def collide_bodies(mass_1, velocity_1, mass_2, velocity_2, restitution, normal):
    line, masses, before = (
        unit(normal),
        np.array([mass_1, mass_2]),
        np.array([velocity_1, velocity_2]),
    )
    along = before @ line
    new = np.linalg.solve([masses, [1, -1]], [masses @ along, restitution * (along[1] - along[0])])
    after = before + np.outer(new - along, line)
    return {
        "velocity_1": after[0],
        "velocity_2": after[1],
        "kinetic_energy_lost": masses @ (before**2 - after**2).sum(1) / 2,
    }


@oracle(draw(mass_ratio=(0.1, 2.5), speed=(1, 99), angle=(1, 20)))
def elastic_scattering(mass_ratio, speed, angle):
    direction = np.exp(1j * np.radians(angle))
    roots = np.roots([mass_ratio + 1, -2 * mass_ratio * direction.real, mass_ratio - 1])
    speeds = speed * np.sort(roots[roots > 0])[::-1]
    recoils = mass_ratio * (speed - speeds * direction)
    return {
        "projectile_speeds": speeds,
        "target_speeds": abs(recoils),
        "recoil_angles": -np.angle(recoils, True),
    }


@oracle(
    draw(
        mass=(1, 3),
        stiffness=(5, 50),
        damping=(0, 30),
        force_amplitude=(0, 9),
        drive_angular_frequency=(1, 9),
        initial_position=(-1, 1),
        initial_velocity=(-3, 3),
        time=(0.1, 4),
    ),
    floor=1e-11,
)
def damped_oscillator(
    mass,
    stiffness,
    damping,
    force_amplitude,
    drive_angular_frequency,
    initial_position,
    initial_velocity,
    time,
):
    from scipy.linalg import expm

    rate = drive_angular_frequency
    system = np.array(
        [
            [0, 1, 0, 0],
            [-stiffness / mass, -damping / mass, force_amplitude / mass, 0],
            [0, 0, 0, -rate],
            [0, 0, rate, 0],
        ]
    )
    state = expm(system * time) @ [initial_position, initial_velocity, 1, 0]
    amplitude = force_amplitude / np.hypot(stiffness - mass * rate**2, damping * rate)
    return {"position": state[0], "velocity": state[1], "steady_amplitude": amplitude}


@oracle(draw(length=(0.2, 5), amplitude=(0, 175), mass=(1, 9), moment_of_inertia=(0, 3)))
def pendulum_period(length, amplitude, mass, moment_of_inertia):
    from scipy.special import ellipk

    scale = np.sqrt((moment_of_inertia + mass * length**2) / (mass * G * length))
    return {"period": 4 * scale * ellipk(np.sin(np.radians(amplitude) / 2) ** 2)}


def coupled_masses(rng, large):
    size = 200 if large else 4
    a, b = rng.normal(size=(2, size, 2 * size))
    return {
        "mass_matrix": a @ a.T if rng.random() < 0.5 else np.diag(rng.uniform(1, 5, size)),
        "stiffness_matrix": b @ b.T,
    }


@oracle(coupled_masses, rel=1e-7)
def normal_modes(mass_matrix, stiffness_matrix):
    from scipy.linalg import eigh

    squares, modes = eigh(stiffness_matrix, mass_matrix)
    return {
        "angular_frequencies": np.sqrt(squares),
        "shapes": (modes / modes[abs(modes).argmax(0), range(len(modes))]).T,
    }


def an_assembly(rng, large):
    def part(shape):
        sizes = (
            {"sides": rng.uniform(0.1, 1, 3)}
            if shape == "box"
            else {
                "axis": rng.normal(size=3),
                "radius": rng.uniform(0.5, 1),
                "length": rng.uniform(0.1, 2),
                "inner_radius": 0 if shape == "cone" else rng.uniform(0, 0.4),
            }
        )
        return {"shape": shape, "mass": rng.uniform(1, 9), "centre": rng.normal(size=3)} | sizes

    return {
        "parts": [
            part(shape) for shape in ["box", "cone", "cylinder", "sphere"] * (200 if large else 1)
        ],
        "axis": rng.normal(size=3),
        "through": rng.normal(size=3),
    }


@oracle(an_assembly)
def moment_of_inertia(parts, axis, through):
    line, total = unit(axis), 0
    for part in parts:
        if part["shape"] == "box":
            squares = np.square(part["sides"])
            own = line**2 @ (squares.sum() - squares) / 12
        else:
            r, hole, h = part["radius"], part["inner_radius"], part["length"]
            spin, tumble = {
                "cone": (0.3 * r * r, 0.15 * r * r + 0.0375 * h * h),
                "cylinder": ((r * r + hole**2) / 2, (3 * (r * r + hole**2) + h * h) / 12),
                "sphere": (0.4 * (r**5 - hole**5) / (r**3 - hole**3),) * 2,
            }[part["shape"]]
            own = tumble + (spin - tumble) * (line @ unit(part["axis"])) ** 2
        arm = np.subtract(part["centre"], through)
        total += part["mass"] * (own + arm @ arm - (arm @ line) ** 2)
    return {
        "moment_about_axis": total,
        "centre_of_mass": np.average(
            [part["centre"] for part in parts], 0, [part["mass"] for part in parts]
        ),
    }


def a_held_body(rng, large):
    return {
        "loads": [{key: rng.normal(size=3) for key in ("at", "force", "couple")} for _ in range(3)],
        "unknowns": [
            {
                "name": name,
                "at": rng.normal(size=3),
                "direction": rng.normal(size=3),
                "is_couple": name == "f",
            }
            for name in "abcdef"
        ],
    }


@oracle(a_held_body, rel=1e-8)
def rigid_body_equilibrium(loads, unknowns):
    lines = [unit(each["direction"]) for each in unknowns]
    columns = [
        [0, 0, 0, *line] if each["is_couple"] else [*line, *np.cross(each["at"], line)]
        for each, line in zip(unknowns, lines, strict=True)
    ]
    applied = sum(
        np.array([*each["force"], *np.cross(each["at"], each["force"]) + each["couple"]])
        for each in loads
    )
    found = {"forces": {}, "couples": {}}
    for each, size in zip(unknowns, np.linalg.solve(np.transpose(columns), -applied), strict=True):
        found["couples" if each["is_couple"] else "forces"][each["name"]] = size
    return found

import warnings
from functools import cache

import numpy as np
from scipy import constants

from oracles import oracle
from oracles.atomic import uniform


@cache
def astropy():
    """Its units and its constants, with downloads turned off."""
    from astropy import constants, units
    from astropy.utils import data, iers

    data.conf.allow_internet = iers.conf.auto_download = False
    return units, constants


def sun():
    """GM in au³/d², and km/s in one au/d."""
    u, k = astropy()
    return k.GM_sun.to_value("au3/d2"), (u.au / u.d).to("km/s")


@oracle(uniform(mass=(0.3, 3), periapsis=(0.5, 1), apoapsis=(1, 5), time=(1, 150)), 1e-7, cases=4)
def kepler_orbit(mass, periapsis, apoapsis, time):
    """Integrates Newton's law."""
    from scipy.integrate import solve_ivp

    gm, kms = sun()[0] * mass, sun()[1]
    speed = np.sqrt(2 * gm * apoapsis / periapsis / (periapsis + apoapsis))
    place, velocity = solve_ivp(
        lambda _, y: [y[1], -gm * y[0] / abs(y[0]) ** 3],
        (0, time),
        [periapsis, 1j * speed],
        "DOP853",
        rtol=1e-11,
        atol=1e-13,
    ).y[:, -1]
    return {
        "period": np.pi * np.sqrt((periapsis + apoapsis) ** 3 / (2 * gm)),
        "periapsis_speed": speed * kms,
        "radius": abs(place),
        "true_anomaly": np.angle(place, deg=True) % 360,
        "speed": abs(velocity) * kms,
    }


@oracle(uniform(mass=(0.3, 3), initial_radius=(0.5, 5), final_radius=(0.5, 5)))
def hohmann_transfer(mass, initial_radius, final_radius):
    (gm, kms), a, b = sun(), initial_radius, final_radius
    return {
        "first_burn": np.sqrt(gm * mass / a) * (np.sqrt(2 * b / (a + b)) - 1) * kms,
        "second_burn": np.sqrt(gm * mass / b) * (1 - np.sqrt(2 * a / (a + b))) * kms,
        "time": np.pi * np.sqrt((a + b) ** 3 / (8 * gm * mass)),
    }


ORBIT = {"period": (2, 900), "inclination": (30, 90), "eccentricity": (0, 0.8)}


@oracle(uniform(star_mass=(0.3, 3), companion_mass=(1e-5, 1), **ORBIT))
def radial_velocity_amplitude(star_mass, companion_mass, period, inclination, eccentricity):
    gm, kms = sun()
    scale = np.cbrt(2 * np.pi * gm / period / (star_mass + companion_mass) ** 2) * kms * 1e3
    return {
        "amplitude": scale
        * companion_mass
        * np.sin(np.radians(inclination))
        / np.sqrt(1 - eccentricity**2)
    }


@oracle(uniform(primary_amplitude=(0.01, 99), primary_mass=(0.3, 3), **ORBIT))
def binary_masses(primary_amplitude, primary_mass, **orbit):
    from scipy.optimize import brentq

    def excess(mass):
        return (
            radial_velocity_amplitude(primary_mass, mass, **orbit)["amplitude"]
            - 1e3 * primary_amplitude
        )

    return {"secondary_mass": brentq(excess, 0, 1e5, xtol=1e-15)}


@oracle(
    uniform(
        star_radius=(0.8, 1.2),
        planet_radius=(8, 15),
        semi_major_axis=(0.04, 0.05),
        period=(2, 5),
        inclination=(83, 86),
    ),
    1e-6,
)
def planet_transit(star_radius, planet_radius, semi_major_axis, period, inclination):
    from scipy.integrate import quad
    from scipy.optimize import brentq

    u, _ = astropy()
    k = planet_radius * u.R_earth.to(u.R_sun) / star_radius
    a, tilt = semi_major_axis * u.au.to(u.R_sun) / star_radius, np.cos(np.radians(inclination))
    b = a * tilt
    if b >= 1 + k:
        return {"depth": 0.0, "duration": 0.0}
    contact = brentq(lambda x: a * np.hypot(np.sin(x), tilt * np.cos(x)) - 1 - k, 0, 1)
    area = quad(
        lambda x: 2 * np.sqrt(min(1 - x * x, k * k - (x - b) ** 2)),
        b - k,
        min(b + k, 1),
        epsabs=1e-13,
        limit=200,
    )[0]
    return {"depth": area / np.pi, "duration": 24 * period * contact / np.pi}


@oracle(uniform(apparent_magnitude=(4, 15), absolute_magnitude=(-3, 4), extinction=(0, 1)))
def distance_modulus(apparent_magnitude, absolute_magnitude, extinction):
    from astropy.coordinates import Distance

    distance = Distance(distmod=apparent_magnitude - absolute_magnitude - extinction)
    return {"distance": distance.pc, "parallax": distance.parallax.to_value("mas")}


@oracle(lambda rng, large: {"magnitudes": rng.uniform(2, 15, 10000 if large else 3)})
def combine_magnitudes(magnitudes):
    u, _ = astropy()
    fluxes = (magnitudes * u.ABmag).physical
    return {"magnitude": fluxes.sum().to_value(u.ABmag), "flux_ratios": (fluxes / fluxes[0]).value}


@oracle(uniform(radius=(0.3, 50), temperature=(3000, 30000), distance=(2, 900)))
def stellar_luminosity(radius, temperature, distance):
    u, k = astropy()
    power = 4 * np.pi * (radius * u.R_sun) ** 2 * k.sigma_sb * (temperature * u.K) ** 4
    return {
        "luminosity": power.to_value(u.L_sun),
        "bolometric_magnitude": power.to_value(u.M_bol),
        "flux": (power / (4 * np.pi * (distance * u.pc) ** 2)).to_value("W/m2"),
    }


@oracle(
    uniform(
        temperature=(6000, 15000),
        ionization_energy=(5, 14),
        total_density=(1e20, 1e24),
        lower_partition_function=(1, 4),
        upper_partition_function=(1, 4),
    ),
    1e-8,
)
def saha_ratio(
    temperature,
    ionization_energy,
    total_density,
    lower_partition_function,
    upper_partition_function,
):
    thermal = constants.k * temperature
    volume = (2 * np.pi * constants.hbar**2 / (constants.m_e * thermal)) ** 1.5
    weight = 2 * upper_partition_function / lower_partition_function / (volume * total_density)
    scaled = weight * np.exp(-ionization_energy * constants.e / thermal)
    return {"ionized_fraction": np.roots([1, scaled, -scaled]).max()}


@oracle(
    uniform(
        redshift=(0.01, 10),
        hubble_constant=(60, 80),
        matter_density=(0.2, 0.5),
        dark_energy_density=(0.4, 0.9),
    ),
    1e-7,
)
def cosmological_distance(redshift, hubble_constant, matter_density, dark_energy_density):
    from astropy.cosmology import LambdaCDM

    universe = LambdaCDM(hubble_constant, matter_density, dark_energy_density)
    names = [
        "comoving_distance",
        "luminosity_distance",
        "angular_diameter_distance",
        "lookback_time",
        "age",
    ]
    return {name: float(getattr(universe, name)(redshift).value) for name in names}


def sighting(rng, large):
    place = uniform(
        declination=(-60, 60), latitude=(-60, 60), right_ascension=(0, 360), longitude=(-180, 180)
    )
    return place(rng, large) | {
        "time": str(np.datetime64("1975-01-01T00:00:00") + rng.integers(1.5e9))
    }


@oracle(sighting, floor=0.02)
def target_visibility(declination, latitude, right_ascension, longitude, time):
    """On ERFA, under Astropy, which would otherwise want tables of the Earth's rotation."""
    import erfa

    days = (np.datetime64(time) - np.datetime64("2000-01-01T12:00")) / np.timedelta64(1, "D")
    star, site = np.radians([right_ascension, declination]), np.radians([longitude, latitude])
    with warnings.catch_warnings(action="ignore"):
        azimuth, zenith, hour, *_ = erfa.atco13(
            *star, 0, 0, 0, 0, 2451545, days, 0, *site, *[0] * 7
        )
    return {
        "altitude": 90 - np.degrees(zenith),
        "azimuth": np.degrees(azimuth),
        "hour_angle": np.degrees(hour) / 15,
    }


@oracle(
    uniform(
        right_ascension=(0, 360),
        declination=(-60, 60),
        other_right_ascension=(0, 360),
        other_declination=(-90, 90),
    ),
    floor=1e-4,
    cases=4,
)
def sky_coordinates(right_ascension, declination, other_right_ascension, other_declination):
    from astropy.coordinates import SkyCoord

    astropy()
    target = SkyCoord(right_ascension, declination, unit="deg")
    galactic, ecliptic = target.galactic, target.barycentricmeanecliptic
    return {
        "galactic_longitude": galactic.l.deg,
        "galactic_latitude": galactic.b.deg,
        "ecliptic_longitude": ecliptic.lon.deg,
        "ecliptic_latitude": ecliptic.lat.deg,
        "separation": target.separation(
            SkyCoord(other_right_ascension, other_declination, unit="deg")
        ).deg,
    }

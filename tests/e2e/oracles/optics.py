import numpy as np
from scipy import constants

from oracles import oracle
from oracles.mechanics import draw


def one_of_a_photon(rng, large):
    name = rng.choice(["wavelength", "energy", "frequency", "wavenumber"])
    return {str(name): 10 ** rng.uniform(-3, 6)}


@oracle(one_of_a_photon)
def photon_convert(wavelength=None, energy=None, frequency=None, wavenumber=None):
    electronvolts = constants.value("hertz-electron volt relationship")
    if wavelength or wavenumber:
        hertz = constants.lambda2nu(wavelength * 1e-9 if wavelength else 0.01 / wavenumber)
    else:
        hertz = energy / electronvolts if energy else frequency * 1e12
    metres = constants.nu2lambda(hertz)
    return {
        "wavelength": metres * 1e9,
        "energy": hertz * electronvolts,
        "frequency": hertz / 1e12,
        "wavenumber": 0.01 / metres,
    }


@oracle(draw(incident_index=(1, 2), transmitted_index=(1, 2), angle=(1, 89)), floor=1e-12, cases=12)
def fresnel_refraction(incident_index, transmitted_index, angle):
    before = np.radians(angle)
    after = np.emath.arcsin(incident_index * np.sin(before) / transmitted_index)
    s, p = (
        abs(function(before - after) / function(before + after)) ** 2
        for function in (np.sin, np.tan)
    )
    return {"reflectance_s": s, "reflectance_p": p} | (
        {} if after.imag else {"refraction_angle": np.degrees(after)}
    )


def a_coating(rng, large):
    layer = draw(index=(1.3, 2.4), thickness=(20, 200), extinction=(0, 0.05))
    return draw(substrate_index=(1, 4), angle=(0, 80))(rng, large) | {
        "layers": [layer(rng, large) for _ in range(100 if large else 3)],
        "wavelengths": np.linspace(400, 800, 2000 if large else 4),
    }


@oracle(a_coating)
def thin_film_reflectance(layers, wavelengths, substrate_index, angle):
    """Abelès's characteristic matrices, with indices n - ik."""
    indices = np.array(
        [1, *(each["index"] - 1j * each["extinction"] for each in layers), substrate_index]
    )
    cosines = np.sqrt(1 - (np.sin(np.radians(angle)) / indices) ** 2)
    admittances = np.array([indices * cosines, indices / cosines]).T[:, :, None]
    b, c, wavenumbers = 1, admittances[-1], 2 * np.pi / np.array(wavelengths)
    for i in range(len(layers), 0, -1):
        phase = wavenumbers * indices[i] * cosines[i] * layers[i - 1]["thickness"]
        cos, sin = np.cos(phase), 1j * np.sin(phase)
        b, c = cos * b + sin * c / admittances[i], sin * admittances[i] * b + cos * c
    top = admittances[0].real
    return {
        "reflectance": (abs((top * b - c) / (top * b + c)) ** 2).mean(0),
        "transmittance": (4 * top * admittances[-1].real / abs(top * b + c) ** 2).mean(0),
    }


@oracle(draw(film_index=(1.2, 2), substrate_index=(1, 2.4), angle=(0, 60), thickness=(300, 1500)))
def thin_film_extrema(film_index, substrate_index, angle, thickness):
    path = 2 * film_index * thickness * np.cos(np.arcsin(np.sin(np.radians(angle)) / film_index))
    whole, half = (path / (np.arange(40, 0, -1) - shift) for shift in (0, 0.5))
    bright, dark = (whole, half) if substrate_index > film_index else (half, whole)
    return {
        name: each[(each >= 380) & (each <= 780)]
        for name, each in (("bright_wavelengths", bright), ("dark_wavelengths", dark))
    }


def some_optics(rng):
    kinds = [
        {"focal_length": (0.1, 0.5)},
        {"surface_radius": (0.1, 0.3), "index_after": (1.4, 1.8)},
        {"surface_radius": (-0.3, -0.1), "index_after": (1, 1.3)},
    ]
    return [draw(gap_after=(0.01, 0.1), **kind)(rng, False) for kind in kinds]


def follow(elements, distance):
    """Images a point `distance` upstream through each element in turn; it may be complex."""
    index, magnification = 1, 1
    for each in elements:
        after = each.get("index_after", index)
        power = (
            index / each["focal_length"]
            if "focal_length" in each
            else (after - index) / each["surface_radius"]
        )
        image = after / (power - index / distance)
        magnification *= -index * image / (after * distance)
        index, distance = after, each["gap_after"] - image
    return -distance, magnification


@oracle(lambda rng, large: {"elements": some_optics(rng), "object_distance": rng.uniform(0.1, 2)})
def trace_paraxial(elements, object_distance):
    image, magnification = follow(elements, object_distance)
    return {
        "image_distance": image,
        "magnification": magnification,
        "back_focal_distance": follow(elements, 1e15)[0],
    }


@oracle(
    lambda rng, large: (
        draw(wavelength=(400, 1500), waist_radius=(1e-4, 1e-3), distance=(0, 2))(rng, large)
        | {"elements": some_optics(rng)}
    )
)
def gaussian_beam(wavelength, waist_radius, distance, elements):
    image, magnification = follow(
        elements, distance + 1j * np.pi * waist_radius**2 / (wavelength * 1e-9)
    )
    return {
        "distance_to_waist": image.real,
        "rayleigh_range": -image.imag,
        "waist_radius": waist_radius * abs(magnification),
    }


def some_slits(rng, large):
    return draw(wavelength=(400, 700), width=(5e-6, 2e-5), spacing=(3e-5, 9e-5))(rng, large) | {
        "shape": str(rng.choice(["slit", "circle"])),
        "apertures": rng.integers(2, 9),
        "angles": rng.uniform(-5, 5, 20000 if large else 6),
    }


@oracle(some_slits)
def diffraction_pattern(wavelength, width, shape, apertures, spacing, angles):
    from scipy.special import diric, j1, jn_zeros

    cycles = np.sin(np.radians(angles)) / (wavelength * 1e-9)
    envelope = (
        np.sinc(width * cycles)
        if shape == "slit"
        else 2 * j1(np.pi * width * cycles) / (np.pi * width * cycles)
    )
    zero = 1 if shape == "slit" else jn_zeros(1, 1)[0] / np.pi
    return {
        "intensities": (envelope * diric(2 * np.pi * spacing * cycles, apertures)) ** 2,
        "first_minimum_angle": np.degrees(np.arcsin(zero * wavelength * 1e-9 / width)),
    }


@oracle(draw(wavelength=(400, 700), spacing=(2e-6, 9e-6), incidence_angle=(0, 30)))
def grating_equation(wavelength, spacing, incidence_angle):
    wavenumber = 1e9 / wavelength
    across = wavenumber * np.sin(np.radians(incidence_angle)) + 1 / spacing
    return {"angle": np.degrees(np.arctan2(across, np.sqrt(wavenumber**2 - across**2)))}

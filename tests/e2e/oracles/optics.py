from scipy import constants

from oracles import oracle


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

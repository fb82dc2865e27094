import numpy as np
from scipy import integrate, optimize, stats
from scipy import signal as signals
from scipy.interpolate import CubicSpline

from oracles import oracle
from oracles.numerics import formula, pick

LAWS = {
    "normal": ({"mean": 3, "sd": 2}, stats.norm),
    "t": ({"df": 7}, stats.t),
    "chi_squared": ({"df": 5}, stats.chi2),
    "f": ({"df1": 4, "df2": 19}, stats.f),
    "uniform": ({"low": -1, "high": 6}, lambda a, b: stats.uniform(a, b - a)),
    "exponential": ({"mean": 2.5}, lambda mean: stats.expon(scale=mean)),
    "gamma": ({"shape": 0.7, "scale": 3}, lambda a, b: stats.gamma(a, scale=b)),
    "beta": ({"alpha": 2, "beta": 3.5}, stats.beta),
    "lognormal": ({"mu": 0.3, "sigma": 0.6}, lambda mu, s: stats.lognorm(s, scale=np.exp(mu))),
    "weibull": ({"shape": 1.7, "scale": 4}, lambda k, s: stats.weibull_min(k, scale=s)),
    "binomial": ({"n": 20, "p": 0.3}, stats.binom),
    "poisson": ({"mean": 4.2}, stats.poisson),
    "geometric": ({"p": 0.2}, stats.geom),
    "negative_binomial": ({"r": 3, "p": 0.4}, lambda r, p: stats.nbinom(r, p, loc=r)),
    "hypergeometric": ({"population": 52, "marked": 13, "draws": 9}, stats.hypergeom),
}


def a_law(rng):
    name = pick(rng, *LAWS)
    return {"distribution": name, "parameters": LAWS[name][0]}


def law_of(distribution, parameters):
    return LAWS[distribution][1](*parameters.values())


def a_question(rng, large):
    given = a_law(rng)
    x, upper = law_of(**given).ppf(np.sort(rng.random(2)))
    return given | {"x": x, "upper": upper, "probability": rng.random()}


@oracle(a_question, cases=60, floor=1e-13)
def distribution_function(distribution, parameters, x, upper, probability):
    law = law_of(distribution, parameters)
    mass = law.pmf(x) if hasattr(law.dist, "pmf") else 0
    return {
        "density": mass or law.pdf(x),
        "at_most": law.cdf(x),
        "above": law.sf(x),
        "between": law.cdf(upper) - law.cdf(x) + mass,
        "quantile": law.ppf(probability),
        "mean": law.mean(),
        "variance": law.var(),
    }


def alike_in_law(found, expected, _):
    for name, values in expected.items():
        assert stats.ks_2samp(found[name], values, method="asymp").pvalue > 1e-4


@oracle(
    lambda rng, large: a_law(rng) | {"size": 10000 if large else 1000}, check=alike_in_law, cases=40
)
def sample_distribution(distribution, parameters, size):
    return {"values": law_of(distribution, parameters).rvs(size, random_state=0)}


def has_its_innovations(found, expected, given):
    noise = signals.lfilter([1, *-np.array(given["coefficients"])], 1, found["series"])
    assert stats.kstest(noise, "norm").pvalue > 1e-4
    assert abs(np.corrcoef(noise[1:], noise[:-1])[0, 1]) < 0.1


def a_process(rng, large):
    return {"coefficients": rng.uniform(0.2, 0.45, 2), "size": 50000 if large else 2000}


@oracle(a_process, check=has_its_innovations, cases=2)
def simulate_autoregression(coefficients, size):
    noise = np.random.default_rng(0).normal(size=size)
    return {"series": signals.lfilter([1], [1, *-np.array(coefficients)], noise)}


def data(rng, large):
    return rng.gamma(3, size=50000 if large else rng.integers(5, 30))


@oracle(lambda rng, large: {"values": data(rng, large)})
def describe_sample(values):
    found = stats.describe(values := np.array(values))
    return {
        "mean": found.mean,
        "variance": found.variance,
        "median": np.median(values),
        "quartiles": np.quantile(values, [0.25, 0.75]),
        "skewness": found.skewness,
        "excess_kurtosis": found.kurtosis,
    }


def two_samples(rng, large):
    first = data(rng, large)
    return {"sample": {"values": first}, "second_sample": {"values": rng.gamma(4, size=len(first))}}


@oracle(lambda rng, big: two_samples(rng, big) | {"test": pick(rng, "t", "pooled_t", "paired_t")})
def test_mean(sample, second_sample, test):
    both = sample["values"], second_sample["values"]
    if test == "paired_t":
        found = stats.ttest_rel(*both)
    else:
        found = stats.ttest_ind(*both, equal_var=test == "pooled_t")
    interval = np.array(found.confidence_interval())
    return {"statistic": found.statistic, "p_value": found.pvalue, "interval": interval}


@oracle(lambda rng, large: two_samples(rng, large) | {"alternative": "greater"})
def test_variance(sample, second_sample, alternative):
    a, b = np.array(sample["values"]), np.array(second_sample["values"])
    law, ratio = stats.f(len(a) - 1, len(b) - 1), a.var(ddof=1) / b.var(ddof=1)
    return {"p_value": law.sf(ratio), "interval": ratio / law.ppf([0.975, 0.025])}


@oracle(lambda rng, _: {"successes": rng.integers(20, 70), "trials": 90})
def test_proportion(successes, trials):
    return {
        "p_value": stats.chisquare([successes, trials - successes]).pvalue,
        "wilson_interval": np.array(
            stats.binomtest(successes, trials).proportion_ci(0.95, "wilson")
        ),
    }


@oracle(lambda rng, _: {"observed": rng.integers(5, 50, (rng.integers(1, 4), 4))})
def chi_squared_test(observed):
    if len(observed) == 1:
        found = stats.chisquare(observed[0])
    else:
        found = stats.chi2_contingency(observed, correction=False)
    return {"statistic": found.statistic, "p_value": found.pvalue}


@oracle(lambda rng, large: {"groups": [data(rng, large) for _ in range(3)]})
def one_way_anova(groups):
    found = stats.f_oneway(*groups)
    return {"statistic": found.statistic, "p_value": found.pvalue}


def a_spectrum(rng, large):
    x = np.linspace(0, 10, 10001 if large else 101) + rng.uniform(0, 1e-4)
    y = 1 + 5 * np.exp(-((x - 4) ** 2)) + 3 * np.exp(-2 * (x - 7) ** 2)
    return {"x": x, "y": y + rng.normal(0, 0.02, len(x))}


def a_spectrum_with(**others):
    return lambda rng, large: a_spectrum(rng, large) | others


def with_errors(rng, large):
    curve = a_spectrum(rng, large)
    return curve | {"sigma": rng.uniform(0.1, 1, len(curve["x"])), "degree": rng.integers(1, 5)}


@oracle(with_errors)
def fit_polynomial(x, y, sigma, degree):
    found, covariance = np.polyfit(x, y, degree, w=1 / np.array(sigma), cov="unscaled")
    return {"coefficients": found[::-1], "standard_errors": np.sqrt(np.diag(covariance))[::-1]}


def predictors_and_response(rng, large):
    y = data(rng, large)
    return {"predictors": rng.normal(size=(2, len(y))), "y": y}


@oracle(predictors_and_response)
def weighted_least_squares(predictors, y):
    design = np.column_stack([np.ones(len(y)), *predictors])
    found, (squares,), *_ = np.linalg.lstsq(design, y)
    variances = np.diag(np.linalg.inv(design.T @ design)) * squares / (len(y) - len(found))
    explained = 1 - squares / np.var(y) / len(y)
    return {"coefficients": found, "standard_errors": np.sqrt(variances), "r_squared": explained}


GUESS = {"a": 2, "b": 4, "c": 1, "d": 4.4}


@oracle(a_spectrum_with(model="a + b * exp(-c*(x - d)^2)", guess=GUESS), rel=1e-4)
def fit_curve(model, x, y, guess):
    function = formula(model, "x", *guess)
    found, covariance = optimize.curve_fit(function, x, y, list(guess.values()), ftol=1e-14)
    errors = np.sqrt(np.diag(covariance))
    return {
        "fitted": dict(zip(guess, found, strict=True)),
        "standard_errors": dict(zip(guess, errors, strict=True)),
    }


@oracle(a_spectrum_with(centres=[4.2, 6.9], width=1), rel=1e-6)
def fit_peaks(x, y, centres, width):
    def model(x, baseline, *peaks):
        centre, sd, area = np.reshape(peaks, (3, -1, 1))
        return baseline + (area / sd * np.exp(-(((x - centre) / sd) ** 2) / 2)).sum(0) / root

    root = np.sqrt(2 * np.pi)
    guess = [min(y), *centres, *[width / 2] * len(centres), *np.interp(centres, x, y)]
    found = optimize.curve_fit(model, x, y, guess, ftol=1e-14)[0]
    centre, sd, area = found[1:].reshape(3, -1)
    return {"centres": centre, "widths": sd * np.sqrt(8 * np.log(2)), "areas": area}


@oracle(a_spectrum_with(at=[0.5, 3.33, 9.99], method="cubic_spline"))
def interpolate(x, y, at, method):
    spline = CubicSpline(x, y, bc_type="natural")
    return {"values": spline(at), "slopes": spline(at, 1)}


@oracle(a_spectrum)
def integrate_samples(x, y):
    return {"trapezoid": np.trapezoid(y, x), "simpson": integrate.simpson(y, x=x)}


@oracle(lambda rng, large: {"signal": data(rng, large), "step": 0.1}, cases=20)
def fourier_spectrum(signal, step):
    size = len(signal)
    half = np.fft.rfft(signal) / size
    half[1 : (size + 1) // 2] *= 2
    frequencies = np.fft.rfftfreq(size, step)
    return {"frequencies": frequencies, "amplitudes": np.abs(half)}


@oracle(a_spectrum_with(min_prominence=0.05))
def find_peaks(x, y, min_prominence):
    places, found = signals.find_peaks(y, prominence=min_prominence, width=0)
    centres, widths = np.array(x)[places], found["widths"] * (x[1] - x[0])
    return {"centres": centres, "prominences": found["prominences"], "widths": widths}


@oracle(lambda rng, large: {"y": data(rng, large), "method": pick(rng, "min_max", "z_score")})
def normalize_signal(y, method):
    y = np.array(y)
    return {"y": stats.zscore(y, ddof=1) if method == "z_score" else (y - y.min()) / np.ptp(y)}


@oracle(a_spectrum_with(degree=2, peak_ranges=[[2, 8.5]]))
def subtract_baseline(x, y, degree, peak_ranges):
    x, y = np.array(x), np.array(y)
    kept = np.all([(x < low) | (x > high) for low, high in peak_ranges], axis=0)
    baseline = np.polynomial.Polynomial.fit(x[kept], y[kept], degree)(x)
    return {"y": y - baseline, "baseline": baseline}

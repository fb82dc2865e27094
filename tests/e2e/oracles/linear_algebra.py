import numpy as np
from scipy import linalg

from oracles import array, assert_close, oracle


def square(rng, large):
    size = 200 if large else rng.integers(1, 7)
    real = rng.normal(size=(size, size))
    return real if large or rng.random() < 0.5 else real + 1j * rng.normal(size=(size, size))


def a_matrix(rng, large):
    return {"matrix": square(rng, large)}


def numbers(rows):
    try:
        return np.array(rows, float)
    except TypeError:
        return array(rows)


def a_system(rng, large):
    matrix = square(rng, large)
    return {"matrix": matrix, "right_side": rng.normal(size=len(matrix))}


@oracle(a_system, shared_library=True)
def solve_linear_system(matrix, right_side):
    return {"solution": np.linalg.solve(numbers(matrix), right_side)}


@oracle(a_matrix, shared_library=True)
def invert_matrix(matrix):
    return {"inverse": np.linalg.inv(numbers(matrix))}


def maybe_hermitian(rng, large):
    matrix = square(rng, large)
    return {"matrix": matrix + matrix.conj().T if rng.random() < 0.5 else matrix}


def are_eigenpairs(found, expected, matrix):
    assert_close(found["eigenvalues"], expected["eigenvalues"], floor=1e-9)
    vectors = numbers(found["eigenvectors"]).T
    assert np.allclose(matrix @ vectors, vectors * expected["eigenvalues"])
    assert np.allclose(np.linalg.norm(vectors, axis=0), 1)


@oracle(
    maybe_hermitian,
    check=lambda found, expected, given: are_eigenpairs(found, expected, numbers(given["matrix"])),
    cases=16,
    shared_library=True,
)
def eigen_decompose(matrix):
    matrix = numbers(matrix)
    values, vectors = (np.linalg.eigh if linalg.ishermitian(matrix) else np.linalg.eig)(matrix)
    order = np.argsort(values)
    return {"eigenvalues": values[order], "eigenvectors": vectors.T[order]}


def rebuilds(found, expected, given):
    assert_close(found["values"], expected["values"])
    left, right = numbers(found["left_vectors"]), numbers(found["right_vectors"])
    rebuilt = left.T * found["values"] @ right[: len(left)].conj()
    assert np.allclose(rebuilt, numbers(given["matrix"]))


def oblong(rng, large):
    matrix = square(rng, large)
    return {"matrix": np.concatenate([matrix, matrix[::-1] ** 2], axis=rng.integers(2))}


@oracle(oblong, check=rebuilds, shared_library=True)
def singular_values(matrix):
    left, values, right = np.linalg.svd(numbers(matrix), full_matrices=False)
    return {"values": values, "left_vectors": left.T, "right_vectors": right.conj()}


@oracle(maybe_hermitian, shared_library=True)
def matrix_properties(matrix):
    matrix = numbers(matrix)
    return {
        "rank": np.linalg.matrix_rank(matrix),
        "condition_number": np.linalg.cond(matrix),
        "determinant": np.linalg.det(matrix),
        "trace": matrix.trace(),
        "hermitian": linalg.ishermitian(matrix),
    }


@oracle(lambda rng, large: a_matrix(rng, large) | {"factor": rng.uniform(-3, 3)})
def matrix_exponential(matrix, factor):
    return {"exponential": linalg.expm(factor * numbers(matrix))}


OPERATIONS = {
    "multiply": np.matmul,
    "commutator": lambda a, b: a @ b - b @ a,
    "tensor_product": np.kron,
    "power": np.linalg.matrix_power,
    "pseudoinverse": np.linalg.pinv,
}


def an_operation(rng, large):
    a, name = square(rng, large), "multiply" if large else str(rng.choice(list(OPERATIONS)))
    others = {"power": {"scalar": rng.integers(-3, 7)}, "pseudoinverse": {}}
    return {"operation": name, "a": a} | others.get(name, {"b": rng.normal(size=a.shape)})


@oracle(an_operation, cases=16, floor=1e-12)
def matrix_operation(operation, a, b=None, scalar=None):
    others = [numbers(b)] if b else [] if scalar is None else [scalar]
    return {"result": OPERATIONS[operation](numbers(a), *others)}


@oracle(lambda rng, _: {"a": rng.normal(size=3), "b": rng.normal(size=3)})
def vector_operation(a, b):
    a, b = np.array(a), np.array(b)
    angle = np.degrees(np.arccos(a @ b / np.sqrt((a @ a) * (b @ b))))
    return {
        "dot": a @ b,
        "cross": np.cross(a, b),
        "angle": angle,
        "projection": a @ b / (b @ b) * b,
        "difference": a - b,
        "sum_length": np.linalg.norm(a + b),
    }


def a_lattice(rng, large):
    side = 60 if large else rng.integers(4, 14)
    sites = np.arange(side * side).reshape(side, side)
    rows = np.r_[sites.ravel(), sites[:-1].ravel(), sites[:, :-1].ravel()]
    columns = np.r_[sites.ravel(), sites[1:].ravel(), sites[:, 1:].ravel()]
    values = np.where(rows == columns, rng.uniform(0, 2, len(rows)), -1)
    return {"size": side * side, "rows": rows, "columns": columns, "values": values, "count": 4}


def sparse_matrix(size, rows, columns, values, **_):
    from scipy import sparse

    upper = sparse.csr_array((values, (rows, columns)), (size, size))
    return upper + sparse.triu(upper, 1).T


@oracle(
    a_lattice,
    check=lambda found, expected, given: are_eigenpairs(found, expected, sparse_matrix(**given)),
)
def sparse_lowest_eigenpairs(count, **entries):
    from scipy.sparse.linalg import eigsh

    values, vectors = eigsh(sparse_matrix(**entries), count, which="SA")
    return {"eigenvalues": values, "eigenvectors": vectors.T}


def a_graph(rng, large):
    edges = np.triu(rng.random((300, 300) if large else (9, 9)) < 0.25, 1).astype(float)
    return {"adjacency": edges + edges.T, "normalized": rng.random() < 0.5}


@oracle(a_graph, shared_library=True)
def graph_laplacian_spectrum(adjacency, normalized):
    from scipy.sparse import csgraph

    graph = np.array(adjacency)
    values = np.linalg.eigvalsh(csgraph.laplacian(graph, normed=normalized))
    return {"eigenvalues": values, "components": csgraph.connected_components(graph)[0]}

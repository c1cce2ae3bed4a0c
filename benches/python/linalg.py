"""The inputs of the linear algebra suite, and the peers' sides."""

import expressions

INPUTS = {
    "a": "rng.standard_normal((500, 500)) + 30 * np.eye(500)",
    "b": "rng.standard_normal(500)",
    "many": "rng.standard_normal((500, 500))",
    "a40": "rng.standard_normal((40, 40)) + 9 * np.eye(40)",
    "spd": "(lambda x: x @ x.T + 1000 * np.eye(1000, dtype=np.float32))(u(1000, 1000))",
    "lower": "np.linalg.cholesky(a @ a.T)",
    "sym": "(lambda x: x + x.T)(rng.standard_normal((200, 200)))",
    "tall": "rng.standard_normal((5000, 60))",
    "y": "rng.standard_normal(5000)",
    "m33": "u(20_000, 3, 3) + 10 * np.eye(3, dtype=np.float32)",
    "s33": "m33 + m33.transpose(0, 2, 1).copy()",
    "m66": "rng.standard_normal((5000, 6, 6)) + 8 * np.eye(6)",
    "v66": "rng.standard_normal((5000, 6, 1))",
    "small": "rng.standard_normal((32, 32)) / 8",
    "a100": "u(101, 101) + 20 * np.eye(101, dtype=np.float32)",
    "z": "rng.standard_normal((200, 200)) + 1j * rng.standard_normal((200, 200))",
    "sym50": "sym[:50, :50].copy()",
    "wide": "rng.standard_normal((40, 300))",
    "spd8": "(lambda x: x @ x.mT + 8 * np.eye(8))(rng.standard_normal((2000, 8, 8)))",
    "spd24": "(lambda x: x @ x.mT + 24 * np.eye(24))(rng.standard_normal((200, 24, 24)))",
}

# The keys are those of `src/expressions/linalg.rs`.
WORKLOADS: expressions.Workloads = {
    "solve_500": ("np.linalg.solve(a, b)", "torch.linalg.solve(a, b)"),
    "solve_many": ("np.linalg.solve(a, many)", "torch.linalg.solve(a, many)"),
    "inv_40": ("np.linalg.inv(a40)", "torch.linalg.inv(a40)"),
    "inv_500": ("np.linalg.inv(a)", "torch.linalg.inv(a)"),
    "inv_3x3s": ("np.linalg.inv(m33)", "torch.linalg.inv(m33)"),
    "det_3x3s": ("np.linalg.det(m33)", "torch.linalg.det(m33)"),
    "solve_6x6s": ("np.linalg.solve(m66, v66)", "torch.linalg.solve(m66, v66)"),
    "slogdet_500": ("np.linalg.slogdet(a)[1]", "torch.linalg.slogdet(a)[1]"),
    "cholesky_1000": ("np.linalg.cholesky(spd)", "torch.linalg.cholesky(spd)"),
    "triangular": (
        "scipy.linalg.solve_triangular(lower, many, lower=True, check_finite=False)",
        "torch.linalg.solve_triangular(lower, many, upper=False)",
    ),
    "qr_tall": ("abs(np.linalg.qr(tall)[1])", "torch.linalg.qr(tall)[1].abs()"),
    "lstsq": ("np.linalg.lstsq(tall, y)[0]", "torch.linalg.lstsq(tall, y[:, None])[0]"),
    "eigh_200": ("np.linalg.eigh(sym)[0]", "torch.linalg.eigh(sym)[0]"),
    "svd_200": ("np.linalg.svd(sym)[1]", "torch.linalg.svd(sym)[1]"),
    "svd_tall": ("np.linalg.svd(tall, full_matrices=False)[1]", "torch.linalg.svd(tall, False)[1]"),
    "eigh_3x3s": ("np.linalg.eigh(s33)[0]", "torch.linalg.eigh(s33)[0]"),
    "svd_3x3s": ("np.linalg.svd(m33)[1]", "torch.linalg.svd(m33)[1]"),
    "matrix_exp_32": ("scipy.linalg.expm(small)", "torch.linalg.matrix_exp(small)"),
    "inv_101_f32": ("np.linalg.inv(a100)", "torch.linalg.inv(a100)"),
    "inv_complex": ("np.linalg.inv(z)", "torch.linalg.inv(z)"),
    "qr_500": ("abs(np.linalg.qr(a)[1])", "torch.linalg.qr(a)[1].abs()"),
    "cholesky_8x8s": ("np.linalg.cholesky(spd8)", "torch.linalg.cholesky(spd8)"),
    "cholesky_24x24s": ("np.linalg.cholesky(spd24)", "torch.linalg.cholesky(spd24)"),
    "inv_24x24s": ("np.linalg.inv(spd24)", "torch.linalg.inv(spd24)"),
    "qr_8x8s": ("abs(np.linalg.qr(spd8)[1])", "torch.linalg.qr(spd8)[1].abs()"),
    "eigh_8x8s": ("np.linalg.eigh(spd8)[0]", "torch.linalg.eigh(spd8)[0]"),
    "eigh_50": ("np.linalg.eigh(sym50)[0]", "torch.linalg.eigh(sym50)[0]"),
    "eigvalsh_200": ("np.linalg.eigvalsh(sym)", "torch.linalg.eigvalsh(sym)"),
    "svdvals_200": ("np.linalg.svdvals(sym)", "torch.linalg.svdvals(sym)"),
    "eig_101": ("np.sort(abs(np.linalg.eig(a100)[0]))", "torch.linalg.eig(a100)[0].abs().sort()[0]"),
    "pinv_wide": ("np.linalg.pinv(wide)", "torch.linalg.pinv(wide)"),
    "matrix_power_101": ("np.linalg.matrix_power(a100 / 20, 10)", "torch.linalg.matrix_power(a100 / 20, 10)"),
}

if __name__ == "__main__":
    expressions.serve(INPUTS, WORKLOADS)

"""Exports models from JAX, PyTorch and ONNX into a folder, for `corpus.py`.

    python benchmarks/export_models.py FOLDER [jax] [torch] [onnx]

Each framework needs its package: jax, torch, or for ONNX the bench extra.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def from_jax() -> Iterator[tuple[str, str]]:
    import jax
    import jax.numpy as jnp
    from jax import export, lax

    def block(x, qkv, up, down):
        q, k, v = jnp.split((x @ qkv).reshape(2, 19, 4, 24), 3, axis=-1)
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) + jnp.triu(jnp.full((19, 19), -1e9), 1)
        x += jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), v).reshape(x.shape)
        return x + jax.nn.gelu(jax.nn.standardize(x) @ up) @ down

    def convolutions(x, first, second):
        x = jax.nn.relu(lax.conv(x, first, (2, 2), "SAME"))
        x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID")
        return lax.conv(x, second, (1, 1), "VALID").mean(axis=(2, 3))

    def training_step(w, v, x, y):
        gradients = jax.grad(lambda w, v: ((jnp.tanh(x @ w) @ v - y) ** 2).mean(), (0, 1))(w, v)
        return w - 0.1 * gradients[0], v - 0.1 * gradients[1]

    def lstm(xs, weights):
        def step(state, x):
            i, f, g, o = jnp.split(jnp.concatenate([state[0], x]) @ weights, 4)
            c = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
            return (h := jax.nn.sigmoid(o) * jnp.tanh(c), c), h

        return lax.scan(step, (jnp.zeros(10), jnp.zeros(10)), xs)[1]

    def sampling(logits):
        noisy = logits + jax.random.gumbel(jax.random.key(7), logits.shape)
        return jnp.argsort(noisy)[:, -5:], jnp.cumsum(jax.nn.softmax(noisy), axis=1)

    def any_batch(x, w):
        return jnp.tanh(x @ w).sum(axis=1)

    (batch,) = export.symbolic_shape("batch")
    shapes = {
        block: [(2, 19, 32), (32, 96), (32, 70), (70, 32)],
        convolutions: [(2, 3, 30, 30), (8, 3, 3, 3), (12, 8, 3, 3)],
        training_step: [(20, 33), (33, 5), (17, 20), (17, 5)],
        lstm: [(9, 6), (16, 40)],
        sampling: [(3, 100)],
        any_batch: [(batch, 30), (30, 7)],
    }
    for function, dims in shapes.items():
        arguments = (jax.ShapeDtypeStruct(shape, jnp.float32) for shape in dims)
        yield function.__name__, export.export(jax.jit(function))(*arguments).mlir_module()


def from_torch() -> Iterator[tuple[str, str]]:
    import torch
    from iree.compiler.extras.fx_importer import FxImporter
    from torch import nn

    layer = nn.TransformerEncoderLayer(48, 4, 100, batch_first=True)
    separable = [nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.Conv2d(8, 14, 1), nn.Hardswish()]
    stem = [nn.Conv2d(3, 8, 5, 2), nn.ReLU(), nn.MaxPool2d(2)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(14, 10)]
    decoder = [nn.Upsample(scale_factor=2), nn.Conv2d(6, 4, 3), nn.GroupNorm(2, 4), nn.SiLU()]
    words = [nn.Embedding(50, 24), nn.LayerNorm(24), nn.Linear(24, 50), nn.LogSoftmax(-1)]
    models = {
        "encoder": (nn.TransformerEncoder(layer, 2), torch.ones(2, 11, 48), None),
        "classifier": (nn.Sequential(*stem, *separable, *head), torch.ones(1, 3, 45, 45), None),
        "decoder": (nn.Sequential(*decoder), torch.ones(1, 6, 9, 9), None),
        "any_length": (
            nn.Sequential(*words),
            torch.ones(2, 7).long(),
            ({1: torch.export.Dim("n")},),
        ),
    }
    # IREE has no lowering for this op.
    decompositions = torch._decomp.get_decompositions([torch.ops.aten.squeeze.dims])
    for name, (model, example, dynamic) in models.items():
        program = torch.export.export(model.eval(), (example,), dynamic_shapes=dynamic)
        importer = FxImporter()
        importer.import_frozen_program(program.run_decompositions(decompositions))
        yield name, str(importer.module_op)


def from_onnx() -> Iterator[tuple[str, str]]:
    from huggingface_hub import hf_hub_download

    importer = Path(sys.executable).with_name("iree-import-onnx")
    model = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    yield "minilm", subprocess.check_output([importer, model, "--opset-version=17"], text=True)


def main() -> None:
    frameworks = {"jax": from_jax, "torch": from_torch, "onnx": from_onnx}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("frameworks", nargs="*", help=f"any of: {', '.join(frameworks)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.frameworks) - set(frameworks):
        parser.error(f"there is no framework {unknown.pop()!r}")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for framework in arguments.frameworks or frameworks:
        for name, text in frameworks[framework]():
            (arguments.folder / f"{framework}-{name}.mlir").write_text(text)


if __name__ == "__main__":
    main()

"""Runs a StableHLO function in jaxlib: by its interpreter, or by XLA's compiler for the CPU."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from passblame.model.frontends import STABLEHLO
from passblame.semantics.values.data import Array
from passblame.semantics.values.frontends.delegating import load


def _module(name: str) -> Any:
    return load(STABLEHLO, name)


@cache
def _context() -> Any:
    ir = _module("jaxlib.mlir.ir")
    registry, context = ir.DialectRegistry(), ir.Context()
    _module("jaxlib.mlir._mlir_libs._jax_mlir_ext").register_dialects(registry)
    context.append_dialect_registry(registry)
    context.enable_multithreading(False)
    _module("jaxlib.mlir.dialects.stablehlo").register_dialect(context)
    return context


@lru_cache(512)
def _parsed(text: str) -> Any:
    return _module("jaxlib.mlir.ir").Module.parse(text, _context())


def interpret(text: str, arrays: Sequence[Array]) -> list[Array]:
    """It follows the specification to the letter, and ends the process at what it does not know."""
    ir = _module("jaxlib.mlir.ir")
    with _context(), ir.Location.unknown():
        given = [
            ir.DenseElementsAttr.get(np.array(one, order="C"), signless=one.dtype.kind != "u")
            for one in arrays
        ]
        results = _module("jaxlib.mlir.dialects.stablehlo").eval_module(_parsed(text), given)
        return [np.array(result) for result in results]


@cache
def _client() -> Any:
    jax = _module("jax")
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    return jax.devices("cpu")[0].client


@lru_cache(512)
def _compiled(text: str, dynamic: bool) -> Any:
    client, code = _client(), text.encode()
    if dynamic:
        code = _module("jaxlib._jax").mlir.refine_polymorphic_shapes(code)
    return client.compile_and_load(code, client.devices()[:1])


def compile_and_run(text: str, arrays: Sequence[Array], dynamic: bool) -> list[Array]:
    executable, put = _compiled(text, dynamic), _module("jax").device_put
    return [np.asarray(result) for result in executable.execute([put(one) for one in arrays])]

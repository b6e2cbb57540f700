"""Chooses the functions to call and their inputs, where the request leaves them out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from passblame.compiler.job import Job
from passblame.errors import RequestError
from passblame.model.data import Datum, parse_values
from passblame.model.scenario import Call, Parameter

# A prime first, which leaves ragged tiles. The others suit reshapes, slices and broadcasts.
DYNAMIC_SIZES = (13, 24, 128, 1, 1024)
_MAX_NAMED = 12
_ONE_CALL = (
    "{} is called once, on a freshly loaded module, so no earlier call has left state behind."
)

Functions = Mapping[str, Sequence[Parameter]]


@dataclass(frozen=True)
class Plan:
    calls: tuple[Call, ...]
    invented: frozenset[str] = frozenset()
    """The functions whose inputs are ours, not the reporter's."""
    assumptions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        """Whether the module has no public function at all."""
        return not self.calls and not self.notes


def plans(job: Job, functions: Functions) -> Iterator[Plan]:
    """The ways to call the module, best first. They differ in the size of dynamic dims."""
    names, stated = _chosen(job, functions)
    given = parse_values(job.inputs, job.tools.folder)
    takers = [name for name in names if _fit(given, functions[name])] or names if given else []
    defaulted = [name for name in names if name not in takers and _inputs(functions[name])]
    impossible = [name for name in defaulted if _default(functions[name], 1) is None]
    notes = tuple(
        f"@{name} was not checked: passblame cannot make up its inputs. Give them with --input."
        for name in impossible
    )
    invented = [name for name in defaulted if name not in impossible]
    for size in DYNAMIC_SIZES:
        inputs = {name: _default(functions[name], size) or () for name in invented}
        calls = tuple(
            Call(name, job.inputs if name in takers else inputs.get(name, ()))
            for name in names
            if name not in impossible
        )
        dynamic = any(None in p.dims for name in invented for p in functions[name])
        sized = dynamic or any(p.text == "index" for name in invented for p in functions[name])
        said = _said(inputs, size if dynamic else None)
        if calls:
            said += (_ONE_CALL.format("Each function" if calls[1:] else f"@{calls[0].function}"),)
        yield Plan(calls, frozenset(invented), (*stated, *said), notes)
        if not sized:
            return


def _chosen(job: Job, functions: Functions) -> tuple[list[str], tuple[str, ...]]:
    if job.function is not None:
        if job.function in functions:
            return [job.function], ()
        raise RequestError(
            f"The module has no public function @{job.function}. "
            f"It has {_listed(list(functions))}.",
            field="function",
        )
    # Torch exports each function twice, and the plain one calls its asynchronous twin.
    names = [n for n in functions if not (n.endswith("$async") and n[:-6] in functions)]
    if len(names) == 1:
        return names, (f"No function was named: @{names[0]} is the only entry point.",)
    every = "both" if len(names) == 2 else f"all {len(names)}"
    said = f"No function was named, so {every} were checked: {_listed(names)}."
    return names, (said,) if names else ()


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(f"@{name}" for name in names[:_MAX_NAMED]) + more or "none"


def _inputs(parameters: Sequence[Parameter]) -> list[Parameter]:
    return [parameter for parameter in parameters if "hal.fence" not in parameter.text]


def _fit(values: Sequence[Datum], parameters: Sequence[Parameter]) -> bool:
    wanted = _inputs(parameters)
    return len(values) == len(wanted) and all(
        len(value.shape or ()) == len(parameter.dims)
        and all(dim in (None, n) for dim, n in zip(parameter.dims, value.shape or (), strict=True))
        for value, parameter in zip(values, wanted, strict=True)
    )


def _default(parameters: Sequence[Parameter], size: int) -> tuple[str, ...] | None:
    """Ones, which suit most programs. They are varied once the shapes are settled."""
    values = []
    for parameter in _inputs(parameters):
        if parameter.kind == "scalar":
            values.append(str(size) if parameter.text == "index" else "1")
        elif parameter.kind == "tensor" and parameter.element != "index":
            dims = [str(size if dim is None else dim) for dim in parameter.dims]
            values.append(f"{'&' * parameter.storage}{'x'.join([*dims, parameter.element])}=1")
        else:
            return None
    return tuple(values)


def _said(inputs: Mapping[str, Sequence[str]], size: int | None) -> tuple[str, ...]:
    if not inputs:
        return ()
    sizes = f", with {size} for each dynamic dim" if size else ""
    if len(inputs) > 1:
        return (
            f"No inputs were given for {_listed(list(inputs))}, so they got made-up ones{sizes}.",
        )
    ((name, values),) = inputs.items()
    types = [
        value.removesuffix("=1") if "=" in value else f"the scalar {value}" for value in values
    ]
    shown = ", ".join(types[:_MAX_NAMED]) + (", ..." if len(values) > _MAX_NAMED else "")
    return (f"No inputs were given, so @{name} got made-up ones: {shown}{sizes}.",)

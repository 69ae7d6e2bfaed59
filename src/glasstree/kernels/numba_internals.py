"""Speed that only Numba's private names give. `jit` imports it only for versions tried."""

import gc
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def add_ir_module(self, module: Any) -> None:
        """The wrapper that unpacks Python's arguments is often longer than its kernel, and
        optimising it gains nothing.
        """
        for function in module.functions:
            if function.name.startswith("_ZN7cpython"):
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)


class _KernelCompiler(Compiler):  # type: ignore[misc]
    """Pauses the garbage collector: compiling makes millions of objects, and few are garbage."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class _UnfinishedLibrary(_Library):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _HelperCompiler(Compiler):  # type: ignore[misc]
    """Makes no machine code for a helper. Each kernel that calls it compiles it again anyway."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        context = self.state.targetctx
        self.state.library = _UnfinishedLibrary(context.codegen(), function.__name__)
        # Numba files the helper under its entry point, for which any new built-in will do.
        context.get_executable = lambda *_: [].copy
        return super().compile_extra(function)


# No reference counts, and no wrapper for C callers: they only cost time. Without the first a
# kernel cannot allocate, so callers pass in its scratch space.
_KERNEL_OPTIONS = {"no_cfunc_wrapper": True, "_nrt": False, "pipeline_class": _KernelCompiler}
HELPER_OPTIONS = _KERNEL_OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _HelperCompiler}


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads a kernel without importing the compiler, which would take a third of a second."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        context = copy(target_context)
        context.refresh = partial(rtsys.initialize, target_context)
        return super().load_overload(sig, context)


def cached_kernel(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher = numba.njit(**options, **_KERNEL_OPTIONS)(function)
    dispatcher._cache = _QuickCache(function)
    return dispatcher


def for_any_layout(dispatcher: Any) -> Callable[..., Any]:
    matrix = numba.types.Array(numba.float64, 2, "A", readonly=True, aligned=False)
    entries: dict[Any, Any] = {}

    def call(first: Any, *others: Any) -> Any:
        if (key := others[-1].dtype) not in entries:
            entries[key] = dispatcher.compile((matrix, *map(numba.typeof, others)))
        return entries[key](first, *others)

    return call

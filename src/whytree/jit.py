"""The one place that decides how kernels run: as plain Python, or compiled by Numba.

Importing Numba takes longer than fitting a small table, and compiling takes far longer. So kernels
are plain functions, and run as such until the process has enough work to repay the wait.

Kernels allocate nothing and return only numbers: they write into their caller's arrays. That lets
them be compiled without reference counting, which would otherwise dominate the small calls.
"""

import contextlib
import functools
import hashlib
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")

SECONDS_PER_STEP = 2e-6
# How long plain Python may run, in all, before loading or making compiled code is the better deal.
PATIENCE_WHEN_CACHED = 0.4
PATIENCE_WHEN_NOT_CACHED = 10.0

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_unregistered: list[tuple[Callable[..., Any], bool]] = []
_compiled: dict[tuple[Any, ...], Callable[..., Any]] = {}
_lock = threading.Lock()
_plain_seconds = 0.0


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that compiled code may call."""
    _unregistered.append((function, False))
    return function


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a kernel that is called so often that the call itself would cost too much."""
    _unregistered.append((function, True))
    return function


def run(function: Callable[P, R], steps: float) -> Callable[P, R]:
    """The form of a kernel to call for a task of about this many inner-loop steps."""

    def call(*args: Any) -> Any:
        # Numba compiles a kernel apart for each optional argument that is None.
        key = (function, *[arg is None for arg in args])
        mode = os.environ.get("WHYTREE_COMPILE", "auto")
        if mode == "never" or (
            mode != "always" and key not in _compiled and _is_quicker_plain(function, steps)
        ):
            return _run_plain(function, args)
        return (_compiled.get(key) or _compile(key, args))(*args)

    return call  # type: ignore[return-value]


def _is_quicker_plain(function: Callable[..., Any], steps: float) -> bool:
    seconds = _plain_seconds + steps * SECONDS_PER_STEP
    if seconds > PATIENCE_WHEN_CACHED and _is_cached(function):
        return False
    return seconds <= PATIENCE_WHEN_NOT_CACHED and not (_compiled and _is_cached(function))


def _run_plain(function: Callable[..., R], args: tuple[Any, ...]) -> R:
    global _plain_seconds
    start = time.thread_time()
    with np.errstate(all="ignore"):
        result = function(*args)
    _plain_seconds += time.thread_time() - start
    return result


@functools.cache
def cache_folder() -> Path:
    """A folder named by the kernels' source.

    Numba's own check watches only the file of the outermost function, and would run stale code
    after an upgrade that changed a function it calls.
    """
    from platformdirs import user_cache_path

    digest = hashlib.sha256(f"{sys.version} {np.__version__} {__file__}".encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source = path.read_bytes()
        if b"whytree.jit" in source or path.name in ("arrays.py", "jit.py"):
            digest.update(source)
    root = os.environ.get("WHYTREE_CACHE_DIR") or user_cache_path("whytree")
    return Path(root) / digest.hexdigest()[:16]


def _is_cached(function: Callable[..., Any]) -> bool:
    return os.path.exists(cache_folder() / f"{function.__name__}.done")


def _compile(key: tuple[Any, ...], args: tuple[Any, ...]) -> Callable[..., Any]:
    with _lock, contextlib.ExitStack() as held:
        if key in _compiled:
            return _compiled[key]
        import numba
        from filelock import FileLock

        function = key[0]
        _register_kernels()
        if not _is_cached(function) and sys.stderr is not None and sys.stderr.isatty():
            print(f"whytree: compiling {function.__name__}, once only...", file=sys.stderr)
        folder = cache_folder()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Numba's cache has no lock, and two processes filling it together can corrupt it.
            held.enter_context(FileLock(folder / "lock"))
            writable = os.access(folder, os.W_OK)
        except OSError:
            writable = False
        users_folder = numba.config.CACHE_DIR  # type: ignore[attr-defined]
        numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
        try:
            dispatcher = numba.njit(function, nogil=True, cache=writable, **_OPTIONS)
        finally:
            numba.config.CACHE_DIR = users_folder  # type: ignore[attr-defined]
        typeof: Any = numba.typeof
        dispatcher.compile(tuple(typeof(arg) for arg in args))
        dispatcher.disable_compile()
        if writable:
            (folder / f"{function.__name__}.done").touch()
        _compiled[key] = dispatcher
        return _compiled[key]


def _register_kernels() -> None:
    from numba import extending

    register: Any = extending.register_jitable
    while _unregistered:
        function, inlined = _unregistered.pop()
        register(forceinline=inlined, **_OPTIONS)(function)


def _forget_lock() -> None:
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_lock)

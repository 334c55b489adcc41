"""Where units of work run: in this process, in one process a core, or on a dask cluster. The results are the same."""

import os
import pickle
import signal
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from facerec.cores import one_blas_thread, worker_count
from facerec.errors import FacerecWarning, InputError
from facerec.study.versions import source_digest

Result = TypeVar("Result")

_QUEUED_EACH = 4  # units that wait for each worker; it bounds the memory that they hold
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
_ONE_AT_A_TIME = threading.Lock()  # warning filters and BLAS limits belong to the whole process
_loaded: dict[str, Any] = {}


class Workers:
    """Runs units one after another in this process. Its subclasses spread them."""

    def map(self, work: Callable[..., Result], units: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Result, list[str]]]:
        """``work(*unit)`` for each unit in order, with the warnings that it gave. Units are drawn as needed."""
        return (recorded(work, *unit) for unit in units)

    def share(self, value: Any, scratch: Path) -> Any:
        """A stand-in for a large value that many units take, so that each worker receives it once."""
        return value


class _Pool(Workers):
    def __init__(self, submit: Callable[..., Any], size: Callable[[], int]) -> None:
        self._submit, self._size = submit, size

    def map(self, work: Callable[..., Result], units: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Result, list[str]]]:
        waiting: deque[Any] = deque()
        for unit in units:
            waiting.append(self._send(work, unit))
            while len(waiting) > _QUEUED_EACH * self._size():
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    def share(self, value: Any, scratch: Path) -> Any:
        path = scratch.absolute() / f"shared-{uuid.uuid4().hex}"
        with path.open("wb") as file:
            cloudpickle.dump(value, file)
        return _Shared(path.name, path)

    def _send(self, work: Callable[..., Any], unit: tuple[Any, ...]) -> Any:
        return self._submit(_run_in_worker, source_digest(), work, *unit)


class _Cluster(_Pool):
    def share(self, value: Any, scratch: Path) -> Any:
        # A task, unlike scattered data, is computed again when the worker that held it dies.
        return self._submit(_Shared, uuid.uuid4().hex, cloudpickle.dumps(value))

    def _send(self, work: Callable[..., Any], unit: tuple[Any, ...]) -> Any:
        from distributed import Future

        # Sealed, because dask would pickle a plug-in by its name, which the scheduler and workers cannot import.
        sealed = (item if isinstance(item, Future) else _Sealed(cloudpickle.dumps(item)) for item in unit)
        return super()._send(work, tuple(sealed))


@dataclass(frozen=True)
class _Sealed:
    pickled: bytes

    def load(self) -> Any:
        return pickle.loads(self.pickled)


@dataclass(frozen=True)
class _Shared:
    name: str
    pickled: Path | bytes

    def load(self) -> Any:
        if self.name not in _loaded:
            _loaded.clear()
            _loaded[self.name] = pickle.loads(
                self.pickled.read_bytes() if isinstance(self.pickled, Path) else self.pickled
            )
        return _loaded[self.name]


@contextmanager
def start_workers(jobs: int | None = None, scheduler: str | None = None, preload: str = "") -> Iterator[Workers]:
    """Workers for the length of a block. New processes import the module ``preload`` while the caller gets ready."""
    count = worker_count(jobs)
    with ExitStack() as stack:
        if scheduler is not None:
            yield _connect(scheduler, stack)
        elif count == 1:
            import cv2

            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
            yield Workers()
        else:
            from loky import ProcessPoolExecutor

            pool = ProcessPoolExecutor(count, initializer=_start, initargs=(os.getpid(), preload), env=_ONE_THREAD)
            stack.callback(pool.shutdown, kill_workers=True)
            pool.submit(int)  # processes start at the first task
            yield _Pool(pool.submit, lambda: count)


def recorded(work: Callable[..., Result], *arguments: Any) -> tuple[Result, list[str]]:
    """Do some work on one BLAS thread, and return its result with the `FacerecWarning`s that it gave."""
    with one_blas_thread(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FacerecWarning)
        result = work(*arguments)
    for other in caught:
        if not issubclass(other.category, FacerecWarning):
            warnings.warn_explicit(other.message, other.category, other.filename, other.lineno)
    return result, list(dict.fromkeys(str(w.message) for w in caught if issubclass(w.category, FacerecWarning)))


def _connect(address: str, stack: ExitStack) -> Workers:
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs dask.distributed. Install facerec with its `cluster` extra.") from None
    stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"}))
    try:
        client = stack.enter_context(Client(address, timeout=10, set_as_default=False))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a dask scheduler at {address}: {error}") from None
    return _Cluster(lambda *task: client.submit(*task, pure=False), lambda: max(1, sum(client.nthreads().values())))


def _run_in_worker(source: str, work: Callable[..., Result], *unit: Any) -> tuple[Result, list[str]]:
    if source != source_digest():
        raise InputError("A worker has another version of facerec than this process. Install the same on all.")
    with _ONE_AT_A_TIME:
        return recorded(work, *(item.load() if isinstance(item, _Shared | _Sealed) else item for item in unit))


def _start(parent: int, preload: str) -> None:
    """Ctrl-C is the parent's to handle, and a worker does not outlive a parent that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    source_digest()
    if preload:
        import_module(preload)


def _exit_with(parent: int) -> None:
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)

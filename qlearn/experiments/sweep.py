"""Many runs in parallel, kept in a journal so that an interrupted sweep resumes."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path

import joblib

from qlearn_bridge import InputError
from qlearn_bridge.engine import Progress

from ..extras import needs
from ..files import PathLike, check_writable
from ..version import __version__
from ..warning import warn
from ..worlds.making import EnvLike
from .judge import Judge
from .runs import RunCost, RunSpec, run_all

_JOURNAL = "runs.jsonl"


@contextmanager
def keeping_result() -> Iterator[None]:
    """Around writes after long work: if one fails, the result is still returned."""
    try:
        yield
    except (InputError, OSError) as error:
        warn(f"the result stands, but was not saved: {error}")


@dataclass(frozen=True)
class Runner:
    """``jobs`` local processes (-1 for all cores), or the Dask cluster at ``scheduler``."""

    jobs: int = -1
    scheduler: str | None = None
    folder: PathLike | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise InputError("jobs must be a number of processes, or -1 for all cores")
        try:
            if self.folder is not None:
                Path(self.folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {self.folder}: {error.strerror}") from error

    def check_outputs(self, *names: str) -> None:
        """Fail now if the journal, or files of these names, could not be written."""
        for name in () if self.folder is None else (_JOURNAL, *names):
            check_writable(Path(self.folder or "") / name)

    def run(
        self, stage: str, env: EnvLike, judge: Judge, specs: Sequence[RunSpec]
    ) -> list[RunCost]:
        """Each run's cost. It depends on its spec alone, not on who ran it."""
        world = joblib.hash((__version__, judge.fingerprint()))
        journal = None if self.folder is None else Path(self.folder) / _JOURNAL
        done = _read(journal, world)
        pending = [spec for spec in dict.fromkeys(specs) if spec not in done]
        size = max(1, min(20, len(pending) // 100))
        batches = [pending[i : i + size] for i in range(0, len(pending), size)]
        if batches:
            with self._backend():
                parallel = joblib.Parallel(self.jobs, return_as="generator_unordered", batch_size=1)
                tasks = (joblib.delayed(run_all)(env, judge, batch) for batch in batches)
                for count, results in enumerate(parallel(tasks), 1):
                    done.update(results)
                    _append(journal, world, results)
                    if self.progress:
                        self.progress(stage, count / len(batches))
        return [done[spec] for spec in specs]

    @contextmanager
    def _backend(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self.scheduler is not None:
                with needs("dask", "running on a cluster"):
                    from distributed import Client
                try:
                    stack.enter_context(Client(self.scheduler, timeout=10))
                except (OSError, ValueError) as error:
                    raise InputError(f"no Dask scheduler at {self.scheduler}: {error}") from None
                stack.enter_context(joblib.parallel_config(backend="dask"))
            yield


def _read(journal: Path | None, world: str) -> dict[RunSpec, RunCost]:
    done = {}
    for line in journal.read_bytes().splitlines() if journal and journal.exists() else []:
        with suppress(ValueError, TypeError):  # a line that an interruption cut short is run again
            judged, spec, cost = json.loads(line)
            if judged == world:
                done[RunSpec(*spec)] = RunCost(*cost)
    return done


def _append(journal: Path | None, world: str, results: list[tuple[RunSpec, RunCost]]) -> None:
    if journal:
        with keeping_result(), journal.open("a") as file:
            file.writelines("\n" + json.dumps([world, astuple(t), astuple(o)]) for t, o in results)

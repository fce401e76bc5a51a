"""Running code in this process: the reference's, or a student's own for `debug`.

The other backend is the sandbox, in remote.py.
"""

from collections.abc import Callable, Sequence

from ..submission import Submission
from ..worker.host import describe, numeric_variables
from ..worker.loader import Package
from ..worker.protocol import TRUE_VALUE, Replay, Request
from ..worker.replay import Replayer
from ..worker.runner import Runner
from .explain import explain


class InProcess:
    """A backend with no confinement at all."""

    watcher: Callable[[str, dict[str, object]], None]

    def __init__(self, package: Package) -> None:
        self.submission = Submission(package.sources)
        self.runner = Runner(package)
        self._replayer = Replayer(self.runner)

    @classmethod
    def watched(
        cls, sources: dict[str, str], packages: Sequence[str], libraries: Sequence[str] = ()
    ) -> "InProcess":
        """Its `watcher` is told the variables of each statement that asks for a true value."""

        def tell(name: str, variables: dict[str, object]) -> None:
            edge = backend.runner.edge
            backend.watcher(name, edge.outward(numeric_variables(variables, edge)))

        backend = cls(Package(sources, packages, fallbacks={TRUE_VALUE: tell}, libraries=libraries))
        return backend

    def __call__(
        self, activity: str, file: str, requests: Sequence[Request | Replay]
    ) -> list[object]:
        try:
            return self._replayer.perform(requests)
        except (Exception, SystemExit) as error:
            errors = (error, *self.runner.package.skipped)
            first, *skipped = (describe(each, self.submission.sources) for each in errors)
            raise explain(first, skipped, self.submission) from None

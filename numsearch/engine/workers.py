"""Jobs that run beside the coordinator and report in whatever order they finish."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Workers(Generic[T]):
    """Daemon threads, because an executor would hold Ctrl-C until every request to a model came back."""

    def __init__(self) -> None:
        self._finished: deque[tuple[T, Any, BaseException | None]] = deque()
        self._news = threading.Condition()
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def submit(self, tag: T, job: Callable[..., Any], *args: Any) -> None:
        def work() -> None:
            result, error = None, None
            try:
                result = job(*args)
            except BaseException as raised:
                error = raised
            with self._news:
                self._finished.append((tag, result, error))
                self._news.notify()

        self._count += 1
        threading.Thread(target=work, daemon=True).start()

    def wait(self, seconds: float | None) -> bool:
        """Whether a job finishes within this time."""
        with self._news:
            return bool(self._news.wait_for(lambda: self._finished, seconds))

    def next(self) -> tuple[T, Any]:
        """The tag and result of the next job to finish. Raises what the job raised."""
        self.wait(None)
        tag, result, error = self._finished.popleft()
        self._count -= 1
        if error is not None:
            raise error
        return tag, result

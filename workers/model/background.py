"""Work that may block for long. An executor will not do, since Python waits for its threads at exit."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread


def in_background[T](work: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as problem:  # it is raised again where the result is taken
            future.set_exception(problem)

    Thread(target=run, daemon=True).start()
    return future

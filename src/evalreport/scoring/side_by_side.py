"""Running a batch on each core of a CPU.

torch would share each operation among the cores, and they would wait for each other after every one. A text's
operations are many and small, so the cores get more done apart, and far more on a machine that has other work.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import torch

from evalreport.core.parallel import cores
from evalreport.scoring.network import Network
from evalreport.scoring.tensors import Inputs

_BATCHES_AHEAD = 8  # for each core, so that none runs dry behind a long batch


def outputs_side_by_side(
    network: Network, batches: Iterable[tuple[list[int], Inputs]]
) -> Iterator[tuple[list[int], torch.Tensor]]:
    """Each batch's rows and outputs, in order. The model must bear being called by several threads at once."""
    usual_threads = torch.get_num_threads()
    threads = min(usual_threads, cores())
    pool = ThreadPoolExecutor(threads, initializer=_prepare_thread)
    running: deque[tuple[list[int], Future[torch.Tensor]]] = deque()
    try:
        for rows, inputs in batches:
            running.append((rows, pool.submit(network, inputs)))
            if len(running) > _BATCHES_AHEAD * threads:
                oldest_rows, outputs = running.popleft()
                yield oldest_rows, outputs.result()
        for rows, outputs in running:
            yield rows, outputs.result()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(usual_threads)  # threads that start later would take the workers' setting


def _prepare_thread() -> None:
    torch.get_num_threads()  # torch gives a new thread its default at first use, which would undo the next line
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)

"""Tests a kernel against NumPy. Run it with `pytest`, or with `pytest --lanecl` for the checks."""

from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
import pytest

SOURCE = Path(__file__).with_name("sums.cl")


@pytest.fixture(scope="module")
def queue() -> cl.CommandQueue:
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


@pytest.fixture(scope="module")
def kernel(queue: cl.CommandQueue) -> cl.Kernel:
    # The first line makes errors and findings name the file.
    source = f'#line 1 "{SOURCE}"\n{SOURCE.read_text()}'
    return cl.Kernel(cl.Program(queue.context, source).build(), "group_sums")


@pytest.mark.parametrize("group", [1, 64, 256])
@pytest.mark.parametrize("count", [1, 256, 1000])
def test_group_sums(queue: cl.CommandQueue, kernel: cl.Kernel, count: int, group: int) -> None:
    values = np.random.default_rng(count).integers(-1000, 1000, count, dtype=np.int32)
    expected = np.add.reduceat(values, range(0, count, group))
    sums = np.empty(len(expected), np.int32)

    flags = cl.mem_flags
    source = cl.Buffer(queue.context, flags.READ_ONLY | flags.COPY_HOST_PTR, hostbuf=values)
    target = cl.Buffer(queue.context, flags.WRITE_ONLY, sums.nbytes)
    tile = cl.LocalMemory(group * values.itemsize)
    arguments: list[Any] = [source, np.uint32(count), tile, target]
    kernel(queue, (len(sums) * group,), (group,), *arguments)
    cl.enqueue_copy(queue, sums, target)

    np.testing.assert_array_equal(sums, expected)

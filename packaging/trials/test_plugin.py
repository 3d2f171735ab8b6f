"""The plug-in for pytest, as an installed wheel has it. `cargo xtask packages` runs this, with PyOpenCL and xdist."""

import pytest

pytest_plugins = ["pytester"]

HEAD = """
import numpy as np, pyopencl as cl, pytest

@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))

def launch(queue, body, words=4, waits=True):
    source = f"kernel void k(global int *x) {{ int i = get_global_id(0); {body}; }}"
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(words, "i"))
    event = cl.Program(queue.context, source).build().k(queue, (words,), None, buffer)
    if waits:
        event.wait()
"""
OVERRUN = "launch(queue, 'x[i + 1] = 1')"


@pytest.fixture
def run(pytester):
    def run(tests, *arguments):
        pytester.makepyfile(test_it=HEAD + tests)
        return pytester.runpytest_subprocess("-rA", *arguments)

    return run


@pytest.mark.parametrize("workers", [[], ["-n", "2"]])
def test_a_finding_fails_the_test_that_caused_it(run, workers):
    tests = f"""
def test_first(queue): {OVERRUN}
def test_sound(queue): launch(queue, 'x[i] = 1')
def test_again(queue): launch(queue, 'x[i + 1] = 1', 9, waits=False)
def test_last(queue): launch(queue, 'x[i] = 2')
"""
    result = run(tests, "--lanecl", *workers)
    result.assert_outcomes(passed=2, failed=2)
    for text in ["FAILED*test_first*", "FAILED*test_again*", "*16 bytes*", "*36 bytes*", "lanecl: kernels checked: 1"]:
        result.stdout.fnmatch_lines([text])


def test_a_finding_is_shown_with_a_wrong_result_and_a_fixture_is_blamed_for_its_own(run):
    tests = f"""
def test_wrong(queue): {OVERRUN}; assert 1 == 2
@pytest.fixture
def faulty(queue): launch(queue, 'x[0] = i')
def test_user(faulty): pass
"""
    result = run(tests, "--lanecl")
    result.assert_outcomes(failed=1, errors=1)
    result.stdout.fnmatch_lines(["*error: data-race*", "*assert 1 == 2*", "*error: out-of-bounds*"])


def test_a_marker_expects_a_finding(run):
    tests = f"""
@pytest.mark.lanecl_expect("out-of-bounds")
def test_met(queue): {OVERRUN}
@pytest.mark.lanecl_expect
def test_any(queue): {OVERRUN}
@pytest.mark.lanecl_expect("data-race")
def test_other(queue): {OVERRUN}
@pytest.mark.lanecl_expect
def test_none(queue): launch(queue, 'x[i] = 1')
"""
    run(tests, "--lanecl").assert_outcomes(passed=2, failed=2)
    run(tests).assert_outcomes(skipped=4)


@pytest.mark.parametrize("workers", [[], ["-n", "2"]])
def test_a_marker_chooses_a_gpu(run, pytester, workers):
    pytester.makefile(".clinfo", small=SMALL)
    tests = f"""
def test_own(queue): assert queue.device.local_mem_size == 64 << 10
@pytest.mark.lanecl_like("mobile")
class TestMobile:
    @pytest.mark.parametrize("name", ["a b", "c::d"])
    def test_limit(self, queue, name): assert queue.device.local_mem_size == 32 << 10; launch(queue, 'x[i] = 1')
    def test_faulty(self, queue): {OVERRUN}
    def test_skipped(self): pytest.skip("why")
    def test_crash(self): __import__("os")._exit(3)
@pytest.mark.lanecl_like("small.clinfo")
def test_file(queue): assert queue.device.local_mem_size == 4096
@pytest.mark.lanecl_like("absent.clinfo")
def test_absent(): pass
"""
    result = run(tests, "--lanecl", "--lanecl-options=--profile amd", "--junitxml=all.xml", *workers)
    result.assert_outcomes(passed=4, failed=3, skipped=1)
    result.stdout.fnmatch_lines_random(["*error: out-of-bounds*", "*ended with 3*", "*cannot read*absent.clinfo*"])
    assert 'tests="8"' in (pytester.path / "all.xml").read_text()


SMALL = """
[GPU/0] CL_DEVICE_NAME Small
[GPU/0] CL_DEVICE_TYPE CL_DEVICE_TYPE_GPU
[GPU/0] CL_DEVICE_VERSION OpenCL 1.2
[GPU/0] CL_DEVICE_MAX_WORK_GROUP_SIZE 64
[GPU/0] CL_DEVICE_LOCAL_MEM_SIZE 4096
[GPU/0] CL_DEVICE_EXTENSIONS cl_khr_byte_addressable_store
"""


def test_a_run_with_no_kernel_fails_unless_that_is_allowed(run):
    assert run("def test_nothing(): pass", "--lanecl").ret == 1
    assert run("def test_nothing(): pass", "--lanecl", "--lanecl-options=--allow-no-kernel").ret == 0


def test_the_options_are_those_of_the_command(run):
    assert run(f"def test_it(queue): {OVERRUN}", "--lanecl", "--lanecl-options=--suppress out-of-bounds").ret == 0
    result = run("", "--lanecl", "--lanecl-options=--stric")
    assert result.ret == 4 and "--strict" in result.stderr.str()

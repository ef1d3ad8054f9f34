"""Running a cell again must not keep what each run attached."""

import pytest
from support.service import refuses, says

HELD = "import gc, tracemalloc; gc.collect(); print(tracemalloc.get_traced_memory()[0])"


@pytest.mark.parametrize("kernel", ["cold"], indirect=True)
@pytest.mark.parametrize("case", ["same", "changing", "failing"])
def test_re_runs_hold_a_bounded_amount(kernel, service, case):
    kernel.ok("import tracemalloc; tracemalloc.start()")
    held = []
    for run in range(14):
        kernel.ok(f"text = '{0 if case == 'same' else run:02} ' * 300_000")
        service.will(refuses(400, "", "No") if case == "failing" else says(f"Run {run}."))
        kernel.run("%%kimi --var text\nRead", cell="a")
        kernel.ok("%%kimi\nAnd?", cell="b")
        if run in (4, 13):
            held.append(int(kernel.ok(HELD).text))
    assert held[1] - held[0] < 1_500_000
    kernel.ok("assert len(kimi_nb.current().asked) == 28")
    undone = 0
    while (ran := kernel.run("%kimi undo")).reply["status"] == "ok":
        undone += 1
    if case == "changing":
        assert undone >= 4 and "to free memory" in ran.error
    else:
        assert undone == (28 if case == "same" else 14)

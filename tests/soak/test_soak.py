import pytest

from tests.soak.run import Terms, soak


@pytest.mark.timeout(300)
async def test_a_short_seed_breaks_no_promise(tmp_path):
    record = await soak(Terms(seed=1, pulls=8, agents=4, pace=1), tmp_path)

    assert record.violations == []
    assert record.outcomes["merged"] + record.outcomes["given up"] == 8
    assert {"freeze at merge", "database crash"} <= record.faults.keys()

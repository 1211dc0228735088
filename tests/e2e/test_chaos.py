"""The short form of `make chaos`."""

from chaos import plan
from chaos.run import run
from rigs import kafka
from rigs.sherpa import require


def test_no_job_is_lost_whatever_dies(tmp_path):
    obstacle = kafka.obstacle()
    require(not obstacle, obstacle)
    account, violations = run(tmp_path, plan.SHORT, seed=1)
    assert not violations, "\n".join([account, *violations])

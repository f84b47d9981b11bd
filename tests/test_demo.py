import json
import subprocess
import sys
from pathlib import Path


def test_the_demo_goes_as_it_should_and_shows_the_readmes_comment():
    dibs = Path(sys.executable).with_name("dibs")
    done = subprocess.run([dibs, "demo", "--json"], capture_output=True, text=True)

    summary = json.loads(done.stdout)
    assert [claim for claim, holds in summary["checks"].items() if not holds] == []
    assert (done.returncode, summary["agents"], len(summary["merged"])) == (0, 8, 5)
    assert "shared keywords: backoff, payment and retry" in done.stderr
    assert "Traceback" not in done.stderr

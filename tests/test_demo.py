import json
import re
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt

from tests.examples import section


def words(text):
    """Without the frames, bullets and line breaks that the terminal adds."""
    return " ".join(re.sub("[│•]", " ", text).split())


def quoted_in_the_readme():
    lines = section("README.md", "Dibs").splitlines()
    quote = MarkdownIt().parse("\n".join(line for line in lines if line.startswith(">")))
    return " ".join("".join(c.content for c in t.children) for t in quote if t.children)


def test_the_demo_goes_as_it_should_and_shows_the_readmes_comment():
    dibs = Path(sys.executable).with_name("dibs")
    done = subprocess.run([dibs, "demo", "--json"], capture_output=True, text=True)

    summary = json.loads(done.stdout)
    assert [claim for claim, holds in summary["checks"].items() if not holds] == []
    assert (done.returncode, summary["agents"], len(summary["merged"])) == (0, 8, 5)
    # A panel's frame is next to it on both sides, so it is the whole comment.
    assert f"╮ {words(quoted_in_the_readme())} ╰" in words(done.stderr)
    assert "Traceback" not in done.stderr

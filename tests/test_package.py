import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_wheel_holds_all_that_the_demo_and_init_need(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, env={**os.environ, "HATCH_BUILD_NO_HOOKS": "1"}, check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")

    # The working folder comes first on the path, ahead of the checkout.
    script = "import collector.cli; print(collector.__file__); collector.cli.main()"
    command = [sys.executable, "-c", script, "demo"]
    shown = subprocess.check_output(command, cwd=tmp_path / "site", text=True)

    assert shown.startswith(str(tmp_path / "site"))
    assert "SHOP.MARTS.DAILY_REVENUE" in shown
    for link in (ROOT / "collector/cli/starters").iterdir():
        assert (tmp_path / "site" / link.relative_to(ROOT)).read_text() == link.read_text()

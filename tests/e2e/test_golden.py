"""Whole dry-run plans. Each file of tests/golden starts with its command line.

To add one, write that line. To accept a change, run with XPK_UPDATE_GOLDEN=1 and read the diff.
"""

import os
import re
from pathlib import Path

import pytest

from harness import ROOT, Shell


@pytest.mark.parametrize("file", sorted((ROOT / "tests/golden").glob("*.txt")), ids=lambda file: file.stem)
def test_the_plan_is_as_recorded(bare: Shell, file: Path) -> None:
    header = file.read_text().splitlines()[0]
    (bare.folder / "job.sh").write_text("srun hostname\n")
    plan = bare.xpk(header.removeprefix("# xpk "), "--dry-run", env={"USER": "someone"}).out
    plan = plan.replace(bare.xpk("version --output json").json["xpk_version"], "VERSION")
    plan = plan.replace(str(bare.folder.parent), "/FOLDER")
    plan = re.sub(r"\d{4}-\d\d-\d\d(T[\d:]{8}Z)?", "DATE", plan)
    recorded = f"{header}\n\n{plan}"
    if os.environ.get("XPK_UPDATE_GOLDEN"):
        file.write_text(recorded)
    assert recorded == file.read_text()

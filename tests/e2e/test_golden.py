"""Whole dry-run plans. Each file of tests/golden starts with its command line.

To add one, write that line. To accept a change, run with XPK_UPDATE_GOLDEN=1 and read the diff.
"""

import os
from pathlib import Path

import pytest

from harness import ROOT, Shell


@pytest.mark.parametrize("file", sorted((ROOT / "tests/golden").glob("*.txt")), ids=lambda file: file.stem)
def test_the_plan_is_as_recorded(bare: Shell, file: Path) -> None:
    header = file.read_text().splitlines()[0]
    plan = bare.xpk(header.removeprefix("# xpk "), "--dry-run").out
    version = bare.xpk("version --output json").json["xpk_version"]
    recorded = f"{header}\n\n{plan.replace(version, 'VERSION')}"
    if os.environ.get("XPK_UPDATE_GOLDEN"):
        file.write_text(recorded)
    assert recorded == file.read_text()

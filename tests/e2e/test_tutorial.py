"""The local steps of docs/tutorial.md, as they stand on the page."""

import re
import shlex
import shutil

from harness import ROOT
from laptop import open_laptop

FAILS_ON_PURPOSE = "trian.py"


def steps():
    """Each line of a console block, with the output that follows it. The steps on GKE are in blocks of another kind."""
    page = (ROOT / "docs/tutorial.md").read_text()
    for block in re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            line, _, output = entry.partition("\n")
            yield line, output


def test_the_local_steps_print_what_the_page_shows(binary, tmp_path, kubernetes_path, jax):
    with open_laptop(binary, tmp_path, kubernetes_path, sandboxes=True, jax=jax) as laptop:
        laptop.link("bash", "mkdir", "cp")
        laptop.install("xpk", f'exec {shlex.quote(str(binary))} "$@"')
        shutil.copytree(ROOT / "examples", laptop.folder / "examples")

        printed = ""
        for line, shown in steps():
            if line.startswith("cd "):
                laptop.folder /= line.removeprefix("cd ")
                continue
            result = laptop.run("bash", "-c", f"{line} 2>&1", code=None)
            assert result.code == (125 if FAILS_ON_PURPOSE in line else 0), f"{line}\n{result.out}"
            # A line of three dots stands for any lines.
            pattern = ".*".join(map(re.escape, re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE)))
            assert re.fullmatch(pattern, result.out, re.DOTALL), f"{line}\n{result.out}"
            printed += result.out

        assert re.search(r"can't open file .*trian\.py.*First failure: +pod typo-", printed, re.DOTALL)
        assert not laptop.processes()

"""Runs the commands that the pages of the manual show."""

import re
import shutil

from harness import ROOT, require

OFFLINE = ("topology", "devices", "version", "completion")
VOLUME = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/storage.md").read_text(), re.DOTALL)[1]
FILES = {
    "job.sh": "true\n",
    "sweep.sh": "true\n",
    "lustre.yaml": VOLUME.replace("pd.csi", "lustre.csi"),
    "topo.txt": "YY\nYY\n",
}


def shown_in(page):
    """Each line of a shell block that runs xpk, with the output that follows it."""
    for kind, block in re.findall(r"^```(sh|console|text)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        block = block.replace("\\\n", " ")
        for entry in block.splitlines() if kind == "sh" else re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            line, _, output = entry.partition("\n")
            if re.search(r"(^|[(|] ?)xpk ", line):
                yield line, output


def matches(shown, printed):
    """A line of three dots stands for any lines."""
    parts = re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE)
    return re.fullmatch(".*".join(map(re.escape, parts)), printed, re.DOTALL)


def as_a_reader(bare, docs):
    """A shell in which xpk makes dry runs, and which has the files that the pages speak of."""
    require("protoc")
    bare.link("bash", "protoc", "jq", "mkdir", "cat")
    offline = " | ".join(OFFLINE)
    bare.install(
        "xpk",
        f'case $1 in {offline} | init) exec {bare.binary} "$@";; batch | run | shell | try | info | inspector'
        f" | doctor | top | capacity) words=$1;;"
        f' *) words="$1 $2"; shift;; esac; shift; exec {bare.binary} $words --dry-run "$@"',
    )
    bare.install("nvidia-smi", "cat topo.txt")
    shutil.copytree(docs / "examples", bare.folder, dirs_exist_ok=True)
    (bare.home / ".config/fish/completions").mkdir(parents=True)
    for name, text in FILES.items():
        (bare.folder / name).write_text(text)
    bare.xpk("topology export v5p-128 --to topology.pb")
    bare.env["XPK_CLUSTER"] = "demo"
    return bare


def type_page(reader, page):
    """Runs each command, which must fail only where the page says so. Gives it, what the page shows and the result."""
    for line, output in shown_in(page):
        fails = output.startswith("error:")
        if fails and "job.sh" in line:
            (reader.folder / "job.sh").write_text("#!/bin/bash\n#SBATCH -N1\n#SBATCH --qos=high\ntrue\n")
        dry = line.replace(" --preview", "")  # The two exclude each other.
        result = reader.run("bash", "-o", "pipefail", "-c", dry, code=None)
        (reader.folder / "job.sh").write_text(FILES["job.sh"])
        if line.endswith("--print-spec >demo.yaml"):  # A dry run reads no cluster, so it has no spec to give.
            shutil.copy(reader.folder / "shared.yaml", reader.folder / "demo.yaml")
        assert (result.code != 0) == fails, f"{line}\n{result.err}"
        yield line, output, result

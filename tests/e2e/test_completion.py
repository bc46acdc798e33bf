"""Completion, by pressing Tab in bash, zsh and fish."""

import shutil

import pexpect
import pytest
import yaml

from harness import require

CONTEXTS = ["gke_proj_us-east5_alpha", "gke_other_us-east5_alps", "gke_proj_us-west4_bravo", "kind-kite", "a;b"]
# Ctrl-T prints the line as it stands, and clears it.
SETUP = {
    "bash": """source <(xpk completion bash)
bind -x '"\\C-t": printf "<%s>\\n" "LINE $READLINE_LINE"; READLINE_LINE='""",
    "zsh": """autoload compinit; compinit -u; source <(xpk completion zsh)
show() { print -r -- "<LINE $BUFFER>"; BUFFER= }; zle -N show; bindkey -e; bindkey '^T' show""",
    "fish": """xpk completion fish | source; set fish_autosuggestion_enabled 0
bind \\ct 'printf "<%s>\\n" "LINE "(commandline); commandline ""'""",
}
ARGUMENTS = {"bash": ["--norc"], "zsh": ["--no-rcs"], "fish": ["--no-config"]}


@pytest.fixture
def home(bare):
    (bare.home / ".kube").mkdir()
    (bare.home / ".kube/config").write_text(yaml.safe_dump({"contexts": [{"name": name} for name in CONTEXTS]}))
    return bare


def offers(shell, *words, **options):
    result = shell.xpk("__complete", *words, **options)
    assert result.err == ""
    return [line.partition("\t")[0] for line in result.out.splitlines()[1:]]


@pytest.mark.parametrize("name", SETUP)
def test_tab_completes_in_a_real_shell(home, name):
    require(name)
    home.install("xpk", f'exec {home.binary} "$@"')
    home.install("kubectl", '[ "$1" = --context=gke_proj_us-east5_alpha ] && printf "train-1  0  5m\\nother  0  1m\\n"')
    (home.folder / "my spec.yaml").touch()
    (home.folder / "mine").mkdir()
    env = home.env | {"PATH": f"{home.env['PATH']}:/usr/bin:/bin", "TERM": "xterm", "LANG": "C.UTF-8"}
    shell = pexpect.spawn(shutil.which(name), ARGUMENTS[name], cwd=home.folder, env=env, dimensions=(50, 200))
    try:
        shell.sendline(SETUP[name].replace("\n", "; ") + "; printf '%s\\n' REA''DY")
        shell.expect("READY")
        for typed, completed in {
            "xpk worklo": "xpk workload",
            "xpk workload des": "xpk workload describe",
            "xpk shell st": "xpk shell stop",
            "xpk workload create --num-sl": "xpk workload create --num-slices",
            "xpk workload create --env A=b --priority very-h": "xpk workload create --env A=b --priority very-high",
            "xpk workload create --priority=m": "xpk workload create --priority=medium",
            "xpk cluster create --tpu-type=v6e-25": "xpk cluster create --tpu-type=v6e-256",
            "xpk topology show v5e-12": "xpk topology show v5e-128",
            "xpk workload list --cluster br": "xpk workload list --cluster bravo",
            "xpk workload logs --cluster=alpha tr": "xpk workload logs --cluster=alpha train-1",
            "xpk workload logs --cluster=bravo tr": "xpk workload logs --cluster=bravo tr",
            "xpk workload create --file my": "xpk workload create --file my\\ spec.yaml",
            "xpk workload create --file=my": "xpk workload create --file=my\\ spec.yaml",
            "xpk workload create --script-dir m": "xpk workload create --script-dir mine/",
        }.items():
            shell.send(f"{typed}\t\x14")
            shell.expect(r"<LINE ([^>]*)>")
            assert shell.match[1].decode().rstrip(" /") == completed.rstrip("/")
    finally:
        shell.close(force=True)


def test_offers_follow_the_declarations(home):
    assert offers(home, "workload", "create", "--priority", "") == ["very-low", "low", "medium", "high", "very-high"]
    assert offers(home, "storage", "attach", "d", "--readonly=") == ["true", "false"]
    assert offers(home, "config", "get", "batch-") == ["batch-image", "batch-working-directory"]
    assert offers(home, "help", "job", "") == ["ls", "info", "logs", "cancel"]
    assert offers(home, "devices", "show", "h100") == ["h100-80gb-", "h100-mega-80gb-"]
    assert offers(home, "devices", "show", "V5P-4x4x1")[:2] == ["v5p-4x4x12", "v5p-4x4x16"]
    assert offers(home, "workload", "exec", "w", "--", "-") == []
    assert offers(home, "nonsense", "") == []


def test_clusters_are_those_of_the_project_and_zone(home):
    assert offers(home, "info", "--cluster", "") == ["alps", "alpha", "bravo"]
    assert offers(home, "info", "--project=proj", "--cluster", "", env={"XPK_ZONE": "us-east5-a"}) == ["alpha"]
    assert offers(home, "kind", "delete", "--cluster", "") == ["kite"]
    assert offers(home, "info", "--context", "") == sorted(CONTEXTS[:-1])


@pytest.mark.parametrize("script", ["exec sleep 1000", "echo denied >&2; exit 1", "printf '$(reboot) x\\n\\033[2J\\n'"])
def test_a_cluster_that_hangs_fails_or_misbehaves_offers_nothing(home, script):
    home.link("sleep")
    home.install("kubectl", script)
    assert offers(home, "workload", "logs", "--cluster=alpha", "") == []
    assert [path.name for path in home.home.iterdir()] == [".kube"]


def test_names_come_from_a_real_cluster(machine):
    here = ("--local", "--cluster", "demo")
    machine.xpk("cluster create --tpu-type v5p-8", *here)
    machine.submit("train", "--tpu-type v5p-8")
    machine.xpk(
        "storage attach data --type gcsfuse --size 1 --mount-point /d --readonly true --auto-mount false", *here
    )
    assert offers(machine, "workload", "delete", "--local", "--cluster", "") == ["demo"]
    assert offers(machine, "workload", "delete", *here, "--workload", "") == ["train"]
    assert offers(machine, "workload", "logs", *here, "-n", "kube-system", "") == []
    machine.xpk("workload delete train --force", *here)
    assert offers(machine, "workload", "rerun", *here, "") == ["train"]
    assert offers(machine, "workload", "create", *here, "--storage", "") == ["data"]

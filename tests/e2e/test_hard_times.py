"""Requests past the limits, and a machine that lets xpk down."""

import json
import shutil
import signal

import pytest

from harness import Shell, eventually

CREATE = "workload create --cluster demo --workload w --tpu-type v5p-8 --docker-image trainer:1 --command true"
ATTACH = "storage attach d --cluster demo --type pd --mount-point /d --readonly true --auto-mount true"
CONFIG = ".config/xpk/config.yaml"
ALIAS_BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
YAML_READERS = [f"{CREATE} --patch file", f"{CREATE} --file file", f"{ATTACH} --manifest file", CREATE]
OTHER_READERS = [
    f"{CREATE} --env-file file",
    "batch file --cluster demo",
    "topology show --from file",
    "topology gpu --from file",
]


def limited(shell: Shell, limits: str, line: str, *more: str, **options):
    """Runs xpk after some shell commands. Limits on processor time, unlike a clock, do not depend on the load."""
    return shell.run(shutil.which("bash"), "-c", f'{limits}; exec "$0" {line} "$@"', shell.binary, *more, **options)


def refusal(shell: Shell, line: str, *more: str) -> str:
    result = limited(shell, "ulimit -v 262144 -t 1", f"{line} --dry-run", *more, code=None)
    assert result.code in (1, 2), f"{line} exited with {result.code}: {result.err[:500]}"
    return result.err


def save_file(shell: Shell, line: str, text: str) -> None:
    """A line that names no file gets it as its settings."""
    file = shell.folder / "file" if "file" in line else shell.home / CONFIG
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        (f"{CREATE} --num-slices 4097", "4096"),
        (f"{CREATE} --num-slices 99999999999999999999", "4096"),
        ("cluster create --cluster demo --spot --tpu-type v5p-8 --num-slices 4097", "4096"),
        ("cluster create --cluster demo --spot --tpu-type v5p-16x20x28 --num-slices 4096", "65000"),
        ("cluster create --cluster demo --spot --device-type l4-1 --num-nodes 65001", "65000"),
        ("cluster create --cluster demo --local --tpu-type v5p-16x20x28 --num-slices 3", "5000"),
        ("cluster adapt --cluster demo --tpu-type v5p-16x20x28 --num-slices 4096", "65000"),
        ("batch /dev/zero --cluster demo", "16 MiB"),
    ],
)
def test_a_request_past_a_limit_is_refused_in_a_second_and_256_mib(bare, line, limit):
    assert limit in refusal(bare, line).replace(",", "")


def test_a_command_or_a_value_past_its_limit_is_refused(bare):
    save_file(bare, "file", f"A={'x' * 128 * 1024}\n")
    assert "128 KiB" in refusal(bare, f"{CREATE} --env-file file")
    assert "128 KiB" in refusal(bare, CREATE, "--command", "x" * (128 * 1024 - 1))


@pytest.mark.parametrize("line", YAML_READERS + OTHER_READERS)
def test_a_file_past_16_mib_is_refused(bare, line):
    save_file(bare, line, "a: b\n" * (16 * 1024 * 1024 // 5 + 1))
    assert "16 MiB" in refusal(bare, line)


@pytest.mark.parametrize("line", YAML_READERS)
@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (ALIAS_BOMB, "16 MiB"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]", "16 MiB"),
        ("a: " + "[" * 65 + "]" * 65, "64 levels"),
        ("a: " + "[" * 1_000_000, "64 levels"),
        ("[" * 15_000_000, "64 levels"),
        ("- " * 1_000_000, "64 levels"),
        ("a0: &a0 x\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 100)), "64 levels"),
        ("a: &a [*a]", "inside what it names"),
    ],
    ids=["aliases", "long aliases", "brackets", "open brackets", "only brackets", "dashes", "deep aliases", "a cycle"],
)
def test_yaml_that_grows_past_a_limit_is_refused(bare, line, text, limit):
    save_file(bare, line, text)
    assert limit in refusal(bare, line)


@pytest.fixture
def connected(bare):
    """A kubeconfig with the context c."""
    (bare.home / ".kube").mkdir()
    (bare.home / ".kube/config").write_text("contexts: [{name: c}]")
    return bare


def test_a_full_disk_damages_no_file_and_stops_no_read(connected):
    connected.xpk("config set zone us-east5-a")
    connected.install("kubectl", """echo '{"items": []}'""")
    before, full = (connected.home / CONFIG).read_text(), "ulimit -f 0"
    assert "cannot write" in limited(connected, full, "config set zone us-west4-a", code=1).err
    assert (connected.home / CONFIG).read_text() == before
    assert "cannot write" in limited(connected, full, f"{CREATE} --dry-run --output-manifest-file out", code=1).err
    assert [*connected.folder.iterdir(), *connected.home.rglob("*.tmp")] == []
    assert json.loads(limited(connected, full, "workload list --context c --output json").out) == []


@pytest.mark.parametrize("closing", [">&-", "<&- >&-", "<&- >&- 2>&-"])
def test_a_closed_standard_output_is_an_error_and_no_file_takes_its_place(connected, closing):
    connected.install("kubectl", """echo '{"items": []}'""")
    result = limited(connected, f"exec {closing}", "workload list --context c", code=1)
    assert "cannot write the result" in result.err or "2>&-" in closing
    assert [file for file in connected.home.rglob("*") if file.is_file() and "Jobset Name" in file.read_text()] == []


def test_a_program_that_hangs_and_ignores_signals_can_be_interrupted(connected):
    connected.link("sleep")
    connected.install("kubectl", "trap '' TERM INT; : >started; exec sleep 1000")
    with connected.spawn(connected.binary, "workload", "list", "--context=c") as process:
        eventually((connected.folder / "started").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_a_program_that_closes_its_input_early_is_reported(connected):
    connected.install(
        "kubectl",
        """case "$*" in *create*) exec <&-; echo 'no more' >&2; exit 1;;
        *queues*) echo '(Forbidden)' >&2; exit 1;; *) echo '{"items": []}';; esac""",
    )
    assert "no more" in connected.xpk(f"{CREATE} --context c --command", "x" * 120_000, code=1).err

"""`xpk topology`, which needs no other program. Recorded answers of TensorFlow and JAX are in ../shared/topology."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
import termios
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from harness import ROOT, Shell, cannot_run

PROTO_KEYS = ("mesh_shape", "num_tasks", "num_devices_per_task", "device_coordinates", "embedding_feature")
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def recorded(records: Path) -> Path:
    return records / "topology"


def answer(bare: Shell, line: str, *more: str | Path, **options: Any) -> Any:
    return bare.xpk(f"topology {line}", *more, "--output=json", **options).json


def only(document: dict[str, Any], keys: Any) -> dict[str, Any]:
    return {key: document[key] for key in keys}


def facts(text: str) -> dict[str, str]:
    return dict(re.split(" {3,}", row) for row in text.partition("\n\n")[0].splitlines())


def on_a_terminal(bare: Shell, line: str, **env: str) -> str:
    """All that xpk prints on a screen of 80 columns."""
    screen, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    shown = bytearray()
    with bare.spawn(bare.binary, *line.split(), env={"TERM": "xterm", **env}, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with suppress(OSError):  # That is how a terminal ends.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return shown.decode().replace("\r\n", "\n")


def test_protos_and_assignments_agree_with_tensorflow(bare: Shell, recorded: Path) -> None:
    assert bare.run(sys.executable, recorded / "check", bare.binary).out.endswith(" passed, 0 failed\n")


def test_meshes_agree_with_jax(bare: Shell, recorded: Path) -> None:
    cases = json.loads((recorded / "mesh.json").read_text())
    assert cases
    for case in cases:
        line = f"mesh {case['device_type']}"
        if case["expected"] == "error":
            assert "JAX would fail" in bare.xpk(f"topology {line}", *case["args"], code=1).err, case["name"]
        else:
            assert only(answer(bare, line, *case["args"]), case["expected"]) == case["expected"], case["name"]


def test_gpu_tables_agree_with_an_exhaustive_search(bare: Shell, recorded: Path) -> None:
    cases = json.loads((recorded / "gpu.json").read_text())
    assert cases
    for case in cases:
        source = ["--from", recorded / case["file"]] if "file" in case else [case["name"]]
        assert only(answer(bare, "gpu", *source), case["expected"]) == case["expected"], case["name"]


def test_show_gives_the_figures_and_marks_what_is_unverified(bare: Shell) -> None:
    text = bare.xpk("topology show V5P-128").out
    assert facts(text).items() >= {
        ("Mesh shape", "4x4x4x1, as x, y, z, core"),
        ("Hosts", "16"),
        ("Wrap-around", "x, y, z"),
        ("HBM", "95 GiB per chip, 6080 GiB in all"),
        ("Peak bf16", "459 TFLOP/s per chip, 29376 TFLOP/s in all"),
        ("Task order", "JAX's process index, not the pod index (unverified)"),
        ("Embedding feature", "V2 (unverified)"),
    }
    assert text.count("/device:TPU:") == 64
    assert answer(bare, "show v5p-128")["unverified"] == ["device_coordinates", "embedding_feature"]
    assert answer(bare, "show tpu7-8")["per_chip"]["hbm_gib"] is None
    assert not any(bare.home.iterdir())


def test_a_device_is_looked_up_both_ways(bare: Shell) -> None:
    assert (
        answer(bare, "show v6e-16 --at 3,2,0,0 --job worker")
        == answer(bare, "show v6e-16 --task 3 --device 1 --job worker")
        == {
            "name": "/job:worker/task:3/device:TPU:1",
            "host": "/job:worker/task:3/device:CPU:0",
            "task": 3,
            "ordinal": 1,
            "coordinates": [3, 2, 0, 0],
            "id": 11,
            "compilation_device": "XLA_TPU_JIT",
        }
    )
    assert "unverified" in bare.xpk("topology show tpu7x-8 --at 0,0,0,1").err


def test_a_terminal_gets_a_drawing(bare: Shell) -> None:
    shown = on_a_terminal(bare, "topology show v6e-16", NO_COLOR="1")
    assert "0  0───0···1───1\n" in shown
    assert "and 8 more" in shown
    assert "\x1b" not in shown
    assert "\x1b[32m0" in on_a_terminal(bare, "topology show v6e-16")


@pytest.mark.parametrize("name", ["v6e-1", "v6e-256", "tpu7x-32", "v5p-16x20x28"])
def test_a_picture_is_xml_with_a_title(bare: Shell, name: str) -> None:
    picture = ElementTree.fromstring(bare.xpk(f"topology show {name} --output svg").out)
    assert picture.findtext(f"{SVG}title", "").startswith(f"{name}: ")


def test_the_name_of_a_file_stays_text_in_its_picture(bare: Shell) -> None:
    name = "<b>&'\" é.pb"
    bare.xpk("topology export v5p-8 --to", name)
    picture = ElementTree.fromstring(bare.xpk("topology show --output svg --from", name).out)
    assert picture.findtext(f"{SVG}text") == name


def test_the_pictures_in_the_docs_are_current(bare: Shell) -> None:
    pictures = list((ROOT / "docs/topology").glob("*.svg"))
    assert pictures
    for path in pictures:
        assert bare.xpk(f"topology show {path.stem} --output svg").out == path.read_text(), path


def test_protoc_reads_an_export(bare: Shell) -> None:
    if not (protoc := shutil.which("protoc")):
        cannot_run("protoc is not on PATH; scripts/test installs it")
    assert "unverified" in bare.xpk("topology export v5p-8 --to t.pb").err
    with (bare.folder / "t.pb").open() as proto:
        decoded = subprocess.check_output([protoc, "--decode_raw"], stdin=proto, text=True)
    coordinates = "".join(f"\\00{digit}" for digit in "0000" + "1000" + "0100" + "1100")
    assert " ".join(decoded.split()) == rf'1: "\002\002\001\001" 2: 1 3: 4 4: "{coordinates}" 5 {{ 1: 2 2: 4 }}'


def test_a_slice_of_each_family_is_read_back_whole(bare: Shell) -> None:
    for name in ("v4-8x4x4", "v5e-32", "v5p-4x4x132", "v6e-1", "tpu7-16", "tpu7x-128"):
        assert answer(bare, f"export {name} --to t.pb")["bytes"] == (bare.folder / "t.pb").stat().st_size
        read = answer(bare, "show --from t.pb")
        assert only(read, PROTO_KEYS) == only(answer(bare, f"show {name}"), PROTO_KEYS)
        assert (read["device_type"], read["wrap_around"]) == (None, None)


def test_every_tpu_of_the_catalog_goes_through_export_and_show(bare: Shell) -> None:
    """The unit tests compare every device of the smaller ones. Here the last one stands for them."""
    listed = bare.xpk("devices list --family tpu --output json").json
    shapes = {(tpu["family"], tpu["topology"]): tpu for tpu in listed}
    assert len(shapes) > 1000
    for (family, topology), tpu in shapes.items():
        chips = [*map(int, topology.split("x")), 1][:3]
        cores = 2 if family.startswith("tpu7") else 1
        corner = ",".join(str(size - 1) for size in (*chips, cores))
        with bare.spawn(bare.binary, "topology", "export", tpu["name"], "--to=-") as export:
            argv = [bare.binary, "topology", "show", "--from=-", f"--at={corner}", "--output=json"]
            last = json.loads(subprocess.check_output(argv, stdin=export.stdout, env=bare.env))
        assert (last["task"] + 1, last["id"] + 1) == (tpu["vms_per_slice"], prod(chips) * cores), tpu["name"]


@pytest.mark.parametrize("flag", ["--dry-run", "--preview"])
def test_an_export_that_is_only_shown_writes_nothing(bare: Shell, flag: str) -> None:
    assert "t.pb" in bare.xpk(f"topology export v5p-8 --to t.pb {flag}").out
    assert not any(bare.folder.iterdir())


def test_a_preview_compares_an_export_with_the_file(bare: Shell) -> None:
    bare.xpk("topology export v5p-8 --to t.pb")
    assert bare.xpk("topology export v5p-8 --to t.pb --preview").out == "nothing to do\n"
    assert "0 to add, 1 to change" in bare.xpk("topology export v6e-4 --to t.pb --preview").out


def test_an_export_keeps_its_bytes_off_the_terminal(bare: Shell) -> None:
    assert on_a_terminal(bare, "topology export v5p-8 --to -", NO_COLOR="1").startswith("error: --to - would print")


def test_the_largest_v5p_slice_is_one_closed_ring(bare: Shell) -> None:
    ring = [tuple(core) for (core,) in answer(bare, "assign v5p-16x20x28 --replicas 8960")["core_assignment"]]
    assert len(set(ring)) == 8960
    for here, there in zip(ring, ring[1:] + ring[:1], strict=True):
        assert sum(abs(a - b) for a, b in zip(here, there, strict=True)) == 1


def test_an_assignment_names_its_devices(bare: Shell) -> None:
    text = bare.xpk("topology assign v6e-8 --replicas 2 --computation-shape 2x2x1x1").out
    assert text.startswith("2 replicas of 4 logical cores in ring order, on 8 of 8 devices\n")
    assert text.splitlines()[-1].split() == ["1", "3", "0,3,0,0", "/task:1/device:TPU:2"]


def test_each_way_out_of_a_mesh_that_fails_works(bare: Shell) -> None:
    line = "topology mesh v6e-256 --axes data=4,fsdp=-1,tensor=4"
    error = bare.xpk(line, code=1).err
    suggestions = re.findall(r"^ +(data=\S+)$", error, re.MULTILINE)
    assert len(suggestions) == 3
    for axes in suggestions:
        assert sorted(answer(bare, f"mesh v6e-256 --axes {axes}")["device_ids"]) == list(range(256))
    assert "--allow-split-physical-axes" in error
    assert re.search(r"^tensor +4 +x=4 of 16$", bare.xpk(f"{line} --allow-split-physical-axes").out, re.MULTILINE)


def test_a_gpu_table_is_read_from_a_paste(bare: Shell) -> None:
    paste = "\ufeff$ nvidia-smi topo -m\r\n  GPU0 GPU1 CPU Affinity\r\nGPU0  X  NV12 0-7\r\nGPU1 NV12  X  0-7\r\n"
    report = answer(bare, "gpu --from -", stdin=paste)
    assert (report["peers"], report["leader_pairs"], report["first_ring"]) == (["YY", "YY"], [[0, 1], [1, 0]], None)


def test_a_known_machine_has_its_ring_and_leaders(bare: Shell) -> None:
    assert facts(bare.xpk("topology gpu GCP-V100").out.partition("\n\n")[2]) == {
        "Machine": "gcp_v100",
        "Islands": "0 1 2 3 4 5 6 7",
        "Largest cliques": "0 1 2 3, 4 5 6 7",
        "Ring": "0 1 3 2 7 4 6 5, the first of 4",
        "Leader pairs": "0-5, 2-7, 5-0, 7-2",
    }


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("show", 2, "DEVICE_TYPE or --from FILE is required"),
        ("show v5p-8 --from t.pb", 2, "both given"),
        ("show v5p-100", 2, "Did you mean v5p-64 or v5p-128?"),
        ("show h100-80gb-8", 2, "is not a TPU"),
        ("show v5p-8 --at 1,1", 2, "--at cannot be '1,1'"),
        ("show v5p-8 --task 0", 2, "need each other"),
        ("show v5p-8 --at 0,0,0,0 --output svg", 2, "draws the whole slice"),
        ("show v5p-8 --job a/b", 2, "--job cannot be 'a/b'"),
        ("show v5p-8 --at 0,0,1,0", 1, "outside the mesh 2x2x1x1"),
        ("show v5p-8 --task 1 --device 0", 1, "Tasks run from 0 to 0"),
        ("show --from absent.pb", 1, "cannot read absent.pb"),
        ("export v5p-8", 2, "--to is required"),
        ("export v5p-8 --to absent/t.pb", 1, "cannot write absent/t.pb"),
        ("export v5p-8 --to - --output json", 2, "both claim standard output"),
        ("assign v5p-8 --replicas 0", 2, "--replicas cannot be '0'"),
        ("assign v5p-8 --computation-stride 0,1,1,1", 2, "--computation-stride cannot be"),
        ("assign v5p-8 --output svg", 2, "--output cannot be 'svg'"),
        ("assign v5p-8 --replicas 5", 1, "It has room for 4."),
        ("assign v5p-8 --replicas 3 --order ring", 1, "a ring is not possible"),
        ("mesh v5p-8", 2, "--axes is required"),
        ("mesh v5p-8 --axes data=3", 1, "multiply to 3"),
        ("gpu dgx2", 2, "Give dgx1 or gcp_v100."),
    ],
)
def test_a_bad_request_is_refused_with_the_cause(bare: Shell, line: str, code: int, cause: str) -> None:
    result = bare.xpk(f"topology {line}", code=code)
    assert cause in result.err
    assert result.out == ""


def test_a_bad_file_is_refused_with_the_cause(bare: Shell) -> None:
    file = bare.folder / "input"
    bare.xpk("topology export v5p-8 --to", file)
    proto = file.read_bytes()
    for command, content, cause in [
        ("show", proto[:-9], "cut short"),
        ("assign", proto + b"\x10\x02", "2 tasks of 4 devices, but coordinates for 4"),
        ("show", bytes(16 * 2**20 + 1), "over the limit of 16 MiB"),
        ("gpu", b"YY\nY\n", "line 2: the matrix is ragged"),
        ("gpu", b"YY\nNY\n", "line 2: the matrix is asymmetric"),
        ("gpu", "YY\nYY\n".encode("utf-16"), "not UTF-8"),
    ]:
        file.write_bytes(content)
        assert cause in bare.xpk(f"topology {command} --from input", code=1).err

"""Repacks the tarball as a wheel beside it. Usage: make_wheel.py TARBALL SUMMARY

It is also the backend with which pip builds a checkout.
"""

import base64
import hashlib
import os
import shlex
import shutil
import stat
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path


def files_of(tarball: Path) -> dict[str, bytes]:
    """By their paths below the prefix."""
    with tarfile.open(tarball) as tar:
        contents = ((member.name.partition("/")[2], tar.extractfile(member)) for member in tar)
        return {path: content.read() for path, content in contents if content}


def record_line(path: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{path},sha256={digest},{len(content)}\n"


def write_wheel(tarball: Path, summary: str) -> None:
    _, version, system, processor = tarball.name.removesuffix(".tar.gz").split("-")
    # On Linux the program is static, so it suits both C libraries.
    tagged = ["macosx_11_0"] if system == "darwin" else ["manylinux2014", "musllinux_1_1"]
    platforms = [f"{tag}_{processor}" for tag in tagged]
    info, data = f"xpk-{version}.dist-info", f"xpk-{version}.data"
    installed = files_of(tarball)
    program = f"{data}/scripts/xpk"
    files = {program: installed.pop("bin/xpk"), "xpk.py": installed["share/xpk/xpk.py"]}
    files |= {f"{data}/data/{path}": content for path, content in sorted(installed.items())}
    metadata = f"Metadata-Version: 2.1\nName: xpk\nVersion: {version}\nSummary: {summary}\nLicense: Apache-2.0\n"
    tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms)
    files[f"{info}/METADATA"] = metadata.encode()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: make_wheel.py\nRoot-Is-Purelib: false\n{tags}".encode()
    record = "".join(record_line(path, content) for path, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    with zipfile.ZipFile(tarball.with_name(f"xpk-{version}-py3-none-{'.'.join(platforms)}.whl"), "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (stat.S_IFREG | (0o755 if path == program else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    """The hook of PEP 517, which runs in the checkout. CMAKE_ARGS holds more options for CMake."""
    options = ["-DCMAKE_BUILD_TYPE=Release", *shlex.split(os.environ.get("CMAKE_ARGS", ""))]
    if not shutil.which("cmake") or subprocess.run(["cmake", "-S.", "-Bbuild", *options]).returncode != 0:
        sys.exit("Building xpk needs CMake, a C++ compiler and some libraries. docs/install.md lists them.")
    subprocess.run(["cmake", "--build", "build", f"-j{os.cpu_count()}", "--target", "all_packages"], check=True)
    (wheel,) = Path("build/packages").glob("*.whl")
    shutil.copy(wheel, wheel_directory)
    return wheel.name


if __name__ == "__main__":
    write_wheel(Path(sys.argv[1]), sys.argv[2])

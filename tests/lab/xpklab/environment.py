"""Builds the shims and the environment that the command under test sees."""

import os
import shutil
from pathlib import Path

from . import gcloud
from .common import LAB_SOURCE, find_program
from .control_plane import ControlPlane

DROPPED_PREFIXES = ("CLOUDSDK_", "GOOGLE_", "GCE_", "KUBE", "XDG_", "DOCKER_", "BOTO_", "XPK_")


def prepare(directory: Path, url: str, token: str, plane: ControlPlane) -> dict[str, str]:
    for name in ("home", "tmp", "shims", "real"):
        (directory / name).mkdir()
    (directory / "access-token").write_text(token)
    shutil.copy(plane.kubeconfig, directory / "admin.kubeconfig")
    _install_shims(directory)

    inherited = {name: value for name, value in os.environ.items() if _is_inherited(name)}
    return (
        inherited
        | gcloud.configure(directory / "gcloud", url, directory / "access-token")
        | {
            "LAB_DIR": str(directory),
            "LAB_URL": url,
            "LAB_KUBECONFIG": str(directory / "admin.kubeconfig"),
            "PATH": f"{directory / 'shims'}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(directory / "home"),
            "TMPDIR": str(directory / "tmp"),
            "KUBECONFIG": str(directory / "home/.kube/config"),
            # A kubeconfig made with --dns-endpoint has no CA and relies on the system roots.
            "SSL_CERT_FILE": str(plane.certificate),
            "DOCKER_HOST": f"unix://{directory / 'no-docker.sock'}",
            "NO_GCE_CHECK": "true",
            # Whatever still aims elsewhere reaches the lab, which refuses and logs it.
            **dict.fromkeys(("GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"), url.removeprefix("http://")),
            **dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), url),
            **dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.1,localhost"),
        }
    )


def _is_inherited(name: str) -> bool:
    if name.startswith("CLOUDSDK_PYTHON"):
        return True
    return not name.startswith(DROPPED_PREFIXES) and not name.lower().endswith("_proxy")


def _install_shims(directory: Path) -> None:
    programs = {"gcloud": str(gcloud.with_beta(directory / "sdk")), "kubectl": find_program("kubectl")}
    if shutil.which("crane"):
        programs["crane"] = find_program("crane")
    for name, path in programs.items():
        (directory / "real" / name).symlink_to(path)
        (directory / "shims" / name).symlink_to(LAB_SOURCE / "shims/logged")
    (directory / "shims/gke-gcloud-auth-plugin").symlink_to(LAB_SOURCE / "shims/gke-gcloud-auth-plugin")

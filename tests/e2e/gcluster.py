"""A strict stand-in for Cluster Toolkit's gcluster, which cannot run here.

`create` judges a blueprint by the variables of the Toolkit's modules. `deploy` and `destroy` make and
remove the cluster and its pool in the lab, but no networks. Like Terraform, they know only what their
state says, and that is in the deployment's folder unless the blueprint names a bucket.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import yaml

from toolkit_modules import check_settings

KEYS = {"blueprint_name", "toolkit_modules_url", "toolkit_modules_version", "vars", "deployment_groups"}
STAGED = r'\$\(ghpc_stage\("([^"]+)"\)\)'


def modules_of(blueprint, source=""):
    (group,) = blueprint["deployment_groups"]
    return [module for module in group["modules"] if module["source"].endswith(source)]


def check_blueprint(blueprint):
    assert set(blueprint) - {"terraform_backend_defaults"} == KEYS, sorted(blueprint)
    assert set(blueprint["vars"]) == {"project_id", "deployment_name", "region", "zone", "labels"}
    ids = [module["id"] for module in modules_of(blueprint)]
    assert len(set(ids)) == len(ids), ids
    for module in modules_of(blueprint):
        assert set(module) <= {"id", "source", "use", "settings", "outputs"}, module
        assert set(module.get("use", [])) <= set(ids), module["use"]
        settings = module.get("settings", {})
        check_settings(module["source"], settings)
        for expression in re.findall(r"\$\((concat.*)\)", json.dumps(settings)):
            assert set(re.findall(r"([\w-]+)\.[a-z_]+", expression)) <= {"vars", *ids}, expression


def create(out, file):
    blueprint = yaml.safe_load(file.read_text())
    check_blueprint(blueprint)
    folder = out / blueprint["vars"]["deployment_name"]
    for name in set(re.findall(STAGED.replace('"', r'\\"'), json.dumps(blueprint))):
        shutil.copytree(file.parent / name, folder / name, dirs_exist_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "blueprint.json").write_text(json.dumps(blueprint))


def state_file(folder, blueprint):
    if backend := blueprint.get("terraform_backend_defaults"):
        assert backend["type"] == "gcs"
        return Path(os.environ["LAB_DIR"], "-".join(backend["configuration"].values()).replace("/", "-"))
    return folder / "terraform.tfstate"


def call(method, path, body=None):
    token = Path(os.environ["CLOUDSDK_AUTH_ACCESS_TOKEN_FILE"]).read_text()
    url = f"{os.environ['LAB_URL']}/container/v1/{path}"
    request = Request(url, json.dumps(body or {}).encode(), {"Authorization": f"Bearer {token}"}, method=method)
    build_opener(ProxyHandler({})).open(request).close()


def pool_of(module):
    settings = module["settings"]
    config = {"machineType": settings["machine_type"], "spot": settings["spot"]}
    for reservation in settings["reservation_affinity"].get("specific_reservations", []):
        config["reservationAffinity"] = {"values": [reservation["name"]]}
    name = settings.get("name", settings["machine_type"])
    return {"name": name, "config": config, "initialNodeCount": settings.get("static_node_count", 0)}


def deploy(folder, blueprint, state):
    (cluster,), (pool,) = (modules_of(blueprint, source) for source in ("gke-cluster", "gke-node-pool"))
    settings, variables, pool = cluster["settings"], blueprint["vars"], pool_of(pool)
    parent = "projects/{project_id}/locations/{region}".format_map(variables)
    path = f"{parent}/clusters/{settings['name_suffix']}"
    if state.exists():
        call("POST", f"{path}/nodePools/{pool['name']}:setSize", {"nodeCount": pool["initialNodeCount"]})
        return
    taint = {"key": "components.gke.io/gke-managed-components", "value": "true", "effect": "NO_SCHEDULE"}
    system = {"machineType": settings["system_node_pool_machine_type"], "taints": [taint]}
    fields = {
        "name": settings["name_suffix"],
        "locations": [variables["zone"]],
        "initialClusterVersion": settings["min_master_version"],
        "resourceLabels": variables["labels"] | {"ghpc_deployment": variables["deployment_name"]},
        "workloadIdentityConfig": {"workloadPool": variables["project_id"] + ".svc.id.goog"},
        "addonsConfig": {"gcsFuseCsiDriverConfig": {"enabled": settings["enable_gcsfuse_csi"]}},
        "nodePools": [{"name": "system", "config": system, "initialNodeCount": 2}, pool],
    }
    call("POST", f"{parent}/clusters", {"cluster": fields})
    state.write_text(path)
    for module in modules_of(blueprint, "kubectl-apply"):
        for manifest in module["settings"]["apply_manifests"]:
            source = re.sub(STAGED, rf"{folder}/\1", manifest["source"])
            subprocess.run(["kubectl", "--kubeconfig", os.environ["LAB_KUBECONFIG"], "apply", "-f", source], check=True)


def main(arguments):
    with Path(os.environ["LAB_DIR"], "gcluster.log").open("a") as log:
        print(arguments[0], file=log)
    match arguments:
        case ["create", "-o", out, file, "-w", "--force"]:
            create(Path(out), Path(file))
        case ["deploy" | "destroy" as verb, folder, "--download-dependencies", "--auto-approve"]:
            blueprint = json.loads(Path(folder, "blueprint.json").read_text())
            state = state_file(Path(folder), blueprint)
            if verb == "deploy":
                deploy(Path(folder), blueprint, state)
            elif state.exists():
                call("DELETE", state.read_text())
                state.unlink()
        case _:
            sys.exit(f"Error: unexpected arguments {arguments}")


if __name__ == "__main__":
    main(sys.argv[1:])

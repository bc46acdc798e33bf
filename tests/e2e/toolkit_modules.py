"""Judges the settings of Cluster Toolkit modules by the types of their Terraform variables.

VARIABLES has those that xpk or upstream sets, as v1.94.0 declares them. With TOOLKIT_SOURCE set to a
checkout of the Toolkit, its own variables.tf files are the judge instead.
"""

import os
import re
from pathlib import Path

RANGES = "list(object({range_name=string, ip_cidr_range=string}))"
INTERFACES = "list(any)"  # Always an expression, which only gcluster can work out.
VARIABLES = {
    "modules/network/vpc": {
        **dict.fromkeys(("network_name", "subnetwork_name"), "string"),
        "mtu": "number",
        "subnetworks": "list(map(string))",
        "secondary_ranges_list": f"list(object({{subnetwork_name=string, ranges={RANGES}}}))",
        "firewall_rules": "any",
    },
    "modules/network/multivpc": {
        **dict.fromkeys(("network_name_prefix", "global_ip_address_range"), "string"),
        **dict.fromkeys(("network_count", "subnetwork_cidr_suffix", "mtu"), "number"),
    },
    "modules/network/gpu-rdma-vpc": {
        **dict.fromkeys(("network_name", "network_profile", "network_routing_mode"), "string"),
        "mtu": "number",
        "subnetworks_template": "object({count=number, name_prefix=string, ip_range=string, region=optional(string)})",
    },
    "modules/scheduler/gke-cluster": {
        **dict.fromkeys(("name_suffix", "release_channel", "min_master_version", "version_prefix"), "string"),
        **dict.fromkeys(("system_node_pool_machine_type", "master_ipv4_cidr_block"), "string"),
        **dict.fromkeys(("prefix_with_deployment_name", "enable_dcgm_monitoring"), "bool"),
        **dict.fromkeys(("enable_private_nodes", "enable_private_endpoint", "enable_master_global_access"), "bool"),
        **{
            f"enable_{x}_csi": "bool"
            for x in ["gcsfuse", "filestore", "parallelstore", "persistent_disk", "managed_lustre"]
        },
        "system_node_pool_node_count": "object({total_min_nodes=number, total_max_nodes=number})",
        "master_authorized_networks": "list(object({cidr_block=string, display_name=string}))",
        "maintenance_exclusions": """list(object({name=string, start_time=string, end_time=optional(string),
            exclusion_scope=string, exclusion_end_time_behavior=optional(string)}))""",
        "k8s_network_names": """object({gvnic_prefix=optional(string), gvnic_start_index=optional(number),
            gvnic_postfix=optional(string), rdma_prefix=optional(string), rdma_start_index=optional(number)})""",
        "additional_networks": INTERFACES,
    },
    "modules/compute/gke-node-pool": {
        **dict.fromkeys(("name", "machine_type", "disk_type", "host_maintenance_interval"), "string"),
        **dict.fromkeys(("static_node_count", "max_pods_per_node", "autoscaling_total_min_nodes"), "number"),
        **dict.fromkeys(("spot", "auto_upgrade", "auto_repair", "run_workload_script"), "bool"),
        **dict.fromkeys(("enable_flex_start", "enable_queued_provisioning"), "bool"),
        "local_ssd_count_ephemeral_storage": "number",
        "zones": "list(string)",
        "guest_accelerator": """list(object({type=optional(string), count=optional(number),
            gpu_driver_installation_config=optional(object({gpu_driver_version=string}))}))""",
        "placement_policy": "object({type=string, name=optional(string)})",
        "reservation_affinity": """object({consume_reservation_type=string,
            specific_reservations=optional(list(object({name=string, project=optional(string)})))})""",
        "additional_networks": INTERFACES,
    },
    "modules/compute/resource-policy": {"name": "string", "group_placement_max_distance": "number"},
    "modules/management/kubectl-apply": {
        "jobset": "object({install=optional(bool), version=optional(string)})",
        "apply_manifests": "list(object({name=optional(string), source=optional(string)}))",
    },
}
SCALARS = {"string": str, "number": int, "bool": bool, "any": object}


def type_of(source, name):
    if root := os.environ.get("TOOLKIT_SOURCE"):
        text = re.sub(r"#.*", "", Path(root, source, "variables.tf").read_text())
        found = re.search(rf'^variable "{name}" .*?^  type\s*=(.*)', text, re.M | re.S)
        text = found and found[1]
    else:
        text = VARIABLES[source].get(name)
    assert text, f"{source} has no variable {name}"
    return parse_type(re.findall(r'"[^"]*"|\w+|[^\s,]', text)[::-1])


def parse_type(tokens):
    """A scalar's name, or a pair of a constructor and its argument. The tokens are in reverse."""
    word = tokens.pop()
    if word in SCALARS:
        return word
    assert tokens.pop() == "("
    if word == "object":
        argument, _ = {}, tokens.pop()
        while (name := tokens.pop()) != "}":
            assert tokens.pop() == "="
            argument[name] = parse_type(tokens)
    else:
        argument = parse_type(tokens)
    depth = 1
    while depth:  # Past the default of an optional field.
        depth += {"(": 1, ")": -1}.get(tokens.pop(), 0)
    return word, argument


def check_value(value, kind, path):
    if value is None or (isinstance(value, str) and value.startswith("$(")):
        return
    match kind:
        case "optional", inner:
            check_value(value, inner, path)
        case ("list" | "set" | "map") as collection, inner:
            assert isinstance(value, dict if collection == "map" else list), f"{path} must be a {collection}"
            for item in value.values() if collection == "map" else value:
                check_value(item, inner, path + "[]")
        case "object", fields:
            required = {name for name, field in fields.items() if field[0] != "optional"}
            assert required <= set(value) <= set(fields), f"{path} has {sorted(value)}, and may have {sorted(fields)}"
            for name, item in value.items():
                check_value(item, fields[name], f"{path}.{name}")
        case scalar:
            assert isinstance(value, SCALARS[scalar]), f"{path} must be a {scalar}"


def check_settings(source, settings):
    for name, value in settings.items():
        check_value(value, type_of(source, name), f"{source}: {name}")
    if source.endswith("gke-node-pool") and settings.get("enable_flex_start"):  # The module's preconditions.
        assert not {"static_node_count", "placement_policy"} & set(settings)
        assert (settings["auto_repair"], settings["spot"], settings["autoscaling_total_min_nodes"]) == (False, False, 0)

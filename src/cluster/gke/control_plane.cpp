#include "xpk/cluster/gke/control_plane.hpp"

#include <fmt/format.h>

#include "xpk/base/version.hpp"
#include "xpk/cluster/features/diagnostics.hpp"
#include "xpk/cluster/features/gpus.hpp"
#include "xpk/cluster/gke/arguments.hpp"
#include "xpk/cluster/gke/versions.hpp"
#include "xpk/gcloud/buckets.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::cluster {
namespace {

using plan::Effect;

std::string workload_pool_flag(const std::string& project) {
  return "--workload-pool=" + gcloud::workload_pool(project);
}

Strings network_flags(const Strings& networks) {
  Strings flags = {"--enable-master-authorized-networks"};
  if (!networks.empty()) flags.push_back("--master-authorized-networks=" + join(networks, ","));
  return flags;
}

Strings privacy_flags(const PrivacyOptions& privacy, const std::string& caller_address) {
  // The DNS endpoint takes calls from any address, whatever the authorized networks are.
  if (!privacy.is_private) return {"--enable-dns-access"};
  Strings flags = {"--enable-private-nodes"};
  if (privacy.private_endpoint) flags.emplace_back("--enable-private-endpoint");
  append(flags, network_flags(authorized_networks(privacy, std::nullopt, caller_address)));
  if (privacy.global_access) flags.emplace_back("--enable-master-global-access");
  if (!privacy.endpoint_subnetwork.empty()) {
    flags.push_back("--private-endpoint-subnetwork=" + privacy.endpoint_subnetwork);
  }
  return flags;
}

Strings creation_flags(const Spec& spec, const Cloud& cloud) {
  Strings flags = {
      "--node-locations=" + cloud.place.zone,
      "--release-channel=" + channel_of(spec),
      "--machine-type=" + spec.default_machine_type,
      fmt::format("--num-nodes={}", spec.default_nodes),
      "--enable-autoscaling",
      "--total-min-nodes=1",
      "--total-max-nodes=1000",
      "--autoscaling-profile=optimize-utilization",
      "--labels=gke_product_type=xpk",
      "--enable-ip-alias",
      "--enable-dataplane-v2",
      "--enable-multi-networking",
  };
  if (picks_its_version(spec)) flags.push_back("--cluster-version=" + master_version(spec, cloud));
  if (spec.is_searching()) {
    flags = with_custom(std::move(flags),
                        Strings{fmt::format("--labels={}={},{}={}", gcloud::asked_zone_label,
                                            spec.searches_from, search_label, made_for_it)});
  }
  if (spec.device.kind != hardware::Kind::gpu) {
    append(flags, {"--location-policy=BALANCED", "--scopes=storage-full,gke-default"});
  }
  for (const hardware::Network& network : primary_networks(spec, cloud)) {
    append(flags, primary_network_flags(network));
  }
  append(flags, privacy_flags(spec.privacy, cloud.caller_address));
  if (gke_runs_diagnostics(spec, master_version(spec, cloud))) flags.emplace_back(diagnostics_flag);
  if (channel_of(spec) == "none") flags.emplace_back("--no-enable-autoupgrade");
  if (spec.identity) flags.push_back(workload_pool_flag(cloud.place.project));
  if (spec.legacy_lustre_port) flags.emplace_back("--enable-legacy-lustre-port");
  if (spec.is_super_slicing()) flags.emplace_back("--enable-slice-controller");
  if (!spec.addons.empty() || value_of(spec.cluster_arguments, "--addons")) {
    // Naming any add-on switches off the two that GKE has by default.
    Strings addons = {"HttpLoadBalancing", "HorizontalPodAutoscaling"};
    append(addons, spec.addons);
    flags.push_back("--addons=" + join(addons, ","));
  }
  return with_custom(std::move(flags), spec.cluster_arguments);
}

/// Adds updates of one cluster, each after the last.
struct Updates {
  const gcloud::ClusterRef& cluster;
  plan::Chain steps;

  void add(std::string title, const Strings& flags) {
    steps.add(std::move(title), gcloud::update_cluster(cluster, flags), Effect::change);
  }
};

void update_privacy(Updates& updates, const Spec& spec, const Cloud& cloud,
                    const gcloud::Cluster& cluster) {
  const PrivacyOptions& privacy = spec.privacy;
  if (privacy.is_private && !cluster.is_private) {
    throw Error(Fault::failure,
                fmt::format("cluster {} is public, and xpk cannot make it private", spec.name),
                "Leave out --private and the flags that imply it, or create another cluster.");
  }
  const Strings networks = authorized_networks(privacy, cluster, cloud.caller_address);
  if (!std::ranges::is_permutation(networks, cluster.authorized_networks) ||
      (!privacy.networks.empty() && !cluster.limits_networks)) {
    updates.add("Set the authorized networks to " + join(networks), network_flags(networks));
  }
  if (privacy.global_access && !cluster.has_global_access) {
    updates.add("Let every region reach the control plane", {"--enable-master-global-access"});
  }
}

/// Tells of the flags that only a new cluster could have followed.
void note_what_stays(plan::Plan& plan, const Spec& spec, const gcloud::Cluster& cluster) {
  const auto pool = std::ranges::find(cluster.pools, kube::default_pool, &gcloud::NodePool::name);
  const Options defaults;
  Strings flags;
  if (spec.default_machine_type != defaults.default_machine_type &&
      (pool == cluster.pools.end() || pool->machine_type != spec.default_machine_type)) {
    flags.emplace_back("--default-pool-cpu-machine-type");
  }
  if (std::to_string(spec.default_nodes) != defaults.default_nodes &&
      (pool == cluster.pools.end() || pool->nodes_per_zone != spec.default_nodes)) {
    flags.emplace_back("--default-pool-cpu-num-nodes");
  }
  if (!cluster.master_version.starts_with(spec.gke_version)) flags.emplace_back("--gke-version");
  if (spec.privacy.private_endpoint && !cluster.has_private_endpoint) {
    flags.emplace_back("--enable-private-endpoint");
  }
  if (!spec.cluster_arguments.empty()) flags.emplace_back("--custom-cluster-arguments");
  if (flags.empty()) return;
  plan.note(
      fmt::format("Cluster {} exists, so its control plane and default pool do not follow {}.",
                  spec.name, join(flags)));
}

}  // namespace

plan::Plan plan_control_plane(const Spec& spec, const Cloud& cloud) {
  plan::Plan plan;
  plan::StepIds after;
  if (const auto& failed = cloud.cluster; failed && failed->status == gcloud::status::error) {
    const bool never_ran =
        failed->node_count == 0 &&
        std::ranges::count(failed->pools, gcloud::status::running, &gcloud::NodePool::status) == 0;
    after = {plan.add({
        .title = "Delete the failed cluster " + spec.name,
        .action = gcloud::delete_cluster(failed->ref),
        .effect = Effect::destroy,
        .loss = never_ran ? ""
                          : fmt::format("Cluster {} is in ERROR. It is deleted with its {}, and "
                                        "made anew.\nGKE says: {}",
                                        spec.name, count_of(failed->node_count, "node"),
                                        failed->status_message),
    })};
  }
  const std::vector<hardware::Network> networks = primary_networks(spec, cloud);
  append(after,
         add_networks(plan, cloud.place, spec.name, networks, cloud.vpc, spec.privacy.is_private));
  if (!cloud.cluster && !cloud.namesakes.empty()) {
    plan.note(fmt::format(
        "There is a cluster {} in {} already. This makes a second one, in {}, and both are billed.",
        spec.name, join(cloud.namesakes), cloud.place.region));
  }
  if (spec.privacy.is_private && networks.empty()) {
    plan.note("The nodes of a private cluster need Cloud NAT to pull images from outside Google.");
  }
  plan.add({.title = "Create cluster " + spec.name,
            .action = gcloud::create_cluster(expected_cluster(spec, cloud).ref,
                                             creation_flags(spec, cloud)),
            .effect = Effect::add,
            .after = std::move(after)});
  return plan;
}

gcloud::Cluster expected_cluster(const Spec& spec, const Cloud& cloud) {
  return {
      .ref = {.project = cloud.place.project, .location = cloud.place.region, .name = spec.name},
      .master_version = master_version(spec, cloud),
      .channel = channel_of(spec),
      .has_dns_endpoint =
          (!spec.privacy.is_private || value_of(spec.cluster_arguments, "--enable-dns-access")) &&
          spec.provisioning.provisioner != Provisioner::gcluster,
      .node_count = spec.default_nodes,
      .is_private = spec.privacy.is_private,
      .has_private_endpoint = spec.privacy.private_endpoint,
      .has_global_access = spec.privacy.global_access,
      .limits_networks = spec.privacy.is_private,
      .authorized_networks = authorized_networks(spec.privacy, std::nullopt, cloud.caller_address),
      .has_identity = spec.identity,
      .addons = spec.addons,
      .has_legacy_lustre_port = spec.legacy_lustre_port,
      .has_slice_controller = spec.is_super_slicing(),
      .optimizes_utilization = true,
      .has_diagnostics = gke_runs_diagnostics(spec, master_version(spec, cloud)),
  };
}

plan::Plan plan_entry(const Cloud& cloud) {
  plan::Plan plan;
  // The DNS endpoint lets a caller in by identity, from any address.
  if (!cloud.cluster || cloud.cluster->has_dns_endpoint || !cloud.cluster->limits_networks)
    return plan;
  const Strings networks = authorized_networks({}, cloud.cluster, cloud.caller_address);
  if (networks != cloud.cluster->authorized_networks) {
    Updates{.cluster = cloud.cluster->ref, .steps = {plan}}.add(
        "Let in this machine's address, " + cloud.caller_address, network_flags(networks));
  }
  return plan;
}

bool switches_lustre_on(const Spec& spec, const gcloud::Cluster& cluster) {
  return (has(spec.addons, lustre_addon) && !has(cluster.addons, lustre_addon)) ||
         (spec.legacy_lustre_port && !cluster.has_legacy_lustre_port);
}

plan::StepIds add_settings(plan::Plan& plan, const Spec& spec, const Cloud& cloud,
                           plan::StepIds after) {
  if (!cloud.cluster) return after;
  const gcloud::Cluster& cluster = *cloud.cluster;
  Updates updates{.cluster = cluster.ref, .steps = {plan, std::move(after)}};
  if (!cloud.cluster_is_new && spec.provisioning.provisioner != Provisioner::gcluster)
    note_what_stays(plan, spec, cluster);
  if (cluster.status == gcloud::status::error || cluster.status == gcloud::status::degraded) {
    plan.note(fmt::format("GKE reports cluster {} as {}: {}", spec.name, cluster.status,
                          cluster.status_message));
  }
  if (spec.is_searching() && !cloud.cluster_is_new && cluster.label(search_label).empty()) {
    std::map<std::string, std::string> labels = cluster.labels;
    labels[gcloud::asked_zone_label] = spec.searches_from;
    labels[search_label] = "pools";
    updates.steps.add("Label the cluster as looking for its slices",
                      gcloud::set_labels(cluster.ref, labels), Effect::change);
  }
  update_privacy(updates, spec, cloud, cluster);
  if (spec.identity && !cluster.has_identity) {
    updates.add("Switch on Workload Identity", {workload_pool_flag(cluster.ref.project)});
  }
  for (const std::string& addon : spec.addons) {
    if (addon == lustre_addon && spec.legacy_lustre_port) {
      if (!switches_lustre_on(spec, cluster)) continue;
      updates.add("Switch on " + addon + " with the legacy port", {"--enable-legacy-lustre-port"});
    } else if (!has(cluster.addons, addon)) {
      updates.add("Switch on " + addon, {"--update-addons=" + addon + "=ENABLED"});
    }
  }
  if (gke_runs_diagnostics(spec, cluster.master_version) && !cluster.has_diagnostics) {
    updates.add("Switch on the managed ML diagnostics", {diagnostics_flag});
  }
  if (spec.is_super_slicing()) {
    constexpr auto least = "1.35.0-gke.274500";
    if (is_older(cluster.master_version, least)) {
      plan.note(fmt::format("Super-slicing may need GKE {}, and the cluster has {}.", least,
                            cluster.master_version));
    }
    if (!cluster.has_slice_controller) {
      updates.add("Switch on GKE's slice controller", {"--enable-slice-controller"});
    }
  }
  return updates.steps.last;
}

void add_end_of_search(plan::Plan& plan, const Spec& spec, const Cloud& cloud,
                       plan::StepIds after) {
  if (!spec.makes_its_cluster() || !cloud.cluster ||
      (!spec.is_searching() && cloud.cluster->label(search_label).empty()))
    return;
  Updates{.cluster = cloud.cluster->ref, .steps = {plan, std::move(after)}}.add(
      "Label the cluster as having its slices", {fmt::format("--remove-labels={}", search_label)});
}

}  // namespace xpk::cluster

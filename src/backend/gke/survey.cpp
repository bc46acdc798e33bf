#include "xpk/backend/gke/survey.hpp"

#include <fmt/format.h>

#include "xpk/base/time.hpp"
#include "xpk/cluster/gke/control_plane.hpp"
#include "xpk/cluster/kept.hpp"
#include "xpk/cluster/kubernetes/flavors.hpp"
#include "xpk/cluster/kubernetes/shares.hpp"
#include "xpk/cluster/toolkit/deployment.hpp"

namespace xpk::backend {
namespace {

/// Whether Cluster Toolkit is to make or change the cluster. Throws Error if it made the cluster,
/// and the spec asks for something else.
bool needs_toolkit(const cluster::Spec& spec, const cluster::Cloud& cloud) {
  if (spec.scope != cluster::Scope::whole || !spec.pool.empty()) return false;
  const cluster::Provisioner provisioner = spec.provisioning.provisioner;
  if (!cloud.cluster ||
      !cluster::is_from_toolkit(*cloud.cluster, cluster::Deployment::of(cloud.place, spec.name))) {
    return provisioner == cluster::Provisioner::gcluster;
  }
  if (provisioner == cluster::Provisioner::gcloud || spec.gpus.blueprint.empty()) {
    throw Error(
        Fault::failure,
        fmt::format("Cluster Toolkit made cluster {}, and only it can change the cluster's pools",
                    spec.name),
        "Name the hardware that the cluster has, with no --provisioner. Or delete it first.");
  }
  Problems problems;
  cluster::check_for_toolkit(problems, spec);
  const gcloud::NodePool* const pool = cluster::find_gpu_pool(spec, cloud);
  if (spec.keeps.size && pool != nullptr && !pool->autoscales && pool->nodes() == 0) {
    problems.add(fmt::format("node pool {} is empty, so there is no size to keep", pool->name),
                 "Pass --num-nodes. After a stop, `xpk cluster start` brings the nodes back.");
  }
  problems.raise(Fault::failure);
  return true;
}

void count_nodes(cluster::Spec& spec, const cluster::Contents& contents) {
  const std::string& type = spec.device.machine_type;
  const auto nodes = contents.own_nodes(spec);
  if (nodes > 0) {
    spec.device.vms_per_slice = static_cast<int>(nodes);
  } else if (spec.scope == cluster::Scope::adapt) {
    throw Error(Fault::failure, fmt::format("cluster {} has no {} nodes to count", spec.name, type),
                "Check the type. If they come on demand, pass the most as --num-nodes.");
  }
}

/// An added pool takes the cluster as it is.
void prepare_for_a_pool(cluster::Spec& spec, cluster::Cloud& cloud) {
  if (cloud.needs_control_plane()) {
    throw Error(Fault::failure,
                fmt::format("cluster {} has failed, or is being deleted", spec.name),
                "Repeat the command that made it, to make it anew.");
  }
  if (!spec.zone.empty()) cloud.place.zone = spec.zone;
  spec.identity = cloud.cluster->has_identity;
}

void follow_failover(Survey& survey) {
  cluster::Cloud& cloud = survey.cloud;
  if (!cloud.cluster || survey.spec.is_searching()) return;
  // An added pool can be in any zone of the cluster's region.
  if (!survey.spec.pool.empty() && has(cloud.place.locations(), cloud.cluster->ref.location))
    return;
  survey.backend.follow(survey.run, cloud.cluster->moved_from(cloud.place));
  cloud.place = survey.backend.target().place.value();
}

void check_market(Survey& survey) {
  const cluster::Spec& spec = survey.spec;
  const cluster::Cloud& cloud = survey.cloud;
  if (!cloud.market || !cloud.buys_first_slices(spec)) return;
  check_supply(survey.run, *cloud.market, spec, cloud.place.project,
               cluster::candidates_of(spec, cloud.place.zone));
}

void observe_rest_of_cloud(Survey& survey) {
  survey.cloud = cluster::observe_cloud(survey.run.executor(), survey.spec, survey.cloud,
                                        survey.run.environment().get("XPK_PUBLIC_IP_URL"));
}

}  // namespace

void check_supply(Run& run, const supply::Market& market, const cluster::Spec& spec,
                  const std::string& project, std::span<const cluster::Candidate> candidates) {
  Strings zones;
  for (const cluster::Candidate& candidate : candidates) {
    if (!has(zones, candidate.zone)) zones.push_back(candidate.zone);
  }
  supply::require_sellers(run.executor(), market, project, spec.device, zones);
  for (const Problem& gap : market.gaps)
    run.warn(Error(Fault::failure, "xpk " + gap.message + ", and goes on", gap.hint));
  for (const auto& [zone, kind] : candidates) {
    if (const auto shortage =
            supply::quota_shortage(market, spec.device, spec.vms() * spec.device.chips_per_vm, kind,
                                   gcloud::region_of(zone)))
      run.warn(Error(Fault::failure, {*shortage}));
  }
}

void Survey::observe_cloud() {
  const std::optional<gcloud::Place>& place = backend.target().place;
  if (!place) return;
  if (!spec.zone.empty() && gcloud::is_region(place->region) &&
      !spec.zone.starts_with(place->region + "-")) {
    throw Error(Fault::usage, fmt::format("pool {} cannot be in {}", spec.pool, spec.zone),
                fmt::format("The nodes of a cluster are all in its region, {}.", place->region));
  }
  cloud = cluster::Cloud::assumed(spec, *place);
  if (!spec.zone.empty()) cloud.place.zone = spec.zone;
  run.observe([&] {
    cloud = {.place = *place};
    const bool seems_new =
        spec.makes_its_cluster() && !run.connector().has_context(spec.name, *place);
    cluster::observe_cluster(run.executor(), spec, cloud, seems_new);
    follow_failover(*this);
    run.if_real([&] { cluster::await_cluster(run.executor(), spec, cloud); });
    if (!spec.pool.empty()) prepare_for_a_pool(spec, cloud);
    if (needs_toolkit(spec, cloud)) spec.provisioning.provisioner = cluster::Provisioner::gcluster;
    if (cloud.cluster) cluster::keep_size(spec, cloud.cluster->pools);
    observe_rest_of_cloud(*this);
    check_market(*this);
  });
}

void Survey::observe_contents() {
  if (const plan::Plan entry = cluster::plan_entry(cloud); !entry.empty()) {
    run.if_real([&] {  // The changes show it too.
      run.execute(entry);
      read_cluster_again();
    });
  }
  const auto read = [&](const access::Link& trial) { read_contents(trial.context); };
  if (!cloud.cluster) {
    link = backend.connect(run, read);
  } else {
    link = cloud.cluster_is_new ? run.connector().reconnect(*cloud.cluster, read)
                                : run.connector().connect(*cloud.cluster, read);
  }
  const bool was_autoprovisioned = spec.autoprovisioning.has_value();
  cluster::keep_recorded(spec, contents, cloud.cluster ? &*cloud.cluster : nullptr);
  if (cloud.cluster && spec.autoprovisioning && !was_autoprovisioned)
    cluster::keep_size(spec, cloud.cluster->pools);  // Pools of any shape count now.
  if (cloud.learn_from(contents, spec)) {
    observe_rest_of_cloud(*this);
    read_contents(link.context);
  }
  pools = cloud.compare(spec);
  if (spec.counts_nodes) count_nodes(spec, contents);
}

void Survey::assume_contents() {
  pools = cloud.compare(spec);
  contents = cluster::Contents::assumed(spec);
  contents.overlay(run.planned_objects());
}

void Survey::read_cluster_again() {
  cluster::observe_cluster(run.executor(), spec, cloud);
  cluster::await_cluster(run.executor(), spec, cloud);
  if (cloud.needs_control_plane())
    throw Error(Fault::failure, fmt::format("cluster {} has failed or is gone", spec.name),
                "Run the same command again.");
}

void Survey::read_contents(const kube::Context& context) {
  pools = cloud.compare(spec);
  contents = cluster::observe_contents(run.executor(), context, spec, pools);
  contents.overlay(run.planned_objects());
}

void Survey::renew() {
  read_contents(link.context);
  cloud.learn_from(contents, spec);
  pools = cloud.compare(spec);
}

plan::Plan Survey::plan_deployment() const {
  const std::string today =
      format_time(wall_time()).substr(0, std::string_view("2030-01-31").size());
  cluster::ToolkitState state = {.deployment = cluster::Deployment::of(cloud.place, spec.name),
                                 .bucket = spec.provisioning.bucket};
  run.observe([&] {
    state = cluster::ToolkitState::observe(run.executor(), cloud.place, spec.name, state.bucket);
    cluster::check_room_for_toolkit(spec, cloud);
  });
  plan::Plan plan = cluster::plan_deployment(spec, cloud, {}, state, today);
  if (plan.losses().empty() || !cloud.cluster) return plan;
  cluster::Contents occupied;
  run.connector().connect(*cloud.cluster, [&](const access::Link& trial) {
    occupied = cluster::observe_contents(run.executor(), trial.context, spec, {});
    occupied.tenants = cluster::Occupancy::observe(run.executor(), trial.context).tenants_by_pool();
  });
  cluster::require_room_for_teams(spec, occupied);
  plan = cluster::plan_deployment(spec, cloud, occupied, state, today);
  // The quota falls only after the nodes have gone, which is too late to ask.
  const std::string stranded =
      cluster::loss_of_quota(spec, occupied, spec.vms() * spec.device.usable_per_vm());
  if (stranded.empty()) return plan;
  return plan::Plan({{.title = "Leave admitted workloads short of nodes",
                      .action = plan::Milestone{},
                      .loss = stranded}})
      .then(plan);
}

}  // namespace xpk::backend

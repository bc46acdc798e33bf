#include "xpk/cluster/as_spec.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/cluster/features/pathways.hpp"
#include "xpk/cluster/teams/members.hpp"
#include "xpk/cluster/toolkit/deployment.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/queueing/demand.hpp"
#include "xpk/queueing/quota.hpp"
#include "xpk/queueing/teams.hpp"

namespace xpk::cluster {
namespace {

using Entries = std::vector<std::pair<std::string, Json>>;

class SpecWriter {
 public:
  explicit SpecWriter(const LiveCluster& live) : live_(live) {}

  Entries write() && {
    const auto own = std::ranges::find(pools_, false, &access::Pool::is_added);
    if (own == pools_.end()) {
      throw Error(Fault::failure, fmt::format("cluster {} has no record of its hardware", name_),
                  "`xpk cluster adapt --help` shows how to write one.");
    }
    const access::Pool pool = completed(*own);
    const bool is_adapted = live_.link.abilities.has_controllers && !has_own_nodes(pool);
    entries_ = {{"xpk", is_adapted ? "cluster adapt" : "cluster create"}, {"cluster", name_}};
    add_place(pool);
    append(entries_, hardware_of(pool));
    if (!is_adapted) add_other_node_pools();
    if (live_.gke) add_settings(*live_.gke, is_adapted);

    Json added = Json::array();
    for (const access::Pool& other : records_.added) {
      Json& item = added.emplace_back(Json::object());
      for (const auto& [key, value] : hardware_of(other)) item[key] = value;
      if (!other.zone.empty() && other.zone != pool.zone) item["zone"] = other.zone;
    }
    if (live_.gke || !is_adapted) entries_.emplace_back("pools", std::move(added));
    entries_.emplace_back("teams", teams());
    return std::move(entries_);
  }

 private:
  std::vector<gcloud::NodePool> node_pools_of(const access::Pool& pool) const {
    std::vector<gcloud::NodePool> found = live_.gke.value_or(gcloud::Cluster()).pools;
    std::erase_if(found, [&](const gcloud::NodePool& any) {
      return !pool_index(pool.is_added ? pool.name : name_, any.name);
    });
    return found;
  }

  bool has_own_nodes(const access::Pool& pool) const {
    if (!live_.gke) return false;
    const gcloud::Place place = gcloud::Place::at(live_.gke->ref.project, live_.gke->ref.location);
    return !node_pools_of(pool).empty() || (pool.vms == 0 && pool.capacity) ||
           is_from_toolkit(*live_.gke, Deployment::of(place, name_));
  }

  /// The records of the cluster's own pool leave out what its flavor and its node pools tell.
  access::Pool completed(access::Pool pool) const {
    const Json& flavor = at(
        live_.contents.find(kube::object("", "ResourceFlavor", queueing::flavor_of(pool, quotas_))),
        "/spec");
    for (const access::Slicing slicing : {access::Slicing::sub, access::Slicing::super}) {
      if (text_at(flavor, "/topologyName") == access::topology_name(slicing))
        pool.slicing = slicing;
    }
    const auto exact = hardware::find_device(
        pool.device.family + "-" + entry_at(flavor, "/nodeLabels", kube::label::tpu_topology));
    if (exact && exact->device_type == pool.device.device_type &&
        exact->topology != pool.device.topology)
      pool.device = *exact;
    for (const gcloud::NodePool& any : live_.gke.value_or(gcloud::Cluster()).pools) {
      const bool is_its_own = pool_index(name_, any.name).has_value();
      if (!any.zones.empty() &&
          (is_its_own || (pool.zone.empty() && !is_of_an_added_pool(any.name))))
        pool.zone = any.zones.front();
    }
    return pool;
  }

  /// An auto-provisioned pool is recorded by its accelerator. Its first node pools have the rest.
  access::Pool with_first_slices(access::Pool pool) const {
    const std::vector<gcloud::NodePool> present = node_pools_of(pool);
    for (const hardware::Device& device : hardware::devices_of(pool.device.family)) {
      if (present.empty() || pool.is_added || device.machine_type != present.front().machine_type)
        continue;
      const gcloud::NodePool& first = present.front();
      const bool is_implied = first.topology.empty() &&
                              (!device.is_multi_host() || first.policy == device.policy_name());
      if (first.topology != device.topology.text() && !is_implied) continue;
      pool.device = device;
      break;
    }
    pool.vms = pool.device.kind == hardware::Kind::gpu && !present.empty()
                   ? std::max(present.front().nodes(), 1)
                   : std::ssize(present) * pool.device.vms_per_slice;
    return pool;
  }

  Entries hardware_of(access::Pool pool) const {
    const std::string flavor = queueing::flavor_of(pool, quotas_);
    if (pool.autoprovisioning) pool = with_first_slices(std::move(pool));
    const hardware::Device& device = pool.device;
    Entries entries = {
        {device.kind == hardware::Kind::tpu ? "tpu-type" : "device-type", device.name},
        {device.kind == hardware::Kind::gpu && pool.vms > 0 ? "num-nodes" : "num-slices",
         pool.vms / device.vms_per_slice}};
    if (pool.slicing != access::Slicing::none)
      entries.emplace_back(pool.slicing == access::Slicing::sub ? "sub-slicing" : "super-slicing",
                           true);
    if (pool.capacity) {
      entries.emplace_back(access::flag_name(pool.capacity->kind).substr(2),
                           pool.capacity->reservations.empty()
                               ? Json(true)
                               : Json(pool.capacity->reservations_as_typed));
    }
    if (pool.scales_to_zero) entries.emplace_back("scale-to-zero", true);
    if (const auto& chips = pool.autoprovisioning) {
      append(entries, Entries{{"enable-autoprovisioning", true},
                              {"autoprovisioning-min-chips", chips->least},
                              {"autoprovisioning-max-chips", chips->most}});
    }
    for (const queueing::Quota& quota : quotas_) {
      const auto amount = static_cast<std::int64_t>(queueing::amount_of(quota.nominal) / 1000);
      if (quota.flavor != flavor || amount == 0) continue;
      if (quota.resource == "memory") entries.emplace_back("memory-limit", quota.nominal);
      if (quota.resource == "cpu" && device.kind != hardware::Kind::cpu)
        entries.emplace_back("cpu-limit", amount);
    }
    if (pool.cpu_limit) entries.emplace_back("cpu-limit", *pool.cpu_limit);
    return entries;
  }

  void add_place(const access::Pool& pool) {
    const access::Link& link = live_.link;
    if (link.gke) {
      const bool is_zonal = gcloud::is_zone(link.gke->location);
      append(entries_,
             Entries{{"project", link.gke->project},
                     {"zone", is_zonal || pool.zone.empty() ? link.gke->location : pool.zone}});
    } else if (link.abilities.has_controllers) {
      entries_.emplace_back("context", link.context.name);
    } else {
      entries_.emplace_back("local", true);
      if (link.abilities.runs_pods) entries_.emplace_back("run", true);
    }
  }

  void add_other_node_pools() {
    const Options usual;
    for (const PoolReport& row : live_.report.pools) {
      if (row.name == kube::pathways_pool) {
        entries_.emplace_back("enable-pathways", true);
        if (row.machine_type != usual.features.pathways_machine_type)
          entries_.emplace_back("pathways-gce-machine-type", row.machine_type);
      }
      if (row.name != kube::default_pool) continue;
      if (row.machine_type != usual.default_machine_type)
        entries_.emplace_back("default-pool-cpu-machine-type", row.machine_type);
      // On GKE, the autoscaler changes their number.
      if (!live_.gke && std::to_string(row.nodes) != usual.default_nodes)
        entries_.emplace_back("default-pool-cpu-num-nodes", row.nodes);
    }
  }

  void add_settings(const gcloud::Cluster& cluster, bool is_adapted) {
    // Naming Workload Identity, or the driver that needs it, would renew the nodes that lack it.
    const bool has_identity = cluster.has_identity &&
                              std::ranges::all_of(cluster.pools, [&](const gcloud::NodePool& pool) {
                                return pool.has_identity || !pool_index(name_, pool.name);
                              });
    if (has_identity) entries_.emplace_back("enable-workload-identity", true);
    for (const Driver& driver : drivers) {
      if (has(cluster.addons, driver.addon) && (has_identity || driver.addon != fuse_addon))
        entries_.emplace_back(driver.flag.substr(2), true);
    }
    if (const auto board = records_.tensorboard()) {
      append(entries_, Entries{{"create-vertex-tensorboard", true},
                               {"tensorboard-name", board->name},
                               {"tensorboard-region", board->region}});
    }
    if (is_adapted || !cluster.is_private) return;
    entries_.emplace_back("private", true);
    if (!cluster.authorized_networks.empty())
      entries_.emplace_back("authorized-networks", cluster.authorized_networks);
    if (cluster.has_private_endpoint) entries_.emplace_back("enable-private-endpoint", true);
    if (cluster.has_global_access) entries_.emplace_back("enable-master-global-access", true);
  }

  Json teams() const {
    Json all = Json::object();
    for (const queueing::Team& team : teams_) {
      all[team.name] = {
          {"quota", team.quota},
          {"borrow", team.borrow ? Json(*team.borrow) : Json("unlimited")},
          {"max-time", team.max_time.count() > 0 ? duration_text(team.max_time) : "none"},
          {"member", members_of(team.name, live_.contents.objects)}};
    }
    return all;
  }

  const LiveCluster& live_;
  const std::string& name_ = live_.link.cluster;
  access::Records records_ = access::Records::among(live_.contents.objects, name_);
  std::vector<access::Pool> pools_ = records_.pools();
  std::vector<queueing::Team> teams_ = queueing::Team::among(live_.contents.objects);
  std::vector<queueing::Quota> quotas_ = queueing::quotas_of(
      live_.contents.find(kube::object("", "ClusterQueue", queueing::QueueRef().cluster_queue)));
  Entries entries_;
};

}  // namespace

std::vector<std::pair<std::string, Json>> as_spec(const LiveCluster& cluster) {
  return SpecWriter(cluster).write();
}

}  // namespace xpk::cluster

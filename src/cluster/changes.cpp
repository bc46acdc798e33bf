#include "xpk/cluster/changes.hpp"

#include <fmt/format.h>

#include "xpk/cluster/features/checkpointing.hpp"
#include "xpk/cluster/features/diagnostics.hpp"
#include "xpk/cluster/features/gpus.hpp"
#include "xpk/cluster/features/pathways.hpp"
#include "xpk/cluster/features/ray.hpp"
#include "xpk/cluster/gke/autoprovisioning.hpp"
#include "xpk/cluster/gke/control_plane.hpp"
#include "xpk/cluster/gke/scaling.hpp"
#include "xpk/cluster/gke/upgrades.hpp"
#include "xpk/cluster/gke/versions.hpp"
#include "xpk/cluster/kubernetes/controllers.hpp"
#include "xpk/cluster/kubernetes/coredns.hpp"
#include "xpk/cluster/kubernetes/flavors.hpp"
#include "xpk/cluster/kubernetes/queues.hpp"
#include "xpk/cluster/kubernetes/shares.hpp"
#include "xpk/cluster/neighbours.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/gcloud/version.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::cluster {
namespace {

using plan::StepIds;

class ChangePlanner {
 public:
  ChangePlanner(const Spec& spec, const Cloud& cloud, const Contents& contents,
                const PoolChanges& pools, const kube::Context& context)
      : spec_(spec),
        cloud_(cloud),
        cluster_(cloud.cluster.value_or(gcloud::Cluster())),
        pools_(pools),
        wanted_(wanted_pool(spec, cloud.place.zone)),
        draft_{.context = context, .contents = contents} {}

  Changes plan() && {
    Problems problems;  // The cluster may have kept the one flag, and the user given the other.
    check_scaling_is_possible(problems, spec_);
    problems.raise(Fault::failure);
    require_room_among_pools(spec_, draft_.contents);
    require_room_for_teams(spec_, draft_.contents);
    const Strings reservations = assign_reservations(spec_, cloud_.place, cloud_.stock, pools_);
    note_doubts();

    // An update can take the control plane away for a while, so nothing runs beside one.
    const StepIds settings =
        add_exclusions(draft_.plan, spec_, cloud_, pools_,
                       add_settings(draft_.plan, spec_, cloud_, mark_lustre()));
    StepIds software = add_controllers(draft_, spec_, nodes_in_the_end(), settings);
    const StepIds controllers = software;
    add_restart();
    StepIds cleared = add_ray_removal(draft_, spec_, settings);
    // A new pool is recorded before it has nodes, so that none of them can be billed unseen.
    const bool is_unrecorded =
        !spec_.pool.empty() && !pools_.added.empty() && !draft_.contents.records(spec_).resources;
    if (!pools_.removed.empty() || !pools_.resized.empty() || is_unrecorded) {
      StepIds lowered = add_records(draft_, spec_, supply_meanwhile(), software);
      if (pools_.is_moving) {
        lowered = set_mark(moving_mark_of(spec_), spec_.capacity.value().reservations_as_typed,
                           "Note that the pools move", lowered);
      }
      append(lowered, cleared);
      if (spec_.is_leaving) lowered = add_autoprovisioning(draft_.plan, spec_, cloud_, {}, lowered);
      cleared = add_removals(distinct(lowered));
    }
    append(software, add_basics(draft_, settings));
    if (spec_.makes_its_cluster()) append(software, add_coredns(draft_, spec_, settings));

    StepIds hardware = add_pools(reservations, cleared);
    append(hardware, add_scaling(draft_, spec_, cloud_, pools_, cleared));
    append(software,
           add_network_pairs(draft_, spec_, cloud_, pools_, distinct(networks_, cleared)));
    append(software, add_installers(draft_, spec_, pools_, settings));
    // A failover makes it only in the zone that has the slices.
    const StepIds heads = add_pathways_pool(
        draft_.plan, spec_, cloud_, spec_.is_searching() ? distinct(cleared, hardware) : cleared);
    append(pool_steps_, heads);
    for (const plan::StepId id : heads) new_pools_[id] = kube::pathways_pool;
    append(software, heads);
    add_features(settings, controllers);
    StepIds renewed =
        set_mark(moving_mark_of(spec_), "", "Note that the old pools have gone", cleared);
    renewed = add_renewals(renewed);
    if (has(spec_.addons, lustre_addon) && spec_.renews_nodes) {
      renewed = set_mark(access::lustre_mark, "", "Note that the nodes have Lustre", renewed);
    }
    append(hardware, renewed);
    hardware = draft_.plan.gather("Wait for the node pools", distinct(hardware));
    add_end_of_search(draft_.plan, spec_, cloud_, add_ending(hardware, software));
    return {.plan = std::move(draft_.plan),
            .pool_steps = std::move(pool_steps_),
            .contents = std::move(draft_.contents),
            .new_pools = std::move(new_pools_)};
  }

  plan::Plan ending() && {
    is_settling_ = true;
    add_end_of_search(draft_.plan, spec_, cloud_, add_ending({}, {}));
    return std::move(draft_.plan);
  }

 private:
  StepIds add_ending(const StepIds& hardware, StepIds software) {
    // For a pool that leaves, that has come first, or GKE would make the deleted nodes again.
    const bool is_done = spec_.is_leaving && !pools_.removed.empty();
    append(software,
           is_done ? hardware : add_autoprovisioning(draft_.plan, spec_, cloud_, pools_, hardware));
    if (spec_.is_leaving && !is_settling_) return add_departure(draft_, spec_, distinct(software));
    return add_flavor_removal(draft_, spec_,
                              add_records(draft_, spec_, supply_in_the_end(), distinct(software)));
  }

  bool has_the_pools_in_hand() const {
    return spec_.makes_pools() || spec_.provisioning.provisioner == Provisioner::gcluster;
  }

  /// A script that keeps a cluster to its spec must not undo a stop unasked.
  void add_restart() {
    const std::optional<access::Stop> stop = draft_.contents.records(spec_).stop_of("");
    if (!spec_.makes_pools() || spec_.slices == 0 || !stop) return;
    // Only `cluster start` can cope with chips that do not come back.
    for (const gcloud::NodePool& pool : pools_.resized) {
      if (!stop->sizes.contains(pool.name)) continue;
      throw Error(
          Fault::failure,
          fmt::format("cluster {} is stopped, and node pool {} is empty", spec_.name, pool.name),
          "Run `xpk cluster start` first. Or give the stopped slices up with --num-slices=0.");
    }
    draft_.plan.add(
        {.title = "End the stop",
         .action = plan::Milestone{},
         .effect = plan::Effect::change,
         .loss = fmt::format("Cluster {} is stopped. This gives it {} again, which is billed.",
                             spec_.name, spec_.device.amount(spec_.vms()))});
  }

  /// The cluster is of use without these, so its records do not wait for them.
  void add_features(const StepIds& settings, const StepIds& controllers) {
    add_checkpointing(draft_, spec_, cloud_, settings);
    add_diagnostics(draft_, spec_, cloud_, controllers);
    if (spec_.features.tensorboard && cloud_.tensorboard_id.empty()) {
      draft_.plan.add(
          gcloud::create_tensorboard(cloud_.place.project, *spec_.features.tensorboard));
    }
  }

  static StepIds distinct(const StepIds& steps, const StepIds& more = {}) {
    std::set<plan::StepId> unique(steps.begin(), steps.end());
    unique.insert(more.begin(), more.end());
    return {unique.begin(), unique.end()};
  }

  std::int64_t nodes_in_the_end() const {
    std::int64_t nodes =
        draft_.contents.nodes + std::ssize(pools_.added) * spec_.device.vms_per_slice;
    for (const auto& [pool, reason] : pools_.removed)
      nodes -= pool.status == gcloud::status::error ? 0 : pool.nodes();
    for (const gcloud::NodePool& pool : pools_.resized) nodes += wanted_.nodes() - pool.nodes();
    return nodes;
  }

  bool has_pathways_pool() const {
    if (cloud_.cluster) return find_pathways_pool(cloud_) != nullptr;
    // Without gcloud, the flavor has to stand for the pool.
    return !draft_.contents.find(kube::object("", "ResourceFlavor", pathways_flavor)).is_null();
  }

  bool is_topology_aware() const {
    if (pools_.added.empty() && places_by_topology(spec_, draft_.contents)) return true;
    const access::Records records = draft_.contents.records(spec_);
    return has_topology_labels(spec_, cloud_, pools_,
                               spec_.capacity ? spec_.capacity : records.capacity());
  }

  Supply supply_in_the_end() const {
    const std::int64_t pools = std::ssize(pools_.staying()) + std::ssize(pools_.added);
    std::int64_t vms = is_settling_ ? pools_.usable_vms(spec_) : pools * spec_.device.vms_per_slice;
    if (!spec_.makes_pools()) vms = spec_.vms();
    return {.vms = vms,
            .autoprovisioning = spec_.autoprovisioning,
            .has_pathways_pool =
                has_pathways_pool() || (!is_settling_ && lacks_pathways_pool(spec_, cloud_)),
            .has_topology_labels = is_topology_aware(),
            .machine = cloud_.machine,
            .zone = cloud_.place.zone,
            .ends_a_stop = has_the_pools_in_hand()};
  }

  Supply supply_meanwhile() const {
    Supply supply = supply_in_the_end();
    supply.vms = pools_.usable_vms(spec_);
    supply.ends_a_stop = false;
    supply.has_pathways_pool = has_pathways_pool();
    if (!cluster_.autoprovisioning.contains(spec_.device.accelerator))
      supply.autoprovisioning.reset();
    return supply;
  }

  void note_doubts() {
    const auto is_of_another_sort = [&](const PoolChanges::Removal& old) {
      return old.pool.status != gcloud::status::error && !has_hardware_of(old.pool, spec_) &&
             pool_index(spec_.name, old.pool.name);
    };
    if (std::ranges::any_of(pools_.removed, is_of_another_sort))
      draft_.plan.note(advice_to_add(spec_));
    if (const Strings unknown =
            spec_.makes_pools() ? check_arguments_against(spec_, pools_.staying()) : Strings();
        !unknown.empty()) {
      draft_.plan.note(fmt::format("Only new node pools get {}. The others stay as they were made.",
                                   join(unknown)));
    }
    if (!pools_.added.empty() && spec_.device.has_network_profile &&
        spec_.device.kind == hardware::Kind::tpu &&
        !gcloud::knows_flag(spec_.gcloud_version, "--accelerator-network-profile")) {
      draft_.plan.note(
          "With this old gcloud, new nodes get one network interface. More would speed up traffic "
          "between slices.");
    }
    if (!pools_.on_other_reservations.empty()) {
      draft_.plan.note(
          fmt::format("These node pools stay on reservations that you did not name: {}.",
                      some_of(pools_.on_other_reservations)));
    }
    const std::int64_t present = draft_.contents.own_nodes(spec_);
    if (!has_the_pools_in_hand() && !spec_.as_pool(0).comes_on_demand() && present != spec_.vms()) {
      draft_.plan.note(
          fmt::format("The queue is set for {} of {}, as you ask, but the cluster has {}. Check "
                      "the type and {}.",
                      count_of(spec_.vms(), "node"), spec_.device.machine_type, present,
                      split(spec_.device.size_flag(0), '=').front()));
    }
    for (const gcloud::NodePool& pool : pools_.kept) {
      if (pool.status != gcloud::status::running_with_error) continue;
      draft_.plan.note(
          fmt::format("Node pool {} runs, but with an error: {}", pool.name, pool.status_message));
    }
  }

  plan::StepId add_pool_step(plan::Step step) {
    return pool_steps_.emplace_back(draft_.plan.add(std::move(step)));
  }

  /// These come before any new pool, because the old ones may hold the quota that it needs.
  StepIds add_removals(const StepIds& after) {
    StepIds steps;
    for (const auto& [pool, reason] : pools_.removed) {
      const bool holds_nothing = pool.status == gcloud::status::error && !pool.has_nodes &&
                                 !draft_.contents.tenants.contains(pool.name);
      steps.push_back(add_pool_step({
          .title = fmt::format("Delete node pool {}{}", pool.name,
                               holds_nothing ? ", which is in ERROR" : ""),
          .action = gcloud::delete_node_pool(cluster_.ref, pool.name),
          .effect = plan::Effect::destroy,
          .after = after,
          .loss = holds_nothing
                      ? ""
                      : loss_of_nodes(pool, "is deleted, because " + reason, draft_.contents),
      }));
    }
    for (const gcloud::NodePool& pool : pools_.resized) {
      const std::string size = count_of(wanted_.nodes(), "VM");
      steps.push_back(add_pool_step({
          .title = fmt::format("Resize node pool {} to {}", pool.name, size),
          .action = gcloud::resize_node_pool(cluster_.ref, pool.name, wanted_.nodes_per_zone),
          .effect = plan::Effect::change,
          .after = after,
          .loss = pool.nodes() < wanted_.nodes()
                      ? ""
                      : loss_of_nodes(pool, "shrinks to " + size, draft_.contents),
      }));
    }
    return steps.empty()
               ? after
               : draft_.plan.gather("Wait for the old node pools to go", std::move(steps));
  }

  StepIds add_pools(const Strings& reservations, StepIds after) {
    if (pools_.added.empty()) return {};
    const hardware::Device& device = spec_.device;
    if (const std::string policy = device.policy_name(spec_.is_super_slicing());
        wanted_.policy == policy && !cloud_.has_policy) {
      after.push_back(draft_.plan.add(gcloud::create_workload_policy(
          cloud_.place, policy, device.topology.text(), spec_.is_super_slicing())));
    }
    networks_ = add_networks(draft_.plan, cloud_.place, spec_.name, pool_networks(spec_, cloud_),
                             cloud_.vpc, /*has_nat=*/false);
    append(after, networks_);
    const std::string version =
        device.kind == hardware::Kind::tpu ? node_version(spec_, cloud_) : "";
    StepIds steps;
    for (const std::string& name : pools_.added) {
      const std::string& reservation = reservations.at(steps.size());
      Strings site = site_flags(spec_, cloud_, reservation);
      append(site, upgrade_flags(spec_, cluster_));
      const Strings flags = pool_flags(spec_, cloud_.place.zone, reservation, version, site);
      steps.push_back(add_pool_step({.title = "Create node pool " + name,
                                     .action = gcloud::create_node_pool(cluster_.ref, name, flags),
                                     .effect = plan::Effect::add,
                                     .after = after}));
      new_pools_[steps.back()] = name;
    }
    return steps;
  }

  /// An empty value takes the mark away.
  StepIds set_mark(const std::string& key, const std::string& value, std::string title,
                   StepIds after) {
    if (draft_.contents.mark(spec_, key) == value) return after;
    Json config_map =
        access::Records::among(draft_.contents.objects, spec_.name).objects(spec_.name).back();
    config_map["data"][key] = value.empty() ? Json() : Json(value);
    return draft_.ensure(std::move(title), std::vector<Json>(1, config_map), std::move(after));
  }

  StepIds mark_lustre() {
    if (!cloud_.cluster || !switches_lustre_on(spec_, cluster_)) return {};
    draft_.plan.note(
        "Only new nodes get the Lustre driver. xpk renews those of its own pools, if you agree. "
        "For another pool, run `gcloud container clusters upgrade --node-pool`.");
    if (pools_.staying().empty() || !spec_.renews_nodes) return {};
    return set_mark(access::lustre_mark, "true", "Note that the nodes lack Lustre", {});
  }

  /// Gives the pools that stay what only new nodes can have.
  StepIds add_renewals(const StepIds& after) {
    if (!spec_.renews_nodes) return after;
    const bool lack_lustre = has(spec_.addons, lustre_addon) &&
                             !draft_.contents.mark(spec_, access::lustre_mark).empty();
    StepIds steps = after;
    for (const gcloud::NodePool& pool : pools_.staying()) {
      plan::Chain renewals{draft_.plan, after};
      const auto renew = [&](std::string_view feature, plan::Action action) {
        renewals.add(
            fmt::format("Renew the nodes of pool {} for {}", pool.name, feature), std::move(action),
            plan::Effect::change,
            loss_of_nodes(pool, fmt::format("gets new nodes, for {}", feature), draft_.contents));
      };
      if (spec_.scope == Scope::whole && spec_.identity && !pool.has_identity) {
        renew("Workload Identity", gcloud::update_node_pool(cluster_.ref, pool.name,
                                                            {"--workload-metadata=GKE_METADATA"}));
      }
      if (lack_lustre)
        renew("Lustre", gcloud::upgrade_node_pool(cluster_.ref, pool.name, pool.version));
      append(steps, renewals.last);
    }
    return distinct(steps);
  }

  const Spec& spec_;
  const Cloud& cloud_;
  gcloud::Cluster cluster_;
  const PoolChanges& pools_;
  gcloud::NodePool wanted_;
  Draft draft_;
  StepIds pool_steps_;
  StepIds networks_;
  std::map<plan::StepId, std::string> new_pools_;
  bool is_settling_ = false;  ///< Whether no pool is to change any more.
};

}  // namespace

Changes plan_changes(const Spec& spec, const Cloud& cloud, const Contents& contents,
                     const PoolChanges& pools, const kube::Context& context) {
  return ChangePlanner(spec, cloud, contents, pools, context).plan();
}

bool has_follow_up(const Spec& spec) {
  return !spec.features.ray_version.empty() || spec.features.tensorboard;
}

plan::Plan plan_follow_up(const Spec& spec, const Cloud& cloud, const Contents& contents,
                          const kube::Context& context) {
  Draft draft{.context = context, .contents = contents};
  add_ray(draft, spec, {});
  if (std::optional<gcloud::Tensorboard> board = spec.features.tensorboard) {
    board->id = cloud.tensorboard_id.empty() ? "<TENSORBOARD_ID>" : cloud.tensorboard_id;
    access::Records records = access::Records::among(contents.objects, spec.name);
    records.set_tensorboard(*board);
    draft.ensure("Record TensorBoard " + board->name,
                 std::vector<Json>(1, records.objects(spec.name).back()), {});
  }
  return std::move(draft.plan);
}

plan::Plan plan_settlement(const Spec& spec, const Cloud& cloud, const Contents& contents,
                           const kube::Context& context) {
  const PoolChanges rest = cloud.compare(spec);
  const PoolChanges pools = {.kept = rest.kept, .resized = rest.resized};
  return ChangePlanner(spec, cloud, contents, pools, context).ending();
}

std::string advice_to_add(const Spec& spec) {
  return fmt::format(
      "This puts {0} in the place of the cluster's hardware. To have both, type pool add in place "
      "of cluster create.",
      spec.device.name);
}

std::string loss_of_nodes(const gcloud::NodePool& pool, std::string_view fate,
                          const Contents& contents) {
  const auto found = contents.tenants.find(pool.name);
  const std::string tenants =
      found == contents.tenants.end()
          ? "Nothing runs on it."
          : fmt::format("Running on it: {}.",
                        some_of(Strings(found->second.begin(), found->second.end())));
  return fmt::format("Node pool {} ({}) {}. {}", pool.name, count_of(pool.nodes(), "VM"), fate,
                     tenants);
}

}  // namespace xpk::cluster

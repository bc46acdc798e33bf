#include "xpk/cluster/changes.hpp"

#include <fmt/format.h>

#include "xpk/cluster/basics.hpp"
#include "xpk/cluster/control_plane.hpp"
#include "xpk/cluster/controllers.hpp"
#include "xpk/cluster/coredns.hpp"
#include "xpk/cluster/queues.hpp"
#include "xpk/cluster/versions.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::cluster {
namespace {

using plan::StepIds;

class ChangePlanner {
 public:
  ChangePlanner(const Spec& spec, const Cloud& cloud, const Inside& inside,
                const PoolChanges& pools, const kube::Context& context)
      : spec_(spec),
        cloud_(cloud),
        cluster_(cloud.cluster.value_or(gcloud::Cluster())),
        pools_(pools),
        wanted_(wanted_pool(spec, cloud.place.zone)),
        draft_{.context = context, .inside = inside} {}

  Changes plan() && {
    const Strings reservations = assign_reservations(spec_, cloud_.place, cloud_.stock, pools_);
    note_doubts();

    // An update can take the control plane away for a while, so nothing runs beside one.
    const StepIds settings = add_settings(draft_.plan, spec_, cloud_, mark_lustre());
    StepIds software = add_controllers(draft_, spec_, nodes_in_the_end(), settings);
    StepIds cleared = settings;
    if (!pools_.removed.empty() || !pools_.resized.empty()) {
      StepIds lowered = add_records(draft_, spec_, supply_meanwhile(), software);
      if (pools_.is_moving) {
        lowered = set_mark(moving_mark, spec_.capacity.value().reservations_as_typed,
                           "Note that the pools move", lowered);
      }
      cleared = add_removals(lowered);
    }
    append(software, add_basics(draft_, settings));
    if (spec_.scope == Scope::whole) append(software, add_coredns(draft_, spec_, settings));

    StepIds hardware = add_pools(reservations, cleared);
    StepIds renewed = set_mark(moving_mark, "", "Note that the old pools have gone", cleared);
    renewed = add_renewals(renewed);
    if (has(spec_.addons, lustre_addon) && spec_.renews_nodes) {
      renewed = set_mark(lustre_mark, "", "Note that the nodes have Lustre", renewed);
    }
    append(hardware, renewed);
    hardware = draft_.plan.gather("Wait for the node pools", distinct(hardware));
    add_ending(hardware, software);
    return {.plan = std::move(draft_.plan), .pool_steps = std::move(pool_steps_)};
  }

  plan::Plan ending() && {
    add_ending({}, {});
    return std::move(draft_.plan);
  }

 private:
  void add_ending(const StepIds& hardware, StepIds software) {
    append(software, add_autoprovisioning(draft_.plan, spec_, cloud_, pools_, hardware));
    add_flavor_removal(draft_, spec_,
                       add_records(draft_, spec_, supply_in_the_end(), distinct(software)));
  }

  static StepIds distinct(const StepIds& steps) {
    const std::set<plan::StepId> unique(steps.begin(), steps.end());
    return {unique.begin(), unique.end()};
  }

  std::int64_t nodes_in_the_end() const {
    std::int64_t nodes =
        draft_.inside.nodes + std::ssize(pools_.added) * spec_.device.vms_per_slice;
    for (const auto& [pool, reason] : pools_.removed)
      nodes -= pool.status == "ERROR" ? 0 : pool.nodes();
    for (const gcloud::NodePool& pool : pools_.resized) nodes += wanted_.nodes() - pool.nodes();
    return nodes;
  }

  Supply supply_in_the_end() const {
    const std::size_t pools = pools_.kept.size() + pools_.resized.size() + pools_.added.size();
    // Without gcloud, Pathways' flavor has to stand for its pool.
    const bool has_pathways_pool =
        cloud_.cluster
            ? std::ranges::count(cluster_.pools, "cpu-np", &gcloud::NodePool::name) > 0
            : !draft_.inside.find(kube::object("", "ResourceFlavor", "cpu-user")).is_null();
    return {.slices = spec_.makes_pools() ? static_cast<int>(pools) : spec_.slices,
            .autoprovisioning = spec_.autoprovisioning,
            .has_pathways_pool = has_pathways_pool,
            .machine = cloud_.machine};
  }

  Supply supply_meanwhile() const {
    Supply supply = supply_in_the_end();
    supply.slices = static_cast<int>(pools_.kept.size());
    if (!cluster_.autoprovisioning.contains(spec_.device.accelerator))
      supply.autoprovisioning.reset();
    return supply;
  }

  void note_doubts() {
    if (!pools_.on_other_reservations.empty()) {
      draft_.plan.note(
          fmt::format("These node pools stay on reservations that you did not name: {}.",
                      some_of(pools_.on_other_reservations)));
    }
    const std::int64_t present =
        std::ranges::count(draft_.inside.node_list, spec_.device.machine_type, &Node::machine_type);
    if (!spec_.makes_pools() && !spec_.autoprovisioning && present != spec_.vms()) {
      draft_.plan.note(
          fmt::format("The queue is set for {} of {}, as you ask, but the cluster has {}. Check "
                      "the type and --num-slices.",
                      count_of(spec_.vms(), "node"), spec_.device.machine_type, present));
    }
    for (const gcloud::NodePool& pool : pools_.kept) {
      if (pool.status != "RUNNING_WITH_ERROR") continue;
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
      const bool holds_nothing =
          pool.status == "ERROR" && !draft_.inside.tenants.contains(pool.name);
      steps.push_back(add_pool_step({
          .title = fmt::format("Delete node pool {}{}", pool.name,
                               holds_nothing ? ", which is in ERROR" : ""),
          .action = gcloud::delete_node_pool(cluster_.ref, pool.name),
          .effect = plan::Effect::destroy,
          .after = after,
          .loss = holds_nothing
                      ? ""
                      : loss_of_nodes(pool, "is deleted, because " + reason, draft_.inside),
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
                      : loss_of_nodes(pool, "shrinks to " + size, draft_.inside),
      }));
    }
    return draft_.plan.gather("Wait for the old node pools to go", std::move(steps));
  }

  StepIds add_pools(const Strings& reservations, StepIds after) {
    if (pools_.added.empty()) return {};
    const hardware::Device& device = spec_.device;
    if (const std::string policy = device.policy_name(spec_.is_super_slicing());
        wanted_.policy == policy && !cloud_.has_policy) {
      after.push_back(draft_.plan.add(gcloud::create_workload_policy(
          cloud_.place, policy, device.topology.text(), spec_.is_super_slicing())));
    }
    const std::string version = node_version(spec_, cloud_);
    StepIds steps;
    for (const std::string& name : pools_.added) {
      const Strings flags =
          pool_flags(spec_, cloud_.place.zone, reservations.at(steps.size()), version);
      steps.push_back(add_pool_step({.title = "Create node pool " + name,
                                     .action = gcloud::create_node_pool(cluster_.ref, name, flags),
                                     .effect = plan::Effect::add,
                                     .after = after}));
    }
    return steps;
  }

  std::vector<gcloud::NodePool> staying_pools() const {
    std::vector<gcloud::NodePool> pools = pools_.kept;
    append(pools, pools_.resized);
    return pools;
  }

  /// An empty value takes the mark away.
  StepIds set_mark(const char* key, const std::string& value, std::string title, StepIds after) {
    if (draft_.inside.mark(spec_, key) == value) return after;
    Json config_map =
        access::Records::among(draft_.inside.objects, spec_.name).objects(spec_.name).back();
    config_map["data"][key] = value.empty() ? Json() : Json(value);
    return draft_.ensure(std::move(title), std::vector<Json>(1, config_map), std::move(after));
  }

  StepIds mark_lustre() {
    if (!cloud_.cluster || !switches_lustre_on(spec_, cluster_)) return {};
    draft_.plan.note(
        "Only new nodes get the Lustre driver. xpk renews those of its own pools, if you agree. "
        "For "
        "another pool, run `gcloud container clusters upgrade --node-pool`.");
    if (staying_pools().empty() || !spec_.renews_nodes) return {};
    return set_mark(lustre_mark, "true", "Note that the nodes lack Lustre", {});
  }

  /// Gives the pools that stay what only new nodes can have.
  StepIds add_renewals(const StepIds& after) {
    if (!spec_.renews_nodes) return after;
    const bool lack_lustre =
        has(spec_.addons, lustre_addon) && !draft_.inside.mark(spec_, lustre_mark).empty();
    StepIds steps = after;
    for (const gcloud::NodePool& pool : staying_pools()) {
      StepIds last = after;
      const auto renew = [&](std::string_view feature, auto action) {
        last = {draft_.plan.add({
            .title = fmt::format("Renew the nodes of pool {} for {}", pool.name, feature),
            .action = std::move(action),
            .effect = plan::Effect::change,
            .after = last,
            .loss =
                loss_of_nodes(pool, fmt::format("gets new nodes, for {}", feature), draft_.inside),
        })};
      };
      if (spec_.scope == Scope::whole && spec_.identity && !pool.has_identity) {
        renew("Workload Identity", gcloud::update_node_pool(cluster_.ref, pool.name,
                                                            {"--workload-metadata=GKE_METADATA"}));
      }
      if (lack_lustre)
        renew("Lustre", gcloud::upgrade_node_pool(cluster_.ref, pool.name, pool.version));
      append(steps, last);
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
};

}  // namespace

Changes plan_changes(const Spec& spec, const Cloud& cloud, const Inside& inside,
                     const PoolChanges& pools, const kube::Context& context) {
  return ChangePlanner(spec, cloud, inside, pools, context).plan();
}

plan::Plan plan_settlement(const Spec& spec, const Cloud& cloud, const Inside& inside,
                           const kube::Context& context) {
  const PoolChanges pools = {.kept = cloud.compare(spec).kept};
  return ChangePlanner(spec, cloud, inside, pools, context).ending();
}

std::string loss_of_nodes(const gcloud::NodePool& pool, std::string_view fate,
                          const Inside& inside) {
  const auto found = inside.tenants.find(pool.name);
  const std::string tenants =
      found == inside.tenants.end()
          ? "Nothing runs on it."
          : fmt::format("Running on it: {}.",
                        some_of(Strings(found->second.begin(), found->second.end())));
  return fmt::format("Node pool {} ({}) {}. {}", pool.name, count_of(pool.nodes(), "VM"), fate,
                     tenants);
}

}  // namespace xpk::cluster

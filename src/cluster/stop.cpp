#include "xpk/cluster/stop.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "xpk/cluster/changes.hpp"
#include "xpk/cluster/kubernetes/draft.hpp"
#include "xpk/cluster/kubernetes/shares.hpp"
#include "xpk/cluster/slices.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/kube/workloads.hpp"
#include "xpk/plan/executor.hpp"
#include "xpk/queueing/quota.hpp"

namespace xpk::cluster {
namespace {

using plan::Effect;

/// Null if it is of none of them.
const access::Pool* owner_of(const gcloud::NodePool& node_pool,
                             std::span<const access::Pool> pools) {
  const hardware::Device* const device = hardware::find_by_machine(node_pool.machine_type);
  return cluster::pool_of(pools, {.name = "",
                                  .pool = node_pool.name,
                                  .machine_type = node_pool.machine_type,
                                  .accelerator = device == nullptr ? "" : device->accelerator,
                                  .added_pool = node_pool.label(kube::label::pool)});
}

/// The workloads that hold chips of xpk's queues.
std::vector<Claim> holders_of_chips(const StopState& state) {
  Strings queues = {queueing::QueueRef().cluster_queue};
  for (const queueing::Team& team : queueing::Team::among(state.contents.objects))
    queues.push_back(team.queue().cluster_queue);
  Strings resources;
  for (const access::Pool& pool : state.pools()) resources.push_back(pool.device.resource());
  std::vector<Claim> claims = state.contents.claims;
  std::erase_if(claims, [&](const Claim& claim) {
    return !has(queues, claim.cluster_queue) ||
           std::ranges::none_of(claim.charges, [&](const queueing::Charge& charge) {
             return has(resources, charge.resource);
           });
  });
  return claims;
}

Strings names_of(std::span<const Claim> claims) {
  Strings names;
  std::ranges::transform(claims, std::back_inserter(names), &Claim::name);
  return names;
}

plan::StepIds add_stop_record(Draft& draft, const std::string& cluster,
                              const access::Records& records, std::string title,
                              plan::StepIds after) {
  return draft.ensure(
      std::move(title),
      std::vector<Json>(1, draft.replacing(records.objects(cluster).back(), "/data")),
      std::move(after));
}

/// Gives the queues the quotas that the draft's records allow.
plan::StepIds add_quotas(Draft& draft, const std::string& cluster, std::string title,
                         plan::StepIds after, std::string loss = {}) {
  Json queue = kube::object(draft.contents.kueue.version, "ClusterQueue",
                            queueing::QueueRef().cluster_queue);
  queue["spec"] = at(draft.contents.find(queue), "/spec");
  if (queue["spec"].is_null()) return after;
  for (const access::Pool& pool : access::Records::among(draft.contents.objects, cluster).pools()) {
    const std::string flavor = queueing::flavor_of(pool, queueing::quotas_of(queue));
    Json* const entry =
        queueing::find_quota(queue["spec"]["resourceGroups"], flavor, pool.device.resource());
    if (entry != nullptr && pool.stop) (*entry)["nominalQuota"] = pool.quota();
  }
  return share_out(draft,
                   {.cluster = cluster,
                    .teams = queueing::Team::among(draft.contents.objects),
                    .objects = std::vector<Json>(1, queue)},
                   std::move(title), std::move(after), std::move(loss));
}

/// The label lets a later run switch on what this one has switched off.
plan::Run switch_workloads(const kube::Context& context, std::span<const Claim> claims,
                           bool active) {
  Json patch = {{"spec", {{"active", active}}}};
  patch["metadata"]["labels"][kube::label::requeue] = active ? Json() : Json("true");
  plan::Run run =
      kube::kubectl(context, {"patch", "--filename=-", "--type=merge", "--patch=" + patch.dump()});
  for (const Claim& claim : claims) run.input += claim.identity.dump() + "\n";
  run.tolerated = {plan::ErrorKind::not_found};
  return run;
}

/// Kueue has no other way to evict some of a queue's workloads than to switch them off and on.
/// Returns the steps after which their pods are being stopped.
plan::StepIds add_requeueing(plan::Plan& plan, const StopState& state, std::vector<Claim> holders) {
  const kube::Context& context = state.link.context;
  std::erase_if(holders, [](const Claim& claim) { return claim.awaits_requeueing; });
  plan::Chain steps{plan};
  if (!holders.empty())
    steps.add("Stop " + some_of(names_of(holders)), switch_workloads(context, holders, false),
              Effect::change);
  plan::StepIds stopping = steps.last;

  std::ranges::copy_if(state.contents.claims, std::back_inserter(holders),
                       &Claim::awaits_requeueing);
  if (holders.empty()) return stopping;
  const auto truth_of = [](const char* type) {
    return fmt::format(R"({{.status.conditions[?(@.type=="{}")].status}})", type);
  };
  const Strings probe = {"get", kube::kueue_workloads, "--all-namespaces",
                         fmt::format("--selector={}", kube::label::requeue),
                         "--output=jsonpath={range .items[*]}ended=" + truth_of("Finished") +
                             ",admitted=" + truth_of("QuotaReserved") + " {end}"};
  steps.add("Wait for their pods to stop", plan::Wait{.probe = kube::kubectl(context, probe),
                                                      .busy_words = {"ended=,admitted=True"},
                                                      .deadline = std::chrono::minutes(30),
                                                      .interval = std::chrono::seconds(2)});
  steps.add("Put them back in their queues", switch_workloads(context, holders, true),
            Effect::change);
  return stopping;
}

}  // namespace

StopState StopState::observe(plan::Executor& executor, const access::Link& link,
                             std::vector<gcloud::NodePool> node_pools) {
  const std::vector<plan::Outcome> replies = executor.read(
      {access::Records::read(link.context, link.cluster), access::get_kueue_api(link.context)});
  StopState state{.link = link,
                  .node_pools = std::move(node_pools),
                  .contents = {.objects = kube::objects_of(replies[0]),
                               .kueue = access::KueueApi::parse(replies[1])}};
  Contents& contents = state.contents;
  if (contents.kueue.version.empty() || state.pools().empty()) {
    throw Error(Fault::failure,
                fmt::format("cluster {} has no queue of TPUs or GPUs", link.cluster),
                "xpk stops only those that `xpk pool list` shows. To take others in, see `xpk "
                "cluster adapt --help`.");
  }
  observe_queues(executor, link.context, contents);
  observe_claims(executor, link.context, contents);
  Occupancy occupancy = Occupancy::observe(executor, link.context);
  contents.tenants = occupancy.tenants_by_pool();
  contents.node_list = std::move(occupancy.nodes);
  return state;
}

std::vector<access::Pool> StopState::pools() const {
  std::vector<access::Pool> all = access::Records::among(contents.objects, link.cluster).pools();
  std::erase_if(all,
                [](const access::Pool& pool) { return pool.device.kind == hardware::Kind::cpu; });
  return all;
}

std::int64_t StopState::nodes_in(const std::string& node_pool) const {
  return std::ranges::count(contents.node_list, node_pool, &Node::pool);
}

void require_stoppable(const StopState& state) {
  Strings ours = names_of(holders_of_chips(state));
  for (const Claim& claim : state.contents.claims) {
    if (claim.cluster_queue.empty()) ours.push_back(claim.name);  // Its pods are on their way out.
  }
  const std::vector<access::Pool> pools = state.pools();
  for (const gcloud::NodePool& pool : state.node_pools) {
    const auto tenants = state.contents.tenants.find(pool.name);
    if (!pool.autoscales || owner_of(pool, pools) == nullptr ||
        tenants == state.contents.tenants.end())
      continue;
    Strings others(tenants->second.begin(), tenants->second.end());
    std::erase_if(others, [&](const std::string& name) { return has(ours, name); });
    if (others.empty()) continue;
    throw Error(Fault::failure,
                fmt::format("node pool {} cannot be stopped: it runs {} outside xpk's queues",
                            pool.name, some_of(others)),
                "GKE's autoscaler would bring the chips back for that. End it first.");
  }
}

plan::Plan plan_closing(const StopState& state) {
  const std::string& cluster = state.link.cluster;
  const std::vector<access::Pool> pools = state.pools();
  access::Records records = access::Records::among(state.contents.objects, cluster);
  for (const access::Pool& pool : pools) {
    access::Stop stop{.sizes = pool.stop.value_or(access::Stop()).sizes};
    for (const gcloud::NodePool& node_pool : state.node_pools) {
      if (owner_of(node_pool, pools) == &pool && !node_pool.autoscales &&
          node_pool.nodes_per_zone > 0)
        stop.sizes[node_pool.name] = node_pool.nodes_per_zone;
    }
    records.set_stop(pool.added_name(), stop);
  }

  const Strings holders = names_of(holders_of_chips(state));
  Draft draft{.context = state.link.context, .contents = state.contents};
  add_quotas(
      draft, cluster, "Have the queues admit nothing to those pools",
      add_stop_record(draft, cluster, records, "Note the sizes of the TPU and GPU pools", {}),
      holders.empty()
          ? ""
          : fmt::format("These go back to their queues, and lose what is not in a checkpoint: {}.",
                        some_of(holders, 20)));
  return std::move(draft.plan);
}

plan::Plan plan_release(const StopState& state) {
  plan::Plan plan;
  const plan::StepIds after = add_requeueing(plan, state, holders_of_chips(state));
  if (!state.link.gke) plan.note("The nodes of a local cluster cost nothing, and stay.");
  const std::vector<access::Pool> pools = state.pools();
  for (gcloud::NodePool pool : state.node_pools) {
    const std::int64_t nodes = state.nodes_in(pool.name);
    if (pool.status == gcloud::status::stopping ||
        (nodes == 0 && (pool.autoscales || pool.nodes() == 0)))
      continue;
    plan::Run resize = gcloud::resize_node_pool(state.link.gke.value(), pool.name, 0);
    if (owner_of(pool, pools) == nullptr) {
      if (pool.has_accelerators)
        plan.note(fmt::format(
            "Node pool {} is not in xpk's records, so it stays and is billed. To empty it: {}",
            pool.name, shell_join(resize.argv)));
    } else if (pool.flex_start) {
      plan.note(
          "GKE removes the flex-start nodes by itself, some minutes after their jobs have "
          "stopped.");
    } else {
      if (!pool.reservation.empty())
        plan.note("A reservation is billed whether it is used or not.");
      if (pool.autoscales || pool.nodes() == 0)
        std::tie(pool.nodes_per_zone, pool.zones) = std::pair(static_cast<int>(nodes), Strings(1));
      plan.add({.title = "Release the nodes of " + pool.name,
                .action = std::move(resize),
                .effect = Effect::destroy,
                .after = after,
                .loss = loss_of_nodes(pool, "gives up its chips, which may not come back",
                                      state.contents)});
    }
  }
  return plan;
}

Refill plan_refill(const StopState& state) {
  Refill refill;
  for (const access::Pool& pool : state.pools()) {
    for (const auto& [name, size] : pool.stop.value_or(access::Stop()).sizes) {
      const auto found = std::ranges::find(state.node_pools, name, &gcloud::NodePool::name);
      if (found == state.node_pools.end()) {
        refill.plan.note(fmt::format(
            "Node pool {} has been deleted. Repeat the command that made it, to make it anew.",
            name));
      } else if (found->nodes_per_zone != size || state.nodes_in(name) < found->nodes()) {
        refill.node_pools.push_back(name);
        refill.plan.add(
            {.title = fmt::format("Bring node pool {} back to {}", name, count_of(size, "VM")),
             .action = gcloud::resize_node_pool(state.link.gke.value(), name, size),
             .effect = Effect::add});
      }
    }
  }
  return refill;
}

plan::Plan plan_opening(const StopState& state, const std::set<std::string>& missing) {
  const std::string& cluster = state.link.cluster;
  access::Records meanwhile = access::Records::among(state.contents.objects, cluster);
  access::Records in_the_end = meanwhile;
  std::int64_t chips = 0;
  for (const access::Pool& pool : state.pools()) {
    if (!pool.stop) continue;
    access::Stop rest{.chips_left = pool.chips(), .sizes = pool.stop->sizes};
    std::erase_if(rest.sizes, [&](const auto& entry) { return !missing.contains(entry.first); });
    for (const gcloud::NodePool& node_pool : state.node_pools) {
      if (!rest.sizes.contains(node_pool.name)) continue;
      std::int64_t vms = rest.sizes[node_pool.name] * std::ssize(node_pool.zones);
      if (pool.device.kind == hardware::Kind::gpu)  // Only a whole slice of TPUs is of use.
        vms -= std::min(vms, state.nodes_in(node_pool.name));
      rest.chips_left -= vms * pool.device.chips_per_vm;
    }
    chips += rest.chips_left = std::max<std::int64_t>(rest.chips_left, 0);
    meanwhile.set_stop(pool.added_name(), rest);
    in_the_end.set_stop(pool.added_name(), rest.sizes.empty() ? std::nullopt : std::optional(rest));
  }

  Draft draft{.context = state.link.context, .contents = state.contents};
  if (std::ranges::any_of(state.pools(),
                          [](const access::Pool& pool) { return pool.stop.has_value(); })) {
    // The record goes last, so that a run which is cut short leaves the sign that there is more to
    // do.
    plan::StepIds last =
        add_stop_record(draft, cluster, meanwhile, "Note which node pools are back", {});
    last =
        add_quotas(draft, cluster, "Give the queues " + count_of(chips, "chip"), std::move(last));
    add_stop_record(draft, cluster, in_the_end, "Note that the stop is over", std::move(last));
  }
  add_requeueing(draft.plan, state, {});
  return std::move(draft.plan);
}

plan::Plan outline_stop(const access::Link& link, bool starts) {
  plan::Plan nodes;
  if (link.gke) {
    plan::Run resize = gcloud::resize_node_pool(*link.gke, "<NODE_POOL>", 0);
    if (starts) resize.argv.back() = "--num-nodes=<NODES>";
    nodes.add({.title = starts ? "Bring each TPU and GPU pool back to its size"
                               : "Release the nodes of each TPU and GPU pool",
               .action = std::move(resize),
               .effect = starts ? Effect::add : Effect::destroy});
  }
  plan::Plan queues(
      {{.title = starts ? "Give the queues their chips"
                        : "Note the sizes of the pools, and take their chips from the queues",
        .action = kube::apply(link.context, {}),
        .effect = Effect::change}});
  queues.note(
      "What goes into the records and the queues depends on the cluster. --preview reads it.");
  if (starts) return nodes.then(queues);
  plan::Chain jobs{queues, {0}};
  const std::array running = {Claim{
      .name = "",
      .identity =
          kube::object(access::KueueApi::newest().version, "Workload", "<RECORD>", "<NAMESPACE>")}};
  jobs.add("Stop the jobs that hold chips", switch_workloads(link.context, running, false),
           Effect::change);
  jobs.add("Put them back in their queues", switch_workloads(link.context, running, true),
           Effect::change);
  return queues.then(nodes);
}

}  // namespace xpk::cluster

#include "xpk/batch/state.hpp"

#include <algorithm>

#include "xpk/hardware/catalog.hpp"
#include "xpk/kube/owners.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/kube/views.hpp"
#include "xpk/plan/reads.hpp"

namespace xpk::batch {
namespace {

std::optional<hardware::Device> device_of(const access::Records& records) {
  std::optional<hardware::Device> chosen;
  for (const auto& [device, vms] : records.devices()) {
    if (!chosen || device.kind == hardware::Kind::gpu) chosen = device;
  }
  return chosen;
}

/// The first pool that has the accelerators that the job asks for, or CPUs if it asks for none.
/// With no word of them, a job takes the GPUs of a cluster that was made for GPUs.
std::vector<access::Pool> pools_of(const Spec& spec, const access::Records& records,
                                   const std::string& cluster) {
  const std::vector<access::Pool> pools = records.pools();
  if (spec.device) return {access::find_pool(pools, spec.device->name, cluster)};
  const Accelerators asked = spec.demand.accelerators.value_or(Accelerators());
  const auto suits = [&](const access::Pool& pool) {
    const hardware::Device& device = pool.device;
    if (!asked.counts.empty())
      return asked.counts.contains(device.resource()) &&
             contains(device.accelerator, replace_all(asked.model, "_", "-"));
    return device.kind == hardware::Kind::cpu ||
           (device.kind == hardware::Kind::gpu && !pool.is_added && !spec.demand.accelerators);
  };
  const auto first = std::ranges::find_if(pools, suits);
  return first == pools.end() ? std::vector<access::Pool>() : std::vector{*first};
}

void observe_hardware(plan::Executor& executor, const access::Link& link, const Spec& spec,
                      const plan::Outcome& reply, State& state) {
  const access::Records records = access::Records::among(kube::objects_of(reply), link.cluster);
  state.pools = pools_of(spec, records, link.cluster);
  const std::string added_pool = state.pools.empty() ? "" : state.pools.front().added_name();
  state.records = records.of(added_pool);
  state.device = device_of(state.records);
  if (state.device && !added_pool.empty()) {
    state.device = state.pools.front().device;
  } else if (state.device && state.device->shares_device_type &&
             state.device->kind == hardware::Kind::tpu) {
    // The records name only the core count, which several topologies can share.
    const std::string selector =
        state.device->accelerator_label() + "=" + state.device->accelerator;
    const kube::Node node = kube::Node::parse(kube::first_item_of(
        executor.read(kube::if_permitted(kube::get_a_node(link.context, selector)))));
    if (const auto exact = hardware::find_device(state.device->family + "-" + node.topology))
      state.device = exact;
  }
  if (!state.device || state.device->kind != hardware::Kind::gpu) return;
  state.needs.uses_account = state.device->has_gpudirect;
  state.gpu_setting = pod::GpuSetting::parse(
      *state.device, link, executor.read(pod::GpuSetting::reads(*state.device, link)), added_pool);
}

void record_queue(const Spec& spec, const plan::Outcome& local_reply,
                  const plan::Outcome& cluster_reply, State& state) {
  const std::vector<queueing::Queue> cluster_queues = queueing::cluster_queues_in(cluster_reply);
  const std::vector<queueing::Queue> local_queues =
      queueing::local_queues_in(local_reply, cluster_queues);
  const queueing::Queue* local = queueing::find_queue(local_queues, spec.queue.name);
  state.lacks_kueue =
      !local_reply.answered() && local_reply.failure.kind != plan::ErrorKind::denied;
  state.lacks_queue = local_reply.answered() && local == nullptr;
  if (local == nullptr) return;
  for (const Json& queue : kube::items_of(local_reply)) {
    if (kube::name_of(queue) == spec.queue.name) state.team = queueing::Team::of(queue);
  }
  if (const queueing::Queue* fed = queueing::find_queue(cluster_queues, local->cluster_queue))
    state.queue = *fed;
}

}  // namespace

State State::assumed(const Spec& spec) {
  State state{.device = spec.device,
              .needs = spec.needs,
              .stock = storage::Stock::assumed(spec.needs),
              .gate = workload::GateState::assumed(spec.gate, spec.queue.space)};
  if (spec.needs.is_of_a_team) state.team = {.name = spec.queue.space};
  return state;
}

State observe(plan::Executor& executor, const access::Link& link, const Spec& spec) {
  const kube::Context& context = link.context;
  State state{.needs = spec.needs};
  plan::Reads reads;
  reads.add(
      kube::if_permitted(access::Records::read(context, link.cluster)),
      [&](const plan::Outcome& reply) { observe_hardware(executor, link, spec, reply, state); });
  reads.add(kube::Account::ask(context), [&](const plan::Outcome& reply) {
    state.owner = kube::Account::parse(reply).person(spec.submitter.user);
  });
  reads.add_all({kube::if_permitted(queueing::get_local_queues(context, spec.queue.space)),
                 kube::if_permitted(queueing::get_cluster_queues(context))},
                [&](auto replies) { record_queue(spec, replies[0], replies[1], state); });
  reads.add_all(storage::first_reads(link, spec.needs), [&](auto replies) {
    state.stock = storage::observe(executor, link, state.needs, replies);
  });
  state.gate.read(reads, context, spec.queue.space, spec.gate);
  reads.run(executor);
  return state;
}

}  // namespace xpk::batch

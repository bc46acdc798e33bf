#include "xpk/batch/state.hpp"

#include "xpk/access/records.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::batch {
namespace {

std::optional<hardware::Device> device_of(const access::Records& records) {
  std::optional<hardware::Device> chosen;
  for (const auto& [device, vms] : records.devices()) {
    if (!chosen || device.kind == hardware::Kind::gpu) chosen = device;
  }
  return chosen;
}

void record_queue(const plan::Outcome& local_reply, const plan::Outcome& cluster_reply,
                  State& state) {
  const std::vector<kube::Queue> cluster_queues = kube::cluster_queues_in(cluster_reply);
  const std::vector<kube::Queue> local_queues = kube::local_queues_in(local_reply, cluster_queues);
  const kube::Queue* local = kube::find_queue(local_queues, kube::local_queue);
  state.lacks_kueue =
      !local_reply.answered() && local_reply.failure.kind != plan::ErrorKind::denied;
  state.lacks_queue = local_reply.answered() && local == nullptr;
  if (local == nullptr) return;
  if (const kube::Queue* fed = kube::find_queue(cluster_queues, local->cluster_queue))
    state.queue = *fed;
}

}  // namespace

State State::assumed(const Spec& spec) {
  return {.needs = spec.needs, .stock = storage::Stock::assumed(spec.needs)};
}

State observe(plan::Executor& executor, const access::Link& link, const Spec& spec) {
  const kube::Context& context = link.context;
  std::vector<plan::Step> reads = {
      kube::if_permitted(kube::get_objects(context, "the cluster's hardware",
                                           access::Records::identities(link.cluster))),
      kube::if_permitted(kube::get_local_queues(context, kube::default_namespace)),
      kube::if_permitted(kube::get_cluster_queues(context))};
  const std::size_t own = reads.size();
  append(reads, storage::first_reads(link, spec.needs));
  const std::vector<plan::Outcome> replies = executor.read(std::move(reads));

  State state{
      .device = device_of(access::Records::among(kube::objects_of(replies[0]), link.cluster)),
      .needs = spec.needs};
  record_queue(replies[1], replies[2], state);
  if (state.device && state.device->kind == hardware::Kind::gpu) {
    state.needs.uses_account = state.device->has_gpudirect;
    state.gpu_setting = workload::GpuSetting::parse(
        *state.device, link, executor.read(workload::GpuSetting::reads(*state.device, link)));
  }
  state.stock = storage::observe(executor, link, state.needs, std::span(replies).subspan(own));
  return state;
}

}  // namespace xpk::batch

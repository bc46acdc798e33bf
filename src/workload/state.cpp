#include "xpk/workload/state.hpp"

#include <fmt/format.h>

#include "xpk/access/controllers.hpp"
#include "xpk/gcloud/compute.hpp"
#include "xpk/image/reference.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/queues.hpp"
#include "xpk/kube/workloads.hpp"

namespace xpk::workload {
namespace {

using access::Slicing;
using kube::if_permitted;  // Users who may only submit jobs can read little else.

plan::Step get_a_node(const kube::Context& context, const std::string& selector) {
  return if_permitted(
      kube::get_path(context, "a node's labels",
                     "/api/v1/nodes?limit=1&labelSelector=" + gcloud::url_encode(selector)));
}

std::string selector_of(const hardware::Device& device, bool with_topology) {
  std::string selector = fmt::format("{}={}", device.accelerator_label(), device.accelerator);
  if (with_topology && device.kind == hardware::Kind::tpu) {
    selector += fmt::format(",{}={}", kube::label::tpu_topology, device.topology.text());
  }
  return selector;
}

Json labels_in(const plan::Outcome& reply) {
  return at(kube::reply_of(reply), "/items/0/metadata/labels");
}

/// The way of slicing by which the recorded hardware could run the workload.
Slicing possible_slicing(const hardware::Device& job, const access::Records& records) {
  for (const auto& [device, vms] : records.devices()) {
    if (device.family != job.family) continue;
    if (device.topology == job.super_slice_cube) return Slicing::super;
    if (device.topology != job.topology && has(device.sub_slices, job.topology))
      return Slicing::sub;
  }
  return Slicing::none;
}

void observe_slicing(plan::Executor& executor, const kube::Context& context, Slicing slicing,
                     State& state) {
  const auto replies =
      executor.read({access::get_kueue_api(context),
                     if_permitted(kube::get_objects(context, "Kueue's version",
                                                    {access::kueue_controller.identity()}))});
  const auto api = access::KueueApi::parse(replies[0]);
  const std::string name = access::topology_name(slicing);
  const std::string path = fmt::format("/apis/{}/topologies/{}", api.topology_version, name);
  if (api.version.empty() || !executor.read(kube::get_path(context, name, path)).answered()) return;
  state.slicing = slicing;
  for (const Json& deployment : kube::objects_of(replies[1])) {
    state.kueue_version = access::installed_version(deployment);
  }
}

/// Does not answer if the cluster lacks the kind.
plan::Step get_if_served(const kube::Context& context, const std::string& what,
                         const Json& identity) {
  plan::Step step = kube::get_objects(context, what, std::vector<Json>(1, identity));
  std::get<plan::Run>(step.action).tolerated = {plan::ErrorKind::not_ready};
  return step;
}

/// `named` is the reply for the workload's own queue. Only if that is not there do the others
/// matter.
void observe_queues(plan::Executor& executor, const kube::Context& context, const Spec& spec,
                    const plan::Outcome& named, State& state) {
  const plan::Outcome reply =
      !kube::objects_of(named).empty()
          ? named
          : executor.read(if_permitted(kube::get_local_queues(context, spec.space)));
  state.lacks_kueue = !reply.answered() && reply.failure.kind != plan::ErrorKind::denied;
  if (!reply.answered()) return;
  state.queues.emplace();
  for (const Json& queue : kube::objects_of(reply)) state.queues->push_back(kube::name_of(queue));
}

/// A failure to find the image is not one of the connection, so it must not be a StepError.
std::vector<plan::Outcome> read_beside_the_image(plan::Executor& executor,
                                                 const std::vector<plan::Step>& reads,
                                                 const access::Link& link, const Spec& spec) {
  plan::Plan plan(reads);
  if (const auto look_up = look_up_image(spec, link)) plan.add(*look_up);
  std::vector<plan::Outcome> replies =
      kube::read_together(executor, {plan.steps().begin(), plan.steps().end()});
  plan::raise_failures(plan, std::span(replies).first(reads.size()));
  if (replies.size() == reads.size() || replies.back().answered()) return replies;
  throw Error(Fault::failure, "cannot find the image " + spec.image,
              replies.back().failure.cause +
                  "\nIf the cluster can pull it all the same, pass --skip-validation.");
}

}  // namespace

std::optional<plan::Step> look_up_image(const Spec& spec, const access::Link& link) {
  if (!spec.checks_image || spec.build || !link.gke || !image::is_google_hosted(spec.image)) {
    return std::nullopt;
  }
  return image::look_up_hosted(spec.image, link.gke->project);
}

Json queue_identity(const Spec& spec) {
  // The one version that every Kueue serves.
  return kube::object("kueue.x-k8s.io/v1beta1", "LocalQueue", spec.queue, spec.space);
}

std::string jobsets_path(const std::string& space) {
  return fmt::format("/apis/{}/namespaces/{}/jobsets", kube::jobset_api, space);
}

plan::Step get_jobset(const kube::Context& context, const std::string& space,
                      const std::string& name) {
  // As a list, so that "not found" can only mean that JobSet is not installed.
  return kube::get_path(context, "workload " + name,
                        jobsets_path(space) + "?fieldSelector=metadata.name%3D" + name);
}

Json jobset_of(const plan::Outcome& reply, const std::string& cluster) {
  if (const std::vector<Json> found = kube::objects_of(reply); reply.answered())
    return found.empty() ? Json() : found.front();
  throw Error(Fault::failure, fmt::format("cluster {} does not have JobSet", cluster),
              "`xpk cluster create` installs it, and `xpk cluster adapt` does on other clusters.");
}

Stored summarise(const Json& jobset) {
  std::string state = flag_at(jobset, "/spec/suspend") ? "not running" : "running";
  if (kube::is_rehearsal(jobset)) state = "rehearsed";
  if (kube::condition_holds(jobset, "Completed")) state = "succeeded";
  if (kube::condition_holds(jobset, "Failed")) state = "failed";
  return {.name = kube::name_of(jobset),
          .uid = text_at(jobset, "/metadata/uid"),
          .state = state,
          .has_pathways_job = text_at(jobset, "/metadata/ownerReferences/0/kind") == "PathwaysJob"};
}

State State::assumed(const Spec& spec, const std::string& cluster) {
  State state{.gpus = GpuSetting::assumed(spec.device, cluster),
              .stock = storage::Stock::assumed(spec.needs)};
  state.records.set_devices(spec.device, spec.vms());
  state.records.set_tensorboard(
      {.region = "<TENSORBOARD_REGION>", .name = "<TENSORBOARD_NAME>", .id = "<TENSORBOARD_ID>"});
  if (spec.device.kind == hardware::Kind::gpu) {
    state.node_labels = {{kube::label::node_pool, cluster + "-np-0"},
                         {kube::label::placement_policy, spec.device.policy_name()}};
  }
  return state;
}

State observe(plan::Executor& executor, const access::Link& link, const Spec& spec) {
  const hardware::Device& device = spec.device;
  const bool labels_matter = device.needs_workload_policy || device.shares_device_type ||
                             device.kind == hardware::Kind::gpu;
  std::vector<plan::Step> reads = {
      kube::get_objects(link.context, "the cluster's records",
                        access::Records::identities(link.cluster)),
      get_if_served(link.context, "workload " + spec.name,
                    kube::object(kube::jobset_api, "JobSet", spec.name, spec.space)),
      if_permitted(get_if_served(link.context, "its queue", queue_identity(spec))),
  };
  if (labels_matter) reads.push_back(get_a_node(link.context, selector_of(device, true)));
  const std::size_t head_read = reads.size();
  if (spec.pathways) {
    reads.push_back(get_a_node(link.context,
                               fmt::format("{}={}", kube::label::node_pool, kube::pathways_pool)));
  }
  const std::size_t gpu_reads = reads.size();
  append(reads, GpuSetting::reads(device, link));
  const std::size_t storage_reads = reads.size();
  append(reads, storage::first_reads(link, spec.needs));
  std::map<std::string, std::size_t> secret_reads;
  for (const SecretVariable& variable : spec.secret_variables) {
    if (!secret_reads.try_emplace(variable.secret, reads.size()).second) continue;
    reads.push_back(if_permitted(kube::get_secret_keys(link.context, spec.space, variable.secret)));
  }
  const std::vector<plan::Outcome> replies = read_beside_the_image(executor, reads, link, spec);

  State state{.records = access::Records::among(kube::objects_of(replies[0]), link.cluster)};
  if (const Json jobset = jobset_of(replies[1], link.cluster); !jobset.is_null()) {
    state.existing = summarise(jobset);
  }
  observe_queues(executor, link.context, spec, replies[2], state);
  state.lacks_pathways_pool =
      spec.pathways && replies[head_read].answered() && labels_in(replies[head_read]).is_null();
  state.gpus =
      GpuSetting::parse(device, link, std::span(replies).first(storage_reads).subspan(gpu_reads));
  state.stock =
      storage::observe(executor, link, spec.needs, std::span(replies).subspan(storage_reads));
  for (const auto& [secret, read] : secret_reads) {
    if (!replies[read].answered()) continue;
    const std::vector<std::string_view> keys = lines(replies[read].out);
    state.secret_keys[secret].assign(keys.begin(), keys.end());
  }
  if (const Slicing slicing = possible_slicing(device, state.records); slicing != Slicing::none) {
    observe_slicing(executor, link.context, slicing, state);
  }
  if (!labels_matter || state.slicing != Slicing::none) return state;

  state.node_labels = labels_in(replies[3]);
  if (!state.node_labels.is_null()) return state;
  // No node shows the way: they are of another shape, or GKE makes them on demand.
  reads = {get_a_node(link.context, selector_of(device, false))};
  if (device.needs_workload_policy && link.gke) {
    reads.push_back(gcloud::describe_policy(
        gcloud::Place::at(link.gke->project, link.gke->location), device.policy_name()));
  }
  const std::vector<plan::Outcome> more = executor.read(std::move(reads));
  state.node_labels = labels_in(more[0]);
  state.lacks_policy = more.size() > 1 && !more[1].answered();
  return state;
}

}  // namespace xpk::workload

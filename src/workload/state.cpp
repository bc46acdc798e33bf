#include "xpk/workload/state.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/access/controllers.hpp"
#include "xpk/gcloud/compute.hpp"
#include "xpk/image/reference.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/owners.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/plan/reads.hpp"
#include "xpk/queueing/queues.hpp"

namespace xpk::workload {
namespace {

using access::Slicing;
using kube::if_permitted;  // Users who may only submit jobs can read little else.

std::string selector_of(const hardware::Device& device, bool with_topology) {
  std::string selector = fmt::format("{}={}", device.accelerator_label(), device.accelerator);
  if (with_topology && device.kind == hardware::Kind::tpu) {
    selector += fmt::format(",{}={}", kube::label::tpu_topology, device.topology.text());
  }
  return selector;
}

Json labels_in(const plan::Outcome& reply) {
  return at(kube::first_item_of(reply), "/metadata/labels");
}

std::string added_pool_of(const State& state) {
  return state.pools.empty() ? "" : state.pools.front().added_name();
}

void take_records(const access::Records& records, const Spec& spec, State& state) {
  state.all_pools = records.pools();
  state.pools = access::pools_for(state.all_pools, spec.device, spec.vms(), spec.capacity);
  state.records = records.of(added_pool_of(state));
}

/// The way of slicing by which the recorded hardware could run the workload.
Slicing possible_slicing(const hardware::Device& job, const access::Records& records,
                         bool has_sub_slices) {
  for (const auto& [device, vms] : records.devices()) {
    if (device.family != job.family) continue;
    if (device.topology == job.super_slice_cube) return Slicing::super;
    if (has(device.sub_slices, job.topology) && (has_sub_slices || device.topology != job.topology))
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
  const std::string name = access::topology_name(slicing, added_pool_of(state));
  const std::string path = fmt::format("/apis/{}/topologies/{}", api.topology_version, name);
  if (api.version.empty() || !executor.read(kube::get_path(context, name, path)).answered()) return;
  state.slicing = slicing;
  for (const Json& deployment : kube::objects_of(replies[1])) {
    state.kueue_version = access::installed_version(deployment);
  }
}

/// Does not answer if the cluster lacks the kind.
plan::Step get_if_served(const kube::Context& context, const std::string& what,
                         const std::vector<Json>& identities) {
  plan::Step step = kube::get_objects(context, what, identities);
  std::get<plan::Run>(step.action).tolerated = {plan::ErrorKind::not_ready};
  return step;
}

/// `named` is the reply for the workload's own queue. Only if that is not there do the others
/// matter.
void observe_queues(plan::Executor& executor, const kube::Context& context, const Spec& spec,
                    const plan::Outcome& named, State& state) {
  if (const std::vector<Json> own = kube::objects_of(named); !own.empty()) {
    state.queues = Strings{spec.queue.name};
    state.team = queueing::Team::of(own.front());
    return;
  }
  const plan::Outcome reply =
      executor.read(if_permitted(queueing::get_local_queues(context, spec.queue.space)));
  state.lacks_kueue = !reply.answered() && reply.failure.kind != plan::ErrorKind::denied;
  if (!reply.answered()) return;
  state.queues.emplace();
  for (const Json& queue : kube::items_of(reply)) {
    state.queues->push_back(kube::name_of(queue));
    if (kube::name_of(queue) == spec.queue.name) state.team = queueing::Team::of(queue);
  }
}

void read_existing(plan::Reads& reads, const access::Link& link, const Spec& spec, State& state) {
  const auto take = [&state](const Json& jobset) {
    if (std::ranges::count(state.existing, kube::name_of(jobset), &Stored::name) == 0)
      state.existing.push_back(summarise(jobset, state.owner));
  };
  // By its first member, a workload learns cheaply that a sweep has its name.
  std::vector<Json> namesakes;
  for (const std::string& name : {spec.name, member_name(spec.name, 0)})
    namesakes.push_back(kube::object(kube::jobset_api, "JobSet", name, spec.queue.space));
  reads.add(get_if_served(link.context, "workload " + spec.name, namesakes),
            [&link, take](const plan::Outcome& reply) {
              if (!reply.answered()) throw no_jobset_api(link.cluster);
              std::ranges::for_each(kube::objects_of(reply), take);
            });
  if (!spec.sweep) return;

  const auto read_all = [&](const kube::Collection& jobsets) {
    reads.add(kube::get_page(link.context, jobsets), [take](const plan::Outcome& reply) {
      std::ranges::for_each(kube::items_of(reply), take);
    });
  };
  kube::Collection jobsets = member_collection(spec.queue.space, spec.name);
  read_all(jobsets);
  constexpr int names_in_a_url = 250;
  for (int first = 0; first < spec.sweep->size(); first += names_in_a_url) {
    Strings names;
    for (int index = first; index < std::min(first + names_in_a_url, spec.sweep->size()); ++index)
      names.push_back(member_name(spec.name, index));
    jobsets.query =
        "labelSelector=" + url_encode(fmt::format("{} in ({}),{}!={}", kube::label::workload,
                                                  join(names, ","), kube::label::sweep, spec.name));
    read_all(jobsets);
  }
}

/// What the record of the workload needs besides.
void read_provenance(plan::Reads& reads, const access::Link& link, const Spec& spec,
                     const Path& code, State& state) {
  if (const auto ask = code.empty() ? std::nullopt : image::Commit::ask(code))
    reads.add(*ask,
              [&state](const plan::Outcome& reply) { state.commit = image::Commit::parse(reply); });
  if (spec.checks_image && spec.runs_a_command() && !spec.build && !has(spec.image, '@') &&
      !look_up_image(spec, link)) {
    reads.add(image::ask_for_digest(spec.image), [&state](const plan::Outcome& reply) {
      state.image_digest = image::digest_in(reply);
    });
  }
}

/// A failure to find the image is not one of the connection, so it must not be a StepError.
std::vector<plan::Outcome> read_beside_the_image(plan::Executor& executor,
                                                 const std::vector<plan::Step>& reads,
                                                 const access::Link& link, const Spec& spec) {
  plan::Plan plan(reads);
  if (const auto look_up = look_up_image(spec, link)) plan.add(*look_up);
  std::vector<plan::Outcome> replies = executor.attempt(plan, plan::Progress::Style::quiet);
  plan::raise_failures(plan, std::span(replies).first(reads.size()));
  if (replies.size() == reads.size() || replies.back().answered()) return replies;
  throw Error(Fault::failure, "cannot find the image " + spec.image,
              replies.back().failure.cause +
                  "\nIf the cluster can pull it all the same, pass --skip-validation.");
}

void read_secret_keys(plan::Reads& reads, const kube::Context& context, const Spec& spec,
                      State& state) {
  std::set<std::string> secrets;
  for (const SecretVariable& variable : spec.secret_variables) secrets.insert(variable.secret);
  for (const std::string& secret : secrets) {
    reads.add(if_permitted(kube::get_secret_keys(context, spec.queue.space, secret)),
              [&state, secret](const plan::Outcome& reply) {
                if (!reply.answered()) return;
                const std::vector<std::string_view> keys = lines(reply.out);
                state.secret_keys[secret].assign(keys.begin(), keys.end());
              });
  }
}

/// For when no node shows the way: they are of another shape, or GKE makes them on demand.
void observe_other_nodes(plan::Executor& executor, const access::Link& link,
                         const hardware::Device& device, State& state) {
  plan::Reads reads;
  reads.add(if_permitted(kube::get_a_node(link.context, selector_of(device, false))),
            [&](const plan::Outcome& reply) { state.node_labels = labels_in(reply); });
  if (device.needs_workload_policy && link.gke) {
    reads.add(gcloud::describe_policy(gcloud::Place::at(link.gke->project, link.gke->location),
                                      device.policy_name()),
              [&](const plan::Outcome& reply) { state.lacks_policy = !reply.answered(); });
  }
  reads.run(executor);
}

}  // namespace

std::optional<plan::Step> look_up_image(const Spec& spec, const access::Link& link) {
  if (!spec.checks_image || spec.build || !link.gke || !image::is_google_hosted(spec.image)) {
    return std::nullopt;
  }
  return image::look_up_hosted(spec.image, link.gke->project);
}

State State::assumed(const Spec& spec, const std::string& cluster) {
  State state{.gate = GateState::assumed(spec.gate, spec.queue.space),
              .gpus = pod::GpuSetting::assumed(spec.device, cluster),
              .stock = storage::Stock::assumed(spec.needs)};
  state.records.set_devices(spec.device, spec.vms());
  if (spec.needs.is_of_a_team) state.team = {.name = spec.queue.space};
  state.records.set_tensorboard(
      {.region = "<TENSORBOARD_REGION>", .name = "<TENSORBOARD_NAME>", .id = "<TENSORBOARD_ID>"});
  if (spec.device.kind == hardware::Kind::gpu) {
    state.node_labels = {{kube::label::node_pool, cluster + "-np-0"},
                         {kube::label::placement_policy, spec.device.policy_name()}};
  }
  return state;
}

State observe(plan::Executor& executor, const access::Link& link, const Spec& spec,
              const Path& code) {
  const hardware::Device& device = spec.device;
  const bool labels_matter = device.needs_workload_policy || device.shares_device_type ||
                             device.kind == hardware::Kind::gpu;
  const kube::Context& context = link.context;
  using Reply = const plan::Outcome&;
  State state;
  plan::Reads reads;
  reads.add(access::Records::read(context, link.cluster), [&](Reply reply) {
    take_records(access::Records::among(kube::objects_of(reply), link.cluster), spec, state);
  });
  reads.add(kube::Account::ask(context), [&](Reply reply) {
    state.owner = kube::Account::parse(reply).person(spec.local_user);
  });
  read_existing(reads, link, spec, state);
  state.gate.read(reads, context, spec.queue.space, spec.gate);
  reads.add(if_permitted(
                get_if_served(context, "its queue", std::vector<Json>(1, spec.queue.identity()))),
            [&](Reply reply) { observe_queues(executor, context, spec, reply, state); });
  if (labels_matter) {
    reads.add(if_permitted(kube::get_a_node(context, selector_of(device, true))),
              [&](Reply reply) { state.node_labels = labels_in(reply); });
  }
  if (spec.pathways) {
    const std::string heads = fmt::format("{}={}", kube::label::node_pool, kube::pathways_pool);
    reads.add(if_permitted(kube::get_a_node(context, heads)), [&](Reply reply) {
      state.lacks_pathways_pool = reply.answered() && labels_in(reply).is_null();
    });
  }
  reads.add_all(pod::GpuSetting::reads(device, link), [&](auto replies) {
    state.gpus = pod::GpuSetting::parse(device, link, replies, added_pool_of(state));
  });
  reads.add_all(storage::first_reads(link, spec.needs), [&](auto replies) {
    state.stock = storage::observe(executor, link, spec.needs, replies);
  });
  bool has_sub_slices = false;
  if (has(device.sub_slices, device.topology)) {
    reads.add(if_permitted(queueing::get_topologies(context)), [&](Reply reply) {
      state.may_be_sub_sliced = !reply.answered() && reply.failure.kind == plan::ErrorKind::denied;
      for (const Json& topology : kube::items_of(reply))
        has_sub_slices |=
            kube::name_of(topology) == access::topology_name(Slicing::sub, added_pool_of(state));
    });
  }
  read_secret_keys(reads, context, spec, state);
  read_provenance(reads, link, spec, code, state);
  const std::vector<plan::Outcome> replies =
      read_beside_the_image(executor, reads.steps(), link, spec);
  reads.hand_out(replies);
  if (replies.size() > reads.steps().size()) state.image_digest = image::digest_in(replies.back());

  if (const Slicing slicing = possible_slicing(device, state.records, has_sub_slices);
      slicing != Slicing::none)
    observe_slicing(executor, context, slicing, state);
  if (labels_matter && state.slicing == Slicing::none && state.node_labels.is_null())
    observe_other_nodes(executor, link, device, state);
  // Only Kueue can choose among pools, and only for pods that would suit each.
  if (state.pools.size() > 1 &&
      (!link.abilities.runs_pods || state.lacks_kueue || state.slicing != Slicing::none))
    state.pools.resize(1);
  return state;
}

}  // namespace xpk::workload

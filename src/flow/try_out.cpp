#include "xpk/flow/try_out.hpp"

#include "xpk/flow/clusters.hpp"

namespace xpk::flow {
namespace {

cluster::Spec cluster_for(const workload::Spec& spec, const std::string& name,
                          const Environment& environment) {
  cluster::Options options{.scope = cluster::Scope::virtual_nodes,
                           .device = {.device_type = spec.device.name}};
  if (spec.device.kind == hardware::Kind::gpu) {
    options.num_nodes = std::to_string(spec.vms());
  } else {
    options.num_slices = std::to_string(spec.slices);
  }
  Problems problems;
  cluster::Spec result = cluster::make_spec(problems, name, options, environment);
  problems.raise(Fault::usage);
  return result;
}

void explain_failure(plan::Executor& executor, Tried& tried) {
  const monitor::Subject& subject = tried.submitted.subject;
  const std::optional<monitor::Status> status = monitor::read_status(executor, subject);
  if (!status) return;
  tried.failure = monitor::describe(
      monitor::read_evidence(executor, subject, *status, monitor::Rivals::if_few));
  if (!tried.failure->first_failure || !tried.failure->first_failure->container) return;
  const auto& [pod, container] = *tried.failure->first_failure;
  if (pod.slice == 0 && pod.worker == 0 &&
      container->name == monitor::PodChoice::first_worker().within(status->jobset).container)
    return;
  constexpr int tail = 30;
  const auto keep = [&text = tried.last_lines.emplace()](std::span<const monitor::LogLine> lines) {
    for (const monitor::LogLine& line : lines) text += monitor::plain_log_text(line.text) + "\n";
    return true;
  };
  monitor::LogReader(subject, {.container = container->name}, tail, keep).read(executor, {&pod, 1});
}

}  // namespace

Tried try_out(Run& run, Backend& backend, const WorkloadRequest& request,
              std::chrono::seconds timeout, const OpenLog& open_log) {
  constexpr std::chrono::seconds patience(3);  // No one can give this cluster what a pod lacks.
  const cluster::Spec cluster =
      cluster_for(request.spec, backend.target().cluster, run.environment());
  require_a_possible_workload(run, backend, request);
  try {
    create_cluster(run, backend, cluster);
    Tried tried{.submitted = submit_workload(run, backend, request).value(), .waited = {}};
    tried.submitted.subject.name = tried.submitted.created.front().name;  // It may be of a sweep.
    tried.waited = wait_for_new(run, tried.submitted.subject,
                                {.timeout = timeout, .patience = patience}, open_log);
    if (has(std::array{Waited::Outcome::failed, Waited::Outcome::deleted}, tried.waited.outcome))
      explain_failure(run.executor(), tried);
    run.perform(backend.plan_removal(run), [&] { backend.forget(run); });
    return tried;
  } catch (const Error& error) {
    if (error.fault() != Fault::interrupted) throw;
    throw Error(Fault::interrupted, "interrupted", "The workload and its cluster are removed.");
  }
}

}  // namespace xpk::flow

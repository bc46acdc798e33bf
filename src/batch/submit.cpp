#include "xpk/batch/submit.hpp"

#include <fmt/format.h>

#include "xpk/batch/jobs.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/owners.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/queueing/checks.hpp"

namespace xpk::batch {
namespace {

Accelerators whole_vm_divided(Problems& problems, const hardware::Device& device, int tasks) {
  if (device.chips_per_vm % tasks != 0) {
    problems.add(fmt::format("the {} of a VM cannot be divided among {} tasks",
                             count_of(device.chips_per_vm, "GPU"), tasks),
                 "Change --ntasks, or give --gpus-per-task.");
  }
  return {.counts = {{gpu_resource, device.chips_per_vm / tasks}}};
}

Accelerators share_of_a_task(Problems& problems, const Spec& spec, const State& state,
                             const std::string& cluster) {
  Accelerators asked = spec.demand.accelerators.value_or(Accelerators());
  if (!state.device) return asked;
  const hardware::Device& device = *state.device;
  const int tasks = spec.layout.tasks_per_pod;
  if (!spec.demand.accelerators && device.kind == hardware::Kind::gpu) {
    return whole_vm_divided(problems, device, tasks);
  }
  const auto misfit = [&](const std::string& wanted) {
    problems.add(fmt::format("{} asks for {}", asked.origin, wanted),
                 fmt::format("Cluster {} has {}, with {} of {} in a VM.", cluster,
                             device.device_type, device.chips_per_vm, device.resource()));
  };
  for (const auto& [resource, count] : asked.counts) {
    if (resource == device.resource() ? count * tasks > device.chips_per_vm
                                      : resource == gpu_resource) {
      misfit(fmt::format("{} of {} in a pod", count * tasks, resource));
    } else if (resource == gpu_resource &&
               !contains(device.accelerator, replace_all(asked.model, "_", "-"))) {
      misfit("GPUs of the model " + asked.model);
    }
  }
  return asked;
}

void check_job_queue(Problems& problems, const Spec& spec, const State& state,
                     const std::string& cluster) {
  if (state.lacks_kueue && spec.gate.hold.holds()) {
    problems.add(fmt::format("cluster {} does not have Kueue, which --dependency needs", cluster),
                 "`xpk doctor` prints the command that installs it.");
  } else if (state.lacks_kueue) {
    problems.note(fmt::format(
        "Cluster {} does not have Kueue, so nothing queues the job or limits its time.", cluster));
  } else if (state.lacks_queue) {
    problems.add(
        fmt::format("cluster {} has no queue {}", cluster, spec.queue.name),
        "The job would wait for ever. `xpk doctor` prints the command that sets the queue up.");
  }
}

/// The Job comes last, so that no crash leaves one that holds quota and has no script.
plan::Plan plan_creation(const Objects& objects, const kube::Context& context) {
  plan::Run companions = kube::create(context, objects.config_map);
  companions.objects.push_back(objects.service);
  plan::Run job = kube::create(context, objects.job);
  job.argv.emplace_back("--output=json");
  plan::Plan plan;
  const plan::StepId stored = plan.add(
      {.title = "Store the script", .action = std::move(companions), .effect = plan::Effect::add});
  plan.add({.title = "Submit job " + kube::name_of(objects.job),
            .action = std::move(job),
            .effect = plan::Effect::add,
            .after = {stored}});
  return plan;
}

plan::Plan plan_ownership(const kube::Context& context, const Json& job, const std::string& uid) {
  const std::string name = kube::name_of(job);
  Json patch;
  patch["metadata"]["ownerReferences"][0] = {
      {"apiVersion", "batch/v1"}, {"kind", "Job"}, {"name", name}, {"uid", uid}};
  return plan::Plan(
      {{.title = "Tie the script to the job",
        .action = kube::kubectl(context, {"patch", "configmap/" + name, "service/" + name,
                                          "--namespace=" + kube::space_of(job), "--type=merge",
                                          "--patch=" + patch.dump()})}});
}

[[noreturn]] void take_back(plan::Executor& executor, const kube::Context& context, const Json& job,
                            const Error& cause) {
  const std::string name = kube::name_of(job);
  executor.take_interrupt();
  std::vector<Problem> problems = cause.problems();
  try {
    executor.run(plan_cancel(context, kube::space_of(job), {{.name = name}}),
                 plan::Progress::Style::quiet);
  } catch (const Error&) {
    problems.push_back({fmt::format("job {} may have been submitted all the same", name),
                        "Look at `xpk job ls` before you submit it again."});
  }
  throw Error(cause.fault(), std::move(problems));
}

}  // namespace

Submission plan_submission(const Spec& spec, const State& state, const access::Link& link,
                           const std::function<void(Json&)>& finish_gate) {
  Problems problems;
  const Accelerators share = share_of_a_task(problems, spec, state, link.cluster);
  check_job_queue(problems, spec, state, link.cluster);
  problems.raise(Fault::failure);

  storage::Mounting mounting = storage::plan_mounting(state.needs, state.stock, link);
  Objects objects = make_objects(spec, share, state, mounting.mounts);
  kube::mark_owner(objects.job, state.owner, state.team ? state.team->name : "");
  // Kueue's limit is for the whole job. Pods that take turns each have all of the time.
  queueing::limit_time(problems, objects.job,
                       spec.layout.takes_turns() ? std::chrono::seconds() : spec.time_limit,
                       state.team);
  if (state.team) {
    queueing::check_share(
        problems, *state.team, state.pools,
        std::int64_t{share.total()} * spec.layout.tasks_per_pod * spec.layout.pods_at_once);
  }
  workload::GatePlan gate = workload::plan_gate(problems, spec.gate, state.gate, spec.name,
                                                {&objects.job, 1}, link, finish_gate);
  problems.raise(Fault::failure);
  if (state.queue) queueing::check_quota(problems, objects.job, *state.queue);
  if (!link.abilities.runs_pods) {
    objects.job["metadata"]["annotations"][kube::rehearsal_annotation] =
        "its rehearsal has not ended";
    // No kubelet would ever confirm that a pod has stopped.
    objects.job["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 0;
  }
  return {.objects = std::move(objects),
          .mounting = std::move(mounting),
          .notes = problems.notes(),
          .gate = std::move(gate)};
}

plan::Plan outline(const Objects& objects, const kube::Context& context) {
  return plan_creation(objects, context).then(plan_ownership(context, objects.job, "<UID>"));
}

Json submit(plan::Executor& executor, const Objects& objects, const kube::Context& context) {
  constexpr auto quietly = plan::Progress::Style::quiet;
  try {
    Json job = kube::reply_of(executor.run(plan_creation(objects, context), quietly).back());
    executor.run(plan_ownership(context, objects.job, kube::uid_of(job)), quietly);
    return job;
  } catch (const plan::StepError& error) {
    if (error.kind() == plan::ErrorKind::already_exists) throw;  // The name is another job's.
    take_back(executor, context, objects.job, error);
  } catch (const Error& error) {
    take_back(executor, context, objects.job, error);
  }
}

}  // namespace xpk::batch

#include "xpk/workload/create.hpp"

#include <fmt/format.h>

#include "xpk/access/old_upstream.hpp"
#include "xpk/gcloud/compute.hpp"
#include "xpk/kube/errand.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/owners.hpp"
#include "xpk/queueing/checks.hpp"
#include "xpk/workload/manifest.hpp"

namespace xpk::workload {
namespace {

using plan::Effect;

/// Kueue would let a workload wait for ever for a queue that does not exist.
void check_queue(Problems& problems, const Spec& spec, const State& state,
                 const access::Link& link) {
  if (state.lacks_kueue && spec.gate.hold.holds()) {
    problems.add(fmt::format("cluster {} does not have Kueue, which --after and --sweep-limit need",
                             link.cluster),
                 "`xpk doctor` prints the command that installs it.");
  } else if (state.lacks_kueue && spec.queue.name != queueing::QueueRef().name) {
    problems.add(fmt::format("cluster {} does not have Kueue, so it has no queue {}", link.cluster,
                             spec.queue.name),
                 "`xpk doctor` prints the command that installs it.");
  } else if (state.lacks_kueue) {
    problems.note(fmt::format("Cluster {} does not have Kueue, so nothing queues the workload.",
                              link.cluster));
  }
  if (state.queues) queueing::check_existence(problems, spec.queue, *state.queues, link);
}

/// A pod would hold its quota, and wait for ever for a key that does not exist.
void check_secrets(Problems& problems, const Spec& spec, const State& state,
                   const access::Link& link) {
  for (const auto& [name, secret, key] : spec.secret_variables) {
    const auto keys = state.secret_keys.find(secret);
    if (keys == state.secret_keys.end() || has(keys->second, key)) continue;
    if (!link.abilities.runs_pods) {
      problems.note(
          fmt::format("A real cluster needs the Secret {} with the key {}.", secret, key));
      continue;
    }
    problems.add(fmt::format("namespace {} has no Secret {} with the key {}, for {}",
                             spec.queue.space, secret, key, name),
                 keys->second.empty()
                     ? fmt::format("Create it: kubectl create secret generic {} --namespace={} "
                                   "--from-file={}=FILE",
                                   secret, spec.queue.space, key)
                     : "Its keys are " + some_of(keys->second) + ".");
  }
}

/// `has_much_at_stake` if something is deleted, pushed, granted or made in the cloud before the
/// submission. None of that may happen for a JobSet that will be refused.
plan::Plan plan_checks(const kube::Context& context, const Json& jobset, const GatePlan& gate,
                       bool has_much_at_stake) {
  plan::Plan plan;
  if (gate.start)
    plan.add({.title = "Validate the gate",
              .action = kube::validate(context, gate.start->first_run()->objects.front())});
  for (Json& job : jobs_to_validate(jobset)) {
    const std::string title = "Validate Job " + kube::name_of(job);
    plan::Run run = kube::validate(context, std::move(job));
    // kubectl's own check would fetch the schemas, and the JobSet's has the same fields.
    run.argv.emplace_back("--validate=false");
    // The server validates before it looks for the name. Submitting needs no right to create Jobs.
    run.tolerated = {plan::ErrorKind::already_exists, plan::ErrorKind::denied};
    plan.add({.title = title, .action = std::move(run)});
  }
  if (has_much_at_stake) {
    plan::Run run = kube::validate(context, jobset);
    run.tolerated = {plan::ErrorKind::already_exists};
    plan.add({.title = "Validate JobSet " + kube::name_of(jobset), .action = std::move(run)});
  }
  return plan;
}

/// The new JobSet reuses the names of the old one's Jobs and Service, so all of those must be gone.
plan::StepId add_removal(plan::Plan& plan, const kube::Context& context, const Spec& spec,
                         const Stored& old, plan::StepIds after) {
  if (!old.pathways_job.empty()) {
    plan::Step owner =
        old_upstream::delete_pathways_job(context, spec.queue.space, old.name, old.pathways_job);
    owner.after = std::move(after);
    after = {plan.add(std::move(owner))};
  }
  const plan::StepId deleted = plan.add({
      .title = "Delete the old workload " + old.name,
      .action =
          kube::remove_exactly(context, jobsets_path(spec.queue.space) + "/" + old.name, old.uid),
      .effect = Effect::destroy,
      .after = std::move(after),
      .loss = fmt::format("Workload {} exists ({}). It is deleted, with its pods and their logs.",
                          old.name, old.condition()),
  });
  return plan.add({
      .title = spec.sweep ? "Wait for the pods of " + old.name + " to stop"
                          : "Wait for its pods to stop",
      .action = kube::await_removal(context, kube::jobsets, spec.queue.space, old.name, old.uid,
                                    std::chrono::minutes(30)),
      .after = {deleted},
  });
}

/// Makes the experiment, and gives the command the variables by which MaxText uploads to it.
plan::StepId add_experiment(Submission& submission, Spec& spec, const State& state,
                            const access::Link& link) {
  const auto board = state.records.tensorboard();
  if (!board || !link.gke) {
    const std::string hardware = state.records.hardware_flags();
    throw Error(
        Fault::failure, fmt::format("cluster {} has no Vertex TensorBoard", link.cluster),
        hardware.empty()
            ? "`xpk cluster adapt --help` shows how to make one."
            : fmt::format("This makes one: xpk cluster adapt {} {} --create-vertex-tensorboard",
                          link.flags(), hardware));
  }
  const std::string& project = link.gke->project;
  std::string name = spec.experiment.value_or("");
  if (name.empty()) name = link.cluster + "-" + spec.name;
  for (const Variable& variable : Variables{{"UPLOAD_DATA_TO_TENSORBOARD", "True"},
                                            {"TENSORBOARD_PROJECT", project},
                                            {"TENSORBOARD_REGION", board->region},
                                            {"TENSORBOARD_NAME", board->name},
                                            {"EXPERIMENT_NAME", name}}) {
    if (!spec.sets(variable.name)) spec.variables.push_back(variable);
  }
  submission.experiment_url = gcloud::experiment_url(project, *board, name);
  return submission.changes.add(gcloud::create_experiment(project, *board, name));
}

/// Whether a member has succeeded or still can.
bool is_on_its_way(const kube::Workload& member, const GateState& gates) {
  const bool has_lost_its_gate =
      member.hold && gates.running && !has(*gates.running, member.hold->gate);
  return !has_lost_its_gate && !member.is_being_deleted &&
         member.state != kube::WorkloadState::failed;
}

/// Decides which of the JobSets in the cluster stay and which go, and gives the workloads to
/// submit.
std::vector<Spec> sort_out(Problems& problems, const Spec& spec, const State& state,
                           Submission& submission) {
  std::vector<Spec> due = spec.members();
  const std::optional<kube::Member> own = due.front().member;
  std::optional<std::string> run;  // That of the sweep which this repeats.
  for (const Stored& old : state.existing) {
    const std::optional<kube::Member>& member = old.summary.member;
    const bool is_of_the_sweep = member && member->sweep == spec.name;
    if (spec.sweep ? old.name == spec.name : is_of_the_sweep) {
      problems.add(
          fmt::format("{} is the name of a {}", spec.name, spec.sweep ? "workload" : "sweep"),
          "Choose another name, or delete that first.");
    } else if (is_of_the_sweep && !spec.replaces_all && member->digest == own->digest) {
      run = member->run;
      if (is_on_its_way(old.summary, state.gate)) {
        submission.kept.push_back(old);
      } else if (!old.is_gone) {
        submission.replaced.push_back(old);
      }
    } else if (!old.is_gone &&
               (is_of_the_sweep || std::ranges::count(due, old.name, &Spec::name) > 0)) {
      submission.replaced.push_back(old);
    }
  }
  std::erase_if(due, [&](const Spec& one) {
    return std::ranges::count(submission.kept, one.name, &Stored::name) > 0;
  });
  for (Spec& one : due) {
    if (run) one.member->run = *run;
  }
  return due;
}

Json jobset_for(const Spec& spec, const Placement& placement, const State& state,
                const access::Link& link, std::span<const storage::Mount> mounts) {
  Json jobset = make_jobset(spec, placement, mounts);
  if (!link.abilities.runs_pods)
    jobset["metadata"]["annotations"][kube::rehearsal_annotation] = "its rehearsal has not ended";
  kube::mark_owner(jobset, state.owner, state.team ? state.team->name : "");
  if (spec.member) spec.member->mark(jobset);
  spec.provenance.mark(jobset);
  return jobset;
}

void check_cluster(Problems& problems, const Spec& spec, const State& state,
                   const access::Link& link, std::span<const storage::Mount> mounts) {
  if (state.team)
    queueing::check_share(problems, *state.team, state.pools,
                          std::int64_t{spec.slices} * spec.device.chips());
  for (const storage::Mount& mount : mounts) {
    if (!link.gke || !mount.uses_nodes_account || spec.device.has_gpudirect) continue;
    problems.note(
        fmt::format("The pods reach the bucket of {} as their node's service account, which xpk "
                    "grants nothing. Once it is detached and attached again, they act as {}.",
                    mount.origin, kube::service_account));
  }
  check_queue(problems, spec, state, link);
  check_secrets(problems, spec, state, link);
}

/// One kubectl stores them all, and prints the name and the uid of each.
plan::Step submission_step(const kube::Context& context, const Spec& spec,
                           const std::vector<Json>& jobsets) {
  plan::Run run = kube::create(context, {});
  run.objects = jobsets;
  run.argv.emplace_back(kube::names_and_uids);
  if (!spec.sweep)
    return {
        .title = "Submit workload " + spec.name, .action = std::move(run), .effect = Effect::add};
  run.argv.emplace_back("--validate=false");  // One that is like the others has been validated.
  run.deadline += std::chrono::seconds(jobsets.size());
  return {.title = fmt::format("Submit {} of sweep {}", count_of(std::ssize(jobsets), "workload"),
                               spec.name),
          .action = std::move(run),
          .effect = Effect::add};
}

}  // namespace

Submission plan_create(Spec spec, const State& state, const access::Link& link,
                       const Finish& finish) {
  Submission submission;
  submission.keeps_members = !spec.replaces_all;
  plan::Plan& plan = submission.changes;
  plan::StepIds before;
  if (spec.experiment) before.push_back(add_experiment(submission, spec, state, link));
  const Placement placement = place(spec, state, link.cluster);
  submission.mounting = storage::plan_mounting(spec.needs, state.stock, link);
  Problems problems;
  for (const Spec& member : sort_out(problems, spec, state, submission)) {
    Json& jobset = submission.jobsets.emplace_back(
        jobset_for(member, placement, state, link, submission.mounting.mounts));
    if (finish.jobset) finish.jobset(jobset);
    if (problems.all().empty()) queueing::limit_time(problems, jobset, spec.time_limit, state.team);
  }
  check_cluster(problems, spec, state, link, submission.mounting.mounts);
  const auto has_a_limit = [](const Json& jobset) {
    return !kube::label_of(jobset, kube::label::time_limit).empty();
  };
  if (state.lacks_kueue || std::ranges::none_of(submission.jobsets, has_a_limit))
    spec.gate.ends_jobs = false;
  GatePlan gate =
      plan_gate(problems, spec.gate, state.gate, spec.name, submission.jobsets, link, finish.gate);
  problems.raise(Fault::failure);
  if (submission.jobsets.empty()) return submission;

  for (const std::string& note : problems.notes()) plan.note(note);
  for (const std::string& note : placement.notes) plan.note(note);
  if (state.lacks_policy && link.gke) {
    before.push_back(plan.add(
        gcloud::create_workload_policy(gcloud::Place::at(link.gke->project, link.gke->location),
                                       spec.device.policy_name(), spec.device.topology.text())));
  }
  plan::StepIds removals;
  for (const Stored& old : submission.replaced)
    removals.push_back(add_removal(plan, link.context, spec, old, before));
  plan::Chain steps{plan, removals.empty() ? before : removals};
  if (gate.start) steps.add(gate.start->title, gate.start->action, Effect::add);
  plan::Step last = submission_step(link.context, spec, submission.jobsets);
  steps.add(last.title, std::move(last.action), last.effect);
  // The last has the longest name.
  submission.checks = plan_checks(
      link.context, submission.jobsets.back(), gate,
      plan.steps().size() > 1 || spec.build || spec.sweep || submission.mounting.has_grants);
  submission.gate_setup = std::move(gate.setup);
  return submission;
}

std::map<std::string, std::string> submit(plan::Executor& executor, const Submission& submission) {
  const Json& first = submission.jobsets.front();
  try {
    std::map<std::string, std::string> uids;
    const plan::Outcome created = executor.run(submission.changes).back();
    for (const std::string_view line : lines(created.out))
      uids.emplace(split(line, ' ').front(), split(line, ' ').back());
    return uids;
  } catch (const plan::StepError& error) {
    if (submission.jobsets.size() + submission.kept.size() > 1) {
      std::vector<Problem> problems = error.problems();
      problems.push_back(
          {fmt::format("sweep {} may be there in part", kube::label_of(first, kube::label::sweep)),
           submission.keeps_members ? "Run the command again. It submits only what is missing."
                                    : "The same command would replace all of it. Rerun the members "
                                      "that are missing by their own names."});
      throw Error(Fault::failure, std::move(problems));
    }
    if (error.kind() != plan::ErrorKind::already_exists &&
        error.kind() != plan::ErrorKind::conflict)
      throw;
    throw Error(Fault::failure,
                fmt::format("another workload {} was submitted meanwhile, and is left as it is",
                            kube::name_of(first)),
                "Choose another name, or run the command again to replace it.");
  }
}

std::string details_url(const gcloud::ClusterRef& cluster, const std::string& space,
                        const std::string& name) {
  return gcloud::console_url(cluster.project,
                             fmt::format("kubernetes/service/{}/{}/{}/{}/details", cluster.location,
                                         cluster.name, space, name));
}

std::string logs_url(const gcloud::ClusterRef& cluster, const std::string& space,
                     const std::string& name, std::string_view job) {
  const std::string query =
      fmt::format(R"(resource.type="k8s_container"
resource.labels.project_id="{}"
resource.labels.location="{}"
resource.labels.cluster_name="{}"
resource.labels.namespace_name="{}"
resource.labels.pod_name:"{}-{}-0-0-"
severity>=DEFAULT)",
                  cluster.project, cluster.location, cluster.name, space, name, job);
  return gcloud::console_url(
      cluster.project,
      fmt::format("logs/query;query={};storageScope=project;duration=P1D", url_encode(query)));
}

}  // namespace xpk::workload

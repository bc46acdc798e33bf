#include "workload_submitter.hpp"

#include <fmt/format.h>

#include "xpk/agent/driver/demand.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/local/running.hpp"
#include "xpk/workload/pathways.hpp"

namespace xpk::cli {
namespace {

workload::Spec spec_for(Session& session, workload::Options options) {
  options.flag_order = session.given_flags();
  workload::Spec spec = workload::make_spec(session.problems(), options, session.environment());
  for (const workload::Variable& variable : spec.variables) {
    if (variable.is_private) session.hide_variable(variable.name);
  }
  return spec;
}

Receipt receipt_for(const workload::Spec& spec, const access::Link& link,
                    const std::string& experiment_url) {
  Json result = {{"name", spec.name},
                 {"cluster", link.cluster},
                 {"namespace", spec.queue.space},
                 {"device_type", spec.device.device_type},
                 {"slices", spec.slices},
                 {"pods", spec.pods()},
                 {"image", spec.image}};
  std::string text = fmt::format("Submitted workload {} to cluster {}: {}.\n", spec.name,
                                 link.cluster, spec.device.amount(spec.vms()));
  if (link.gke) {
    const std::string details = workload::details_url(*link.gke, spec.queue.space, spec.name);
    const std::string logs =
        workload::logs_url(*link.gke, spec.queue.space, spec.name,
                           spec.pathways ? workload::head_job : workload::replicated_job);
    result.update({{"details_url", details}, {"logs_url", logs}});
    // Many guides tell their readers to look for the first of these lines.
    text += fmt::format("[XPK] Follow your workload here: {}\n", details);
    text +=
        fmt::format("[XPK] The log of its {}: {}\n", spec.pathways ? "head" : "first worker", logs);
  }
  if (!experiment_url.empty()) {
    result["tensorboard_url"] = experiment_url;
    text += fmt::format("[XPK] Its TensorBoard experiment: {}\n", experiment_url);
  }
  if (!spec.runs_a_command()) {
    text += fmt::format(
        "Once it runs, forward the proxy's port, and start your client with JAX_PLATFORMS=proxy "
        "and\n"
        "JAX_BACKEND_TARGET=grpc://127.0.0.1:29000:\n"
        "  kubectl port-forward --namespace={} job/{}-{}-0 29000\n",
        spec.queue.space, spec.name, workload::head_job);
  }
  return {.document = std::move(result), .text = std::move(text)};
}

}  // namespace

Submitter::Submitter(Session& session, const WorkloadOptions& options, const TargetOptions& typed,
                     const access::Target& cluster)
    : session_(session), options_(options), spec_(spec_for(session, options.workload)) {
  spec_.checks_image = !session.common().skip_validation;
  spec_.needs.project_number = session.common().project_number;
  const workload::Options& given = options.workload;
  PayloadBuilder::Request request{.image = spec_.image,
                                  .is_image_chosen = given.image || given.build.base,
                                  .uses_image = options.uses_image,
                                  .scripts = spec_.build};
  // A ready image would bring the user's scripts. Without it they have to come from here.
  if (!cluster.agent_folder.empty() && given.image && !options.uses_image)
    request.scripts = image::make_build(session.problems(), {});
  payload_ = PayloadBuilder::make(session, cluster, std::move(request));
  if (cluster.is_local) fit_to_local_cluster(cluster);
  if (spec_.build) image_.emplace(session, *spec_.build, given.build, typed);
  if (spec_.experiment && !typed.context.empty()) {
    session.problems().add("--context names no project for --use-vertex-tensorboard",
                           "Name the cluster by --project and --zone.");
  }
}

/// Takes out of the spec what only a real cluster has a use for. It has been checked all the same.
void Submitter::fit_to_local_cluster(const access::Target& cluster) {
  Problems& problems = session_.problems();
  spec_.checks_image = false;
  spec_.capacity.reset();
  spec_.experiment.reset();
  if (spec_.build && cluster.rehearses())
    problems.note("A rehearsal builds and pushes no image. Its pods name the base image.");
  spec_.build.reset();
  if (const std::string usual = workload::Options().scheduler; spec_.scheduler != usual) {
    problems.note(fmt::format("A local cluster places pods with the default scheduler, not {}.",
                              spec_.scheduler));
    // Nothing here would open the gate.
    if (spec_.scheduler == workload::gating_scheduler) spec_.scheduler = usual;
  }
  if (cluster.rehearses()) return;
  if (spec_.pathways) {
    problems.add("Pathways cannot run on a local cluster",
                 "Its servers need TPUs. A local cluster that is made without --run rehearses it.");
  }
  if (!std::exchange(spec_.debug.dump_url, "").empty())
    problems.note(
        "A local cluster copies nothing to the cloud, so it has no use for --debug-dump-gcs.");
  if (std::ranges::any_of(spec_.needs.one_offs,
                          [](auto& mount) { return !mount.bucket.empty(); })) {
    problems.note(
        fmt::format("A bucket is a folder in {}. Nothing comes from Cloud Storage.",
                    (agent::Folder{cluster.agent_folder}.volumes() / "buckets").string()));
  }
  local::check_container_count(problems, std::int64_t{spec_.vms()} * spec_.containers);
}

void Submitter::assume(const std::string& cluster) {
  state_ = workload::State::assumed(spec_, cluster);
}

void Submitter::observe(const access::Link& link) {
  state_ = workload::observe(session_.executor(), link, spec_);
}

void Submitter::make_plan(const access::Link& link) {
  if (payload_) spec_.payload = payload_->text();
  submission_ = workload::plan_create(spec_, state_, link);
  if (!payload_) return;
  Problems problems;  // A patch may have added containers.
  local::check_container_count(problems,
                               agent::containers_of(agent::pod_sets_of(submission_.jobset)));
  problems.raise(Fault::usage);
}

void Submitter::check(const access::Link& link) {
  if (image_) spec_.image = image_->placeholder(link);
  make_plan(link);
  if (session_.is_dry_run()) return;
  session_.executor().run(submission_.checks, plan::Progress::Style::quiet);
  if (image_) image_->prepare();
}

plan::Plan Submitter::outline(const access::Link& link) const {
  save_manifest();
  plan::Plan plan;
  if (const auto look_up = workload::look_up_image(spec_, link)) plan.add(*look_up);
  plan.then(submission_.checks);
  if (image_) plan.then(image_->outline(link));
  if (payload_) plan.then(payload_->outline());
  return plan.then(submission_.mounting.plan).then(submission_.changes);
}

std::optional<Receipt> Submitter::submit(const access::Link& link) {
  if (!session_.confirm(submission_.changes, "Replace it?")) return std::nullopt;
  // The push comes first, since only trying it shows whether the registry allows it.
  if (image_) spec_.image = image_->push(link);
  if (payload_) payload_->prepare();
  if (image_ || payload_) make_plan(link);
  save_manifest();
  for (const std::string& note : storage::prepare(session_.executor(), submission_.mounting))
    session_.console().note(note);
  workload::submit(session_.executor(), submission_);
  if (payload_) payload_->hand_over();
  return receipt_for(spec_, link, submission_.experiment_url);
}

void Submitter::save_manifest() const {
  namespace fs = std::filesystem;
  const Path file = options_.manifest_file;
  if (file.empty()) return;
  std::error_code absent;  // It has the values of the variables, and an old file keeps its mode.
  if (fs::is_regular_file(file, absent))
    fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  write_file(file, to_yaml(submission_.jobset), 0600);
}

}  // namespace xpk::cli

#include "xpk/commands/workload/request.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/table.hpp"
#include "xpk/image/reference.hpp"
#include "xpk/workload/create.hpp"
#include "xpk/workload/pathways.hpp"

namespace xpk::commands {
namespace {

void bind_container(Flags& flags, workload::Options& options, bool& uses_image) {
  flags.section("Image");
  flags.add("--docker-image IMAGE", options.image, "Run this image as it is, and build none.");
  flags.add("--base-docker-image IMAGE", options.build.base,
            fmt::format("Add the script directory to this image. Else {}.", image::default_base));
  flags.add("--script-dir DIR", options.build.folder,
            "What the image gets at /app, less what .dockerignore names. Else this directory.");
  flags.add("--image-repository PATH", options.build.repository,
            "Where to push the image. Else the setting image-repository or gcr.io/PROJECT.");
  flags.make_rivals({"--docker-image", "--base-docker-image"});
  flags.make_rivals({"--docker-image", "--script-dir"});
  flags.add("--docker-image-pull-secret NAME", options.pull_secret,
            "The Secret that lets the cluster pull the image.");
  bind_use_image(flags, uses_image);

  flags.add("--requirements FILE", options.requirements_file,
            "Have pip install these packages in each container, before the command.");

  flags.section("Container");
  flags.add("--docker-name NAME", options.container_name, "The name of the container.");
  flags.add("--env NAME=VALUE", options.env, "Set a variable. Repeat the flag for more.");
  flags.add("--env-file FILE", options.env_files,
            "Read variables from a file. Of these and --env, the last value wins.");
  flags.add("--env-from-secret NAME=SECRET:KEY", options.env_from_secrets,
            "Set a variable from a key of a Secret. Repeat the flag for more.");
  flags
      .add("--use-parallel-containers", options.parallel_containers,
           "On tpu7 and tpu7x, share each VM between two containers. On unless switched off.")
      .is_negatable = true;
}

void bind_scheduling(Flags& flags, workload::Options& options) {
  flags.section("Scheduling and restarts");
  flags.add("--queue NAME", options.queue.name, "The LocalQueue of the namespace that it joins.");
  bind_priority(flags, options.priority);
  flags.add("--time-limit DURATION", options.time_limit,
            "Have Kueue end it once it has run for this long, such as 8h. Else the team's limit.");
  flags.add("--scheduler NAME", options.scheduler, "The Kubernetes scheduler.");
  flags.add(
      "--max-restarts N", options.max_restarts,
      "How often the workload may restart. Else 20 on Spot and flex-start VMs, and 0 on others.");
  flags.add("--restart-on-exit-codes LIST", options.restart_on_exit_codes,
            "Codes that restart it besides 42 and 127-255, such as 1,3-5. Others fail it at once.");
  flags.add("--restart-on-user-code-failure", options.restart_on_user_code_failure,
            "Let every code but 0 restart it.");
  flags
      .add("--termination-grace-period-seconds N", options.grace_seconds,
           "The time between SIGTERM and SIGKILL.")
      .aliases = {"-tgps"};
  flags.add("--ttl-seconds-after-finished N", options.ttl_seconds,
            "How long the workload stays in the cluster once it has ended. [default: 43200]");

  flags.section("Capacity, among several pools of one type or with node auto-provisioning");
  bind(flags, options.capacity);
}

void bind_series(Flags& flags, workload::Options& options) {
  flags.section("Sweeps and chains");
  flags.add(
      "--sweep NAME=A,B", options.sweep,
      "Submit a workload for each value of a variable. Repeat the flag for all combinations.");
  flags.add("--sweep-limit N", options.sweep_limit, "Run at most N of them at a time.");
  flags.add(
      "--after WORKLOAD", options.after,
      "Hold it until that workload, sweep or batch job has succeeded. Repeat the flag for more.");
}

void bind_debugging(Flags& flags, workload::DebugOptions& options) {
  flags.section("Debugging");
  flags.add("--enable-debug-logs", options.logs, "Make the TPU runtime log in detail.");
  flags.add("--debug-dump-gcs URL", options.dump_url, "Copy XLA's dump to gs://BUCKET/PATH.");
  flags.add("--deploy-stacktrace-sidecar", options.stacktrace_sidecar,
            "Add a container that prints the stack traces written to /tmp/debugging.");
}

void bind_integrations(Flags& flags, workload::Options& options) {
  flags.section("Checkpoints in memory");
  flags.add("--ramdisk-directory PATH", options.ramdisk.directory,
            "Mount the node's checkpoint volume here.");
  flags.add("--mtc-enabled", options.ramdisk.is_multi_tier,
            "Take it from multi-tier checkpointing, which `cluster create --enable-mtc` sets up.");

  flags.cloud_section("Vertex TensorBoard");
  flags.add("--use-vertex-tensorboard", options.uses_tensorboard,
            "Make an experiment in the cluster's TensorBoard, and tell the command of it.");
  flags.add("--experiment-name NAME", options.experiment, "Its name. Else CLUSTER-WORKLOAD.");
}

void bind_pathways(Flags& flags, workload::PathwaysOptions& options) {
  flags.section("Pathways");
  flags.add("--colocated-python-sidecar-image IMAGE", options.sidecar_image,
            "Run this beside each worker, for colocated Python.");
  if (!options.is_wanted) {
    flags.add("--use-pathways", options.is_wanted, "Do as `workload create-pathways` does.");
    return;
  }
  flags.add("--headless", options.headless,
            "Run no command. A client of yours connects to port 29000 of the head.");
  flags.add("--elastic-slices N", options.elastic_slices,
            "How many slices may be away while the workload goes on.");
  flags.add("--max-slice-restarts N", options.max_slice_restarts,
            "With --elastic-slices, how often a slice may restart.");
  flags.add("--pathways-gcs-location URL", options.scratch_url, "Where Pathways keeps its files.");
  flags.add("--server-image IMAGE", options.server_image,
            "The image of the workers and the resource manager. Else Google's latest.");
  flags.add("--proxy-server-image IMAGE", options.proxy_image, "The same, for the proxy.");
  flags.add("--custom-pathways-server-args WORDS", options.server_arguments,
            "More arguments for the resource manager, split at spaces.");
  flags.add("--custom-pathways-proxy-server-args WORDS", options.proxy_arguments,
            "The same, for the proxy.");
  flags.add("--custom-pathways-worker-args WORDS", options.worker_arguments,
            "The same, for the workers.");
}

std::string check_repository(Session& session, std::string repository,
                             const access::Target& target) {
  const char* source = "--image-repository";
  if (repository.empty()) {
    source = "the setting image-repository";
    repository = session.config().find("image-repository").value_or("");
  }
  if (!repository.empty()) {
    image::check_repository(session.problems(), source, repository);
  } else if (!target.is_on_gke()) {
    session.problems().add("--context names no project to push the image to",
                           "Pass --image-repository, or an image that is ready as --docker-image.");
  }
  return repository;
}

/// Gives the text for them.
std::string add_members(Json& result, const workload::Spec& spec, const flow::Submitted& submitted,
                        Width width) {
  const std::string& cluster = submitted.subject.link.cluster;
  result.update({{"members", Json::array()}, {"kept", submitted.kept}});
  if (submitted.created.empty()) {
    return fmt::format(
        "Cluster {0} has all of sweep {1} already, so nothing was submitted. `xpk workload rerun "
        "{1}` runs it again.\n",
        cluster, spec.name);
  }
  std::vector<Strings> rows;
  for (const kube::Workload& job : submitted.created) {
    result["members"].push_back({{"name", job.name}, {"values", job.member->variables()}});
    rows.push_back({"", job.name, join(job.member->values, " ")});
  }
  return fmt::format(
      "Submitted sweep {} to cluster {}: {}, each on {}.\n{}{}", spec.name, cluster,
      count_of(std::ssize(rows), "workload"), spec.device.amount(spec.vms()),
      format_table(rows, width, /*gap=*/2),
      submitted.kept.empty()
          ? ""
          : fmt::format("Submitted before, and left as they are: {}.\n", some_of(submitted.kept)));
}

}  // namespace

void WorkloadOptions::bind_essentials(Flags& flags, std::string name_help) {
  flags.section("Workload");
  flags.add("--workload NAME", workload.name, std::move(name_help));
  flags.add(
      "--command TEXT", workload.command,
      workload.pathways.is_wanted ? "What bash runs in the head." : "What bash runs on every VM.");
  flags.add("--patch FILE", workload.patch_files,
            "Change the JobSet with a JSON Patch or a merge patch, in YAML or JSON.");
}

void WorkloadOptions::bind_the_rest(Flags& flags) {
  bind(flags, workload.device);
  flags.add("--num-slices N", workload.num_slices, "How many slices it takes.");
  flags.add("--num-nodes N", workload.num_nodes, "For GPUs, how many VMs it takes. [default: 1]");
  bind_pathways(flags, workload.pathways);
  bind_container(flags, workload, uses_image);
  bind(flags, workload.mounts);
  bind_series(flags, workload);
  bind_scheduling(flags, workload);
  bind_integrations(flags, workload);
  bind_debugging(flags, workload.debug);
  flags.add("--output-manifest-file FILE", manifest_file,
            "Save the JobSet in this file, in a dry run too.");
}

flow::WorkloadRequest WorkloadOptions::check(Session& session, const flow::Backend& backend) const {
  Problems& problems = session.problems();
  workload::Options options = workload;
  options.flag_order = session.given_flags();
  options.queue.space = backend.target().space;
  // Where nodes pull no images, the files of the first run stand for its image.
  if (origin && origin->files.empty() && !origin->image.empty() &&
      backend.abilities().pod_server.empty()) {
    options.image = origin->image;
    options.build = {};
    if (!has(origin->image, '@'))
      problems.note(fmt::format(
          "The digest of {} was not recorded, so its tag is taken as it is now.", origin->image));
  }
  flow::WorkloadRequest request{
      .spec = workload::make_spec(problems, options, session.environment()),
      .manifest_file = manifest_file,
      .origin = origin};
  workload::Spec& spec = request.spec;
  for (const workload::Variable& variable : spec.variables) {
    if (variable.is_private) session.run().options().private_variables.push_back(variable.name);
  }
  spec.needs.is_of_a_team = !backend.target().team.empty();
  spec.checks_image = !session.common().skip_validation;
  spec.needs.project_number = session.common().project_number;
  request.payload = {.image = spec.image,
                     .is_image_chosen = options.image || options.build.base,
                     .uses_image = uses_image,
                     .scripts = spec.build,
                     .has_scripts_in_image = options.image.has_value(),
                     .containers = std::int64_t{spec.vms()} * spec.containers};
  if (origin && !origin->files.empty()) {
    request.payload.earlier_files = origin->files;
    if (!origin->image.empty()) request.payload.image = origin->image;
  }
  backend.check_and_adapt(problems, request.payload);
  backend.check_and_adapt(problems, spec);
  if (spec.build)
    request.repository = check_repository(session, options.build.repository, backend.target());
  if (spec.experiment && !backend.target().is_on_gke()) {
    problems.add("a context names no project for --use-vertex-tensorboard",
                 "Name the cluster by --project and --zone.");
  }
  return request;
}

Receipt Receipt::of(const Session& session, const workload::Spec& spec,
                    const flow::Submitted& submitted) {
  // Scripts and many guides look for the lines of a pipe.
  const auto line_for = [&](std::string_view label, std::string_view url) {
    return session.width() ? session.terminal().link(label, url) + "\n"
                           : fmt::format("[XPK] {}: {}\n", label, url);
  };
  const access::Link& link = submitted.subject.link;
  Json result = {{"name", spec.name},
                 {"cluster", link.cluster},
                 {"namespace", spec.queue.space},
                 {"device_type", spec.device.device_type},
                 {"slices", spec.slices},
                 {"pods", spec.pods()},
                 {"image", submitted.image}};
  std::string text = fmt::format("Submitted workload {} to cluster {}: {}.\n", spec.name,
                                 link.cluster, spec.device.amount(spec.vms()));
  if (spec.sweep) text = add_members(result, spec, submitted, session.width());
  if (submitted.created.empty())
    return {.document = std::move(result), .text = session.hints().completed(text)};
  text += text_of_hold(submitted.hold);
  if (submitted.hold) result["after"] = submitted.hold->after;
  if (link.gke) {
    const std::string& name = submitted.created.front().name;
    const std::string details = workload::details_url(*link.gke, spec.queue.space, name);
    const std::string logs =
        workload::logs_url(*link.gke, spec.queue.space, name,
                           spec.pathways ? workload::head_job : workload::replicated_job);
    result.update({{"details_url", details}, {"logs_url", logs}});
    text += line_for("Follow your workload here", details);
    text += line_for(spec.pathways ? "The log of its head" : "The log of its first worker", logs);
  }
  if (!submitted.experiment_url.empty()) {
    result["tensorboard_url"] = submitted.experiment_url;
    text += line_for("Its TensorBoard experiment", submitted.experiment_url);
  }
  if (!spec.runs_a_command()) {
    text += fmt::format(
        "Once it runs, forward the proxy's port, and start your client with JAX_PLATFORMS=proxy "
        "and\n"
        "JAX_BACKEND_TARGET=grpc://127.0.0.1:29000:\n"
        "  {}\n",
        session.hints().command(fmt::format("xpk workload port-forward {} 29000", spec.name)));
  }
  return {.document = std::move(result), .text = std::move(text)};
}

std::string next_commands(const Session& session, const workload::Spec& spec) {
  if (!session.width()) return "";
  const std::string first = spec.sweep ? workload::member_name(spec.name, 0) : spec.name;
  std::vector<Strings> rows;
  for (const std::string& words :
       {fmt::format("{} {}", spec.sweep ? "list" : "describe", spec.name),
        "logs " + first + " --follow", "wait " + spec.name})
    rows.push_back({"", session.hints().command("xpk workload " + words)});
  return "Next:\n" + format_table(rows, session.width(), /*gap=*/2);
}

void WaitOptions::bind(Flags& flags) {
  flags.add("--timeout SECONDS", timeout, "Stop waiting after this long. Else after a week.");
}

std::chrono::seconds WaitOptions::check(Session& session) const {
  if (!timeout || *timeout == "-1")
    return std::chrono::weeks(1);  // -1 is upstream's word for that.
  return std::chrono::seconds(check_number(session.problems(), "--timeout", *timeout, {0}));
}

}  // namespace xpk::commands

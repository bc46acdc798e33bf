#include "xpk/workload/spec.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/hardware/gpu.hpp"
#include "xpk/image/reference.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/plan/secrets.hpp"
#include "xpk/workload/pathways.hpp"
#include "xpk/workload/requirements.hpp"

namespace xpk::workload {
namespace {

using hardware::Kind;

std::string check_command(Problems& problems, const std::optional<std::string>& command) {
  // On GPUs it is also the value of a variable.
  constexpr std::size_t longest = limits::argument_bytes - sizeof("COMMAND=");
  if (!command || trim(*command).empty()) {
    problems.add(command ? "--command is empty" : "--command is required",
                 "Pass what each container should run, such as --command='python3 train.py'.");
  } else if (!is_text(*command)) {
    problems.add("--command is not UTF-8 text");
  } else if (command->size() > longest) {
    problems.add("--command is over the limit of 128 KiB", "Put it in a script in the image.");
  }
  return command.value_or("");
}

/// Nothing if the image is given ready.
std::optional<image::Build> check_build(Problems& problems, const Options& options) {
  if (!options.image) return image::make_build(problems, options.build);
  image::check_image(problems, "--docker-image", *options.image);
  if (options.build.base || options.build.folder) {
    problems.add("--docker-image excludes --base-docker-image and --script-dir",
                 "It runs as it is. To add your directory to it, pass it as --base-docker-image.");
  }
  if (!options.build.repository.empty()) {
    problems.note("--image-repository has no effect: with --docker-image nothing is built.");
  }
  return std::nullopt;
}

Variables check_variables(Problems& problems, const Options& options, const Environment& local) {
  Strings order = options.flag_order;
  if (order.empty()) {
    order.assign(options.env_files.size(), "--env-file");
    order.insert(order.end(), options.env.size(), "--env");
  }
  VariableCollector collector(problems);
  std::size_t flags = 0;
  std::size_t files = 0;
  for (const std::string& flag : order) {
    if (flag == "--env") collector.add_flag(options.env.at(flags++));
    if (flag != "--env-file") continue;
    try {
      const std::string& file = options.env_files.at(files++);
      if (!file.empty()) collector.add_file(read_text_file(file), file, local);
    } catch (const Error& error) {
      problems.add(error);
    }
  }
  return std::move(collector).take();
}

/// The container that runs the command.
void check_container(Problems& problems, const Options& options, const Environment& local,
                     Spec& spec) {
  if (!spec.runs_a_command()) {
    if (!trim(options.command.value_or("")).empty() || options.image || options.build.base ||
        options.build.folder || !options.env.empty() || !options.env_files.empty() ||
        !options.env_from_secrets.empty() || options.requirements_file) {
      problems.note(
          "With --headless no command runs, so it, its image and its variables are unused.");
    }
    return;
  }
  spec.command = check_command(problems, options.command);
  spec.image = options.image.value_or(options.build.base.value_or(image::default_base));
  spec.build = check_build(problems, options);
  if (spec.build) spec.build->platform = "linux/" + hardware::GpuFamily::of(spec.device).processor;
  spec.variables = check_variables(problems, options, local);
  spec.secret_variables = parse_secret_flags(problems, options.env_from_secrets, spec.variables);
  if (options.requirements_file)
    spec.requirements = read_requirements(problems, *options.requirements_file);
}

/// 42 asks for a restart. From 127 up, the program was not found or was killed by a signal.
std::vector<int> check_exit_codes(Problems& problems, const Options& options) {
  constexpr int highest = 255;
  const int lowest = options.restart_on_user_code_failure ? 1 : 127;
  std::set<int> codes = {42};
  for (int code = lowest; code <= highest; ++code) codes.insert(code);
  for (const std::string_view item : split(options.restart_on_exit_codes, ',')) {
    if (trim(item).empty()) continue;
    const std::vector<std::string_view> ends = split(item, '-');
    const std::int64_t first = parse_integer(trim(ends.front())).value_or(0);
    const std::int64_t last = parse_integer(trim(ends.back())).value_or(0);
    if (ends.size() > 2 || first < 1 || first > last || last > highest) {
      problems.add(fmt::format("--restart-on-exit-codes cannot hold '{}'", item),
                   "Give codes and ranges from 1 to 255, such as 1,3-5.");
      continue;
    }
    for (auto code = static_cast<int>(first); code <= last; ++code) codes.insert(code);
  }
  return {codes.begin(), codes.end()};
}

std::vector<Patch> check_patches(Problems& problems, const Strings& files) {
  std::vector<Patch> patches;
  for (const std::string& file : files) {
    try {
      patches.push_back(Patch::parse(read_text_file(file), file));
    } catch (const Error& error) {
      problems.add(error);
    }
  }
  return patches;
}

void check_size(Problems& problems, const Spec& spec) {
  if (spec.vms() > limits::nodes) {
    problems.add(fmt::format("{} are {} VMs, over GKE's limit of {}",
                             spec.device.amount(spec.vms()), spec.vms(), limits::nodes),
                 fmt::format("Pass {} or fewer.", spec.device.size_flag(limits::nodes)));
  }
  if (spec.name.size() > limits::name_length) return;
  const std::string ending = spec.sweep ? member_name("", spec.sweep->size() - 1) : "";
  const std::size_t length = spec.name.size() + ending.size();
  if (length > limits::name_length) {
    return problems.add(fmt::format("the name {}{} would be too long", spec.name, ending),
                        fmt::format("A name has at most {} characters. Shorten --workload to {}.",
                                    limits::name_length, limits::name_length - ending.size()));
  }
  constexpr std::size_t longest_label = 63;
  if (spec.pathways) {
    const std::size_t longest = (longest_label - fmt::formatted_size("-{}-0-0.", head_job)) / 2;
    if (length <= longest) return;
    problems.add(
        fmt::format("the name {} is too long for a Pathways workload", spec.name),
        fmt::format("Its pods get a label with the name in it twice. Shorten --workload to "
                    "{} characters.",
                    longest - ending.size()));
    return;
  }
  const std::string suffix = fmt::format("{}-{}-{}-{}-xxxxx", ending, replicated_job,
                                         spec.slices - 1, spec.device.vms_per_slice - 1);
  if (spec.name.size() + suffix.size() <= longest_label) return;
  problems.add(fmt::format("the name {} is too long for so many pods", spec.name),
               fmt::format("Their names end in {} and have at most 63 characters. Shorten "
                           "--workload to {}.",
                           suffix, longest_label - suffix.size()));
}

std::string check_scheduler(Problems& problems, const std::string& name,
                            const hardware::Device& device) {
  std::string usual = Options().scheduler;
  if (!is_dns_name(replace_all(name, "/", "."))) {
    problems.add(fmt::format("--scheduler cannot be '{}'", name),
                 "Give the name of a scheduler, such as default-scheduler.");
  } else if (name == gating_scheduler && (device.kind != Kind::gpu || device.has_gpudirect)) {
    problems.note(
        fmt::format("--scheduler={} has no effect on {}. Leave it out.", name, device.name));
    return usual;
  } else if (device.kind == Kind::gpu && name != usual && name != gating_scheduler) {
    problems.add(fmt::format("--scheduler cannot be '{}' for GPUs", name),
                 fmt::format("Pass {} or {}.", usual, gating_scheduler));
  }
  return name;
}

Ramdisk check_ramdisk(Problems& problems, Ramdisk ramdisk) {
  if (ramdisk.directory.empty()) {
    if (ramdisk.is_multi_tier)
      problems.note("--mtc-enabled has no effect without --ramdisk-directory.");
    return ramdisk;
  }
  const std::string typed = ramdisk.directory;
  ramdisk.directory = (Path("/") / typed / "").lexically_normal().parent_path().string();
  if (ramdisk.directory == "/" || has(typed, ':') || !is_text(typed)) {
    problems.add(fmt::format("--ramdisk-directory cannot be '{}'", typed),
                 "Give a folder of the container, such as /local.");
  }
  return ramdisk;
}

std::optional<std::string> check_experiment(Problems& problems, const Options& options) {
  if (!options.uses_tensorboard) {
    if (!options.experiment.empty()) {
      problems.note("--experiment-name has no effect without --use-vertex-tensorboard.");
    }
    return std::nullopt;
  }
  constexpr std::size_t longest = 128;
  const std::string& name = options.experiment;
  if (name.size() > longest || name.starts_with('-') ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    problems.add(fmt::format("--experiment-name cannot be '{}'", name),
                 "Vertex AI takes at most 128 lower-case letters, digits and hyphens.");
  }
  return name;
}

void note_idle_flags(Problems& problems, const Options& options, const Spec& spec) {
  for (const auto& [flag, is_given] :
       {std::pair("--restart-on-exit-codes", !trim(options.restart_on_exit_codes).empty()),
        std::pair("--restart-on-user-code-failure", options.restart_on_user_code_failure)}) {
    if (is_given && spec.max_restarts.value_or(0) == 0) {
      problems.note(
          fmt::format("{} restarts nothing while --max-restarts is 0{}.", flag,
                      spec.max_restarts ? "" : ", as it is except on Spot and flex-start VMs"));
    } else if (is_given && spec.pathways) {
      problems.note(fmt::format("{} has no effect: with Pathways, any failure restarts.", flag));
    }
  }
  if (!options.parallel_containers && (spec.device.containers_per_vm == 1 || spec.pathways)) {
    problems.note(
        "--no-use-parallel-containers has no effect: these pods have one anyway. Leave it out.");
  }
  if (options.debug.logs && spec.device.kind == Kind::gpu) {
    problems.note(
        "--enable-debug-logs is for the TPU runtime. For GPUs, pass --env NCCL_DEBUG=INFO.");
  }
}

void check_object_names(Problems& problems, const Spec& spec) {
  const std::string suffix = spec.containers > 1 ? fmt::format("-{}", spec.containers) : "";
  if (!is_dns_label(spec.container_name) || !is_dns_label(spec.container_name + suffix)) {
    problems.add(fmt::format("--docker-name cannot be '{}'", spec.container_name),
                 fmt::format("It names the container: at most {} lower-case letters, digits and "
                             "inner hyphens.",
                             63 - suffix.size()));
  }

  if (!is_dns_name(spec.queue.name) || spec.queue.name.size() > 63) {
    problems.add(fmt::format("--queue cannot be '{}'", spec.queue.name),
                 "Give the name of a LocalQueue. `xpk info` lists them.");
  }
  if (!spec.pull_secret.empty() && !is_dns_name(spec.pull_secret)) {
    problems.add(fmt::format("--docker-image-pull-secret cannot be '{}'", spec.pull_secret),
                 "Give the name of a Secret in the cluster.");
  }
}

/// How a value of a sweep is shown.
std::string masked_assignment(const Variable& variable) {
  return plan::mask_argument(variable.name + "=" + variable.value);
}

void check_sweep(Problems& problems, const Options& options, Spec& spec) {
  spec.sweep = Sweep::parse(problems, options.sweep);
  if (spec.sweep && !spec.runs_a_command())
    problems.add("--sweep sets variables of a command, and with --headless there is none");
  for (const Variable& value : spec.sweep ? spec.sweep->values_of(0) : Variables()) {
    if (std::ranges::count(spec.secret_variables, value.name, &SecretVariable::name) > 0)
      problems.add(value.name + " is given both a sweep and a Secret", "Pass only one of them.");
    if (std::ranges::any_of(options.env, [&](const std::string& word) {
          return word.starts_with(value.name + "=");
        }))
      problems.note(
          fmt::format("--env has no effect on {}: the sweep gives it its values.", value.name));
  }
  spec.member = options.member;
  if (!spec.member) return;
  for (std::string& shown : spec.member->values) {
    const auto variable =
        std::ranges::find(spec.variables, split(shown, '=').front(), &Variable::name);
    if (variable == spec.variables.end()) continue;
    variable->is_verbatim = true;
    shown = variable->is_private ? variable->name + "=***" : masked_assignment(*variable);
  }
}

void check_gate(Problems& problems, const Options& options, Spec& spec) {
  kube::Hold& hold = spec.gate.hold;
  hold.after = check_after(problems, "--after", options.after, spec.name);
  for (const std::string& name : hold.after) {
    if ((spec.sweep && names_a_member(name, spec.name)) ||
        (spec.member && name == spec.member->sweep))
      problems.add(fmt::format("{} cannot wait for {}: they are one sweep", spec.name, name));
  }
  spec.gate.ends_jobs = options.ttl_seconds.has_value();  // If it turns out to have a time limit.
  if (!options.sweep_limit) return;
  const int limit = check_number(problems, "--sweep-limit", *options.sweep_limit, {1});
  if (options.sweep.empty())
    problems.add("--sweep-limit needs --sweep", "Add that, or leave the limit out.");
  if (spec.sweep && limit < spec.sweep->size()) hold.limit = limit;
}

/// Tells a repeat of a sweep from another sweep of the same name.
std::string digest_of_options(const Spec& spec) {
  Json all = Json::array({spec.provenance.spec, spec.command, spec.requirements});
  for (const Variable& variable : spec.variables)
    all.push_back(variable.name + "=" + variable.value);
  for (const Sweep::Axis& axis : spec.sweep->axes) all.push_back(axis.values);
  for (const Patch& patch : spec.patches) all.push_back(patch.document);
  return kube::sha1_of(all.dump()).substr(0, 8);
}

DebugOptions check_debug(Problems& problems, DebugOptions debug, const Spec& spec) {
  if (debug.stacktrace_sidecar && (spec.device.kind != Kind::tpu || spec.pathways)) {
    problems.note(
        "--deploy-stacktrace-sidecar has no effect: only a command that runs on TPU VMs "
        "writes stack traces. Leave it out.");
    debug.stacktrace_sidecar = false;
  }
  if (debug.dump_url.empty()) return debug;
  const std::string typed = debug.dump_url;
  while (debug.dump_url.ends_with('/')) debug.dump_url.pop_back();
  if (!debug.dump_url.starts_with("gs://") || !is_text(typed)) {
    problems.add(fmt::format("--debug-dump-gcs cannot be '{}'", typed), "Give gs://BUCKET/PATH.");
  }
  if (spec.sets("XLA_FLAGS")) {
    problems.add("--debug-dump-gcs sets XLA_FLAGS, and so do your variables",
                 "Add yours in the command: export XLA_FLAGS=\"$XLA_FLAGS ...\".");
  }
  return debug;
}

}  // namespace

std::vector<Spec> Spec::members() const {
  if (!sweep) return {*this};
  Spec common = *this;
  common.sweep.reset();
  common.member = {.sweep = name,
                   .size = sweep->size(),
                   .digest = digest_of_options(*this),
                   .run = gate.hold.gate};
  std::vector<Spec> all(sweep->size(), common);
  for (int index = 0; Spec & one : all) {
    one.name = member_name(name, index);
    one.member->index = index;
    const Variables values = sweep->values_of(index++);
    for (const Variable& value : values) {
      std::erase_if(one.variables, [&](const Variable& other) { return other.name == value.name; });
      one.member->values.push_back(masked_assignment(value));
    }
    // First, so that the others can refer to them.
    one.variables.insert(one.variables.begin(), values.begin(), values.end());
  }
  return all;
}

void Spec::keep_to_first_member() {
  if (!sweep) return;
  for (Sweep::Axis& axis : sweep->axes) axis.values.resize(1);
  gate.hold.limit = 0;
}

bool Spec::sets(const std::string& variable) const {
  return std::ranges::count(variables, variable, &Variable::name) > 0 ||
         std::ranges::count(secret_variables, variable, &SecretVariable::name) > 0;
}

Spec make_spec(Problems& problems, const Options& options, const Environment& local) {
  if (options.name) {
    check_name(problems, "--workload", *options.name);
  } else {
    problems.add("--workload is required", "Pass a name for it, such as --workload=train-1.");
  }
  auto device = hardware::check_device(problems, options.device).value_or(hardware::Device());
  const int slices = hardware::check_node_count(
      problems, device,
      check_number(problems, "--num-slices", options.num_slices, {1, limits::slices}),
      options.num_nodes, /*default_nodes=*/1);
  if (options.pathways.is_wanted && device.kind != Kind::tpu) {
    problems.add(fmt::format("Pathways does not run on {}", device.name),
                 "Name a TPU type, or submit it with plain create and no --use-pathways.");
  }
  const bool has_gpu_name =
      device.kind == Kind::gpu && options.container_name == Options().container_name;
  const bool shares_vms = options.parallel_containers && !options.pathways.is_wanted;
  Spec spec{
      .name = options.name.value_or(""),
      .local_user = local.user(),
      .queue = options.queue,
      .device = device,
      .slices = slices,
      .capacity = access::check_capacity(problems, options.capacity),
      .container_name = has_gpu_name ? "gpu-image" : options.container_name,
      .pull_secret = options.pull_secret,
      .containers = shares_vms ? device.containers_per_vm : 1,
      .patches = check_patches(problems, options.patch_files),
      .needs = storage::make_needs(problems, options.mounts, options.queue.space),
      .priority = options.priority,
      .scheduler = check_scheduler(problems, options.scheduler, device),
      .restart_exit_codes = check_exit_codes(problems, options),
      .ttl_seconds = check_number(problems, "--ttl-seconds-after-finished",
                                  options.ttl_seconds.value_or("43200"), {0}),
      .grace_seconds =
          check_number(problems, "--termination-grace-period-seconds", options.grace_seconds, {0}),
      .pathways = check_pathways(problems, options.pathways, slices),
      .ramdisk = check_ramdisk(problems, options.ramdisk),
      .experiment = check_experiment(problems, options),
  };
  if (options.max_restarts)
    spec.max_restarts = check_number(problems, "--max-restarts", *options.max_restarts, {0});
  if (options.time_limit)
    spec.time_limit = check_duration(problems, "--time-limit", *options.time_limit);
  spec.needs.vms = spec.pods();
  spec.needs.uses_account = device.has_gpudirect;
  check_container(problems, options, local, spec);
  spec.debug = check_debug(problems, options.debug, spec);
  check_sweep(problems, options, spec);
  check_gate(problems, options, spec);
  check_size(problems, spec);
  check_object_names(problems, spec);
  note_idle_flags(problems, options, spec);
  return spec;
}

}  // namespace xpk::workload

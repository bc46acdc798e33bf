#include "xpk/workload/spec.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/image/reference.hpp"

namespace xpk::workload {
namespace {

using hardware::Kind;

std::string check_command(Problems& problems, const std::optional<std::string>& command) {
  if (!command || trim(*command).empty()) {
    problems.add(command ? "--command is empty" : "--command is required",
                 "Pass what each container should run, such as --command='python3 train.py'.");
  } else if (!is_text(*command)) {
    problems.add("--command is not UTF-8 text");
  } else if (command->size() >= limits::argument_bytes) {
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

Variables check_variables(Problems& problems, const Options& options, const Environment& local) {
  if (options.env_file.empty()) return parse_env_flags(problems, options.env);
  if (!options.env.empty()) {
    problems.add("--env and --env-file are both given", "Pass only one of them.");
  }
  try {
    return parse_env_file(problems, read_text_file(options.env_file), options.env_file, local);
  } catch (const Error& error) {
    problems.add(error);
    return {};
  }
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
    problems.add(
        fmt::format("{} of {} are {} VMs, over GKE's limit of {}", count_of(spec.slices, "slice"),
                    spec.device.name, spec.vms(), limits::nodes),
        fmt::format("Pass --num-slices={} or fewer.", limits::nodes / spec.device.vms_per_slice));
  }
  const std::string suffix = fmt::format("-{}-{}-{}-xxxxx", replicated_job, spec.slices - 1,
                                         spec.device.vms_per_slice - 1);
  constexpr std::size_t longest_pod_name = 63;
  if (spec.name.size() <= limits::name_length &&
      spec.name.size() + suffix.size() > longest_pod_name) {
    problems.add(fmt::format("the name {} is too long for so many pods", spec.name),
                 fmt::format("Their names end in {} and have at most 63 characters. Shorten "
                             "--workload to {}.",
                             suffix, longest_pod_name - suffix.size()));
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
  check_namespace(problems, spec.space);
  if (!is_dns_name(spec.queue) || spec.queue.size() > 63) {
    problems.add(fmt::format("--queue cannot be '{}'", spec.queue),
                 "Give the name of a LocalQueue. `xpk info` lists them.");
  }
  if (!spec.pull_secret.empty() && !is_dns_name(spec.pull_secret)) {
    problems.add(fmt::format("--docker-image-pull-secret cannot be '{}'", spec.pull_secret),
                 "Give the name of a Secret in the cluster.");
  }
  if (!is_dns_name(replace_all(spec.scheduler, "/", "."))) {
    problems.add(fmt::format("--scheduler cannot be '{}'", spec.scheduler),
                 "Give the name of a scheduler, such as default-scheduler.");
  }
}

DebugOptions check_debug(Problems& problems, DebugOptions debug, const Spec& spec) {
  if (debug.stacktrace_sidecar && spec.device.kind != Kind::tpu) {
    problems.note("--deploy-stacktrace-sidecar has no effect: only TPUs write stack traces.");
    debug.stacktrace_sidecar = false;
  }
  if (debug.dump_url.empty()) return debug;
  const std::string typed = debug.dump_url;
  while (debug.dump_url.ends_with('/')) debug.dump_url.pop_back();
  if (!debug.dump_url.starts_with("gs://") || !is_text(typed)) {
    problems.add(fmt::format("--debug-dump-gcs cannot be '{}'", typed), "Give gs://BUCKET/PATH.");
  }
  if (std::ranges::count(spec.variables, "XLA_FLAGS", &Variable::name) > 0 ||
      std::ranges::count(spec.secret_variables, "XLA_FLAGS", &SecretVariable::name) > 0) {
    problems.add("--debug-dump-gcs sets XLA_FLAGS, and so do your variables",
                 "Add yours in the command: export XLA_FLAGS=\"$XLA_FLAGS ...\".");
  }
  return debug;
}

}  // namespace

void check_namespace(Problems& problems, std::string_view space) {
  if (is_dns_label(space)) return;
  problems.add(fmt::format("--namespace cannot be '{}'", space),
               "A namespace has at most 63 lower-case letters, digits and inner hyphens.");
}

Spec make_spec(Problems& problems, const Options& options, const Environment& local) {
  if (options.name) {
    check_name(problems, "--workload", *options.name);
  } else {
    problems.add("--workload is required", "Pass a name for it, such as --workload=train-1.");
  }
  const auto device = hardware::check_device(problems, options.device).value_or(hardware::Device());
  if (device.kind == Kind::gpu) {
    problems.add(fmt::format("{} is a GPU type", device.name), "xpk runs TPU and CPU workloads.");
  } else if (options.num_nodes) {
    problems.note("--num-nodes has no effect: it is for GPUs. --num-slices sets the size.");
  }
  Spec spec{
      .name = options.name.value_or(""),
      .space = options.space,
      .queue = options.queue,
      .command = check_command(problems, options.command),
      .device = device,
      .slices = check_number(problems, "--num-slices", options.num_slices, {1, limits::slices}),
      .capacity = access::check_capacity(problems, options.capacity),
      .image = options.image.value_or(options.build.base.value_or(image::default_base)),
      .build = check_build(problems, options),
      .container_name = options.container_name,
      .pull_secret = options.pull_secret,
      .containers = options.parallel_containers ? device.containers_per_vm : 1,
      .variables = check_variables(problems, options, local),
      .patches = check_patches(problems, options.patch_files),
      .priority = options.priority,
      .scheduler = options.scheduler,
      .max_restarts = check_number(problems, "--max-restarts", options.max_restarts, {0}),
      .restart_exit_codes = check_exit_codes(problems, options),
      .ttl_seconds =
          check_number(problems, "--ttl-seconds-after-finished", options.ttl_seconds, {0}),
      .grace_seconds =
          check_number(problems, "--termination-grace-period-seconds", options.grace_seconds, {0}),
  };
  spec.secret_variables = parse_secret_flags(problems, options.env_from_secrets, spec.variables);
  spec.debug = check_debug(problems, options.debug, spec);
  check_size(problems, spec);
  check_object_names(problems, spec);
  if (!trim(options.restart_on_exit_codes).empty() && spec.max_restarts == 0) {
    problems.note("--restart-on-exit-codes restarts nothing while --max-restarts is 0.");
  }
  if (options.restart_on_user_code_failure && spec.max_restarts == 0) {
    problems.note("--restart-on-user-code-failure restarts nothing while --max-restarts is 0.");
  }
  return spec;
}

}  // namespace xpk::workload

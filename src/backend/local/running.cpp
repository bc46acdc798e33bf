#include "xpk/backend/local/running.hpp"

#include <cmath>

#include <fmt/format.h>

#include "xpk/agent/daemons.hpp"
#include "xpk/agent/main.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/process/spawn.hpp"
#include "xpk/storage/mount.hpp"

namespace xpk::backend::local {
namespace {

/// They choose a Python, its packages and its libraries. Nothing else of the submitter's goes into
/// a pod, as nothing would on GKE.
constexpr auto inherited_variables = std::to_array<const char*>(
    {"CONDA_PREFIX", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYENV_ROOT", "PYENV_VERSION",
     "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "USER", "VIRTUAL_ENV"});

/// A folder of programs, the installation that it is the `bin` of, and the one that its Python is a
/// link to.
Strings folders_needed_by(const Path& programs) {
  Strings folders = {programs};
  if (programs.filename() == "bin") folders.push_back(programs.parent_path());
  std::error_code no_python;
  const Path python = std::filesystem::canonical(programs / "python3", no_python);
  if (!no_python) folders.push_back(python.parent_path().parent_path());
  return folders;
}

}  // namespace

IsolationTrial try_isolation(plan::Executor& executor, const Environment& environment) {
  std::string cause = "bubblewrap (bwrap) is not on PATH";
  if (const std::optional<Path> program = process::find_program("bwrap", environment)) {
    for (const bool has_overlays : {true, false}) {
      const agent::Isolation isolation = {std::filesystem::absolute(*program), has_overlays};
      const plan::Run trial = {.argv = isolation.trial({process::own_program(), "--help"})};
      const plan::Outcome outcome =
          executor.attempt(plan::Plan({{"Try bubblewrap", trial}}), plan::Progress::Style::quiet)
              .front();
      if (outcome.answered()) return {.isolation = isolation};
      cause = fmt::format("bubblewrap does not work here ({})", one_line(outcome.failure.cause));
    }
  }
  return {
      .note =
          "Pods are plain processes, because " + cause +
          ". They can change your files, share /tmp, and have no host names or mounts: "
          "where a command or a variable names a pod, /app or a mount point, it gets the "
          "address or the folder, which it can write to. Paths within scripts stay as they are."};
}

plan::Plan plan_agents(const Site& site, const Launch& launch, const agent::Isolation& isolation,
                       const Path& managers_folder) {
  process::Argv driver = agent::agent_command(site.folder);
  append(driver, {"driver", launch.port});
  plan::Plan plan;
  plan::Chain steps{plan};
  const auto start = [&](const char* name, const char* title, process::Argv argv) {
    steps.add(title,
              plan::StartDaemon{.daemon = site.daemon(name),
                                .argv = std::move(argv),
                                .search_path = launch.search_path},
              plan::Effect::add);
  };
  const bool has_agent = site.daemon(agent_daemon).is_running();
  if (!has_agent || managers_folder != site.managers_folder()) {
    const Mode mode = isolation.has_sandbox() ? Mode::runs_in_sandboxes : Mode::runs_plainly;
    steps.add("Record that the cluster runs its pods",
              plan::WriteFile{.path = site.record_file(),
                              .content = record_of(launch.port, has_agent ? site.mode() : mode,
                                                   managers_folder),
                              .permissions = 0600});
  }
  if (!has_agent)
    start(agent_daemon, "Start the node agent",
          agent::node_agent_request(site.agent_folder(), launch.port, isolation));
  if (managers_folder.empty() && !site.daemon(driver_daemon).is_running())
    start(driver_daemon, "Start the driver for JobSets and queues", driver);
  return plan;
}

void await_agents(plan::Executor& executor, const Site& site) {
  using namespace std::chrono_literals;
  const process::Time deadline = executor.now() + 2min;
  for (const std::string& name : site.running_daemons()) {
    if (has(managers, name)) continue;
    const process::Daemon daemon = site.daemon(name);
    while (!daemon.has_logged(fmt::format(" {}", agent::ready_line))) {
      if (!daemon.is_running() || executor.now() > deadline) {
        throw Error(Fault::failure,
                    fmt::format("the {} {}", name,
                                daemon.is_running() ? "is not ready" : "stopped as it started"),
                    daemon.end_of_log());
      }
      executor.pause(20ms);
    }
  }
}

agent::Payload payload_of_submitter(const Environment& environment) {
  agent::Payload payload;
  for (const char* name : inherited_variables) {
    if (const auto value = environment.find(name)) payload.variables[name] = *value;
  }
  // What `pip install --user` has installed is not in a pod's own HOME.
  if (const std::string home = environment.get("HOME"); !home.empty())
    payload.variables.emplace("PYTHONUSERBASE", home + "/.local");

  Strings search_path;
  const std::string theirs = environment.get("PATH") + ":/usr/local/bin:/usr/bin:/bin";
  for (const std::string_view entry : split(theirs, ':')) {
    if (entry.empty()) continue;
    const std::string folder = storage::normal_path(std::filesystem::absolute(entry).string());
    if (has(search_path, folder)) continue;
    search_path.push_back(folder);
    for (const std::string& needed : folders_needed_by(folder)) {
      if (!has(payload.program_folders, needed)) payload.program_folders.push_back(needed);
    }
  }
  for (const char* name : {"LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE"}) {
    const std::string folders = environment.get(name);
    for (const std::string_view folder : split(folders, ':')) {
      if (folder.starts_with('/'))
        payload.program_folders.push_back(storage::normal_path(std::string(folder)));
    }
  }
  payload.variables["PATH"] = join(search_path, ":");
  return payload;
}

std::string loss_of_volumes(const Site& site) {
  namespace fs = std::filesystem;
  const Path volumes = site.agent_folder().volumes();
  for (const char* kind : {"buckets", "claims"}) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(volumes / kind, error), end; entry != end;
         entry.increment(error)) {
      if (entry->is_directory(error)) continue;
      return fmt::format("The files of its buckets and claims, in {}, are deleted.",
                         volumes.string());
    }
  }
  return "";
}

void check_container_count(Problems& problems, std::int64_t containers) {
  if (containers <= limits::local_containers) return;
  constexpr double gib_of_a_jax_process = 225.0 / 1024;
  problems.add(
      fmt::format("{} containers at once are over a local cluster's limit of {}", containers,
                  limits::local_containers),
      fmt::format("With JAX, they would need about {:.0f} GiB of memory before any data. Run it "
                  "smaller, or rehearse it on a local cluster that is made without --run.",
                  std::ceil(static_cast<double>(containers) * gib_of_a_jax_process)));
}

}  // namespace xpk::backend::local

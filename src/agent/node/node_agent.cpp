// The loop of the node agent.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <fmt/format.h>

#include "pod_run.hpp"
#include "xpk/agent/api/resources.hpp"
#include "xpk/agent/daemons.hpp"
#include "xpk/agent/payload.hpp"
#include "xpk/base/error.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/process/spawn.hpp"

namespace xpk::agent {
namespace {

void trim_pod(Json& pod) {
  if (!has_final_phase(pod)) return;
  pod = {{"metadata", pod["metadata"]}, {"status", {{"phase", pod["status"]["phase"]}}}};
  for (const char* key : {"labels", "annotations", "ownerReferences"}) pod["metadata"].erase(key);
}

void trim_jobset(Json& jobset) { jobset = {{"metadata", jobset["metadata"]}}; }

void trim_node(Json& node) {
  node = {
      {"metadata",
       {{"uid", kube::uid_of(node)}, {"resourceVersion", node["metadata"]["resourceVersion"]}}}};
}

Host this_machine(const Folder& folder, const Isolation& isolation) {
  const std::string path = folder.root;
  const bool is_plain = shell_quote(path) == path && !has(path, ':');
  return {.folder = folder,
          .isolation = isolation,
          .search_path = Environment::of_this_process().get("PATH"),
          .plain_path = is_plain ? path : fmt::format("/proc/{}/cwd", ::getpid())};
}

Descriptor share_lock(const Path& path) {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  ::flock(file.get(), LOCK_SH);
  return file;
}

class NodeAgent {
 public:
  NodeAgent(const Folder& folder, const Endpoint& endpoint, const Isolation& isolation)
      : node_{.host = this_machine(folder, isolation),
              .client = Client(endpoint),
              .processes_lock = share_lock(folder.processes_lock())} {}

  std::vector<int> work(Alarm& alarm) {
    // Containers are looked after even while the API server is away.
    take_exits();
    try {
      pod_cache_.catch_up(node_.client);
      jobset_cache_.catch_up(node_.client);
      node_cache_.catch_up(node_.client);
    } catch (const Error&) {
      for (auto& [key, run] : runs_) run.advance(alarm);
      throw;
    }
    for (const auto& [key, pod] : pods_) {
      if (!has_final_phase(pod) && !runs_.contains(key)) take_on(key, pod);
    }
    for (auto run = runs_.begin(); run != runs_.end();)
      run = look_after(run->second, alarm) ? runs_.erase(run) : std::next(run);
    confirm_deletions();
    remove_unused_archives();
    tell_readiness(alarm);
    return {pod_cache_.descriptor(), jobset_cache_.descriptor(), node_cache_.descriptor(),
            exits_.get()};
  }

 private:
  void take_exits() {
    while (process::next_signal(exits_) != 0) {
    }
    bool was_one_killed = false;
    int status = 0;
    for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      was_one_killed = was_one_killed || WIFSIGNALED(status);
      for (auto& [key, run] : runs_) run.take_exit(pid, process::exit_code_of(status));
    }
    if (!was_one_killed) return;
    // A supervisor that is killed leaves its container's processes to the agent.
    std::set<pid_t> supervisors;
    for (const auto& [key, run] : runs_) run.add_supervisors(supervisors);
    process::kill_descendants(supervisors);
  }

  void take_on(const std::string& key, const Json& pod) {
    const Json status = status_of_lost_pod(pod, wall_time());
    if (status.is_null()) {
      runs_.try_emplace(key, node_, pod);
      return;
    }
    log_line(fmt::format("pod {} died with an earlier agent", key));
    lost_.insert(key);
    if (Json stored = node_.report(pod, status); !stored.is_null())
      pod_cache_.take(std::move(stored));
  }

  /// True once there is nothing more to do for it.
  bool look_after(PodRun& run, Alarm& alarm) {
    run.follow(pods_, nodes_);
    run.advance(alarm);
    try {
      run.report(pod_cache_);
    } catch (const Error& error) {
      log_line(error.what());
      alarm.set(wall_time() + std::chrono::seconds(2));
      return false;
    }
    if (run.has_ended()) alarm.set(wall_time());  // A new pod may be waiting for its name.
    return run.has_ended();
  }

  /// A pod that is being deleted stays until its kubelet says that nothing of it runs.
  void confirm_deletions() {
    for (const auto& [key, pod] : pods_) {
      if (number_at(pod, "/metadata/deletionGracePeriodSeconds") == 0 || runs_.contains(key) ||
          !has_final_phase(pod)) {
        continue;
      }
      node_.client.call(
          {.method = "DELETE",
           .path = resource::pods.path_of(pod),
           .body = {{"gracePeriodSeconds", 0}, {"preconditions", {{"uid", kube::uid_of(pod)}}}}});
    }
  }

  /// Looks through the copies of script directories whenever a workload has left one behind.
  void remove_unused_archives() {
    std::set<std::string> in_use;
    for (const auto& [key, jobset] : jobsets_) {
      try {
        in_use.insert(Path(Payload::of(jobset).archive).filename());
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its pods say what is wrong.
      }
    }
    if (!std::ranges::includes(in_use, std::exchange(archives_, in_use)))
      prune_archives(node_.host.folder, in_use);
  }

  /// Whoever restarts the agent waits for this, and then sees workloads as they are. The Job
  /// controller takes its finalizer off a pod once it has counted it.
  void tell_readiness(Alarm& alarm) {
    if (is_ready_) return;
    const bool are_all_counted = std::ranges::all_of(lost_, [&](const std::string& key) {
      return at(find_in(pods_, key), "/metadata/finalizers").empty();
    });
    is_ready_ = are_all_counted || alarm.has_come(began_ + std::chrono::seconds(20), wall_time());
    if (is_ready_) log_line(ready_line);
  }

  Node node_;
  Descriptor exits_ = process::watch_signals({SIGCHLD});
  Objects pods_;
  Objects jobsets_;
  Objects nodes_;
  Cache pod_cache_{resource::pods, pods_, "fieldSelector=spec.nodeName%21%3D", trim_pod};
  Cache jobset_cache_{resource::jobsets, jobsets_, "", trim_jobset};
  Cache node_cache_{resource::nodes, nodes_, "", trim_node};
  std::map<std::string, PodRun> runs_;  ///< By the pod's key.
  std::set<std::string> archives_;
  std::set<std::string> lost_;
  WallTime began_ = wall_time();
  bool is_ready_ = false;
};

}  // namespace

void run_node_agent(const Folder& folder, const Endpoint& endpoint, const Isolation& isolation) {
  ::umask(022);  // Containers get it. The cluster's folder keeps other users out.
  (void)std::signal(SIGPIPE, SIG_IGN);
  process::adopt_orphans();
  clear_pods(folder);
  NodeAgent agent(folder, endpoint, isolation);
  serve([&](Alarm& alarm) { return agent.work(alarm); });
}

}  // namespace xpk::agent

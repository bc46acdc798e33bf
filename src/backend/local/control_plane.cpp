#include "xpk/backend/local/control_plane.hpp"

#include <fmt/format.h>

#include "xpk/agent/main.hpp"
#include "xpk/base/yaml.hpp"

namespace xpk::backend::local {
namespace {

using plan::Effect;
using namespace std::chrono_literals;

/// Unix sockets in the private folder, where no other user can reach them. etcd wants a port in
/// every URL and takes it as part of the file's name.
constexpr auto etcd_socket = "etcd.sock:0";
constexpr auto etcd_peer_socket = "etcd-peer.sock:0";

Json own_kubeconfig(const Site& site, const std::string& port) {
  const std::string name = site.context().name;
  Json config = {{"apiVersion", "v1"}, {"kind", "Config"}, {"current-context", name}};
  config["clusters"][0] = {
      {"name", name},
      {"cluster",
       {{"server", server_url(port)},
        {"certificate-authority", site.agent_folder().certificate().string()}}}};
  config["users"][0] = {{"name", name},
                        {"user", {{"tokenFile", site.agent_folder().token_file().string()}}}};
  config["contexts"][0] = {{"name", name}, {"context", {{"cluster", name}, {"user", name}}}};
  return config;
}

Json scheduler_config() {
  Json config = {
      {"apiVersion", "kubescheduler.config.k8s.io/v1"},
      {"kind", "KubeSchedulerConfiguration"},
      {"leaderElection", {{"leaderElect", false}}},
      {"clientConnection", {{"kubeconfig", "kubeconfig"}, {"qps", 1000}, {"burst", 2000}}}};
  // On GKE it is Kueue that preempts, a whole workload at a time.
  config["profiles"][0]["plugins"]["postFilter"]["disabled"][0]["name"] = "*";
  return config;
}

Strings flags_of(const std::string& program, const Launch& launch) {
  if (program == "etcd") {
    return {"--data-dir=etcd",
            fmt::format("--listen-client-urls=unix://{}", etcd_socket),
            fmt::format("--advertise-client-urls=unix://{}", etcd_socket),
            fmt::format("--listen-peer-urls=unix://{}", etcd_peer_socket),
            fmt::format("--initial-advertise-peer-urls=unix://{}", etcd_peer_socket),
            fmt::format("--initial-cluster=default=unix://{}", etcd_peer_socket),
            "--heartbeat-interval=20",
            "--election-timeout=100"};
  }
  if (program == "kube-apiserver") {
    // It writes a self-signed certificate before it reads the key, which then also signs tokens.
    return {fmt::format("--etcd-servers=unix://{}", etcd_socket),
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--secure-port=" + launch.port,
            "--endpoint-reconciler-type=none",
            "--cert-dir=pki",
            "--anonymous-auth=false",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=pki/apiserver.key",
            "--service-account-signing-key-file=pki/apiserver.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--allow-privileged=true",
            "--enable-admission-plugins=ExtendedResourceToleration",
            "--disable-admission-plugins=TaintNodesByCondition"};
  }
  if (program == "kube-scheduler") return {"--config=scheduler.yaml", "--secure-port=0"};
  // Without the node-lifecycle controller, nodes that send no heartbeat stay Ready.
  const Strings controllers = {"garbagecollector",
                               "job",
                               "namespace",
                               "persistentvolume-binder",
                               "podgc",
                               "pv-protection",
                               "pvc-protection",
                               "serviceaccount",
                               "ttl-after-finished"};
  // A claim that comes with its volume may miss the binder's first try, so the second comes soon.
  return {"--kubeconfig=kubeconfig",
          "--leader-elect=false",
          "--secure-port=0",
          "--kube-api-qps=1000",
          "--kube-api-burst=2000",
          "--pvclaimbinder-sync-period=1s",
          "--controllers=" + join(controllers, ",")};
}

plan::Step start_step(const Site& site, const Launch& launch, const std::string& program,
                      plan::StepIds after) {
  const auto found = launch.programs.find(program);
  process::Argv argv = {found == launch.programs.end() ? program : found->second.string()};
  append(argv, flags_of(program, launch));
  return {.title = "Start " + program,
          .action = plan::StartDaemon{.daemon = site.daemon(program),
                                      .argv = std::move(argv),
                                      .search_path = launch.search_path},
          .effect = Effect::add,
          .after = std::move(after)};
}

/// In the order in which they are stopped.
Strings all_daemons() {
  Strings names = {agent_daemon, driver_daemon, managers[0], managers[1]};
  names.insert(names.end(), programs.rbegin(), programs.rend());
  return names;
}

plan::StepIds add_stops(plan::Plan& plan, const Site& site) {
  plan::Chain steps{plan};
  for (const std::string& program : all_daemons()) {
    if (site.daemon(program).is_running())
      steps.add("Stop " + program, plan::StopDaemon{site.daemon(program)});
  }
  if (site.runs_pods()) {
    process::Argv argv = agent::agent_command(site.folder);
    argv.emplace_back("clear");
    steps.add("Wait for the pods' processes to end", plan::Run{.argv = std::move(argv)});
  }
  return steps.last;
}

/// Waits for `path` to answer at `looks` looks, while the first `count` programs stay alive.
void await_answer(plan::Executor& executor, const Site& site, std::size_t count,
                  const std::string& path, int looks) {
  plan::Run probe = kube::kubectl(site.context(), {"get", "--raw=" + path, "--request-timeout=2s"});
  probe.retry = plan::Retry::never;
  const plan::Plan look({{.title = "Wait for the control plane", .action = std::move(probe)}});
  const process::Time deadline = executor.now() + 2min;
  while (true) {
    executor.pause(250ms);
    const std::vector<plan::Outcome> outcomes =
        executor.attempt(look, plan::Progress::Style::quiet);
    for (const char* program : std::span(programs).first(count)) {
      if (site.daemon(program).is_running()) continue;
      throw Error(Fault::failure, fmt::format("{} stopped as it started", program),
                  site.daemon(program).end_of_log());
    }
    if (outcomes.front().answered() && --looks == 0) return;
    if (executor.now() > deadline) plan::raise_failures(look, outcomes);
  }
}

/// Edits of the user's kubeconfig, one after another.
plan::Plan plan_edits(const Site& site, const std::string& title,
                      const std::vector<Strings>& edits) {
  plan::Plan plan;
  plan::Chain steps{plan};
  for (const Strings& edit : edits) {
    Strings arguments = {"config"};
    append(arguments, edit);
    steps.add(title, kube::kubectl({.name = site.context().name}, arguments));
  }
  return plan;
}

}  // namespace

plan::Plan plan_store(const Site& site, const Launch& launch) {
  plan::Plan plan;
  for (const std::string& note : launch.notes) plan.note(note);
  plan::Chain steps{plan, add_stops(plan, site)};
  // A self-signed certificate lasts only a year, and etcd does not take over a dead one's sockets.
  for (const char* name : {"pki", etcd_socket, etcd_peer_socket}) {
    if (!std::filesystem::exists(site.folder / name)) continue;
    steps.add(fmt::format("Remove the old {}", name), plan::RemoveFolder{site.folder / name});
  }
  const std::vector<plan::WriteFile> files = {
      {.path = site.record_file(),
       .content = record_of(launch.port, site.mode(), site.managers_folder())},
      {.path = site.agent_folder().token_file(), .content = launch.token},
      {.path = site.folder / "tokens.csv", .content = launch.token + ",xpk,1,system:masters\n"},
      {.path = site.context().kubeconfig, .content = to_yaml(own_kubeconfig(site, launch.port))},
      {.path = site.folder / "scheduler.yaml", .content = to_yaml(scheduler_config())},
  };
  for (plan::WriteFile file : files) {
    file.permissions = 0600;
    steps.add("Write " + file.path.filename().string(), file);
  }
  const plan::StepId etcd = plan.add(start_step(site, launch, "etcd", steps.last));
  plan.add(start_step(site, launch, "kube-apiserver", {etcd}));
  return plan;
}

plan::Plan plan_controllers(const Site& site, const Launch& launch) {
  return plan::Plan({start_step(site, launch, "kube-scheduler", {}),
                     start_step(site, launch, "kube-controller-manager", {})});
}

void await_store(plan::Executor& executor, const Site& site) {
  await_answer(executor, site, 2, "/readyz", 1);
}

void await_controllers(plan::Executor& executor, const Site& site) {
  // Pods are refused until this account exists. After a restart it is there at once, so a second
  // look gives a program that cannot start the time to say so.
  await_answer(executor, site, programs.size(),
               "/api/v1/namespaces/default/serviceaccounts/default", 2);
}

void halt(const Site& site) {
  for (const std::string& program : all_daemons()) site.daemon(program).stop();
  agent::clear_pods(site.agent_folder());
}

plan::Plan plan_teardown(const Site& site, const std::string& loss) {
  plan::Plan plan;
  const plan::StepIds stopped = add_stops(plan, site);
  plan.add({.title = "Delete local cluster " + site.name,
            .action = plan::RemoveFolder{site.folder},
            .effect = Effect::destroy,
            .after = stopped,
            .loss = loss});
  return plan;
}

plan::Plan plan_publication(const Site& site, const std::string& port) {
  const std::string name = site.context().name;
  return plan_edits(site, "Add " + name + " to the kubeconfig",
                    {{"set-cluster", name, "--server=" + server_url(port),
                      "--certificate-authority=" + site.agent_folder().certificate().string()},
                     {"set", "users." + name + ".tokenFile", site.agent_folder().token_file()},
                     {"set-context", name, "--cluster=" + name, "--user=" + name}});
}

plan::Plan plan_withdrawal(const Site& site, bool is_current) {
  const std::string name = site.context().name;
  std::vector<Strings> edits = {
      {"unset", "users." + name}, {"unset", "clusters." + name}, {"unset", "contexts." + name}};
  if (is_current) edits.insert(edits.begin(), {"unset", "current-context"});
  return plan_edits(site, "Take " + name + " out of the kubeconfig", edits);
}

}  // namespace xpk::backend::local

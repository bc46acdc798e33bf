#include "xpk/batch/shell.hpp"

#include <fmt/format.h>

#include "xpk/batch/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/owners.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/monitor/pods.hpp"
#include "xpk/pod/template.hpp"
#include "xpk/workload/variables.hpp"

namespace xpk::batch {
namespace {

constexpr std::chrono::seconds time_to_start{180};

Json read_pod(plan::Executor& executor, const kube::Context& context, const Shell& shell) {
  return kube::reply_of(executor.read(
      kube::get_path(context, "your shell",
                     fmt::format("/api/v1/namespaces/{}/pods/{}", shell.space, shell.name))));
}

/// A pod cannot be changed, so new settings and new storage reach only a new one.
bool differs(const Json& live, const Json& wanted) {
  const Json& theirs = at(live, "/spec/containers/0");
  const Json& ours = at(wanted, "/spec/containers/0");
  const auto is_mounted = [&](const Json& mount) {
    return std::ranges::any_of(at(theirs, "/volumeMounts"), [&](const Json& other) {
      return at(other, "/mountPath") == at(mount, "/mountPath");
    });
  };
  return at(theirs, "/image") != at(ours, "/image") ||
         at(theirs, "/workingDir") != at(ours, "/workingDir") ||
         !std::ranges::all_of(at(ours, "/volumeMounts"), is_mounted);
}

std::string why_not_running(const Json& object) {
  if (object.is_null()) return "Its pod was deleted.";
  const monitor::Pod pod = kube::Pod::parse(object);
  if (const auto obstacle = monitor::obstacle_of(pod)) {
    return fmt::format("{}: {}\n`xpk shell` waits again, and `xpk shell stop` removes it.",
                       obstacle->reason, obstacle->message);
  }
  if (!pod.has_ended()) return "It may still be pulling its image. `xpk shell` waits again.";
  const std::string cause =
      pod.containers.empty() ? pod.disruption : pod.containers.front().message;
  return std::string(
      trim(cause +
           "\nIts pod has ended. Check the settings shell-image and shell-interactive-command."));
}

}  // namespace

Shell Shell::assumed(const std::string& space) {
  return {.name = fmt::format("{}-interactive-xxxxxxxxxx", profile), .space = space};
}

Shell Shell::observe(plan::Executor& executor, const kube::Context& context,
                     const std::string& space, const std::string& user) {
  const kube::Account account = kube::Account::parse(executor.read(kube::Account::ask(context)));
  Shell shell{.name = shell_name(user, account.name), .space = space};
  shell.pod = read_pod(executor, context, shell);
  return shell;
}

bool Shell::is_alive() const {
  const kube::Pod view = kube::Pod::parse(pod);
  return (view.phase == "Pending" || view.phase == "Running") && !view.is_being_deleted;
}

Json make_shell_pod(const Shell& shell, const Surroundings& surroundings,
                    std::span<const storage::Mount> mounts) {
  // On a terminal that nobody types on, the command waits for ever, and an image needs no other
  // program. The runtime makes the working directory.
  Json container = {{"name", shell_container},
                    {"image", surroundings.image},
                    {"workingDir", surroundings.directory},
                    {"stdin", true},
                    {"tty", true}};
  for (const std::string& word : surroundings.command) {
    container["command"].push_back(workload::escape_for_kubernetes(word));
  }
  const Json toleration = {{"key", "components.gke.io/gke-managed-components"},
                           {"value", "true"},
                           {"effect", "NoSchedule"}};
  Json pod = pod::make_template({{"containers", Json::array({container})},
                                 {"restartPolicy", "Never"},
                                 {"terminationGracePeriodSeconds", 5}},
                                {.tolerations = std::vector<Json>(1, toleration)}, mounts,
                                {shell_container});
  pod.merge_patch(kube::object("v1", "Pod", shell.name, shell.space));
  pod["metadata"]["labels"] = {{kube::label::profile, profile}, {mode_label, "Interactive"}};
  return pod;
}

plan::Plan plan_shell_start(const kube::Context& context, const Shell& shell, const Json& wanted) {
  plan::Plan plan;
  if (!shell.is_alive()) {
    plan = plan_shell_stop(context, shell);
    plan::Run create = kube::create(context, wanted);
    create.tolerated = {plan::ErrorKind::already_exists};  // From another of the user's terminals.
    plan.then(plan::Plan({{.title = "Create your shell " + shell.name,
                           .action = std::move(create),
                           .effect = plan::Effect::add}}));
  } else if (differs(shell.pod, wanted)) {
    plan.note(
        "Your shell has another image, folder or storage than a new one would. `xpk shell stop` "
        "ends it.");
  }
  if (shell.is_alive() && kube::Pod::parse(shell.pod).phase == "Running") return plan;
  const plan::Run probe =
      kube::kubectl(context, {"get", "pod/" + shell.name, "--namespace=" + shell.space,
                              "--ignore-not-found", "--output=jsonpath={.status.phase}"});
  return plan.then(plan::Plan({{.title = "Wait for it to start",
                                .action = plan::Wait{.probe = probe,
                                                     .busy_words = {"Pending"},
                                                     .deadline = time_to_start,
                                                     .interval = std::chrono::seconds(1)}}}));
}

void start_shell(plan::Executor& executor, const kube::Context& context, const Shell& shell,
                 const plan::Plan& plan) {
  if (plan.empty()) return;
  const std::vector<plan::Outcome> outcomes = executor.attempt(plan);
  plan::raise_failures(plan, std::span(outcomes).first(outcomes.size() - 1));
  const Json pod = read_pod(executor, context, shell);
  if (kube::Pod::parse(pod).phase == "Running") return;
  throw Error(Fault::failure, fmt::format("your shell {} has not started", shell.name),
              why_not_running(pod));
}

plan::Plan plan_shell_stop(const kube::Context& context, const Shell& shell) {
  if (shell.pod.is_null()) return {};
  plan::Plan plan;
  const plan::StepId deleted =
      plan.add({.title = "Delete your shell " + shell.name,
                .action = kube::remove(context, "pod", shell.space, {shell.name}),
                .effect = plan::Effect::destroy});
  plan.add({.title = "Wait for it to stop",
            .action = kube::await_removal(context, "pod", shell.space, shell.name,
                                          kube::uid_of(shell.pod), time_to_start),
            .after = {deleted}});
  return plan;
}

}  // namespace xpk::batch

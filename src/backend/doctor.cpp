#include <regex>

#include "xpk/backend/choice.hpp"
#include "xpk/backend/local/launch.hpp"
#include "xpk/backend/local/managers.hpp"
#include "xpk/cluster/kubernetes/occupancy.hpp"
#include "xpk/gcloud/call.hpp"
#include "xpk/process/platform.hpp"

namespace xpk::backend {
namespace {

using cluster::Finding;
using Grade = Finding::Grade;

struct Tool {
  Strings version_command;
  std::string remedy;
  std::string only_for{};  ///< Set if xpk can do without it.
};

std::vector<Tool> tools_to_check(const Choice& target, bool is_on_gke,
                                 const Environment& environment) {
  std::vector<Tool> tools = {{.version_command = {"kubectl", "version", "--client"},
                              .remedy = "gcloud components install kubectl"}};
  if (target.is_local) {
    tools.front().remedy = local::install_hint(environment);
  } else {
    if (is_on_gke) {
      tools.push_back({.version_command = {"gcloud", "version"},
                       .remedy = "https://cloud.google.com/sdk/docs/install"});
      tools.push_back({.version_command = {"gke-gcloud-auth-plugin", "--version"},
                       .remedy = "gcloud components install gke-gcloud-auth-plugin"});
    }
    if (target.is_kind) tools.push_back({{"kind", "version"}, "https://kind.sigs.k8s.io"});
    tools.push_back({.version_command = {"crane", "version"},
                     .remedy = "go install github.com/google/go-containerregistry/cmd/crane@latest",
                     .only_for = "building images"});
  }
  if (!process::is_on_linux()) return tools;
  for (const char* program : local::programs) {
    tools.push_back({.version_command = {program, "--version"},
                     .remedy = local::install_hint(environment),
                     .only_for = target.is_local ? "" : "--local"});
  }
  if (target.is_local) {
    tools.push_back({.version_command = {"bwrap", "--version"},
                     .remedy = "sudo apt install bubblewrap",
                     .only_for = "keeping the pods of --run apart"});
  }
  return tools;
}

std::string first_line(std::string_view text) { return one_line(split(trim(text), '\n').front()); }

Finding judge_tool(const Tool& tool, const plan::Outcome& outcome) {
  Finding finding{.subject = tool.version_command.front()};
  if (outcome.answered()) {
    const std::string line = first_line(outcome.out);
    std::smatch version;
    finding.detail = std::regex_search(line, version, std::regex(R"(\d+(\.\d+)+)"))
                         ? version.str()
                         : "is installed";
    return finding;
  }
  const bool is_missing = outcome.failure.kind == plan::ErrorKind::missing_program;
  finding.grade = tool.only_for.empty() ? Grade::failed : Grade::warning;
  finding.detail =
      is_missing ? "is not on PATH" : "does not run: " + first_line(outcome.failure.cause);
  if (!tool.only_for.empty()) finding.detail += "; it is needed only for " + tool.only_for;
  finding.remedy = tool.remedy;
  return finding;
}

/// The second refreshes the credentials, which proves them, and prints no token.
std::vector<plan::Step> gcloud_reads() {
  plan::Run login =
      gcloud::query({"config", "config-helper"}, "", {"--format=json(credential.token_expiry)"});
  login.retry = plan::Retry::never;
  return {{.title = "Read gcloud's configuration", .action = gcloud::query({"config", "list"}, "")},
          {.title = "Check gcloud's login", .action = std::move(login)}};
}

/// Fills in the project and the zone from gcloud's defaults.
std::vector<Finding> judge_gcloud(const plan::Outcome& configuration, const plan::Outcome& login,
                                  Choice& choice) {
  std::vector<Finding> findings;
  const Json properties = configuration.answered() ? gcloud::reply_of(configuration) : Json();
  if (login.answered()) {
    findings.push_back({.subject = "login", .detail = text_at(properties, "/core/account")});
  } else {
    findings.push_back(
        {"login", Grade::failed, first_line(login.failure.cause), "gcloud auth login"});
  }
  const auto settle = [&](const char* subject, std::string& value, const char* property,
                          const char* remedy) {
    if (value.empty()) value = text_at(properties, property);
    findings.push_back(value.empty() ? Finding{subject, Grade::warning,
                                               "has no default, so commands need the flag", remedy}
                                     : Finding{.subject = subject, .detail = value});
  };
  settle("project", choice.project, "/core/project", "xpk config set project-id ID");
  settle("zone", choice.zone, "/compute/zone", "xpk config set zone ZONE");
  return findings;
}

/// Those that a new local cluster would run with.
Finding judge_managers(const Environment& environment) {
  try {
    return {.subject = "controllers",
            .detail = "a new cluster gets " +
                      local::describe_controllers(local::choose_managers(
                          environment, local::Site::named(environment, "-"), {}))};
  } catch (const Error& error) {
    return {"controllers", Grade::failed, error.what(), error.problems().front().hint};
  }
}

Finding examine_nodes(plan::Executor& executor, const access::Link& link,
                      std::span<const plan::Outcome> replies) {
  try {
    return cluster::judge_nodes(
        link, replies,
        kube::list_any(executor, link.context, cluster::Occupancy::collections().front(),
                       kube::Node::parse));
  } catch (const plan::StepError& error) {
    if (error.kind() != plan::ErrorKind::denied) throw;
    return {"nodes", Grade::warning, "were not checked, because you may not list them"};
  }
}

std::vector<Finding> examine_cluster(flow::Run& run, const Chooser& chooser) {
  try {
    const std::unique_ptr<flow::Backend> backend = chooser.choose();
    if (backend->target().is_on_gke() &&
        (chooser.choice.project.empty() || chooser.choice.zone.empty()))
      return {{"cluster", Grade::failed, "cannot be looked for", "Pass --project and --zone."}};
    backend->open(run, {});
    const auto [link, replies] = backend->read(run, {}, [&](const access::Link& trial) {
      return run.executor().read(cluster::health_reads(trial));
    });
    std::vector<Finding> findings = {
        {.subject = "cluster", .detail = "answers at context " + link.context.name}};
    append(findings, cluster::judge_health(link, replies));
    findings.push_back(examine_nodes(run.executor(), link, replies));
    return findings;
  } catch (const Error& error) {
    if (error.fault() == Fault::interrupted) throw;
    return {{"cluster", Grade::failed, error.what(), first_line(error.problems().front().hint)}};
  }
}

}  // namespace

std::vector<Finding> examine(flow::Run& run, Chooser chooser) {
  Choice& choice = chooser.choice;
  choice.needs_a_cluster = !choice.cluster.empty() || !choice.context.empty();
  const std::unique_ptr<flow::Backend> backend = chooser.choose();
  chooser.problems.raise(Fault::usage);
  const bool is_on_gke = backend->target().is_on_gke();
  if (!is_on_gke) backend->open(run, {});  // It may choose the kubeconfig of all programs.
  choice.project = chooser.project();
  choice.zone = chooser.location();

  const std::vector<Tool> tools = tools_to_check(choice, is_on_gke, run.environment());
  plan::Plan reads;
  for (const Tool& tool : tools) {
    reads.add(
        {.title = "Ask " + tool.version_command.front() + " for its version",
         .action = plan::Run{.argv = tool.version_command, .deadline = std::chrono::minutes(1)}});
  }
  if (is_on_gke) {
    for (plan::Step& step : gcloud_reads()) reads.add(std::move(step));
  }
  run.stop_unless_real([&] {
    if (!choice.needs_a_cluster) return reads;
    backend->open(run, {});
    return reads.then(plan::Plan(cluster::health_reads(backend->assumed_link())));
  });

  const std::vector<plan::Outcome> outcomes =
      run.executor().attempt(reads, plan::Progress::Style::quiet);
  std::vector<Finding> findings;
  std::ranges::transform(tools, outcomes, std::back_inserter(findings), judge_tool);
  if (is_on_gke) append(findings, judge_gcloud(outcomes[tools.size()], outcomes.back(), choice));
  if (choice.is_local && !choice.needs_a_cluster)
    findings.push_back(judge_managers(run.environment()));
  if (choice.needs_a_cluster) append(findings, examine_cluster(run, chooser));
  return findings;
}

}  // namespace xpk::backend

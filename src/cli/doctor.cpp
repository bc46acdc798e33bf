#include <regex>

#include <fmt/format.h>

#include "commands.hpp"
#include "xpk/cli/naming.hpp"
#include "xpk/cli/session.hpp"
#include "xpk/cluster/health.hpp"
#include "xpk/gcloud/call.hpp"
#include "xpk/local/launch.hpp"

namespace xpk::cli {
namespace {

using cluster::Finding;
using Grade = Finding::Grade;

struct Tool {
  Strings version_command;
  std::string remedy;
  std::string only_for{};  ///< Set if xpk can do without it.
};

std::vector<Tool> tools_to_check(const TargetOptions& target, const Environment& environment) {
  std::vector<Tool> tools = {{.version_command = {"kubectl", "version", "--client"},
                              .remedy = "gcloud components install kubectl"}};
  if (target.is_local) {
    tools.front().remedy = local::install_hint(environment);
  } else {
    if (target.context.empty()) {
      tools.push_back({.version_command = {"gcloud", "version"},
                       .remedy = "https://cloud.google.com/sdk/docs/install"});
      tools.push_back({.version_command = {"gke-gcloud-auth-plugin", "--version"},
                       .remedy = "gcloud components install gke-gcloud-auth-plugin"});
    }
    tools.push_back({.version_command = {"crane", "version"},
                     .remedy = "go install github.com/google/go-containerregistry/cmd/crane@latest",
                     .only_for = "building images"});
  }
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

class Examination {
 public:
  Examination(Session& session, const TargetOptions& options)
      : session_(session),
        options_(options),
        tools_(tools_to_check(options, session.environment())) {
    if (!options.cluster.empty() || !options.context.empty()) target_ = session.name(options);
    if (uses_gcloud()) {
      const Naming naming(session.common(), session.environment(), session.config(),
                          session.problems());
      project_ = naming.project();
      zone_ = naming.location();
    }
    session.begin();
  }

  plan::Plan reads() const {
    plan::Plan plan;
    for (const Tool& tool : tools_) {
      plan.add(
          {.title = "Ask " + tool.version_command.front() + " for its version",
           .action = plan::Run{.argv = tool.version_command, .deadline = std::chrono::minutes(1)}});
    }
    if (uses_gcloud()) {
      for (plan::Step& step : gcloud_reads()) plan.add(std::move(step));
    }
    return plan;
  }

  plan::Plan all_reads() {
    return target_ ? reads().then(plan::Plan(
                         cluster::health_reads(access::Link::assumed(session_.begin(*target_)))))
                   : reads();
  }

  std::vector<Finding> run() && {
    const std::vector<plan::Outcome> outcomes =
        session_.executor().attempt(reads(), plan::Progress::Style::quiet);
    for (std::size_t index = 0; index < tools_.size(); ++index)
      findings_.push_back(judge_tool(tools_[index], outcomes[index]));
    if (uses_gcloud()) judge_gcloud(outcomes[tools_.size()], outcomes.back());
    if (target_) examine_cluster(*target_);
    return std::move(findings_);
  }

 private:
  bool uses_gcloud() const { return !options_.is_local && options_.context.empty(); }

  void judge_gcloud(const plan::Outcome& configuration, const plan::Outcome& login) {
    const Json properties = configuration.answered() ? gcloud::reply_of(configuration) : Json();
    if (login.answered()) {
      findings_.push_back({.subject = "login", .detail = text_at(properties, "/core/account")});
    } else {
      findings_.push_back(
          {"login", Grade::failed, first_line(login.failure.cause), "gcloud auth login"});
    }
    const auto settle = [&](const char* subject, std::string& value, const char* property,
                            const char* remedy) {
      if (value.empty()) value = text_at(properties, property);
      findings_.push_back(value.empty()
                              ? Finding{subject, Grade::warning,
                                        "has no default, so commands need the flag", remedy}
                              : Finding{.subject = subject, .detail = value});
    };
    settle("project", project_, "/core/project", "xpk config set project-id ID");
    settle("zone", zone_, "/compute/zone", "xpk config set zone ZONE");
  }

  void examine_cluster(access::Target target) {
    if (uses_gcloud() && (project_.empty() || zone_.empty())) {
      findings_.push_back(
          {"cluster", Grade::failed, "cannot be looked for", "Pass --project and --zone."});
      return;
    }
    if (uses_gcloud()) target.place = gcloud::Place::at(project_, zone_);
    try {
      std::vector<plan::Outcome> replies;
      const access::Link link = session_.connect(target, [&](const access::Link& trial) {
        replies = session_.executor().read(cluster::health_reads(trial));
      });
      findings_.push_back(
          {.subject = "cluster", .detail = "answers at context " + link.context.name});
      append(findings_, cluster::judge_health(link, replies));
    } catch (const Error& error) {
      if (error.fault() == Fault::interrupted) throw;
      findings_.push_back(
          {"cluster", Grade::failed, error.what(), first_line(error.problems().front().hint)});
    }
  }

  Session& session_;
  const TargetOptions& options_;
  std::vector<Tool> tools_;
  std::optional<access::Target> target_;
  std::string project_;
  std::string zone_;
  std::vector<Finding> findings_;
};

void print_findings(Session& session, std::span<const Finding> findings) {
  using process::Colour;
  constexpr auto grades = std::to_array<std::pair<std::string_view, Colour>>(
      {{"ok", Colour::green}, {"warning", Colour::yellow}, {"failed", Colour::red}});
  Json items = Json::array();
  std::string text;
  for (const Finding& finding : findings) {
    const auto& [grade, colour] = grades.at(static_cast<std::size_t>(finding.grade));
    items.push_back({{"name", finding.subject},
                     {"status", grade},
                     {"detail", finding.detail},
                     {"remedy", finding.remedy}});
    text += fmt::format("{}  {:<23}  {}{}\n",
                        session.console().terminal().paint(colour, fmt::format("{:<7}", grade),
                                                           process::Stream::out),
                        finding.subject, one_line(finding.detail),
                        finding.remedy.empty() ? "" : "  ->  " + one_line(finding.remedy));
  }
  session.print(items, text);
}

struct Doctor {
  TargetOptions target{.flag_only = true};

  void bind(Flags& flags) { cli::bind(flags, target); }

  ExitCode run(Session& session) const {
    Examination examination(session, target);
    if (session.is_dry_run()) {
      session.show(examination.all_reads());
      return ExitCode::success;
    }
    const std::vector<Finding> findings = std::move(examination).run();
    print_findings(session, findings);
    return std::ranges::count(findings, Grade::failed, &Finding::grade) == 0 ? ExitCode::success
                                                                             : ExitCode::failure;
  }
};

}  // namespace

Command doctor() {
  return {.name = "doctor",
          .summary = "Check this machine and, with --cluster, a cluster, and say how to mend them.",
          .examples = "xpk doctor\nxpk doctor --cluster demo\nxpk doctor --local",
          .kind = Command::Kind::reads,
          .declare = declare<Doctor>};
}

}  // namespace xpk::cli

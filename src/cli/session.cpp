#include "xpk/cli/session.hpp"

#include <fmt/format.h>

#include "local_cluster.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/cli/naming.hpp"
#include "xpk/gcloud/call.hpp"
#include "xpk/gcloud/version.hpp"
#include "xpk/kube/kubeconfig.hpp"
#include "xpk/kube/kuberc.hpp"
#include "xpk/plan/render.hpp"

namespace xpk::cli {

/// What it takes to run programs.
struct Session::Tools {
  /// A private file that lasts as long as the run.
  Path scratch_file(const char* name) {
    if (!scratch) scratch.emplace();
    return scratch->path() / name;
  }

  std::optional<TemporaryFolder> scratch;
  std::unique_ptr<process::Runner> runner;
  std::optional<plan::Progress> progress;
  plan::RunLog log;
  std::optional<plan::Executor> executor;
  std::optional<access::Connector> connector;
};

Session::Session(Environment environment, process::Terminal& terminal, Strings arguments)
    : environment_(std::move(environment)), arguments_(std::move(arguments)), console_(terminal) {}

Session::~Session() = default;

const Config& Session::config() {
  if (!config_) {
    config_ =
        environment_.get("HOME").empty() ? Config() : Config::read(Config::path(environment_));
  }
  return *config_;
}

void Session::begin() {
  if (common_.dry_run && common_.preview) {
    problems_.add("--dry-run and --preview contradict each other",
                  "A dry run reads nothing, and a preview reads the cluster. Pass only one.");
  }
  problems_.raise(Fault::usage);
  for (const std::string& note : problems_.notes()) console_.note(note);
}

void Session::add_flag(const std::string& name, bool is_for_cloud) {
  given_flags_.push_back(name);
  if (is_for_cloud && !has(cloud_flags_, name)) cloud_flags_.push_back(name);
}

void Session::begin_locally() {
  if (!cloud_flags_.empty())
    problems_.note("A local cluster has no use for " + join(cloud_flags_) + ".");
  begin();
}

gcloud::Place Session::begin_in_place() {
  const Naming naming(common_, environment_, config(), problems_);
  std::string project = naming.project();
  std::string location = naming.location();
  begin();
  if (is_dry_run()) {
    if (project.empty()) project = "<PROJECT>";
    if (location.empty()) return {.project = project, .zone = "<ZONE>", .region = "<REGION>"};
  } else if (project.empty() || location.empty()) {
    const gcloud::Defaults defaults = gcloud::read_defaults(executor());
    if (project.empty() && !defaults.project.empty()) {
      project = defaults.project;
      gcloud::check_project(problems_, "gcloud's core/project", project);
    }
    if (location.empty()) location = defaults.zone;
    if (project.empty()) {
      problems_.add("no project is named", "Pass --project, or: xpk config set project-id ID");
    }
    if (location.empty()) {
      problems_.add("no zone is named", "Pass --zone, or: xpk config set zone ZONE");
    } else {
      gcloud::check_location(problems_, "gcloud's compute/zone", location);
    }
    problems_.raise(Fault::usage);
  }
  return gcloud::Place::at(project, location);
}

access::Target Session::name(const TargetOptions& options) {
  return Naming(common_, environment_, config(), problems_).target(options);
}

access::Target Session::begin(access::Target target) {
  if (!target.context.empty()) {
    // The context of --context is in the user's own kubeconfig, which stays as it is.
    if (target.kubeconfig.empty()) common_.sandbox_kubeconfig = false;
    target.is_local ? begin_locally() : begin();
    return target;
  }
  target.place = begin_in_place();
  if (target.place->zone.empty()) {
    console_.note(target.place->region + " is a region, so xpk looks only for a regional cluster.");
  }
  return target;
}

Session::Tools& Session::tools() {
  if (tools_) return *tools_;
  if (is_dry_run()) throw std::logic_error("a dry run asked to start a program");
  auto tools = std::make_unique<Tools>();

  Environment theirs = programs_environment();
  gcloud::set_properties(theirs);
  // Before 1.35, kubectl ignores a path in KUBERC. It has no limits on plugins before 1.35 either.
  theirs.variables["KUBERC"] = "off";
  if (const auto kuberc = kube::plugin_limits_of_kuberc(environment_)) {
    theirs.variables["KUBERC"] = tools->scratch_file("kuberc");
    write_file(theirs.get("KUBERC"), *kuberc);
  }
  if (common_.sandbox_kubeconfig)
    theirs.variables["KUBECONFIG"] = tools->scratch_file("kubeconfig");
  if (has_own_cache_) theirs.variables["KUBECACHEDIR"] = tools->scratch_file("cache");
  std::optional<Path> state_folder;
  try {
    make_private_folder(environment_.state_folder());
    tools->log.keep_in(environment_.state_folder() / "logs", arguments_);
    state_folder = environment_.state_folder();
  } catch (const Error& error) {  // CI containers often have no home to write to.
    console_.note(fmt::format("This run keeps no log: {}.", error.what()));
  }
  tools->runner = process::make_system_runner(theirs);
  plan::Progress& progress = tools->progress.emplace(console_.terminal());
  if (common_.verbose) tools->log.echo_commands([&](auto command) { progress.echo(command); });
  plan::Executor& executor = tools->executor.emplace(*tools->runner, progress, tools->log);
  tools->connector.emplace(executor, kube::kubeconfig_files(theirs), state_folder);
  tools_ = std::move(tools);
  return *tools_;
}

Environment Session::programs_environment() {
  Environment theirs = environment_;
  if (!environment_.get("HOME").empty())
    theirs.variables["PATH"] += ":" + environment_.tools_folder().string();
  if (const std::string folder = config().find("custom-binaries-path").value_or("");
      !folder.empty()) {
    theirs.variables["PATH"] = folder + ":" + theirs.get("PATH");
  }
  return theirs;
}

plan::Executor& Session::executor() { return tools().executor.value(); }

access::Connector& Session::connector() { return tools().connector.value(); }

access::Link Session::connect(const access::Target& target,
                              const access::Connector::FirstReads& first_reads) {
  if (is_dry_run()) return access::Link::assumed(target);
  if (!target.agent_folder.empty())
    local::Site{.name = target.agent_folder.filename(), .folder = target.agent_folder}
        .require_running();
  if (target.kubeconfig.empty()) return connector().connect(target, first_reads);
  access::Link link = connect_locally(*this, target.cluster);
  first_reads(link);
  return link;
}

void Session::show(const plan::Plan& plan) {
  check_gcloud(plan);
  for (const std::string& note : plan.notes()) console_.note(note);
  process::Terminal& terminal = console_.terminal();
  if (common_.output == "json") {
    print_document(plan::as_json(plan));
  } else if (common_.output == "yaml") {
    terminal.out(to_yaml_stream(plan::stored_objects(plan)));
  } else {
    const std::string text =
        is_dry_run() ? plan::as_script(plan, private_variables_) : plan::as_preview(plan);
    if (contains(text, "***"))
      console_.note("*** stands for a secret. A plan in JSON or YAML has its value.");
    terminal.out(text);
  }
}

bool Session::confirm(const plan::Plan& plan, std::string_view question) {
  check_gcloud(plan);
  for (const std::string& note : plan.notes()) console_.note(note);
  const Strings losses = plan.losses();
  if (losses.empty()) return true;
  if (!common_.agrees()) return console_.ask(losses, question);
  console_.list(losses);
  return true;
}

Session::Verdict Session::carry_out(const plan::Plan& plan, std::string_view question) {
  if (only_shows()) {
    show(plan);
    return Verdict::shown;
  }
  if (!confirm(plan, question)) return Verdict::declined;
  executor().run(plan);
  return Verdict::done;
}

Session::Verdict Session::carry_out(const std::function<plan::Plan()>& observe_and_plan,
                                    std::string_view question) {
  plan::Plan plan = observe_and_plan();
  if (only_shows()) return carry_out(plan, question);
  if (!confirm(plan, observe_and_plan, question)) return Verdict::declined;
  executor().run(plan);
  return Verdict::done;
}

bool Session::confirm(plan::Plan& plan, const std::function<plan::Plan()>& observe_and_plan,
                      std::string_view question) {
  while (confirm(plan, question)) {
    const Strings agreed = plan.losses();
    if (agreed.empty() || common_.agrees()) return true;
    plan = observe_and_plan();
    if (!plan.loses_more_than(agreed)) return true;
    console_.say("That has changed since you were asked.");
  }
  return false;
}

std::optional<int> Session::gcloud_version() {
  return is_dry_run() ? std::nullopt : gcloud::installed_version(programs_environment());
}

void Session::check_gcloud(const plan::Plan& plan) {
  if (const std::optional<int> version = gcloud_version()) gcloud::require_flags(plan, *version);
}

void Session::print(const Json& document, std::string_view text) {
  if (prints_text()) {
    console_.terminal().out(text);
  } else {
    print_document(document);
  }
}

void Session::print_document(const Json& document) {
  console_.terminal().out(
      common_.output == "yaml"
          ? to_yaml(document)
          : document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n");
}

std::optional<Path> Session::log_path() const { return tools_ ? tools_->log.path() : std::nullopt; }

}  // namespace xpk::cli

#include "xpk/flow/run.hpp"

#include <fmt/format.h>

#include "xpk/gcloud/call.hpp"
#include "xpk/gcloud/version.hpp"
#include "xpk/kube/kubeconfig.hpp"
#include "xpk/kube/proxy.hpp"
#include "xpk/plan/render.hpp"

namespace xpk::flow {

Run::Run(RunOptions options, Environment environment, Console& console, process::Runner* runner)
    : options_(std::move(options)),
      environment_(std::move(environment)),
      console_(console),
      runner_(runner) {}

Environment Run::programs_environment() const {
  Environment theirs = environment_;
  std::string& path = theirs.variables["PATH"];
  if (!environment_.get("HOME").empty()) path += ":" + environment_.tools_folder().string();
  if (!options_.programs_folder.empty()) path = options_.programs_folder + ":" + path;
  return theirs;
}

Run::Tools& Run::tools() {
  if (tools_.connector) return tools_;
  if (options_.mode == Mode::dry_run) throw std::logic_error("a dry run asked to start a program");
  const auto scratch_file = [&](const char* name) {
    if (!tools_.scratch) tools_.scratch.emplace();
    return tools_.scratch->path() / name;
  };
  Environment theirs = programs_environment();
  gcloud::set_properties(theirs);
  // Before 1.35, kubectl ignores a path in KUBERC. It has no limits on plugins before 1.35 either.
  theirs.variables["KUBERC"] = "off";
  if (const auto kuberc = kube::plugin_limits_of_kuberc(environment_)) {
    theirs.variables["KUBERC"] = scratch_file("kuberc");
    write_file(theirs.get("KUBERC"), *kuberc);
  }
  if (options_.has_own_kubeconfig) theirs.variables["KUBECONFIG"] = scratch_file("kubeconfig");
  if (options_.has_own_cache) theirs.variables["KUBECACHEDIR"] = scratch_file("cache");
  std::optional<Path> state_folder;
  try {
    make_private_folder(environment_.state_folder());
    tools_.log.keep_in(environment_.state_folder() / "logs", options_.arguments);
    state_folder = environment_.state_folder();
  } catch (const Error& error) {  // CI containers often have no home to write to.
    note(fmt::format("This run keeps no log: {}.", error.what()));
  }
  if (runner_ == nullptr)
    runner_ =
        (tools_.system_runner = process::make_system_runner(theirs, kube::through_proxies(theirs)))
            .get();
  plan::Progress& progress = tools_.progress.emplace(console_.terminal());
  if (options_.is_verbose) tools_.log.echo_commands([&](auto command) { progress.echo(command); });
  tools_.connector.emplace(tools_.executor.emplace(*runner_, progress, tools_.log),
                           kube::kubeconfig_files(theirs), state_folder);
  tools_.connector->keeps_current_context = !is_real();
  return tools_;
}

std::optional<int> Run::gcloud_version() {
  if (options_.mode == Mode::dry_run) return std::nullopt;
  if (!gcloud_version_) gcloud_version_.emplace(gcloud::installed_version(programs_environment()));
  return *gcloud_version_;
}

void Run::check_gcloud(const plan::Plan& plan) {
  if (const std::optional<int> version = gcloud_version()) gcloud::require_flags(plan, *version);
}

void Run::warn(const Error& error) {
  if (error.fault() == Fault::interrupted) throw error;
  console_.warn(error);
}

void Run::report(const Error& error) {
  if (error.fault() == Fault::interrupted) throw error;
  console_.report(error);
}

void Run::tell_notes(const plan::Plan& plan) {
  for (const std::string& text : plan.notes()) note(text);
}

void Run::outline(const supply::CostChange& cost) {
  if (!is_real()) cost_ = cost_.value_or(supply::CostChange()) += cost;
}

void Run::check(const plan::Plan& checks) {
  if (can_read_) executor().run(checks, plan::Progress::Style::quiet);
  outline(checks);
}

void Run::execute(const plan::Plan& plan, plan::Progress::Style style) {
  perform(plan, [&] {
    tell_notes(plan);
    executor().run(plan, style);
  });
}

bool Run::confirm(plan::Plan& plan, std::string_view question, const Replan& replan) {
  const auto ask = [&] {
    check_gcloud(plan);
    tell_notes(plan);
    const Strings losses = plan.losses();
    if (!plan.loses_more_than(agreed_)) return true;
    if (!options_.agrees) return console_.ask(losses, question);
    console_.list(losses);
    return true;
  };
  return !is_real() || (ask() && (!replan || reconfirm(plan, replan, ask)));
}

bool Run::reconfirm(plan::Plan& plan, const Replan& replan, const std::function<bool()>& ask) {
  while (!options_.agrees && !plan.losses().empty()) {
    const Strings agreed = plan.losses();
    plan = replan();
    if (!plan.loses_more_than(agreed)) break;
    say("That has changed since you were asked.");
    if (!ask()) return false;
  }
  return true;
}

bool Run::apply(plan::Plan plan, std::string_view question, const Replan& replan) {
  if (!confirm(plan, question, replan)) return false;
  execute(plan);
  return true;
}

void Run::stop_unless_real(const Replan& make_rest) {
  if (is_real()) return;
  check_gcloud(kept_.then(make_rest()));
  tell_notes(kept_);
  throw PlanIsComplete{std::move(kept_)};
}

bool Run::confirm_parts(const std::function<void()>& all) {
  if (!is_real()) return true;
  access::Connector& real_connector = connector();
  options_.mode = Mode::preview;
  real_connector.keeps_current_context = true;
  all();
  options_.mode = Mode::real;
  real_connector.keeps_current_context = false;
  can_read_ = true;
  cost_.reset();
  const Strings losses = std::exchange(kept_, {}).losses();
  if (!losses.empty() && options_.agrees) console_.list(losses);
  if (!losses.empty() && !options_.agrees && !console_.ask(losses, "Go on?")) return false;
  agreed_ = losses;
  return true;
}

void Run::take_part(const std::function<void()>& part) {
  try {
    part();
  } catch (PlanIsComplete& end) {
    kept_ = std::move(end.plan);
  }
}

std::vector<Json> Run::planned_objects() const {
  std::vector<Json> objects = plan::applied_objects(kept_);
  std::erase_if(objects, [](const Json& object) { return at(object, "/kind") == "Node"; });
  return objects;
}

std::string Run::text_of(const plan::Plan& plan) const {
  return options_.mode == Mode::dry_run ? plan::as_script(plan, options_.private_variables)
                                        : plan::as_preview(plan);
}

}  // namespace xpk::flow

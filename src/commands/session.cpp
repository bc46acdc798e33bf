#include "xpk/commands/session.hpp"

#include "xpk/base/yaml.hpp"
#include "xpk/plan/render.hpp"

namespace xpk::commands {

const Config& Session::config() {
  if (!config_) {
    config_ =
        environment_.get("HOME").empty() ? Config() : Config::read(Config::path(environment_));
  }
  return *config_;
}

void Session::use(const Flags& flags, std::vector<argv::Setting> settings) {
  if (flags_ == nullptr) hints_ = Hints(settings);
  flags_ = &flags;
  settings_ = std::move(settings);
}

Strings Session::given_flags() const {
  Strings names;
  for (const argv::Setting& setting : settings_) names.push_back(setting.flag->name);
  return names;
}

flow::Run& Session::run() {
  if (run_) return *run_;
  return run_.emplace(
      flow::RunOptions{.mode = common_.mode(),
                       .agrees = common_.force || common_.quiet,
                       .is_verbose = common_.verbose,
                       .has_own_kubeconfig = common_.sandbox_kubeconfig,
                       .programs_folder = config().find("custom-binaries-path").value_or(""),
                       .arguments = arguments_},
      environment_, console_, runner_);
}

backend::Chooser Session::chooser(Choice choice) {
  choice.project = common_.project;
  choice.zone = common_.zone;
  return {problems_, std::move(choice), environment_, config().values()};
}

void Session::begin() {
  common_.check(problems_);
  problems_.raise(Fault::usage);
  for (const std::string& note : problems_.notes()) console_.note(note);
}

flow::Backend& Session::begin(flow::Backend& backend) {
  begin();
  Strings cloud_flags;
  for (const auto& [flag, value] : settings_) {
    if (flag->is_for_cloud && !has(cloud_flags, flag->name)) cloud_flags.push_back(flag->name);
  }
  backend.open(run(), cloud_flags);
  return backend;
}

void Session::print(const Json& document, std::string_view text) {
  if (run_) run_->stop_unless_real();
  prints_text() ? terminal().out(text) : print_document(document);
}

void Session::print_spec(const argv::SpecEntries& entries) {
  print(Json::object_t(entries.begin(), entries.end()), argv::spec_text(entries));
}

void Session::show(const plan::Plan& plan) {
  const std::optional<supply::CostChange>& cost = run().outlined_cost();
  if (common_.output == "json") {
    Json document = plan::as_json(plan);
    if (cost) document.update(cost->json());
    return print_document(document);
  }
  // Scripts compare "nothing to do" whole.
  const bool has_room_for_the_cost =
      prints_text() && std::ranges::any_of(plan.steps(), [](const plan::Step& step) {
        return step.effect != plan::Effect::none;
      });
  if (cost && !has_room_for_the_cost) console_.say(cost->text());
  if (common_.output == "yaml") return terminal().out(to_yaml_stream(plan::stored_objects(plan)));
  std::string text = run().text_of(plan);
  if (cost && has_room_for_the_cost) text += (common_.dry_run ? "\n# " : "") + cost->text() + "\n";
  if (contains(text, "***"))
    console_.note("*** stands for a secret. A plan in JSON or YAML has its value.");
  terminal().out(text);
}

void Session::print_document(const Json& document) const {
  terminal().out(
      common_.output == "yaml"
          ? to_yaml(document)
          : document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n");
}

}  // namespace xpk::commands

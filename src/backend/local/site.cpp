#include "xpk/backend/local/site.hpp"

#include <fmt/format.h>

#include "xpk/agent/main.hpp"
#include "xpk/base/suggestions.hpp"

namespace xpk::backend::local {
namespace {

/// A cluster that only rehearses is still written as 1. An xpk that knows no other would leave the
/// node agent running when it deletes a cluster.
constexpr int folder_format = 2;

/// Null if there is none.
Json read_record(const Path& file) {
  if (!std::filesystem::exists(file)) return nullptr;
  return Json::parse(read_text_file(file), nullptr, /*allow_exceptions=*/false);
}

std::vector<Site> sites_in(const Path& root) {
  std::vector<Site> sites;
  if (!std::filesystem::exists(root)) return sites;
  for (const auto& entry : std::filesystem::directory_iterator(root)) {
    if (entry.is_directory())
      sites.push_back({.name = entry.path().filename(), .folder = entry.path()});
  }
  std::ranges::sort(sites, {}, &Site::name);
  return sites;
}

Path root_folder(const Environment& environment) {
  return std::filesystem::absolute(environment.state_folder() / "local");
}

}  // namespace

Site Site::named(const Environment& environment, const std::string& name) {
  return {.name = name, .folder = root_folder(environment) / name};
}

std::vector<Site> Site::all(const Environment& environment) {
  return sites_in(root_folder(environment));
}

kube::Context Site::context() const {
  return {.name = std::string(context_prefix) + name, .kubeconfig = folder / "kubeconfig"};
}

access::Abilities Site::abilities(bool runs) const {
  return {.has_real_nodes = false,
          .has_controllers = false,
          .runs_pods = runs,
          .lends_quota = !runs || !managers_folder().empty(),
          .pod_server = runs ? agent::agent_command(folder) : process::Argv(),
          .flag = "--local",
          .controllers = runs ? describe_controllers(managers_folder()) : ""};
}

Mode Site::mode() const {
  const Json record = read_record(record_file());
  if (!flag_at(record, "/run")) return Mode::rehearses;
  return flag_at(record, "/sandbox") ? Mode::runs_in_sandboxes : Mode::runs_plainly;
}

bool Site::exists() const { return std::filesystem::exists(folder); }

Path Site::managers_folder() const { return text_at(read_record(record_file()), "/managers"); }

Strings Site::running_daemons() const {
  if (!runs_pods()) return {};
  if (managers_folder().empty()) return {agent_daemon, driver_daemon};
  return {agent_daemon, managers[0], managers[1]};
}

Strings Site::stopped() const {
  Strings names(programs.begin(), programs.end());
  append(names, running_daemons());
  std::erase_if(names, [&](const std::string& program) { return daemon(program).is_running(); });
  return names;
}

std::optional<int> Site::port() const {
  const Json record = read_record(record_file());
  if (number_at(record, "/format") > folder_format) {
    throw Error(Fault::failure, fmt::format("local cluster {} was made by a later xpk", name),
                "Use that one.");
  }
  const auto port = static_cast<int>(number_at(record, "/port"));
  return port > 0 ? std::optional(port) : std::nullopt;
}

void Site::require_existence() const {
  if (exists()) return;
  Strings names;
  for (const Site& site : sites_in(folder.parent_path())) names.push_back(site.name);
  throw Error(
      Fault::failure, "there is no local cluster " + name,
      did_you_mean(nearest(name, names), "`xpk cluster create --help` shows how to make one."));
}

void Site::require_running() const {
  require_existence();
  if (const Strings names = stopped(); !names.empty()) {
    throw Error(
        Fault::failure, fmt::format("local cluster {} has stopped", name),
        fmt::format("Not running: {}. Repeat the command that made it, which restarts it with "
                    "all its objects.",
                    join(names)));
  }
}

Descriptor Site::lock() const {
  // The file has to outlive the folder, so clusters share a few.
  constexpr std::size_t lock_files = 64;
  const Path state_folder = folder.parent_path().parent_path();
  make_private_folder(state_folder);
  make_private_folder(folder.parent_path());
  return lock_file(state_folder /
                   fmt::format("local-{}.lock", std::hash<std::string>()(name) % lock_files));
}

std::string record_of(const std::string& port, Mode mode, const Path& managers_folder) {
  if (mode == Mode::rehearses) return fmt::format(R"({{"format": 1, "port": {}}})", port) + "\n";
  return fmt::format(R"({{"format": {}, "port": {}, "run": true, "sandbox": {}, "managers": {}}})",
                     folder_format, port, mode == Mode::runs_in_sandboxes,
                     Json(managers_folder.string()).dump()) +
         "\n";
}

std::string describe_controllers(const Path& managers_folder) {
  return managers_folder.empty() ? "xpk's built-in driver"
                                 : "the real managers in " + managers_folder.string();
}

std::string server_url(const std::string& port) { return "https://127.0.0.1:" + port; }

}  // namespace xpk::backend::local

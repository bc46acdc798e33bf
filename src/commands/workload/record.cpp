#include "record.hpp"

#include <regex>
#include <set>

#include "xpk/plan/secrets.hpp"
#include "xpk/workload/sweep.hpp"

namespace xpk::commands {
namespace {

using argv::Setting;

/// The rest say where it goes and how xpk is to behave.
bool describes_a_workload(const Flag& flag) {
  return !has(std::array{"Cluster", "General", "After submitting"}, flag.section) &&
         flag.name != "--output-manifest-file" && flag.name != "--use-pathways";
}

/// `--token $TOKEN` only says where the secret is. In a variable, only $(TOKEN) does.
std::string without_references(const Setting& setting) {
  if (!has(setting.value, '$'))
    return setting.value;  // Compiling these takes a quarter of a dry run.
  static const std::regex for_kubernetes(R"(\$\([A-Za-z_]\w{0,99}\))");
  static const std::regex for_a_shell(
      R"(\$(\{\w{1,99}\}|\([A-Za-z_]\w{0,99}\)|[A-Za-z_]\w{0,99}))");
  return std::regex_replace(
      setting.value, setting.flag->name == "--command" ? for_a_shell : for_kubernetes, "***");
}

bool holds_a_secret(const Setting& setting) {
  const Flag& flag = *setting.flag;
  if (flag.name == "--env-from-secret" || flag.names_a_path()) return false;
  const std::string text = without_references(setting);
  return text != (argv::takes_a_map(flag) ? plan::mask_argument(text) : plan::mask_secrets(text));
}

/// A pipe cannot be read again.
bool can_be_recorded(const Setting& setting) {
  std::error_code absent;
  const bool is_a_stream = setting.flag->placeholder == "FILE" &&
                           (setting.value.starts_with("/dev/") ||
                            !std::filesystem::is_regular_file(setting.value, absent));
  return is_text(setting.value) && !is_a_stream && !holds_a_secret(setting);
}

/// The settings that have had an effect.
std::vector<Setting> in_force(std::span<const Setting> given, const workload::Spec& spec) {
  std::set<std::string> variables;
  for (const workload::Variable& variable : spec.variables)
    variables.insert(variable.name + "=" + variable.value);
  std::vector<Setting> settings;
  bool has_had_a_file = false;
  bool files_go_first = false;
  for (const Setting& setting : given) {
    const Flag& flag = *setting.flag;
    if (!describes_a_workload(flag) || (flag.names_a_path() && setting.value.empty())) continue;
    if (flag.name == "--env" && !variables.contains(setting.value)) continue;
    has_had_a_file = has_had_a_file || flag.name == "--env-file";
    files_go_first = files_go_first || (has_had_a_file && flag.name == "--env");
    const auto is_the_same = [&](const Setting& earlier) {
      return earlier.flag == &flag && earlier.value == setting.value;
    };
    if (flag.name == "--env" && std::ranges::any_of(settings, is_the_same)) continue;
    if (!flag.is_list())
      std::erase_if(settings, [&](const Setting& earlier) { return earlier.flag == &flag; });
    settings.push_back(setting);
  }
  // A spec has each key once. No --env that is left has lost to a file, and none may.
  if (files_go_first)
    std::ranges::stable_partition(
        settings, [](const Setting& one) { return one.flag->name == "--env-file"; });
  return settings;
}

}  // namespace

workload::Provenance record_of(const Session& session, const workload::Spec& spec,
                               const Path& script_dir) {
  std::vector<Setting> given = session.settings();
  if (is_text(script_dir.string()))
    given.push_back({session.flags().find("--script-dir"), script_dir});
  workload::Provenance record;
  std::vector<Setting> recorded;
  std::string comment;
  for (Setting& setting : in_force(given, spec)) {
    std::error_code unreachable;
    if (setting.flag->names_a_path())
      setting.value = std::filesystem::absolute(setting.value, unreachable);
    if (can_be_recorded(setting)) {
      recorded.push_back(std::move(setting));
    } else {
      if (setting.flag->name == "--command")
        comment = "# command: " + one_line(plan::mask_secrets(setting.value)) + "\n";
      record.withheld.emplace_back(argv::takes_a_map(*setting.flag)
                                       ? trim(split(setting.value, '=').front())
                                       : setting.flag->name);
    }
  }
  record.spec = argv::spec_text(argv::spec_entries(
                    spec.pathways ? "workload create-pathways" : "workload create", session.flags(),
                    recorded)) +
                comment;
  return record;
}

std::string command_of(const workload::Provenance& record) {
  return text_at(record.report().at("spec"), std::string("/") + argv::command_key);
}

std::vector<Setting> settings_of(const flow::Recalled& record, const Flags& flags) {
  const workload::Provenance& ran = record.provenance;
  std::vector<Setting> settings =
      argv::parse_spec(ran.spec, "the recorded spec", command_of(ran), flags);
  // Anyone who may submit a workload can write its annotations.
  std::erase_if(settings,
                [](const Setting& setting) { return !describes_a_workload(*setting.flag); });
  if (!record.member) return settings;
  std::vector<Setting> own = {{flags.find("--workload"),
                               workload::member_name(record.member->sweep, record.member->index)}};
  for (const std::string& value : record.member->values) {
    if (!value.ends_with("=***") && !has(ran.withheld, split(value, '=').front()))
      own.push_back({flags.find("--env"), value});
  }
  std::erase_if(settings, [&](const Setting& setting) {
    const std::string& name = setting.flag->name;
    return name.starts_with("--sweep") ||
           (name == "--env" &&
            record.member->variables().contains(split(setting.value, '=').front()));
  });
  // As in the sweep, they come first so that others can refer to them, and nothing overrides them.
  settings.insert(settings.begin(), own.begin() + 1, own.end());
  return argv::override_spec(std::move(settings), std::move(own));
}

}  // namespace xpk::commands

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

/// `--token $TOKEN` only says where the secret is.
bool holds_a_secret(const Setting& setting) {
  static const std::regex reference(
      R"(\$(\{[A-Z_][A-Z0-9_]{0,99}\}|\([A-Z_][A-Z0-9_]{0,99}\)|[A-Z_][A-Z0-9_]{0,99}))");
  const std::string& name = setting.flag->name;
  if (name == "--env-from-secret" || setting.flag->names_a_path()) return false;
  const std::string text = std::regex_replace(setting.value, reference, "***");
  return text !=
         (argv::takes_a_map(*setting.flag) ? plan::mask_argument(text) : plan::mask_secrets(text));
}

/// A pipe cannot be read again.
bool can_be_recorded(const Setting& setting) {
  std::error_code absent;
  const bool is_a_stream = setting.flag->placeholder == "FILE" &&
                           (setting.value.starts_with("/dev/") ||
                            !std::filesystem::is_regular_file(setting.value, absent));
  return is_text(setting.value) && !is_a_stream && !holds_a_secret(setting);
}

/// The settings that have had an effect. Files of variables come first, since no --env that is left
/// loses to one.
std::vector<Setting> in_force(std::span<const Setting> given, const workload::Spec& spec) {
  std::set<std::string> variables;
  for (const workload::Variable& variable : spec.variables)
    variables.insert(variable.name + "=" + variable.value);
  std::vector<Setting> settings;
  for (const Setting& setting : given) {
    const Flag& flag = *setting.flag;
    if (!describes_a_workload(flag) || (flag.names_a_path() && setting.value.empty())) continue;
    if (flag.name == "--env" && variables.erase(setting.value) == 0) continue;
    if (!flag.is_list())
      std::erase_if(settings, [&](const Setting& earlier) { return earlier.flag == &flag; });
    settings.push_back(setting);
  }
  std::ranges::stable_partition(settings,
                                [](const Setting& one) { return one.flag->name == "--env-file"; });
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
  for (Setting& setting : in_force(given, spec)) {
    std::error_code unreachable;
    if (setting.flag->names_a_path())
      setting.value = std::filesystem::absolute(setting.value, unreachable);
    if (can_be_recorded(setting)) {
      recorded.push_back(std::move(setting));
    } else {
      record.withheld.emplace_back(argv::takes_a_map(*setting.flag)
                                       ? trim(split(setting.value, '=').front())
                                       : setting.flag->name);
    }
  }
  record.spec = argv::spec_text(argv::spec_entries(
      spec.pathways ? "workload create-pathways" : "workload create", session.flags(), recorded));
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
  std::erase_if(settings,
                [](const Setting& setting) { return setting.flag->name.starts_with("--sweep"); });
  return argv::override_spec(std::move(settings), std::move(own));
}

}  // namespace xpk::commands

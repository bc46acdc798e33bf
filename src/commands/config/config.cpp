#include <array>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/suggestions.hpp"
#include "xpk/base/table.hpp"
#include "xpk/batch/settings.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/image/reference.hpp"

namespace xpk::commands {
namespace {

struct ConfigKey {
  std::string_view name;
  void (*check)(Problems&, std::string_view source, std::string_view value) = nullptr;
  std::string_view note{};
};

constexpr auto config_keys = std::to_array<ConfigKey>({
    {.name = "cluster-name", .check = check_name},
    {.name = "team", .check = check_name},
    {.name = "project-id", .check = gcloud::check_project},
    {.name = "zone", .check = gcloud::check_location},
    {.name = "image-repository", .check = image::check_repository},
    {.name = "custom-binaries-path"},
    {.name = "cluster-state-gcs-bucket"},
    {.name = "batch-image", .check = image::check_image},
    {.name = "batch-working-directory", .check = batch::check_directory},
    {.name = "shell-image", .check = image::check_image},
    {.name = "shell-working-directory", .check = batch::check_directory},
    {.name = "shell-interactive-command", .check = batch::check_command},
    {.name = "send-telemetry", .note = "xpk sends no telemetry."},
    {.name = "client-id", .note = "xpk sends no telemetry."},
});

Strings config_key_names() {
  Strings names;
  for (const ConfigKey& key : config_keys) names.emplace_back(key.name);
  return names;
}

Error unknown_key(const std::string& key) {
  const Strings names = config_key_names();
  return {Fault::failure, fmt::format("there is no setting '{}'", key),
          did_you_mean(nearest(key, names), "There are " + join(names) + ".")};
}

/// The key as the file has it. One that xpk does not know must at least be in the file.
std::string stored_key(Session& session, const std::string& typed) {
  std::string key = lower(trim(typed));
  if (!has(config_key_names(), key) && !session.config().find(key)) throw unknown_key(key);
  return key;
}

struct NamedKey {
  std::string key;

  void bind(Flags& flags) {
    flags.section("Setting");
    flags.add("KEY", key, "One of " + join(config_key_names()) + ".").suggestions =
        config_key_names();
  }
};

/// Gives a key a value, or takes it away.
ExitCode change_setting(Session& session, const std::string& key,
                        const std::optional<std::string>& value) {
  const Path file = Config::path(session.environment());
  flow::Run& run = session.run();
  const Descriptor lock =
      run.produce({}, Descriptor(), [&] {  // Two commands at once must not lose a setting.
        make_private_folder(file.parent_path());
        return lock_file(file.parent_path() / ".lock");
      });
  Config config = Config::read(file);
  const bool differs = run.observe(true, [&] { return config.find(key) != value; });
  value ? config.set(key, *value) : config.unset(key);
  if (differs) {
    const plan::Step write = {
        .title = value ? fmt::format("Set {} to {}", key, *value) : "Unset " + key,
        .action = plan::WriteFile{.path = file, .content = config.text()},
        .effect = plan::Effect::change};
    run.perform(plan::Plan({write}), [&] { write_file(file, config.text()); });
  }
  session.print({{key, value ? Json(*value) : Json()}}, "");
  return ExitCode::success;
}

struct ConfigSet : NamedKey {
  std::string value;

  void bind(Flags& flags) {
    NamedKey::bind(flags);
    flags.add("VALUE", value, "Its new value.");
  }

  ExitCode run(Session& session) const {
    const std::string name = lower(trim(key));
    const auto* const known = std::ranges::find(config_keys, name, &ConfigKey::name);
    if (known == config_keys.end()) throw unknown_key(name);
    if (!is_text(value)) session.problems().add("the value is not UTF-8 text");
    if (known->check != nullptr && !value.empty()) known->check(session.problems(), name, value);
    if (!known->note.empty()) {
      session.problems().note(
          fmt::format("{} is stored, but has no effect: {}", name, known->note));
    }
    session.begin();
    return change_setting(session, name, value);
  }
};

struct ConfigUnset : NamedKey {
  ExitCode run(Session& session) const {
    session.begin();
    return change_setting(session, stored_key(session, key), std::nullopt);
  }
};

struct ConfigGet : NamedKey {
  ExitCode run(Session& session) const {
    session.begin();
    const std::string name = stored_key(session, key);
    const std::optional<std::string> value = session.config().find(name);
    // Upstream prints Python's word for nothing, and scripts compare with it.
    session.print({{name, value ? Json(*value) : Json()}},
                  printable(value.value_or("None")) + "\n");
    return ExitCode::success;
  }
};

ExitCode list_settings(Session& session) {
  session.begin();
  Json items = Json::array();
  std::vector<Strings> rows = {{"KEY", "VALUE"}};
  for (const auto& [key, value] : session.config().values()) {
    items.push_back({{"key", key}, {"value", value}});
    rows.push_back({key, value});
  }
  session.print(items, format_table(rows, session.width()));
  return ExitCode::success;
}

}  // namespace

Commands config_commands() {
  return {
      {.name = "config set",
       .summary = "Store a default, such as the cluster or the zone.",
       .examples = "xpk config set zone us-east5-a",
       .handler = argv::changes<ConfigSet>},
      {.name = "config get",
       .summary = "Print a setting.",
       .examples = "xpk config get zone",
       .handler = argv::reads<ConfigGet>},
      {.name = "config list",
       .summary = "Print all settings.",
       .examples = "xpk config list",
       .handler = {argv::Handler::Kind::reads, [](Flags&) { return argv::Action(list_settings); }}},
      {.name = "config unset",
       .summary = "Remove a setting.",
       .examples = "xpk config unset zone",
       .handler = argv::changes<ConfigUnset>},
  };
}

}  // namespace xpk::commands

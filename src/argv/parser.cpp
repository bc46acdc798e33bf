// The one file that includes CLI11. It matches choices, converts values and stores them. It does
// not read the line: it would take the `--dry-run` of
// `--command= --dry-run` as the command, split `[a,b]` in two, and know no prefixes.

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "xpk/argv/flags.hpp"

namespace xpk::argv {
namespace {

template <typename Value>
CLI::Option* bind_target(CLI::App& app, Value* target) {
  // Bound directly, an optional would take an empty value for none.
  if constexpr (std::is_same_v<Value, std::optional<std::string>>) {
    return app.add_option_function<std::string>(
        "--value", [target](const std::string& value) { *target = value; });
  } else if constexpr (std::is_same_v<Value, std::optional<bool>>) {
    return app.add_option_function<bool>("--value", [target](bool value) { *target = value; });
  } else {
    return app.add_option("--value", *target);
  }
}

}  // namespace

std::optional<std::string> check_choice(Problems& problems, std::string_view source,
                                        const Flag& flag, std::string value) {
  if (flag.choices.empty() || CLI::IsMember(flag.choices, CLI::ignore_case)(value).empty())
    return value;
  problems.add(fmt::format("{} cannot be '{}'", source, value),
               "Give one of " + join(flag.choices) + ".");
  return std::nullopt;
}

void store(const Flags& flags, std::span<const Setting> settings) {
  for (const Flag& flag : flags.all()) {
    if (std::ranges::count(settings, &flag, &Setting::flag) == 0) continue;
    CLI::App app;
    CLI::Option* option = std::visit([&](auto* to) { return bind_target(app, to); }, flag.target);
    option->allow_extra_args(false);
    flag.is_list() ? option->take_all() : option->take_last();
    for (const Setting& setting : settings) {
      if (setting.flag == &flag) option->add_result(setting.value);
    }
    option->run_callback();
  }
}

}  // namespace xpk::argv

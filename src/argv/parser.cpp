// The one file that includes CLI11. It matches choices, converts values and stores them. It is
// given only plain pairs of a name and a value: left to itself it would take the `--dry-run` of
// `--command= --dry-run` as the command, split `[a,b]` in two, and know no prefixes.

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "xpk/argv/flags.hpp"

namespace xpk::argv {
namespace {

std::string option_name(const Flag& flag) {
  return flag.is_operand() ? "--operand-" + flag.name : flag.name;
}

template <typename Value>
CLI::Option* bind_target(CLI::App& app, const Flag& flag, Value* target) {
  // Bound directly, an optional would take an empty value for none.
  if constexpr (std::is_same_v<Value, std::optional<std::string>>) {
    return app.add_option_function<std::string>(
        option_name(flag), [target](const std::string& value) { *target = value; });
  } else {
    return app.add_option(option_name(flag), *target);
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
  CLI::App app;
  for (const Flag& flag : flags.all()) {
    if (std::ranges::find(settings, &flag, &Setting::flag) == settings.end()) continue;
    std::visit([&](auto* target) { return bind_target(app, flag, target); }, flag.target)
        ->allow_extra_args(false)
        ->multi_option_policy(flag.is_list() ? CLI::MultiOptionPolicy::TakeAll
                                             : CLI::MultiOptionPolicy::TakeLast);
  }
  Strings words;
  for (const Setting& setting : settings)
    append(words, {option_name(*setting.flag), setting.value});
  std::ranges::reverse(words);  // CLI11 reads from the back.
  app.parse(words);
}

}  // namespace xpk::argv

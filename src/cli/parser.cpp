// The one file that includes CLI11. It is given only plain pairs of a name and a value: left to
// itself it would take the `--dry-run` of `--command= --dry-run` as the command.

#include <CLI/CLI.hpp>

#include "xpk/cli/flags.hpp"

namespace xpk::cli {
namespace {

void assign(bool* target, const Strings& values) { *target = values.back() == "true"; }
void assign(Strings* target, const Strings& values) { *target = values; }
void assign(auto* target, const Strings& values) { *target = values.back(); }

std::string option_name(const Flag& flag) {
  return flag.is_operand() ? "--operand-" + flag.name : flag.name;
}

}  // namespace

void store(const Flags& flags, std::span<const Setting> settings) {
  CLI::App app;
  for (const Flag& flag : flags.all()) {
    if (std::ranges::find(settings, &flag, &Setting::flag) == settings.end()) continue;
    const CLI::callback_t on_values = [&flag](const Strings& values) {
      std::visit([&](auto* target) { assign(target, values); }, flag.target);
      return true;
    };
    app.add_option(option_name(flag), on_values)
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

}  // namespace xpk::cli

#include "xpk/batch/settings.hpp"

#include <utility>

#include <fmt/format.h>

#include "xpk/image/reference.hpp"

namespace xpk::batch {
namespace {

using SettingCheck = void (*)(Problems&, std::string_view, std::string_view);

std::string setting(Problems& problems, const ConfigValues& config, const std::string& key,
                    const char* otherwise, SettingCheck check) {
  const auto found = config.find(key);
  if (found == config.end() || trim(found->second).empty()) return otherwise;
  check(problems, "the setting " + key, trim(found->second));
  return std::string(trim(found->second));
}

Surroundings surroundings(Problems& problems, const ConfigValues& config,
                          const std::string& purpose, const std::optional<std::string>& chosen,
                          const char* usual) {
  if (chosen) image::check_image(problems, "--docker-image", *chosen);
  return {
      .image = chosen ? *chosen
                      : setting(problems, config, purpose + "-image", usual, image::check_image),
      .directory = setting(problems, config, purpose + "-working-directory", "/", check_directory)};
}

}  // namespace

Surroundings Surroundings::of_batch(Problems& problems, const ConfigValues& config,
                                    const std::optional<std::string>& image) {
  return surroundings(problems, config, "batch", image, "ubuntu:22.04");
}

Surroundings Surroundings::of_shell(Problems& problems, const ConfigValues& config,
                                    const std::optional<std::string>& image) {
  Surroundings shell = surroundings(problems, config, "shell", image, "busybox:1.28");
  shell.command =
      split_words(setting(problems, config, "shell-interactive-command", "/bin/sh", check_command))
          .value_or(Strings());
  return shell;
}

void check_directory(Problems& problems, std::string_view source, std::string_view path) {
  if (path.starts_with('/')) return;
  problems.add(fmt::format("{} cannot be '{}'", source, path),
               "Give an absolute path in the container, such as /work.");
}

void check_command(Problems& problems, std::string_view source, std::string_view command) {
  if (!split_words(command).value_or(Strings()).empty()) return;
  problems.add(fmt::format("{} cannot be '{}'", source, command),
               "Give a program and its arguments, such as '/bin/bash -l', and close every quote.");
}

std::optional<Strings> split_words(std::string_view text) {
  Strings words;
  bool is_in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size() && (quote != 0 || text[i] != '#'); ++i) {
    const char c = text[i];
    if (quote == 0 && (c == ' ' || c == '\t')) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (c == '\\' && i + 1 < text.size()) {
      words.back().push_back(text[++i]);
    } else if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back().push_back(c);
    }
  }
  return quote == 0 ? std::optional(words) : std::nullopt;
}

}  // namespace xpk::batch

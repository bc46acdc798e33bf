#include "xpk/workload/variables.hpp"

#include <cctype>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"

namespace xpk::workload {
namespace {

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

/// Gathers variables. Its messages never show a value, which may be a secret.
class Collector {
 public:
  explicit Collector(Problems& problems) : problems_(problems) {}

  void add(std::string_view source, std::string_view name, std::string value) {
    if (!is_variable_name(name)) {
      problems_.add(fmt::format("{}: '{}' is not a variable's name", source, name.substr(0, 60)),
                    "A name has letters, digits and underscores, and starts with no digit.");
    } else if (!is_text(value)) {
      problems_.add(fmt::format("{}: the value of {} is not UTF-8 text", source, name));
    } else if (name.size() + value.size() + 2 > limits::argument_bytes) {
      problems_.add(fmt::format("{}: {} is over the limit of 128 KiB", source, name),
                    "Linux starts no program with a longer variable. Put it in a file.");
    } else if (const auto [place, is_new] = places_.try_emplace(std::string(name), all_.size());
               is_new) {
      all_.push_back({.name = std::string(name), .value = std::move(value)});
    } else {
      all_[place->second].value = std::move(value);
    }
  }

  Variables take() && { return std::move(all_); }

 private:
  Problems& problems_;
  Variables all_;
  std::map<std::string, std::size_t> places_;
};

/// Where a comment starts: at a "#" that follows white space.
std::size_t comment_start(std::string_view text) {
  return std::min(text.find(" #"), text.find("\t#"));
}

/// What follows "=" on a line, without its quotes or its comment. Nothing if a quote stays open.
std::optional<std::string_view> value_of(std::string_view raw, bool& lost_a_comment) {
  const std::string_view text = trim(raw);
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    lost_a_comment = comment_start(raw) != std::string_view::npos;
    return trim(raw.substr(0, comment_start(raw)));
  }
  const char quote = text.front();
  std::size_t close = text.find(quote, 1);
  if (close == std::string_view::npos) return std::nullopt;
  for (; close != std::string_view::npos; close = text.find(quote, close + 1)) {
    const std::string_view rest = text.substr(close + 1);
    if (trim(rest.substr(0, comment_start(rest))).empty()) return text.substr(1, close - 1);
  }
  return text;  // As in "a" b: the quotes are part of the value.
}

}  // namespace

Variables parse_env_flags(Problems& problems, const Strings& assignments) {
  Collector collector(problems);
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      problems.add(fmt::format("--env cannot be '{}'", assignment), "Give NAME=VALUE.");
    } else {
      collector.add("--env", assignment.substr(0, equals), assignment.substr(equals + 1));
    }
  }
  return std::move(collector).take();
}

std::vector<SecretVariable> parse_secret_flags(Problems& problems, const Strings& assignments,
                                               const Variables& plain) {
  const auto is_in_key = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  std::vector<SecretVariable> variables;
  for (const std::string& assignment : assignments) {
    const std::vector<std::string_view> sides = split(assignment, '=');
    const std::vector<std::string_view> source = split(sides.back(), ':');
    const SecretVariable variable{.name = std::string(sides.front()),
                                  .secret = std::string(source.front()),
                                  .key = std::string(source.back())};
    if (sides.size() != 2 || source.size() != 2 || !is_variable_name(variable.name) ||
        !is_dns_name(variable.secret) || variable.key.empty() ||
        !std::ranges::all_of(variable.key, is_in_key)) {
      // What was typed is not shown, for it may be the secret itself.
      problems.add("--env-from-secret takes NAME=SECRET:KEY",
                   "Name a variable, a Secret and one of its keys: HF_TOKEN=hugging-face:token.");
    } else if (std::ranges::count(plain, variable.name, &Variable::name) > 0) {
      problems.add(variable.name + " is given both a value and a Secret", "Pass only one of them.");
    } else {
      std::erase_if(variables, [&](const auto& earlier) { return earlier.name == variable.name; });
      variables.push_back(variable);
    }
  }
  return variables;
}

Variables parse_env_file(Problems& problems, std::string_view text, std::string_view file_name,
                         const Environment& local) {
  constexpr std::size_t most_problems = 20;
  Collector collector(problems);
  int number = 0;
  for (std::string_view line : lines(text)) {
    const std::string source = fmt::format("{}, line {}", file_name, ++number);
    line = trim(line);
    if (problems.all().size() >= most_problems) break;
    if (has(line, '\r')) {  // In a comment too, which would otherwise swallow the whole file.
      problems.add(source + " holds a carriage return", "End the lines with LF or CRLF.");
      continue;
    }
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with("export ") || line.starts_with("export\t")) line = trim(line.substr(7));

    const std::size_t equals = line.substr(0, comment_start(line)).find('=');
    const std::string name(trim(line.substr(0, std::min(equals, comment_start(line)))));
    bool lost_a_comment = false;
    if (equals == std::string_view::npos && !is_variable_name(name)) {
      problems.add(source + " is not NAME=VALUE");  // It may hold a secret, so it is not shown.
    } else if (equals == std::string_view::npos) {
      if (!local.find(name)) {
        problems.add(fmt::format("{}: {} has no value and is not set here", source, name),
                     fmt::format("Write {0}=VALUE, or export {0} before running xpk.", name));
      }
      collector.add(source, name, local.get(name));
    } else if (const auto value = value_of(line.substr(equals + 1), lost_a_comment)) {
      collector.add(source, name, std::string(*value));
    } else {
      problems.add(fmt::format("{}: the quote of {} is not closed", source, name),
                   "A value ends with its line. Pass one of several lines with --env.");
    }
    if (lost_a_comment) {
      problems.note(source +
                    ": what follows '#' is read as a comment. Quote the value to keep it.");
    }
  }
  return std::move(collector).take();
}

std::string escape_for_kubernetes(std::string_view text) {
  // Kubernetes turns "$$" into "$", except inside a "$(...)" that it leaves alone.
  const std::size_t last_bracket = text.rfind(')');
  std::string escaped;
  for (std::size_t i = 0; i < text.size();) {
    const std::string_view next = text.substr(i, 2);
    std::size_t length = 1;
    if (next == "$$") {
      escaped += "$$";
      length = 2;
    } else if (next == "$(" && last_bracket != std::string_view::npos && last_bracket > i) {
      length = text.find(')', i) + 1 - i;
    }
    escaped += text.substr(i, length);
    i += length;
  }
  return escaped;
}

}  // namespace xpk::workload

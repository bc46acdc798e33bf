#include "xpk/workload/variables.hpp"

#include <cctype>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/plan/secrets.hpp"

namespace xpk::workload {
namespace {

constexpr std::size_t most_variables = 10'000;
constexpr std::size_t most_variable_bytes = std::size_t{1024} * 1024;

/// What stands in a name's place may be a token or a line of a key. Only the usual kind is shown.
std::string shown_name(std::string_view name) {
  const bool is_usual =
      name.size() <= (has(name, '_') ? 60 : 12) && plan::mask_secrets(name) == name &&
      name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string_view::npos;
  return is_usual ? std::string(name) : "the variable";
}

/// The name that `text` starts with, if any.
std::string_view leading_name(std::string_view text) {
  const auto* const end =
      std::ranges::find_if(text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
  return {text.begin(), end};
}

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

/// A line of an env file that is neither blank nor a comment.
struct EnvLine {
  std::string_view name;
  std::optional<std::string_view> raw_value{};  ///< Nothing if it has no "=".

  static std::optional<EnvLine> parse(std::string_view line) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) return std::nullopt;
    if (line.starts_with("export ") || line.starts_with("export\t")) line = trim(line.substr(7));
    const std::size_t equals = line.substr(0, comment_start(line)).find('=');
    EnvLine result{.name = trim(line.substr(0, std::min(equals, comment_start(line))))};
    if (equals != std::string_view::npos) result.raw_value = line.substr(equals + 1);
    return result;
  }
};

}  // namespace

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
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

void VariableCollector::add(std::string_view source, Variable variable) {
  const std::string& name = variable.name;
  const std::size_t size = name.size() + variable.value.size() + 2;
  bytes_ += size;
  if (is_full_) return;
  if (!is_variable_name(name)) {
    problems_.add(fmt::format("{}: what comes before = is not a variable's name", source),
                  "A name has letters, digits and underscores, and starts with no digit.");
  } else if (!is_text(variable.value)) {
    problems_.add(fmt::format("{}: the value of {} is not UTF-8 text", source, shown_name(name)));
  } else if (size > limits::argument_bytes) {
    problems_.add(fmt::format("{}: {} is over the limit of 128 KiB", source, shown_name(name)),
                  "Linux starts no program with a longer variable. Put it in a file.");
  } else if (all_.size() == most_variables || bytes_ > most_variable_bytes) {
    is_full_ = true;
    problems_.add(
        fmt::format("{}: the variables are over the limit of 10,000, or of 1 MiB", source),
        "Put what they hold in a file of the image.");
  } else {
    const auto [place, is_new] = places_.try_emplace(name, all_.size());
    (is_new ? all_.emplace_back() : all_[place->second]) = std::move(variable);
  }
}

void VariableCollector::add_flag(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    problems_.add(fmt::format("--env gives {} no value", shown_name(assignment)),
                  "Give NAME=VALUE.");
  } else {
    add("--env",
        {std::string(assignment.substr(0, equals)), std::string(assignment.substr(equals + 1))});
  }
}

void VariableCollector::expand(std::string_view source, Variable& variable, const Names& defined) {
  const std::string text = std::exchange(variable.value, {});
  for (std::string_view rest = text;
       !rest.empty() && variable.value.size() <= limits::argument_bytes;) {
    const std::size_t opening = rest.starts_with("${") ? 2 : 1;
    const std::string_view name = rest.starts_with('$') ? leading_name(rest.substr(opening)) : "";
    if (!defined.contains(name)) {
      const std::string_view plain =
          rest.substr(0, rest.starts_with("$$") || rest.starts_with("\\$") ? 2 : 1);
      variable.value += plain;
      rest.remove_prefix(plain.size());
      continue;
    }
    rest.remove_prefix(opening + name.size());
    const auto place = places_.find(name);
    if (place == places_.end() || (opening == 2 && !rest.starts_with('}'))) {
      return problems_.add(
          fmt::format(fmt::runtime(place == places_.end() ? "{}: {} is used before it has a value"
                                                          : "{}: only a }} may follow {} here"),
                      source, shown_name(name)),
          "xpk knows only the values of earlier lines, and not the image's. To add to one of "
          "those, "
          "export it in --command. Single quotes keep a $ as text.");
    }
    rest.remove_prefix(opening - 1);
    variable.value += all_[place->second].value;
    variable.is_private |= all_[place->second].is_private;
  }
}

void VariableCollector::add_file(std::string_view text, std::string_view file_name,
                                 const Environment& local) {
  constexpr std::size_t most_problems = 20;
  const std::vector<std::string_view> all_lines = lines(text);
  Names defined;
  for (const std::string_view line : all_lines) {
    const auto parts = EnvLine::parse(line);
    if (parts && is_variable_name(parts->name) && defined.size() <= most_variables)
      defined.emplace(parts->name);
  }
  for (std::size_t index = 0; index < all_lines.size(); ++index) {
    if (is_full_ || problems_.all().size() >= most_problems) return;
    const std::string source = fmt::format("{}, line {}", file_name, index + 1);
    if (has(trim(all_lines[index]),
            '\r')) {  // In a comment too, which would swallow the whole file.
      problems_.add(source + " holds a carriage return", "End the lines with LF or CRLF.");
    } else if (!add_line(source, all_lines[index], defined, local)) {
      return;
    }
  }
}

bool VariableCollector::add_line(const std::string& source, std::string_view text,
                                 const Names& defined, const Environment& local) {
  const std::optional<EnvLine> line = EnvLine::parse(text);
  if (!line) return true;
  Variable variable{.name = std::string(line->name), .value = "", .is_private = !line->raw_value};
  bool lost_a_comment = false;
  if (!line->raw_value && !is_variable_name(variable.name)) {
    problems_.add(source + " is not NAME=VALUE");
    return true;
  }
  if (!line->raw_value) {
    if (!local.find(variable.name)) {
      problems_.add(
          fmt::format("{}: {} has no value and is not set here", source, shown_name(variable.name)),
          "Write NAME=VALUE on one line, or export it before running xpk.");
    }
    variable.value = local.get(variable.name);
  } else if (const auto value = value_of(*line->raw_value, lost_a_comment)) {
    variable.value = *value;
    if (!trim(*line->raw_value).starts_with('\'')) expand(source, variable, defined);
  } else {
    problems_.add(
        fmt::format("{}: the quote of {} is not closed", source, shown_name(variable.name)),
        "A value ends with its line. Pass one of several lines with --env.");
    return false;
  }
  if (lost_a_comment)
    problems_.note(source + ": what follows '#' is read as a comment. Quote the value to keep it.");
  add(source, std::move(variable));
  return true;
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

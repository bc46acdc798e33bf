#include "xpk/batch/script.hpp"

#include <array>

#include <fmt/format.h>

#include "xpk/base/suggestions.hpp"
#include "xpk/batch/settings.hpp"

namespace xpk::batch {
namespace {

constexpr std::string_view directive_mark = "#SBATCH";
constexpr auto shells = std::to_array<std::string_view>({"bash", "sh", "dash", "ksh", "zsh"});
constexpr auto slurm_programs =
    std::to_array<std::string_view>({"sbatch", "salloc", "sinfo", "scontrol", "squeue", "scancel"});

/// The option of that name, or else all that start with it, as getopt has it.
std::vector<const Option*> options_called(std::string_view name) {
  std::vector<const Option*> found;
  for (const Option& option : sbatch_options()) {
    if (option.name == name) return {&option};
    if (!name.empty() && option.name.starts_with(name)) found.push_back(&option);
  }
  return found;
}

std::string near_options(const std::string& typed) {
  Strings names;
  for (const Option& option : sbatch_options()) names.push_back(fmt::format("--{}", option.name));
  return typed.starts_with("--") ? did_you_mean(nearest(typed, names)) : "";
}

/// As Linux reads it: a program, and at most one argument.
Strings interpreter_of(std::string_view first_line) {
  const std::string_view words = first_line.starts_with("#!") ? trim(first_line.substr(2)) : "";
  if (words.empty()) return {"bash"};
  const std::size_t gap = words.find_first_of(" \t");
  Strings interpreter = {std::string(words.substr(0, gap))};
  if (gap != std::string_view::npos) interpreter.emplace_back(trim(words.substr(gap)));
  return interpreter;
}

class ScriptReader {
 public:
  ScriptReader(Problems& problems, Script& script, bool is_lenient)
      : problems_(problems), script_(script), is_lenient_(is_lenient) {}

  void read_directives() {
    bool is_in_header = true;
    std::optional<std::size_t> first_late;
    for (const std::string_view line : lines(script_.text)) {
      ++line_;
      const std::string_view text = trim(line);
      if (!text.empty() && !text.starts_with('#')) is_in_header = false;
      if (!lower(text.substr(0, directive_mark.size())).starts_with("#sbatch")) continue;
      if (!is_in_header) {
        first_late = first_late.value_or(line_);
      } else if (line.starts_with(directive_mark)) {
        read_directive(line.substr(directive_mark.size()));
      } else if (trim(text.substr(directive_mark.size())).starts_with('-')) {
        problems_.note(
            here("this is a comment, as in Slurm. A directive starts its line with "
                 "#SBATCH, in capitals."));
      }
    }
    if (!first_late) return;
    line_ = *first_late;
    problems_.note(here("as in Slurm, #SBATCH lines after the first command are comments."));
  }

  void read_calls() {
    for (const Call& call : calls_in(script_.text)) {
      line_ = call.line;
      const bool lists_hosts = call.program == "scontrol" && contains(call.rest, "show hostname");
      if (has(slurm_programs, call.program) && !lists_hosts) {
        unsupported(fmt::format("a job cannot run {}", call.program),
                    "Of Slurm's programs it has srun and `scontrol show hostnames`.");
      }
    }
  }

 private:
  std::string here(std::string_view text) const {
    return fmt::format("{}:{}: {}", script_.path, line_, text);
  }

  void unsupported(const std::string& message, const std::string& hint) {
    if (is_lenient_) {
      problems_.note(here(message + ". It goes on without."));
    } else {
      problems_.add(here(message),
                    std::string(trim(hint + " Remove it, or pass --ignore-unknown-flags.")));
    }
  }

  void read_directive(std::string_view text) {
    // A line that was copied from a web page may have no-break spaces.
    const std::optional<Strings> words = split_words(replace_all(text, "\u00a0", " "));
    if (!words) return problems_.add(here("a quote is not closed"));
    for (rest_ = *words; !rest_.empty();) {
      const std::string word = take();
      if (word == "hetjob" || word == "packjob") {
        // Not for leniency: the options of its parts would be merged without a word.
        problems_.add(here("xpk has no heterogeneous jobs"), "Submit each part as a job.");
      } else if (word.size() < 2 || !word.starts_with('-')) {
        unsupported(fmt::format("'{}' is not an option", word),
                    "An option starts with a plain hyphen, and a value with spaces needs quotes.");
        skip_values();
      } else {
        read_option(word);
      }
    }
  }

  void read_option(const std::string& word) {
    const bool is_long = word.starts_with("--");
    const std::string typed = word.substr(0, is_long ? word.find('=') : 2);
    std::vector<const Option*> matches = options_called(is_long ? typed.substr(2) : "");
    for (const Option& option : sbatch_options()) {
      if (!is_long && option.letter == word[1]) matches.push_back(&option);
    }
    if (matches.size() != 1) {
      unsupported(matches.empty() ? "xpk does not support " + typed : typed + " is ambiguous",
                  near_options(typed));
      return skip_values();
    }
    const Option& option = *matches.front();
    std::string value = word.substr(typed.size());
    if (option.placeholder.empty()) {
      if (!value.empty()) return problems_.add(here(typed + " takes no value"));
    } else if (value.starts_with('=')) {
      value.erase(0, 1);
    } else if (value.empty()) {
      if (!value_follows()) return problems_.add(here(typed + " needs a value"));
      value = take();
    }
    script_.directives.push_back(
        {std::string(option.name), std::move(value), Choice::Source::script, here(typed)});
  }

  std::string take() {
    std::string word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  bool value_follows() const {
    return !rest_.empty() && (!rest_.front().starts_with('-') || parse_integer(rest_.front()));
  }

  void skip_values() {
    while (value_follows()) take();
  }

  Problems& problems_;
  Script& script_;
  bool is_lenient_;
  std::size_t line_ = 0;
  std::span<const std::string> rest_;
};

}  // namespace

Script Script::parse(Problems& problems, std::string path, std::string_view text, bool is_lenient) {
  Script script{.path = std::move(path),
                .text = replace_all(text, "\r\n", "\n"),
                .interpreter = interpreter_of(split(trim(text), '\n').front())};
  if (trim(text).empty()) {
    problems.add(script.path + " is empty");
  } else if (has(split(script.text, '\n').front(), '\r')) {
    problems.add(script.path + ":1: its lines end in CR", "Save it with LF line ends.");
  } else if (script.text.size() > most_script_bytes) {
    problems.add(
        fmt::format("{} is over the limit of {} KiB", script.path, most_script_bytes / 1024),
        "Put what it holds in the image or on a storage.");
  } else {
    if (script.text != text) problems.note(script.path + " has CRLF line ends. The job gets LF.");
    ScriptReader reader(problems, script, is_lenient);
    reader.read_directives();
    if (script.is_for_a_shell()) reader.read_calls();
  }
  return script;
}

bool Script::is_for_a_shell() const {
  return std::ranges::any_of(
      interpreter, [](const std::string& word) { return has(shells, split(word, '/').back()); });
}

}  // namespace xpk::batch

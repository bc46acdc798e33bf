#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "xpk/base/environment.hpp"
#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"

/// The options of sbatch that xpk has, and which of their three sources wins.
namespace xpk::batch {

struct Option {
  std::string_view name;  ///< Without its dashes.
  char letter = 0;
  std::string_view variable{};
  std::string_view placeholder{};  ///< Empty for a switch.
  std::string_view help{};
};

std::span<const Option> sbatch_options();

/// The values on the command line, by the option's name.
using TypedOptions = std::map<std::string, std::optional<std::string>>;

/// A value for an option.
struct Choice {
  /// A later one beats an earlier one.
  enum class Source : std::uint8_t { script, environment, command_line };

  std::string option;
  std::string value;
  Source source;
  std::string origin;  ///< For messages: "--mem", "SBATCH_MEM_PER_NODE" or "job.sh:3: --mem".
};

class Choices {
 public:
  Choices(std::vector<Choice> directives, const Environment& environment,
          const TypedOptions& typed);

  /// The one that wins, or null.
  const Choice* find(std::string_view option) const;
  /// Of options that stand in for each other, those given in the strongest source that gives any.
  std::vector<const Choice*> find_all(std::initializer_list<std::string_view> options) const;
  /// The same, for options that exclude each other within one source.
  const Choice* find_one(Problems& problems, std::initializer_list<std::string_view> options) const;

 private:
  std::vector<Choice> choices_;  ///< The weakest first.
};

}  // namespace xpk::batch

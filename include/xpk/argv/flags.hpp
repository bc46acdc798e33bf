#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"

namespace xpk::argv {

class Flags;

/// One flag or operand. Parsing and help both follow from it.
struct Flag {
  /// A bool is a switch. A list grows each time that the flag is given. Otherwise the last wins.
  using Target = std::variant<bool*, std::optional<bool>*, std::string*,
                              std::optional<std::string>*, Strings*>;

  std::string name;  ///< "--cluster". An operand's is its placeholder.
  /// "NAME". Some tell completion what the value is: FILE, SCRIPT, DIR, DEVICE_TYPE, CLUSTER,
  /// KIND_CLUSTER, CONTEXT, WORKLOAD, RUN, STORAGE, JOB, TEAM, POOL, and words with bars between
  /// them.
  std::string placeholder;
  std::string help;
  std::string section;
  Target target;
  std::string default_value{};

  Strings aliases{};
  Strings choices{};          ///< Matched in any letter case.
  Strings suggestions{};      ///< For completion, where the command checks the value itself.
  Strings rivals{};           ///< The flags of a spec file that this one takes the place of.
  bool is_negatable = false;  ///< Whether --no-NAME switches it off.
  bool takes_many = false;    ///< Whether several words may follow it.
  /// An operand that is all that follows "--", so that no flag of another program is read as ours.
  bool is_trailing = false;

  bool is_for_cloud = false;  ///< Whether it has no effect on a local cluster.

  /// Whether it says how to run and not what to make, and so has no place in a spec file.
  bool is_per_run = false;

  /// Set for a key that only a spec file has. It holds a list of items, whose keys are those flags.
  /// Its target gets them as JSON, for `store_item`.
  const Flags* items = nullptr;
  std::string_view items_command{};  ///< The command that has such flags.

  bool names_a_path() const {
    return placeholder == "FILE" || placeholder == "SCRIPT" || placeholder == "DIR";
  }
  bool is_operand() const { return !name.starts_with('-'); }
  bool is_switch() const {
    return std::holds_alternative<bool*>(target) ||
           std::holds_alternative<std::optional<bool>*>(target);
  }
  bool is_required() const { return is_operand() && std::holds_alternative<std::string*>(target); }
  bool is_list() const { return std::holds_alternative<Strings*>(target); }
};

/// The flags of one command. Their targets must outlive it.
class Flags {
 public:
  /// Starts a heading of the help, or goes back to one.
  void section(std::string title) { section_ = {std::move(title), false}; }
  /// The same, for flags that have no effect on a local cluster.
  void cloud_section(std::string title) { section_ = {std::move(title), true}; }

  /// `usage` is "--spot", "--cluster NAME" or, for an operand, "NAME". An operand is required if
  /// its target is a string. What the target holds now is the default.
  template <typename Value>
  Flag& add(std::string_view usage, Value& target, std::string help) {
    return declare(usage, &target, std::move(help));
  }

  /// On the command line, each of these takes the place of the others in a spec file.
  void make_rivals(const Strings& names);

  /// Whether a spec gives the flags their first values, so that --no-NAME can take a switch back.
  bool follow_a_spec = false;

  const std::deque<Flag>& all() const { return flags_; }
  /// The one with exactly this name or alias, or null.
  const Flag* find(std::string_view name) const;

 private:
  Flag& declare(std::string_view usage, Flag::Target target, std::string help);

  std::deque<Flag> flags_;
  std::pair<std::string, bool> section_;  ///< Its title, and whether it is for the cloud.
};

/// A value for a flag. That of a switch is "true" or "false".
struct Setting {
  const Flag* flag;
  std::string value;
};

/// Reads arguments by the rules of Python's argparse, which users' scripts were written against.
/// Nothing if they ask for help. Throws Error if they are malformed; a value that is not one of
/// its flag's choices is only added to `problems`.
std::optional<std::vector<Setting>> read_arguments(const Flags& flags,
                                                   std::span<const std::string> arguments,
                                                   Problems& problems);

/// The one flag that `typed` is a spelling or a prefix of, or null.
const Flag* resolve_flag(const Flags& flags, std::string_view typed);

/// The value as the flag's choices spell it. Nothing, and a problem that starts with `source`, if
/// it is none of them.
std::optional<std::string> check_choice(Problems& problems, std::string_view source,
                                        const Flag& flag, std::string value);

/// How many of the first `arguments` are flags of `flags` and their values.
std::size_t count_leading_flags(const Flags& flags, std::span<const std::string> arguments);

/// Stores the settings in the targets of their flags.
void store(const Flags& flags, std::span<const Setting> settings);

}  // namespace xpk::argv

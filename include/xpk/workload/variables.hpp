#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "xpk/base/environment.hpp"
#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"

/// The environment variables that a user gives a workload.
namespace xpk::workload {

struct Variable {
  std::string name;
  std::string value;
  bool is_private = false;   ///< Whether some of the value is from xpk's own environment.
  bool is_verbatim = false;  ///< Whether not even a $(NAME) in it is to be replaced.

  friend bool operator==(const Variable&, const Variable&) = default;
};

/// In the order given, because a value can refer to those before it. Each name occurs once, with
/// its last value.
using Variables = std::vector<Variable>;

/// A variable whose value the cluster takes from a Secret.
struct SecretVariable {
  std::string name;
  std::string secret;
  std::string key;

  friend bool operator==(const SecretVariable&, const SecretVariable&) = default;
};

bool is_variable_name(std::string_view name);

/// Reads the NAME=SECRET:KEY words of --env-from-secret. No name may be among `plain` too.
std::vector<SecretVariable> parse_secret_flags(Problems& problems, const Strings& assignments,
                                               const Variables& plain);

/// Gathers the variables of flags and files. Its messages never show a value, which may be a
/// secret.
class VariableCollector {
 public:
  explicit VariableCollector(Problems& problems) : problems_(problems) {}

  /// The NAME=VALUE of --env.
  void add_flag(std::string_view assignment);
  /// docs/workloads.md has the format. A bare NAME takes its value from `local`.
  void add_file(std::string_view text, std::string_view file_name, const Environment& local);
  Variables take() && { return std::move(all_); }

 private:
  using Names = std::set<std::string, std::less<>>;

  void add(std::string_view source, Variable variable);
  /// False if the lines that follow are the rest of its value.
  bool add_line(const std::string& source, std::string_view text, const Names& defined,
                const Environment& local);
  /// Puts in the values of those `defined` names that it refers to.
  void expand(std::string_view source, Variable& variable, const Names& defined);

  Problems& problems_;
  Variables all_;
  std::map<std::string, std::size_t, std::less<>> places_;
  std::size_t bytes_ = 0;
  bool is_full_ = false;
};

/// What to write in a container's command, arguments or variables so that `text` arrives as it is,
/// except that Kubernetes still expands $(NAME) for a variable that the container has.
std::string escape_for_kubernetes(std::string_view text);

}  // namespace xpk::workload

#pragma once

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

/// Reads the NAME=SECRET:KEY words of --env-from-secret. No name may be among `plain` too.
std::vector<SecretVariable> parse_secret_flags(Problems& problems, const Strings& assignments,
                                               const Variables& plain);

/// Reads the NAME=VALUE words of --env.
Variables parse_env_flags(Problems& problems, const Strings& assignments);

/// Reads the text of an env file. docs/workloads.md has the format. A bare NAME takes its value
/// from `local`.
Variables parse_env_file(Problems& problems, std::string_view text, std::string_view file_name,
                         const Environment& local);

/// What to write in a container's command, arguments or variables so that `text` arrives as it is,
/// except that Kubernetes still expands $(NAME) for a variable that the container has.
std::string escape_for_kubernetes(std::string_view text);

}  // namespace xpk::workload

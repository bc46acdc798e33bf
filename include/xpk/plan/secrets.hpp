#pragma once

#include "xpk/base/json.hpp"
#include "xpk/process/runner.hpp"

/// Keeps credentials out of what xpk prints and logs. Each becomes "***".
namespace xpk::plan {

/// Hides what looks like a credential, what is given to a name such as DB_PASS or --api-key, and
/// the value of every variable in a manifest, whose origin is not known.
std::string mask_secrets(std::string_view text);
/// The same for one argument. In NAME=VALUE and --flag=NAME=VALUE, all the rest is the value.
std::string mask_argument(std::string_view argument);

/// The command as a shell would take it, without its credentials.
std::string masked_command(const process::Argv& argv);
/// A manifest without its credentials, and without the values of the `private_variables`.
Json masked_object(Json object, const Strings& private_variables);

}  // namespace xpk::plan

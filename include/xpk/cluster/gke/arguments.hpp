#pragma once

#include <optional>
#include <span>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"

/// The gcloud flags that users add with --custom-*-arguments.
namespace xpk::cluster {

/// Splits `text` as a shell would, with the variables of this process. Each flag comes out as one
/// word: "--name" or "--name=value".
Strings check_arguments(Problems& problems, std::string_view flag, const std::string& text);

/// `ours`, then `custom`. gcloud keeps the last of two equal flags, so labels and add-ons are
/// merged.
Strings with_custom(Strings ours, std::span<const std::string> custom);

/// The value that gcloud will see for a flag: empty for a switch that is on, and nothing if the
/// flag is absent or switched off again.
std::optional<std::string> value_of(std::span<const std::string> flags, std::string_view name);

}  // namespace xpk::cluster

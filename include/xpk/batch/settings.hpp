#pragma once

#include <map>
#include <optional>
#include <string>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"

/// What `xpk config` holds for batch jobs and shells.
namespace xpk::batch {

using ConfigValues = std::map<std::string, std::string>;

/// The container in which a script or a shell runs.
struct Surroundings {
  std::string image;
  std::string directory;
  Strings command{};  ///< Only for a shell.

  /// `image` is that of --docker-image.
  static Surroundings of_batch(Problems& problems, const ConfigValues& config,
                               const std::optional<std::string>& image);
  static Surroundings of_shell(Problems& problems, const ConfigValues& config,
                               const std::optional<std::string>& image);
};

void check_directory(Problems& problems, std::string_view source, std::string_view path);
/// A program and its arguments, in the words of `split_words`.
void check_command(Problems& problems, std::string_view source, std::string_view command);

/// Splits as sbatch splits a directive: at white space, with quotes and backslashes but no
/// expansion, up to a comment. Nothing if a quote is not closed.
std::optional<Strings> split_words(std::string_view text);

}  // namespace xpk::batch

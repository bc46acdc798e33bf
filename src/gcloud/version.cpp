#include "xpk/gcloud/version.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/base/error.hpp"

namespace xpk::gcloud {
namespace {

int first_release_with(std::string_view flag) {
  static const Json releases = data::json("gcloud.yaml").at("first_release");
  return releases.value(split(flag, '=').front(), 0);
}

}  // namespace

std::optional<int> installed_version(const Environment& environment) {
  const std::optional<Path> found = process::find_program("gcloud", environment);
  if (!found) return std::nullopt;
  const Path file = std::filesystem::canonical(*found).parent_path().parent_path() / "VERSION";
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error)) return std::nullopt;
  const std::int64_t major = parse_integer(split(read_file(file), '.').front()).value_or(0);
  constexpr int oldest = 100;  // Below that, the file is some other program's.
  return major < oldest ? std::nullopt : std::optional(static_cast<int>(major));
}

bool knows_flag(int version, std::string_view flag) { return version >= first_release_with(flag); }

void require_flags(const plan::Plan& plan, int version) {
  for (const plan::Step& step : plan.steps()) {
    const plan::Run* const run = step.first_run();
    if (run == nullptr || run->argv.front() != "gcloud" || run->argv.at(1) == "beta") continue;
    for (const std::string& word : run->argv) {
      if (knows_flag(version, word)) continue;
      throw Error(Fault::failure,
                  fmt::format("this takes gcloud {} or newer, for {}, and yours is {}",
                              first_release_with(word), split(word, '=').front(), version),
                  "Update it with `gcloud components update`, or with your package manager.");
    }
  }
}

}  // namespace xpk::gcloud

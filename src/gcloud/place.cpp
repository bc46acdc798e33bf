#include "xpk/gcloud/place.hpp"

#include <cctype>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/text.hpp"

namespace xpk::gcloud {
namespace {

/// The words of a location, if it starts like a region: "us", "central1".
std::size_t words_in_location(std::string_view text) {
  const std::vector<std::string_view> words = split(text, '-');
  if (!is_dns_label(text) || words.size() < 2 || has(words, "")) return 0;
  return std::isdigit(words[1].front()) == 0 && std::isdigit(words[1].back()) != 0 ? words.size()
                                                                                   : 0;
}

}  // namespace

Place Place::at(std::string project, std::string_view location) {
  const bool zonal = is_zone(location);
  return {.project = std::move(project),
          .zone = std::string(zonal ? location : ""),
          .region = std::string(zonal ? location.substr(0, location.rfind('-')) : location)};
}

std::vector<std::string> Place::locations() const {
  return zone.empty() ? Strings{region} : Strings{zone, region};
}

bool is_zone(std::string_view text) { return words_in_location(text) == 3; }

bool is_region(std::string_view text) { return words_in_location(text) == 2; }

std::string region_of(std::string_view location) { return Place::at("", location).region; }

void check_project(Problems& problems, std::string_view source, std::string_view project) {
  if (parse_integer(project)) {  // Contexts, images and identities are all named by the id.
    return problems.add(
        fmt::format("{} is a project's number, {}", source, project),
        fmt::format("Give its id, which `gcloud projects describe {}` shows.", project));
  }
  // Old projects have a domain in front: "example.com:name".
  if (is_dns_name(replace_all(project, ":", "."))) return;
  problems.add(fmt::format("{} cannot be '{}'", source, project),
               "Give a project's id, such as my-project-123, not its display name.");
}

void check_location(Problems& problems, std::string_view source, std::string_view location) {
  if (is_zone(location) || is_region(location)) return;
  std::string example = replace_all(lower(trim(location)), "_", "-");
  if (!is_zone(example) && !example.empty()) example.insert(example.size() - 1, "-");
  problems.add(
      fmt::format("{} cannot be '{}'", source, location),
      fmt::format("Give a zone, such as {}.", is_zone(example) ? example : "us-central1-a"));
}

std::string ClusterRef::context() const {
  return fmt::format("gke_{}_{}_{}", project, location, name);
}

std::string console_url(std::string_view project, std::string_view path) {
  return fmt::format("https://console.cloud.google.com/{}?project={}", path, url_encode(project));
}

}  // namespace xpk::gcloud

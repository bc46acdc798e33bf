#include "programs.hpp"

#include <array>

namespace xpk::image {
namespace {

using plan::ErrorKind;

constexpr std::string_view registry_login_hint =
    "For a Google registry, run `gcloud auth configure-docker HOST`; for another, "
    "`crane auth login HOST`. --image-repository chooses where xpk pushes.";

constexpr auto registry_rules = std::to_array<plan::ErrorRule>({
    {"createOnPush", ErrorKind::denied,
     "The first push to gcr.io makes its repository, which takes the role "
     "roles/artifactregistry.createOnPushWriter. Or name one that exists with --image-repository."},
    {"NAME_UNKNOWN", ErrorKind::not_found,
     "The repository must exist. --image-repository chooses where xpk pushes."},
    {"UNAUTHORIZED", ErrorKind::unauthenticated, registry_login_hint},
    {"unauthorized", ErrorKind::unauthenticated, registry_login_hint},
    {"error getting credentials", ErrorKind::unauthenticated, registry_login_hint},
    {"DENIED", ErrorKind::denied, registry_login_hint},
    {"denied:", ErrorKind::denied, registry_login_hint},
});

/// crane logs its progress first, and then "Error: what happened".
std::string complaint_of_crane(std::string_view err) {
  constexpr std::string_view lead_in = "Error: ";
  for (const std::string_view line : lines(err)) {
    if (line.starts_with(lead_in)) return std::string(line.substr(lead_in.size()));
  }
  return std::string(err);
}

constexpr plan::Program crane_program = {
    .install_hint =
        "Install it from https://github.com/google/go-containerregistry/releases. Only building "
        "an image and --use-image need it.",
    .complaint = complaint_of_crane,
    .rules = registry_rules,
};

constexpr plan::Program docker_program = {
    .install_hint = "Install Docker: https://docs.docker.com/engine/install/",
    .complaint = [](std::string_view err) { return std::string(err); },
    .rules = registry_rules,
};

}  // namespace

plan::Run crane(Strings arguments) {
  arguments.insert(arguments.begin(), "crane");
  return {.argv = std::move(arguments), .program = &crane_program};
}

plan::Run docker(Strings arguments) {
  arguments.insert(arguments.begin(), "docker");
  return {.argv = std::move(arguments), .program = &docker_program};
}

}  // namespace xpk::image

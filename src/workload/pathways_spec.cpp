#include "xpk/workload/pathways_spec.hpp"

#include <sstream>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/data.hpp"
#include "xpk/image/reference.hpp"

namespace xpk::workload {
namespace {

/// Split at white space, with no quotes and no expansion: some scripts pass a literal ${NAME}.
Strings check_server_arguments(Problems& problems, std::string_view flag, const std::string& text) {
  if (!is_text(text)) problems.add(fmt::format("{} is not UTF-8 text", flag));
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

std::string image_or(Problems& problems, std::string_view flag, const std::string& given,
                     std::string usual) {
  if (given.empty()) return usual;
  image::check_image(problems, flag, given);
  return given;
}

}  // namespace

std::optional<Pathways> check_pathways(Problems& problems, const PathwaysOptions& options,
                                       int slices) {
  if (!options.is_wanted) {
    if (!options.sidecar_image.empty()) {
      problems.note("--colocated-python-sidecar-image has no effect without --use-pathways.");
    }
    return std::nullopt;
  }
  const Json pins = data::json("pins.yaml").at("pathways");
  Pathways pathways{
      .is_headless = options.headless,
      .server_image =
          image_or(problems, "--server-image", options.server_image, pins.at("server_image")),
      .proxy_image =
          image_or(problems, "--proxy-server-image", options.proxy_image, pins.at("proxy_image")),
      .sidecar_image =
          image_or(problems, "--colocated-python-sidecar-image", options.sidecar_image, ""),
      .scratch_url =
          options.scratch_url.empty() ? PathwaysOptions().scratch_url : options.scratch_url,
      .server_arguments = check_server_arguments(problems, "--custom-pathways-server-args",
                                                 options.server_arguments),
      .proxy_arguments = check_server_arguments(problems, "--custom-pathways-proxy-server-args",
                                                options.proxy_arguments),
      .worker_arguments = check_server_arguments(problems, "--custom-pathways-worker-args",
                                                 options.worker_arguments),
      .elastic_slices =
          check_number(problems, "--elastic-slices", options.elastic_slices, {0, slices}),
      .restarts_per_vm =
          check_number(problems, "--max-slice-restarts", options.max_slice_restarts, {0}),
  };
  if (!pathways.scratch_url.starts_with("gs://") || !is_text(pathways.scratch_url)) {
    problems.add(fmt::format("--pathways-gcs-location cannot be '{}'", pathways.scratch_url),
                 "Give gs://BUCKET/PATH.");
  }
  if (pathways.elastic_slices == 0) {
    if (options.max_slice_restarts != PathwaysOptions().max_slice_restarts) {
      problems.note("--max-slice-restarts has no effect without --elastic-slices.");
    }
    pathways.restarts_per_vm = 4;
  }
  return pathways;
}

}  // namespace xpk::workload

#include "xpk/gcloud/filestore.hpp"

#include <fmt/format.h>

namespace xpk::gcloud {
namespace {

Filestore parse_filestore(Filestore named, const Json& reply) {
  named.tier = text_at(reply, "/tier");
  named.state = text_at(reply, "/state");
  named.share = text_at(reply, "/fileShares/0/name");
  named.gibibytes = number_at(reply, "/fileShares/0/capacityGb");
  named.network = text_at(reply, "/networks/0/network");
  named.address = text_at(reply, "/networks/0/ipAddresses/0");
  named.cluster = text_at(reply, "/labels/xpk-cluster");
  named.is_protected = flag_at(reply, "/deletionProtectionEnabled");
  return named;
}

/// A Shared VPC is named by its path, and reached through private services access.
std::string filestore_network(const Filestore& instance) {
  const std::vector<std::string_view> parts = split(instance.network, '/');
  if (parts.size() == 1 || parts[1] == instance.project) return std::string(parts.back());
  return instance.network + ",connect-mode=PRIVATE_SERVICE_ACCESS";
}

}  // namespace

std::string Filestore::path() const {
  return fmt::format("projects/{}/locations/{}/instances/{}", project, location, name);
}

plan::Step list_filestores(const std::string& project) {
  return {.title = "List the Filestore instances of project " + project,
          .action = query({"filestore", "instances", "list"}, project)};
}

std::vector<Filestore> find_filestores(const Place& place, const std::string& name,
                                       const plan::Outcome& listing) {
  const Json reply = list_of(listing);
  std::vector<Filestore> found;
  for (const std::string& location : place.locations()) {
    // gcloud exits with 0 after a partial listing.
    if (contains(listing.err, location + " may be unreachable")) {
      throw Error(Fault::failure, "could not list the Filestore instances in " + location,
                  std::string(trim(listing.err)));
    }
    // The project in a path can be its number.
    const std::string ending = fmt::format("/locations/{}/instances/{}", location, name);
    for (const Json& item : reply) {
      if (!text_at(item, "/name").ends_with(ending)) continue;
      found.push_back(
          parse_filestore({.project = place.project, .location = location, .name = name}, item));
    }
  }
  return found;
}

plan::Run create_filestore(const Filestore& instance) {
  plan::Run run =
      change({"filestore", "instances", "create", instance.name}, instance.project,
             {"--location=" + instance.location, "--tier=" + instance.tier,
              fmt::format("--file-share=name={},capacity={}GB", instance.share, instance.gibibytes),
              "--network=name=" + filestore_network(instance),
              "--labels=xpk-cluster=" + instance.cluster});
  run.tolerated = {plan::ErrorKind::already_exists};  // An earlier try may have got through.
  return run;
}

plan::Wait await_filestore(const Filestore& instance) {
  return {.probe = query({"filestore", "instances", "describe", instance.name}, instance.project,
                         {"--location=" + instance.location, "--format=value(state)"}),
          .busy_words = {"CREATING"},
          .deadline = std::chrono::hours(2)};
}

plan::Run delete_filestore(const Filestore& instance) {
  plan::Run run = change({"filestore", "instances", "delete", instance.name}, instance.project,
                         {"--location=" + instance.location});
  run.tolerated = {plan::ErrorKind::not_found};
  return run;
}

}  // namespace xpk::gcloud

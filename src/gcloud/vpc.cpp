#include "xpk/gcloud/vpc.hpp"

#include <array>

#include <fmt/format.h>

namespace xpk::gcloud {
namespace {

struct VpcKindFacts {
  std::string_view noun;
  std::string_view group;  ///< The words of its gcloud command.
  bool is_regional;
};

VpcKindFacts facts_of(VpcPart::Kind kind) {
  static constexpr auto facts = std::to_array<VpcKindFacts>({
      {"router", "compute routers", true},
      {"firewall rule", "compute firewall-rules", false},
      {"subnet", "compute networks subnets", true},
      {"network", "compute networks", false},
  });
  return facts.at(static_cast<std::size_t>(kind));
}

Strings vpc_command(VpcPart::Kind kind, const Strings& rest) {
  const std::vector<std::string_view> group = split(facts_of(kind).group, ' ');
  Strings words(group.begin(), group.end());
  append(words, rest);
  return words;
}

Strings region_flags(const Place& place, VpcPart::Kind kind, const char* flag) {
  return facts_of(kind).is_regional ? Strings{flag + place.region} : Strings();
}

plan::Step adding(std::string title, plan::Run run) {
  run.tolerated = {plan::ErrorKind::already_exists};
  return {.title = std::move(title), .action = std::move(run), .effect = plan::Effect::add};
}

}  // namespace

std::string VpcPart::title() const { return fmt::format("{} {}", facts_of(kind).noun, name); }

plan::Step list_vpc_parts(const Place& place, VpcPart::Kind kind) {
  return {.title = fmt::format("List the {}s", facts_of(kind).noun),
          .action = query(vpc_command(kind, {"list"}), place.project,
                          region_flags(place, kind, "--regions="))};
}

std::vector<VpcPart> vpc_parts_in(const plan::Outcome& listing, VpcPart::Kind kind) {
  std::vector<VpcPart> parts;
  for (const Json& item : list_of(listing)) {
    const std::string network =
        text_at(item, kind == VpcPart::Kind::network ? "/name" : "/network");
    parts.push_back({.kind = kind,
                     .name = text_at(item, "/name"),
                     .network = std::string(split(network, '/').back()),
                     .description = text_at(item, "/description"),
                     .subnets = std::ssize(at(item, "/subnetworks"))});
  }
  return parts;
}

plan::Step create_vpc_part(const Place& place, const VpcPart& part, Strings flags) {
  if (part.kind != VpcPart::Kind::network) flags.push_back("--network=" + part.network);
  append(flags, region_flags(place, part.kind, "--region="));
  flags.push_back("--description=" + part.description);
  return adding("Create " + part.title(),
                change(vpc_command(part.kind, {"create", part.name}), place.project, flags));
}

plan::Step create_nat(const Place& place, const std::string& router) {
  return adding("Set up Cloud NAT on router " + router,
                change({"compute", "routers", "nats", "create", router + "-nat"}, place.project,
                       {"--router=" + router, "--region=" + place.region,
                        "--auto-allocate-nat-external-ips", "--nat-all-subnet-ip-ranges"}));
}

plan::Step delete_vpc_parts(const Place& place, VpcPart::Kind kind, const Strings& names) {
  Strings words = {"delete"};
  append(words, names);
  return {.title = fmt::format("Delete {}{} {}", facts_of(kind).noun, names.size() > 1 ? "s" : "",
                               join(names)),
          .action = change(vpc_command(kind, words), place.project,
                           region_flags(place, kind, "--region=")),
          .effect = plan::Effect::destroy};
}

}  // namespace xpk::gcloud

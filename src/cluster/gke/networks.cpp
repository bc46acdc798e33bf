#include "xpk/cluster/gke/networks.hpp"

#include <arpa/inet.h>

#include <array>

#include <fmt/format.h>

namespace xpk::cluster {
namespace {

struct Network {
  std::uint32_t address;
  int bits;

  /// A bare address is a network of one.
  static std::optional<Network> parse(std::string_view text) {
    const std::vector<std::string_view> parts = split(text, '/');
    const std::int64_t bits = parts.size() == 1 ? 32 : parse_integer(parts[1]).value_or(-1);
    in_addr address{};
    if (parts.size() > 2 || bits < 0 || bits > 32 ||
        ::inet_pton(AF_INET, std::string(parts[0]).c_str(), &address) != 1) {
      return std::nullopt;
    }
    return Network{.address = ntohl(address.s_addr), .bits = static_cast<int>(bits)};
  }

  std::uint32_t mask() const { return bits == 0 ? 0 : UINT32_MAX << (32 - bits); }

  std::string text() const {
    const std::uint32_t first = address & mask();
    return fmt::format("{}.{}.{}.{}/{}", first >> 24, first >> 16 & 255, first >> 8 & 255,
                       first & 255, bits);
  }
};

constexpr auto curl_rules =
    std::to_array<plan::ErrorRule>({{"", plan::ErrorKind::other,
                                     "A private cluster must let your address in. Set "
                                     "XPK_PUBLIC_IP_URL to a service that you can reach."}});
constexpr plan::Program curl = {
    .install_hint = "Install it with your system's package manager.",
    .complaint = [](std::string_view err) { return std::string(err); },
    .rules = curl_rules,
};

}  // namespace

PrivacyOptions check_privacy(Problems& problems, const PrivacyOptions& options) {
  PrivacyOptions privacy = options;
  privacy.networks.clear();
  for (const std::string& word : options.networks) {
    for (const std::string_view typed : split(word, ',')) {
      const std::optional<Network> network = Network::parse(trim(typed));
      if (!network || (network->address & ~network->mask()) != 0) {
        problems.add(fmt::format("--authorized-networks cannot hold '{}'", typed),
                     network
                         ? "It has bits set past its prefix. Did you mean " + network->text() + "?"
                         : "Give IPv4 ranges, such as 203.0.113.0/24.");
      } else if (!has(privacy.networks, network->text())) {
        privacy.networks.push_back(network->text());
      }
    }
  }
  privacy.private_endpoint |= !privacy.endpoint_subnetwork.empty();
  privacy.is_private |=
      privacy.private_endpoint || privacy.global_access || !privacy.networks.empty();
  return privacy;
}

bool covers(std::span<const std::string> networks, const std::string& address) {
  const std::optional<Network> host = Network::parse(address);
  return host && std::ranges::any_of(networks, [&](const std::string& text) {
           const std::optional<Network> network = Network::parse(text);
           return network && ((network->address ^ host->address) & network->mask()) == 0;
         });
}

bool needs_caller_address(const PrivacyOptions& privacy,
                          const std::optional<gcloud::Cluster>& cluster) {
  if (has(authorized_networks(privacy, cluster, ""), "0.0.0.0/0")) return false;
  if (!cluster) return privacy.is_private && !privacy.private_endpoint;
  return cluster->is_private && !cluster->has_private_endpoint &&
         (cluster->limits_networks || !privacy.networks.empty());
}

Strings authorized_networks(const PrivacyOptions& privacy,
                            const std::optional<gcloud::Cluster>& cluster,
                            const std::string& caller_address) {
  Strings networks =
      privacy.networks.empty() && cluster ? cluster->authorized_networks : privacy.networks;
  if (!caller_address.empty() && !covers(networks, caller_address)) {
    networks.push_back(caller_address + "/32");
  }
  return networks;
}

plan::Step get_caller_address(const std::string& url) {
  return {.title = "Find this machine's public address",
          .action = plan::Run{
              .argv = {"curl", "--silent", "--show-error", "--fail", "--ipv4", "--retry", "2",
                       "--max-time", "20", "--url", url.empty() ? "https://api.ipify.org" : url},
              .program = &curl}};
}

std::string caller_address_in(const plan::Outcome& reply) {
  std::string address(trim(reply.out));
  if (!has(address, '/') && Network::parse(address)) return address;
  throw Error(Fault::failure, "could not find this machine's public address",
              fmt::format("The service answered '{}'. Set XPK_PUBLIC_IP_URL to one that answers "
                          "with an IPv4 address alone.",
                          one_line(address.substr(0, 60))));
}

}  // namespace xpk::cluster

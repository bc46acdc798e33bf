#include "xpk/access/capacity.hpp"

#include <array>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/text.hpp"

namespace xpk::access {
namespace {

std::vector<ReservationPath> check_reservations(Problems& problems, std::string_view list) {
  std::vector<ReservationPath> paths;
  for (const std::string_view entry : split(list, ',')) {
    const auto path = ReservationPath::parse(trim(entry));
    if (!path) {
      problems.add(fmt::format("--reservation cannot hold '{}'", entry),
                   "Separate entries by commas. Each is [projects/PROJECT/reservations/]NAME"
                   "[/reservationBlocks/BLOCK[/reservationSubBlocks/SUB_BLOCK]].");
    } else if (!has(paths, *path)) {
      paths.push_back(*path);
    }
  }
  return paths;
}

}  // namespace

std::optional<ReservationPath> ReservationPath::parse(std::string_view text) {
  std::vector<std::string_view> words = split(text, '/');
  if (words.size() < 2 || words[0] != "projects") words.insert(words.begin(), "reservations");
  std::size_t next = 0;
  const auto take = [&](std::string_view collection, std::string& value) {
    if (next + 1 >= words.size() || words[next] != collection) return false;
    value = words[next + 1];
    if (!is_dns_name(replace_all(value, ":", "."))) return false;
    next += 2;
    return true;
  };
  ReservationPath path;
  take("projects", path.project);
  if (!take("reservations", path.name)) return std::nullopt;
  if (take("reservationBlocks", path.block)) take("reservationSubBlocks", path.sub_block);
  return next == words.size() ? std::optional(path) : std::nullopt;
}

std::string ReservationPath::text() const {
  std::string path = project.empty() ? name : "projects/" + project + "/reservations/" + name;
  if (!block.empty()) path += "/reservationBlocks/" + block;
  if (!sub_block.empty()) path += "/reservationSubBlocks/" + sub_block;
  return path;
}

ReservationPath ReservationPath::relative_to(std::string_view own_project) const {
  ReservationPath path = *this;
  if (path.project == own_project) path.project.clear();
  return path;
}

bool ReservationPath::covers(const ReservationPath& other) const {
  return project == other.project && name == other.name &&
         (block.empty() || block == other.block) &&
         (sub_block.empty() || sub_block == other.sub_block);
}

std::string_view record_name(Capacity::Kind kind) {
  static constexpr auto names =
      std::to_array<std::string_view>({"ON_DEMAND", "SPOT", "FLEX_START", "RESERVATION"});
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view flag_name(Capacity::Kind kind) {
  static constexpr auto names =
      std::to_array<std::string_view>({"--on-demand", "--spot", "--flex", "--reservation"});
  return names.at(static_cast<std::size_t>(kind));
}

std::optional<Capacity> check_capacity(Problems& problems, const CapacityOptions& options) {
  using enum Capacity::Kind;
  const bool is_reserved = !trim(options.reservation).empty();
  std::optional<Capacity> capacity;
  Strings flags;
  for (const auto& [kind, is_given] :
       {std::pair(on_demand, options.on_demand), std::pair(spot, options.spot),
        std::pair(flex_start, options.flex), std::pair(reservation, is_reserved)}) {
    if (!is_given) continue;
    capacity = {.kind = kind};
    flags.emplace_back(flag_name(kind));
  }
  if (flags.size() > 1) {
    problems.add(fmt::format("{} contradict each other", join(flags, " and ")),
                 "Pass only one of them.");
  }
  if (capacity && is_reserved) {
    capacity->reservations = check_reservations(problems, options.reservation);
    capacity->reservations_as_typed = replace_all(trim(options.reservation), " ", "");
  }
  return capacity;
}

}  // namespace xpk::access

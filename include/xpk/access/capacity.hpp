#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "xpk/base/error.hpp"

namespace xpk::access {

/// A reservation, or a block or sub-block of one.
struct ReservationPath {
  std::string project{};  ///< Empty for the cluster's own project.
  std::string name;
  std::string block{};
  std::string sub_block{};

  /// Reads "[projects/P/reservations/]NAME[/reservationBlocks/B[/reservationSubBlocks/S]]".
  static std::optional<ReservationPath> parse(std::string_view text);
  std::string text() const;

  /// The same, without a project that is `own_project`.
  ReservationPath relative_to(std::string_view own_project) const;
  /// Whether `other` is this or a part of it.
  bool covers(const ReservationPath& other) const;

  friend auto operator<=>(const ReservationPath&, const ReservationPath&) = default;
};

/// Where nodes come from.
struct Capacity {
  enum class Kind : std::uint8_t { on_demand, spot, flex_start, reservation };

  Kind kind = Kind::on_demand;
  std::vector<ReservationPath> reservations{};
  std::string reservations_as_typed{};
};

/// "ON_DEMAND", "SPOT", "FLEX_START" or "RESERVATION", as clusters record it.
std::string_view record_name(Capacity::Kind kind);
/// "--on-demand", "--spot", "--flex" or "--reservation".
std::string_view flag_name(Capacity::Kind kind);

struct CapacityOptions {
  bool on_demand = false;
  bool spot = false;
  bool flex = false;
  std::string reservation{};
};

/// Nothing if no flag is given. More than one is a problem.
std::optional<Capacity> check_capacity(Problems& problems, const CapacityOptions& options);

}  // namespace xpk::access

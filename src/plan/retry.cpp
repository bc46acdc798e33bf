#include "xpk/plan/retry.hpp"

#include <array>

namespace xpk::plan {
namespace {

/// The delay starts at `first` seconds and doubles up to `longest`.
struct Backoff {
  ErrorKind kind;
  Retry needs;
  int retries;
  int first;
  int longest;
};

constexpr auto backoffs = std::to_array<Backoff>({
    {ErrorKind::rate_limited, Retry::if_refused, 10, 2, 60},
    {ErrorKind::busy, Retry::if_refused, 90, 2, 60},  // An upgrade can hold a cluster for an hour.
    {ErrorKind::not_ready, Retry::if_refused, 20, 1, 10},
    {ErrorKind::kubeconfig, Retry::if_refused, 2, 1, 1},
    {ErrorKind::unavailable, Retry::always, 5, 1, 16},
    {ErrorKind::unreachable, Retry::always, 5, 1, 16},
    {ErrorKind::timed_out, Retry::always, 1, 1, 1},
});

std::chrono::seconds doubled(int first, int times, int longest) {
  return std::chrono::seconds(std::min(first << std::min(times, 10), longest));
}

}  // namespace

std::optional<std::chrono::seconds> retry_delay(Retry retry, ErrorKind kind, int failures) {
  const auto* const backoff = std::ranges::find(backoffs, kind, &Backoff::kind);
  if (backoff == backoffs.end() || retry < backoff->needs || failures > backoff->retries) {
    return std::nullopt;
  }
  return doubled(backoff->first, failures - 1, backoff->longest);
}

std::chrono::seconds poll_delay(int looks) { return doubled(5, looks, 20); }

std::chrono::seconds reconnect_delay(int failures) { return doubled(1, failures, 15); }

bool Persistence::goes_on(std::optional<ErrorKind> failure, process::Time now) {
  // An API server that is starting refuses everyone until it has loaded its roles.
  constexpr std::chrono::minutes time_to_start(2);
  if (failure == ErrorKind::denied) return last_cut_ && now < *last_cut_ + time_to_start;
  last_cut_ = now;
  return failure != ErrorKind::missing_program;
}

}  // namespace xpk::plan

#include "xpk/plan/reads.hpp"

namespace xpk::plan {

void Reads::add(Step read, std::function<void(const Outcome&)> take) {
  steps_.push_back(std::move(read));
  takers_.push_back(
      {.count = 1, .take = [take = std::move(take)](auto replies) { take(replies[0]); }});
}

void Reads::add_all(const std::vector<Step>& reads,
                    std::function<void(std::span<const Outcome>)> take) {
  append(steps_, reads);
  takers_.push_back({.count = reads.size(), .take = std::move(take)});
}

void Reads::hand_out(std::span<const Outcome> replies) const {
  for (const auto& [count, take] : takers_) {
    take(replies.first(count));
    replies = replies.subspan(count);
  }
}

}  // namespace xpk::plan

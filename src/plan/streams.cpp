#include "xpk/plan/streams.hpp"

namespace xpk::plan {

process::ChildId Streams::start(const Run& run) {
  const process::ChildId id = runner_.start(
      {.argv = run.argv, .time_limit = run.deadline, .wiring = process::Wiring::streamed});
  log_.started(id, run);
  streams_.emplace(id, Stream{.run = run});
  return id;
}

std::optional<Streams::Event> Streams::next(process::Time until) {
  std::optional<process::Finished> news = runner_.wait(until);
  if (runner_.interrupted()) throw Error(Fault::interrupted, "interrupted");
  if (!news) return std::nullopt;

  process::Result& result = news->result;
  Stream& stream = streams_.at(news->id);
  std::string& text = stream.unfinished_line;
  const std::size_t last_break = result.out.rfind('\n');
  Event event{.id = news->id};
  if (last_break != std::string::npos) {
    event.lines = std::exchange(text, {}) + result.out.substr(0, last_break + 1);
  }
  text += std::exchange(result.out, {}).substr(last_break + 1);
  if (result.end == process::Result::End::not_yet) return event;

  log_.finished(event.id, result);
  event.has_ended = true;
  if (!result.succeeded()) {
    event.failure = diagnose(stream.run, result);  // Its last line may be cut short.
  } else if (!text.empty()) {
    event.lines += std::exchange(text, {}) + "\n";
  }
  event.result = std::move(result);
  event.result.out = std::move(text);
  streams_.erase(event.id);
  return event;
}

}  // namespace xpk::plan

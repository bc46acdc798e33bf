#include "xpk/monitor/logs.hpp"

#include <deque>

#include <fmt/format.h>

namespace xpk::monitor {
namespace {

/// The kubelet's times have nine decimals and end in Z, so they sort as text.
constexpr std::size_t time_length = std::string_view("2026-01-31T23:59:59.123456789Z").size();

bool starts_with_a_time(std::string_view line) {
  return line.size() > time_length && line[10] == 'T' && line.substr(time_length - 1, 2) == "Z ";
}

}  // namespace

std::string plain_log_text(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\x1b[") {  // Numbers and semicolons, then a letter.
      i = std::min(text.find_first_not_of("0123456789;:?", i + 2), text.size());
    } else if (text[i] != '\r') {
      plain.push_back(text[i]);
    } else if (!plain.empty() && !plain.ends_with('\n') && i + 1 < text.size()) {
      plain.push_back('\n');
    }
  }
  return printable(plain);
}

bool LogReader::Source::is_news(std::string_view time) {
  // Standard output and error are timed apart, so a new line can be older than the one before it.
  if (repeats && (time < last_time || (time == last_time && (*repeats)-- > 0))) return false;
  repeats.reset();
  if (time > last_time) {
    last_time = time;
    lines_at_last_time = 0;
  }
  if (time == last_time) ++lines_at_last_time;
  return true;
}

LogReader::LogReader(Subject subject, PodChoice choice, std::optional<int> tail, LogSink sink)
    : subject_(std::move(subject)),
      choice_(std::move(choice)),
      tail_(tail),
      sink_(std::move(sink)) {}

void LogReader::start_at(WallTime time) {
  since_ = replace_all(format_time(time), "Z", ".000000000Z");
}

void LogReader::visit_sources(
    std::span<const Pod> pods,
    const std::function<void(const Pod&, const Container&, Source&)>& visit) {
  for (const Pod& pod : pods) {
    for (const Container& container : pod.containers) {
      const bool is_chosen = choice_.container.empty() || choice_.container == container.name;
      if (!is_chosen || !container.has_log) continue;
      const Source fresh{.pod = pod.name, .container = container.name, .tail = tail_};
      visit(pod, container, sources_.try_emplace({pod.uid, container.name}, fresh).first->second);
    }
  }
}

plan::Step LogReader::call_for(const Source& source, bool follows) const {
  Strings arguments = {"logs", source.pod, "--namespace=" + subject_.space,
                       "--container=" + source.container, "--timestamps"};
  if (follows) arguments.emplace_back("--follow");
  if (!source.last_time.empty()) {
    arguments.push_back("--since-time=" + source.last_time);  // It counts whole seconds.
  } else {
    if (!since_.empty()) arguments.push_back("--since-time=" + since_);
    if (source.tail) arguments.push_back(fmt::format("--tail={}", *source.tail));
  }
  plan::Run run = reach_pod(subject_.link, arguments);
  run.deadline = plan::no_deadline;
  return {.title = "Read the log of " + source.pod, .action = std::move(run)};
}

plan::Step LogReader::outline(const std::string& pod, const std::string& container,
                              bool follows) const {
  return call_for({.pod = pod, .container = container, .tail = tail_}, follows);
}

void LogReader::start(plan::Streams& streams, Source& source, bool follows) {
  source.is_streaming = true;
  source.is_last_read = !follows;
  source.repeats = source.lines_at_last_time;
  streams_[streams.start(*call_for(source, follows).first_run())] = &source;
}

void LogReader::follow(plan::Streams& streams, std::span<const Pod> pods) {
  visit_sources(pods, [&](const Pod& pod, const Container& container, Source& source) {
    if (source.is_streaming || source.is_complete || streams.now() < source.due) return;
    if (container.is_running || pod.has_ended()) start(streams, source, !pod.has_ended());
  });
  tail_.reset();  // What starts from now on is all news.
}

void LogReader::read(plan::Executor& executor, std::span<const Pod> pods) {
  streams_.clear();
  std::deque<Source*> waiting;
  visit_sources(pods, [&](const Pod& /*pod*/, const Container& /*container*/, Source& source) {
    source.failures = 0;
    source.due = {};
    if (!source.is_complete) waiting.push_back(&source);
  });
  plan::Plan failed;
  std::vector<plan::Outcome> failures;
  plan::Streams streams = executor.streams();
  while (is_wanted_ && (!waiting.empty() || has_streams())) {
    while (!waiting.empty() && streams_.size() < plan::Executor::most_programs &&
           waiting.front()->due <= streams.now()) {
      start(streams, *waiting.front(), /*follows=*/false);
      waiting.pop_front();
    }
    const auto event = streams.next(streams.now() + std::chrono::milliseconds(200));
    if (!event) continue;
    Source& source = *streams_.at(event->id);
    take(*event, streams.now());
    if (source.is_streaming || source.is_complete) continue;
    constexpr int most_tries = 3;
    if (source.failures < most_tries && source.failure->kind != plan::ErrorKind::other) {
      waiting.push_back(&source);
    } else {
      failed.add(call_for(source, /*follows=*/false));
      failures.push_back({.status = plan::Outcome::Status::failed, .failure = *source.failure});
    }
  }
  plan::raise_failures(failed, failures);
}

bool LogReader::take(const plan::Streams::Event& event, process::Time now) {
  const auto found = streams_.find(event.id);
  if (found == streams_.end()) return false;
  Source& source = *found->second;
  pass_on(source, event.lines);
  if (!event.has_ended) return true;

  streams_.erase(found);
  source.is_streaming = false;
  const bool is_gone = event.failure && event.failure->kind == plan::ErrorKind::not_found;
  source.failure = is_gone ? std::nullopt : event.failure;
  source.is_complete = is_gone || (source.is_last_read && !source.failure);
  source.due = now + plan::reconnect_delay(source.failures);
  source.failures = source.failure ? source.failures + 1 : 0;
  if (!source.failure && !source.is_last_read) persistence_.goes_on(std::nullopt, now);
  if (source.failure && !persistence_.goes_on(source.failure->kind, now)) {
    plan::raise_failure(call_for(source, !source.is_last_read), *source.failure);
  }
  return true;
}

void LogReader::pass_on(Source& source, std::string_view text) {
  std::vector<LogLine> news;
  for (const std::string_view line : lines(text)) {
    LogLine entry{.pod = source.pod, .container = source.container, .time = "", .text = line};
    if (starts_with_a_time(line)) {
      entry.time = line.substr(0, time_length);
      entry.text = line.substr(time_length + 1);
      if (!source.is_news(entry.time)) continue;
    }
    news.push_back(entry);
  }
  if (!news.empty() && is_wanted_) is_wanted_ = sink_(news);
}

std::string LogReader::trouble() const {
  for (const auto& [key, source] : sources_) {
    // One failure is what a restart looks like.
    if (source.failures > 1) return fmt::format("{}: {}", source.pod, source.failure->cause);
  }
  return "";
}

}  // namespace xpk::monitor

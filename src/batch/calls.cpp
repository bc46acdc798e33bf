#include <array>

#include "xpk/batch/script.hpp"

namespace xpk::batch {
namespace {

/// A command follows each of these.
constexpr auto leading_words = std::to_array<std::string_view>(
    {"if", "then", "elif", "else", "while", "until", "do", "!", "{", "time", "exec"});

/// Knows just enough of the shell's syntax to tell where a command starts.
class CallScanner {
 public:
  explicit CallScanner(std::string_view script) : rest_(script) {}

  std::vector<Call> scan() && {
    while (!rest_.empty()) {
      if (rest_.starts_with('\\')) {
        take(2);
      } else if (open_.ends_with('"')) {
        scan_in_quotes();
      } else {
        scan_code();
      }
    }
    return std::move(calls_);
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    line_ += std::ranges::count(taken, '\n');
    if (!taken.empty()) last_ = taken.back();
    return taken;
  }

  std::string_view take_until(std::string_view any_of) { return take(rest_.find_first_of(any_of)); }

  void enter(char opening) {
    open_.push_back(opening);
    is_at_command_ = opening != '"';
  }

  void leave() {
    open_.pop_back();
    is_at_command_ = false;
  }

  void scan_in_quotes() {
    const bool follows_dollar = last_ == '$';
    const char c = take(1).front();
    if (c == '"') leave();
    if (c == '`' || (c == '(' && follows_dollar)) enter(c);
  }

  void scan_code() {
    const char c = rest_.front();
    if (c == '#' && has(std::string_view(" \t\n;&|()"), last_)) {
      take_until("\n");
    } else if (rest_.starts_with("<<") && last_ != '<') {
      scan_here_document_mark();
    } else if (has(word_ends, c)) {
      scan_mark();
    } else {
      scan_word();
    }
  }

  void scan_mark() {
    const bool follows_equals = last_ == '=';
    const char c = take(1).front();
    if (c == '\n') skip_here_documents();
    if (has(std::string_view("\n;&|"), c)) {
      is_at_command_ = !open_.ends_with('=');
    } else if (c == '(' && follows_equals) {
      open_.push_back('=');  // A list of words.
      is_at_command_ = false;
    } else if ((c == '(' && rest_.starts_with(')')) || (c == ')' && open_.empty())) {
      if (c == '(') take(1);
      is_at_command_ = true;  // The body of a function, or of a pattern of `case`.
    } else if (!open_.empty() && (c == ')' || (c == '`' && open_.back() == c))) {
      leave();
    } else if (c == '"' || c == '`' || c == '(') {
      enter(c);
    } else if (c != ' ' && c != '\t') {
      if (c == '\'') take(std::min(rest_.find('\''), rest_.size()) + 1);
      is_at_command_ = false;
    }
  }

  void scan_word() {
    const std::string_view word = take_until(word_ends);
    if (!is_at_command_ || has(leading_words, word) || has(word, '=')) return;
    is_at_command_ = false;
    // The name of a function that is being defined, or a pattern of `case`.
    if (rest_.starts_with('(') || (rest_.starts_with(')') && open_.empty())) return;
    std::size_t end = rest_.find('\n');
    while (end != std::string_view::npos && rest_.substr(0, end).ends_with('\\'))
      end = rest_.find('\n', end + 1);
    calls_.push_back({.line = line_, .program = word, .rest = trim(rest_.substr(0, end))});
  }

  void scan_here_document_mark() {
    take(2);
    if (rest_.starts_with('<')) return;  // A here-string.
    take(rest_.find_first_not_of("- \t"));
    std::string& mark = awaited_.emplace_back(take_until(" \t\n;&|<>)"));
    std::erase_if(mark, [](char c) { return c == '\'' || c == '"' || c == '\\'; });
  }

  void skip_here_documents() {
    for (const std::string& mark : awaited_) {
      while (!rest_.empty() && trim(take(std::min(rest_.find('\n'), rest_.size()) + 1)) != mark) {
      }
    }
    awaited_.clear();
  }

  static constexpr std::string_view word_ends = " \t\n;&|()<>'\"`\\";

  std::string_view rest_;
  std::size_t line_ = 1;
  char last_ = '\n';
  std::string open_;  ///< The quotes and brackets that have not been closed.
  Strings awaited_;   ///< The end marks of the here-documents that start with the next line.
  bool is_at_command_ = true;
  std::vector<Call> calls_;
};

}  // namespace

std::vector<Call> calls_in(std::string_view script) { return CallScanner(script).scan(); }

}  // namespace xpk::batch

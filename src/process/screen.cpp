#include "xpk/process/screen.hpp"

#include <array>
#include <cstdio>

#define NCURSES_NOMACROS  // It has some for words such as erase and move.
#include <curses.h>

namespace xpk::process {
namespace {

class CursesScreen final : public Screen {
 public:
  CursesScreen(SCREEN* terminal, bool has_colour)
      : terminal_(terminal), has_colour_(has_colour && has_colors()) {
    cbreak();
    noecho();
    nodelay(stdscr, true);
    keypad(stdscr, true);
    curs_set(0);
    if (!has_colour_) return;
    start_color();
    use_default_colors();
    // Red is for what is broken. The rest of the 256 are far apart, and light enough for black
    // text.
    constexpr auto few =
        std::to_array<short>({COLOR_CYAN, COLOR_GREEN, COLOR_YELLOW, COLOR_MAGENTA, COLOR_WHITE});
    constexpr auto many =
        std::to_array<short>({74, 114, 221, 176, 215, 80, 147, 149, 218, 180, 117, 250});
    tints_ = COLORS < 256 ? few.size() : many.size();
    for (int tint = 0; tint < tints_; ++tint)
      init_pair(static_cast<short>(alarm_pair + 1 + tint), COLOR_BLACK,
                COLORS < 256 ? few.at(tint) : many.at(tint));
    init_pair(alarm_pair, COLOR_WHITE, COLOR_RED);
  }
  CursesScreen(const CursesScreen&) = delete;
  CursesScreen& operator=(const CursesScreen&) = delete;
  ~CursesScreen() override {
    endwin();
    delscreen(terminal_);
  }

  int columns() const override { return getmaxx(stdscr); }
  int rows() const override { return getmaxy(stdscr); }

  void draw(const std::vector<Line>& lines) override {
    werase(stdscr);
    for (int row = 0; row < rows() && row < std::ssize(lines); ++row) {
      wmove(stdscr, row, 0);
      for (int room = columns(); const Span& span : lines[row]) {
        if (room <= 0) break;
        wattrset(stdscr, static_cast<int>(attributes_of(span)));
        waddnstr(stdscr, span.text.c_str(), room);
        room -= static_cast<int>(span.text.size());
      }
    }
    wrefresh(stdscr);
  }

  Key take_key() override {
    switch (wgetch(stdscr)) {
      case 'q':
      case 'Q':
        return Key::quit;
      case '\t':
        return Key::tab;
      case KEY_UP:
        return Key::up;
      case KEY_DOWN:
        return Key::down;
      case KEY_PPAGE:
        return Key::page_up;
      case KEY_NPAGE:
        return Key::page_down;
      case KEY_RESIZE:
        return Key::resize;
      default:
        return Key::none;
    }
  }

 private:
  static constexpr short alarm_pair = 1;

  chtype attributes_of(const Span& span) const {
    if (span.tone == Span::Tone::alarm)
      return A_BOLD | (has_colour_ ? COLOR_PAIR(alarm_pair) : A_REVERSE);
    if (span.tint > 0 && has_colour_) return COLOR_PAIR(alarm_pair + 1 + (span.tint - 1) % tints_);
    if (span.tone == Span::Tone::bold) return A_BOLD;
    return span.tone == Span::Tone::dim ? A_DIM : A_NORMAL;
  }

  SCREEN* terminal_;
  bool has_colour_;
  int tints_ = 1;
};

}  // namespace

std::unique_ptr<Screen> open_system_screen(bool has_colour) {
  SCREEN* const terminal = newterm(nullptr, stdout, stdin);
  return terminal == nullptr ? nullptr : std::make_unique<CursesScreen>(terminal, has_colour);
}

}  // namespace xpk::process

#include "xpk/topology/peer_table.hpp"

#include <array>
#include <cctype>
#include <utility>

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/base/error.hpp"

namespace xpk::topology {
namespace {

/// The words of one line, in capitals.
struct Row {
  std::size_t line;
  Strings cells{};
};

/// Drops codes such as ESC[4m. In a paste they have often lost their ESC.
std::string without_styles(std::string_view line) {
  std::string plain;
  for (const char c : printable(line)) {
    const std::size_t start = c == 'm' ? plain.find_last_not_of("0123456789;") : std::string::npos;
    if (start != std::string::npos && plain[start] == '[' && start + 1 < plain.size()) {
      plain.resize(start);
    } else {
      plain.push_back(c);
    }
  }
  return plain;
}

/// Splits at blanks and at what spreadsheets, Markdown and lists put between cells.
Strings words_in(std::string_view line) {
  constexpr std::string_view separators = " \t,;|>[]\"'`";
  constexpr std::string_view no_break_space = "\xc2\xa0";
  Strings words;
  bool is_in_word = false;
  for (const char c : replace_all(without_styles(line), no_break_space, " ")) {
    const bool was_in_word = std::exchange(is_in_word, !has(separators, c));
    if (!is_in_word) continue;
    if (!was_in_word) words.emplace_back();
    words.back().push_back(static_cast<char>(std::toupper(static_cast<unsigned char>(c))));
  }
  return words;
}

bool is_numbered(std::string_view word, std::string_view prefix) {
  return word.starts_with(prefix) && parse_integer(word.substr(prefix.size())) >= 0;
}

bool is_nvlink(std::string_view cell) { return is_numbered(cell, "NV"); }

bool is_smi_cell(std::string_view cell) {
  // SOC is what older drivers call SYS.
  static constexpr auto others =
      std::to_array<std::string_view>({"X", "PIX", "PXB", "PHB", "NODE", "SYS", "SOC"});
  return is_nvlink(cell) || has(others, cell);
}

bool is_smi_header(const Row& row) {
  return row.cells.front() == "GPU0" && (row.cells.size() == 1 || !is_smi_cell(row.cells[1]));
}

class TableReader {
 public:
  TableReader(std::string_view text, std::string_view source) : source_(source) {
    // Some terminals paste a lone CR for each line break.
    const std::string with_lf = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
    for (std::size_t number = 0; const std::string_view line : lines(with_lf)) {
      Row row{.line = ++number, .cells = words_in(line)};
      if (!row.cells.empty()) lines_.push_back(std::move(row));
    }
  }

  Peers read() && {
    const bool is_from_smi = std::ranges::any_of(
        lines_, [](const Row& row) { return is_numbered(row.cells.front(), "GPU"); });
    is_from_smi ? read_smi_table() : read_plain_matrix();
    if (matrix_.size() > most_gpus) {
      fail(matrix_[most_gpus], fmt::format("over the limit of {} GPUs", most_gpus));
    }
    Peers peers(matrix_.size());
    for (std::size_t a = 0; a < peers.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        const std::string& cell = matrix_[a].cells[b];
        if (const std::string& mirrored = matrix_[b].cells[a]; cell != mirrored) {
          fail(matrix_[a], fmt::format("the matrix is asymmetric: GPU {0} has {2} for GPU {1}, but "
                                       "GPU {1} has {3} for GPU {0}",
                                       a, b, cell, mirrored));
        }
        peers[a][b] = peers[b][a] = cell == "Y" || is_nvlink(cell);
      }
    }
    return peers;
  }

 private:
  static constexpr const char* formats =
      "Give all that `nvidia-smi topo -m` prints, or a row of Y and N for each GPU.";

  [[noreturn]] void fail(const Row& row, std::string_view cause, std::string hint = {}) const {
    throw Error(Fault::failure, fmt::format("{}, line {}: {}", source_, row.line, cause),
                std::move(hint));
  }

  /// Other lines are passed over: the prompt, the rows of NICs, the legends.
  void read_smi_table() {
    const auto header = std::ranges::find_if(lines_, is_smi_header);
    if (header == lines_.end()) {
      throw Error(Fault::failure, fmt::format("{} lacks the header line, GPU0 GPU1 ...", source_),
                  formats);
    }
    const Strings& columns = header->cells;
    std::size_t gpus = 0;
    while (gpus < columns.size() && columns[gpus] == fmt::format("GPU{}", gpus)) ++gpus;
    // NICs follow, and then CPU Affinity, NUMA Affinity and GPU NUMA ID.
    const auto affinities = std::ranges::find_first_of(columns, Strings{"CPU", "NUMA", "GPU"});

    for (const Row& row : std::span(header + 1, lines_.end())) {
      if (!is_numbered(row.cells.front(), "GPU")) continue;
      if (is_smi_header(row)) fail(row, "a second table starts", "Give one machine's at a time.");
      if (matrix_.size() == gpus) fail(row, "the header has no column for " + row.cells.front());
      add_smi_row(row, affinities - columns.begin());
    }
    if (matrix_.size() < gpus) {
      fail(*header, fmt::format("the header has {}, but GPU{} has no row",
                                count_of(std::int64_t(gpus), "GPU"), matrix_.size()));
    }
  }

  void add_smi_row(Row row, std::ptrdiff_t links) {
    const std::size_t gpu = matrix_.size();
    if (row.cells.front() != fmt::format("GPU{}", gpu)) {
      fail(row, fmt::format("{} is where the row of GPU{} should be", row.cells.front(), gpu));
    }
    row.cells.erase(row.cells.begin());
    const auto end = std::ranges::find_if_not(row.cells, is_smi_cell);
    if (const std::ptrdiff_t found = end - row.cells.begin(); found != links) {
      fail(row,
           fmt::format("the matrix is ragged: GPU{} has {}{}, and the header has {}", gpu,
                       count_of(found, "link"),
                       end == row.cells.end() ? "" : " before '" + end->substr(0, 40) + "'", links),
           "A link is X, NV and a number, PIX, PXB, PHB, NODE or SYS. Is the line cut or wrapped?");
    }
    if (row.cells[gpu] != "X" || std::ranges::count(row.cells, "X") != 1) {
      fail(row, fmt::format("GPU{} must have X in its own column, and only there", gpu));
    }
    matrix_.push_back(std::move(row));
  }

  void add_cells(Row& row, const std::string& word) const {
    if (word.find_first_not_of("YN10") != std::string::npos)
      fail(row, fmt::format("'{}' is not Y, N, 1 or 0", word.substr(0, 40)), formats);
    if (row.cells.size() + word.size() > most_gpus)
      fail(row, fmt::format("over the limit of {} GPUs", most_gpus));
    for (const char c : word) row.cells.emplace_back(c == 'Y' || c == '1' ? "Y" : "N");
  }

  /// Cells may touch. TensorFlow's log adds a header, "DMA: 0 1", and labels, "0:".
  void read_plain_matrix() {
    for (const Row& line : lines_) {
      const std::string& first = line.cells.front();
      if (first.starts_with('#') || first == "DMA:") continue;
      const bool has_label = first == fmt::format("{}:", matrix_.size());
      Row& row = matrix_.emplace_back(Row{.line = line.line});
      for (const std::string& word : std::span(line.cells).subspan(has_label ? 1 : 0))
        add_cells(row, word);
    }
    if (matrix_.empty()) throw Error(Fault::failure, source_ + " has no matrix", formats);
    for (const Row& row : matrix_) {
      if (row.cells.size() == matrix_.size()) continue;
      fail(row, fmt::format("the matrix is ragged: it has {}, but this one has {}",
                            count_of(std::ssize(matrix_), "row"),
                            count_of(std::ssize(row.cells), "cell")));
    }
  }

  std::string source_;
  std::vector<Row> lines_;
  std::vector<Row> matrix_;  ///< For each GPU, a cell for each GPU and maybe more.
};

std::string bare_name(std::string_view name) {
  return replace_all(replace_all(lower(trim(name)), "-", ""), "_", "");
}

const Json& known_machines() {
  static const Json machines = data::json("gpu_peers.yaml");
  return machines;
}

}  // namespace

Peers parse_peers(std::string_view text, std::string_view source) {
  return TableReader(text, source).read();
}

Strings rows_of(const Peers& peers) {
  Strings rows(peers.size());
  for (std::size_t a = 0; a < peers.size(); ++a) {
    for (std::size_t b = 0; b < peers.size(); ++b) rows[a] += a == b || peers[a][b] ? 'Y' : 'N';
  }
  return rows;
}

Strings machine_names() {
  Strings names;
  for (const auto& machine : known_machines().items()) names.push_back(machine.key());
  return names;
}

std::optional<Peers> find_machine(std::string_view name) {
  for (const auto& [known, rows] : known_machines().items()) {
    if (bare_name(known) == bare_name(name))
      return parse_peers(join(rows.get<Strings>(), "\n"), known);
  }
  return std::nullopt;
}

std::optional<std::string> machine_with(const Peers& peers) {
  for (const auto& [name, rows] : known_machines().items()) {
    if (rows == rows_of(peers)) return name;
  }
  return std::nullopt;
}

}  // namespace xpk::topology

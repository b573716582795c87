#include "core/index/bloom/filter_format.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <utility>

namespace hayfork::packs {
namespace {

/// Bit j of word i trades places with bit i of word j.
void TransposeSquare(std::array<uint64_t, 64>& words) {
  uint64_t mask = 0x0000'0000'FFFF'FFFF;
  for (int step = 32; step > 0; step /= 2, mask ^= mask << step) {
    for (int first = 0; first < 64; first += 2 * step) {
      for (int i = first; i < first + step; ++i) {
        const uint64_t differ = ((words[i] >> step) ^ words[i + step]) & mask;
        words[i] ^= differ << step;
        words[i + step] ^= differ;
      }
    }
  }
}

class FilterBuilder final : public SectionBuilder {
 public:
  explicit FilterBuilder(std::unique_ptr<FilterMaker> maker) : maker_(std::move(maker)) {}

  void BeginFragment(int64_t rows) override { maker_->Begin(rows, {}); }
  void Add(std::span<const ColumnView> columns, RowRange rows) override {
    maker_->Add(columns.front(), rows);
  }
  void EndFragment() override {
    for (LooseFilter& filter : maker_->End()) {
      bytes_ += 64 + 2 * 8 * std::ssize(filter.words);
      Columns& columns = matrices_[filter.of];
      columns.fragments.push_back(fragments_);
      columns.filters.push_back(std::move(filter.words));
    }
    ++fragments_;
  }
  int64_t memory_bytes() const override { return bytes_; }

  arrow::Result<std::string> Finish(BlockWriter& out) override {
    MatrixWriter writer(out);
    for (const auto& [of, columns] : std::exchange(matrices_, {})) {
      ARROW_RETURN_NOT_OK(writer.Begin(of, columns.fragments));
      ARROW_RETURN_NOT_OK(WriteRows(columns.filters, writer));
    }
    bytes_ = fragments_ = 0;
    return writer.TakeHead();
  }

 private:
  struct Columns {
    std::vector<uint32_t> fragments;
    std::vector<std::vector<uint64_t>> filters;
  };

  static arrow::Status WriteRows(std::span<const std::vector<uint64_t>> filters,
                                 MatrixWriter& writer) {
    // A square takes as many columns as a field has bits.
    constexpr size_t kSide = kMaxFieldBits;
    std::vector<std::array<uint64_t, 64>> squares((filters.size() + kSide - 1) / kSide);
    for (size_t word = 0; word < filters.front().size(); ++word) {
      std::ranges::fill(squares, std::array<uint64_t, 64>{});
      for (size_t i = 0; i < filters.size(); ++i) squares[i / kSide][i % kSide] = filters[i][word];
      for (auto& square : squares) TransposeSquare(square);
      for (size_t row = 0; row < 64; ++row) {
        for (size_t i = 0; i < squares.size(); ++i) {
          writer.row().Field(squares[i][row], std::min(kSide, filters.size() - i * kSide));
        }
        ARROW_RETURN_NOT_OK(writer.EndRow());
      }
    }
    return arrow::Status::OK();
  }

  std::unique_ptr<FilterMaker> maker_;
  std::map<FilterClass, Columns> matrices_;
  uint32_t fragments_ = 0;
  int64_t bytes_ = 0;
};

/// A matrix in an input of a merge.
struct MatrixSource {
  const MergeInput* input = nullptr;
  /// For each of the input's parts, what to add to the numbers of its fragments.
  const std::vector<int64_t>* shifts = nullptr;
  Matrix matrix;
};

arrow::Status MergeMatrices(std::span<const MatrixSource> sources, int64_t memory_bytes,
                            MatrixWriter& writer) {
  std::vector<std::pair<MatrixReader, RowSet>> kept_columns;
  std::vector<uint32_t> fragments;
  for (const auto& [input, shifts, matrix] : sources) {
    MatrixReader reader(input->section, matrix, ReadAheadBytes(memory_bytes, sources.size()));
    ARROW_ASSIGN_OR_RAISE(const MatrixMembers members, reader.ReadMembers());
    const std::span<const SectionPart> parts = input->kept;
    RowSet columns;
    for (int64_t column = 0; column < matrix.width; ++column) {
      const int64_t fragment = members.fragments[column];
      if (!HoldsFragment(parts, fragment)) continue;
      columns.Add({column, column + 1});
      fragments.push_back(fragment + (*shifts)[FindPart(parts, fragment) - parts.begin()]);
    }
    if (!columns.empty()) kept_columns.emplace_back(std::move(reader), std::move(columns));
  }
  if (fragments.empty()) return arrow::Status::OK();
  const FilterClass of = sources.front().matrix.of;
  ARROW_RETURN_NOT_OK(writer.Begin(of, fragments));
  for (uint64_t row = 0; row < of.shape.bits; ++row) {
    for (auto& [reader, columns] : kept_columns) {
      ARROW_RETURN_NOT_OK(reader.NextRow());
      for (const RowRange run : columns.ranges()) {
        writer.row().Copy(reader.bytes(), reader.position() + run.begin, run.size());
      }
    }
    ARROW_RETURN_NOT_OK(writer.EndRow());
  }
  return arrow::Status::OK();
}

/// What one set bit adds to an audit's sum.
uint64_t BitTerm(int64_t fragment, int tag, uint64_t bit) {
  return CombineHashes(fragment << 8 | tag, bit);
}

/// Makes each fragment's filters again, in the shapes that are stored.
class FilterAudit final : public SectionAudit {
 public:
  FilterAudit(const FilterFormat& format, const SectionPlan& plan, Section section)
      : format_(format), plan_(plan), section_(std::move(section)) {}

  arrow::Status Open() {
    ARROW_ASSIGN_OR_RAISE(matrices_, DecodeMatrices(section_.head));
    std::map<int, std::vector<bool>> has_filter;
    for (const Matrix& matrix : matrices_) {
      if (!format_.IsTag(matrix.of.tag)) return Damaged("it has filters of another kind");
      ARROW_ASSIGN_OR_RAISE(members_.emplace_back(),
                            MatrixReader(section_, matrix, 0).ReadMembers());
      std::vector<bool>& has =
          has_filter.try_emplace(matrix.of.tag, section_.fragments).first->second;
      for (const uint32_t fragment : members_.back().fragments) {
        if (has[fragment]) return Damaged("a fragment has two filters for one purpose");
        has[fragment] = true;
      }
    }
    return arrow::Status::OK();
  }

  std::unique_ptr<AuditSink> MakeSink(RowId, int64_t first_fragment) const override {
    return std::make_unique<Sink>(*this, first_fragment);
  }

  arrow::Result<uint64_t> StoredSum(std::span<const SectionPart> parts) const override {
    uint64_t sum = 0;
    for (size_t i = 0; i < matrices_.size(); ++i) {
      const Matrix& matrix = matrices_[i];
      const std::vector<uint32_t>& fragments = members_[i].fragments;
      std::vector<uint64_t> wanted((matrix.width + 63) / 64);
      for (int64_t column = 0; column < matrix.width; ++column) {
        if (HoldsFragment(parts, fragments[column])) {
          wanted[column / 64] |= uint64_t{1} << column % 64;
        }
      }
      MatrixReader reader(section_, matrix, kMostAheadBytes);
      for (uint64_t row = 0; row < matrix.of.shape.bits; ++row) {
        ARROW_RETURN_NOT_OK(reader.NextRow());
        for (size_t word = 0; word < wanted.size(); ++word) {
          uint64_t set = wanted[word] & LoadBits(reader.bytes(), reader.position() + 64 * word);
          for (; set != 0; set &= set - 1) {
            sum += BitTerm(fragments[64 * word + std::countr_zero(set)], matrix.of.tag, row);
          }
        }
      }
    }
    return sum;
  }

 private:
  class Sink final : public AuditSink {
   public:
    Sink(const FilterAudit& audit, int64_t fragment)
        : audit_(audit), maker_(audit.format_.MakeFilterMaker(audit.plan_)), fragment_(fragment) {}

    void BeginFragment(int64_t rows) override {
      std::vector<LooseFilter> filters;
      for (size_t i = 0; i < audit_.matrices_.size(); ++i) {
        if (!std::ranges::binary_search(audit_.members_[i].fragments, fragment_)) continue;
        FilterClass of = audit_.matrices_[i].of;
        // A filter that is stored as empty gets some bits here, so that any key shows in the sum.
        if (of.shape.bits == 0) of.shape = {64, 1};
        filters.emplace_back(of);
      }
      has_filters_ = !filters.empty();
      if (has_filters_) maker_->Begin(rows, std::move(filters));
    }
    void Add(std::span<const ColumnView> columns, RowRange rows) override {
      if (has_filters_) maker_->Add(columns.front(), rows);
    }
    void EndFragment() override {
      if (has_filters_) {
        for (const LooseFilter& filter : maker_->End()) AddBits(filter);
      }
      ++fragment_;
    }

   private:
    void AddBits(const LooseFilter& filter) {
      for (size_t word = 0; word < filter.words.size(); ++word) {
        for (uint64_t set = filter.words[word]; set != 0; set &= set - 1) {
          sum += BitTerm(fragment_, filter.of.tag, 64 * word + std::countr_zero(set));
        }
      }
    }

    const FilterAudit& audit_;
    std::unique_ptr<FilterMaker> maker_;
    int64_t fragment_;
    bool has_filters_ = false;
  };

  const FilterFormat& format_;
  SectionPlan plan_;
  Section section_;
  std::vector<Matrix> matrices_;
  std::vector<MatrixMembers> members_;
};

}  // namespace

std::unique_ptr<SectionBuilder> FilterFormat::MakeBuilder(const SectionPlan& plan) const {
  return std::make_unique<FilterBuilder>(MakeFilterMaker(plan));
}

arrow::Result<std::string> FilterFormat::Merge(std::span<const MergeInput> inputs,
                                               int64_t memory_bytes, BlockWriter& out) const {
  std::map<FilterClass, std::vector<MatrixSource>> classes;
  std::vector<std::vector<int64_t>> shifts(inputs.size());
  int64_t next_fragment = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (const SectionPart& part : inputs[i].kept) {
      shifts[i].push_back(next_fragment - part.fragments.begin);
      next_fragment += part.fragments.size();
    }
    ARROW_ASSIGN_OR_RAISE(const auto matrices, DecodeMatrices(inputs[i].section.head));
    for (const Matrix& matrix : matrices) {
      classes[matrix.of].push_back({&inputs[i], &shifts[i], matrix});
    }
  }
  MatrixWriter writer(out);
  for (const auto& [of, sources] : classes) {
    ARROW_RETURN_NOT_OK(MergeMatrices(sources, memory_bytes, writer));
  }
  return writer.TakeHead();
}

arrow::Result<std::unique_ptr<SectionAudit>> FilterFormat::MakeAudit(const SectionPlan& plan,
                                                                     const Section& section) const {
  auto audit = std::make_unique<FilterAudit>(*this, plan, section);
  ARROW_RETURN_NOT_OK(audit->Open());
  return audit;
}

std::vector<FilterClass> FilterFormat::ClassesIn(std::span<const std::string_view> heads) {
  std::vector<FilterClass> classes;
  for (const std::string_view head : heads) {
    for (const Matrix& matrix : DecodeMatrices(head).ValueOr(std::vector<Matrix>())) {
      if (matrix.of.shape.bits > 0) classes.push_back(matrix.of);
    }
  }
  return classes;
}

}  // namespace hayfork::packs

// Finds the fragments of a section of matrices that pass some FilterTests.

#include <algorithm>
#include <utility>

#include "core/index/bloom/filter_format.h"

namespace hayfork::packs {
namespace {

/// An alternative reads at most this many rows of a matrix, but at least one for each of its
/// hashes. The first pass runs the tests that lead. A second runs all tests, if enough fragments
/// are left.
constexpr size_t kFirstRows = 32;
constexpr size_t kLaterRows = 256;
/// One round trip loads about this much at most.
constexpr int64_t kFilterBytesAtOnce = 32 << 20;

/// One test of one matrix.
struct MatrixTest {
  const FilterTest* test = nullptr;
  const Matrix* matrix = nullptr;
  /// A bit for each column.
  std::vector<uint64_t> passed;
};

/// One query on one section.
class FilterSearch {
 public:
  explicit FilterSearch(const Section& section) : section_(section), alive_(section.fragments, 1) {}

  arrow::Result<std::optional<RowSet>> Run(std::span<const FilterTest> tests) {
    if (section_.fragments == 0) return RowSet();
    ARROW_ASSIGN_OR_RAISE(matrices_, DecodeMatrices(section_.head));
    ARROW_RETURN_NOT_OK(Apply(tests, true));
    // One fragment left of many is likely the one that is wanted.
    if (more_to_ask_ && std::ranges::count(alive_, 1) > (alive_.size() >= 64 ? 1 : 0)) {
      ARROW_RETURN_NOT_OK(Apply(tests, false));
    }
    RowSet found;
    for (auto at = std::ranges::find(alive_, 1); at != alive_.end();) {
      const auto end = std::find(at, alive_.end(), 0);
      found.Add({at - alive_.begin(), end - alive_.begin()});
      at = std::find(end, alive_.end(), 1);
    }
    return found;
  }

 private:
  /// The rows that one alternative needs of a matrix end at `rows_end`.
  struct Alternative {
    size_t test = 0;
    size_t rows_end = 0;
  };

  arrow::Status Apply(std::span<const FilterTest> tests, bool first) {
    tests_.clear();
    for (const FilterTest& test : tests) {
      if (!IsWorthTesting(std::ssize(test.ends), section_.rows / section_.fragments)) continue;
      for (const Matrix& matrix : matrices_) {
        if (matrix.of.tag != test.tag) continue;
        if (matrix.width > section_.fragments) return Damaged("it has too many filters");
        if (first && !test.leads) {
          more_to_ask_ = true;
        } else {
          tests_.push_back({&test, &matrix, std::vector<uint64_t>((matrix.width + 63) / 64)});
        }
      }
    }
    // The members and the rows are asked for at once.
    std::vector<std::shared_ptr<const MatrixMembers>> members;
    ARROW_RETURN_NOT_OK(
        section_.blocks.Concurrently([&] { return LoadMembers().Value(&members); },
                                     [&] { return TestRows(first ? kFirstRows : kLaterRows); }));
    for (size_t i = 0; i < tests_.size(); ++i) {
      const uint64_t* const passed = tests_[i].passed.data();
      uint8_t* const alive = alive_.data();
      size_t column = 0;
      for (const uint32_t fragment : members[i]->fragments) {
        alive[fragment] &= passed[column / 64] >> column % 64;
        ++column;
      }
    }
    return arrow::Status::OK();
  }

  arrow::Result<std::vector<std::shared_ptr<const MatrixMembers>>> LoadMembers() const {
    std::vector<BlockRef> blocks;
    blocks.reserve(tests_.size());
    for (const MatrixTest& test : tests_) blocks.push_back(test.matrix->members);
    return section_.blocks.Load<MatrixMembers>(blocks, [&](size_t i, std::string_view payload) {
      return MatrixMembers::Decode(payload, *tests_[i].matrix, section_.fragments);
    });
  }

  arrow::Status TestRows(size_t most_rows) {
    for (size_t i = 0; i < tests_.size(); ++i) {
      const FilterTest& test = *tests_[i].test;
      if (tests_[i].matrix->of.shape.bits == 0) continue;
      size_t begin = 0;
      for (const size_t end : test.ends) {
        Want(i, {test.hashes.data() + begin, end - begin}, most_rows);
        if (wanted_bytes_ >= kFilterBytesAtOnce) ARROW_RETURN_NOT_OK(TestWanted());
        begin = end;
      }
    }
    return TestWanted();
  }

  void Want(size_t test, std::span<const uint64_t> hashes, size_t most_rows) {
    const Matrix& matrix = *tests_[test].matrix;
    const auto all_probes = static_cast<size_t>(matrix.of.shape.probes);
    const size_t probes = std::min(all_probes, std::max<size_t>(most_rows / hashes.size(), 1));
    more_to_ask_ |= probes < all_probes;
    for (uint64_t hash : hashes) {
      for (size_t i = 0; i < probes; ++i) {
        const uint64_t row = matrix.of.shape.NextBit(hash);
        blocks_.push_back(matrix.BlockOf(row));
        first_bits_.push_back(matrix.FirstBit(row));
        wanted_bytes_ += blocks_.back().size;
      }
    }
    alternatives_.push_back({test, blocks_.size()});
  }

  arrow::Status TestWanted() {
    ARROW_ASSIGN_OR_RAISE(const auto loaded, section_.blocks.Load(blocks_));
    size_t begin = 0;
    for (const auto& [test, end] : alternatives_) {
      std::vector<uint64_t>& passed = tests_[test].passed;
      for (size_t word = 0; word < passed.size(); ++word) {
        uint64_t all = ~passed[word];
        for (size_t i = begin; i < end && all != 0; ++i) {
          all &= LoadBits(loaded[i]->payload().data(), first_bits_[i] + 64 * word);
        }
        passed[word] |= all;
      }
      begin = end;
    }
    alternatives_.clear();
    blocks_.clear();
    first_bits_.clear();
    wanted_bytes_ = 0;
    return arrow::Status::OK();
  }

  const Section& section_;
  std::vector<Matrix> matrices_;
  std::vector<uint8_t> alive_;
  bool more_to_ask_ = false;
  std::vector<MatrixTest> tests_;
  /// Rows that are wanted and not yet tested.
  std::vector<Alternative> alternatives_;
  std::vector<BlockRef> blocks_;
  std::vector<uint64_t> first_bits_;
  int64_t wanted_bytes_ = 0;
};

}  // namespace

PreparedQuery FilterFormat::Prepare(const IndexDefinition& definition, Conjunction conditions,
                                    const ProbeLimits&, int64_t) const {
  std::vector<FilterTest> tests;
  std::string_view reason = "no condition tests its column";
  for (const Condition* condition : conditions) {
    if (condition->field != definition.fields.front()) continue;
    reason = AddTests(definition, *condition, &tests);
  }
  if (tests.empty()) return {nullptr, reason};
  return {[tests = std::move(tests)](const Section& section, int64_t) {
    return FilterSearch(section).Run(tests);
  }};
}

}  // namespace hayfork::packs

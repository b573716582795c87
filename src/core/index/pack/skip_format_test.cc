#include "core/index/pack/skip_format.h"

#include <deque>

#include "support/arrow_data.h"
#include "support/faulty_file_system.h"
#include "support/temporary_folder.h"

namespace hayfork {
namespace {

/// A kind that exists only here: each fragment's set of keys modulo 64, in one word.
struct ResidueScheme {
  struct Summary {
    uint64_t bits = 0;

    void Write(ByteWriter& out) const { out.Fixed(bits); }
    void Read(ByteReader& in) { bits = in.Fixed<uint64_t>(); }
    void Include(const Summary& other) { bits |= other.bits; }
    static int64_t size_bytes() { return sizeof(Summary); }
  };

  static uint64_t BitOf(std::string_view key) {
    return uint64_t{1} << static_cast<uint8_t>(key.back()) % 64;
  }

  ResidueScheme(const IndexDefinition&, size_t) {}
  static IndexParameters Describe(const SharedVector<Summary>&) { return {{"modulus", "64"}}; }

  struct Builder {
    explicit Builder(const ResidueScheme&) {}

    Summary Summarize(const ColumnView& column, RowRange rows) {
      Summary summary;
      for (RowId row = rows.begin; row < rows.end; ++row) {
        if (!column.IsNull(row)) summary.bits |= BitOf(column.KeyAt(row, buffer));
      }
      return summary;
    }

    KeyBuffer buffer = {};
  };

  struct Probe {
    explicit Probe(const ResidueScheme&) {}

    std::string_view Add(const Condition& condition) {
      if (condition.test != Condition::kIn) return "it serves only = and IN";
      for (const Key& key : condition.keys) wanted |= BitOf(key);
      return "";
    }
    bool MayMatch(const Summary& summary) const { return (summary.bits & wanted) != 0; }

    uint64_t wanted = 0;
  };
};

/// Each fragment has two rows, which arrive in separate batches.
class StoredSkipIndex : public testing::Test {
 protected:
  static void Feed(packs::SectionSink& sink, const std::vector<int64_t>& values) {
    arrow::Int64Builder numbers;
    Must(numbers.AppendValues(values));
    const auto array = Must(numbers.Finish());
    const ColumnView column(*array->data());
    for (RowId row = 0; row < array->length(); row += 2) {
      sink.BeginFragment(2);
      sink.Add({&column, 1}, {row, row + 1});
      sink.Add({&column, 1}, {row + 1, row + 2});
      sink.EndFragment();
    }
  }

  template <typename Write>
  packs::Section Store(int64_t fragments, Write write) {
    std::string& region = bytes_.emplace_back();
    packs::BlockWriter out(&region, 0);
    const std::string& head = bytes_.emplace_back(Must(write(out)));
    const packs::BlockFile& file = files_.emplace_back(
        storage_,
        Must(storage_->Stat(folder_.Write(std::to_string(bytes_.size()), region), counters_)));
    return {{file, {0, out.size()}, 0, context_}, head, 2 * fragments, fragments};
  }

  packs::Section Build(const std::vector<int64_t>& values) {
    const auto builder = format_.MakeBuilder({&definition_});
    Feed(*builder, values);
    return Store(std::ssize(values) / 2, [&](auto& out) { return builder->Finish(out); });
  }

  packs::PreparedQuery Prepare(const Predicate& predicate) const {
    const Condition* condition = &predicate.condition;
    return format_.Prepare(definition_, {&condition, 1}, {}, 0);
  }

  arrow::Result<std::optional<RowSet>> Find(const packs::Section& section, int64_t value) const {
    return Prepare(Predicate::In({0}, {WordKey(SignedWord(value))})).query(section, 0);
  }

  const packs::SkipFormat<ResidueScheme> format_{};
  const IndexDefinition definition_{.fields = {{0}}};
  TemporaryFolder folder_;
  std::shared_ptr<FaultyFileSystem> storage_ = std::make_shared<FaultyFileSystem>();
  IoCounters counters_;
  Cache cache_{1 << 20};
  ReadContext context_{counters_, cache_};
  std::deque<std::string> bytes_;
  std::deque<packs::BlockFile> files_;
};

TEST_F(StoredSkipIndex, ReadsOnlyTheBlocksThatMayMatch) {
  std::vector<int64_t> values(1200, 1);
  values[600] = 7;
  values[603] = 64 + 7;
  const packs::Section section = Build(values);
  EXPECT_EQ(Must(Find(section, 7)), RowSet({300, 302}));
  const auto reads = storage_->TakeReads();
  ASSERT_EQ(reads.size(), 1);
  EXPECT_EQ(reads[0].length, 256 * 8 + packs::kChecksumBytes);
  EXPECT_EQ(Must(Find(section, 1)), RowSet({0, 600}));
  EXPECT_EQ(Must(Find(section, 2)), RowSet());
}

TEST_F(StoredSkipIndex, TakesItsReasonsAndParametersFromTheScheme) {
  EXPECT_EQ(Prepare(Predicate::Contains({0}, "a", false)).reason, "it serves only = and IN");
  EXPECT_EQ(Prepare(Predicate::In({1}, {"a"})).reason, "no condition tests its column");
  EXPECT_EQ(format_.Describe(definition_, {}).at("modulus"), "64");
}

TEST_F(StoredSkipIndex, MergesOnlyWhatIsKept) {
  const packs::MergeInput inputs[] = {{Build({1, 2, 3, 4}), {{{2, 4}, {1, 2}}}},
                                      {Build({5, 6, 7, 3}), {{{0, 4}, {0, 2}}}}};
  const packs::Section merged =
      Store(3, [&](auto& out) { return format_.Merge(inputs, 1 << 20, out); });
  EXPECT_EQ(Must(Find(merged, 1)), RowSet());
  EXPECT_EQ(Must(Find(merged, 6)), RowSet({1, 2}));
  EXPECT_EQ(Must(Find(merged, 3)), RowSet::Union({{0, 1}, {2, 3}}));
}

TEST_F(StoredSkipIndex, AnAuditCountsTheRowsThatItWouldLose) {
  const auto audit = Must(format_.MakeAudit({&definition_}, Build({1, 2, 3, 4})));
  const auto sum_of = [&](const std::vector<int64_t>& values) {
    const auto sink = audit->MakeSink(0, 0);
    Feed(*sink, values);
    return sink->sum;
  };
  EXPECT_EQ(sum_of({1, 2, 3, 4}), Must(audit->StoredSum({})));
  EXPECT_EQ(sum_of({1, 3, 2, 4}), 2);
}

TEST_F(StoredSkipIndex, AHeadThatIsWrongIsDamage) {
  packs::Section section = Build({1, 2});
  const packs::Section other = Build({3, 4});
  section.head = other.head;
  EXPECT_TRUE(packs::IsDamaged(format_.MakeAudit({&definition_}, section).status()));
  section.head.remove_suffix(1);
  EXPECT_TRUE(packs::IsDamaged(Find(section, 1).status()));
}

}  // namespace
}  // namespace hayfork

#include "core/index/pack/index_folder.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include <fmt/format.h>

#include "core/index/pack/format/envelope.h"
#include "core/index/pack/format/pack.h"
#include "support/packed_table.h"
#include "support/whole_file.h"

namespace hayfork {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Predicate TraceIs(int64_t row) { return Predicate::In({1}, {TraceOf(row)}); }

std::string BytesAt(const std::string& path) {
  IoCounters counters;
  return Must(ReadWholeFile(LocalFileSystem(), path, counters));
}

/// Three files of 200 rows, under an index of each kind.
class PackReading : public testing::Test {
 protected:
  PackReading() {
    for (int i = 0; i < 3; ++i) table_.data.Put(std::to_string(i), LogRows(200 * i, 200), 150);
    AddLogIndexes(table_);
    table_.Update();
    pack_ = table_.Stored(".pack").front();
  }

  /// Gives the pack another head, with a right checksum.
  void RewriteHead(const std::function<void(packs::PackHead&)>& change,
                   uint32_t version = packs::kFolderFormatVersion, std::string_view more = "") {
    const std::string bytes = BytesAt(pack_);
    packs::PackHead head = Must(packs::PackHead::Decode(Must(packs::UnsealHead(bytes))));
    const std::string body = bytes.substr(0, head.body_bytes());
    change(head);
    std::ofstream(pack_) << body << packs::SealHead(head.Encode().append(more), version);
  }

  PackedTable table_;
  std::string pack_;
};

TEST_F(PackReading, KnowsTheFilesThatAreUnchanged) {
  table_.data.Put("1", LogRows(5000, 30));
  table_.data.Put("3", LogRows(6000, 10));
  const PackedSnapshot snapshot = table_.Open();
  EXPECT_FALSE(snapshot.coverage->file(1));
  EXPECT_FALSE(snapshot.coverage->file(3));
  const KnownFile known = *snapshot.coverage->file(2);
  EXPECT_THAT(known.row_groups, ElementsAre(150, 50));
  EXPECT_EQ(known.schema, "4 columns");
  EXPECT_EQ(known.schema.data(), snapshot.coverage->file(0)->schema.data());
  EXPECT_EQ(snapshot.indexes.at("trace").rows, 400);
  EXPECT_THAT(table_.Select(snapshot, "trace", TraceIs(405)).ranges(),
              ElementsAre(RowRange{200, 230}, RowRange{234, 238}, RowRange{430, 440}));

  const RowGroupRef groups[] = {{2, 1}, {1, 0}, {0, 0}};
  const auto maps = Must(snapshot.coverage->ReadMaps(groups, table_.context));
  EXPECT_EQ(maps[0]->map, "map 1 of /data/2");
  EXPECT_EQ(maps[1], nullptr);
  EXPECT_EQ(maps[2]->map, "map 0 of /data/0");
}

TEST_F(PackReading, ServesAnyOfItsFilesInAnyOrder) {
  const std::vector<FileInfo> all = table_.data.List();
  const PackedSnapshot snapshot = table_.Open({{all[2], all[0]}});
  EXPECT_EQ(table_.Select(snapshot, "trace", TraceIs(1)), RowSet({200, 204}));
  EXPECT_EQ(table_.Select(snapshot, "trace", TraceIs(201)), RowSet());
  EXPECT_EQ(table_.Select(snapshot, "n", Predicate::In({0}, {WordKey(SignedWord(560))})),
            RowSet({150, 200}));
}

TEST_F(PackReading, ReadsNothingOnceItIsWarm) {
  ExpectLogIndexesWork(table_);
  const int64_t operations = table_.storage->operations();
  ExpectLogIndexesWork(table_);
  EXPECT_EQ(table_.storage->operations(), operations);
}

TEST_F(PackReading, SaysWhyItDeclinesAndWhatItsParametersAre) {
  const PackedSnapshot snapshot = table_.Open();
  const auto reason = [&](const std::string& index, const Predicate& predicate) {
    return std::string(Must(table_.Probe(snapshot, index, predicate)).reason);
  };
  EXPECT_EQ(reason("trace", Predicate::IsNull({1})), "it serves only = and IN");
  EXPECT_EQ(reason("user", Predicate::IsNull({2})), "it serves only = and IN");
  EXPECT_THAT(reason("text", Predicate::Contains({3}, "r", false)), HasSubstr("shorter than"));
  EXPECT_EQ(reason("n", TraceIs(0)), "no condition tests its column");
  EXPECT_EQ(snapshot.indexes.at("user").index->parameters(),
            (IndexParameters{{"false_positive_probability", "0.001"}}));
  EXPECT_EQ(snapshot.indexes.at("text").index->parameters().at("ngram_size"), "2/3/4/5");
}

TEST_F(PackReading, NoticesADamagedByteWhereverItIsUsed) {
  const std::pair<std::string, Predicate> probes[] = {
      {"trace", TraceIs(300)},
      {"n", Predicate::In({0}, {WordKey(SignedWord(300))})},
      {"user",
       Predicate::In(
           {2}, {WordKey(SignedWord(LogRows(300, 1)->column_data(2)->GetValues<int64_t>(1)[0]))})},
      {"text", Predicate::Contains({3}, RequestOf(300), false)}};
  const auto ask = [&] {
    table_.ForgetCached();
    const PackedSnapshot snapshot = table_.Open();
    std::vector<RowSet> answers;
    for (const auto& [index, predicate] : probes) {
      answers.push_back(table_.Select(snapshot, index, predicate));
    }
    const RowGroupRef group{1, 0};
    const auto map = Must(snapshot.coverage->ReadMaps({&group, 1}, table_.context)).front();
    EXPECT_TRUE(map ? map->map == "map 0 of /data/1" : !table_.warnings.empty());
    return answers;
  };
  const std::vector<RowSet> right = ask();
  const auto size = static_cast<int64_t>(std::filesystem::file_size(pack_));
  int64_t noticed = 0;
  for (int64_t offset = 0; offset < size; offset += offset < 400 || size - offset < 700 ? 3 : 61) {
    SCOPED_TRACE(offset);
    table_.storage->Heal();
    table_.storage->FlipBit(pack_, offset, static_cast<int>(offset % 8));
    table_.warnings.clear();
    const std::vector<RowSet> answers = ask();
    noticed += table_.warnings.empty() ? 0 : 1;
    EXPECT_THAT(table_.warnings, testing::Each(HasSubstr(pack_ + "\" is damaged")));
    for (size_t i = 0; i < right.size(); ++i) {
      EXPECT_TRUE(answers[i] == right[i] ||
                  (answers[i] == RowSet({0, 600}) && !table_.warnings.empty()));
    }
  }
  EXPECT_GT(noticed, 300);
}

TEST_F(PackReading, PassesOverAPackThatIsCutShort) {
  for (const auto size : {std::filesystem::file_size(pack_) - 1, size_t{30}, size_t{0}}) {
    std::filesystem::resize_file(pack_, size);
    EXPECT_EQ(table_.Select(table_.Open(), "trace", TraceIs(1)), RowSet({0, 600}));
    EXPECT_THAT(std::exchange(table_.warnings, {}), ElementsAre(HasSubstr("is damaged")));
  }
}

TEST_F(PackReading, ScansTheDataOfAPackThatVanishes) {
  const PackedSnapshot snapshot = table_.Open();
  std::filesystem::remove(pack_);
  EXPECT_EQ(table_.Select(snapshot, "trace", TraceIs(1)), RowSet({0, 600}));
  EXPECT_THAT(table_.warnings, ElementsAre(HasSubstr("was removed while in use")));
}

TEST_F(PackReading, FailsWhenTheStorageDoes) {
  const PackedSnapshot snapshot = table_.Open();
  table_.storage->FailOperation(2);
  EXPECT_THAT(ErrorOf(table_.Probe(snapshot, "trace", TraceIs(1))),
              HasSubstr(FaultyFileSystem::kFaultMessage));
}

TEST_F(PackReading, LeavesAPackOfALaterFormatAlone) {
  RewriteHead([](packs::PackHead&) {}, 2);
  EXPECT_EQ(table_.Select(table_.Open(), "trace", TraceIs(1)), RowSet({0, 600}));
  EXPECT_THAT(table_.warnings, ElementsAre(HasSubstr("format version 2, from a later release")));
  table_.options.purge = true;
  EXPECT_THAT(ErrorOf(table_.TryUpdate()), HasSubstr("is from a later release"));
  EXPECT_THAT(table_.Stored(".pack"), testing::Contains(pack_));
  ExpectLogIndexesWork(table_);
}

TEST_F(PackReading, SkipsOnlyASectionOfALaterVersion) {
  // A new field comes after the field ids, of which each of the four sections has none.
  RewriteHead([](packs::PackHead& head) { ++head.sections[0].label.version; }, 1,
              std::string(4, 0) + "a new field");
  const PackedSnapshot snapshot = table_.Open();
  EXPECT_EQ(snapshot.indexes.at("n").files, 0);
  EXPECT_EQ(table_.Select(snapshot, "trace", TraceIs(1)), RowSet({0, 4}));
  EXPECT_THAT(table_.warnings, ElementsAre(HasSubstr("it has version 2")));
  table_.options.purge = true;
  table_.Update();
  EXPECT_THAT(table_.Stored(".pack"), testing::Contains(pack_));
}

TEST_F(PackReading, SkipsAnIndexOfAnUnknownKind) {
  const StoredIndex index{packs::MakeId(1, 2, 3), "new", "r_tree", {"n"}};
  table_.temporary.Write("data.hayfork/" + index.id + ".index",
                         packs::SealHead(packs::EncodeDefinition(index)));
  table_.temporary.Write("data.hayfork/README", "not ours");
  EXPECT_EQ(table_.Open().folder->definitions().size(), 4);
  EXPECT_THAT(table_.warnings, ElementsAre(HasSubstr("\"r_tree\", is from a later release")));
}

struct ColdCost {
  int64_t round_trips = 0;
  int64_t bytes = 0;
};

ColdCost LookUpFromCold(int files, int64_t file_rows) {
  PackedTable table;
  const auto rows = LogRows(0, files * file_rows);
  for (int i = 0; i < files; ++i) {
    table.data.Put(fmt::format("{:05}", i), rows->Slice(i * file_rows, file_rows));
  }
  table.Add("trace", "hash", {"trace"});
  table.Add("n", "hash", {"n"});
  table.Update();
  table.storage->PretendRemote();
  table.storage->TakeReads();

  const PackedSnapshot snapshot = table.Open();
  EXPECT_EQ(table.Select(snapshot, "n", Predicate::In({0}, {WordKey(SignedWord(77))})),
            RowSet({77, 78}));
  const RowGroupRef group{50, 0};
  EXPECT_NE(Must(snapshot.coverage->ReadMaps({&group, 1}, table.context))[0], nullptr);

  // The definitions are read beside the pack's head.
  ColdCost cost;
  std::set<int64_t> operations;
  for (const FaultyFileSystem::RangeRead& read : table.storage->TakeReads()) {
    if (read.path.ends_with(".pack")) operations.insert(read.operation);
    cost.bytes += read.length;
  }
  cost.round_trips = std::ssize(operations);
  return cost;
}

TEST(PackCost, AColdLookupTakesFourRoundTripsHoweverManyFiles) {
  for (const int files : {100, 10'000}) {
    const ColdCost cost = LookUpFromCold(files, 10);
    EXPECT_EQ(cost.round_trips, 4) << files;
    EXPECT_LT(cost.bytes, 200'000) << files;
  }
}

}  // namespace
}  // namespace hayfork

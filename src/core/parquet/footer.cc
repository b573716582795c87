// The field numbers are those of parquet.thrift.

#include "core/parquet/footer.h"

#include <algorithm>
#include <map>

#include <arrow/buffer.h>
#include <parquet/metadata.h>

#include "core/parquet/chunk_map.h"
#include "core/parquet/guard.h"
#include "core/parquet/schema_tree.h"
#include "core/parquet/thrift.h"

namespace hayfork {
namespace {

using pq::ThriftField;
using pq::ThriftReader;

constexpr int64_t kTailGuessBytes = 64 << 10;
/// The footer's length, and the magic number.
constexpr int64_t kTrailerBytes = 8;
constexpr int64_t kMagicBytes = 4;

struct FooterChunk {
  int64_t type = -1;
  int64_t codec = 0;
  int64_t values = 0;
  int64_t size = 0;
  int64_t stored_size = 0;
  int64_t data_offset = 0;
  int64_t dictionary_offset = 0;
  bool in_other_file = false;
};

struct FooterGroup {
  int64_t rows = 0;
  std::vector<FooterChunk> chunks;
};

struct FooterFields {
  std::string_view elements;
  /// The key-value metadata. Of a repeated key, the first counts.
  std::map<std::string_view, std::string_view> pairs;
  std::string_view created_by;
  std::vector<FooterGroup> groups;
  bool encrypted = false;
};

arrow::Status Encrypted() {
  return Invalid("it is encrypted; decrypt it with the tool that wrote it");
}

void ReadColumnMetadata(ThriftReader& in, FooterChunk* chunk) {
  for (ThriftField field; in.Next(&field);) {
    const int64_t number = in.Int(field);
    if (field.id == 1) chunk->type = number;
    if (field.id == 4) chunk->codec = number;
    if (field.id == 5) chunk->values = number;
    if (field.id == 6) chunk->size = number;
    if (field.id == 7) chunk->stored_size = number;
    if (field.id == 9) chunk->data_offset = number;
    if (field.id == 11) chunk->dictionary_offset = number;
  }
}

FooterChunk ReadColumnChunk(ThriftReader& in) {
  FooterChunk chunk;
  for (ThriftField field; in.Next(&field);) {
    if (field.id == 1) {
      chunk.in_other_file = !in.Binary(field).empty();
    } else if (field.id != 3) {
      in.Skip(field);
    } else if (in.Struct(field)) {
      ReadColumnMetadata(in, &chunk);
    }
  }
  return chunk;
}

FooterGroup ReadRowGroup(ThriftReader& in) {
  FooterGroup group;
  for (ThriftField field; in.Next(&field);) {
    if (field.id == 1) {
      for (int64_t n = in.Structs(field); n > 0 && in.ok(); --n) {
        group.chunks.push_back(ReadColumnChunk(in));
      }
    } else if (field.id == 3) {
      group.rows = in.Int(field);
    } else {
      in.Skip(field);
    }
  }
  return group;
}

void ReadKeyValue(ThriftReader& in, FooterFields* footer) {
  std::string_view key;
  std::string_view value;
  for (ThriftField field; in.Next(&field);) {
    const std::string_view text = in.Binary(field);
    if (field.id == 1) key = text;
    if (field.id == 2) value = text;
  }
  footer->pairs.emplace(key, value);
}

arrow::Result<FooterFields> ReadFooterFields(pq::Bytes bytes) {
  ThriftReader in(bytes);
  FooterFields footer;
  bool has_groups = false;
  for (ThriftField field; in.Next(&field);) {
    if (field.id == 2 && field.type == ThriftField::kList) {
      const uint8_t* begin = in.position();
      in.Skip(field);
      footer.elements = pq::AsText({begin, in.position()});
    } else if (field.id == 4 && field.type == ThriftField::kList) {
      has_groups = true;
      for (int64_t n = in.Structs(field); n > 0 && in.ok(); --n) {
        footer.groups.push_back(ReadRowGroup(in));
      }
    } else if (field.id == 5) {
      for (int64_t n = in.Structs(field); n > 0 && in.ok(); --n) ReadKeyValue(in, &footer);
    } else if (field.id == 6) {
      footer.created_by = in.Binary(field);
    } else {
      footer.encrypted |= field.id == 8;
      in.Skip(field);
    }
  }
  if (!in.ok() || footer.elements.empty() || !has_groups) return Invalid("its footer is damaged");
  if (footer.encrypted) return Encrypted();
  return footer;
}

arrow::Result<std::shared_ptr<arrow::Buffer>> FetchFooter(InputFile& file, IoCounters& counters) {
  const int64_t size = file.info().size;
  if (size < kMagicBytes + kTrailerBytes) {
    return Invalid("it has only {} bytes; it may be cut short, or still being written", size);
  }
  const int64_t guess = std::min(size, kTailGuessBytes);
  ARROW_ASSIGN_OR_RAISE(const auto tail, file.Read({size - guess, guess}, counters));
  const std::string_view text(*tail);
  if (text.ends_with("PARE")) return Encrypted();
  if (text.ends_with("ARROW1") || text.ends_with(std::string_view("\xFF\xFF\xFF\xFF\0\0\0\0", 8))) {
    return Invalid(
        "it is in Arrow's IPC (Feather) format; open it with Arrow and register its batches, or "
        "write it as Parquet");
  }
  if (!text.ends_with("PAR1")) {
    return Invalid(
        "it does not end with \"PAR1\"; it may be of another format, cut short, or still being "
        "written");
  }
  const int64_t length = LoadLittle<uint32_t>(tail->data() + guess - kTrailerBytes);
  if (length > size - kTrailerBytes) return Invalid("its footer is damaged");
  if (length <= guess - kTrailerBytes) {
    return arrow::SliceBuffer(tail, guess - kTrailerBytes - length, length);
  }
  return file.Read({size - kTrailerBytes - length, length}, counters);
}

arrow::Result<std::shared_ptr<const FileSchema>> SharedSchema(const FooterFields& footer,
                                                              Cache& cache) {
  const auto found = footer.pairs.find("ARROW:schema");
  const std::string_view arrow_schema = found == footer.pairs.end() ? "" : found->second;
  const auto notes = pq::SparkNotes::FromFooter(footer.pairs, footer.created_by, footer.elements);
  // The notes and the list of elements show their own ends, so the key is unambiguous.
  std::string key = "parquet schema:" + notes.Encode();
  key.append(footer.elements).append(arrow_schema);
  if (auto known = cache.Find<FileSchema>(key)) return known;
  ARROW_ASSIGN_OR_RAISE(auto schema, FileSchema::FromFooter(footer.elements, arrow_schema, notes));
  constexpr int64_t kLeafBytes = 2048;
  cache.Insert(std::move(key), schema,
               3 * std::ssize(schema->Serialize()) + kLeafBytes * schema->tree().leaf_count());
  return schema;
}

/// Faults of old writers that readers have to know of.
struct WriterFaults {
  explicit WriterFaults(std::string_view created_by) {
    using parquet::ApplicationVersion;
    const ApplicationVersion writer{std::string(created_by)};
    sizes_omit_dictionary_header =
        writer.VersionLt(ApplicationVersion::PARQUET_816_FIXED_VERSION());
    always_compresses = writer.VersionLt(ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
  }

  bool sizes_omit_dictionary_header = false;
  bool always_compresses = false;
};

arrow::Result<pq::ChunkMap> PlaceChunk(const FooterChunk& found, const WriterFaults& faults,
                                       int64_t file_size) {
  constexpr int64_t kDictionaryHeaderBytes = 100;
  pq::ChunkMap chunk;
  if (found.values == 0) return chunk;
  const bool dictionary_leads =
      found.dictionary_offset > 0 && found.dictionary_offset < found.data_offset;
  chunk.offset = dictionary_leads ? found.dictionary_offset : found.data_offset;
  if (chunk.offset < 0 || found.stored_size < 0 || found.stored_size > file_size - chunk.offset) {
    if (found.in_other_file) return Invalid("it only describes other files; read those instead");
    return Invalid("its footer places a column outside the file");
  }
  if (found.values < 0 || found.codec < 0 || found.codec > UINT8_MAX) {
    return Invalid("its footer is damaged");
  }
  const int64_t padding = faults.sizes_omit_dictionary_header ? kDictionaryHeaderBytes : 0;
  chunk.stored_size = std::min(found.stored_size + padding, file_size - chunk.offset);
  chunk.size = std::max<int64_t>(found.size, 0);
  chunk.values = found.values;
  chunk.codec = static_cast<pq::Codec>(found.codec);
  chunk.always_compressed = faults.always_compresses;
  return chunk;
}

arrow::Result<Footer> ReadUnnamedFooter(InputFile& file, const ReadContext& context) {
  ARROW_ASSIGN_OR_RAISE(const auto bytes, FetchFooter(file, context.counters));
  ARROW_ASSIGN_OR_RAISE(const FooterFields fields,
                        ReadFooterFields(pq::AsBytes(std::string_view(*bytes))));
  Footer footer;
  ARROW_ASSIGN_OR_RAISE(footer.schema, SharedSchema(fields, context.cache));
  const pq::SchemaTree& tree = footer.schema->tree();
  const WriterFaults faults(fields.created_by);
  std::vector<pq::ChunkMap> chunks(tree.leaf_count());
  constexpr int64_t kMaxGroupRows = int64_t{1} << 40;
  for (const FooterGroup& group : fields.groups) {
    if (group.rows < 0 || group.rows > kMaxGroupRows || group.chunks.size() != chunks.size()) {
      return Invalid("its footer is damaged");
    }
    for (int leaf = 0; leaf < tree.leaf_count(); ++leaf) {
      const FooterChunk& found = group.chunks[leaf];
      if (found.type != tree.leaf(leaf).physical_type() || found.values < group.rows) {
        return Invalid("its footer contradicts itself about the column \"{}\"",
                       tree.leaf(leaf).path()->ToDotString());
      }
      ARROW_ASSIGN_OR_RAISE(chunks[leaf], PlaceChunk(found, faults, file.info().size));
    }
    footer.row_groups.emplace_back(group.rows, chunks, false);
  }
  return footer;
}

}  // namespace

arrow::Result<Footer> ReadFooter(InputFile& file, const ReadContext& context) {
  auto footer = pq::Guarded([&] { return ReadUnnamedFooter(file, context); });
  if (footer.ok()) return footer;
  return At(fmt::format("cannot read \"{}\" as Parquet", file.info().path), footer.status());
}

}  // namespace hayfork

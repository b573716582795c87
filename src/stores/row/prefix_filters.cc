#include "stores/row/prefix_filters.h"

#include <algorithm>
#include <random>
#include <set>
#include <utility>

#include "core/base/checksum.h"
#include "core/base/error.h"
#include "core/index/kind.h"
#include "core/storage/path.h"

namespace hayfork::rowstore {
namespace {

constexpr double kDefaultRate = 0.0001;
constexpr std::string_view kFilterSuffix = ".filter";
constexpr std::string_view kFilterMagic = "HAYFFLT1";
constexpr const char* kFilterProperty = "hayfork.filters";

/// Returns the name of an SST file's filter file, or "" if it has none.
std::string_view FilterFileOf(const rocksdb::TableProperties& file) {
  const auto found = file.user_collected_properties.find(kFilterProperty);
  return found == file.user_collected_properties.end() ? "" : std::string_view(found->second);
}

/// Encodes a filter file. Its name goes into its checksum, so that it cannot pass for another.
std::string EncodeFilters(const FileFilters& file, std::string_view name) {
  ByteWriter out;
  out.Raw(kFilterMagic);
  out.Number(file.filters.size());
  for (const FileFilters::Filter& filter : file.filters) {
    out.Number(filter.columns);
    out.Number(filter.shape.probes);
    out.String(filter.bits);
  }
  out.Fixed(Checksum(out.view(), Checksum(name)));
  return out.Take();
}

std::optional<FileFilters> DecodeFilters(std::string_view bytes, std::string_view name) {
  constexpr int64_t kMostProbes = 64;
  ByteReader in(bytes);
  if (in.Raw(kFilterMagic.size()) != kFilterMagic) return std::nullopt;
  FileFilters file;
  for (size_t count = in.Count(); count > 0 && in.ok(); --count) {
    FileFilters::Filter& filter = file.filters.emplace_back();
    filter.columns = in.Number();
    filter.shape.probes = static_cast<int>(in.Number(kMostProbes));
    filter.bits = in.String();
    filter.shape.bits = 8 * filter.bits.size();
    if (filter.bits.empty()) in.Fail();
  }
  const auto checksum = in.Fixed<uint64_t>();
  if (!in.done()) return std::nullopt;
  bytes.remove_suffix(sizeof(checksum));
  if (checksum != Checksum(bytes, Checksum(name))) return std::nullopt;
  return file;
}

}  // namespace

double RateOf(const IndexDefinition& filter) {
  return ProbabilityParameter(filter, kRateParameter).value_or(kDefaultRate);
}

const IndexDefinition* StrictestFilter(const TableDefinition& table) {
  const auto filters = std::span(table.indexes).subspan(1);
  const auto strictest = std::ranges::min_element(filters, {}, [](const auto& filter) {
    return std::pair(RateOf(*filter), -std::ssize(filter->fields));
  });
  return strictest == filters.end() ? nullptr : strictest->get();
}

bool FileFilters::MayContain(size_t columns, uint64_t hash) const {
  const auto filter = std::ranges::find(filters, columns, &Filter::columns);
  for (int i = 0; filter != filters.end() && i < filter->shape.probes; ++i) {
    const uint64_t bit = filter->shape.NextBit(hash);
    if ((filter->bits[bit / 8] >> (bit % 8) & 1) == 0) return false;
  }
  return true;
}

class FilterShelf::Collector final : public rocksdb::TablePropertiesCollector {
 public:
  explicit Collector(FilterShelf& shelf) : shelf_(shelf) {}

  const char* Name() const override { return kFilterProperty; }
  rocksdb::UserCollectedProperties GetReadableProperties() const override { return {}; }

  rocksdb::Status AddUserKey(const rocksdb::Slice& key, const rocksdb::Slice&, rocksdb::EntryType,
                             rocksdb::SequenceNumber, uint64_t) override {
    for (const auto& [columns, rate] : shelf_.rates_) {
      std::vector<uint64_t>& hashes = hashes_[columns];
      const uint64_t hash = HashBytes(shelf_.keys_.Prefix(key.ToStringView(), columns));
      if (hashes.empty() || hashes.back() != hash) hashes.push_back(hash);
    }
    return rocksdb::Status::OK();
  }

  /// Writes the filter file. RocksDB calls this more than once for one SST file.
  rocksdb::Status Finish(rocksdb::UserCollectedProperties* properties) override {
    FileFilters file;
    for (const auto& [columns, hashes] : std::exchange(hashes_, {})) {
      const BloomShape shape = BloomShape::ForRate(hashes.size(), shelf_.rates_.at(columns));
      std::string bits(shape.bits / 8, '\0');
      for (uint64_t hash : hashes) {
        for (int i = 0; i < shape.probes; ++i) {
          const uint64_t bit = shape.NextBit(hash);
          bits[bit / 8] = static_cast<char>(bits[bit / 8] | 1 << (bit % 8));
        }
      }
      file.filters.push_back({columns, shape, std::move(bits)});
    }
    if (!file.filters.empty()) name_ = shelf_.Add(std::move(file));
    if (!name_.empty()) (*properties)[kFilterProperty] = name_;
    return rocksdb::Status::OK();
  }

 private:
  FilterShelf& shelf_;
  std::map<size_t, std::vector<uint64_t>> hashes_;
  std::string name_;
};

FilterShelf::FilterShelf(std::shared_ptr<DiskFileSystem> files, std::string folder,
                         const TableDefinition& table)
    : files_(std::move(files)), folder_(std::move(folder)), keys_(table) {
  for (const auto& index : table.indexes) {
    if (index->fields.size() < keys_.size()) rates_[index->fields.size()] = RateOf(*index);
  }
}

void FilterShelf::Attach(rocksdb::Options* options) {
  options->listeners.push_back(shared_from_this());
  if (!rates_.empty()) options->table_properties_collector_factories.push_back(shared_from_this());
}

const char* FilterShelf::Name() const { return kFilterProperty; }

rocksdb::TablePropertiesCollector* FilterShelf::CreateTablePropertiesCollector(Context) {
  return std::make_unique<Collector>(*this).release();
}

void FilterShelf::OnTableFileDeleted(const rocksdb::TableFileDeletionInfo& file) {
  std::unique_lock lock(mutex_);
  const auto tie = names_.extract(std::string(BaseName(file.file_path)));
  lock.unlock();
  if (tie) Remove(tie.mapped());
}

std::vector<size_t> FilterShelf::prefixes() const {
  std::vector<size_t> sizes;
  sizes.reserve(rates_.size());
  for (const auto& [columns, rate] : rates_) sizes.push_back(columns);
  return sizes;
}

void FilterShelf::Load(const std::vector<Disk::Entry>& entries) {
  for (const Disk::Entry& entry : entries) {
    if (!entry.name.ends_with(kFilterSuffix)) continue;
    found_.push_back(entry.name);
    if (rates_.empty()) continue;
    arrow::Result<FileFilters> filters = ReadFile(entry.name);
    const std::scoped_lock lock(mutex_);
    if (filters.ok()) by_name_[entry.name] = std::make_shared<FileFilters>(*std::move(filters));
  }
}

void FilterShelf::Keep(const rocksdb::TablePropertiesCollection& live) {
  std::set<std::string_view> wanted;
  for (const auto& [path, file] : live) {
    Tie(path, *file);
    wanted.insert(FilterFileOf(*file));
  }
  for (const std::string& name : std::exchange(found_, {})) {
    if (!wanted.contains(name)) Remove(name);
  }
}

std::shared_ptr<const FileFilters> FilterShelf::Find(const rocksdb::TableProperties& file) const {
  const std::string_view name = FilterFileOf(file);
  const std::scoped_lock lock(mutex_);
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

arrow::Result<FileFilters> FilterShelf::Read(const rocksdb::TableProperties& file) const {
  const std::string name(FilterFileOf(file));
  if (name.empty()) return FileFilters();
  return ReadFile(name);
}

arrow::Result<FileFilters> FilterShelf::ReadFile(const std::string& name) const {
  const std::string path = folder_ + "/" + name;
  ARROW_ASSIGN_OR_RAISE(const std::string bytes, ReadDiskFile(files_->disk(), path));
  std::optional<FileFilters> filters = DecodeFilters(bytes, name);
  if (!filters) return Invalid("\"{}\" is damaged: it fails its checksum", path);
  return *std::move(filters);
}

int64_t FilterShelf::size_bytes(size_t columns) const {
  const std::scoped_lock lock(mutex_);
  int64_t bytes = 0;
  for (const auto& [name, file] : by_name_) {
    for (const FileFilters::Filter& filter : file->filters) {
      if (filter.columns == columns) bytes += std::ssize(filter.bits);
    }
  }
  return bytes;
}

std::string FilterShelf::Add(FileFilters filters) {
  std::random_device random;
  std::string name = fmt::format("{:08x}{:08x}{:08x}{:08x}{}", random(), random(), random(),
                                 random(), kFilterSuffix);
  // A failure stops the file system, and with it the SST file.
  files_->WriteFile(folder_ + "/" + name, EncodeFilters(filters, name)).PermitUncheckedError();
  const std::scoped_lock lock(mutex_);
  by_name_[name] = std::make_shared<FileFilters>(std::move(filters));
  return name;
}

void FilterShelf::Tie(const std::string& path, const rocksdb::TableProperties& file) {
  const std::string_view name = FilterFileOf(file);
  const std::scoped_lock lock(mutex_);
  if (!name.empty()) names_[std::string(BaseName(path))] = name;
}

void FilterShelf::Remove(const std::string& name) {
  files_->DeleteFile(folder_ + "/" + name, {}, nullptr).PermitUncheckedError();
  const std::scoped_lock lock(mutex_);
  by_name_.erase(name);
}

}  // namespace hayfork::rowstore

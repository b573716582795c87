#include "core/index/pack/update/job.h"

#include <algorithm>
#include <chrono>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "core/base/parallel.h"
#include "core/index/kind.h"

namespace hayfork::packs {
namespace {

/// With less, a thread could not count the grams of an ordinary fragment.
constexpr int64_t kLeastThreadBytes = 32 << 20;

UpdateOptions WithDefaults(UpdateOptions options) {
  options.memory_bytes = std::max<int64_t>(options.memory_bytes, 1 << 16);
  if (options.threads <= 0) options.threads = CoreCount();
  options.threads = static_cast<int>(
      std::clamp<int64_t>(options.memory_bytes / kLeastThreadBytes, 1, options.threads));
  if (options.commit_bytes <= 0) {
    // The indexes of as much data as there is memory seldom need to be spilled.
    options.commit_bytes = std::min(int64_t{options.threads} << 28, options.memory_bytes);
  }
  if (options.purge) options.grace_period = {};
  if (!options.clock) {
    options.clock = [] {
      const auto now = std::chrono::system_clock::now().time_since_epoch();
      return static_cast<int64_t>(std::chrono::floor<std::chrono::milliseconds>(now).count());
    };
  }
  if (!options.random) {
    options.random = [] {
      std::random_device device;
      return uint64_t{device()} << 32 | device();
    };
  }
  return options;
}

}  // namespace

const SectionFormat& LiveIndex::format() const { return *definition.kind->stored; }

Job::Job(const IndexLocation& location, const ReadContext& context, UpdateOptions options)
    : location_(location),
      options_(WithDefaults(std::move(options))),
      cache_(options_.memory_bytes / 16),
      context_{context.counters, cache_, context.on_warning, context.is_cancelled} {}

std::string Job::NewId(int64_t time_ms) {
  const std::scoped_lock lock(mutex_);
  const uint64_t high = options_.random();
  return MakeId(time_ms, high, options_.random());
}

arrow::Result<FolderContents> Job::List() const {
  ARROW_RETURN_NOT_OK(context_.CheckCancelled());
  return FolderContents::List(location_.storage, location_.folder, context_);
}

arrow::Result<std::unique_ptr<OutputFile>> Job::Create(const FileName& name) const {
  return location_.storage->Create(PathOf(name), context_.counters);
}

arrow::Status Job::WriteRecord(const FileName& name, std::string_view head) const {
  ARROW_ASSIGN_OR_RAISE(const auto output, Create(name));
  ARROW_RETURN_NOT_OK(output->Write(SealHead(head)));
  return output->Commit();
}

arrow::Status Job::Remove(const std::string& path) const {
  return location_.storage->Remove(path, context_.counters);
}

arrow::Result<Pack> Job::OpenPack(const FileInfo& info) const {
  return Pack::Open(FileAt(info), FileName::Parse(location_.folder, info.path)->id, context_);
}

std::vector<LiveIndex> Job::Define(const FolderContents& contents, PackSource& source) {
  std::vector<LiveIndex> indexes;
  for (const StoredIndex& stored : contents.indexes) {
    const arrow::Result<IndexDefinition> definition = source.Define(stored);
    if (definition.ok()) {
      indexes.push_back({stored, *definition, SectionLabel::For(stored, *definition)});
    } else {
      Warn(fmt::format("index \"{}\" is left as it is: {}", stored.name,
                       definition.status().message()));
    }
  }
  return indexes;
}

void Job::Warn(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  if (warned_.insert(message).second) context_.Warn(message);
}

void Job::BeginStage(UpdateProgress::Stage stage, int64_t total_bytes) {
  progress_ = {stage, 0, total_bytes};
  if (total_bytes > 0) Advance(0);
}

void Job::Advance(int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  progress_.done_bytes += bytes;
  if (options_.on_progress) options_.on_progress(progress_);
}

arrow::Status RemoveSpentDrops(Job& job, const FolderContents& contents) {
  std::set<std::string> in_use;
  for (const auto* packs : {&contents.packs, &contents.replaced}) {
    for (const Pack& pack : *packs) {
      for (const SectionEntry& section : pack.head().sections) {
        in_use.insert(section.label.index_id);
      }
    }
  }
  for (const std::string& id : contents.dropped_ids) {
    // The definition goes first, or it would come back into force.
    if (contents.listed_ids.contains(id)) {
      ARROW_RETURN_NOT_OK(job.Remove(job.PathOf({id, FileName::kDefinition})));
    }
    if (!in_use.contains(id)) ARROW_RETURN_NOT_OK(job.Remove(job.PathOf({id, FileName::kDrop})));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork::packs

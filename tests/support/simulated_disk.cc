#include "support/simulated_disk.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/storage/file_system.h"

namespace hayfork {
namespace {

constexpr size_t kSectorBytes = 512;

std::string NameOnDisk(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

struct SimulatedDisk::Node {
  using Copies = std::map<const Node*, NodePtr>;

  void SaveSector(size_t sector, std::string* to) const {
    const size_t at = sector * kSectorBytes;
    if (at < to->size() && at < bytes.size()) {
      bytes.copy(to->data() + at, std::min(kSectorBytes, to->size() - at), at);
    }
  }

  void Touch(size_t begin, size_t end) {
    for (size_t sector = begin / kSectorBytes; sector * kSectorBytes < end; ++sector) {
      dirty.insert(sector);
    }
  }

  int64_t UsedBytes() const {
    int64_t used = std::ssize(bytes);
    for (const auto& [name, child] : names) used += child->UsedBytes();
    return used;
  }

  NodePtr Copy(Copies& copies) const {
    NodePtr& copy = copies[this];
    if (copy) return copy;
    copy = std::make_shared<Node>(*this);
    copy->shared_locks = 0;
    copy->locked = false;
    for (auto* each : {&copy->names, &copy->synced_names}) {
      for (auto& [name, child] : *each) child = child->Copy(copies);
    }
    return copy;
  }

  NodePtr Survivor(const std::function<bool()>& kept) const {
    auto after = std::make_shared<Node>(Node{is_folder, synced_bytes});
    if (kept()) after->bytes.resize(bytes.size());
    for (const size_t sector : dirty) {
      if (kept()) SaveSector(sector, &after->bytes);
    }
    after->synced_bytes = after->bytes;
    std::map<std::string, NodePtr> all = names;
    all.insert(synced_names.begin(), synced_names.end());
    for (const auto& [name, any] : all) {
      const auto& chosen = kept() ? names : synced_names;
      if (chosen.contains(name)) after->names[name] = chosen.at(name)->Survivor(kept);
    }
    after->synced_names = after->names;
    return after;
  }

  void Collect(const std::string& path, std::map<std::string, std::string>* files) const {
    if (!is_folder) (*files)[path] = bytes;
    for (const auto& [name, child] : names) child->Collect(fmt::format("{}/{}", path, name), files);
  }

  bool is_folder = false;
  std::string bytes;
  std::string synced_bytes;
  std::set<size_t> dirty;
  std::map<std::string, NodePtr> names;
  std::map<std::string, NodePtr> synced_names;
  int shared_locks = 0;
  bool locked = false;
};

class SimulatedDisk::File final : public DiskFile {
 public:
  File(std::shared_ptr<SimulatedDisk> disk, NodePtr node, std::string path)
      : disk_(std::move(disk)), node_(std::move(node)), path_(std::move(path)) {}

  arrow::Result<int64_t> Size() override {
    const std::scoped_lock lock(disk_->mutex_);
    ARROW_RETURN_NOT_OK(disk_->Begin(path_));
    return std::ssize(node_->bytes);
  }

  arrow::Result<int64_t> ReadAt(int64_t offset, std::span<char> bytes) override {
    const std::scoped_lock lock(disk_->mutex_);
    ARROW_RETURN_NOT_OK(disk_->Begin(path_));
    if (offset >= std::ssize(node_->bytes)) return 0;
    return static_cast<int64_t>(node_->bytes.copy(bytes.data(), bytes.size(), offset));
  }

  arrow::Status WriteAt(int64_t offset, std::string_view bytes) override {
    const std::scoped_lock lock(disk_->mutex_);
    arrow::Status status = disk_->Begin(path_);
    if (disk_->operations_ > disk_->first_failing_) ARROW_RETURN_NOT_OK(status);
    if (!status.ok()) bytes = bytes.substr(0, bytes.size() / 2);
    std::string& content = node_->bytes;
    if (disk_->capacity_ != INT64_MAX) {
      const int64_t room = std::max<int64_t>(disk_->capacity_ - disk_->root_->UsedBytes(), 0);
      const int64_t fitting = std::max<int64_t>(std::ssize(content) + room - offset, 0);
      if (fitting < std::ssize(bytes)) {
        bytes = bytes.substr(0, fitting);
        status = arrow::Status::IOError("cannot write \"", path_, "\": No space left on device");
      }
    }
    if (bytes.empty()) return status;
    node_->Touch(std::min<size_t>(offset, content.size()), offset + bytes.size());
    content.resize(std::max(content.size(), offset + bytes.size()));
    bytes.copy(content.data() + offset, bytes.size());
    return status;
  }

  arrow::Status Truncate(int64_t size) override {
    const std::scoped_lock lock(disk_->mutex_);
    ARROW_RETURN_NOT_OK(disk_->Begin(path_));
    node_->Touch(node_->bytes.size(), size);
    node_->bytes.resize(size);
    return arrow::Status::OK();
  }

  arrow::Status Sync() override {
    std::unique_lock lock(disk_->mutex_);
    const std::function<void()> hook = disk_->on_sync_;
    lock.unlock();
    if (hook) hook();
    lock.lock();
    ++disk_->file_syncs_;
    const arrow::Status status = disk_->Begin(path_);
    if (status.ok()) {
      node_->synced_bytes.resize(node_->bytes.size());
      for (const size_t sector : node_->dirty) node_->SaveSector(sector, &node_->synced_bytes);
    }
    // A process that has died did not get as far as the sync.
    if (status.ok() || disk_->last_failing_ != INT64_MAX) node_->dirty.clear();
    return status;
  }

 private:
  const std::shared_ptr<SimulatedDisk> disk_;
  const NodePtr node_;
  const std::string path_;
};

class SimulatedDisk::Lock final : public DiskLock {
 public:
  Lock(std::shared_ptr<SimulatedDisk> disk, NodePtr node)
      : disk_(std::move(disk)), node_(std::move(node)) {}
  ~Lock() override {
    const std::scoped_lock lock(disk_->mutex_);
    if (!std::exchange(node_->locked, false)) --node_->shared_locks;
  }

 private:
  const std::shared_ptr<SimulatedDisk> disk_;
  const NodePtr node_;
};

SimulatedDisk::SimulatedDisk() : root_(std::make_shared<Node>(Node{.is_folder = true})) {}

void SimulatedDisk::FailOperation(int64_t n, bool for_good) {
  const std::scoped_lock lock(mutex_);
  first_failing_ = operations_ + n;
  last_failing_ = for_good ? INT64_MAX : first_failing_;
}

bool SimulatedDisk::has_failed() const {
  const std::scoped_lock lock(mutex_);
  return operations_ >= first_failing_;
}

void SimulatedDisk::LeaveRoom(int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  capacity_ = root_->UsedBytes() + bytes;
}

void SimulatedDisk::Heal() {
  const std::scoped_lock lock(mutex_);
  first_failing_ = capacity_ = INT64_MAX;
}

void SimulatedDisk::OnSync(std::function<void()> hook) {
  const std::scoped_lock lock(mutex_);
  on_sync_ = std::move(hook);
}

int64_t SimulatedDisk::file_syncs() const {
  const std::scoped_lock lock(mutex_);
  return file_syncs_;
}

std::shared_ptr<SimulatedDisk> SimulatedDisk::AfterKill() const {
  const std::scoped_lock lock(mutex_);
  auto after = std::make_shared<SimulatedDisk>();
  Node::Copies copies;
  after->root_ = root_->Copy(copies);
  return after;
}

std::shared_ptr<SimulatedDisk> SimulatedDisk::AfterPowerLoss(uint64_t seed) const {
  const std::scoped_lock lock(mutex_);
  auto after = std::make_shared<SimulatedDisk>();
  std::mt19937_64 random(seed);
  after->root_ = root_->Survivor([&] { return seed != 0 && random() % 4 != 0; });
  return after;
}

std::map<std::string, std::string> SimulatedDisk::Files() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::string> files;
  root_->Collect("", &files);
  return files;
}

arrow::Status SimulatedDisk::Begin(const std::string& path) {
  ++operations_;
  if (operations_ < first_failing_ || operations_ > last_failing_) return arrow::Status::OK();
  return arrow::Status::IOError("cannot use \"", path, "\": ", kFaultMessage);
}

arrow::Result<SimulatedDisk::NodePtr> SimulatedDisk::Find(const std::string& path) const {
  if (path == "/") return root_;
  ARROW_ASSIGN_OR_RAISE(NodePtr folder, FindFolder(FolderAbove(path)));
  const std::string name = NameOnDisk(path);
  if (name.empty()) return folder;
  if (folder->names.contains(name)) return folder->names.at(name);
  return NotFound(fmt::format("there is no \"{}\"", path));
}

arrow::Result<SimulatedDisk::NodePtr> SimulatedDisk::FindFolder(const std::string& path) const {
  if (!path.starts_with('/')) return NotFound(fmt::format("\"{}\" is not absolute", path));
  ARROW_ASSIGN_OR_RAISE(NodePtr node, Find(path));
  if (!node->is_folder) return NotFound(fmt::format("\"{}\" is no folder", path));
  return node;
}

arrow::Result<std::shared_ptr<DiskFile>> SimulatedDisk::Open(const std::string& path, Mode mode) {
  const std::scoped_lock lock(mutex_);
  ARROW_RETURN_NOT_OK(Begin(path));
  if (mode == Mode::kCreate) {
    ARROW_ASSIGN_OR_RAISE(const NodePtr folder, FindFolder(FolderAbove(path)));
    const auto [named, is_new] =
        folder->names.try_emplace(NameOnDisk(path), std::make_shared<Node>());
    named->second->bytes.clear();
  }
  ARROW_ASSIGN_OR_RAISE(NodePtr node, Find(path));
  return std::make_shared<File>(shared_from_this(), std::move(node), path);
}

arrow::Result<std::vector<Disk::Entry>> SimulatedDisk::List(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  ARROW_RETURN_NOT_OK(Begin(folder));
  ARROW_ASSIGN_OR_RAISE(const NodePtr node, FindFolder(folder));
  std::vector<Entry> entries;
  for (const auto& [name, child] : node->names) {
    entries.push_back({name, child->is_folder, std::ssize(child->bytes)});
  }
  return entries;
}

arrow::Status SimulatedDisk::Rename(const std::string& from, const std::string& to) {
  const std::scoped_lock lock(mutex_);
  ARROW_RETURN_NOT_OK(Begin(to));
  ARROW_ASSIGN_OR_RAISE(const NodePtr node, Find(from));
  ARROW_ASSIGN_OR_RAISE(const NodePtr source, FindFolder(FolderAbove(from)));
  ARROW_ASSIGN_OR_RAISE(const NodePtr target, FindFolder(FolderAbove(to)));
  source->names.erase(NameOnDisk(from));
  target->names[NameOnDisk(to)] = node;
  return arrow::Status::OK();
}

arrow::Status SimulatedDisk::Remove(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  ARROW_RETURN_NOT_OK(Begin(path));
  const arrow::Result<NodePtr> node = Find(path);
  if (!node.ok()) return arrow::Status::OK();
  if (!(*node)->names.empty()) return arrow::Status::IOError("\"", path, "\" is not empty");
  (*FindFolder(FolderAbove(path)))->names.erase(NameOnDisk(path));
  return arrow::Status::OK();
}

arrow::Status SimulatedDisk::MakeFolder(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  ARROW_RETURN_NOT_OK(Begin(path));
  if (Find(path).ok()) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const NodePtr folder, FindFolder(FolderAbove(path)));
  folder->names[NameOnDisk(path)] = std::make_shared<Node>(Node{.is_folder = true});
  return arrow::Status::OK();
}

arrow::Status SimulatedDisk::SyncFolder(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  ARROW_RETURN_NOT_OK(Begin(folder));
  ARROW_ASSIGN_OR_RAISE(const NodePtr node, FindFolder(folder));
  node->synced_names = node->names;
  return arrow::Status::OK();
}

arrow::Result<std::unique_ptr<DiskLock>> SimulatedDisk::TryLock(const std::string& path,
                                                                LockMode mode) {
  const std::scoped_lock lock(mutex_);
  ARROW_RETURN_NOT_OK(Begin(path));
  ARROW_ASSIGN_OR_RAISE(NodePtr node, Find(path));
  if (node->locked || (mode == LockMode::kExclusive && node->shared_locks > 0)) return nullptr;
  if (mode == LockMode::kExclusive) {
    node->locked = true;
  } else {
    ++node->shared_locks;
  }
  return std::make_unique<Lock>(shared_from_this(), std::move(node));
}

}  // namespace hayfork

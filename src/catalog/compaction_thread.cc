#include "catalog/compaction_thread.h"

#include <chrono>
#include <utility>

#include "core/base/error.h"
#include "stores/durable_table.h"

namespace hayfork {

CompactionThread::~CompactionThread() {
  constexpr std::chrono::seconds kPatience{5};
  std::unique_lock lock(mutex_);
  closing_ = true;
  changed_.notify_all();
  cancelled_ = !changed_.wait_for(lock, kPatience, [this] { return due_.empty() && !busy_; });
  lock.unlock();
  if (thread_.joinable()) thread_.join();
}

void CompactionThread::Notify(const TableName& name) {
  const std::scoped_lock lock(mutex_);
  due_.try_emplace(name.Key(), name);
  if (!thread_.joinable()) thread_ = std::thread([this] { Run(); });
  changed_.notify_all();
}

void CompactionThread::Wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return due_.empty() && !busy_; });
}

void CompactionThread::Run() {
  std::unique_lock lock(mutex_);
  for (std::string last;;) {
    changed_.wait(lock, [this] { return closing_ || !due_.empty(); });
    if (due_.empty() || cancelled_) return;
    // In rotation, so that one busy table does not starve the others.
    const auto after = due_.upper_bound(last);
    const auto next = due_.extract(after == due_.end() ? due_.begin() : after);
    last = next.key();
    busy_ = true;
    lock.unlock();

    const WriteContext context{.io = files_->NewContext([this] { return cancelled_.load(); }),
                               .threads = 1};
    const arrow::Result<bool> worked = RunOneJob(next.mapped(), context);
    if (!worked.ok() && !cancelled_) {
      context.io->Warn(fmt::format("table \"{}\" could not be compacted: {}",
                                   next.mapped().ToString(), worked.status().message()));
    }

    lock.lock();
    if (worked.ValueOr(false)) due_.try_emplace(last, next.mapped());
    busy_ = false;
    changed_.notify_all();
  }
}

arrow::Result<bool> CompactionThread::RunOneJob(const TableName& name,
                                                const WriteContext& context) try {
  std::unique_ptr<Compaction> job;
  const TableHome* home = nullptr;  // The job keeps it alive.
  {
    const auto catalog = catalog_.Pin();
    const CatalogEntry* entry = catalog->Find(name);
    if (entry == nullptr || entry->durable() == nullptr) return false;
    home = entry->durable()->home().get();
    job = entry->durable()->PlanCompaction();
  }
  if (!job) return false;
  ARROW_RETURN_NOT_OK(job->Prepare(context));

  const auto commit = [&](const auto& catalog) -> arrow::Result<Catalog::EntryPtr> {
    const CatalogEntry* entry = catalog->Find(name);
    if (entry == nullptr || entry->durable() == nullptr || entry->durable()->home().get() != home) {
      return Cancelled();  // The table was dropped.
    }
    ARROW_ASSIGN_OR_RAISE(WritableTablePtr table, job->Commit(*entry->durable(), context));
    return entry->WithVersion(std::move(table));
  };
  const arrow::Status status = catalog_.Write(name, [] { return false; }, commit);
  if (!status.IsCancelled()) ARROW_RETURN_NOT_OK(status);
  return true;
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

}  // namespace hayfork

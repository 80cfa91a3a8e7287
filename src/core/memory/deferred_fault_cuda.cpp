// Where a GPU's kernels leave their faults: one record for each stream, shared by its instances.
#include <map>
#include <new>
#include <span>

#include "core/memory/deferred_fault.hpp"
#include "core/runtime/calls_cuda.hpp"

namespace kernels::impl {
namespace {

/// Records are never freed, since a kernel may outlive its instance.
struct fault_records {
  std::mutex mutex;
  std::map<std::pair<int, cudaStream_t>, fault_record*> by_stream;
  std::span<fault_record> unused;

  static fault_records& all() {
    static auto& records = *new fault_records;  // must outlast static arrays
    return records;
  }

  fault_record* take() {
    constexpr std::size_t count = 1024;
    if (unused.empty()) {
      const capture_scope even_our_own(cudaStreamCaptureModeRelaxed);
      void* block = nullptr;
      check_cuda(cudaHostAlloc(&block, count * sizeof(fault_record),
                               cudaHostAllocMapped | cudaHostAllocPortable),
                 "fault records");
      unused = {static_cast<fault_record*>(block), count};
    }
    auto* const record = new (unused.data()) fault_record;
    unused = unused.subspan(1);
    return record;
  }
};

/// Null if no kernel on the stream could have reported yet.
fault_record* existing_record(cuda_state& state) {
  if (fault_record* const known = state.faults.load()) return known;
  fault_records& records = fault_records::all();
  const std::scoped_lock lock(records.mutex);
  const auto found = records.by_stream.find({state.device, state.stream});
  if (found == records.by_stream.end()) return nullptr;
  return state.faults = found->second;
}

}  // namespace

fault_record& fault_record_of(const cuda_exec& exec) {
  cuda_state& state = state_of(exec);
  if (fault_record* const known = existing_record(state)) return *known;
  const device_scope scope(state);
  fault_records& records = fault_records::all();
  const std::scoped_lock lock(records.mutex);
  const std::pair key(state.device, state.stream);
  if (!records.by_stream.contains(key)) records.by_stream[key] = records.take();
  return *(state.faults = records.by_stream[key]);
}

void throw_deferred_fault(cuda_state& state) {
  fault_record* const record = existing_record(state);
  if (record == nullptr || !record->has_fault()) return;
  const std::scoped_lock lock(fault_records::all().mutex);  // threads may share the instance
  record->throw_if_any();
}

void forget_deferred_fault(cuda_state& state) {
  if (fault_record* const record = existing_record(state)) *record = {};
}

}  // namespace kernels::impl

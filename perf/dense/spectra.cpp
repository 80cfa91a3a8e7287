// Batched eigenvalues and singular values, with their vectors, against cuSOLVER.
#include <cusolverDn.h>

#include <stdexcept>

#include "benchmarks.hpp"
#include "dense/device_data.hpp"
#include "dense/sizes.hpp"

namespace kernels::bench {
namespace {

void succeed(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw std::runtime_error("cuSOLVER failed with status " + std::to_string(status));
}

template <class Object>
std::shared_ptr<Object> owned_handle(cusolverStatus_t (*create)(Object**),
                                     cusolverStatus_t (*destroy)(Object*)) {
  Object* made = nullptr;
  succeed(create(&made));
  return {made, destroy};
}

class spectra_case {
 public:
  explicit spectra_case(std::string order)
      : name_(std::move(order)),
        n_(size_of_case(name_, 32)),
        count_(std::min(1 << 18, (1 << 24) / (n_ * n_))),
        a_(random_vector(exec_, std::int64_t{n_} * n_ * count_, 1)) {
    succeed(cusolverDnSetStream(solver_.get(), exec_.stream()));
  }

  result eigenvalues() {
    const double ms = device_ms(exec_, dense_repeats, [&] {
      batched::symmetric_eigen(exec_, triangle::lower, members(a_), columns(ours_), members(u_),
                               status_);
    });
    constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
    const auto jacobi = owned_handle(cusolverDnCreateSyevjInfo, cusolverDnDestroySyevjInfo);
    int length = 0;
    succeed(cusolverDnDsyevjBatched_bufferSize(solver_.get(), with_vectors, lower, n_, copy_.data(),
                                               n_, theirs_.data(), &length, jacobi.get(), count_));
    device_vector work(exec_, "work", length);
    const result first = beside("batched-syev", ms, "cuSOLVER syevjBatched", [&] {
      succeed(cusolverDnDsyevjBatched(solver_.get(), with_vectors, lower, n_, copy_.data(), n_,
                                      theirs_.data(), work.data(), length, info_.data(),
                                      jacobi.get(), count_));
    });

    const auto usual = owned_handle(cusolverDnCreateParams, cusolverDnDestroyParams);
    // XsyevBatched asks for half a megabyte for each member, so it gets as many as 20 GB can serve.
    const int part = std::min(count_, 1 << 15);
    std::size_t device_bytes = 0, host_bytes = 0;
    succeed(cusolverDnXsyevBatched_bufferSize(
        solver_.get(), usual.get(), with_vectors, lower, n_, CUDA_R_64F, copy_.data(), n_,
        CUDA_R_64F, theirs_.data(), CUDA_R_64F, &device_bytes, &host_bytes, part));
    vector<std::byte, cuda_space> on_device(exec_, "work", static_cast<std::int64_t>(device_bytes));
    std::vector<std::byte> on_host(host_bytes);
    const result second = beside("batched-syev", ms, "cuSOLVER XsyevBatched", [&] {
      for (std::int64_t k = 0; k < count_; k += part) {
        succeed(cusolverDnXsyevBatched(
            solver_.get(), usual.get(), with_vectors, lower, n_, CUDA_R_64F,
            copy_.data() + k * n_ * n_, n_, CUDA_R_64F, theirs_.data() + k * n_, CUDA_R_64F,
            on_device.data(), device_bytes, on_host.data(), host_bytes, info_.data() + k, part));
      }
    });
    return first.baseline_ms < second.baseline_ms ? first : second;
  }

  result singular_values() {
    const double ms = device_ms(exec_, dense_repeats, [&] {
      batched::svd(exec_, members(a_), columns(ours_), members(u_), members(v_), status_);
    });
    const auto jacobi = owned_handle(cusolverDnCreateGesvdjInfo, cusolverDnDestroyGesvdjInfo);
    int length = 0;
    succeed(cusolverDnDgesvdjBatched_bufferSize(solver_.get(), with_vectors, n_, n_, copy_.data(),
                                                n_, theirs_.data(), u_.data(), n_, v_.data(), n_,
                                                &length, jacobi.get(), count_));
    device_vector work(exec_, "work", length);
    return beside("batched-svd", ms, "cuSOLVER gesvdjBatched", [&] {
      succeed(cusolverDnDgesvdjBatched(solver_.get(), with_vectors, n_, n_, copy_.data(), n_,
                                       theirs_.data(), u_.data(), n_, v_.data(), n_, work.data(),
                                       length, info_.data(), jacobi.get(), count_));
    });
  }

 private:
  static constexpr auto with_vectors = CUSOLVER_EIG_MODE_VECTOR;

  batch_view<double, cuda_space> members(device_vector& x) const {
    return as_members<batch_view<double, cuda_space>>(x.data(), n_, count_);
  }
  matrix_view<double, cuda_space> columns(device_vector& x) const { return {x.data(), n_, count_}; }

  /// Times the rival, which overwrites `copy_`, and holds its values against ours.
  result beside(const char* kernel, double ms, const char* rival,
                const std::function<void()>& call) {
    batched::check(exec_, status_);
    const double baseline = device_ms(exec_, 3, [&] { copy(exec_, a_, copy_); }, call);
    check_agreement(exec_, kernel, theirs_, ours_);
    return {kernel, name_, ms, rival, baseline, {{"members", count_}}};
  }

  std::string name_;
  int n_, count_;
  cuda_exec exec_;
  std::shared_ptr<cusolverDnContext> solver_ = owned_handle(cusolverDnCreate, cusolverDnDestroy);
  device_vector a_, copy_{exec_, "copy", a_.size()}, u_{exec_, "u", a_.size()},
      v_{exec_, "v", a_.size()};
  device_vector ours_{exec_, "ours", a_.size() / n_}, theirs_{exec_, "theirs", ours_.size()};
  vector<member_status, cuda_space> status_{exec_, "status", count_};
  vector<int, cuda_space> info_{exec_, "info", count_};
};

}  // namespace

std::vector<result> measure_spectra(const std::string& order) {
  spectra_case batch(order);
  return {batch.eigenvalues(), batch.singular_values()};
}

}  // namespace kernels::bench

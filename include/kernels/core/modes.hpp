// The choices that matrix kernels take, and what a small factorisation reports.
#pragma once

#include <cstdint>

#include <kernels/core/macros.hpp>

namespace kernels {

/// Whether a kernel takes A, Aᵀ, Aᴴ or conj(A).
enum class mode : int { plain, transposed, adjoint, conjugated };

/// The half of a matrix that is used, its diagonal included.
enum class triangle : int { lower, upper };

/// A unit diagonal is taken as ones, whatever is stored there.
enum class diagonal_kind : int { stored, unit };

/// Where the triangular matrix stands in a product.
enum class side : int { left, right };

/// How many diagonals a band has below the main one, and above it.
struct bandwidths {
  std::int64_t lower, upper;
};

/// How one small matrix fared.
class KERNELS_API member_status {
 public:
  member_status() = default;
  KERNELS_HOST_DEVICE static member_status failed_at(std::int64_t row) {
    member_status status;
    status.row_from_one_ = static_cast<std::int32_t>(row + 1);
    return status;
  }
  /// For eigenvalues or singular values that could not be found.
  KERNELS_HOST_DEVICE static member_status without_spectrum() { return failed_at(-2); }

  KERNELS_HOST_DEVICE bool ok() const { return row_from_one_ == 0; }
  /// The first row whose pivot cannot be used, counted from 0; −1 if there is none.
  KERNELS_HOST_DEVICE std::int32_t row() const {
    return row_from_one_ > 0 ? row_from_one_ - 1 : -1;
  }

 private:
  std::int32_t row_from_one_ = 0;
};

}  // namespace kernels

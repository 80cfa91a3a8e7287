// What kernels::team computes with in place of std::complex, which has no arithmetic in device
// code. cuda::std::complex would need more alignment than a caller's std::complex has.
#pragma once

#include <kernels/core/macros.hpp>

namespace kernels::detail {

template <class Real>
class device_complex {
  using number = device_complex;

 public:
  KERNELS_HOST_DEVICE device_complex(Real re = 0, Real im = 0) : re_(re), im_(im) {}
  KERNELS_HOST_DEVICE Real real() const { return re_; }
  KERNELS_HOST_DEVICE Real imag() const { return im_; }

  KERNELS_HOST_DEVICE friend number operator+(number a, number b) {
    return {a.re_ + b.re_, a.im_ + b.im_};
  }
  KERNELS_HOST_DEVICE friend number operator-(number a, number b) {
    return {a.re_ - b.re_, a.im_ - b.im_};
  }
  KERNELS_HOST_DEVICE friend number operator*(number a, number b) {
    return {a.re_ * b.re_ - a.im_ * b.im_, a.re_ * b.im_ + a.im_ * b.re_};
  }
  KERNELS_HOST_DEVICE friend number operator*(number a, Real b) { return {a.re_ * b, a.im_ * b}; }
  KERNELS_HOST_DEVICE friend number operator/(number a, Real b) { return {a.re_ / b, a.im_ / b}; }
  KERNELS_HOST_DEVICE friend bool operator==(number a, number b) {
    return a.re_ == b.re_ && a.im_ == b.im_;
  }
  KERNELS_HOST_DEVICE friend bool operator!=(number a, number b) { return !(a == b); }

  KERNELS_HOST_DEVICE void operator+=(number other) { *this = *this + other; }
  KERNELS_HOST_DEVICE void operator-=(number other) { *this = *this - other; }
  template <class Factor>
  KERNELS_HOST_DEVICE void operator*=(Factor other) {
    *this = *this * other;
  }
  KERNELS_HOST_DEVICE void operator/=(Real other) { *this = *this / other; }

 private:
  Real re_, im_;
};

}  // namespace kernels::detail

#pragma once

#include "support/reference.hpp"

namespace test {

/// A fixed number of Jacobi CG iterations, for tests that compare bits between two ways to run it.
class small_solve {
 public:
  using T = any_scalar;

  explicit small_solve(const std::string& name = "grid7-20")
      : a_(generated<T>(name).in_space()), b_(upload(random_values<T>(a_.rows(), 5))) {}

  /// Makes all that it needs on `on`, and waits for that instance alone.
  list<T> run(const space::exec& on) const {
    vector<T> x(on, "x", a_.rows());
    const kernels::spmv_plan plan(on, a_);
    const kernels::solver_options options{.max_iterations = 12, .use_cuda_graph = uses_graph()};
    std::ignore = kernels::cg(on, plan, kernels::jacobi(on, a_), options).solve(on, b_, x);
    vector<T> y(on, kernels::without_initializing, "y", a_.rows());
    kernels::spmv(on, 1, a_, x, 0, y);
    list<T> result = download(on, y);
    result.push_back(kernels::dot(on, x, y));
    return result;
  }

 private:
  narrowest<T>::in<space> a_;
  vector<T> b_;
};

}  // namespace test

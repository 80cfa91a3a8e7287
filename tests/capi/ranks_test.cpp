// What only the C interface can get wrong across ranks. The PETSc plug-in's tests have the rest.
#include "capi/calls.hpp"
#include "solve/thread_ranks.hpp"

namespace test {
namespace {

kernels_communicator c_communicator(thread_communicator& ranks) {
  return {&ranks,
          ranks.rank,
          ranks.size,
          [](void* context, const void* own, std::size_t bytes, void* all) {
            static_cast<thread_communicator*>(context)->gather_all(own, bytes, all);
            return 0;
          },
          [](auto...) { return 1; },
          [](auto...) { return 1; },
          [](auto...) {}};
}

TEST_CASE("an argument that is wrong on one rank fails on all", "[capi][ranks][threaded]") {
  const auto a = hermitian<any_scalar>("grid5-4").in_space();
  const auto empty =
      plain_matrix<any_scalar>{0, list<plain_matrix<any_scalar>::row>(16)}.in_space();
  const c_exec instance;
  const c_matrix diagonal(instance, a), off_diagonal(instance, empty);
  owned<kernels_settings, kernels_settings_destroy> settings;
  succeed(kernels_settings_create(&settings.handle));

  post_office post;
  list<std::string> errors(2);
  const auto set_up = [&](int rank) {
    thread_communicator ranks(post, rank, 2);
    const kernels_communicator functions = c_communicator(ranks);
    kernels_preconditioner m = nullptr;
    if (kernels_preconditioner_across_ranks(instance, &functions, diagonal,
                                            rank == 0 ? off_diagonal.handle : nullptr,
                                            kernels_host_vector(c_type<any_index>, nullptr, 0),
                                            settings, &m) == KERNELS_ARGUMENT_ERROR)
      errors[static_cast<std::size_t>(rank)] = kernels_error_message();
  };
  std::thread other(set_up, 1);
  set_up(0);
  other.join();
  for (const std::string& error : errors) check_contains(error, "on rank 1, off_diagonal is null");
}

}  // namespace
}  // namespace test

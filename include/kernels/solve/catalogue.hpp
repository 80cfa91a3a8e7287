// The solvers, preconditioners and options that can be named in `solver_settings`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <kernels/core/macros.hpp>
#include <kernels/solve/solver.hpp>

namespace kernels {

struct KERNELS_API method_traits {
  /// A solver that needs a Hermitian matrix, and a preconditioner that is Hermitian and definite.
  bool needs_symmetry = false;
  /// A solver whose preconditioner may vary.
  bool is_flexible = false;
  /// A preconditioner that is not Hermitian even if the matrix is.
  bool is_one_sided = false;
  /// A preconditioner that is not the same linear map at each call.
  bool varies = false;
  bool takes_near_null_space = false;
  /// A preconditioner that cannot do without a discrete gradient and coordinates.
  bool needs_gradient = false;
  /// A complete factorisation. As a solver, it needs a matrix and takes no preconditioner.
  bool is_direct = false;
  /// A solver for any shape of matrix, which minimises the residual and takes no preconditioner.
  bool is_least_squares = false;
  /// A preconditioner for a matrix of blocks, which must be given or show in the diagonal.
  bool needs_fields = false;
};

/// A solver or a preconditioner.
struct KERNELS_API method_info {
  std::string name, help;
  method_traits traits = {};
};

/// A `group` has no value of its own. Any key may follow its key and a dot, as in "inner.solver".
enum class option_kind : int { real, integer, flag, word, group };

struct KERNELS_API option_info {
  std::string key, help;
  option_kind kind = option_kind::real;
  /// As `solver_settings::get` spells it.
  std::string default_value = {};
  /// The values that it takes, for people: "a whole number from 1 to 16", "v or w".
  std::string range = {};
  /// Those of a `word`.
  detail::plain_vector<std::string> words = {};
  /// The methods that take it. Both are empty for an option that holds whatever the methods.
  detail::plain_vector<std::string> solvers = {}, preconditioners = {};

  /// The solver "auto" takes any solver's options.
  bool is_taken_by(std::string_view solver, std::string_view preconditioner) const;
};

KERNELS_RETURNS_VECTOR KERNELS_API std::vector<method_info> solver_catalogue();
KERNELS_RETURNS_VECTOR KERNELS_API std::vector<method_info> preconditioner_catalogue();
/// Each key once. "solver" and "preconditioner" come first.
KERNELS_RETURNS_VECTOR KERNELS_API std::vector<option_info> option_catalogue();

/// "auto", and then the catalogue's.
KERNELS_RETURNS_VECTOR KERNELS_API std::vector<std::string> solver_names();
/// "auto" and "none", and then the catalogue's.
KERNELS_RETURNS_VECTOR KERNELS_API std::vector<std::string> preconditioner_names();

}  // namespace kernels

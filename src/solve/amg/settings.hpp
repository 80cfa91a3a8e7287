// Multigrid's constants and limits, and what it says to people.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <kernels/solve/amg.hpp>

namespace kernels::impl::amg {

inline double lab(const char* name, double usual) {
  const char* text = std::getenv(name);
  return text ? std::atof(text) : usual;
}

inline constexpr const char* amg_name = "amg";
inline constexpr const char* ams_name = "ams";
inline constexpr int most_node_unknowns = 64;
inline constexpr int most_dense_rows = 1024;
inline constexpr int most_smoothing_steps = 16;

namespace amg_tuning {
// Rows and samples.
inline constexpr std::int64_t entries_per_lane = 4;
/// A few lanes of a GPU would take too long over a longer row.
inline constexpr std::int64_t longest_shared_row = 2048;
inline constexpr std::int64_t longest_searched_row = 512;
inline constexpr std::int64_t sampled_rows = 4096;
/// Room for the coarse pattern is first made for rows of this length.
inline constexpr std::int64_t likely_row = 128;

// The first level.
inline constexpr std::int64_t near_columns = 32;
inline constexpr double local_share = 0.75;
inline constexpr double negligible_asymmetry = 1e-4;
inline constexpr double symmetrized_share = 1.0 / 8;
/// The ratio of two weaker entries may be that of their rounding errors.
inline constexpr double least_edge = 1e-12;
inline constexpr int most_hooking_rounds = 64;
inline constexpr double harmless_drift_bits = 16;
inline constexpr double annulled_defect = 0.05, misfit_factor = 3;
inline constexpr int relaxation_steps = 32;

// Strength of connection.
/// A row whose other entries sum to no more than this share of its diagonal is left out.
inline constexpr double dominated_share = 0.1;
/// A connection that pushes a smooth vector's entries apart counts with this share of its strength.
inline constexpr float repelling_share = 1.0F / 16;
/// A hub's row is longer than both of these.
inline constexpr std::int64_t hub_entries = 64, hub_over_mean = 16;
inline constexpr double classical_threshold = 0.25;
/// An update sets a level up anew if strengths change by this factor at more than one node in so
/// many.
inline constexpr int reversal_factor = 4;
inline constexpr std::int64_t nodes_per_reversal = 1024, coarse_nodes_per_reversal = 16;

// Coarsening.
inline constexpr double convective_asymmetry = 0.1;
inline constexpr int joining_rounds = 2;
inline constexpr int weighed_aggregates = 16, most_interpolated_aggregates = 8;
inline constexpr int weighed_points = 24;
/// The prolongator's omega, times the row's likely radius.
inline constexpr double prolongator_weight = 1.55;
/// A vector is kept in an aggregate if this share of its squared norm is new.
inline constexpr double least_independence = 1e-13;
inline constexpr double least_lumped_diagonal = 0.05;
/// Plain aggregation takes over where the coarse level would have more connections between nodes
/// than so many times the fine one's.
inline constexpr double most_aggregation_fill = 1.5, most_classical_fill = 3;
/// Coarsening stops where the next level would keep more than this share of the rows.
inline constexpr double most_kept_rows = 0.8;

// The cycle.
/// Chebyshev's steps damp the spectrum from its radius down to the radius over this.
inline constexpr double smoothed_ratio = 6;
inline constexpr double l1_jacobi_weight = 4.0 / 3;
inline constexpr int folded_rows_on_gpu = 768;

// Precision.
inline constexpr double noise_over_epsilon = 16;
inline constexpr double file_rounding = 1e-6;
/// Float's errors grow with the root of the amplification.
inline constexpr double float_amplification = 1e10;
inline constexpr int float_scale_bits = 32;
inline constexpr std::int64_t least_16_bit_entries = 1 << 18;
inline constexpr float largest_correction = 1.0F / 64;
}  // namespace amg_tuning

enum class value_format { bfloat16, single, full };

struct level_summary {
  amg_level size;
  std::string remarks;
};

struct cycle_summary {
  int near_null_vectors;
  bool is_by_component, is_smooth_vector_found, has_float_vectors;
};

void check_options(const char* name, const amg_options& options);
void check_coarsening(const amg_options& options, std::int64_t near_null_vectors);
void check_update(amg_update what);

std::size_t bytes_of_levels(const std::vector<amg_level>& levels);
double operator_complexity_of(const std::vector<amg_level>& levels);

const char* name_of(amg_smoother smoother);
const char* name_of(value_format format);
std::string describe_levels(const char* name, const amg_options& options, const cycle_summary& cycle,
                            const std::vector<level_summary>& levels);

}  // namespace kernels::impl::amg

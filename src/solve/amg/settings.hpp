// Multigrid's constants and limits, and what it says to people.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernels/solve/amg.hpp>
#include <kernels/solve/settings.hpp>

namespace kernels::impl::amg {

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
/// A matrix is renumbered if it has so many rows, and its entries so many of x's cache lines each.
inline constexpr std::int64_t least_renumbered_rows_on_gpu = 1 << 15,
                              least_renumbered_rows_on_host = 1 << 18;
inline constexpr double scattered_lines = 0.2;
inline constexpr std::int64_t patch_nodes = 256;
inline constexpr double negligible_asymmetry = 1e-4;
/// Row factors are taken if they leave no more than this share of the asymmetry.
inline constexpr double symmetrized_share = 1.0 / 8;
/// The ratio of two weaker entries may be that of their rounding errors.
inline constexpr double least_edge = 1e-12;
inline constexpr int most_hooking_rounds = 64;
inline constexpr double harmless_drift_bits = 16;
/// A nearly annuls a vector of this defect. One with so many times the defect fits clearly worse.
inline constexpr double annulled_defect = 0.05, misfit_factor = 3;
/// Beyond this deficit, constants are not the near-null vector, and relaxation must find that.
inline constexpr double most_deficit = 0.003;
inline constexpr int first_relaxation_steps = 32, coarse_relaxation_steps = 8;
inline constexpr double relaxation_weight = 0.7, relaxation_momentum = 0.8;
inline constexpr int steps_without_momentum = 3;  // at the end, to damp what it has stirred up

// Strength of connection.
/// A row whose other entries sum to no more than this share of its diagonal is left out.
inline constexpr double dominated_share = 0.1;
/// A connection that pushes a smooth vector's entries apart counts with this share of its strength.
inline constexpr float repelling_share = 1.0F / 16;
/// A hub's row is longer than both of these.
inline constexpr std::int64_t hub_entries = 64, hub_over_mean = 16;
inline constexpr double classical_threshold = 0.25;
/// Aggregation's threshold is the strength above which this share of all strength lies, times a
/// factor. The first level costs most, so it gets larger aggregates.
inline constexpr double strong_share = 0.85, first_threshold_factor = 0.7,
                        coarse_threshold_factor = 1.2;
/// Positive entries undo negative ones, as in stretched elements. The strong need only this share
/// of what is left.
inline constexpr double strong_net_share = 0.9;
inline constexpr double least_first_threshold = 0.2, least_coarse_threshold = 0.33,
                        greatest_threshold = 0.45;
/// An update sets a level up anew if a strength has gone from one of these to the other at more
/// than one node in so many.
inline constexpr double clearly_strong = 0.5, clearly_weak = 0.125;
inline constexpr std::int64_t nodes_per_reversal = 1024, coarse_nodes_per_reversal = 16;

// Coarsening.
/// Beyond the first, a scalar problem gets AIR. Beyond the second, any other is not smoothed as if
/// its spectrum were real.
inline constexpr double convective_asymmetry = 0.1, strong_asymmetry = 0.25;
inline constexpr int joining_rounds = 2;
inline constexpr int weighed_aggregates = 16, most_interpolated_aggregates = 5,
                     most_interpolated_blocks = 4;
/// A node interpolates from an aggregate that has this share of its connections' strength. Only
/// connections count that reach the second share of the threshold.
inline constexpr double least_hold = 0.02, least_interpolated_strength = 0.5;
inline constexpr double cancelling_net_share = 0.85;
/// The candidates for a row of classical P or of AIR, and how many of them it keeps.
inline constexpr int weighed_points = 24, most_interpolated_points = 4, most_restricted_points = 8;
inline constexpr int most_air_points = 2;  // in a row of its P
inline constexpr double least_interpolation_weight = 0.1, least_restriction_weight = 0.05;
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
/// The spectrum's likely end lies so many standard deviations above its mean.
inline constexpr float spectrum_deviations = 2.3F;
/// By so little a row, the near-null vector's units may give larger circles and still be taken.
inline constexpr double smooth_units_allowance = 0.05;
/// Of Gershgorin's bound. It exceeds ratio / (ratio + 1) by more than 16-bit values can take back.
inline constexpr double least_divisor_share = 0.9;
/// Chebyshev's steps damp the spectrum from its end down to that over this ratio.
inline constexpr double smoothed_ratio = 6;
inline constexpr double l1_jacobi_weight = 4.0 / 3;
/// With this, l1-Jacobi is undamped Jacobi in a row that sums to zero.
inline constexpr double undamped_l1_weight = 2;
inline constexpr int folded_rows_on_gpu = 768;

// Several ranks.
/// A coarse level moves to fewer ranks, rather than leave each fewer rows than this.
/// A GPU smooths so many in the time of a level's exchanges.
inline constexpr int gathered_rows_on_host = 2000, gathered_rows_on_gpu = 1 << 17;
/// A level whose rows mostly lead to other ranks cannot be aggregated, and moves to this share.
inline constexpr double scattered_ghost_share = 0.5;
inline constexpr int scattered_gathering = 4;
/// A rank's part of a coarse matrix has rows of other ranks too, and so may be this much fuller.
inline constexpr double part_fill = 2, least_part_entries = 1 << 16;
inline constexpr std::int64_t most_pinned_bytes = 1 << 22;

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

/// What one visit of a level sends, over all ranks and from the one that sends most.
struct level_traffic {
  std::int64_t ranks = 0, messages = 0, scalars = 0, most_messages = 0, most_scalars = 0;
  level_traffic operator+(const level_traffic& other) const;
};

struct level_summary {
  amg_level size;
  std::string remarks;
  int exchanges = 0;  ///< of halos, in one visit; 0 on one rank
  level_traffic traffic{};
};

struct cycle_summary {
  int near_null_vectors;
  bool is_by_component, is_by_patches, is_smooth_vector_found, has_float_vectors,
      has_rounded_matrices;
  int scalar_bytes;
};

class rank_group;

amg_options options_of(const solver_settings& settings);
/// The number of near-null vectors, which a rank without rows need not know. Refuses ranks that
/// differ in it, or in their options. Collective.
std::int64_t agreed_width(rank_group& ranks, const amg_options& options, std::int64_t rows,
                          std::int64_t width);
void check_options(const char* name, const amg_options& options);
void check_coarsening(const amg_options& options, std::int64_t near_null_vectors);
void check_update(amg_update what);

std::size_t bytes_of_levels(const std::vector<amg_level>& levels);
double operator_complexity_of(const std::vector<amg_level>& levels);

const char* name_of(amg_smoother smoother);
const char* name_of(value_format format);
std::string describe_levels(const char* name, const amg_options& options,
                            const cycle_summary& cycle,
                            const std::vector<level_summary>& summaries);

}  // namespace kernels::impl::amg

// Multigrid's constants and limits, and what it says to people.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernels/solve/amg.hpp>

namespace kernels::impl::amg {

inline constexpr const char* amg_name = "amg";
inline constexpr int most_node_unknowns = 64;
inline constexpr int most_dense_rows = 1024;
inline constexpr int most_smoothing_steps = 16;

namespace amg_tuning {
/// A row whose other entries sum to no more than this share of its diagonal is left out.
inline constexpr double dominated_share = 0.1;
/// A connection that pushes a smooth vector's entries apart counts with this share of its strength.
inline constexpr double repelling_share = 1.0 / 16;
inline constexpr int joining_rounds = 2;
inline constexpr std::int64_t most_weighed_connections = 256;
/// A prolongator's row is not smoothed if the matrix's row is longer than both of these.
inline constexpr std::int64_t hub_entries = 64, hub_over_mean = 16;
/// A level's prolongator is not smoothed at all if A·P or the coarse matrix would have more
/// connections between nodes than so many times A's.
inline constexpr double most_ap_fill = 4, most_coarse_fill = 1;
/// Coarsening stops where the next level would keep more than this share of the rows.
inline constexpr double most_kept_rows = 0.8;
/// Lanczos's estimate lies inside the spectrum, so it gets a margin.
inline constexpr int lanczos_steps = 10;
inline constexpr double radius_margin = 1.1;
/// Chebyshev's steps damp the spectrum from its radius down to the radius over this.
inline constexpr double smoothed_ratio = 6;
inline constexpr double l1_jacobi_weight = 4.0 / 3;
/// The prolongator's omega, times the radius. Theory has 4/3, for a radius without a margin.
inline constexpr double prolongator_weight = 1.5;
inline constexpr int folded_rows_on_gpu = 512;
/// A packed plan has a thread for each row, and so few would leave most of a GPU idle.
inline constexpr std::int64_t most_unpacked_rows = 8192;
}  // namespace amg_tuning

void check_options(const amg_options& options);
void check_update(amg_update what);

std::size_t bytes_of_levels(const std::vector<amg_level>& levels);
double operator_complexity_of(const std::vector<amg_level>& levels);

std::string describe_levels(const amg_options& options, int vectors,
                            const std::vector<amg_level>& levels,
                            const std::vector<std::string>& remarks);

}  // namespace kernels::impl::amg

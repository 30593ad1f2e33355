// `cross`, with a thread for each pair of vectors, and `pdist`, with a team for each pair of rows.
#include <array>
#include <cmath>
#include <cstdint>
#include <opdock/families/vector_pairs.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/binary.hpp>

#include "gemm/product.hpp"
#include "reduce/collectives.hpp"

namespace opdock::gpu {
namespace {

struct CrossedPairs {
  const void* left;
  const void* right;
  void* result;
  std::int64_t steps[3];
  std::int64_t count;
  Offsets<3> pairs;
};

template <class T>
struct Cross : CrossedPairs {
  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= count) return;
    const auto offsets = pairs.at(thread.global);
    Sum<T> a[3];
    Sum<T> b[3];
    OPDOCK_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      a[axis] = convert<Sum<T>>(static_cast<const T*>(left)[offsets[0] + axis * steps[0]]);
      b[axis] = convert<Sum<T>>(static_cast<const T*>(right)[offsets[1] + axis * steps[1]]);
    }
    OPDOCK_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      static_cast<T*>(result)[offsets[2] + axis * steps[2]] =
          convert<T>(a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3]);
    }
  }
};

void cross_products(Queue& queue, const args::cross& args, const Tensor& result) {
  const VectorPairs pairs(args.input, args.other, *args.dim);
  Dims strides(result.strides());
  strides.erase(*args.dim);
  const Layout<3> layout(pairs.shape, {pairs.left_strides, pairs.right_strides, strides});
  const CrossedPairs kernel{args.input.raw_data(), args.other.raw_data(),
                            result.raw_data(),     {pairs.left_step, pairs.right_step, result.strides()[*args.dim]},
                            layout.numel(),        Offsets<3>(layout)};
  visit_multiplied(result.dtype(), [&]<class T>() { queue.launch_threads(kernel.count, Cross<T>{kernel}); });
}

/// The decomposition would compute half types in a float32 matrix.
void outer_product(Queue& /*queue*/, const args::outer& args, const Tensor& result) {
  mul_out(result, as_column(args.input), args.vec2);
}

enum class Norm : std::uint8_t { hamming, manhattan, euclidean, chebyshev, minkowski };

struct RowPairs {
  const void* input;
  void* result;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t count;
  double p;
  Team team;
  bool packed;
};

/// A few terms are added in T, and those sums in double.
template <class T, Norm Kind>
struct Distances : RowPairs {
  using Shared = TeamMemory<double>;

  template <class U>
  OPDOCK_GPU static U merge(U a, U b) {
    const U larger = a > b || a != a ? a : b;
    return Kind == Norm::chebyshev ? larger : a + b;
  }

  OPDOCK_GPU T term(T difference) const {
    const T size = std::abs(difference);
    if constexpr (Kind == Norm::hamming) {
      return size > 0 ? 1 : size;
    } else if constexpr (Kind == Norm::minkowski) {
      return std::pow(size, static_cast<T>(p));
    } else {
      return Kind == Norm::euclidean ? size * size : size;
    }
  }

  OPDOCK_GPU double share_of(const T* first, const T* second, int member) const {
    constexpr int kPack = kPackSize<T>;
    double total = 0;
    if (Kind != Norm::minkowski && packed) {
      for (std::int64_t column = std::int64_t{member} * kPack; column < columns; column += team.size() * kPack) {
        const Pack<T> a = load_pack<kPack>(first + column);
        const Pack<T> b = load_pack<kPack>(second + column);
        T run = 0;
        OPDOCK_UNROLL
        for (int each = 0; each < kPack; ++each) run = merge(run, term(a[each] - b[each]));
        total = merge<double>(total, run);
      }
      return total;
    }
    OPDOCK_NO_UNROLL
    for (std::int64_t column = member; column < columns; column += team.size()) {
      total = merge<double>(total, term(first[column] - second[column]));
    }
    return total;
  }

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const std::int64_t pair = thread.block * (kThreadsOf<Distances> >> team.size_bits()) + team.number(thread);
    double total = 0;
    if (pair < count) {
      // Counted from the end, the rows have 1, 2, 3 and more pairs.
      const std::int64_t back = count - 1 - pair;
      auto later = static_cast<std::int64_t>((std::sqrt(8 * static_cast<double>(back) + 1) - 1) / 2);
      later -= later * (later + 1) / 2 > back ? 1 : 0;
      const T* const last = static_cast<const T*>(input) + (rows - 1) * columns;
      total = share_of(last - (later + 1) * columns, last - (back - later * (later + 1) / 2) * columns,
                       team.member(thread));
    }
    total = team_reduce<Receivers::first_member>(thread, team, shared, total,
                                                 [](double a, double b) { return merge(a, b); });
    if (pair >= count || team.member(thread) != 0) return;
    if constexpr (Kind == Norm::euclidean) total = std::sqrt(total);
    if constexpr (Kind == Norm::minkowski) total = std::pow(total, 1 / p);
    static_cast<T*>(result)[pair] = static_cast<T>(total);
  }
};

void distances(Queue& queue, const args::pdist& args, const Tensor& result) {
  constexpr int kThreads = kThreadsOf<RowPairs>;
  const std::int64_t columns = args.input.size(1);
  const RowPairs kernel{
      args.input.raw_data(),
      result.raw_data(),
      args.input.size(0),
      columns,
      result.numel(),
      args.p,
      Team::fitting(columns / 16 + 1, 1, 1, kThreads),
      is_aligned(args.input.raw_data(), kPackBytes) && columns * size_of(result.dtype()) % kPackBytes == 0};
  visit_stored<args::pdist::kDTypes>(result.dtype(), [&]<class T>() {
    Entry entry = entry_of<Distances<T, Norm::minkowski>>();
    if (args.p == 0) entry = entry_of<Distances<T, Norm::hamming>>();
    if (args.p == 1) entry = entry_of<Distances<T, Norm::manhattan>>();
    if (args.p == 2) entry = entry_of<Distances<T, Norm::euclidean>>();
    if (std::isinf(args.p)) entry = entry_of<Distances<T, Norm::chebyshev>>();
    queue.launch(divide_up(kernel.count, kThreads / kernel.team.size()), entry, &kernel);
  });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::cross_products>(registrar, args::cross::kDTypes, kAnyStrides);
  gpu::add_kernel<gpu::outer_product>(registrar, dtypes::half, kAnyStrides);
  gpu::add_kernel<gpu::distances>(registrar, args::pdist::kDTypes);
}

// Attention for a few queries, as in decoding. A team takes one query, and in each round each member scores one key.
#pragma once

#include <cmath>
#include <cstdint>

#include "attention/heads.hpp"
#include "reduce/collectives.hpp"

namespace opdock::gpu {

struct TeamAttention : AttentionCall {
  static constexpr int kThreads = 256;
  std::int64_t team_count;
  Team team;
  /// The members that share a column of the result, each of which adds some of a round's values.
  Team crew;
  Divider column_chunks;
  Divider rows;
};

template <class T>
struct AttendByTeams : TeamAttention {
  using Real = Wide<T>;
  static constexpr int kResidentBlocks = 2;
  struct Weighted {
    Real sum;
    Real total;
  };
  struct Shared {
    TeamMemory<Real> peaks;
    TeamMemory<Weighted> sums;
    Real weights[kThreads];
  };

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    // An idle team repeats the last, as it must reach the same barriers.
    const std::int64_t number = thread.global >> team.size_bits();
    const Divider::Result chunk = column_chunks.divide(number < team_count ? number : team_count - 1);
    const Divider::Result place = rows.divide(chunk.quotient);
    const auto offsets = heads.at(place.quotient);
    const std::int64_t row = place.remainder;
    const int member = team.member(thread);
    const std::int64_t column = chunk.remainder * crew.spacing() + (member & (crew.spacing() - 1));
    const T* const own_query = static_cast<const T*>(query) + offsets[kQuery] + row * row_strides[kQuery];
    const Real* const weights = shared.weights + thread.index - member;

    Real peak = no_peak<Real>();
    Weighted own{0, 0};
    OPDOCK_NO_UNROLL
    for (std::int64_t first = 0; first < keys; first += team.size()) {
      const int count = keys - first < team.size() ? static_cast<int>(keys - first) : team.size();
      Real entry = hidden<Real>();
      if (member < count) {
        const T* const own_key = static_cast<const T*>(key) + offsets[kKey] + (first + member) * row_strides[kKey];
        entry = score<T>(multiply(own_query, own_key), offsets[kMask], row, first + member);
      }
      const Real before = peak;
      peak = team_reduce(thread, team, shared.peaks, std::fmax(peak, entry),
                         [](Real a, Real b) { return std::fmax(a, b); });
      shared.weights[thread.index] = std::exp(entry - peak);
      sync_block();
      Weighted round{0, 0};
      const T* const values = static_cast<const T*>(value) + offsets[kValue] + column * column_strides[kValue];
      for (int each = crew.member(thread); column < width && each < count; each += crew.size()) {
        round = {std::fma(weights[each], widen(values[(first + each) * row_strides[kValue]]), round.sum),
                 round.total + weights[each]};
      }
      sync_block();
      const Real decay = std::exp(before - peak);
      own = {std::fma(own.sum, decay, round.sum), std::fma(own.total, decay, round.total)};
    }
    own = team_reduce<Receivers::first_member>(thread, crew, shared.sums, own, [](Weighted a, Weighted b) {
      return Weighted{a.sum + b.sum, a.total + b.total};
    });
    if (number < team_count && crew.member(thread) == 0 && column < width) {
      store<T>(offsets[kResult], row, column, own.sum, own.total);
    }
  }

 private:
  OPDOCK_GPU Real multiply(const T* left, const T* right) const {
    constexpr int kWidth = kPackSize<T>;
    Real product = 0;
    for (std::int64_t done = 0; done < depth; done += kWidth) {
      const int present = pack_count<kWidth>(depth - done);
      const Pack<T> lefts = gather_pack<kWidth>(left + done * column_strides[kQuery], column_strides[kQuery], present);
      const Pack<T> rights = gather_pack<kWidth>(right + done * column_strides[kKey], column_strides[kKey], present);
      OPDOCK_UNROLL
      for (int item = 0; item < kWidth; ++item) {
        if (item < present) product = std::fma(widen(lefts[item]), widen(rights[item]), product);
      }
    }
    return product;
  }
};

}  // namespace opdock::gpu

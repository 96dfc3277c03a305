// What the stand-in's compiler puts before a HIP kernel's unchanged source, to run it on the CPU.
// The host's compiler ignores HIP's attributes.
#pragma once

namespace stand_in {

struct Lane {
  unsigned group, lane, gridLanes;
  void (*barrier)();
};

// What a code object's metadata would say.
struct Kernel {
  unsigned long argumentBytes;
  void (*run)(const void* arguments);
  Lane* lane;
};

#ifdef STAND_IN_KERNEL

static Lane lane;

template <typename Arguments>
Arguments argumentsOf(void (*kernel)(Arguments));

template <auto Function>
constexpr Kernel describe() {
  using Arguments = decltype(argumentsOf(Function));
  return {sizeof(Arguments), [](const void* all) { Function(*static_cast<const Arguments*>(all)); },
          &lane};
}

// Lanes take turns on one thread, so nothing needs to be atomic.
#define __builtin_amdgcn_workgroup_id_x() stand_in::lane.group
#define __builtin_amdgcn_workitem_id_x() stand_in::lane.lane
#define __builtin_amdgcn_grid_size_x() stand_in::lane.gridLanes
#define __builtin_amdgcn_s_barrier() stand_in::lane.barrier()
#define __builtin_amdgcn_fence(order, scope)
#define __builtin_amdgcn_sinf(turns) __builtin_sinf((turns) * 6.2831853F)
#define __hip_atomic_fetch_add(sum, value, order, scope) ((*(sum) += (value)) - (value))
#define __hip_atomic_fetch_max(most, value, order, scope) \
  (*(most) = *(most) < (value) ? (value) : *(most))

#endif

}  // namespace stand_in

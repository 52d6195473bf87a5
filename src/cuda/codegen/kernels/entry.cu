// Definitions for the generated entry points.

#define ENTRY extern "C" __global__ __launch_bounds__(THREADS) void

// Lets a parameter be indexed at run time where it is, in constant memory.
#if __CUDA_ARCH__ >= 700
#define PARAMETER const __grid_constant__
#else
#define PARAMETER const
#endif

template <int COUNT> struct Arguments {
    u32 values[COUNT];
};

INLINE u64 join(u32 low, u32 high) { return (u64)high << 32 | low; }

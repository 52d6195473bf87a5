// Enough of CUDA to run the kernels on the host, one thread after another.
//
// A kernel must have at most one barrier, and the code before it must be idempotent. A block runs in two passes: every
// thread up to the barrier, then every thread from start to end. Races need `compute-sanitizer --tool racecheck`.

#include <sanitizer/asan_interface.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define EMULATED
#define __device__
#define __global__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __syncthreads() \
    if (stops_at_barrier) return void(reached_barrier = true)

struct alignas(8) uint2 { unsigned x, y; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
static struct { unsigned x; } threadIdx, blockIdx;
static bool stops_at_barrier, reached_barrier;
uint4 shared_memory[8192];

// Replaces a prefetch, so that the sanitizer sees its address.
inline void check_address(const unsigned char* start, unsigned bytes) {
    if (bytes && __asan_region_is_poisoned((void*)start, bytes)) fputs("a prefetch is out of bounds", stderr), abort();
}

inline unsigned min(unsigned a, unsigned b) { return a < b ? a : b; }

inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) >> shift % 32;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++) result |= (unsigned)(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

template <class Kernel> void launch(unsigned blocks, unsigned shared_bytes, Kernel kernel) {
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        ASAN_UNPOISON_MEMORY_REGION(shared_memory, sizeof shared_memory);
        memset(shared_memory, 0xEE, shared_bytes);
        ASAN_POISON_MEMORY_REGION((char*)shared_memory + shared_bytes, sizeof shared_memory - shared_bytes);
        stops_at_barrier = true, reached_barrier = false;
        for (threadIdx.x = 0; threadIdx.x < THREADS; threadIdx.x++) kernel();
        stops_at_barrier = false;
        for (threadIdx.x = 0; reached_barrier && threadIdx.x < THREADS; threadIdx.x++) kernel();
    }
}

// The next `len` bytes of standard input, `lead` bytes past an aligned address, with poison on both sides.
struct Buffer {
    unsigned char *allocation, *bytes;
    size_t len;

    Buffer(size_t lead, size_t len) : len(len) {
        if (posix_memalign((void**)&allocation, 256, lead + len)) abort();
        bytes = allocation + lead;
        if (fread(bytes, 1, len, stdin) != len) abort();
        ASAN_POISON_MEMORY_REGION(allocation, lead);
    }
    ~Buffer() { free(allocation); }
    void print() const { fwrite(bytes, 1, len, stdout), fflush(stdout); }
};

// Kernels that fill, check and time buffers on the device. They share no code with the library.

typedef unsigned char u8;
typedef unsigned long long u64;

#define FOR_EACH(i, count) \
    for (u64 i = blockIdx.x * (u64)blockDim.x + threadIdx.x; i < count; i += gridDim.x * (u64)blockDim.x)

extern "C" __global__ void fill(u8* bytes, u64 len, u64 salt) {
    FOR_EACH(i, len) bytes[i] = ((unsigned)i * 0x9E3779B1u >> 24) ^ ((unsigned)i >> 16) ^ salt;
}

// Reading leaves the cache full of clean lines, so the next kernel pays for no one else's writes.
extern "C" __global__ void evict(uint4* zeros, u64 len) {
    FOR_EACH(i, len) if (zeros[i].x) zeros[i].y = 0;
}

extern "C" __global__ void plain_copy(const uint4* src, uint4* dst, u64 len) {
    u64 i = blockIdx.x * (u64)blockDim.x + threadIdx.x;
    if (i < len) dst[i] = src[i];
}

extern "C" __global__ void count_differences(const u8* one, const u8* other, u64* count, u64 len) {
    u64 mine = 0;
    FOR_EACH(i, len) mine += one[i] != other[i];
    if (mine) atomicAdd(count, mine);
}

// `views` holds the two offsets, then each axis's extent and two strides, innermost first.
extern "C" __global__ void naive_copy(const u8* src, u8* dst, const long long* views, u64 rank, u64 size, u64 bytes) {
    FOR_EACH(i, size) {
        long long from = views[0], to = views[1];
        u64 rest = i;
        for (const long long* axis = views + 2; axis < views + 2 + 3 * rank; axis += 3) {
            long long index = rest % axis[0];
            rest /= axis[0];
            from += index * axis[1];
            to += index * axis[2];
        }
        for (u64 byte = 0; byte < bytes; byte++) dst[to * bytes + byte] = src[from * bytes + byte];
    }
}

// How a block of a batch finds its region in the kernel's parameters.

template <int REGIONS> struct Addresses {
    struct {
        const u8* src;
        u8* dst;
    } of[REGIONS];
};

struct Work {
    const u8* src;
    u8* dst;
    const u32* arguments;
    u32 variant, block;
};

template <int REGIONS, int ARGUMENTS> struct Regions {
    // Ascending; the unused entries exceed every block index.
    u32 first_blocks[REGIONS];
    // The case of the entry point's switch in the high 16 bits, and the index of its first argument in the low 16.
    u32 variants_and_starts[REGIONS];
    u32 arguments[ARGUMENTS];

    INLINE Work find(const Addresses<REGIONS>& addresses, u32 block) const {
        u32 region = 0;
#pragma unroll
        for (u32 left = REGIONS; left > 1; left -= left / 2)
            if (first_blocks[region + left / 2] <= block) region += left / 2;
        u32 packed = variants_and_starts[region];
        return {addresses.of[region].src, addresses.of[region].dst, arguments + (packed & 0xffff), packed >> 16,
                block - first_blocks[region]};
    }
};

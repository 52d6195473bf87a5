// Loads and stores of 1 to 16 bytes. No header is included, because headers would triple the compile time.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

// Plain `inline` compiles no faster.
#define INLINE __device__ __forceinline__

// A value in registers, lowest address first.
template <int BYTES> struct Bits {
    u32 lane[(BYTES + 3) / 4];
};

// Evict-first loads were 3% slower. Evict-first stores, and prefetch hints of 128 or 256 bytes, were no faster.
template <int BYTES> INLINE Bits<BYTES> load(const u8* from) {
    if constexpr (BYTES == 1) return {{*from}};
    else if constexpr (BYTES == 2) return {{*(const u16*)from}};
    else if constexpr (BYTES == 4) return {{*(const u32*)from}};
    else if constexpr (BYTES == 8) {
        uint2 value = *(const uint2*)from;
        return {{value.x, value.y}};
    } else {
        uint4 value = *(const uint4*)from;
        return {{value.x, value.y, value.z, value.w}};
    }
}

// The bytes from `at`, which starts a lane unless they all lie in one.
template <int PART, int BYTES> INLINE Bits<PART> part(Bits<BYTES> value, int at) {
    Bits<PART> result;
#pragma unroll
    for (int i = 0; i < (PART + 3) / 4; i++) result.lane[i] = value.lane[at / 4 + i] >> 8 * (at % 4);
    return result;
}

// `to` is aligned to the largest power of two within BYTES.
template <int BYTES> INLINE void store(u8* to, Bits<BYTES> value) {
    const u32* lane = value.lane;
    if constexpr (BYTES == 1) *to = (u8)lane[0];
    else if constexpr (BYTES == 2) *(u16*)to = (u16)lane[0];
    else if constexpr (BYTES == 4) *(u32*)to = lane[0];
    else if constexpr (BYTES == 8) *(uint2*)to = uint2{lane[0], lane[1]};
    else if constexpr (BYTES == 16) *(uint4*)to = uint4{lane[0], lane[1], lane[2], lane[3]};
    else {
        constexpr int HEAD = BYTES > 8 ? 8 : BYTES > 4 ? 4 : 2;
        store<HEAD>(to, part<HEAD>(value, 0));
        store<BYTES - HEAD>(to + HEAD, part<BYTES - HEAD>(value, HEAD));
    }
}

// Joins words, lowest address first.
template <int WORD, int COUNT> INLINE Bits<WORD * COUNT> join_words(const Bits<WORD> (&words)[COUNT]) {
    Bits<WORD * COUNT> value = {};
#pragma unroll
    for (int i = 0; i < COUNT; i++)
#pragma unroll
        for (int lane = 0; lane < (WORD + 3) / 4; lane++)
            value.lane[i * WORD / 4 + lane] += words[i].lane[lane] << 8 * (i * WORD % 4);
    return value;
}

// Starts copying 16 bytes to shared memory; `finish_staging` waits for them. Staging through registers was no faster,
// and bulk copies (TMA), for loads or for stores, were often 1% slower. NVRTC 13.0 miscompiles an L2 cache hint here.
INLINE void stage(u8* shared, const u8* from) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((u32)__cvta_generic_to_shared(shared)), "l"(from));
#else
    store<16>(shared, load<16>(from));
#endif
}

INLINE void finish_staging() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Whether the 16 bytes at `offset` lie within the first `span` bytes.
INLINE bool is_within(i64 offset, i64 span) { return offset >= 0 && offset + 16 <= span; }

// The 16 bytes at `offset`, with zeros for those outside the first `span` bytes. Only a view's two ends need this.
INLINE Bits<16> load_clipped(const u8* src, i64 offset, i64 span) {
    u64 low = 0, high = 0;
#pragma unroll 1
    for (i64 at = offset; at < offset + 16; at++) {
        u64 byte = (u64)at < (u64)span ? src[at] : 0;
        low = low >> 8 | high << 56;
        high = high >> 8 | byte << 56;
    }
    return {{(u32)low, (u32)(low >> 32), (u32)high, (u32)(high >> 32)}};
}

// The epilogue of a copy without padding or conversion. `PredicatedEpilogue`, in epilogue.cu, explains the members.
template <int WORD> struct IdentityEpilogue {
    static constexpr int IN = WORD, OUT = WORD;

    struct Positions {
        INLINE Positions plus(Positions, int = 1) const { return {}; }
    };

    INLINE Positions of_block(u32) const { return {}; }
    template <class Index> INLINE Positions of_word(Index) const { return {}; }
    INLINE Positions step() const { return {}; }
    INLINE bool is_read(Positions) const { return true; }
    INLINE bool is_any_read(Positions) const { return true; }

    template <int COUNT> INLINE void write(u8* to, const Bits<IN> (&words)[COUNT], const Positions (&)[COUNT]) const {
        store(to, join_words(words));
    }
};

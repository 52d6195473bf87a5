// The element types, and conversion between them.

template <class To, class From> INLINE To bit_cast(From from) {
    union {
        From from;
        To to;
    } both = {from};
    return both.to;
}

// Each element type is named after `DType::name`, and converts to and from f32, rounding to nearest even.

struct dtype_u8 {
    static constexpr int BYTES = 1;
    static INLINE float to_f32(Bits<1> value) { return value.lane[0]; }
};

struct dtype_f16 {
    static constexpr int BYTES = 2;
#ifdef __CUDA_ARCH__
    static INLINE float to_f32(Bits<2> value) {
        float wide;
        asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"((u16)value.lane[0]));
        return wide;
    }
    static INLINE Bits<2> from_f32(float value) {
        u16 narrow;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(value));
        return {{narrow}};
    }
#else
    static INLINE float to_f32(Bits<2> value) { return bit_cast<_Float16>((u16)value.lane[0]); }
    static INLINE Bits<2> from_f32(float value) { return {{bit_cast<u16>((_Float16)value)}}; }
#endif
};

struct dtype_bf16 {
    static constexpr int BYTES = 2;
    static INLINE float to_f32(Bits<2> value) { return bit_cast<float>(value.lane[0] << 16); }
    static INLINE Bits<2> from_f32(float value) {
        u32 bits = bit_cast<u32>(value);
        // Rounding could carry a NaN's payload away.
        return {{value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16}};
    }
};

struct dtype_f32 {
    static constexpr int BYTES = 4;
    static INLINE float to_f32(Bits<4> value) { return bit_cast<float>(value); }
    static INLINE Bits<4> from_f32(float value) { return bit_cast<Bits<4>>(value); }
};

struct dtype_f64 {
    static constexpr int BYTES = 8;
    static INLINE float to_f32(Bits<8> value) { return bit_cast<double>(value); }
    static INLINE Bits<8> from_f32(float value) { return bit_cast<Bits<8>>((double)value); }
};

// An operation for epilogue.cu. With AFFINE, `index` is the channel, whose scale and bias follow the fill value.
template <class From, class To, bool AFFINE> struct Convert {
    static constexpr int IN = From::BYTES, OUT = To::BYTES, PREDICATES = AFFINE;
    static INLINE Bits<OUT> apply(Bits<IN> word, const u32* table, u32 index) {
        float value = From::to_f32(word);
        constexpr int SCALE = (OUT + 3) / 4, BIAS = SCALE + 1;
        if (AFFINE)
            value = fmaf(value, bit_cast<float>(table[2 * index + SCALE]), bit_cast<float>(table[2 * index + BIAS]));
        return To::from_f32(value);
    }
    static INLINE Bits<OUT> fill(const u32* table, u32) { return load_entry<OUT>(table, 0); }
};

//! A derived static layout for each built-in workload, written as the steps of its NumPy expression.

use seqpack::{Layout, StaticLayout};

use crate::{Case, Element};

/// Work that is generic over a case's element type and static layout.
pub trait StaticVisitor {
    /// Does the work. `layout` is the case's view.
    fn visit<T: Element, L: StaticLayout + Copy + Sync + 'static>(&mut self, case: &Case, layout: &'static L);
}

macro_rules! derived {
    ($($name:ident: $element:ty = $steps:tt;)*) => {
        impl Case {
            /// Calls the visitor if this is a built-in case, and returns whether it is.
            pub fn visit_static(&self, visitor: &mut impl StaticVisitor) -> bool {
                $(if self.name == stringify!($name) && self.element_bytes == size_of::<$element>() {
                    #[derive(Clone, Copy, Layout)]
                    #[layout $steps]
                    struct Derived;

                    if Derived::DESCRIPTOR == self.view.descriptor() {
                        visitor.visit::<$element, _>(self, &Derived);
                        return true;
                    }
                })*
                false
            }
        }
    };
}

derived! {
    halo_x_f64: u64 = (shape(516, 516, 516), slice(0 = 2..-2, 1 = 2..-2, 2 = 2..4));
    halo_y_f64: u64 = (shape(516, 516, 516), slice(0 = 2..-2, 1 = 2..4, 2 = 2..-2));
    halo_z_f64: u64 = (shape(516, 516, 516), slice(0 = 2..4, 1 = 2..-2, 2 = 2..-2));
    halo_x3_f32: u32 = (shape(262, 262, 262), slice(0 = 3..-3, 1 = 3..-3, 2 = 3..6));
    halo_y_5var_f64: u64 = (shape(164, 164, 164, 5), slice(0 = 1..-1, 2 = 1..-1), select(1 = 1));
    interior_f32: u32 = (shape(386, 386, 386), slice(0 = 1..-1, 1 = 1..-1, 2 = 1..-1));
    submatrix_u8: u8 = (shape(12000, 12000), slice(0 = 1001..9001, 1 = 503..10503));
    qkv_k_f16: u16 = (shape(8, 4096, 3, 32, 128), select(2 = 1), permute(0, 2, 1, 3));
    subsample_f16: u16 = (shape(32, 64, 224, 224), slice(2 = ..;2, 3 = ..;2));
    mirror_rgb_u8: u8 = (shape(8, 2160, 3840, 3), slice(2 = ..;-1));
    rgba_to_rgb_u8: u8 = (shape(8, 2160, 3840, 4), slice(3 = ..3));
    transpose_u8: u8 = (shape(16384, 16384), permute(1, 0));
    transpose_f16: u16 = (shape(8192, 14336), permute(1, 0));
    transpose_f32: u32 = (shape(8192, 8192), permute(1, 0));
    transpose_f64: u64 = (shape(4096, 8192), permute(1, 0));
    transpose_odd_f16: u16 = (shape(50257, 1601), permute(1, 0));
    aos_to_soa_f32: u32 = (shape(8000000, 7), permute(1, 0));
    batched_8x8_f32: u32 = (shape(1000000, 8, 8), permute(0, 2, 1));
    fft_pencil_c64: [u64; 2] = (shape(256, 256, 256), permute(2, 0, 1));
    nchw_to_nhwc_f16: u16 = (shape(128, 256, 56, 56), permute(0, 2, 3, 1));
    nhwc_to_nchw_7x7_f16: u16 = (shape(1024, 7, 7, 2048), permute(0, 3, 1, 2));
    hwc_to_chw_u8: u8 = (shape(32, 1080, 1920, 3), permute(0, 3, 1, 2));
    chw_to_hwc_u8: u8 = (shape(32, 3, 1080, 1920), permute(0, 2, 3, 1));
    nchw_to_nchw32c_i8: u8 = (shape(256, 256, 56, 56), reshape(256, 8, 32, 56, 56), permute(0, 1, 3, 4, 2));
    bshd_to_bhsd_f16: u16 = (shape(8, 4096, 32, 128), permute(0, 2, 1, 3));
    patchify_14_f16: u16 = (shape(512, 3, 224, 224), reshape(512, 3, 16, 14, 16, 14), permute(0, 2, 4, 1, 3, 5));
    pixel_shuffle_f16: u16 = (shape(16, 48, 270, 480), reshape(16, 3, 4, 4, 270, 480), permute(0, 1, 4, 2, 5, 3));
    gemm_panels_f16: u16 = (shape(8192, 8192), reshape(512, 16, 1024, 8), permute(0, 2, 1, 3));
    scale_swizzle_u8: u8 = (shape(131072, 448), reshape(1024, 4, 32, 112, 4), permute(0, 3, 2, 1, 4));
    ttc_01: u32 = (shape(7264, 7264), permute(1, 0));
    ttc_04: u32 = (shape(384, 384, 368), permute(1, 0, 2));
    ttc_10: u32 = (shape(384, 355, 384), permute(2, 1, 0));
    ttc_17: u32 = (shape(75, 96, 12, 608), permute(3, 0, 2, 1));
    ttc_25: u32 = (shape(96, 75, 75, 96), permute(3, 2, 1, 0));
    ttc_31: u32 = (shape(28, 48, 28, 28, 48), permute(4, 0, 3, 2, 1));
    ttc_42: u32 = (shape(352, 28, 28, 4, 48), permute(4, 3, 2, 1, 0));
    ttc_43: u32 = (shape(15, 15, 32, 15, 32, 16), permute(4, 1, 0, 3, 2, 5));
    ttc_55: u32 = (shape(32, 15, 15, 15, 15, 32), permute(5, 4, 3, 2, 1, 0));
    rank8_odd_f64: u64 = (shape(5, 7, 9, 11, 6, 13, 7, 10), permute(7, 2, 1, 6, 0, 4, 3, 5));
    rank12_f32: u32 = (shape(4, 4, 4, 4, 4, 4, 5, 5, 5, 5, 5, 5), permute(11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
    qubits24_c32: u64 = (
        shape(2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2),
        permute(21, 0, 22, 6, 14, 16, 3, 12, 9, 4, 10, 5, 17, 1, 2, 7, 20, 19, 18, 11, 23, 13, 15, 8)
    );
    ddt_nas_mg_x: u64 = (shape(130, 130, 258), slice(0 = 1..-1, 1 = 1..-1), select(2 = -2));
    ddt_nas_lu_y: u64 = (shape(410, 410, 5), slice(0 = 1..-1), select(1 = -2));
    ddt_specfem_mt: u32 = (shape(7600, 2, 3), select(1 = 0));
    ddt_fft2: [u64; 2] = (shape(512, 1024), slice(1 = ..512), permute(1, 0));
    tiny_4x4_f32: u32 = (shape(4, 4), permute(1, 0));
    tiny_chw_f32: u32 = (shape(3, 8, 8), permute(1, 2, 0));
    small_face_f64: u64 = (shape(66, 66, 66), slice(0 = 1..-1, 1 = 1..-1), select(2 = 1));
    decode_kv_f16: u16 = (shape(32, 1, 3, 32, 128), select(2 = 1), permute(0, 2, 1, 3));
}

//! The workloads that pad or convert. `benches/conversions.py` computes their checksums with NumPy.

use half::{bf16, f16};
use seqpack::{
    Batch, Buffer, BufferMut, Cast, Conversion, Descriptor, Error, Fill, Layout, Neighbors, Normalize,
    PaddedDescriptor, StaticLayout, halo_regions, pack_with,
};

use super::Number;
use crate::{Case, Sectors, View};

/// Video frames, as normalized planes.
#[derive(Layout)]
#[layout(shape(n = 32, h = 1080, w = 1920, c = 3), permute(n, c, h, w))]
pub struct Frames;

/// ImageNet's normalization.
pub const SCALE: [f32; 3] = [0.017124753, 0.017507004, 0.017429193];
/// The same.
pub const BIAS: [f32; 3] = [-2.117904, -2.0357144, -1.8044444];

/// NCHW in blocks of 32 channels.
#[derive(Layout)]
#[layout(shape(n = 128, c = 250, h = 56, w = 56), pad_to(c = 32), split(c = (block, c = 32)))]
#[layout(permute(n, block, h, w, c))]
pub struct Nchw32c;

/// A matrix in panels of 16 by 8.
#[derive(Layout)]
#[layout(shape(m = 8191, k = 8190), pad_to(m = 16, k = 8), rearrange("(i m) (j k) -> i j m k", m = 16, k = 8))]
pub struct Panels;

/// Each pixel's 3 by 3 neighbours, in the order of PyTorch's `unfold`.
#[derive(Layout)]
#[layout(shape(n = 32, c = 64, h = 56, w = 56), pad(h = 1, w = 1), window(h = (kh = 3), w = (kw = 3)))]
#[layout(permute(n, c, kh, kw, h, w))]
pub struct Im2col;

/// Five fields of 128³ cells, with two layers of ghosts.
#[derive(Layout)]
#[layout(shape(5, 132, 132, 132))]
pub struct Fields;

/// The 26 regions that [`Fields`] sends.
pub fn halo() -> Vec<Descriptor> {
    halo_regions(&Fields::DESCRIPTOR, &[0, 2, 2, 2], Neighbors::All).unwrap().iter().map(|region| region.send).collect()
}

/// What is known of a workload on every device.
pub struct Workload {
    /// Its name and checksum, the source's length, and the result as a packed view.
    pub case: Case,
    /// The size of the plain copy that reads and writes as much in all.
    pub baseline_bytes: usize,
}

impl Workload {
    /// One that reads all of its source.
    pub fn new<S, D>(name: &str, src_len: usize, dst_len: usize, crc32: Option<u32>) -> Self {
        let (name, family, view) = (name.into(), "conversions".into(), View::packed(&[dst_len]));
        let case = Case { name, family, element_bytes: size_of::<D>(), allocation: src_len, view, crc32 };
        Self { baseline_bytes: (src_len * size_of::<S>() + case.packed_bytes()) / 2, case }
    }

    /// Whether the words on the command line, if there are any, include a part of its name.
    pub fn is_selected(&self) -> bool {
        let words = crate::words();
        words.is_empty() || words.iter().any(|word| self.case.name.contains(word))
    }

    /// Finite numbers, of which few are exact in a narrower type.
    pub fn source<S: Number>(&self) -> Vec<S> {
        let value = |index: usize| f64::from((index as u32).wrapping_mul(0x9E37_79B1)) / f64::from(1 << 24);
        (0..self.case.allocation).map(|index| S::nearest(value(index))).collect()
    }
}

/// The names of the two forms of each [`Call`].
pub const FORMS: [&str; 2] = ["static", "run-time"];

/// seqpack's way to do a workload.
pub trait Call<S, D> {
    /// Does it in the form at this position of [`FORMS`].
    fn run(
        &self,
        form: usize,
        src: &(impl Buffer<Element = S> + ?Sized),
        dst: &mut (impl BufferMut<Element = D> + ?Sized),
    ) -> Result<(), Error>;
}

struct Packing<L: Layout, C>(L, L::Descriptor, C);

impl<S, D, L: Layout, C: Conversion<S, D> + Copy> Call<S, D> for Packing<L, C> {
    fn run(
        &self,
        form: usize,
        src: &(impl Buffer<Element = S> + ?Sized),
        dst: &mut (impl BufferMut<Element = D> + ?Sized),
    ) -> Result<(), Error> {
        if form == 0 { pack_with(&self.0, src, dst, self.2) } else { pack_with(&self.1, src, dst, self.2) }
    }
}

impl Call<f64, f32> for [Batch; 2] {
    fn run(
        &self,
        form: usize,
        src: &(impl Buffer<Element = f64> + ?Sized),
        dst: &mut (impl BufferMut<Element = f32> + ?Sized),
    ) -> Result<(), Error> {
        self[form].pack(&[src], dst)
    }
}

fn packing<S, D, L: Layout>(
    name: &str,
    layout: L,
    conversion: impl Conversion<S, D> + Copy,
    crc32: u32,
) -> (Workload, impl Call<S, D>)
where
    PaddedDescriptor: From<L::Descriptor>,
{
    let descriptor = layout.descriptor().unwrap();
    let view = PaddedDescriptor::from(descriptor);
    (
        Workload::new::<S, D>(name, view.required_len(), view.size(), Some(crc32)),
        Packing(layout, descriptor, conversion),
    )
}

/// [`Frames`], from `u8` to `f16`.
pub fn frames() -> (Workload, impl Call<u8, f16>) {
    packing("frames_u8_f16", Frames, Normalize::along(1, &SCALE, &BIAS), 0x1a8e_c2e5)
}

/// [`Nchw32c`], from `f32` to `bf16`.
pub fn nchw32c() -> (Workload, impl Call<f32, bf16>) {
    packing("nchw32c_f32_bf16", Nchw32c, Cast, 0xf5d7_3f33)
}

/// [`Panels`] of `f16`.
pub fn panels() -> (Workload, impl Call<f16, f16>) {
    packing("panels_f16", Panels, Fill(f16::ZERO), 0xeb64_bc3d)
}

/// [`Im2col`] of `f16`.
pub fn im2col() -> (Workload, impl Call<f16, f16>) {
    packing("im2col_f16", Im2col, Fill(f16::ZERO), 0xaea6_7bdc)
}

/// The [`halo`], from `f64` to `f32`. Its static form is a baked batch.
pub fn halo26() -> (Workload, impl Call<f64, f32>) {
    let [baked, batch] = [(); 2].map(|()| {
        let mut batch = Batch::new();
        for region in halo() {
            batch.push_with::<f64, f32>(0, &region, Cast).unwrap();
        }
        batch
    });
    let bytes = batch.message_bytes();
    let mut workload = Workload::new::<f64, f32>("halo26_f64_f32", Fields::SIZE, bytes / 4, Some(0xe671_ef36));
    let read = halo().into_iter().map(|region| Sectors::of(&View::of(&region), size_of::<f64>()).touched_bytes);
    workload.baseline_bytes = (read.sum::<usize>() + bytes) / 2;
    (workload, [baked.baked(), batch])
}

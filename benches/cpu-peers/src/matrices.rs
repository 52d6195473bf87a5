//! The peers that transpose or mirror matrices. A case of higher rank is a loop over them.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fast_transpose::{self as fast, FlipMode, FlopMode, TransposeError};
use seqpack_testkit::host::BenchmarkVariant;
use seqpack_testkit::{Element, View};

use crate::problem::Problem;

/// A batch of images whose pixels are a problem's runs. All numbers count elements or pixels.
struct Images {
    pixel: usize,
    /// Of each source image.
    width: usize,
    height: usize,
    src_pitch: usize,
    dst_pitch: usize,
    mirrored: bool,
    /// Where each image's lowest element is, on the two sides.
    starts: Vec<(usize, usize)>,
}

impl Images {
    fn new(problem: &Problem) -> Option<Self> {
        let (mut src, mut dst, pixel) = (problem.src.clone(), problem.dst.clone(), problem.run());
        let remove = |view: &mut View, axis: usize| (view.extents.remove(axis), view.strides.remove(axis));
        let mut innermost = || {
            let last = src.extents.len().checked_sub(1)?;
            Some((remove(&mut src, last), remove(&mut dst, last).1))
        };
        if pixel > 1 {
            innermost();
        }
        let ((columns, from), _) = innermost().filter(|&(_, to)| to == pixel as isize)?;
        let mirrored = from == -(pixel as isize);
        let (width, height, src_pitch, dst_pitch);
        if mirrored {
            let ((rows, from), to) = innermost()?;
            (width, height, src_pitch, dst_pitch) = (columns, rows, from, to);
            src.offset -= (columns - 1) * pixel;
        } else {
            let axis = src.strides.iter().position(|&stride| stride == pixel as isize)?;
            (width, height, src_pitch, dst_pitch) = (remove(&mut src, axis).0, columns, from, remove(&mut dst, axis).1);
        }
        let src_pitch = usize::try_from(src_pitch).ok().filter(|&pitch| pitch >= width * pixel)?;
        let starts = src.offsets().zip(dst.offsets()).collect();
        Some(Self { pixel, width, height, src_pitch, dst_pitch: dst_pitch as usize, mirrored, starts })
    }

    /// Both peers want whole pitches, the last row's too.
    fn lens(&self) -> (usize, usize) {
        (self.src_pitch * self.height, self.dst_pitch * if self.mirrored { self.height } else { self.width })
    }

    fn variant<'a, T: Element>(
        self,
        name: &'static str,
        call: impl Fn(&[T], &mut [T]) + 'a,
    ) -> BenchmarkVariant<'a, T> {
        let (src_len, dst_len) = self.lens();
        BenchmarkVariant::new(name, move |src, dst| {
            self.starts.iter().for_each(|&(from, to)| call(&src[from..][..src_len], &mut dst[to..][..dst_len]))
        })
    }
}

/// It takes only dense matrices.
pub fn transpose<'a, T: Element>(problem: &Problem) -> Option<BenchmarkVariant<'a, T>> {
    let images = Images::new(problem)?;
    let Images { width, height, .. } = images;
    let dense = images.pixel == 1 && !images.mirrored && (images.src_pitch, images.dst_pitch) == (width, height);
    dense.then(|| images.variant("transpose", move |src, dst| transpose::transpose(src, dst, width, height)))
}

type Transpose<U> = fn(&[U], usize, &mut [U], usize, usize, usize, FlipMode, FlopMode) -> Result<(), TransposeError>;
type Mirror<U> = fn(&[U], usize, &mut [U], usize, usize, usize) -> Result<(), TransposeError>;

/// It has a function for each channel type and count.
pub fn fast_transpose<'a, T: Element>(problem: &Problem, buffers: (usize, usize)) -> Option<BenchmarkVariant<'a, T>> {
    let images = Images::new(problem)?;
    let (src_len, dst_len) = images.lens();
    if images.starts.iter().any(|&(from, to)| from + src_len > buffers.0 || to + dst_len > buffers.1) {
        return None;
    }
    Some(match (align_of::<T>(), images.pixel * size_of::<T>()) {
        (1, 1) => channels(images, fast::transpose_plane, fast::flip_plane),
        (1, 2) => channels(images, fast::transpose_plane_with_alpha, fast::flip_plane_with_alpha),
        (1, 3) => channels(images, fast::transpose_rgb, fast::flip_rgb),
        (1, 4) => channels(images, fast::transpose_rgba, fast::flip_rgba),
        (2, 2) => channels(images, fast::transpose_plane16, fast::flip_plane16),
        (2, 4) => channels(images, fast::transpose_plane16_with_alpha, fast::flip_plane16_with_alpha),
        (2, 6) => channels(images, fast::transpose_rgb16, fast::flip_rgb16),
        (2, 8) => channels(images, fast::transpose_rgba16, fast::flip_rgba16),
        (4.., 4) => channels(images, fast::transpose_plane_f32, fast::flip_plane_f32),
        (4.., 8) => channels(images, fast::transpose_plane_f32_with_alpha, fast::flip_plane_f32_with_alpha),
        (4.., 12) => channels(images, fast::transpose_rgb_f32, fast::flip_rgb_f32),
        (4.., 16) => channels(images, fast::transpose_rgba_f32, fast::flip_rgba_f32),
        _ => return None,
    })
}

fn channels<'a, T: Element, U: Pod>(
    images: Images,
    transpose: Transpose<U>,
    mirror: Mirror<U>,
) -> BenchmarkVariant<'a, T> {
    let Images { width, height, mirrored, .. } = images;
    let [from, to] = [images.src_pitch, images.dst_pitch].map(|pitch| pitch * size_of::<T>() / size_of::<U>());
    images.variant("fast_transpose", move |src, dst| {
        let (src, dst) = (cast_slice(src), cast_slice_mut(dst));
        if mirrored {
            mirror(src, from, dst, to, width, height).unwrap()
        } else {
            transpose(src, from, dst, to, width, height, FlipMode::NoFlip, FlopMode::Flop).unwrap()
        }
    })
}

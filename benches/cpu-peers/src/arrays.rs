//! The peers for any rank. Their views are made before the timed loop, with a static rank where they offer one.

use std::hint::black_box;
use std::mem::MaybeUninit;

use mdarray::{DenseMapping, DynRank, Rank, Shape, Strided, StridedMapping};
use ndarray::{ArrayView, ArrayViewMut, Dimension, IxDyn, ShapeBuilder};
use rten_tensor::prelude::*;
use rten_tensor::{TensorView, TensorViewMut};
use seqpack_testkit::host::BenchmarkVariant;
use seqpack_testkit::{Element, View};
use strided_view::{StridedView, StridedViewMut};

use crate::problem::Problem;

type Repeat<T> = fn(&Problem, &[T], &mut [T], usize);

fn variant<'a, T: Element>(name: &'static str, problem: Problem, repeat: Repeat<T>) -> BenchmarkVariant<'a, T> {
    BenchmarkVariant { name, repeat: Box::new(move |src, dst, times| repeat(&problem, src, dst, times)) }
}

/// Negative strides wrap, which is how ndarray takes them.
fn unsigned_strides(view: &View) -> Vec<usize> {
    view.strides.iter().map(|&stride| stride as usize).collect()
}

pub fn ndarray<'a, T: Element>(problem: Problem) -> BenchmarkVariant<'a, T> {
    fn assign<T: Element, D: Dimension>(problem: &Problem, src: &[T], dst: &mut [T], times: usize) {
        let shape = |view: &View| IxDyn(&view.extents).strides(IxDyn(&unsigned_strides(view)));
        let src = ArrayView::from_shape(shape(&problem.src), &src[problem.src.bounds().unwrap()]).unwrap();
        let dst = ArrayViewMut::from_shape(shape(&problem.dst), &mut dst[problem.dst.bounds().unwrap()]).unwrap();
        let (src, mut dst) = (src.into_dimensionality::<D>().unwrap(), dst.into_dimensionality::<D>().unwrap());
        (0..times).for_each(|_| black_box(&mut dst).assign(black_box(&src)));
    }
    let repeat = match problem.src.extents.len() {
        1 => assign::<T, ndarray::Ix1>,
        2 => assign::<T, ndarray::Ix2>,
        3 => assign::<T, ndarray::Ix3>,
        4 => assign::<T, ndarray::Ix4>,
        5 => assign::<T, ndarray::Ix5>,
        6 => assign::<T, ndarray::Ix6>,
        _ => assign::<T, IxDyn>,
    };
    variant("ndarray", problem, repeat)
}

pub fn mdarray<'a, T: Element>(problem: Problem) -> BenchmarkVariant<'a, T> {
    fn assign<T: Element, S: Shape>(problem: &Problem, src: &[T], dst: &mut [T], times: usize) {
        let shape = S::from_dims(&problem.src.extents);
        let mapping = |view: &View| StridedMapping::new(shape.clone(), &view.strides);
        // SAFETY: the case's views lie within these buffers, and the destination's is unique.
        unsafe {
            let (src, dst) = (src.as_ptr().add(problem.src.offset), dst.as_mut_ptr().add(problem.dst.offset));
            let src = mdarray::View::<T, S, Strided>::new_unchecked(src, mapping(&problem.src));
            if problem.dst_is_packed() {
                let mut dst = mdarray::ViewMut::<T, S>::new_unchecked(dst, DenseMapping::new(shape));
                (0..times).for_each(|_| black_box(&mut dst).assign(black_box(&src)));
            } else {
                let mut dst = mdarray::ViewMut::<T, S, Strided>::new_unchecked(dst, mapping(&problem.dst));
                (0..times).for_each(|_| black_box(&mut dst).assign(black_box(&src)));
            }
        }
    }
    let repeat = match problem.src.extents.len() {
        1 => assign::<T, Rank<1>>,
        2 => assign::<T, Rank<2>>,
        3 => assign::<T, Rank<3>>,
        4 => assign::<T, Rank<4>>,
        5 => assign::<T, Rank<5>>,
        6 => assign::<T, Rank<6>>,
        _ => assign::<T, DynRank>,
    };
    variant("mdarray", problem, repeat)
}

pub fn strided_perm<'a, T: Element>(problem: Problem) -> BenchmarkVariant<'a, T> {
    variant("strided-perm", problem, |Problem { src: from, dst: to, .. }, src, dst, times| {
        let src = StridedView::new(src, &from.extents, &from.strides, from.offset as isize).unwrap();
        let mut dst = StridedViewMut::new(dst, &to.extents, &to.strides, to.offset as isize).unwrap();
        for _ in 0..times {
            strided_perm::copy_into(black_box(&mut dst), black_box(&src), threadteam::Exec::serial()).unwrap();
        }
    })
}

/// It has no negative strides.
pub fn rten<'a, T: Element>(problem: Problem) -> Option<BenchmarkVariant<'a, T>> {
    let repeat: Repeat<T> = |problem, src, dst, times| {
        let Problem { src: from, dst: to, .. } = problem;
        let (src, dst) = (&src[from.bounds().unwrap()], &mut dst[to.bounds().unwrap()]);
        let src = TensorView::from_slice_with_strides(&from.extents, src, &unsigned_strides(from)).unwrap();
        if problem.dst_is_packed() {
            // SAFETY: the layouts are the same, and `copy_into_slice` writes only initialised values.
            let dst = unsafe { &mut *(dst as *mut [T] as *mut [MaybeUninit<T>]) };
            for _ in 0..times {
                black_box(&src).copy_into_slice(black_box(dst));
            }
        } else {
            let mut dst = TensorViewMut::from_data_with_strides(&to.extents, dst, &unsigned_strides(to)).unwrap();
            (0..times).for_each(|_| black_box(&mut dst).copy_from(black_box(&src)));
        }
    };
    problem.src.strides.iter().all(|&stride| stride >= 0).then(|| variant("rten-tensor", problem, repeat))
}

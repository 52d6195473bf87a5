//! Checks the workloads that pad or convert on the CPU, and times them beside ndarray and the baseline.
//!
//! `THREADS=n` gives seqpack more than one thread, and `TSV=file` saves the timings. Words on the command line choose
//! workloads by name.

use half::{bf16, f16};
use ndarray::{ArrayView, ArrayViewMut, Dimension, ShapeArg, Slice, Zip, s};
use seqpack::{Cast, Descriptor, Error, Fill, Normalize, Plan, pack_with, unpack_with};
use seqpack_testkit::conversions::Number;
use seqpack_testkit::conversions::workloads::{self, BIAS, Call, FORMS, SCALE, Workload};
use seqpack_testkit::host::{self, Samples};
use seqpack_testkit::{Report, crc32};

type BenchmarkVariant<'a, S, D> = (&'a str, &'a dyn Fn(&[S], &mut [D]));

/// Checks the variants against NumPy's checksum or else against each other, and times them in turns.
fn run_benchmark<S: Number, D: Number>(
    report: &mut Report,
    workload: &Workload,
    variants: &[BenchmarkVariant<'_, S, D>],
) {
    if !workload.is_selected() {
        return;
    }
    let case = &workload.case;
    let (src, mut dst, mut expected) = (workload.source::<S>(), vec![D::zeroed(); case.view.size()], case.crc32);
    for (name, run) in variants {
        dst.fill(D::nearest(-1.0));
        run(&src, &mut dst);
        assert_eq!(crc32(&dst), *expected.get_or_insert(crc32(&dst)), "{name} gets {} wrong", case.name);
    }
    let (baseline_src, mut baseline_dst) = (vec![1u8; workload.baseline_bytes], vec![2u8; workload.baseline_bytes]);
    let (mut baseline, mut samples) = (Samples::default(), vec![Samples::default(); variants.len()]);
    for _ in 0..9 {
        baseline.take(|times| {
            (0..times).for_each(|_| std::hint::black_box(&mut baseline_dst).copy_from_slice(&baseline_src))
        });
        for ((_, run), samples) in variants.iter().zip(&mut samples) {
            samples.take(|times| (0..times).for_each(|_| run(&src, &mut dst)));
        }
    }
    let times = variants.iter().zip(samples).map(|((name, _), samples)| (*name, samples.fastest));
    report.add(case, "", baseline.fastest, &Vec::from_iter(times));
}

fn both_forms<S: Number, D: Number>(
    report: &mut Report,
    (workload, call): (Workload, impl Call<S, D>),
    peer: impl Fn(&[S], &mut [D]),
) {
    let call = &call;
    let forms = [0, 1].map(|form| move |src: &[S], dst: &mut [D]| call.run(form, src, dst).unwrap());
    run_benchmark(report, &workload, &[(FORMS[0], &forms[0]), (FORMS[1], &forms[1]), ("ndarray", &peer)]);
}

fn run_time<S: Number, D: Number>(
    report: &mut Report,
    (name, src_len, dst_len): (&str, usize, usize),
    ours: impl Fn(&[S], &mut [D]) -> Result<(), Error>,
    peer: impl Fn(&[S], &mut [D]),
) {
    let workload = Workload::new::<S, D>(name, src_len, dst_len, None);
    run_benchmark(report, &workload, &[(FORMS[1], &|src, dst| ours(src, dst).unwrap()), ("ndarray", &peer)]);
}

fn array<T, E: ShapeArg>(elements: &[T], shape: E) -> ArrayView<'_, T, E::Dim> {
    ArrayView::from(elements).into_shape_with_order(shape).unwrap()
}

fn array_mut<T, E: ShapeArg>(elements: &mut [T], shape: E) -> ArrayViewMut<'_, T, E::Dim> {
    ArrayViewMut::from(elements).into_shape_with_order(shape).unwrap()
}

fn map<S: Copy, D, E: Dimension>(src: ArrayView<S, E>, dst: ArrayViewMut<D, E>, convert: impl Fn(S) -> D) {
    Zip::from(dst).and(src).for_each(|dst, &src| *dst = convert(src));
}

/// As exact as `mul_add`, which without a compiler flag is a slow call.
fn normalized(byte: u8, channel: usize) -> f32 {
    (f64::from(byte) * f64::from(SCALE[channel]) + f64::from(BIAS[channel])) as f32
}

fn frames(src: &[u8], dst: &mut [f16]) {
    for (src, dst) in src.chunks(1080 * 1920 * 3).zip(dst.chunks_mut(1080 * 1920 * 3)) {
        let (src, mut dst) = (array(src, (1080 * 1920, 3)), array_mut(dst, (3, 1080 * 1920)));
        (0..3).for_each(|c| map(src.column(c), dst.row_mut(c), |byte| f16::from_f32(normalized(byte, c))));
    }
}

fn nchw32c(src: &[f32], dst: &mut [bf16]) {
    let (src, mut dst) = (array(src, (128, 250, 56 * 56)), array_mut(dst, (128, 8, 56 * 56, 32)));
    for (n, block) in ndarray::indices((128, 8)) {
        let real = (250 - 32 * block).min(32);
        let channels = src.slice(s![n, 32 * block..32 * block + real, ..]);
        map(channels.t(), dst.slice_mut(s![n, block, .., ..real]), bf16::from_f32);
        dst.slice_mut(s![n, block, .., real..]).fill(bf16::ZERO);
    }
}

fn panels(src: &[f16], dst: &mut [f16]) {
    let (src, mut dst) = (array(src, (8191, 8190)), array_mut(dst, (512, 1024, 16, 8)));
    for (i, j) in ndarray::indices((512, 1024)) {
        let (rows, columns, mut panel) =
            ((8191 - 16 * i).min(16), (8190 - 8 * j).min(8), dst.slice_mut(s![i, j, .., ..]));
        if rows * columns < panel.len() {
            panel.fill(f16::ZERO);
        }
        panel.slice_mut(s![..rows, ..columns]).assign(&src.slice(s![16 * i..16 * i + rows, 8 * j..8 * j + columns]));
    }
}

fn im2col(src: &[f16], dst: &mut [f16]) {
    let (src, mut dst) = (array(src, (32 * 64, 56, 56)), array_mut(dst, (32 * 64, 3, 3, 56, 56)));
    let mut padded = ndarray::Array2::from_elem((58, 58), f16::ZERO);
    for (image, mut columns) in src.outer_iter().zip(dst.outer_iter_mut()) {
        padded.slice_mut(s![1..57, 1..57]).assign(&image);
        for (kh, kw) in ndarray::indices((3, 3)) {
            columns.slice_mut(s![kh, kw, .., ..]).assign(&padded.slice(s![kh..kh + 56, kw..kw + 56]));
        }
    }
}

fn halo26(src: &[f64], mut dst: &mut [f32]) {
    let (fields, parts) = (array(src, (5, 132, 132, 132)), [2..4, 2..130, 128..130].map(Slice::from));
    for (z, y, x) in ndarray::indices((3, 3, 3)).into_iter().filter(|&region| region != (1, 1, 1)) {
        let region = fields.slice(s![.., parts[z], parts[y], parts[x]]);
        map(region, array_mut(dst.split_off_mut(..region.len()).unwrap(), region.dim()), |cell| cell as f32);
    }
}

/// Other uses, small and large.
fn others(report: &mut Report) -> Result<(), Error> {
    for (name, len) in [("cast_small", 64), ("cast_near", 50_000), ("cast_far", 40_000_000)] {
        let line = Descriptor::row_major(&[len])?;
        let peer = |src: &[f64], dst: &mut [f32]| map(array(src, len), array_mut(dst, len), |value| value as f32);
        run_time(report, (name, len, len), |src, dst| pack_with(&line, src, dst, Cast), peer);
        if len < 1000 {
            let plan = Plan::pack_with(&line, Cast)?;
            run_time(report, ("cast_small_planned", len, len), |src, dst| plan.run(src, dst), peer);
        }
    }

    let (pixels, normalize) = (Descriptor::row_major(&[719 * 1279, 3])?, Normalize::along(1, &SCALE, &BIAS));
    let ours = |src: &[u8], dst: &mut [f32]| pack_with(&pixels, src, dst, normalize);
    run_time(report, ("interleaved_u8_f32", pixels.size(), pixels.size()), ours, |src, dst| {
        let (src, mut dst) = (array(src, (719 * 1279, 3)), array_mut(dst, (719 * 1279, 3)));
        (0..3).for_each(|c| map(src.column(c), dst.column_mut(c), |byte| normalized(byte, c)));
    });

    let rgba = pixels.pad_to(1, 4)?;
    let ours = |src: &[u8], dst: &mut [u8]| pack_with(&rgba, src, dst, Fill(255));
    run_time(report, ("rgba_u8", pixels.size(), rgba.size()), ours, |src, dst| {
        let (src, mut dst) = (array(src, (719 * 1279, 3)), array_mut(dst, (719 * 1279, 4)));
        (0..3).for_each(|c| dst.column_mut(c).assign(&src.column(c)));
        dst.column_mut(3).fill(255);
    });

    let square = Descriptor::row_major(&[640, 427, 3])?.pad(1, 106, 107)?.permute(&[2, 0, 1])?;
    let ours = |src: &[u8], dst: &mut [f32]| pack_with(&square, src, dst, Normalize::along(0, &SCALE, &BIAS).fill(0.5));
    run_time(report, ("letterbox_u8_f32", square.required_len(), square.size()), ours, |src, dst| {
        let (src, mut dst) = (array(src, (640, 427, 3)), array_mut(dst, (3, 640, 640)));
        dst.fill(0.5);
        (0..3).for_each(|c| {
            map(src.slice(s![.., .., c]), dst.slice_mut(s![c, .., 106..533]), |byte| normalized(byte, c))
        });
    });

    let blocked = Descriptor::row_major(&[96, 100, 3721])?.pad_to(1, 16)?.split(1, 16)?.permute(&[0, 1, 3, 2])?;
    let ours = |src: &[bf16], dst: &mut [f32]| unpack_with(&blocked, src, dst, Cast);
    run_time(report, ("unblock_bf16_f32", blocked.size(), blocked.required_len()), ours, |src, dst| {
        let (src, mut dst) = (array(src, (96, 7, 3721, 16)), array_mut(dst, (96, 100, 3721)));
        for (n, c) in ndarray::indices((96, 100)) {
            map(src.slice(s![n, c / 16, .., c % 16]), dst.slice_mut(s![n, c, ..]), bf16::to_f32);
        }
    });

    let transposed = Descriptor::column_major(&[5003, 4096])?;
    let ours = |src: &[f64], dst: &mut [f32]| pack_with(&transposed, src, dst, Cast);
    run_time(report, ("transpose_f64_f32", transposed.size(), transposed.size()), ours, |src, dst| {
        map(array(src, (4096, 5003)).t(), array_mut(dst, (5003, 4096)), |value| value as f32);
    });

    for (name, planes, side) in [("border_small", 1, 6), ("border_f32", 30_000, 28)] {
        let framed = Descriptor::row_major(&[planes, side, side])?.pad(1, 1, 1)?.pad(2, 1, 1)?;
        let (src_len, dst_len) = (framed.required_len(), framed.size());
        let peer = |src: &[f32], dst: &mut [f32]| {
            let mut dst = array_mut(dst, (planes, side + 2, side + 2));
            dst.fill(0.0);
            dst.slice_mut(s![.., 1..=side, 1..=side]).assign(&array(src, (planes, side, side)));
        };
        run_time(report, (name, src_len, dst_len), |src, dst| seqpack::pack(&framed, src, dst), peer);
        if planes == 1 {
            let plan = Plan::pack(&framed)?;
            run_time(report, ("border_small_planned", src_len, dst_len), |src, dst| plan.run(src, dst), peer);
        }
    }
    Ok(())
}

fn main() -> Result<(), String> {
    host::pool()?.install(|| {
        let report = &mut Report::default();
        both_forms(report, workloads::frames(), frames);
        both_forms(report, workloads::nchw32c(), nchw32c);
        both_forms(report, workloads::panels(), panels);
        both_forms(report, workloads::im2col(), im2col);
        both_forms(report, workloads::halo26(), halo26);
        others(report).map_err(|error| error.to_string())?;
        report.finish()
    })
}

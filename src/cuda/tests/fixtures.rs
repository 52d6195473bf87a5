//! Plans of the workloads, and seeded random copies with their results from a naive index loop.

use fastrand::Rng;
use seqpack_testkit::random::{Pair, from_zero};
use seqpack_testkit::{Case, View, setting};

use crate::cuda::schedule::input::{Alignments, VectorizedNest, is_uniform};
use crate::element::{DType, ElementArguments, ElementOp, Numeric, OwnedArguments, with_element_types};
use crate::layout::BoundsPredicate;
use crate::plan::{Axis, CopyPlan, InlinePlan, StaticMask};

type OwnedPlan = CopyPlan<Vec<Axis>, Vec<BoundsPredicate>>;

pub fn build_plan(Pair { src, dst }: &Pair, op: ElementOp, mask: StaticMask) -> OwnedPlan {
    let mut plan = <InlinePlan>::scalar(op);
    [plan.nest.src_start, plan.nest.dst_start] = [src, dst].map(|view| from_zero(view.clone()).offset as isize);
    plan.nest.add_axes(&src.extents, [&src.strides, &dst.strides], mask, &mut []);
    plan.with_storage(plan.nest.axes.to_vec(), Vec::new())
}

/// The pack and the unpack of a workload, each with the byte offsets of its lowest addresses.
pub fn list_directions(case: &Case, mask: StaticMask) -> [(Pair, [u64; 2], VectorizedNest); 2] {
    let (packed, element_bytes) = (View::packed(&case.view.extents), case.element_bytes);
    [Pair { src: case.view.clone(), dst: packed.clone() }, Pair { src: packed, dst: case.view.clone() }].map(|pair| {
        let [src, dst] = [&pair.src, &pair.dst].map(|view| (view.bounds().unwrap().start * element_bytes) as u64);
        let plan = build_plan(&pair, ElementOp::Identity { element_bytes }, mask);
        (pair, [src, dst], VectorizedNest::new(&plan.as_ref(), true, Alignments::of(src, dst)))
    })
}

/// `SEED=n` selects other layouts than the default ones.
pub fn create_rng(stream: u64) -> Rng {
    Rng::with_seed(setting("SEED").unwrap_or(0) << 8 | stream)
}

/// A permutation of axes with extents from `choices`. Round ones reach the aligned kernels, and short ones form chains.
pub fn generate_permutation(rng: &mut Rng, element_bytes: usize, choices: &[usize]) -> Pair {
    let (mut extents, mut remaining) = (Vec::new(), 100_000 / element_bytes);
    while remaining >= 2 {
        remaining /= *extents.push_mut(remaining.min(*rng.choice(choices).unwrap()));
    }
    let mut axes: Vec<_> = View::packed(&extents).axes().collect();
    rng.shuffle(&mut axes);
    let (extents, mut strides): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
    strides.get_mut(rng.usize(..2 * extents.len())).into_iter().for_each(|stride| *stride *= -1);
    Pair { dst: View::packed(&extents), src: from_zero(View { extents, strides, offset: 0 }) }
}

/// An affine function's value at each index of a nest.
fn evaluate(axes: &[Axis], start: isize, step: impl Fn(usize) -> isize) -> Vec<isize> {
    let (extents, strides) = (0..axes.len()).rev().map(|i| (axes[i].extent, step(i))).unzip();
    View { extents, strides, offset: start as usize }.offsets().map(|offset| offset as isize).collect()
}

/// A predicate along one or two axes, or more at a high rank, that excludes up to a third of its range at each end.
fn generate_predicate(rng: &mut Rng, axes: &[Axis]) -> BoundsPredicate {
    let (mut steps, count) = ([0; _], rng.usize(1..=2).max(axes.len().saturating_sub(5)));
    rng.choose_multiple(0..axes.len(), count)
        .into_iter()
        .for_each(|i| steps[i] = rng.choice([1, 1, -1, 2, 8]).unwrap());
    let values = evaluate(axes, 0, |i| steps[i]);
    let (lowest, highest) = (values.iter().min().unwrap(), values.iter().max().unwrap());
    let [first, last] = [(); 2].map(|()| rng.isize(0..=(highest - lowest) / 3));
    BoundsPredicate { start: -lowest - first, steps, limit: highest - lowest + 1 - first - last }
}

/// An operand's start, its span, and its address at each index where all `predicates` hold.
fn list_addresses(
    axes: &[Axis],
    predicates: &[BoundsPredicate],
    stride: fn(&Axis) -> isize,
) -> (isize, usize, Vec<Option<usize>>) {
    let mut addresses = Vec::from_iter(evaluate(axes, 0, |i| stride(&axes[i])).into_iter().map(Some));
    for BoundsPredicate { start, steps, limit } in predicates {
        let values = evaluate(axes, *start, |i| steps[i]);
        for (address, value) in addresses.iter_mut().zip(values) {
            address.take_if(|_| !(0..*limit).contains(&value));
        }
    }
    let lowest = addresses.iter().flatten().copied().min().unwrap_or(0);
    let addresses = Vec::from_iter(addresses.iter().map(|address| Some(((*address)? - lowest) as usize)));
    (-lowest, addresses.iter().flatten().max().map_or(0, |highest| highest + 1), addresses)
}

pub struct TestCopy {
    pub plan: OwnedPlan,
    pub arguments: OwnedArguments,
    /// Each buffer's offset from an aligned address.
    pub misalignments: [usize; 2],
    /// The source, the destination, and the expected destination. Each starts at its operand's lowest address.
    pub buffers: [Vec<u8>; 3],
}

impl TestCopy {
    /// A copy with random data, and random predicates for the destination and the source.
    pub fn new(rng: &mut Rng, pair: &Pair, op: ElementOp, mask: StaticMask, [dst_count, src_count]: [u8; 2]) -> Self {
        let (mut plan, src_bytes, dst_bytes) = (build_plan(pair, op, mask), op.src_bytes(), op.dst_bytes());
        let (axes, set) = (&plan.nest.axes, &mut plan.predicates);
        (set.dst_count, set.src_count) = (dst_count, src_count);
        set.list.extend((0..dst_count + src_count).map(|_| generate_predicate(rng, axes)));
        let (dst_start, dst_span, dst_addresses) = list_addresses(axes, &set.list[..dst_count.into()], |axis| axis.dst);
        let (src_start, src_span, src_addresses) = list_addresses(axes, &set.list[dst_count.into()..], |axis| axis.src);

        let mut channel = BoundsPredicate { limit: 1, ..BoundsPredicate::ALWAYS_FALSE };
        if let Some(axis) = rng.choice(0..axes.len()).filter(|&axis| axes[axis].extent <= 2048) {
            (channel.steps[axis], channel.limit) = (1, axes[axis].extent as isize);
        }
        let is_affine = matches!(op, ElementOp::Normalize { .. });
        set.list.extend(is_affine.then_some(channel));
        let [scale, bias] = [(); 2].map(|()| Vec::from_iter((0..channel.limit).map(|_| rng.f32() - 0.5)));
        let is_zero_fill = dst_bytes < 100 && rng.bool();
        let [fill, mut src, dst] =
            [if is_zero_fill { 0 } else { dst_bytes }, src_span * src_bytes, dst_span * dst_bytes]
                .map(|len| Vec::from_iter((0..len).map(|_| rng.u8(..))));
        if let Some(dtypes) = op.dtypes() {
            let values = (0..src_span).map(|_| rng.f32() * 400.0 - 145.0);
            src = with_element_types!(dtypes, |S, _D| bytemuck::pod_collect_to_vec(&Vec::from_iter(
                values.map(<S as Numeric>::from_f32)
            )));
        }

        let mut expected = dst.clone();
        for (i, channel) in evaluate(axes, 0, |i| channel.steps[i]).into_iter().enumerate() {
            let normalize = |value: f32| {
                if is_affine { value.mul_add(scale[channel as usize], bias[channel as usize]) } else { value }
            };
            let mut element =
                match (src_addresses[i].map(|address| &src[address * src_bytes..][..src_bytes]), op.dtypes()) {
                    (Some(bytes), Some(dtypes)) => with_element_types!(dtypes, |S, D| {
                        let value = normalize(Numeric::to_f32(bytemuck::pod_read_unaligned::<S>(bytes)));
                        bytemuck::bytes_of(&<D as Numeric>::from_f32(value)).to_vec()
                    }),
                    (bytes, _) => bytes.unwrap_or(&fill).to_vec(),
                };
            element.resize(dst_bytes, 0);
            dst_addresses[i].inspect(|address| expected[address * dst_bytes..][..dst_bytes].copy_from_slice(&element));
        }
        (plan.nest.src_start, plan.nest.dst_start, set.src_span) =
            (src_start, dst_start, if set.list.is_empty() { 0 } else { src_span });
        let arguments = ElementArguments { fill: &fill, scale: &scale, bias: &bias, ..ElementArguments::DEFAULT };
        Self { plan, arguments: OwnedArguments::new(&arguments), misalignments: [0; 2], buffers: [src, dst, expected] }
    }

    /// A random layout. With `has_epilogue`, it may have padding and a conversion.
    pub fn generate(rng: &mut Rng, has_epilogue: bool) -> Self {
        const ELEMENT_SIZES: [usize; 15] = [1, 1, 1, 1, 2, 2, 2, 3, 4, 4, 6, 8, 12, 16, 48];
        let op = match rng.choice(DType::CONVERSION_PAIRS).filter(|_| has_epilogue && rng.bool()) {
            Some(&(src @ DType::U8, dst)) => ElementOp::Normalize { src, dst },
            Some(&(src, dst)) => ElementOp::Cast { src, dst },
            None => ElementOp::Identity { element_bytes: rng.choice(ELEMENT_SIZES).unwrap() },
        };
        let (bytes, is_permutation) = (op.src_bytes().max(op.dst_bytes()), rng.u8(..3) == 0);
        let pair = match is_permutation {
            true => generate_permutation(rng, bytes, &[2, 3, 4, 7, 8, 12, 16, 16, 32, 48, 64, 80, 128, 272]),
            false => Pair::new(rng, 60_000 / bytes),
        };
        let units = op.dtypes().map_or([1; 2], |(src, dst)| [src.size(), dst.size()]);
        let misalignments = units.map(|unit| if is_permutation || rng.bool() { 0 } else { unit * rng.usize(..40) });
        let partial = StaticMask { extents: rng.u32(..), strides: rng.u32(..) | rng.u32(..), predicates: rng.bool() };
        let mask = rng.choice([StaticMask::ALL, StaticMask::NONE, partial]).unwrap();
        let counts = [2, 3].map(|limit| if has_epilogue { rng.u8(..limit) } else { 0 });
        Self { misalignments, ..Self::new(rng, &pair, op, mask, counts) }
    }

    pub fn vectorize(&self) -> VectorizedNest {
        let alignments = Alignments::of(self.misalignments[0] as u64, self.misalignments[1] as u64);
        VectorizedNest::new(&self.plan.as_ref(), is_uniform(self.arguments.as_ref().fill), alignments)
    }
}

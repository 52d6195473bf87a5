//! Splits the values of a [`KernelPlan`] into the literals of a [`StructValue`] and its [`KernelArguments`].

use super::spec::Initializer::{self, Array};
use super::spec::Type::{self, Element, Flag, Instance, Integer};
use super::spec::{KernelArguments, KernelSpec, LoweredLaunch, StructValue, Template};
use crate::cuda::schedule::index_map::{IndexMap, OffsetPair, Runs};
use crate::cuda::schedule::input::Epilogue;
use crate::cuda::schedule::output::{
    Direct, KernelPlan, KernelVariant, Predicate, Prefetch, Shifted, Stores, Tile, Tiling,
};
use crate::cuda::schedule::value::{KernelValue, literal};
use crate::element::{ElementArguments, ElementOp};
use crate::error::CudaError;

/// Lowers the kernel of a single copy.
pub(crate) fn lower_copy(
    plan: &KernelPlan,
    arguments: &ElementArguments<'_>,
    parameter_limit: usize,
) -> Result<LoweredLaunch, CudaError> {
    let (copy, arguments) = lower_kernel(plan, arguments)?;
    Ok((KernelSpec::new_copy(copy, &arguments, parameter_limit), arguments))
}

pub(super) fn lower_kernel(
    plan: &KernelPlan,
    element_arguments: &ElementArguments<'_>,
) -> Result<(StructValue, KernelArguments), CudaError> {
    let block_count = i32::try_from(plan.block_count()).map_err(|_| CudaError::GridTooLarge)? as u32;
    let arguments = KernelArguments { region_count: 1, block_count, ..KernelArguments::default() };
    let mut lowering = Lowering { arguments, word: plan.word };
    let copy = match &plan.variant {
        KernelVariant::Direct(direct) => lowering.lower_direct(direct),
        KernelVariant::Shifted(shifted) => lowering.lower_shifted(shifted),
        KernelVariant::Tile(tile) => lowering.lower_tile(tile),
    };
    lowering.arguments.write_table(element_arguments);
    Ok((copy, lowering.arguments))
}

/// The number of bits that a value may use.
#[derive(Clone, Copy, PartialEq)]
enum Width {
    /// An index within a tile, in a `u32`.
    U15,
    U32,
    U64,
}
use Width::{U15, U32, U64};

impl Width {
    fn of(is_wide: bool) -> Self {
        if is_wide { U64 } else { U32 }
    }

    fn to_type(self) -> Type {
        Type::Unsigned { is_wide: self == U64 }
    }
}

fn get_depth(map: &IndexMap) -> Type {
    Integer(map.carries.len() as i64)
}

/// A struct's initializer, in which each field is an [`Initializer`] or a 32-bit [`KernelValue`].
macro_rules! fields {
    ($lowering:ident; $($field:ident: $value:expr),*) => {
        Initializer::Struct(vec![$((stringify!($field), $value.lower($lowering))),*])
    };
}

impl Initializer {
    fn lower(self, _: &mut Lowering) -> Self {
        self
    }
}

impl KernelValue {
    fn lower(self, lowering: &mut Lowering) -> Initializer {
        lowering.lower_value(self, U32)
    }
}

/// Each method appends the arguments that its result refers to.
struct Lowering {
    arguments: KernelArguments,
    word: i64,
}

impl Lowering {
    fn lower_value(&mut self, KernelValue { value, is_static }: KernelValue, width: Width) -> Initializer {
        let (index, is_wide) = (self.arguments.values.len(), width == U64);
        if is_static {
            let value = if is_wide { value as u64 } else { u64::from(value as u32) };
            return Initializer::Literal { value, is_wide };
        }
        self.arguments.values.extend(&[value as u32, (value >> 32) as u32][..=is_wide.into()]);
        Initializer::Argument { index, is_wide }
    }

    fn lower_offsets(&mut self, OffsetPair { from, to }: OffsetPair, width: Width) -> Initializer {
        fields!(self; from: self.lower_value(from, width), to: self.lower_value(to, width))
    }

    /// With `shift: ⌈log₂ d⌉`, `⌈2^(bits + shift) / d⌉` divides every number of that many bits exactly.
    fn lower_divisor(&mut self, divisor: KernelValue, width: Width) -> Initializer {
        let bits = if width == U64 { 63 } else { 31 };
        let is_power_of_two = divisor.is_static && (divisor.value as u64).is_power_of_two();
        let shift = match width {
            U15 if !is_power_of_two => literal(0),
            _ => divisor.map(|value| (value as u64).next_power_of_two().ilog2().into()),
        };
        let multiplier = divisor.map(|value| (1u128 << (bits + shift.value)).div_ceil(value as u128) as i64);
        fields!(self; multiplier: self.lower_value(multiplier, width), shift: shift,
            is_power_of_two: Initializer::Flag(is_power_of_two))
    }

    fn lower_map(&mut self, map: &IndexMap, index: Width, offset: Width) -> Initializer {
        fields!(self; start: self.lower_offsets(map.start, offset), step: self.lower_offsets(map.step, offset),
        carries: Array(Vec::from_iter(map.carries.iter().map(|carry| {
            fields!(self; period: self.lower_divisor(carry.period, index), jump: self.lower_offsets(carry.jump, offset))
        }))))
    }

    fn lower_runs(&mut self, runs: &Runs, index: Width, offset: Width) -> Initializer {
        let &Runs { count, bytes, chunks, ref map } = runs;
        fields!(self; items: self.lower_value(chunks * count, index), bytes: self.lower_value(bytes, index),
            chunks: self.lower_value(chunks, index), by_chunks: self.lower_divisor(chunks, index),
            map: self.lower_map(map, index, offset))
    }

    fn lower_tiling(&mut self, tiling: &Tiling, offset: Width) -> Initializer {
        fields!(self; map: self.lower_map(&tiling.map, U32, offset), cuts: Array(Vec::from(tiling.cuts.map(|cut| {
            fields!(self; by_step: self.lower_divisor(cut.blocks_per_step, U32),
                by_period: self.lower_divisor(cut.blocks_per_step * cut.tiles, U32), tiles: cut.tiles,
                last_tile_shift: self.lower_offsets(cut.last_tile_shift, offset),
                step: cut.slide[0], last: cut.slide[1])
        }))))
    }

    fn lower_epilogue(&mut self, epilogue: &Option<Epilogue<Predicate>>, index: Width, offset: Width) -> StructValue {
        let Some(Epilogue { op, src_count, dst_count, predicates, table }) = epilogue else {
            return (Instance(Template::IdentityEpilogue, vec![Integer(self.word)]), fields!(self;));
        };
        let initializers = Vec::from_iter(predicates.iter().map(|Predicate { limit, words, tiles }| {
            let (limit, words) = (self.lower_value(*limit, offset), self.lower_map(words, index, offset));
            let Some((tiling, [lowest, highest])) = tiles else { return fields!(self; limit: limit, words: words) };
            fields!(self; limit: limit, words: words, blocks: self.lower_tiling(tiling, offset),
                lowest: self.lower_value(*lowest, offset), highest: self.lower_value(*highest, offset))
        }));
        let start = self.arguments.values.len();
        self.arguments.table = Some((start, *table));
        self.arguments.values.resize(start + table.lane_count(), 0);

        let is_affine = Flag(matches!(op, ElementOp::Normalize { .. }));
        let op = match op.dtypes() {
            None => Instance(Template::Identity, vec![Integer(self.word), Flag(table.fill_words > 1)]),
            Some((src, dst)) => Instance(Template::Convert, vec![Element(src), Element(dst), is_affine]),
        };
        let first = predicates.first();
        let block_depth = first.and_then(|each| each.tiles.as_ref()).map_or(Integer(0), |each| get_depth(&each.0.map));
        let depth = first.map_or(Integer(0), |each| get_depth(&each.words));
        let [src_count, dst_count] = [src_count, dst_count].map(|&count| Integer(count.into()));
        let arguments = vec![op, src_count, dst_count, index.to_type(), offset.to_type(), block_depth, depth];
        let initializer = fields!(self; predicates: Array(initializers), table: Initializer::Pointer { index: start });
        (Instance(Template::PredicatedEpilogue, arguments), initializer)
    }

    fn lower_direct(&mut self, direct: &Direct) -> StructValue {
        let (map, width) = (&direct.map, Width::of(direct.is_wide));
        let (epilogue_type, epilogue) = self.lower_epilogue(&direct.epilogue, width, width);
        let arguments = vec![epilogue_type, Integer(direct.items_per_thread), width.to_type(), get_depth(map)];
        let initializer = fields!(self; epilogue: epilogue, items: self.lower_value(map.items, width),
            map: self.lower_map(map, width, width));
        (Instance(Template::Direct, arguments), initializer)
    }

    fn lower_shifted(&mut self, shifted: &Shifted) -> StructValue {
        let (runs, width) = (&shifted.runs, Width::of(shifted.is_wide));
        let initializer = fields!(self; src_span: self.lower_value(shifted.src_span, U64), lead_mask: shifted.lead_mask,
            runs: self.lower_runs(runs, width, width));
        (Instance(Template::Shifted, vec![Integer(self.word), width.to_type(), get_depth(&runs.map)]), initializer)
    }

    fn lower_tile(&mut self, tile: &Tile) -> StructValue {
        let (offset, tiling_width) = (Width::of(tile.is_wide), Width::of(tile.is_tiling_wide));
        let index = if tile.has_15_bit_indices { U15 } else { U32 };
        let (epilogue_type, epilogue) = self.lower_epilogue(&tile.epilogue, index, offset);
        let (prefetch_type, stores_type);
        let initializer = fields!(self; epilogue: epilogue, src_span: self.lower_value(tile.src_span, U64),
            swizzle: fields!(self; shift: tile.swizzle.shift, mask: tile.swizzle.mask),
            tiling: self.lower_tiling(&tile.tiling, tiling_width),
            prefetch: { let value; (prefetch_type, value) = self.lower_prefetch(&tile.prefetch, index, offset); value },
            slide: tile.slide, shared_steps: Array(tile.shared_steps.map(|step| self.lower_value(step, U32)).into()),
            loads: self.lower_runs(&tile.loads, index, offset),
            stores: { let value; (stores_type, value) = self.lower_stores(&tile.stores, index, offset); value });
        self.arguments.shared_bytes = tile.reserved_bytes as u32;
        let tiling_type = Instance(Template::Tiling, vec![tiling_width.to_type(), get_depth(&tile.tiling.map)]);
        let (is_aligned, depth) = (Flag(tile.is_src_aligned), get_depth(&tile.loads.map));
        let arguments =
            vec![epilogue_type, is_aligned, offset.to_type(), depth, tiling_type, prefetch_type, stores_type];
        (Instance(Template::Tile, arguments), initializer)
    }

    fn lower_prefetch(&mut self, prefetch: &Prefetch, index: Width, offset: Width) -> StructValue {
        let &Prefetch { distance, blocks, src_runs, ref dst } = prefetch;
        let initializer = match dst {
            None => fields!(self; distance: distance, blocks: blocks, src_runs: src_runs),
            Some(dst) => fields!(self; distance: distance, blocks: blocks, src_runs: src_runs, dst_runs: dst.count,
                dst_bytes: dst.bytes, is_whole: dst.is_whole, slide: dst.slide,
                dst_map: self.lower_map(&dst.map, index, offset)),
        };
        let (is_used, depth) =
            (!blocks.is_static || blocks.value > 0, dst.as_ref().map_or(Integer(0), |dst| get_depth(&dst.map)));
        (Instance(Template::Prefetch, vec![Flag(is_used), Flag(dst.is_some()), offset.to_type(), depth]), initializer)
    }

    fn lower_stores(&mut self, stores: &Stores, index: Width, offset: Width) -> StructValue {
        match *stores {
            Stores::Aligned { count, items, active_threads, transpose_step: step, is_linear, slide, ref map } => {
                let arguments =
                    vec![Integer(count), Flag(step.is_some()), Flag(is_linear), offset.to_type(), get_depth(map)];
                let initializer = fields!(self; items: items, active_threads: active_threads, slide: slide,
                    transpose_step: self.lower_value(step.unwrap_or(literal(0)), offset),
                    map: self.lower_map(map, index, offset));
                (Instance(Template::AlignedStores, arguments), initializer)
            }
            Stores::Unaligned { count, segment, is_overlapping, first_extent, slides, ref along_run, ref runs } => {
                let (run_depth, depth) = (get_depth(along_run), get_depth(&runs.map));
                let arguments = vec![Integer(count), Integer(segment), offset.to_type(), run_depth, depth];
                let initializer = fields!(self; is_overlapping: is_overlapping, run_count: runs.count,
                    first_extent: first_extent, word_slide: slides[0], run_slide: slides[1],
                    along_run: self.lower_map(along_run, index, U32), runs: self.lower_runs(runs, index, offset));
                (Instance(Template::UnalignedStores, arguments), initializer)
            }
        }
    }
}

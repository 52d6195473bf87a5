//! Writes a layout's address function as CUDA C, for users' own kernels.

use core::fmt::{self, Display, Formatter};

use super::join;
use crate::error::{Label, LayoutError};
use crate::layout::{BoundsPredicate, DescriptorRef, MAX_RANK, packed_strides};

/// `name` is the only user text that reaches the source, so it must be exactly one identifier.
pub(super) fn check_identifier(name: &str) -> Result<(), LayoutError> {
    let is_allowed = |at, c: char| c == '_' || c.is_ascii_alphabetic() || at > 0 && c.is_ascii_digit();
    let at = match name.char_indices().find(|&(at, c)| !is_allowed(at, c)) {
        Some((at, _)) => at,
        None if name.is_empty() => 0,
        None => return Ok(()),
    };
    Err(LayoutError::Syntax { expected: "a C identifier", found: Label::first_character(&name[at..]), at })
}

fn format_affine(start: isize, steps: &[isize], extents: &[usize]) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{start}LL")?;
        for (axis, (&extent, &step)) in extents.iter().zip(steps).enumerate() {
            if extent > 1 && step != 0 {
                write!(f, " {} i{axis} * {}LL", if step < 0 { '-' } else { '+' }, step.unsigned_abs())?;
            }
        }
        Ok(())
    })
}

pub(super) fn write_functions(f: &mut Formatter<'_>, view: DescriptorRef<'_>, name: &str) -> fmt::Result {
    const PREFIX: &str = "__host__ __device__ inline long long";
    let extents = view.extents();
    let (offset, strides, predicates) = match view {
        DescriptorRef::Strided(view) => (view.offset() as isize, view.strides(), &[][..]),
        DescriptorRef::Padded(view) => (view.raw_offset(), view.raw_strides(), view.predicates()),
    };
    writeln!(f, "{PREFIX} {name}({}) {{", join(extents.len(), ", ", |f, axis| write!(f, "long long i{axis}")))?;
    for BoundsPredicate { start, steps, limit } in predicates {
        let position = format_affine(*start, steps, extents);
        writeln!(f, "    if ((unsigned long long)({position}) >= {limit}ULL) return -1;")?;
    }
    writeln!(f, "    return {};\n}}", format_affine(offset, strides, extents))?;

    // Dividing 32-bit numbers is several times cheaper on a GPU.
    let position_type = if view.size() <= u32::MAX as usize { "unsigned" } else { "unsigned long long" };
    let mut divisors = [0; MAX_RANK];
    packed_strides(extents, &mut divisors);
    let indices = join(extents.len(), ", ", |f, axis| match view.size() {
        0 => f.write_str("0"),
        _ => write!(f, "position / {}U % {}U", divisors[axis], extents[axis]),
    });
    writeln!(f, "{PREFIX} {name}_packed({position_type} position) {{\n    return {name}({indices});\n}}")
}

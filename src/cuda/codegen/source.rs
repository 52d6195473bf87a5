//! Prints a [`KernelSpec`] as CUDA C++. A spec holds only numbers and this crate's names, never a user's text.

use std::collections::{HashSet, VecDeque};
use std::fmt::{self, Display};

use super::spec::{ENTRY_NAME, Initializer, KernelSpec, Signature, Template, Type};
use crate::cuda::schedule::value::THREADS;

impl Template {
    /// The file that defines the template, unless that file is already included.
    fn get_definition(self) -> &'static str {
        match self {
            Self::Direct => include_str!("kernels/direct.cu"),
            Self::Shifted => include_str!("kernels/shifted.cu"),
            Self::Tile => include_str!("kernels/tile.cu"),
            Self::Prefetch => include_str!("kernels/prefetch.cu"),
            Self::AlignedStores => include_str!("kernels/aligned_stores.cu"),
            Self::UnalignedStores => include_str!("kernels/unaligned_stores.cu"),
            Self::PredicatedEpilogue => include_str!("kernels/epilogue.cu"),
            Self::Convert => include_str!("kernels/dtypes.cu"),
            Self::Tiling | Self::IdentityEpilogue | Self::Identity => "",
        }
    }
}

const COMMON_DEFINITIONS: &str =
    concat!(include_str!("kernels/memory.cu"), include_str!("kernels/index.cu"), include_str!("kernels/entry.cu"));

/// The definitions that `specs` need. Parsing the other files would cost milliseconds.
pub(crate) fn print_definitions<'a>(specs: impl Iterator<Item = &'a KernelSpec> + Clone) -> String {
    let mut source = format!("#define THREADS {THREADS}\n{COMMON_DEFINITIONS}");
    let is_batch = specs.clone().any(|spec| matches!(spec.signature, Signature::Batch { .. }));
    source.extend(is_batch.then_some(include_str!("kernels/batch.cu")));
    // Breadth first, so a template's file follows that of the template that it is an argument of.
    let mut types = VecDeque::from_iter(specs.flat_map(|spec| &*spec.copies).map(|copy| &copy.0));
    let mut included = HashSet::new();
    while let Some(next) = types.pop_front() {
        if let Type::Instance(template, arguments) = next {
            source.extend(included.insert(template).then(|| template.get_definition()));
            types.extend(arguments);
        }
    }
    source
}

pub(crate) fn print_entry_point(KernelSpec { signature, copies }: &KernelSpec) -> String {
    let mut kernels = copies.iter().map(|(kernel_type, initializer)| format!("{kernel_type}{initializer}"));
    let (parameter, prologue) = match *signature {
        Signature::Copy { argument_count: 0 } => (String::new(), ""),
        Signature::Copy { argument_count } => {
            (format!(", PARAMETER Arguments<{argument_count}> arguments"), "const u32* a = arguments.values;")
        }
        Signature::IndirectCopy => (", const u32* __restrict__ a".into(), ""),
        Signature::Batch { region_capacity: regions, argument_capacity: arguments } => {
            let print_case = |(i, copy)| format!("case {i}: return {copy}.run(work.src, work.dst, work.block);\n");
            return format!(
                "ENTRY {ENTRY_NAME}(PARAMETER Addresses<{regions}> addresses,
                    PARAMETER Regions<{regions}, {arguments}> regions) {{
                Work work = regions.find(addresses, blockIdx.x);
                const u32* a = work.arguments;
                switch (work.variant) {{\n{}}}\n}}\n",
                String::from_iter(kernels.enumerate().map(print_case))
            );
        }
    };
    let copy = kernels.next().expect("a single copy has one kernel");
    format!(
        "ENTRY {ENTRY_NAME}(const u8* src, u8* dst{parameter}) {{ {prologue}\n{copy}.run(src, dst, blockIdx.x);\n}}\n"
    )
}

fn join<T: Display>(items: impl Iterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        items.clone().enumerate().try_for_each(|(i, item)| write!(f, "{}{item}", if i == 0 { "" } else { ", " }))
    })
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instance(template, arguments) => write!(f, "{template:?}<{}>", join(arguments.iter())),
            Self::Unsigned { is_wide } => f.write_str(if *is_wide { "u64" } else { "u32" }),
            Self::Element(dtype) => write!(f, "dtype_{}", dtype.name()),
            Self::Integer(value) => value.fmt(f),
            Self::Flag(value) => value.fmt(f),
        }
    }
}

/// The arguments are the array `a`.
impl Display for Initializer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal { value, is_wide } => write!(f, "{value}{}", if *is_wide { "ull" } else { "u" }),
            Self::Argument { index, is_wide: false } => write!(f, "a[{index}]"),
            Self::Argument { index, is_wide: true } => write!(f, "join(a[{index}], a[{}])", index + 1),
            Self::Pointer { index } => write!(f, "a + {index}"),
            Self::Flag(value) => value.fmt(f),
            Self::Array(items) => write!(f, "{{{}}}", join(items.iter())),
            Self::Struct(fields) => {
                write!(f, "{{{}}}", join(fields.iter().map(|(name, value)| format!(".{name}={value}"))))
            }
        }
    }
}

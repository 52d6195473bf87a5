//! The identity of a kernel, and the values that a launch passes to it.

use std::sync::Arc;

use crate::cuda::schedule::input::TableLayout;
use crate::element::{DType, ElementArguments};
use crate::error::CudaError;

/// The name of every kernel's entry point.
pub(crate) const ENTRY_NAME: &str = "seqpack_copy";

/// A source of machine code for one device.
pub(crate) trait KernelProvider {
    /// The largest total size of a kernel's parameters, in bytes.
    fn parameter_limit(&self) -> usize;

    /// A cubin, or PTX that ends in a zero byte, in which [`ENTRY_NAME`] implements `spec`.
    fn get_image(&self, spec: &KernelSpec) -> Result<Vec<u8>, CudaError>;
}

/// Everything that a kernel's machine code depends on, apart from the device.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct KernelSpec {
    pub signature: Signature,
    /// One, unless the kernel is a batch's.
    pub copies: Arc<[StructValue]>,
}

pub(crate) type LoweredLaunch = (KernelSpec, KernelArguments);

/// The parameters of an entry point. Addresses are the operands' lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Signature {
    /// Two addresses, and the arguments unless there are none.
    Copy { argument_count: usize },
    /// Two addresses, and the address of arguments that exceed the parameter limit.
    IndirectCopy,
    /// The `Addresses` and the `Regions` of `batch.cu`.
    Batch { region_capacity: usize, argument_capacity: usize },
}

impl KernelSpec {
    pub fn new_copy(copy: StructValue, arguments: &KernelArguments, parameter_limit: usize) -> Self {
        let signature = match arguments.values.len() {
            argument_count if 16 + 4 * argument_count <= parameter_limit => Signature::Copy { argument_count },
            _ => Signature::IndirectCopy,
        };
        Self { signature, copies: [copy].into() }
    }
}

/// An instance of a kernel's struct, or of one of its members.
pub(crate) type StructValue = (Type, Initializer);

/// The class templates that a [`Type`] can instantiate. Each variant has its C++ name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Template {
    Direct,
    Shifted,
    Tile,
    Tiling,
    Prefetch,
    AlignedStores,
    UnalignedStores,
    IdentityEpilogue,
    PredicatedEpilogue,
    Identity,
    Convert,
}

/// A C++ type, or another template argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Instance(Template, Vec<Type>),
    Unsigned { is_wide: bool },
    Element(DType),
    Integer(i64),
    Flag(bool),
}

/// The value of a field. An index refers to [`KernelArguments::values`], of which a wide argument takes two. A struct
/// names its fields in the order of their declaration, and those that it omits are zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Initializer {
    Literal { value: u64, is_wide: bool },
    Argument { index: usize, is_wide: bool },
    Pointer { index: usize },
    Flag(bool),
    Array(Vec<Initializer>),
    Struct(Vec<(&'static str, Initializer)>),
}

/// The values of a launch that do not depend on its buffers.
#[derive(Clone, Default)]
pub(crate) struct KernelArguments {
    pub values: Vec<u32>,
    /// The index in `values` of the epilogue's table.
    pub table: Option<(usize, TableLayout)>,
    pub region_count: usize,
    /// At most `i32::MAX`.
    pub block_count: u32,
    pub shared_bytes: u32,
}

impl KernelArguments {
    /// Sets the fill value, the scale and the bias.
    #[inline]
    pub fn write_table(&mut self, arguments: &ElementArguments<'_>) {
        self.table.inspect(|&(start, table)| table.write(arguments, &mut self.values[start..]));
    }
}

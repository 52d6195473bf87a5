//! Typed queries of a range of managed memory.

use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;

use cudarc::driver::CudaContext;

use super::driver::{decode_device, get_attributes};
use crate::{DeviceId, Error};

/// A property of a range of managed memory, whose value is a `T`.
///
/// It holds only if it holds for every page of the range: a range whose pages differ has `false` or `None`.
#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Attribute<T> {
    /// Its `CUmem_range_attribute`.
    code: u32,
    answer: PhantomData<fn() -> T>,
}

macro_rules! define_attributes {
    ($($(#[$doc:meta])* $name:ident: $answer:ty = $code:literal;)*) => {
        $(impl Attribute<$answer> {
            $(#[$doc])*
            pub const $name: Self = Self { code: $code, answer: PhantomData };
        })*

        impl<T> fmt::Debug for Attribute<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str([$(stringify!($name)),*][self.code as usize - 1])
            }
        }
    };
}
define_attributes! {
    /// Whether the range is advised as read-mostly.
    READ_MOSTLY: bool = 1;
    /// The device that is advised as its preferred location.
    PREFERRED_LOCATION: Option<DeviceId> = 2;
    /// The devices that are advised to access it, in order.
    ACCESSED_BY: Vec<DeviceId> = 3;
    /// Where it was last requested to be prefetched, whether or not it has arrived.
    LAST_PREFETCH_LOCATION: Option<DeviceId> = 4;
    /// The type of the preferred location. It needs a driver for CUDA 12.2, as do the next three.
    PREFERRED_LOCATION_TYPE: Option<LocationType> = 5;
    /// The number of the preferred GPU or NUMA node. The host as a whole has none.
    PREFERRED_LOCATION_ID: Option<u32> = 6;
    /// The type of the last prefetch's location.
    LAST_PREFETCH_LOCATION_TYPE: Option<LocationType> = 7;
    /// The number of the last prefetch's GPU or NUMA node. The host as a whole has none.
    LAST_PREFETCH_LOCATION_ID: Option<u32> = 8;
}

impl<T> Clone for Attribute<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Attribute<T> {}

/// A type of location for managed memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum LocationType {
    /// A GPU.
    Device,
    /// The host, on any NUMA node.
    Host,
    /// One NUMA node of the host.
    HostNuma,
}

/// An [`Attribute`], or a tuple of them, which takes one call to the driver.
pub trait Attributes: Copy + sealed::Sealed {
    /// The attribute's value, or a tuple of the values.
    type Answer;

    /// One bit for each `CUmem_range_attribute` that `decode` reads.
    #[doc(hidden)]
    fn code_mask(self) -> u32;

    /// `values` is indexed by the `CUmem_range_attribute`.
    #[doc(hidden)]
    fn decode(self, values: &[Vec<i32>]) -> Self::Answer;
}

mod sealed {
    pub trait Sealed {}
    impl<T> Sealed for super::Attribute<T> {}
}

fn decode_location_type(value: i32) -> Option<LocationType> {
    [LocationType::Device, LocationType::Host, LocationType::HostNuma].get(value.wrapping_sub(1) as usize).copied()
}

/// An id is meaningless without its type, which is the preceding attribute.
macro_rules! impl_attributes {
    ($($answer:ty: |$($preceding:ident,)? [$value:ident]| $decode:expr;)*) => {$(
        impl Attributes for Attribute<$answer> {
            type Answer = $answer;

            fn code_mask(self) -> u32 {
                1 << self.code $(| { let $preceding = self.code - 1; 1 << $preceding })?
            }

            fn decode(self, values: &[Vec<i32>]) -> $answer {
                $(let $preceding = values[self.code as usize - 1][0];)?
                let $value = &values[self.code as usize];
                $decode
            }
        }
    )*};
}
impl_attributes! {
    bool: |[value]| value[0] != 0;
    Option<DeviceId>: |[value]| decode_device(value[0]);
    Vec<DeviceId>: |[value]| BTreeSet::from_iter(value.iter().copied().filter_map(decode_device)).into_iter().collect();
    Option<LocationType>: |[value]| decode_location_type(value[0]);
    Option<u32>: |location, [value]| {
        decode_location_type(location).filter(|&location| location != LocationType::Host).and(value[0].try_into().ok())
    };
}

macro_rules! impl_tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl_tuples!($($rest)*);

        impl<$first, $($rest),*> sealed::Sealed for ($first, $($rest),*) {}

        #[expect(non_snake_case)]
        impl<$first: Attributes, $($rest: Attributes),*> Attributes for ($first, $($rest),*) {
            type Answer = ($first::Answer, $($rest::Answer),*);

            fn code_mask(self) -> u32 {
                let ($first, $($rest),*) = self;
                $first.code_mask() $(| $rest.code_mask())*
            }

            fn decode(self, values: &[Vec<i32>]) -> Self::Answer {
                let ($first, $($rest),*) = self;
                ($first.decode(values), $($rest.decode(values)),*)
            }
        }
    };
}
impl_tuples!(A B C D E F G H);

/// A query of any range of addresses, as a value that can be compared, hashed and stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RangeQuery<A> {
    /// An [`Attribute`], or a tuple of them.
    pub attribute: A,
    /// The device pointer at which the range starts.
    pub address: u64,
    /// The range's length.
    pub bytes: usize,
}

impl<A: Attributes> RangeQuery<A> {
    /// Queries the driver.
    ///
    /// # Errors
    /// If the range is empty or is not managed memory, or the driver is too old for the attribute.
    pub fn run(&self, context: &CudaContext) -> Result<A::Answer, Error> {
        Ok(self.attribute.decode(&get_attributes(context, self.address, self.bytes, self.attribute.code_mask())?))
    }
}

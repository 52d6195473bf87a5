//! Names of devices, such as `cuda:1`.

use core::fmt;
use core::str::FromStr;

use crate::error::{Label, ParseDeviceError};

/// A kind of processor. Copies run on the first two; the others can be named, as in a shared configuration file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DeviceType {
    /// The host.
    Cpu,
    /// An NVIDIA GPU.
    Cuda,
    /// An Apple GPU.
    Metal,
    /// An AMD GPU.
    Rocm,
}

impl DeviceType {
    const ALL: [Self; 4] = [Self::Cpu, Self::Cuda, Self::Metal, Self::Rocm];

    const fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Metal => "metal",
            Self::Rocm => "rocm",
        }
    }
}

impl fmt::Display for DeviceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A device's type and zero-based index, ordered by type and then index. The default is `cuda:0`.
///
/// ```
/// use seqpack::DeviceId;
///
/// assert_eq!(" CUDA:1 ".parse(), Ok(DeviceId::cuda(1)));
/// assert_eq!("cpu".parse::<DeviceId>().unwrap().to_string(), "cpu:0");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DeviceId {
    device_type: DeviceType,
    index: u32,
}

impl DeviceId {
    /// The host: `cpu:0`.
    pub const CPU: Self = Self::new(DeviceType::Cpu, 0);

    /// Names a device, which need not exist.
    pub const fn new(device_type: DeviceType, index: u32) -> Self {
        Self { device_type, index }
    }

    /// Names a CUDA device.
    pub const fn cuda(index: u32) -> Self {
        Self::new(DeviceType::Cuda, index)
    }

    /// The kind of processor.
    pub const fn device_type(self) -> DeviceType {
        self.device_type
    }

    /// The position among the devices of its type.
    pub const fn index(self) -> u32 {
        self.index
    }
}

impl Default for DeviceId {
    fn default() -> Self {
        Self::cuda(0)
    }
}

impl fmt::Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.device_type, self.index)
    }
}

impl FromStr for DeviceId {
    type Err = ParseDeviceError;

    fn from_str(text: &str) -> Result<Self, ParseDeviceError> {
        if let Some(at) = text.find(|character: char| !character.is_ascii_graphic() && !character.is_whitespace()) {
            return Err(ParseDeviceError::StrayCharacter(Label::first_character(&text[at..])));
        }
        let (name, index) = text.split_once(':').unwrap_or((text, "0"));
        let (name, index) = (name.trim(), index.trim());
        let device_type = DeviceType::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(name));
        let device_type = device_type.ok_or(ParseDeviceError::UnknownType)?;
        let is_decimal = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        let index = match index {
            "" => Err(ParseDeviceError::MissingIndex),
            _ if is_decimal(index) => index.parse().map_err(|_| ParseDeviceError::IndexTooLarge),
            _ if index.contains(':') => Err(ParseDeviceError::ExtraColon),
            _ if index.strip_prefix('-').is_some_and(is_decimal) => Err(ParseDeviceError::NegativeIndex),
            _ => Err(ParseDeviceError::IndexNotDecimal),
        }?;
        Ok(Self::new(device_type, index))
    }
}

/// An id is saved as its text, so that a configuration file holds `device = "cuda:1"`.
#[cfg(feature = "serde")]
mod as_text {
    use serde::de::{self, Deserialize, Deserializer, Visitor};
    use serde::{Serialize, Serializer};

    use super::{DeviceId, fmt};

    impl Serialize for DeviceId {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_str(self)
        }
    }

    impl<'de> Deserialize<'de> for DeviceId {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_str(Text)
        }
    }

    struct Text;

    impl Visitor<'_> for Text {
        type Value = DeviceId;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a device such as \"cpu\" or \"cuda:1\"")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<DeviceId, E> {
            text.parse().map_err(|error| E::custom(format_args!("{text:?}: {error}")))
        }
    }
}

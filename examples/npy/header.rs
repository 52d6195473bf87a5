//! Reads and writes the header of a `.npy` file, in format versions 1.0 to 3.0.

use std::io::Read;

use super::Result;
use super::literal::{Literal, Value};

const MAGIC: &[u8] = b"\x93NUMPY";
/// The data starts at a multiple of this many bytes.
const DATA_ALIGNMENT: usize = 64;
/// NumPy reserves this many digits for the first extent, so that an append can update the header in place.
const GROWTH_AXIS_DIGITS: usize = 21;

pub struct Header {
    /// The dtype's source text, which is written back unchanged.
    descr: Vec<u8>,
    /// Whether `descr` needs the UTF-8 of version 3.0. Earlier versions are Latin-1.
    needs_utf8: bool,
    pub item_size: u64,
    pub fortran_order: bool,
    pub shape: Vec<u64>,
}

impl Header {
    /// Leaves `reader` at the first byte of the data.
    pub fn read(reader: &mut impl Read) -> Result<Self> {
        let magic = read_up_to(reader, MAGIC.len())?;
        match magic.as_slice() {
            MAGIC => {}
            [] => return Err("it is empty".into()),
            [b'P', b'K', ..] => return Err("it is a zip archive, such as .npz: extract the .npy file first".into()),
            _ => return Err(format!("it is not a .npy file: it starts with \"{}\"", magic.escape_ascii()).into()),
        }
        let version = read_field(reader, 2, "format version")?;
        let length_size = match version[..] {
            [1, 0] => 2,
            [2 | 3, 0] => 4,
            _ => return Err(format!("its format version is {}.{}, not 1.0, 2.0 or 3.0", version[0], version[1]).into()),
        };
        let mut length = [0; 4];
        length[..length_size].copy_from_slice(&read_field(reader, length_size, "header length")?);
        let text = read_field(reader, u32::from_le_bytes(length) as usize, "header")?;

        let Value::Dict(entries) = Literal::parse(&text)?.value else {
            return Err("its header is not a dictionary".into());
        };
        let get_entry = |name: &str| {
            let is_key = |key: &Literal| matches!(key.value, Value::String(key) if key == name.as_bytes());
            let entry = entries.as_chunks().0.iter().rfind(|[key, _]| is_key(key));
            entry.map(|[_, value]| value).ok_or_else(|| format!("its header has no '{name}' key"))
        };
        let (descr, order) = (get_entry("descr")?, get_entry("fortran_order")?);
        Ok(Self {
            descr: descr.text.to_vec(),
            needs_utf8: version[0] == 3 && !descr.text.is_ascii(),
            item_size: compute_item_size(descr)?,
            fortran_order: match order.text {
                b"True" => true,
                b"False" => false,
                _ => return Err(format!("its 'fortran_order' is {order}, not True or False").into()),
            },
            shape: parse_shape(get_entry("shape")?)?,
        })
    }

    pub fn compute_data_size(&self) -> Result<u64> {
        compute_array_size(self.item_size, &self.shape)
    }

    /// The stride of `axis`, in bytes.
    pub fn compute_stride(&self, axis: usize) -> Result<u64> {
        let inner_extents = if self.fortran_order { &self.shape[..axis] } else { &self.shape[axis + 1..] };
        compute_array_size(self.item_size, inner_extents)
    }

    /// The header of a C-order array of this dtype and `shape`, as NumPy formats it, in the lowest version that fits.
    pub fn encode_with_shape(&self, shape: &[u64]) -> Result<Vec<u8>> {
        let extents: Vec<_> = shape.iter().map(u64::to_string).collect();
        let tuple = extents.join(", ") + if shape.len() == 1 { "," } else { "" };
        let reserved = extents.first().map_or(0, |first| GROWTH_AXIS_DIGITS - first.len());
        let suffix = format!(", 'fortran_order': False, 'shape': ({tuple}), }}{:reserved$}", "");
        let text = [b"{'descr': ", &self.descr[..], suffix.as_bytes()].concat();

        let versions: &[(u8, usize)] = if self.needs_utf8 { &[(3, 4)] } else { &[(1, 2), (2, 4)] };
        for &(version, length_size) in versions {
            let prefix_size = MAGIC.len() + 2 + length_size;
            // At least one space and a newline follow the text.
            let total_size = (prefix_size + text.len() + 2).next_multiple_of(DATA_ALIGNMENT);
            let length = (total_size - prefix_size) as u64;
            if length < 1 << (8 * length_size) {
                let mut bytes = [MAGIC, &[version, 0], &length.to_le_bytes()[..length_size], &text].concat();
                bytes.resize(total_size - 1, b' ');
                bytes.push(b'\n');
                return Ok(bytes);
            }
        }
        Err(format!("a header of {} bytes exceeds the .npy format's limit of 4 GiB", text.len()).into())
    }
}

/// Allocates only for the bytes that exist, since `size` may come from a corrupt file.
fn read_up_to(reader: &mut impl Read, size: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(size as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read_field(reader: &mut impl Read, size: usize, name: &str) -> Result<Vec<u8>> {
    let bytes = read_up_to(reader, size)?;
    if bytes.len() < size {
        return Err(format!("it is truncated: its {name} has {} of {size} bytes", bytes.len()).into());
    }
    Ok(bytes)
}

/// A tuple of extents, or the single extent that a sub-array may have.
fn parse_shape(shape: &Literal) -> Result<Vec<u64>> {
    let extents = match &shape.value {
        Value::Tuple(extents) | Value::List(extents) => extents.iter().map(Literal::to_u64).collect(),
        _ => shape.to_u64().map(|extent| vec![extent]),
    };
    Ok(extents.ok_or_else(|| format!("its shape {shape} is not a tuple of unsigned 64-bit integers"))?)
}

fn compute_array_size(item_size: u64, shape: &[u64]) -> Result<u64> {
    let size = shape.iter().try_fold(item_size, |size, &extent| size.checked_mul(extent));
    Ok(size.ok_or_else(|| format!("the size of shape {shape:?} with {item_size}-byte items overflows 64 bits"))?)
}

/// The size of a type string, or of a list of `(name, dtype)` and `(name, dtype, shape)` fields. NumPy lists a struct's
/// padding as unnamed fields, so the sizes add up to the struct's.
fn compute_item_size(descr: &Literal) -> Result<u64> {
    let unsupported = |part: &Literal| format!("its dtype has the unsupported description {part}");
    match &descr.value {
        Value::String(code) => match code {
            [b'<' | b'>' | b'|' | b'=', b'O', ..] | [b'O', ..] => {
                Err(format!("it holds pickled Python objects (dtype {descr}), which have no fixed size").into())
            }
            _ => Ok(parse_type_size(code).ok_or_else(|| unsupported(descr))?),
        },
        Value::List(fields) => fields.iter().try_fold(0u64, |total, field| {
            let (Value::Tuple(parts) | Value::List(parts)) = &field.value else {
                return Err(unsupported(field).into());
            };
            let size = match &parts[..] {
                [_name, dtype] => compute_item_size(dtype)?,
                [_name, dtype, shape] => compute_array_size(compute_item_size(dtype)?, &parse_shape(shape)?)?,
                _ => return Err(unsupported(field).into()),
            };
            Ok(total.checked_add(size).ok_or("the size of its dtype overflows 64 bits")?)
        }),
        // The base of a sub-array that is itself a sub-array.
        Value::Tuple(parts) if let [dtype, shape] = &parts[..] => {
            compute_array_size(compute_item_size(dtype)?, &parse_shape(shape)?)
        }
        _ => Err(unsupported(descr).into()),
    }
}

/// The size of a type string such as `<f4`, `<U3` or `<M8[10ms]`.
fn parse_type_size(code: &[u8]) -> Option<u64> {
    let (kind, rest) = str::from_utf8(code).ok()?.trim_start_matches(['<', '>', '|', '=']).split_at_checked(1)?;
    match kind {
        "b" | "i" | "u" | "f" | "c" | "S" | "a" | "V" => rest.parse().ok(),
        "m" | "M" => rest.split('[').next()?.parse().ok(),
        // The count is of UTF-32 code units.
        "U" => rest.parse::<u64>().ok()?.checked_mul(4),
        _ => None,
    }
}

//! Permutes the axes of a `.npy` file, as `np.save(out, np.load(input).transpose(axes).copy())` does.
//!
//! ```text
//! cargo run --release --example npy -- in.npy out.npy --axes 0,2,3,1 --device cuda:0
//! ```

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};

use memmap2::MmapMut;
use seqpack::{Descriptor, Device, DeviceId, pack};

use self::header::Header;

#[path = "npy/header.rs"]
mod header;
#[path = "npy/literal.rs"]
mod literal;
#[cfg(test)]
#[path = "npy/tests.rs"]
mod tests;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
usage: npy IN.npy OUT.npy [--axes 0,2,3,1] [--device cpu|cuda:0]
  --axes    The input axis that each output axis is. Negative ones count from the end. Default: all reversed.
  --device  Where to permute. Default: cpu.
The output is in C order, with the input's dtype and byte order.";

const SLAB_BYTES: usize = 4 << 20;

fn main() -> ExitCode {
    let Err(error) = run(std::env::args_os().skip(1).collect()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run(arguments: Vec<OsString>) -> Result {
    let Some(Options { input, output, axes, device }) = Options::parse(arguments)? else {
        println!("{USAGE}");
        return Ok(());
    };
    // Opening a GPU takes as long as reading a gigabyte.
    let reading = std::thread::spawn(move || {
        read_array(&input).map_err(|error| format!("cannot read {}: {error}", input.display()))
    });
    let device = Device::open(device)?;
    let (header, data) = reading.join().map_err(|_| "the reader panicked")??;
    let order = resolve(axes.as_deref(), header.shape.len())?;
    let view = (data.len() > 1).then(|| byte_view(&header, &order)).transpose()?;

    let shape: Vec<_> = order.iter().map(|&axis| header.shape[axis]).collect();
    let output_header = header.encode_with_shape(&shape)?;
    let fill = |mut file: File| {
        file.write_all(&output_header)?;
        match &view {
            Some(view) => permute(&device, view, &data, &mut file),
            None => Ok(file.write_all(&data)?),
        }
    };
    Ok(write(&output, fill).map_err(|error| format!("cannot write {}: {error}", output.display()))?)
}

/// The permuted array as a view of bytes. With an element's bytes as the last axis, one copy serves every dtype.
fn byte_view(header: &Header, order: &[usize]) -> Result<Descriptor> {
    let axes = order.iter().map(|&axis| Ok((header.shape[axis], header.compute_stride(axis)?)));
    let axes = axes.collect::<Result<Vec<_>>>()?;
    // Unit axes change nothing, and NumPy allows more axes than a layout has.
    let axes = axes.into_iter().chain([(header.item_size, 1)]).filter(|&(extent, _)| extent != 1);
    let (extents, strides): (Vec<_>, Vec<_>) = axes.map(|(extent, stride)| (extent as usize, stride as isize)).unzip();
    Ok(Descriptor::new(&extents, &strides, 0)?)
}

fn permute(device: &Device, view: &Descriptor, data: &[u8], output: &mut File) -> Result {
    #[cfg(feature = "cuda")]
    if let Device::Cuda(context) = device {
        let stream = context.default_stream();
        let on_device = seqpack::View::new(view, stream.clone_htod(data)?)?.to_packed()?;
        let mut slab = allocate(SLAB_BYTES)?;
        for start in (0..data.len()).step_by(SLAB_BYTES) {
            let slab = &mut slab[..SLAB_BYTES.min(data.len() - start)];
            stream.memcpy_dtoh(&on_device.slice(start..start + slab.len()), slab)?;
            stream.synchronize()?;
            output.write_all(slab)?;
        }
        return Ok(());
    }
    debug_assert_eq!(device.id(), DeviceId::CPU);
    // A slab stays in the cache until it is written. It has enough rows to use whole lines of the input.
    let (rows, row_bytes) = (view.extent(0), view.size() / view.extent(0));
    let slab_rows = (SLAB_BYTES / row_bytes).max(256usize.div_ceil(view.stride(0) as usize)).min(rows);
    let mut packed = allocate(slab_rows * row_bytes)?;
    for start in (0..rows).step_by(slab_rows) {
        let slab = view.slice(0, start..rows.min(start + slab_rows), 1)?;
        pack(&slab, data, &mut packed[..slab.size()])?;
        output.write_all(&packed[..slab.size()])?;
    }
    Ok(())
}

struct Options {
    input: PathBuf,
    output: PathBuf,
    axes: Option<Vec<i64>>,
    device: DeviceId,
}

impl Options {
    /// `None` if help was asked for.
    fn parse(arguments: Vec<OsString>) -> Result<Option<Self>> {
        let mut arguments = pico_args::Arguments::from_vec(arguments);
        if arguments.contains(["-h", "--help"]) {
            return Ok(None);
        }
        let device = arguments.opt_value_from_str("--device")?.unwrap_or(DeviceId::CPU);
        let mut axes: Option<String> = arguments.opt_value_from_str("--axes")?;
        let mut files = Vec::new();
        for word in arguments.finish() {
            let text = word.to_string_lossy();
            match &mut axes {
                // The shell splits `--axes 0, 2, 1` into several words.
                Some(axes) if text.chars().all(|c| c.is_ascii_digit() || ",-)]".contains(c)) => {
                    *axes = format!("{axes} {text}");
                }
                _ if text.starts_with('-') => return Err(format!("unexpected option `{text}`\n{USAGE}").into()),
                _ => files.push(PathBuf::from(word)),
            }
        }
        let [input, output] = <[PathBuf; 2]>::try_from(files)
            .map_err(|files| format!("expected an input and an output file, but got {files:?}\n{USAGE}"))?;
        Ok(Some(Self { input, output, axes: axes.as_deref().map(parse_axes).transpose()?, device }))
    }
}

/// Numbers apart by commas or spaces, with or without Python's brackets.
fn parse_axes(text: &str) -> Result<Vec<i64>> {
    let list = text.trim().trim_start_matches(['(', '[']).trim_end_matches([')', ']']);
    let words = list.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
    words.map(|word| word.parse().map_err(|_| format!("`{word}` in --axes is not an axis number").into())).collect()
}

/// Checks that `axes` is a permutation, and counts negative ones from the end.
fn resolve(axes: Option<&[i64]>, rank: usize) -> Result<Vec<usize>> {
    let Some(axes) = axes else { return Ok((0..rank).rev().collect()) };
    if axes.len() != rank {
        return Err(format!("--axes lists {} axes, but the array has {rank}", axes.len()).into());
    }
    let (rank, mut order) = (rank as i64, Vec::new());
    for &axis in axes {
        if !(-rank..rank).contains(&axis) {
            return Err(format!("axis {axis} is out of range for an array of {rank} axes").into());
        }
        let axis = axis.rem_euclid(rank) as usize;
        if order.contains(&axis) {
            return Err(format!("--axes lists axis {axis} twice").into());
        }
        order.push(axis);
    }
    Ok(order)
}

fn read_array(path: &Path) -> Result<(Header, MmapMut)> {
    let mut file = File::open(path)?;
    let header = Header::read(&mut file)?;
    let data_size = header.compute_data_size()?;
    let metadata = file.metadata()?;
    if metadata.is_file() {
        let actual_size = metadata.len().saturating_sub(file.stream_position()?);
        if actual_size != data_size {
            return Err(format!("its header describes {data_size} bytes of data, but {actual_size} follow").into());
        }
    }
    let mut data = allocate(data_size.try_into()?)?;
    file.read_exact(&mut data).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => format!("its header describes {data_size} bytes of data, but fewer follow"),
        _ => error.to_string(),
    })?;
    Ok((header, data))
}

/// Zeroed memory in huge pages where there are any, since faulting small ones in takes longer than the permutation.
fn allocate(bytes: usize) -> io::Result<MmapMut> {
    let memory = MmapMut::map_anon(bytes)?;
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    Ok(memory)
}

/// Writes beside `path` and then renames, so that a failure leaves the old file, which may be the input, as it was.
fn write(path: &Path, fill: impl FnOnce(File) -> Result) -> Result {
    let permissions = match File::options().write(true).open(path) {
        Ok(pipe) if !pipe.metadata()?.is_file() => return fill(pipe),
        Ok(old) => Some(old.metadata()?.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error.into()),
    };
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let partial = path.with_added_extension(format!("{}.partial", process::id()));
    let file = File::create_new(&partial)?;
    let kept = permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions));
    let written = kept.map_err(Into::into).and_then(|()| fill(file)).and_then(|()| Ok(fs::rename(&partial, &path)?));
    written.inspect_err(|_| drop(fs::remove_file(&partial)))
}

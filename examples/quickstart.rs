//! Packs and unpacks halo faces, an image batch and a transpose, checks them, and times them beside a plain copy.
//!
//! ```text
//! cargo run --release --example quickstart -- [--device cpu|cuda:0]
//! ```

use std::process::ExitCode;
use std::time::{Duration, Instant};

use bytemuck::{Pod, cast_slice};
use seqpack::{BufferMut, Descriptor, Device, DeviceId, Layout, StaticLayout, pack, unpack};

#[derive(Layout)]
#[layout(shape(z = 260, y = 260, x = 260))]
struct Grid;

#[derive(Layout)]
#[layout(of = Grid, slice(z = 2..-2, y = 2..4, x = 2..-2))]
struct SouthFace;

/// Uses 16 bytes of each row, so it reads several times more memory than it packs.
#[derive(Layout)]
#[layout(of = Grid, slice(z = 2..-2, y = 2..-2, x = 2..4))]
struct WestFace;

#[derive(Layout)]
#[layout(shape(n = 16, h = 1080, w = 1920, c = 3), permute(n, c, h, w))]
struct PlanarImages;

#[derive(Layout)]
#[layout(shape(y = N, x = N), permute(x, y))]
struct Transposed<const N: usize>;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: quickstart [--device cpu|cuda:0]\nWithout --device it runs on the GPU if there is one.";

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result {
    let mut arguments = pico_args::Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return Ok(());
    }
    let wanted: Option<DeviceId> = arguments.opt_value_from_str("--device")?;
    if let Some(extra) = arguments.finish().first() {
        return Err(format!("unexpected argument {extra:?}\n{USAGE}").into());
    }
    let device = match wanted {
        Some(id) => Device::open(id)?,
        None => Device::open(DeviceId::cuda(0)).unwrap_or_else(|error| {
            println!("Using the CPU: {error}\n");
            Device::Cpu
        }),
    };
    match device {
        #[cfg(feature = "cuda")]
        Device::Cuda(ref context) => {
            println!("{} ({}), beside the driver's device-to-device copy", device.id(), context.name()?);
            show_all(&context.default_stream())
        }
        _ => {
            println!("{}, beside `copy_from_slice` on one thread", device.id());
            show_all(&Host)
        }
    }
}

fn show_all(machine: &impl Machine) -> Result {
    println!("Times are for calls back to back, with GB/s of packed bytes read and written.\n");
    println!("{:<32}{:>9}{:>25}{:>25}{:>25}", "", "packed", "pack", "unpack", "plain copy");
    show(machine, "halo south face, 256³ f64", &SouthFace, Grid::SIZE, |i| i as f64 + 1.0)?;
    show(machine, "halo west face, 256³ f64", &WestFace, Grid::SIZE, |i| i as f64 + 1.0)?;
    show(machine, "16 images 1080p u8, HWC to CHW", &PlanarImages, PlanarImages::SIZE, |i| (i % 251 + 1) as u8)?;
    show(machine, "transpose 4096² f32", &Transposed::<4096>, 4096 * 4096, |i| i as f32 + 1.0)?;
    println!("\nEvery result matches a plain index loop.");
    Ok(())
}

/// Checks and times one layout over a buffer of `len` elements, none of which is zero.
fn show<M: Machine, L: StaticLayout, T: Element>(
    machine: &M,
    name: &str,
    layout: &L,
    len: usize,
    element: impl Fn(usize) -> T,
) -> Result {
    let (mut expected_packed, mut expected_restored) = (Vec::new(), vec![T::zeroed(); len]);
    visit_addresses(&L::DESCRIPTOR, 0, L::OFFSET, &mut |address| {
        expected_packed.push(element(address));
        expected_restored[address] = element(address);
    });
    let whole = machine.upload((0..len).map(&element).collect())?;
    let mut restored = machine.upload(vec![T::zeroed(); len])?;
    let mut packed = machine.upload(vec![T::zeroed(); L::SIZE])?;
    let mut copied = machine.upload(vec![T::zeroed(); L::SIZE])?;

    // The same two calls serve host slices and device buffers.
    let seconds = [
        time(machine, || Ok(pack(layout, &whole, &mut packed)?))?,
        time(machine, || Ok(unpack(layout, &packed, &mut restored)?))?,
        time(machine, || machine.copy(&packed, &mut copied))?,
    ];

    for (step, result, expected) in [("pack", packed, expected_packed), ("unpack", restored, expected_restored)] {
        if cast_slice::<T, u8>(&machine.download(result)?) != cast_slice::<T, u8>(&expected) {
            return Err(format!("{name}: {step} gave a wrong result").into());
        }
    }
    let bytes = (L::SIZE * size_of::<T>()) as f64;
    let speeds = seconds.map(|seconds| format!("{:>10.1} µs{:>7.1} GB/s", seconds * 1e6, 2e-9 * bytes / seconds));
    println!("{name:<32}{:>6.1} MB{}", bytes / 1e6, speeds.concat());
    Ok(())
}

/// The plain index loop.
fn visit_addresses(view: &Descriptor, axis: usize, start: usize, visit: &mut impl FnMut(usize)) {
    if axis == view.rank() {
        return visit(start);
    }
    for index in 0..view.extent(axis) as isize {
        visit_addresses(view, axis + 1, start.wrapping_add_signed(index * view.stride(axis)), visit);
    }
}

/// Seconds for one call, at best. The first call, which compiles the GPU's kernel, is not timed.
fn time(machine: &impl Machine, mut call: impl FnMut() -> Result) -> Result<f64> {
    call()?;
    machine.wait()?;
    let (begun, mut calls, mut best) = (Instant::now(), 1, f64::INFINITY);
    while begun.elapsed() < Duration::from_millis(200) {
        let start = Instant::now();
        (0..calls).try_for_each(|_| call())?;
        machine.wait()?;
        best = best.min(start.elapsed().as_secs_f64() / f64::from(calls));
        if start.elapsed() < Duration::from_millis(5) {
            calls *= 2;
        }
    }
    Ok(best)
}

#[cfg(not(feature = "cuda"))]
use bytemuck::Pod as OnDevice;
#[cfg(feature = "cuda")]
use seqpack::cuda::cudarc::driver::{CudaSlice, CudaStream, DeviceRepr as OnDevice};

trait Element: Pod + OnDevice {}
impl<T: Pod + OnDevice> Element for T {}

/// What differs between the CPU and a GPU: where the buffers are, and that a GPU's work must be waited for.
trait Machine {
    type Buffer<T: Element>: BufferMut<Element = T>;

    fn upload<T: Element>(&self, elements: Vec<T>) -> Result<Self::Buffer<T>>;
    fn download<T: Element>(&self, buffer: Self::Buffer<T>) -> Result<Vec<T>>;
    fn copy<T: Element>(&self, src: &Self::Buffer<T>, dst: &mut Self::Buffer<T>) -> Result;
    fn wait(&self) -> Result;
}

struct Host;

impl Machine for Host {
    type Buffer<T: Element> = Vec<T>;

    fn upload<T: Element>(&self, elements: Vec<T>) -> Result<Vec<T>> {
        Ok(elements)
    }

    fn download<T: Element>(&self, buffer: Vec<T>) -> Result<Vec<T>> {
        Ok(buffer)
    }

    fn copy<T: Element>(&self, src: &Vec<T>, dst: &mut Vec<T>) -> Result {
        std::hint::black_box(dst).copy_from_slice(src);
        Ok(())
    }

    fn wait(&self) -> Result {
        Ok(())
    }
}

#[cfg(feature = "cuda")]
impl Machine for std::sync::Arc<CudaStream> {
    type Buffer<T: Element> = CudaSlice<T>;

    fn upload<T: Element>(&self, elements: Vec<T>) -> Result<CudaSlice<T>> {
        Ok(self.clone_htod(&elements)?)
    }

    fn download<T: Element>(&self, buffer: CudaSlice<T>) -> Result<Vec<T>> {
        Ok(self.clone_dtoh(&buffer)?)
    }

    fn copy<T: Element>(&self, src: &CudaSlice<T>, dst: &mut CudaSlice<T>) -> Result {
        Ok(self.memcpy_dtod(src, dst)?)
    }

    fn wait(&self) -> Result {
        Ok(self.synchronize()?)
    }
}

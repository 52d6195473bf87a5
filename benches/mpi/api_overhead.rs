//! Times messages and halos beside what lies beneath them: a plan, a plain send of the packed bytes, and another plan.

use cudarc::driver::{CudaSlice, PinnedHostSlice};
use seqpack::mpi::rsmpi::point_to_point::send_receive_into;
use seqpack::mpi::rsmpi::topology::SimpleCommunicator;
use seqpack::mpi::rsmpi::traits::*;
use seqpack::mpi::{Channel, HaloExchange, HaloField};
use seqpack::view::StorageMut;
use seqpack::{BufferMut, Descriptor, Device, DeviceId, Neighbors, Plan, View};
use seqpack_testkit::gpu::GpuFixture;
use seqpack_testkit::{self as testkit, Host, TestDevice, duration};

use crate::{FIELDS, GHOSTS, time_in_turns};

/// A packed message whose buffers are allocated once.
trait Message<B> {
    /// Packs `src`, and lends the result to MPI.
    fn pack(&mut self, plan: &Plan<f64>, src: &B) -> &[f64];
    /// Lets `receive` fill the message, and unpacks it.
    fn unpack(&mut self, plan: &Plan<f64>, dst: &mut B, receive: impl FnOnce(&mut [f64]));
}

impl Message<Self> for Vec<f64> {
    fn pack(&mut self, plan: &Plan<f64>, src: &Self) -> &[f64] {
        plan.run(src, self).unwrap();
        self
    }

    fn unpack(&mut self, plan: &Plan<f64>, dst: &mut Self, receive: impl FnOnce(&mut [f64])) {
        receive(self);
        plan.run(self, dst).unwrap();
    }
}

struct Mirrored(CudaSlice<f64>, PinnedHostSlice<f64>);

impl Message<CudaSlice<f64>> for Mirrored {
    fn pack(&mut self, plan: &Plan<f64>, src: &CudaSlice<f64>) -> &[f64] {
        plan.run(src, &mut self.0).unwrap();
        src.stream().memcpy_dtoh(&self.0, &mut self.1).unwrap();
        // With one stream, cudarc records no event for `as_slice` to wait on.
        src.stream().synchronize().unwrap();
        self.1.as_slice().unwrap()
    }

    fn unpack(&mut self, plan: &Plan<f64>, dst: &mut CudaSlice<f64>, receive: impl FnOnce(&mut [f64])) {
        receive(self.1.as_mut_slice().unwrap());
        dst.stream().memcpy_htod(&self.1, &mut self.0).unwrap();
        plan.run(&self.0, dst).unwrap();
    }
}

pub fn on_host(world: &SimpleCommunicator) {
    Bench { world, device: &Host, message: |len| vec![0.0; len] }.run();
}

pub fn on_gpu(world: &SimpleCommunicator) {
    let device = Device::open(DeviceId::cuda(0)).unwrap_or_else(|error| panic!("{error}"));
    let Device::Cuda(context) = device else { unreachable!() };
    let fixture = GpuFixture::new(&context);
    // SAFETY: a message is written before it is read.
    let pinned = |len| unsafe { context.alloc_pinned_with_flags(len, 0) }.unwrap();
    Bench { world, device: &fixture, message: |len| Mirrored(fixture.allocate_zeros(len), pinned(len)) }.run();
}

struct Bench<'a, P, F> {
    world: &'a SimpleCommunicator,
    device: &'a P,
    /// Allocates a message of so many elements.
    message: F,
}

impl<P, B, M, F> Bench<'_, P, F>
where
    P: TestDevice<Buffer<f64> = B>,
    B: StorageMut<Element = f64> + BufferMut<Element = f64>,
    M: Message<B>,
    F: Fn(usize) -> M,
{
    fn run(&self) {
        for rows in [1, 1_400, 100_000, 1_000_000, 4_000_000] {
            self.there_and_back(&Descriptor::new(&[rows, 10], &[13, 1], 2).unwrap());
        }
        [16, 64, 192].into_iter().for_each(|cells| self.halo(cells));
    }

    /// Checks that each variant writes the partner's `from` to `to` of its first buffer, and prints their times.
    fn run_benchmark(
        &self,
        title: &str,
        [from, to]: [&Descriptor; 2],
        names: &[&str],
        mut run: impl FnMut(usize, &mut B),
    ) {
        let (device, rank, len) = (self.device, self.world.rank() as u8, from.required_len().max(to.required_len()));
        let (mut buffer, mut expected) =
            (device.allocate_filled::<f64>(len, 1 - rank), device.allocate_filled::<f64>(len, rank));
        device.reference_copy::<f64>(&testkit::View::of(from), &buffer, &testkit::View::of(to), &mut expected);
        for (variant, name) in names.iter().enumerate() {
            device.fill::<f64>(&mut buffer, rank);
            run(variant, &mut buffer);
            assert!(device.are_equal::<f64>(&buffer, &expected), "{title}: {name} is wrong");
        }
        let times = time_in_turns(self.world, names.len(), |variant| {
            run(variant, &mut buffer);
            device.synchronize();
        });
        if rank == 0 {
            let cells =
                names.iter().zip(&times).skip(1).map(|(name, time)| format!(" | {name} {:.2}x", time / times[0]));
            println!("{title:<32} {} {}{}", names[0], duration(times[0] / 1e6), cells.collect::<String>());
        }
    }

    fn there_and_back(&self, layout: &Descriptor) {
        let (channel, rank) = (Channel::new(self.world.duplicate()).unwrap(), self.world.rank());
        let (peer, partner) = (1 - rank, self.world.process_at_rank(1 - rank));
        let (pack, unpack) = (Plan::pack(layout).unwrap(), Plan::unpack(layout).unwrap());
        let (src, mut message) =
            (self.device.allocate_filled::<f64>(layout.required_len(), rank as u8), (self.message)(layout.size()));
        let title = format!("{} bytes there and back", 8 * layout.size());
        self.run_benchmark(&title, [layout; 2], &["plans", "send", "start_send"], |variant, dst| {
            for sender in 0..2 {
                let (from, mut to) = (View::new(layout, &src).unwrap(), View::new(layout, &mut *dst).unwrap());
                match (variant, sender == rank) {
                    (0, true) => partner.send(message.pack(&pack, &src)),
                    (0, false) => message.unpack(&unpack, dst, |packed| _ = partner.receive_into(packed)),
                    (1, true) => channel.send(&from, peer, 0).unwrap(),
                    (1, false) => channel.receive(&mut to, peer, 0).unwrap(),
                    (_, true) => channel.start_send(&from, peer, 0).unwrap().wait().unwrap(),
                    (_, false) => channel.start_receive(&mut to, peer, 0).unwrap().wait().unwrap(),
                }
            }
        });
    }

    /// Split along y and periodic in it, so that both faces go to the partner and make one view.
    fn halo(&self, cells: usize) {
        let ranks = self.world.create_cartesian_communicator(&[1, 2, 1], &[false, true, false], false).unwrap();
        let (side, partner) = (cells + 2 * GHOSTS, self.world.process_at_rank(1 - self.world.rank()));
        let grid = Descriptor::row_major(&[FIELDS, side, side, side]).unwrap();
        let faces = |first: usize, second: usize| {
            let strides = [&[(second as isize - first as isize) * grid.stride(2)], grid.strides()].concat();
            let offset = grid.address(&[0, GHOSTS, first, GHOSTS]).unwrap();
            Descriptor::new(&[2, FIELDS, cells, GHOSTS, cells], &strides, offset).unwrap()
        };
        let (sent, received) = (faces(GHOSTS, cells), faces(cells + GHOSTS, 0));
        let (pack, unpack) = (Plan::pack(&sent).unwrap(), Plan::unpack(&received).unwrap());
        let [mut outgoing, mut incoming] = [(); 2].map(|()| (self.message)(sent.size()));
        let field = HaloField::new::<f64>(&grid, &[0, GHOSTS, GHOSTS, GHOSTS]);
        let mut halo = HaloExchange::new(&ranks, &[field], Neighbors::All).unwrap();
        self.run_benchmark(
            &format!("halo of {cells}³"),
            [&sent, &received],
            &["plans", "HaloExchange"],
            |variant, fields| {
                if variant == 0 {
                    let packed = outgoing.pack(&pack, fields);
                    incoming.unpack(&unpack, fields, |into| _ = send_receive_into(packed, &partner, into, &partner));
                } else {
                    halo.begin(&[&*fields]).and_then(|()| halo.finish(&mut [fields])).unwrap();
                }
            },
        );
    }
}

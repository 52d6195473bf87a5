//! What a message holds. Ranks work in pairs: the even one sends to the odd one.

use std::fmt::Debug;

use bytemuck::Pod;
use seqpack::error::MpiError;
use seqpack::mpi::rsmpi::ffi;
use seqpack::mpi::rsmpi::topology::SimpleCommunicator;
use seqpack::mpi::rsmpi::traits::*;
use seqpack::mpi::{Channel, DerivedDatatype};
use seqpack::view::{DeepCopy, Packed, Packer};
use seqpack::{Buffer, Descriptor, Error, Layout, LayoutError, View};
use seqpack_testkit::random::Pair;
use seqpack_testkit::{View as Shape, filled};

use seqpack_testkit::{Host, TestDevice};

/// This rank's partner, and whether this rank is the one that sends.
pub fn pair(channel: &Channel) -> (i32, bool) {
    let rank = channel.communicator().rank();
    (rank ^ 1, rank % 2 == 0)
}

pub fn line(len: usize, stride: isize) -> Descriptor {
    Descriptor::new(&[len], &[stride], 0).unwrap()
}

/// Sends `src` to `dst` with each packer at each end, and then through requests.
fn check<T: Pod + PartialEq + Debug>(
    channel: &Channel,
    from: &impl TestDevice,
    to: &impl TestDevice,
    Pair { src, dst }: &Pair,
) {
    let (partner, is_sender) = pair(channel);
    let values = filled::<T>(src.bounds().unwrap().end + 1);
    if is_sender {
        let buffer = from.upload(values);
        let view = View::new(&src.descriptor(), &buffer).unwrap();
        for _ in 0..2 {
            channel.send(&view, partner, 0).unwrap();
            channel.send(&view.clone().with_packer::<DerivedDatatype>(), partner, 0).unwrap();
        }
        return channel.start_send(&view, partner, 0).unwrap().wait().unwrap();
    }
    let mut before = filled::<T>(dst.bounds().unwrap().end + 3);
    before.reverse();
    let mut expected = before.clone();
    src.offsets().zip(dst.offsets()).for_each(|(from, to)| expected[to] = values[from]);
    for turn in 0..5 {
        let mut buffer = to.upload(before.clone());
        let mut view = View::new(&dst.descriptor(), &mut buffer).unwrap();
        match turn {
            0 | 1 => channel.receive(&mut view, partner, 0).unwrap(),
            2 | 3 => channel.receive(&mut view.with_packer::<DerivedDatatype>(), partner, 0).unwrap(),
            _ => channel.start_receive(&mut view, partner, 0).unwrap().wait().unwrap(),
        }
        assert!(to.download(&buffer) == expected, "turn {turn} of {}: {src:?} to {dst:?}", std::any::type_name::<T>());
    }
}

pub fn either_packer_at_either_end<P: TestDevice>(channel: &Channel, device: &P) {
    let rng = &mut fastrand::Rng::with_seed(channel.communicator().rank() as u64 / 2);
    for _ in 0..if P::COMPILES_KERNELS { 6 } else { 150 } {
        check::<u8>(channel, device, device, &Pair::new(rng, 10_000));
        check::<[u8; 3]>(channel, &Host, device, &Pair::new(rng, 300));
        check::<u16>(channel, device, &Host, &Pair::new(rng, 300));
        check::<u32>(channel, device, device, &Pair::new(rng, 3_000));
        check::<[u64; 2]>(channel, device, device, &Pair::new(rng, 5_000));
    }
}

pub fn awkward_strides(channel: &Channel, device: &impl TestDevice) {
    for (extents, strides, offset) in [
        (&[][..], &[][..], 5),
        (&[3, 0], &[5, 1], 99),
        (&[4, 3], &[-1, 4], 3),
        (&[2, 3], &[1, 2], 0),
        (&[9], &[-1], 8),
        (&[9], &[0], 2),
        (&[3, 4], &[0, 1], 0),
        (&[3, 4], &[-1, 1], 2),
        (&[7, 2], &[1, 2], 0),
        (&[70_000], &[-1], 69_999),
        (&[20_000, 2], &[2, -1], 1),
        (&[2, 20_000], &[1, 0], 1),
    ] {
        let src = Shape { extents: extents.into(), strides: strides.into(), offset };
        let mut pairs = vec![Pair { dst: Shape::packed(extents), src: src.clone() }];
        pairs.extend(src.descriptor().is_unique().then(|| Pair { src: Shape::packed(extents), dst: src }));
        for pair in &pairs {
            check::<u8>(channel, device, device, pair);
            check::<u64>(channel, device, device, pair);
        }
    }
    check::<()>(channel, &Host, &Host, &Pair { src: Shape::packed(&[4]), dst: Shape::packed(&[4]) });
}

/// MPIs merge and simplify a datatype's loops, and small strides give them the most chances to do it wrongly.
pub fn datatypes_of_small_strides(channel: &Channel, _: &impl TestDevice) {
    fn check<T: Pod + PartialEq>(channel: &Channel, rng: &mut fastrand::Rng) {
        let axis = |_| (if rng.u8(..30) == 0 { rng.usize(60..140) } else { rng.usize(1..=4) }, rng.isize(-4..=4));
        let (extents, strides) = (0..4).map(axis).unzip();
        let shape = Shape { extents, strides, offset: 2300 };
        let values = filled::<T>(shape.bounds().unwrap().end);
        let view = View::new(&shape.descriptor(), &values).unwrap().with_packer::<DerivedDatatype>();
        let mut packed = View::new(&line(shape.size(), 1), view.allocate_packed().unwrap()).unwrap();
        let rank = channel.communicator().rank();
        channel.scope(|scope| scope.receive(&mut packed, rank, 0).and(scope.send(&view, rank, 0))).unwrap();
        assert!(shape.offsets().map(|offset| &values[offset]).eq(packed.buffer()), "{} B {shape:?}", size_of::<T>());
    }
    let rng = &mut fastrand::Rng::with_seed(channel.communicator().rank() as u64);
    for _ in 0..500 {
        check::<u8>(channel, rng);
        check::<[u8; 3]>(channel, rng);
        check::<u64>(channel, rng);
    }
}

pub fn plain_mpi_at_the_other_end(channel: &Channel, device: &impl TestDevice) {
    let (partner, is_sender) = pair(channel);
    if is_sender {
        let rotated = Descriptor::new(&[4, 3], &[-1, 4], 3).unwrap();
        let mut view = View::new(&rotated, device.upload((0..12u32).collect())).unwrap();
        channel.send(&view, partner, 7).unwrap();
        channel.receive(&mut view, partner, 7).unwrap();
        assert!(device.download(view.buffer()).into_iter().eq(100..112));
    } else {
        let partner = channel.communicator().process_at_rank(partner);
        let (message, _) = partner.receive_vec_with_tag::<u32>(7);
        assert_eq!(message, [3, 7, 11, 2, 6, 10, 1, 5, 9, 0, 4, 8]);
        partner.send_with_tag(&message.iter().map(|value| value + 100).collect::<Vec<_>>(), 7);
    }
}

#[cfg(feature = "ndarray")]
pub fn ndarray_arrays_are_views(channel: &Channel, _: &impl TestDevice) {
    use ndarray::{Array2, array, s};
    let rank = channel.communicator().rank();
    let (from, mut to) = (array![[1u16, 2, 3], [4, 5, 6]], Array2::<u16>::zeros((3, 3)));
    let sending = channel.start_send(&from.t(), rank, 0).unwrap();
    channel.receive(&mut to.slice_mut(s![..;-1, ..;2]), rank, 0).and(sending.wait()).unwrap();
    assert_eq!(to, array![[3, 0, 6], [2, 0, 5], [1, 0, 4]]);
}

/// Adds `value` to itself with `MPI_Accumulate`, and expects `sum`.
fn check_accumulate<T: Pod + PartialEq + Debug>(channel: &Channel, value: T, sum: T) {
    let (datatype, source) = (seqpack::mpi::datatype::<T>(&line(2, 2)).unwrap(), [value; 3]);
    let (communicator, partner, datatype) = (channel.communicator().as_raw(), pair(channel).0, datatype.as_raw());
    // SAFETY: the window and `source` each hold the three elements that `datatype` spans. The window is accessed
    // locally only outside the epoch between the fences, and is freed once.
    let result = unsafe {
        let (mut target, mut window) = (std::ptr::null_mut::<[T; 3]>(), ffi::RSMPI_WIN_NULL);
        let bytes = size_of_val(&source).next_multiple_of(64) as _;
        ffi::MPI_Win_allocate(bytes, 1, ffi::RSMPI_INFO_NULL, communicator, (&raw mut target).cast(), &mut window);
        target.write_unaligned(source);
        ffi::MPI_Win_fence(0, window);
        ffi::MPI_Accumulate(source.as_ptr().cast(), 1, datatype, partner, 0, 1, datatype, ffi::RSMPI_SUM, window);
        ffi::MPI_Win_fence(0, window);
        let result = target.read_unaligned();
        ffi::MPI_Win_free(&mut window);
        result
    };
    assert_eq!(result, [sum, value, sum]);
}

pub fn datatype_uses_the_element_type(channel: &Channel, _: &impl TestDevice) {
    check_accumulate(channel, 1.0f64, 2.0);
    check_accumulate(channel, 1.0f32, 2.0);
    check_accumulate(channel, [1.0f64, -2.0, 0.25], [2.0, -4.0, 0.5]);
    check_accumulate(channel, [[1.5f32; 2]; 5], [[3.0; 2]; 5]);
    check_accumulate(channel, -3i16, -6);
}

pub fn null_peer_completes_at_once(channel: &Channel, device: &impl TestDevice) {
    // SAFETY: this static is a constant that is never written.
    let null_peer = unsafe { ffi::RSMPI_PROC_NULL };
    let [source, mut destination] =
        [1u32, 7].map(|value| View::new(&line(2, 2), device.upload(vec![value; 3])).unwrap());
    channel.send(&source, null_peer, 0).unwrap();
    channel.receive(&mut destination, null_peer, 0).unwrap();
    for request in [channel.start_send(&source, null_peer, 0), channel.start_receive(&mut destination, null_peer, 0)] {
        let request = request.unwrap();
        assert!(request.is_ready());
        request.wait().unwrap();
    }
    channel
        .scope(|scope| scope.receive(&mut destination, null_peer, 0).and(scope.send(&source, null_peer, 0)))
        .unwrap();
    assert_eq!(device.download(destination.buffer()), [7; 3]);
}

pub fn errors_name_their_cause(channel: &Channel, device: &impl TestDevice) {
    let mut view = View::new(&line(2, 1), device.upload(vec![0u32; 2])).unwrap();
    for rank in [-9, 4] {
        assert_eq!(channel.send(&view, rank, 0), Err(MpiError::NoSuchRank { rank, size: 4 }.into()));
        assert_eq!(channel.receive(&mut view, rank, 0), Err(MpiError::NoSuchRank { rank, size: 4 }.into()));
    }
    assert!(channel.receive(&mut view, 0, -1).unwrap_err().to_string().starts_with("tag -1 is outside"));

    let mut repeated = View::new(&line(2, 0), view.into_buffer()).unwrap().with_packer::<DerivedDatatype>();
    assert_eq!(channel.receive(&mut repeated, 0, 0), Err(LayoutError::NotUnique.into()));
    let endless = View::new(&line(1 << 62, 0), repeated.into_buffer()).unwrap();
    assert!(channel.send(&endless, 0, 0).unwrap_err().to_string().contains("overflow"));
    assert!(
        channel.send(&endless.with_packer::<DerivedDatatype>(), 0, 0).unwrap_err().to_string().contains("overflow")
    );

    let elsewhere = std::thread::spawn(|| Channel::new(SimpleCommunicator::world()).err());
    assert_eq!(elsewhere.join().unwrap(), Some(MpiError::WrongThread.into()));
    let elsewhere = std::thread::spawn(|| seqpack::mpi::datatype::<u8>(&line(2, 3)).err());
    assert_eq!(elsewhere.join().unwrap(), Some(MpiError::WrongThread.into()));
}

/// Leaves out a view's trailing zeros.
pub struct Trimmed;
pub type Counts = View<Vec<u16>, Descriptor, Trimmed>;

impl Packer<Vec<u16>> for Trimmed {
    fn pack<L>(view: View<&Vec<u16>, L>) -> Result<Packed<'_, Vec<u16>>, Error>
    where
        L: Layout<Descriptor = Descriptor> + ?Sized,
    {
        Ok(view.iter().copied().take_while(|&count| count != 0).collect::<Vec<_>>().into())
    }

    fn unpack<S, L>(packed: &S, mut view: View<&mut Vec<u16>, L>) -> Result<(), Error>
    where
        S: Buffer<Element = u16> + ?Sized,
        L: Layout<Descriptor = Descriptor> + ?Sized,
    {
        let mut counts = vec![0; view.size()];
        seqpack::pack(&line(packed.element_count(), 1), packed, &mut counts[..packed.element_count()])?;
        view.unpack_from(&counts)
    }
}

pub fn a_users_own_packer(channel: &Channel, _: &impl TestDevice) {
    let (partner, is_sender) = pair(channel);
    let counts = |values: [u16; 4]| -> Counts { View::new(&line(4, 1), values.to_vec()).unwrap().with_packer() };
    if is_sender {
        channel.send(&counts([5, 6, 0, 0]), partner, 0).unwrap();
        return channel.send(&View::new(&line(3, 1), [0u8; 3]).unwrap(), partner, 0).unwrap();
    }
    let mut view = counts([9; 4]);
    channel.receive(&mut view, partner, 0).unwrap();
    let partial = MpiError::PartialElement { from: partner, bytes: 3, element_bytes: 2 };
    assert_eq!(channel.receive(&mut view, partner, 0), Err(partial.into()));
    assert_eq!(view.buffer(), &[5, 6, 0, 0]);
}

/// More bytes than an `int` counts: staged, as one run in place, and as a datatype.
pub fn over_two_gibibytes(channel: &Channel, device: &impl TestDevice) {
    const ROW: usize = 65_537;
    const ROWS: usize = 32_769;
    let rows = Descriptor::new(&[ROWS, ROW], &[1, 1], 0).unwrap();
    let values = filled::<u8>(ROWS + ROW);
    match channel.communicator().rank() {
        0 => {
            let view = View::new(&rows, device.upload(values)).unwrap().with_packer::<DerivedDatatype>();
            channel.send(&view, 1, 0).unwrap();
            channel.send(&view.with_packer::<DeepCopy>(), 1, 0).unwrap();
        }
        1 => {
            for is_staged in [true, false] {
                let mut view = View::new(&rows.packed(), device.upload(vec![0u8; rows.size()])).unwrap();
                match is_staged {
                    true => channel.start_receive(&mut view, 0, 0).unwrap().wait().unwrap(),
                    false => channel.receive(&mut view, 0, 0).unwrap(),
                }
                let received = device.download(view.buffer());
                assert!(received.chunks(ROW).eq(values.windows(ROW).take(ROWS)), "is_staged: {is_staged}");
            }
        }
        // These would spin in the barrier, and take the cores.
        _ => {
            let mut done = channel.communicator().immediate_barrier();
            while let Err(pending) = done.test() {
                std::thread::sleep(std::time::Duration::from_millis(20));
                done = pending;
            }
            return;
        }
    }
    channel.communicator().immediate_barrier().wait();
}

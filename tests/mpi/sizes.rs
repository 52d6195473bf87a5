//! Messages that do not fit their destination. The even rank of each pair sends to the odd one.

use seqpack::error::{CopyError, MpiError};
use seqpack::mpi::rsmpi::environment::library_version;
use seqpack::mpi::rsmpi::traits::*;
use seqpack::mpi::{Channel, DerivedDatatype};
use seqpack::view::AsViewMut;
use seqpack::{Descriptor, Error, View};

use crate::allocator::MAX_ALLOCATION_BYTES;
use crate::messages::{Counts, line, pair};
use seqpack_testkit::TestDevice;

#[derive(Clone, Copy, Debug, PartialEq)]
enum ReceiveCall {
    Blocking,
    /// The message arrives before the receive is posted.
    PostedLate,
    /// The receive is posted first, and the application's barrier transfers the message.
    PostedEarly,
    Scoped,
}

use ReceiveCall::*;

const CALLS: [ReceiveCall; 4] = [Blocking, PostedLate, PostedEarly, Scoped];

fn send_bytes(channel: &Channel, call: ReceiveCall, bytes: usize) {
    let communicator = channel.communicator();
    communicator.barrier();
    communicator.process_at_rank(pair(channel).0).send_with_tag(&vec![1u8; bytes], 0);
    if matches!(call, PostedEarly | Scoped) {
        communicator.barrier();
    }
}

fn receive_view(channel: &Channel, call: ReceiveCall, view: &mut impl AsViewMut) -> Result<(), Error> {
    let (communicator, partner) = (channel.communicator(), pair(channel).0);
    let run_barriers = || (0..2).for_each(|_| communicator.barrier());
    match call {
        Blocking => {
            communicator.barrier();
            channel.receive(view, partner, 0)
        }
        PostedLate => {
            communicator.barrier();
            communicator.process_at_rank(partner).probe_with_tag(0);
            channel.start_receive(view, partner, 0).unwrap().wait()
        }
        PostedEarly => channel.start_receive(view, partner, 0).inspect(|_| run_barriers()).unwrap().wait(),
        Scoped => channel.scope(|scope| scope.receive(view, partner, 0).map(|()| run_barriers())),
    }
}

pub fn wrong_size_is_an_error(channel: &Channel, device: &impl TestDevice) {
    let (from, is_sender) = pair(channel);
    let reports_every_size = library_version().unwrap().contains("Open MPI");
    let sizes = [(0, vec![0, 1, 1 << 20]), (4000, vec![0, 3996, 3999, 4001, 4004, 4100, 1 << 20, 4000])];
    let sizes = sizes.into_iter().chain([(1 << 18, vec![8, (1 << 18) - 1, (1 << 18) + 4, 1 << 20, 1 << 18])]);
    for (expected, bytes) in sizes.flat_map(|(expected, sizes)| sizes.into_iter().map(move |bytes| (expected, bytes))) {
        let variants = [(1, false), (2, false), (1, true), (2, true)];
        for (call, (stride, is_derived)) in CALLS.into_iter().flat_map(|call| variants.map(|variant| (call, variant))) {
            if is_sender {
                send_bytes(channel, call, bytes);
                continue;
            }
            let (len, case) = (expected / 4, format!("{bytes} for {expected}, {call:?}, {stride}, {is_derived}"));
            let mut buffer = device.upload(vec![7u32; 2 * len + 1]);
            let mut view = View::new(&line(len, stride), &mut buffer).unwrap();
            let result = match is_derived {
                true => receive_view(channel, call, &mut view.with_packer::<DerivedDatatype>()),
                false => receive_view(channel, call, &mut view),
            };
            let written_count = device.download(&buffer).into_iter().filter(|&value| value != 7).count();
            if bytes == expected {
                assert_eq!((result, written_count), (Ok(()), len), "{case}");
                continue;
            }
            assert!(written_count <= if call == Scoped && is_derived { len } else { 0 }, "{case}");
            let unknown_size = MpiError::WrongUnknownSize { from, expected, is_longer: bytes > expected };
            let may_be_unknown = call != Blocking && !(reports_every_size && bytes.abs_diff(expected + 4) > 4);
            if !(may_be_unknown && result == Err(unknown_size.into())) {
                assert_eq!(result, Err(MpiError::WrongSize { from, bytes, expected }.into()), "{case}");
            }
        }
    }
}

/// Open MPI writes all of a large message to a contiguous receive buffer, past its end.
pub fn long_message_does_not_overrun_the_view(channel: &Channel, device: &impl TestDevice) {
    const BYTES: usize = 1 << 20;
    for call in CALLS {
        if pair(channel).1 {
            send_bytes(channel, call, BYTES);
            continue;
        }
        let mut buffer = device.upload(vec![7u8; BYTES]);
        let mut view = View::new(&line(100, 1), &mut buffer).unwrap().with_packer::<DerivedDatatype>();
        assert!(matches!(receive_view(channel, call, &mut view), Err(Error::Mpi(_))), "{call:?}");
        assert!(device.download(&buffer)[100..].iter().all(|&byte| byte == 7), "{call:?}");
    }
}

pub fn custom_packer_has_a_configurable_capacity(channel: &Channel, _: &impl TestDevice) {
    let (from, is_sender) = pair(channel);
    let mut limited = Channel::new(channel.communicator().duplicate()).unwrap();
    limited.set_max_packed_bytes(5);
    let too_long = |max_bytes| Err(MpiError::PackedMessageTooLong { from, max_bytes });
    for (channel, call, bytes, expected) in [
        (channel, PostedEarly, 4, Ok([257, 257, 0, 0])),
        (channel, Scoped, 0, Ok([0; 4])),
        (channel, PostedLate, 3, Err(MpiError::PartialElement { from, bytes: 3, element_bytes: 2 })),
        (channel, PostedEarly, 1 << 20, too_long(16 + (64 << 10))),
        (&limited, PostedEarly, 4, Ok([257, 257, 0, 0])),
        (&limited, PostedEarly, 6, too_long(4)),
        (&limited, Blocking, 6, Ok([257, 257, 257, 0])),
    ] {
        if is_sender {
            send_bytes(channel, call, bytes);
            continue;
        }
        let mut view: Counts = View::new(&line(4, 1), vec![9; 4]).unwrap().with_packer();
        assert_eq!(receive_view(channel, call, &mut view), expected.map(drop).map_err(Error::from));
        assert_eq!(view.buffer(), &expected.unwrap_or([9; 4]));
    }
}

pub fn failed_staging_allocation_unblocks_the_sender(channel: &Channel, _: &impl TestDevice) {
    // No other case leaves a block of this size in the pool.
    const BYTES: usize = 11 << 20;
    for call in CALLS {
        if pair(channel).1 {
            send_bytes(channel, call, BYTES);
            continue;
        }
        let mut view = View::new(&Descriptor::column_major(&[2, BYTES / 2]).unwrap(), vec![0u8; BYTES]).unwrap();
        MAX_ALLOCATION_BYTES.set(BYTES / 2);
        let result = receive_view(channel, call, &mut view);
        MAX_ALLOCATION_BYTES.set(usize::MAX);
        assert!(matches!(result, Err(Error::Copy(CopyError::OutOfMemory { .. }))), "{call:?}: {result:?}");
        assert!(!view.buffer().contains(&1));
    }
}

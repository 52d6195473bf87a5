//! Managed memory: copies, attributes, advice and prefetches.

use std::fmt::Debug;
use std::sync::Arc;

use seqpack::cuda::RawBuffer;
use seqpack::cuda::cudarc::driver::sys::CUmemAttach_flags::CU_MEM_ATTACH_SINGLE;
use seqpack::cuda::cudarc::driver::{CudaContext, UnifiedSlice};
use seqpack::error::ManagedError;
use seqpack::managed::{Advice, Attribute, LocationType, ManagedRange, RangeQuery};
use seqpack::{AnyBuffer, Batch, Descriptor, Device, DeviceId, DeviceType, Error, Plan, View, pack, unpack};

const CPU: DeviceId = DeviceId::CPU;
const GPU: DeviceId = DeviceId::cuda(0);
/// 1 MiB of `u32`, so that a quarter is whole pages of up to 64 KiB.
const SIDE: usize = 512;
const LEN: usize = SIDE * SIDE;

fn unified(context: &Arc<CudaContext>, values: impl Fn(usize) -> usize) -> UnifiedSlice<u32> {
    unified_of(context, LEN, values)
}

fn unified_of(context: &Arc<CudaContext>, len: usize, values: impl Fn(usize) -> usize) -> UnifiedSlice<u32> {
    context.bind_to_thread().unwrap();
    // SAFETY: every element is written before it is read.
    let mut buffer = unsafe { context.alloc_unified::<u32>(len, true) }.unwrap();
    buffer.as_mut_slice().unwrap().iter_mut().enumerate().for_each(|(i, element)| *element = values(i) as u32);
    buffer
}

fn transposed() -> Descriptor {
    Descriptor::new(&[SIDE, SIDE], &[1, SIDE as isize], 0).unwrap()
}

/// How many elements differ from `values`, read from the host with no synchronisation but the buffer's own.
fn mismatches(buffer: &UnifiedSlice<u32>, values: impl Fn(usize) -> usize) -> usize {
    buffer.as_slice().unwrap().iter().enumerate().rev().filter(|&(i, &element)| element != values(i) as u32).count()
}

fn transposed_index(i: usize) -> usize {
    i % SIDE * SIDE + i / SIDE
}

/// Fails when it is dropped, with every wrong answer and not only the first.
#[derive(Default)]
struct Checks(Vec<String>);

impl Checks {
    #[track_caller]
    fn eq<T: PartialEq + Debug>(&mut self, found: T, expected: T) {
        if found != expected {
            self.0.push(format!("{}: {found:?}, expected {expected:?}", std::panic::Location::caller()));
        }
    }
}

impl Drop for Checks {
    fn drop(&mut self) {
        self.0.iter().for_each(|failure| eprintln!("{failure}"));
        assert!(self.0.is_empty() || std::thread::panicking(), "{} wrong answers", self.0.len());
    }
}

#[test]
#[ignore = "needs a CUDA device"]
fn devices_are_listed_and_opened() {
    let present = Device::list();
    assert_eq!(present[..2], [CPU, GPU]);
    assert_eq!(Device::open(GPU).unwrap().id(), GPU);
    assert_eq!(unified(&crate::context(), |_| 0).device(), GPU);
    let message = Device::open(DeviceId::cuda(present.len() as u32 - 1)).unwrap_err().to_string();
    assert!(message.contains("devices present: cpu:0, cuda:0"), "{message}");
}

#[test]
#[ignore = "needs a CUDA device"]
fn the_host_sees_what_copies_write_to_unified_buffers() {
    let (context, mut checks) = (crate::context(), Checks::default());
    let (src, mut packed, mut back) = (unified(&context, |i| i), unified(&context, |_| 0), unified(&context, |_| 0));
    checks.eq(pack(&transposed(), &src, &mut packed), Ok(()));
    checks.eq(mismatches(&packed, transposed_index), 0);
    checks.eq(unpack(&transposed(), &packed.as_view(), &mut back.as_view_mut()), Ok(()));
    checks.eq(mismatches(&back, |i| i), 0);

    let mut batch = Batch::new();
    batch.push::<u32>(0, &transposed()).unwrap();
    let mut message = context.default_stream().alloc_zeros::<u32>(LEN).unwrap();
    back.as_mut_slice().unwrap().fill(0);
    checks.eq(batch.pack(&[&packed], &mut message), Ok(()));
    checks.eq(batch.unpack(&message, &mut [&mut back]), Ok(()));
    checks.eq(mismatches(&back, transposed_index), 0);

    let (stream, plan) = (context.new_stream().unwrap(), Plan::pack(&transposed()).unwrap());
    checks.eq(plan.run_on(&stream, &packed, &mut back), Ok(()));
    checks.eq(mismatches(&back, |i| i), 0);

    // Memory that is attached to one stream is refused on any other, and works on its own afterwards.
    back.attach(&stream, CU_MEM_ATTACH_SINGLE).unwrap();
    checks.eq(plan.run_on(&context.default_stream(), &src, &mut back).is_err(), true);
    checks.eq(mismatches(&back, |i| i), 0);
    checks.eq(plan.run(&src, &mut back), Ok(()));
    checks.eq(mismatches(&back, transposed_index), 0);
}

#[test]
#[ignore = "needs a CUDA device"]
fn all_eight_attributes_follow_advice_and_prefetches() {
    let (context, mut checks) = (crate::context(), Checks::default());
    let buffer = unified(&context, |i| i);
    let range = ManagedRange::of(&buffer).unwrap();
    let preferred =
        (Attribute::PREFERRED_LOCATION, Attribute::PREFERRED_LOCATION_TYPE, Attribute::PREFERRED_LOCATION_ID);
    let prefetched = (
        Attribute::LAST_PREFETCH_LOCATION,
        Attribute::LAST_PREFETCH_LOCATION_TYPE,
        Attribute::LAST_PREFETCH_LOCATION_ID,
    );
    let all = (Attribute::READ_MOSTLY, Attribute::ACCESSED_BY, preferred, prefetched);
    let unset = (None, None, None);
    checks.eq(range.get(all), Ok((false, vec![], unset, unset)));

    for (device, location, id) in [(GPU, LocationType::Device, Some(0)), (CPU, LocationType::Host, None)] {
        checks.eq(range.advise(Advice::PreferredLocation(device)), Ok(()));
        checks.eq(range.prefetch(device), Ok(()));
        context.default_stream().synchronize().unwrap();
        for attributes in [preferred, prefetched] {
            checks.eq(range.get(attributes), Ok((Some(device), Some(location), id)));
            checks.eq(range.get(attributes.0), Ok(Some(device)));
            checks.eq(range.get(attributes.1), Ok(Some(location)));
            checks.eq(range.get(attributes.2), Ok(id));
        }
    }
    checks.eq(range.advise(Advice::UnsetPreferredLocation), Ok(()));
    checks.eq(range.get(preferred), Ok(unset));

    for (advice, is_read_mostly, accessed_by) in [
        (Advice::ReadMostly, true, vec![]),
        (Advice::UnsetReadMostly, false, vec![]),
        (Advice::AccessedBy(GPU), false, vec![GPU]),
        (Advice::AccessedBy(CPU), false, vec![CPU, GPU]),
        (Advice::UnsetAccessedBy(GPU), false, vec![CPU]),
    ] {
        checks.eq((advice, range.advise(advice)), (advice, Ok(())));
        checks.eq((advice, range.get(Attribute::READ_MOSTLY)), (advice, Ok(is_read_mostly)));
        checks.eq((advice, range.get(Attribute::ACCESSED_BY)), (advice, Ok(accessed_by)));
    }
    checks.eq(mismatches(&buffer, |i| i), 0);
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_views_range_is_just_its_span() {
    let (context, mut checks) = (crate::context(), Checks::default());
    let buffer = unified(&context, |i| i);
    let second_quarter_reversed = Descriptor::new(&[LEN / 4], &[-1], LEN / 2 - 1).unwrap();
    let view = View::new(&second_quarter_reversed, &buffer).unwrap();
    let (whole, part) = (ManagedRange::of(&buffer).unwrap(), ManagedRange::of_view(&view).unwrap());
    let asked = (Attribute::READ_MOSTLY, Attribute::LAST_PREFETCH_LOCATION);
    let start = whole.query(asked).address;
    let quarter = |n: u64| RangeQuery { attribute: asked, address: start + n * LEN as u64, bytes: LEN };
    checks.eq(part.query(asked), quarter(1));

    let stream = context.new_stream().unwrap();
    checks.eq(part.advise(Advice::ReadMostly), Ok(()));
    checks.eq(part.prefetch_on(&stream, GPU), Ok(()));
    stream.synchronize().unwrap();
    checks.eq(whole.get(asked), Ok((false, None)));
    for n in 0..4 {
        checks.eq((n, quarter(n).run(&context)), (n, Ok((n == 1, (n == 1).then_some(GPU)))));
    }
}

/// The kernel prefetches both sides, whose pages are still on the host.
#[test]
#[ignore = "needs a CUDA device"]
fn a_large_copy_reaches_pages_that_the_host_has_just_written() {
    const PIXELS: usize = 3_000_001;
    let context = crate::context();
    let (planes, mut pixels) = (unified_of(&context, 3 * PIXELS, |i| i), unified_of(&context, 4 * PIXELS, |_| 7));
    unpack(&Descriptor::new(&[3, PIXELS], &[1, 4], 0).unwrap(), &planes, &mut pixels).unwrap();
    let expected = (0..4 * PIXELS).map(|i| if i % 4 == 3 { 7 } else { (i % 4 * PIXELS + i / 4) as u32 });
    assert!(pixels.as_slice().unwrap().iter().copied().eq(expected));
}

#[test]
#[ignore = "needs a CUDA device"]
fn refusals_name_their_cause() {
    let (context, mut checks) = (crate::context(), Checks::default());
    let not_managed = Some(Error::from(ManagedError::NotManaged));
    let plain = context.default_stream().alloc_zeros::<u32>(LEN).unwrap();
    let range = ManagedRange::of(&plain).unwrap();
    checks.eq(range.get(Attribute::READ_MOSTLY).err(), not_managed.clone());
    checks.eq(range.get((Attribute::ACCESSED_BY, Attribute::PREFERRED_LOCATION_ID)).err(), not_managed.clone());
    checks.eq(range.advise(Advice::ReadMostly).err(), not_managed.clone());
    checks.eq(range.prefetch(GPU).err(), not_managed.clone());
    checks.eq(ManagedRange::of(&[0u8; 4]).err(), not_managed);

    let buffer = unified(&context, |i| i);
    let range = ManagedRange::of(&buffer).unwrap();
    for absent in [DeviceId::cuda(99), DeviceId::new(DeviceType::Cpu, 1), DeviceId::new(DeviceType::Metal, 0)] {
        checks.eq(range.prefetch(absent), Err(ManagedError::NoSuchLocation(absent).into()));
        checks.eq(range.advise(Advice::AccessedBy(absent)), Err(ManagedError::NoSuchLocation(absent).into()));
    }
    let nothing = buffer.slice(0..0);
    let empty = ManagedRange::of(&nothing).unwrap();
    checks.eq((empty.advise(Advice::ReadMostly), empty.prefetch(GPU)), (Ok(()), Ok(())));
    checks.eq(empty.get(Attribute::READ_MOSTLY), Err(ManagedError::EmptyRange.into()));

    // Managed memory is accepted whatever wraps it, and no refusal has spoilt the context.
    // SAFETY: the memory is `buffer`'s, which outlives this and is not otherwise used.
    let raw =
        unsafe { RawBuffer::<u32>::new(range.query(Attribute::READ_MOSTLY).address, LEN, plain.stream().clone()) };
    checks.eq(ManagedRange::of(&raw).and_then(|range| range.get(Attribute::READ_MOSTLY)), Ok(false));
}

//! A call that fails because the driver is out of memory has launched nothing.

use seqpack::{Batch, Descriptor, Normalize, Plan};

use crate::mock::*;

#[test]
fn events_are_created_before_launch() {
    let test = |&(_, is_ok): &(&str, bool)| {
        let context = open_context(0);
        let (owner, foreign) = (context.default_stream(), context.new_stream().unwrap());
        let plan = Plan::<u8>::pack(&Descriptor::row_major(&[3]).unwrap()).unwrap();
        let result = plan.run_on(&foreign, &create_buffer::<u8>(&owner, 3), &mut create_buffer::<u8>(&owner, 3));
        assert_eq!((result.is_ok(), count_calls(c"cuLaunchKernel")), (is_ok, is_ok.into()));
    };
    run_cases(&[("MAX_EVENTS=0", false), ("MAX_EVENTS=1", true)], |case| case.0, test);
}

#[test]
fn batch_allocates_arguments_before_first_launch() {
    let test = |&(_, launch_count): &(&str, u64)| {
        let (stream, mut batch) = (open_context(0).default_stream(), Batch::new());
        let layout = Descriptor::row_major(&[2, 2048]).unwrap();
        batch.push::<u8>(0, &layout).unwrap();
        for scale in [2.0, 3.0] {
            batch.push_with::<u8, f32>(0, &layout, Normalize::along(1, &[scale; 2048], &[0.5; 2048])).unwrap();
        }
        let mut message = create_buffer::<u8>(&stream, batch.message_bytes());
        let result = batch.pack(&[create_buffer::<u8>(&stream, layout.size())], &mut message);
        assert_eq!((result.is_ok(), count_calls(c"cuLaunchKernel")), (launch_count > 0, launch_count));
    };
    let cases = [("NVRTC_VERSION=12000 MAX_ALLOCATIONS=0", 0), ("NVRTC_VERSION=12000 MAX_ALLOCATIONS=1", 3)];
    run_cases(&cases, |case| case.0, test);
}

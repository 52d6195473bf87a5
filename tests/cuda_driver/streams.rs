//! A cached launch that must be ordered with other streams allocates nothing, and waits once for each of them.

use seqpack::{Batch, Descriptor, Plan};
use seqpack_testkit::allocations::{Counter, allocations_in};

use crate::mock::*;

#[global_allocator]
static ALLOCATOR: Counter = Counter;

#[test]
fn launches_on_another_stream_do_not_allocate() {
    let test = |_: &&str| {
        let context = open_context(0);
        let [first, second, foreign] = [(); 3].map(|()| context.new_stream().unwrap());
        let layout = Descriptor::row_major(&[3]).unwrap();
        let (plan, mut batch) = (Plan::<u8>::pack(&layout).unwrap(), Batch::new());
        let sources = [&first, &second, &first, &second].map(|owner| create_buffer::<u8>(owner, 3));
        (0..sources.len()).for_each(|buffer| _ = batch.push::<u8>(buffer, &layout).unwrap());
        let [mut packed, mut message] = [3, 12].map(|len| create_buffer::<u8>(&first, len));
        let mut run_both = || {
            plan.run_on(&foreign, &sources[1], &mut packed).unwrap();
            batch.pack_on(&foreign, &sources, &mut message).unwrap();
        };
        run_both();
        let earlier_waits = count_calls(c"cuStreamWaitEvent");
        assert_eq!(allocations_in(run_both), 0);
        // Two calls, each with two owner streams, before and after its launch.
        assert_eq!(count_calls(c"cuStreamWaitEvent") - earlier_waits, 8);
    };
    run_cases(&[""], |case| case, test);
}

//! Built with the profiler compiled out. Prints whether instrumentation leaves any code behind.

use std::hint::black_box;

use profiler_core::{counter, frame, marker, span, wait};

#[inline(never)]
fn instrumented(input: u64) -> u64 {
    let frame = frame();
    let _entered = frame.id().enter();
    span!("compiled-out name");
    span!(format!("compiled-out name {input}"), input = input);
    wait!("compiled-out name");
    marker!("compiled-out name");
    counter!("compiled-out name", input);
    black_box(input).rotate_left(7)
}

#[inline(never)]
fn plain(input: u64) -> u64 {
    black_box(input).rotate_left(7)
}

fn main() {
    // The optimiser merges functions only when their code is the same.
    let [first, second] = black_box([instrumented as fn(u64) -> u64, plain]);
    println!("{}", std::ptr::fn_addr_eq(first, second));
}

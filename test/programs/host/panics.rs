//! Computes in threads, catches a panic, and runs a child.
use std::{process::Command, ptr, thread};

/// Debian 12's rustc is too old for std::hint::black_box.
fn black_box(value: u64) -> u64 {
    unsafe { ptr::read_volatile(&value) }
}

#[inline(never)]
fn hot_in_rust(turns: u64) -> u64 {
    (0..turns).fold(0u64, |state, _| black_box(state).wrapping_mul(6364136223846793005).wrapping_add(1))
}

fn main() {
    let threads: Vec<_> = (0..3).map(|_| thread::spawn(|| hot_in_rust(black_box(100_000_000)))).collect();
    for thread in threads {
        println!("{}", thread.join().unwrap());
    }
    println!("{}", thread::spawn(|| panic!("on purpose")).join().is_err());
    println!("{}", Command::new("true").env_clear().status().unwrap());
}

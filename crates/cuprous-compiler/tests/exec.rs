//! Text kernels on the CPU executor.

use cuprous_compiler::exec::{Fault, Program};
use cuprous_compiler::text::parse;
use cuprous_compiler::verify::{Verified, verify};

mod exec {
    mod control;
    mod cooperation;
    mod grid;
    mod memory;
    mod random;
}

/// A kernel whose body can use `t`, the thread's x, and `i`, its x in the whole grid.
#[track_caller]
fn kernel(params: &str, threads: [u32; 3], body: &str) -> Verified {
    let text = format!(
        "kernel \"test\"({params}) threads {threads:?} {{
            t = thread.x
            this_block = block.x
            block_start = mul this_block, {}u32
            i = add block_start, t
            {body}
        }}",
        threads[0]
    );
    verify(parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"))).unwrap()
}

fn address<T>(buffer: &mut [T]) -> u64 {
    buffer.as_mut_ptr().expose_provenance() as u64
}

fn launch(kernel: &Verified, blocks: [u32; 3], args: &[u64]) -> Result<(), Fault> {
    // SAFETY: each test's kernel stays inside the buffers that the test passes.
    unsafe { Program::new(kernel).run(blocks, 0, args) }
}

/// Runs `body` and gives each thread's `u32` at `mine`. The body also has 64 zeroed words at `words`.
#[track_caller]
fn outputs(blocks: u32, threads: u32, body: &str) -> Vec<u32> {
    let body = format!("mine = offset out, i * 4\n{body}");
    let (mut out, mut words) = (vec![0; (blocks * threads) as usize], [0u32; 64]);
    let args = [address(&mut out), address(&mut words)];
    launch(&kernel("out, words: global", [threads, 1, 1], &body), [blocks, 1, 1], &args).unwrap();
    out
}

fn tabulate<T>(len: u32, entry: impl FnMut(u32) -> T) -> Vec<T> {
    (0..len).map(entry).collect()
}

/// Runs `test` with several threads, however many cores there are.
fn on_four_threads(test: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap().install(test);
}

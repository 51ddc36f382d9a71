//! The shapes of launches, and how they fail.

use cuprous_compiler::exec::{Fault, Program};
use cuprous_compiler::ir::FailureId;

use crate::{address, kernel, launch, on_four_threads, tabulate};

#[test]
fn each_thread_of_a_grid_runs_once() {
    for (blocks, threads) in [
        ([3, 1, 1], [1, 1, 1]),
        ([2, 1, 1], [1024, 1, 1]),
        ([5, 3, 1], [16, 16, 1]),
        ([4, 30, 20], [5, 3, 7]),
        ([1, 1, 2], [1, 1, 33]),
        ([4, 0, 2], [32, 1, 1]),
    ] {
        let mut body = "n0 = add 0u32, 0u32\n".to_string();
        let extents = threads.map(|extent| format!("add {extent}u32, 0u32"));
        let digits = [
            ("block.z", "blocks.z"),
            ("block.y", "blocks.y"),
            ("block.x", "blocks.x"),
            ("thread.z", &extents[2]),
            ("thread.y", &extents[1]),
            ("thread.x", &extents[0]),
        ];
        for (k, (digit, radix)) in digits.iter().enumerate() {
            body += &format!(
                "d{k} = {digit}\nr{k} = {radix}\nm{k} = mul n{k}, r{k}\nn{} = add m{k}, d{k}\n",
                k + 1
            );
        }
        body += "to = offset out, n6 * 4\nold = atomic.add [to], step\nreturn";
        let len = blocks.iter().chain(&threads).product::<u32>();
        let mut out = vec![0u32; len as usize + 32];
        launch(&kernel("out: global, step: u32", threads, &body), blocks, &[address(&mut out), 3]).unwrap();
        assert_eq!(out, tabulate(len + 32, |n| if n < len { 3 } else { 0 }), "{blocks:?} of {threads:?}");
    }
}

#[test]
fn a_program_runs_again_and_from_other_threads() {
    let program = Program::new(&kernel("out: global, x: f64", [1, 1, 1], "store [out], x\nreturn"));
    std::thread::scope(|scope| {
        for x in [1.5f64, -2.0] {
            let program = &program;
            scope.spawn(move || {
                let mut out = [0f64];
                // SAFETY: the kernel writes one `f64`.
                unsafe { program.run([1; 3], 0, &[address(&mut out), x.to_bits()]) }.unwrap();
                assert_eq!(out, [x]);
            });
        }
    });
}

#[test]
fn a_check_reports_the_lowest_thread_of_the_lowest_block() {
    let body = r#"
        failure other: "other"
        failure too_far: "" i8 " in row " u32 ": " bool ""
        row = thread.y
        layer = block.y
        early = lt layer, 700u32
        near = lt row, 5u32
        left = lt t, 3u32
        inside = or near, left
        fine = or early, inside
        narrow = convert.i8 t
        negative = neg narrow
        check true, other
        check fine, too_far(negative, row, fine)
        return"#;
    let kernel = kernel("", [8, 8, 1], body);
    assert_eq!(launch(&kernel, [9, 700, 1], &[]), Ok(()));
    let expected =
        Fault { failure: FailureId::new(1), values: vec![0xfd, 5, 0], block: [0, 700, 0], thread: [3, 5, 0] };
    on_four_threads(|| assert_eq!(launch(&kernel, [9, 2000, 1], &[]), Err(expected)));
}

#[test]
fn nothing_runs_after_a_failure() {
    let body = r#"
        failure stop: "thread " u32 ""
        late = le 45u32, i
        if late {
            fail stop(i)
        }
        to = offset out, i * 4
        store [to], 1u32
        return"#;
    let mut out = [0u32; 120];
    let fault =
        launch(&kernel("out: global", [40, 1, 1], body), [3, 1, 1], &[address(&mut out)]).unwrap_err();
    assert_eq!((fault.values, fault.block, fault.thread), (vec![45], [1, 0, 0], [5, 0, 0]));
    assert_eq!(out.to_vec(), tabulate(120, |i| u32::from(i < 40)));
}

#[test]
fn a_failure_releases_the_blocks_that_wait() {
    // The first block fails only once another is waiting.
    let body = r#"
        failure stop: "stop"
        first = eq this_block, 0u32
        loop wait {
            waiting: u32 = load.volatile [flag]
            if first {
                alone = eq waiting, 0u32
                check alone, stop
                jump wait
            }
            store.volatile [flag], 1u32
            leave_if_failed
            jump wait
        }"#;
    let mut flag = [0u32];
    let args = [address(&mut flag)];
    on_four_threads(|| {
        let fault = launch(&kernel("flag: global", [64, 1, 1], body), [u32::MAX; 3], &args).unwrap_err();
        assert_eq!(fault.block, [0; 3]);
    });
}

//! What needs several GPUs, a full one, or a tool that watches.

use crate::cases;
use crate::machine::Machine;

cases! {
    [] { arrays_move_between_gpus, a_kernel_needs_room, a_tool_gets_the_ranges }
}

fn note_log(machine: &mut Machine, is_wanted: fn(&&str) -> bool) {
    let log = std::fs::read_to_string(machine.path("log")).unwrap();
    machine.note(&log.lines().filter(is_wanted).collect::<Vec<_>>().join("\n"));
}

/// The third cannot reach the others directly.
fn arrays_move_between_gpus(machine: &mut Machine) {
    machine.set("MOCK_GPUS", "90,90,80").set_path("MOCK_LOG", "log").program("peers");
    note_log(machine, |line| line.contains("GPU"));
}

fn a_kernel_needs_room(machine: &mut Machine) {
    for holder in ["pool", "arrays"] {
        machine.set("MOCK_FULL", holder).program("kernels");
        machine.program("foreign");
    }
}

fn a_tool_gets_the_ranges(machine: &mut Machine) {
    machine.write("tool.dll", &*crate::machine::MOCK).set_path("NVTX_INJECTION64_PATH", "tool.dll");
    machine.set_path("MOCK_LOG", "log").program("ranges");
    note_log(machine, |_| true);
}

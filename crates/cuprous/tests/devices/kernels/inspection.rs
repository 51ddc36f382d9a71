//! Looking at a compiled kernel.

use cuprous::Result;
use cuprous::prelude::*;

use crate::message;

crate::cases! {
    inspection_describes_a_kernel_and_runs_nothing,
    spills_and_local_arrays_are_told_apart,
}

fn inspection_describes_a_kernel_and_runs_nothing(dev: &Device) -> Result<()> {
    #[kernel]
    fn tally(count: &[Atomic<u32>]) {
        let (tile, t) = (block::shared::<u32, 100>(), thread::local_x());
        tile[t] = 1;
        block::sync();
        count[0].fetch_add(warp::sum(tile[63 - t]));
    }

    let (mut count, grid) = (Array::zeros(dev, 1)?, Grid::new(2, 64));
    let info = grid.inspect(|grid| tally(grid, &mut count))?;
    let crowded = grid.shared_bytes(40_000).on(dev).inspect(|grid| tally(grid, &mut count))?;
    assert_eq!(count.item()?, 0);
    assert!(info.ir().contains("atomic.add") && info.to_string().starts_with("kernel `tally`: "));
    assert_eq!((info.shared_bytes(), crowded.shared_bytes(), info.local_bytes()), (400, 40_400, 0));
    assert!((1..info.blocks_per_multiprocessor()).contains(&crowded.blocks_per_multiprocessor()));
    assert_eq!(info.resident_blocks(), info.blocks_per_multiprocessor() * info.multiprocessors());
    assert_eq!(info.registers().map(|count| (1..64).contains(&count)), dev.is_gpu().then_some(true));
    assert_eq!(info.ptx().map(|ptx| ptx.contains("red.global.add.u32")), dev.is_gpu().then_some(true));

    assert!(message(grid.inspect(|_| Ok(()))).contains("there is no kernel to inspect"));
    assert!(message(grid.shared_bytes(1 << 30).inspect(|grid| tally(grid, &mut count))).contains("to spare"));
    Ok(())
}

fn spills_and_local_arrays_are_told_apart(dev: &Device) -> Result<()> {
    /// The driver can keep a shorter table in registers.
    #[kernel]
    fn look_up(out: &mut [u32]) {
        let mut table = [0; 300];
        table[out[0] as usize] = 1;
        out[0] = table[out[1] as usize];
    }

    /// A block of 1024 threads leaves each 64 registers at most.
    #[kernel]
    fn hold(rows: &mut [[f64; 64]]) {
        let row = rows[thread::local_x()];
        block::sync();
        rows[1023 - thread::local_x()] = row;
    }

    let mut out = Array::zeros(dev, 2)?;
    let info = Grid::new(1, 1).inspect(|grid| look_up(grid, &mut out))?;
    assert_eq!((info.local_bytes(), info.spill_bytes()), (1200, 0));
    let info = Grid::new(1, 1024).inspect(|grid| hold(grid, &mut Array::zeros(dev, 1024)?))?;
    assert_eq!(info.spill_bytes() >= 256, dev.is_gpu(), "{info}");
    Ok(())
}

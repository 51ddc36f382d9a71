//! Communicators within one process.

#[path = "../ranks/checks.rs"]
mod checks;

use cuprous::Result;
use cuprous::comm::Communicator;
use cuprous::prelude::*;

use crate::message;

crate::cases![every_gpu_or_one_cpu_exchanges, ranks_need_a_gpu_each];

fn every_gpu_or_one_cpu_exchanges(dev: &Device) -> Result<()> {
    let others = 1..if dev.is_gpu() { Device::cuda_count()? } else { 0 };
    let devices =
        [Ok(dev.clone())].into_iter().chain(others.map(Device::cuda)).collect::<Result<Vec<_>>>()?;
    std::thread::scope(|scope| {
        let ranks = Communicator::for_devices(&devices)?.into_iter();
        let threads: Vec<_> = ranks.map(|mut comm| scope.spawn(move || checks::all(&mut comm))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

fn ranks_need_a_gpu_each(dev: &Device) -> Result<()> {
    for devices in [&[][..], &[dev.clone(), dev.new_stream()?], &[dev.clone(), Device::cpu()]] {
        assert!(message(Communicator::for_devices(devices)).contains("need a GPU each"));
    }
    Ok(())
}

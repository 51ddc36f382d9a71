//! Ranks in several processes, under the `mpirun` on the `PATH`, which is Open MPI's. This binary also plays each rank.

mod checks;

use std::env;
use std::process::{Command, ExitCode, Output};

use cuprous::Device;
use cuprous::comm::World;
use libtest_mimic::{Arguments, Failed, Trial};

const ROLE: &str = "CUPROUS_TEST_ROLE";

fn main() -> ExitCode {
    if let Ok(role) = env::var(ROLE) {
        return play(&role).map_or_else(
            |error| {
                eprintln!("error: {error}");
                ExitCode::FAILURE
            },
            |()| ExitCode::SUCCESS,
        );
    }
    let has_gpu = Device::cuda(0).is_ok();
    let mut trials = vec![Trial::test("one_rank_that_fails_stops_all", one_rank_that_fails_stops_all)];
    for (device, is_ignored) in [("cpu", false), ("cuda", !has_gpu)] {
        let exchange = |ranks| {
            Trial::test(format!("{device}::{ranks}_ranks_exchange"), move || exchanges(device, ranks))
        };
        let heat =
            Trial::test(format!("{device}::heat_is_the_same_on_any_ranks"), move || heat_is_the_same(device));
        trials.extend([exchange(1), exchange(3), heat].map(|trial| trial.with_ignored_flag(is_ignored)));
    }
    libtest_mimic::run(&Arguments { test_threads: Some(1), ..Arguments::from_args() }, trials).exit_code()
}

fn play(role: &str) -> cuprous::Result<()> {
    World::run(|world| -> cuprous::Result<()> {
        let mut comm = world.communicator(&world.device()?)?;
        assert_eq!(
            (comm.rank(), comm.size(), world.local_rank()),
            (world.rank(), world.size(), world.rank())
        );
        match role {
            "checks" => {
                checks::all(&mut comm)?;
                // Odd and even ranks come to the two barriers in opposite orders.
                let mut both = [comm, world.communicator(&Device::cpu())?];
                both.rotate_left(world.rank() % 2);
                let each = both.each_mut();
                std::thread::scope(|scope| {
                    let threads = each.map(|comm| {
                        std::thread::sleep(std::time::Duration::from_millis(50));
                        scope.spawn(|| comm.barrier())
                    });
                    threads.into_iter().try_for_each(|thread| thread.join().unwrap())
                })
                .map(|()| println!("rank {} is content", world.rank()))
            }
            _ if world.rank() == 0 => Device::cuda(usize::MAX).map(drop),
            _ => comm.barrier(),
        }
    })?;
    assert!(World::run(|_| Ok::<_, cuprous::Error>(())).unwrap_err().to_string().contains("already ended"));
    Ok(())
}

/// On loopback and shared memory alone.
fn mpirun(device: &str, ranks: usize, program: &Command) -> Result<Output, Failed> {
    let mut command = Command::new("mpirun");
    command.args(
        "--allow-run-as-root --oversubscribe --bind-to none --timeout 200 --mca pml ob1 --mca btl self,tcp"
            .split(' '),
    );
    command
        .args("--mca btl_tcp_if_include lo --mca oob_tcp_if_include lo -n".split(' '))
        .arg(ranks.to_string());
    // NCCL refuses two ranks on one GPU, unless it takes them for two machines.
    command.args(["sh", "-c", r#"NCCL_HOSTID=rank$OMPI_COMM_WORLD_RANK exec "$0" "$@""#]);
    command.envs([("CUPROUS_DEVICE", device), ("NCCL_SOCKET_IFNAME", "lo"), ("NCCL_IB_DISABLE", "1")]);
    command.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ok(command
        .arg(program.get_program())
        .args(program.get_args())
        .output()
        .map_err(|cause| format!("cannot run mpirun: {cause}"))?)
}

#[track_caller]
fn printed(output: Output, should_succeed: bool) -> String {
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.success(), should_succeed, "{text}");
    text
}

fn exchanges(device: &str, ranks: usize) -> Result<(), Failed> {
    let text = printed(mpirun(device, ranks, Command::new(env::current_exe()?).env(ROLE, "checks"))?, true);
    assert_eq!(text.matches("is content").count(), ranks, "{text}");
    Ok(())
}

fn one_rank_that_fails_stops_all() -> Result<(), Failed> {
    let text = printed(mpirun("cpu", 2, Command::new(env::current_exe()?).env(ROLE, "failure"))?, false);
    assert!(text.contains("error: ") && !text.contains("time limit"), "{text}");
    Ok(())
}

fn heat_is_the_same(device: &str) -> Result<(), Failed> {
    const SIDE: usize = 18;
    let (example, folder) = (env::current_exe()?.with_file_name("../examples/heat"), tempfile::tempdir()?);
    assert!(example.exists(), "build it first, with `cargo build --features mpi --example heat`");
    let mut fields = Vec::new();
    for (ranks, steps) in [(1, 0), (1, 12), (2, 12), (4, 12)] {
        let (out, mut heat) = (folder.path().join(format!("{ranks}-{steps}.npy")), Command::new(&example));
        heat.args(["--side", &SIDE.to_string(), "--steps", &steps.to_string(), "--out"]).arg(&out);
        printed(mpirun(device, ranks, &heat)?, true);
        fields.push(cuprous::npy::read::<f64>(&Device::cpu(), out)?.to_vec()?);
    }
    assert!(fields[1] == fields[2] && fields[1] == fields[3]);

    let mut u = fields[0].clone();
    assert!(u.contains(&0.0) && u.contains(&1.0));
    for _ in 0..12 {
        let step = |at: usize| {
            let moved = |stride: usize, by: usize| {
                u[at - at / stride % SIDE * stride + (at / stride + by) % SIDE * stride]
            };
            let around: f64 =
                [1, SIDE, SIDE * SIDE].iter().map(|&stride| moved(stride, 1) + moved(stride, SIDE - 1)).sum();
            u[at] + 0.125 * (around - 6.0 * u[at])
        };
        u = (0..u.len()).map(step).collect();
    }
    assert!(u == fields[1], "it is not the field that plain loops give");
    Ok(())
}

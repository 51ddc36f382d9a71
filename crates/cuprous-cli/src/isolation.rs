//! Runs NVIDIA's code in a second process, so that its crash or hang can be reported.

use std::io::{BufRead, BufReader, Write, stdout};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use cuprous::__command::{Interruption, Progress, Stage};
use serde::{Deserialize, Serialize};

/// It is set for the process that does the work.
const WORKER_VARIABLE: &str = "CUPROUS_INTERNAL_WORKER";

/// That of a Rust program that panics.
const PANIC_STATUS: i32 = 101;

/// How long a worker that is done gets to let go of the GPUs.
const FAREWELL: Duration = Duration::from_secs(3);

/// A line on the worker's stdout. Whatever else is there comes from the driver.
#[derive(Serialize, Deserialize)]
enum Message {
    Step { activity: String, facts: Vec<(String, String)>, gpu_usable: bool },
    Line(String),
    Done(bool),
}

pub(crate) enum Ending {
    Done(bool),
    Interrupted { stage: Stage, how: Interruption },
}

pub(crate) fn is_worker() -> bool {
    env::var_os(WORKER_VARIABLE).is_some()
}

/// Does `task` for the supervising process, and gives whether it succeeded.
pub(crate) fn work(task: impl FnOnce(&mut dyn FnMut(Progress)) -> bool) -> bool {
    // Its stdin ends with the supervisor, however that does.
    thread::spawn(|| {
        _ = std::io::stdin().read_line(&mut String::new());
        std::process::exit(1)
    });
    // If the supervisor is gone, there is nobody to tell.
    let send = |message| _ = serde_json::to_string(&message).map(|line| writeln!(stdout(), "\n{line}"));
    let succeeded = task(&mut |progress| match progress {
        Progress::Step(Stage { activity, facts, gpu_usable }) => {
            send(Message::Step { activity, facts, gpu_usable })
        }
        Progress::Line(line) => send(Message::Line(line)),
    });
    send(Message::Done(succeeded));
    succeeded
}

/// Runs this command again as a worker, and prints its lines.
pub(crate) fn supervise(patience: Duration) -> Result<Ending> {
    let start = || {
        Command::new(env::current_exe()?)
            .args(env::args_os().skip(1))
            .env(WORKER_VARIABLE, "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
    };
    let mut worker = start().context("cannot start a process for the checks")?;
    let messages = messages(&mut worker).context("cannot read the process that does the checks")?;
    let ending = follow(&mut worker, &messages, patience);
    // One that is stuck in the kernel may never end, so it is not waited for.
    _ = worker.kill();
    ending
}

fn messages(worker: &mut Child) -> Option<Receiver<Message>> {
    let ((sender, receiver), lines) = (mpsc::channel(), BufReader::new(worker.stdout.take()?).split(b'\n'));
    let mut messages = lines.map_while(Result::ok).filter_map(|line| serde_json::from_slice(&line).ok());
    thread::spawn(move || messages.try_for_each(|message| sender.send(message)));
    Some(receiver)
}

fn follow(worker: &mut Child, messages: &Receiver<Message>, patience: Duration) -> Result<Ending> {
    let mut stage = Stage::new("starting");
    let how = loop {
        match messages.recv_timeout(patience) {
            Ok(Message::Step { activity, facts, gpu_usable }) => {
                stage = Stage { activity, facts, gpu_usable }
            }
            Ok(Message::Line(line)) => writeln!(stdout(), "{line}")?,
            Ok(Message::Done(succeeded)) => {
                _ = messages.recv_timeout(FAREWELL);
                return Ok(Ending::Done(succeeded));
            }
            Err(RecvTimeoutError::Timeout) => break Interruption::Hang(patience),
            Err(RecvTimeoutError::Disconnected) => {
                let status = worker.wait()?;
                ensure!(
                    status.code() != Some(PANIC_STATUS),
                    "the checks failed in cuprous itself; please report this as a bug"
                );
                break Interruption::Crash(status.to_string());
            }
        }
    };
    Ok(Ending::Interrupted { stage, how })
}

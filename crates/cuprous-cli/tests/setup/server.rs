//! A package index on the loopback interface, which has wheels of the mock and misbehaves on request.

use std::collections::{BTreeMap, VecDeque};
use std::env::consts::{ARCH, OS};
use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};
use std::thread;

use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::libraries::{NAMES, files};
use crate::machine::{MOCK, Machine};

/// What happens to a request for a wheel.
pub(crate) enum Fault {
    Status(u16),
    /// The connection ends after that many bytes.
    Cut(usize),
    /// A little is sent, and the rest when the sender is dropped.
    Pause(Receiver<()>),
    IgnoreRange,
    Corrupt,
}

#[derive(Default)]
struct State {
    wheels: BTreeMap<String, Vec<u8>>,
    faults: VecDeque<Fault>,
    log: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    state: Arc<Mutex<State>>,
}

pub(crate) fn wheel(members: impl IntoIterator<Item = (String, &'static [u8])>) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in members {
        zip.start_file(
            name,
            SimpleFileOptions::default()
                .compression_method(CompressionMethod::Deflated)
                .compression_level(Some(1)),
        )
        .unwrap();
        zip.write_all(contents).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

impl Server {
    /// Makes it the machine's index, with each library of that version of `cuda`.
    pub(crate) fn start(machine: &mut Machine, cuda: u32) -> Self {
        Self::start_with(machine, cuda, |stream| stream)
    }

    pub(crate) fn start_with<S: Read + Write + Send + 'static>(
        machine: &mut Machine,
        cuda: u32,
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        machine
            .set("CUPROUS_INDEX_URL", format!("http://{}/simple", server.address))
            .mask(server.address, "SERVER");
        for name in NAMES.into_iter().filter(|&name| cuda > 11 || name != "nvjitlink") {
            let libraries =
                files(name, cuda).into_iter().map(|file| (format!("nvidia/{name}/lib/{file}"), &MOCK[..]));
            let others = [format!("nvidia/{name}/include/{name}.h"), "info/License.txt".into()]
                .map(|file| (file, &b"text"[..]));
            server.publish(machine, name, cuda, wheel(libraries.chain(others)));
        }
        let own = server.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten().map(wrap) {
                let own = own.clone();
                thread::spawn(move || own.answer(stream));
            }
        });
        server
    }

    /// Serves the `wheel`, and pins it for this platform and for ARM servers.
    pub(crate) fn publish(&self, machine: &mut Machine, name: &str, cuda: u32, wheel: Vec<u8>) {
        let wheels = &mut self.state.lock().unwrap().wheels;
        wheels.insert(format!("nvidia_{name}-{cuda}.0-any.whl"), wheel);
        let mut rows = String::new();
        for (file, wheel) in wheels.iter() {
            let hash: String = Sha256::digest(wheel).iter().map(|byte| format!("{byte:02x}")).collect();
            let name = file.split(['_', '-']).nth(1).unwrap();
            for platform in [&format!("{OS}-{ARCH}"), "linux-aarch64"] {
                rows += &format!("{name} {cuda} {platform} {file} {hash}\n");
            }
            machine.mask(hash, "PINNED");
        }
        machine.write("wheels.txt", rows);
    }

    /// For the next requests for wheels, in order.
    pub(crate) fn suffer(&self, faults: impl IntoIterator<Item = Fault>) {
        self.state.lock().unwrap().faults.extend(faults);
    }

    /// Those since the last call, but for the index's pages.
    pub(crate) fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().log)
    }

    fn answer(&self, stream: impl Read + Write) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        let head: Vec<String> =
            stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let header = |name: &str| {
            head.iter().find_map(|line| {
                line.split_once(": ").filter(|own| own.0.eq_ignore_ascii_case(name)).map(|own| own.1)
            })
        };
        let (Some(target), stream) = (head.first().and_then(|line| line.split(' ').nth(1)), stream.get_mut())
        else {
            return Ok(());
        };
        let mut reply = |status: u16, len: usize| {
            write!(stream, "HTTP/1.1 {status} -\r\nContent-Length: {len}\r\nConnection: close\r\n\r\n")
        };

        let mut state = self.state.lock().unwrap();
        if head[0].starts_with("CONNECT") {
            state.log.push(format!("CONNECT {target}"));
            return reply(403, 0);
        }
        let Some((_, name)) = target.split_once("/files/") else {
            let page: String = state
                .wheels
                .keys()
                .map(|name| format!("<a href=\"../../files/{name}#sha256=0\">{name}</a>"))
                .collect();
            reply(if target.contains("/simple/") { 200 } else { 404 }, page.len())?;
            return stream.write_all(page.as_bytes());
        };
        let (mut wheel, fault) = (state.wheels[name].clone(), state.faults.pop_front());
        state.log.push(
            [Some(target), header("range"), header("authorization")]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" "),
        );
        drop(state);

        let start =
            header("range").and_then(|range| range.strip_prefix("bytes=")?.strip_suffix('-')?.parse().ok());
        let start = start.filter(|_| !matches!(fault, Some(Fault::IgnoreRange))).unwrap_or(0);
        match fault {
            Some(Fault::Status(status)) => return reply(status, 0),
            Some(Fault::Corrupt) => wheel.fill(0),
            _ if start >= wheel.len() => return reply(416, 0),
            _ => {}
        }
        let rest = &wheel[start..];
        reply(if start > 0 { 206 } else { 200 }, rest.len())?;
        match fault {
            Some(Fault::Cut(len)) => stream.write_all(&rest[..len]),
            Some(Fault::Pause(until)) => {
                stream.write_all(&rest[..PAUSE_AFTER])?;
                _ = until.recv();
                stream.write_all(&rest[PAUSE_AFTER..])
            }
            _ => stream.write_all(rest).and_then(|()| stream.flush()),
        }
    }
}

/// In bytes.
pub(crate) const PAUSE_AFTER: usize = 5000;

//! Downloads, and all that can cut them short.

use std::process::Child;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{env, fs, thread};

use crate::cases;
use crate::drivers::without_driver;
use crate::libraries::files;
use crate::machine::{HOME, MOCK, Machine};
use crate::server::{Fault, PAUSE_AFTER, Server, wheel};

cases! {
    [Wheels] {
        a_first_use_fetches_only_what_it_needs,
        a_login_node_fetches_for_an_offline_one,
        removing_touches_only_what_is_named,
        a_download_retries_and_resumes,
        a_silent_server_is_tried_again,
        a_server_that_keeps_failing,
        a_wrong_hash_installs_nothing,
        a_killed_download_is_resumed,
        two_processes_download_once,
        a_damaged_cache_is_mended,
        an_unwritable_cache_stops_no_kernel,
        an_archive_stays_in_its_folder,
        a_proxy_and_a_password_are_used,
    }
    [] { bad_arguments_are_refused }
    [Linux, Wheels] { a_full_disk_installs_nothing, a_private_certificate_is_honoured, a_path_need_not_be_unicode }
    [Linux, Wheels, Index] { a_real_wheel_is_fetched_and_called }
}

/// It needs no other library.
const FETCH: &str = "toolkit fetch curand";

fn shelf() -> String {
    format!("cache/toolkit/{}-{}/cuda13", env::consts::OS, env::consts::ARCH)
}

fn partial_wheel() -> String {
    format!("{}/curand.partial/nvidia_curand-13.0-any.whl", shelf())
}

fn serve(machine: &mut Machine) -> Server {
    Server::start(machine.set_path("CUPROUS_CACHE_DIR", "cache"), 13)
}

fn note_requests(machine: &mut Machine, server: &Server) {
    machine.note(&server.requests().join("\n")).note("");
}

#[track_caller]
fn assert_nothing_is_installed(machine: &Machine) {
    assert!(!machine.path(&format!("{}/curand-13.0", shelf())).exists());
    assert!(machine.command("toolkit list").output().unwrap().stdout.starts_with(b"no CUDA libraries"));
}

/// Starts a fetch, and returns once it has a part of the wheel. It goes on when the sender is dropped.
fn paused_fetch(machine: &Machine, server: &Server) -> (Child, Sender<()>) {
    let (sender, receiver) = mpsc::channel();
    server.suffer([Fault::Pause(receiver)]);
    let mut child = machine.command(FETCH).spawn().unwrap();
    while !machine.path(&partial_wheel()).metadata().is_ok_and(|file| file.len() == PAUSE_AFTER as u64) {
        assert!(child.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(10));
    }
    (child, sender)
}

fn a_first_use_fetches_only_what_it_needs(machine: &mut Machine) {
    let server = Server::start(machine, 13);
    machine.program("kernels");
    for _ in 0..2 {
        machine.program("load cufft");
    }
    note_requests(machine, &server);
    machine.run("info");
}

fn a_login_node_fetches_for_an_offline_one(machine: &mut Machine) {
    let server = serve(machine);
    machine.set("MOCK_cuInit", "100").run(FETCH);
    machine.program("load curand");
    machine.run("toolkit fetch --cuda 13.0 cublas");
    server.requests();
    machine.unset("MOCK_cuInit").set("CUPROUS_OFFLINE", "1").program("load cublas curand");
    machine.run(FETCH);
    assert!(server.requests().is_empty());
    // Another kind of machine may share the cache.
    let fetch = without_driver(machine)
        .unset("CUPROUS_OFFLINE")
        .command("toolkit fetch --cuda 13 --platform linux-aarch64")
        .output();
    assert!(
        fetch.unwrap().status.success()
            && machine.path("cache/toolkit/linux-aarch64/cuda13/cudnn-13.0").is_dir()
    );
}

fn removing_touches_only_what_is_named(machine: &mut Machine) {
    serve(machine);
    machine.write("cache/mine.txt", "").run("toolkit fetch cublas curand");
    for arguments in ["remove cublas --cuda 12", "remove cuBLAS", "list", "remove --all", "list"] {
        machine.run(&format!("toolkit {arguments}"));
    }
    assert!(machine.path("cache/mine.txt").exists());
}

fn bad_arguments_are_refused(machine: &mut Machine) {
    for arguments in
        ["fetch blas", "fetch --cuda 10 --platform linux-aarch64", "fetch --platform mac", "remove"]
    {
        machine.run(&format!("toolkit {arguments}"));
    }
    machine.run("toolkit fetch nccl --platform windows-x86_64");
    machine.set("CUPROUS_INDEX_URL", "mirror.invalid").run("toolkit fetch curand --platform windows-x86_64");
}

fn a_download_retries_and_resumes(machine: &mut Machine) {
    let server = serve(machine);
    // There are more cuts than tries, but each gets further.
    server.suffer(
        [Fault::Status(503)].into_iter().chain([1000; 6].map(Fault::Cut)).chain([Fault::IgnoreRange]),
    );
    machine.program("load curand");
    note_requests(machine, &server);
}

fn a_silent_server_is_tried_again(machine: &mut Machine) {
    let server = serve(machine.write("hurry", ""));
    let (child, _never) = paused_fetch(machine, &server);
    machine.record(FETCH, &child.wait_with_output().unwrap());
    note_requests(machine, &server);
}

fn a_server_that_keeps_failing(machine: &mut Machine) {
    let server = serve(machine);
    for (status, tries) in [(404, 1), (500, 5)] {
        server.suffer((0..tries).map(|_| Fault::Status(status)));
        machine.run(FETCH);
        assert_eq!(server.requests().len(), tries);
    }
    machine.set("CUPROUS_INDEX_URL", format!("http://{}/elsewhere/", server.address)).run(FETCH);
    assert_nothing_is_installed(machine);
}

fn a_wrong_hash_installs_nothing(machine: &mut Machine) {
    let server = serve(machine);
    server.publish(machine, "curand", 13, vec![1; 10]);
    server.suffer([Fault::Corrupt]);
    machine.program("load curand");
    assert_nothing_is_installed(machine);
    assert!(!machine.path(&partial_wheel()).exists());
}

fn a_killed_download_is_resumed(machine: &mut Machine) {
    let server = serve(machine);
    let (mut child, _paused) = paused_fetch(machine, &server);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_nothing_is_installed(machine);
    // As if an earlier one had been killed while it unpacked.
    machine.write(&format!("{}/curand.partial/unpacked/{}", shelf(), files("curand", 13)[0]), "half");
    machine.program("load curand");
    note_requests(machine, &server);
    assert!(!machine.path(&format!("{}/curand.partial", shelf())).exists());
}

fn two_processes_download_once(machine: &mut Machine) {
    let server = serve(machine);
    let (first, paused) = paused_fetch(machine, &server);
    let mut second = machine.command(FETCH).spawn().unwrap();
    let notice = std::io::BufRead::lines(std::io::BufReader::new(second.stderr.take().unwrap())).next();
    machine.note(&notice.unwrap().unwrap());
    drop(paused);
    for child in [first, second] {
        machine.record(FETCH, &child.wait_with_output().unwrap());
    }
    assert_eq!(server.requests().len(), 1);
}

fn a_damaged_cache_is_mended(machine: &mut Machine) {
    let server = serve(machine);
    machine.write(&partial_wheel(), "junk").program("load curand");
    machine
        .write(&format!("{}/curand-13.0/{}", shelf(), files("curand", 13)[0]), &MOCK[..100])
        .program("load curand");
    machine.delete(&format!("{}/curand-13.0/contents.txt", shelf())).program("load curand");
    note_requests(machine, &server);
}

fn an_unwritable_cache_stops_no_kernel(machine: &mut Machine) {
    serve(machine);
    // No mode stops root, but a file in the way does.
    machine.write("cache", "").program("kernels");
    machine.doctor("", true, &[]);
    machine.program("load curand");
}

fn an_archive_stays_in_its_folder(machine: &mut Machine) {
    let (server, outside) =
        (serve(machine), machine.path("liboutside.so").display().to_string().replace('\\', "/"));
    let names = [
        files("curand", 13)[0],
        "../../../../../../libabove.so",
        &outside,
        r"..\..\above.dll",
        "C:drive.dll",
        "lib/..",
    ];
    server.publish(machine, "curand", 13, wheel(names.map(|name| (name.into(), &MOCK[..]))));
    machine.program("load curand");
    for folder in ["", &shelf(), &format!("{}/curand-13.0", shelf())] {
        let names = fs::read_dir(machine.path(folder))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<String> = names.collect();
        names.sort();
        machine.note(&names.join(" "));
    }
}

fn a_proxy_and_a_password_are_used(machine: &mut Machine) {
    let server = serve(machine);
    machine.set("HTTPS_PROXY", format!("'http://{}'", server.address)).run(FETCH);
    machine.set("HTTPS_PROXY", format!("http://{}", server.address)).unset("CUPROUS_INDEX_URL").run(FETCH);
    machine.set("CUPROUS_INDEX_URL", "http://mirror.invalid/simple").run(FETCH);
    machine
        .set("NO_PROXY", "127.0.0.1")
        .set("CUPROUS_INDEX_URL", format!("http://me:secret@{}/simple", server.address));
    machine.run("toolkit fetch nvjitlink");
    note_requests(machine, &server);
}

fn a_full_disk_installs_nothing(machine: &mut Machine) {
    serve(machine);
    // A limit on the size of files stops the download, and then the unpacking of the larger library.
    #[cfg(unix)]
    for bytes in [1000, MOCK.len() as u64 - 1] {
        let (mut fetch, limit) = (machine.command(FETCH), libc::rlimit { rlim_cur: bytes, rlim_max: bytes });
        // SAFETY: both calls may be made between a fork and an exec.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut fetch, move || {
                libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
                Ok(())
            })
        };
        machine.record(FETCH, &fetch.output().unwrap());
        assert_nothing_is_installed(machine);
    }
    machine.program("load curand");
}

fn a_private_certificate_is_honoured(machine: &mut Machine) {
    #[cfg(unix)]
    {
        let [ours, other] = ["127.0.0.1", "other.invalid"].map(|name| {
            let (mut params, key) =
                (rcgen::CertificateParams::new([name.into()]).unwrap(), rcgen::KeyPair::generate().unwrap());
            params.distinguished_name.push(rcgen::DnType::CommonName, name);
            (params.self_signed(&key).unwrap(), key)
        });
        #[allow(deprecated, reason = "it is the provider that cuprous has")]
        let config =
            rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let key = ours.1.serialize_der().try_into().unwrap();
        let config = std::sync::Arc::new(config.with_single_cert(vec![ours.0.der().clone()], key).unwrap());
        let secure = move |stream| {
            rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), stream)
        };
        let server = Server::start_with(machine, 13, secure);
        machine.set("CUPROUS_INDEX_URL", format!("https://{}/simple", server.address));
        for (certificate, _) in [other, ours] {
            machine.write("roots.pem", certificate.pem()).set_path("SSL_CERT_FILE", "roots.pem").run(FETCH);
        }
    }
    machine.run("toolkit list");
}

fn a_path_need_not_be_unicode(machine: &mut Machine) {
    serve(machine);
    #[cfg(unix)]
    machine.set(
        "CUPROUS_CACHE_DIR",
        machine.path(HOME).join(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"caf\xe9")),
    );
    machine.program("load cublas");
}

fn a_real_wheel_is_fetched_and_called(machine: &mut Machine) {
    let index = env::var("CUPROUS_TEST_INDEX").unwrap();
    for name in ["SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"] {
        machine.pass_on(name);
    }
    let shown = cuprous_cuda::system::without_password(index.trim_end_matches('/'));
    machine
        .set("CUPROUS_INDEX_URL", &index)
        .mask(shown, "INDEX")
        .set_path("CUPROUS_CACHE_DIR", &format!("{HOME}/cache"));
    assert!(machine.program("link").contains("ELF"));
}

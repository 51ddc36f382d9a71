//! Works with NVIDIA's own tools. Each test needs a GPU, and its tool on the `PATH`.

use std::process::Command;

use cuprous::Result;
use cuprous::foreign::Module;
use cuprous::prelude::*;

/// Everything that the command prints.
fn output(command: &mut Command) -> String {
    let output = command.output().expect("the tool is on the PATH");
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

#[test]
#[ignore = "needs a GPU and nvcc"]
fn what_nvcc_writes_can_be_launched() -> Result<()> {
    let (dev, folder) = (Device::cuda(0)?, tempfile::tempdir().expect("a temporary folder"));
    let source = r#"extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] += a * x[i];
    }"#;
    std::fs::write(folder.path().join("saxpy.cu"), source).expect("the folder is writable");
    for kind in ["ptx", "cubin", "fatbin"] {
        let log = output(Command::new("nvcc").current_dir(&folder).args([
            &format!("--{kind}"),
            "-arch=native",
            "saxpy.cu",
        ]));
        let image = std::fs::read(folder.path().join(format!("saxpy.{kind}"))).expect(&log);
        let (x, mut y) = (Array::<f32>::arange(&dev, 0..1000)?, Array::<f32>::ones(&dev, 1000)?);
        // SAFETY: the image is nvcc's, and the arguments are the kernel's.
        unsafe {
            let module = Module::load(&dev, &image)?;
            module
                .kernel("saxpy")?
                .value(1000)
                .value(2.0f32)
                .slice(&x)
                .slice_mut(&mut y)
                .launch(Grid::cover(1000))?;
            assert!(Module::load(&dev, &image[..image.len() - 20]).is_err(), "{kind}");
        }
        assert_eq!(y.to_vec()?, (2.0 * &x + 1.0).to_vec()?, "{kind}");
    }
    Ok(())
}

const STORE_LINE: u32 = line!() + 4;
#[kernel]
unsafe fn poke(at: usize, mut x: NdMut<u32, 1>) {
    // SAFETY: the caller vouches for the index.
    unsafe { *x.get_unchecked_mut([at]) = 0x5eed };
}

/// Runs the test `name` again under `tool`. There it only pokes an array of four at `index`, and this gives `None`.
fn watched(tool: &mut Command, name: &str, index: usize) -> Option<String> {
    const CHILD: &str = "CUPROUS_TEST_CHILD";
    if std::env::var_os(CHILD).is_none() {
        let tests = std::env::current_exe().expect("the tests have a path");
        return Some(output(tool.arg(tests).args(["--ignored", "--exact", name]).env(CHILD, "1")));
    }
    let dev = Device::cuda(0).expect("a GPU");
    // SAFETY: the index is in range, or else the sanitiser stops the store.
    let ran = Array::zeros(&dev, 4).and_then(|mut x| unsafe { poke(Grid::new(1, 1), index, &mut x) });
    println!("{:?}", ran.and_then(|()| dev.sync()));
    None
}

#[test]
#[ignore = "needs a GPU and compute-sanitizer"]
fn the_sanitiser_names_the_line_of_a_wild_store() {
    let name = "the_sanitiser_names_the_line_of_a_wild_store";
    let Some(report) = watched(&mut Command::new("compute-sanitizer"), name, 4) else { return };
    assert!(
        report.contains("Invalid __global__ write") && report.contains(&format!("toolkit.rs:{STORE_LINE}")),
        "{report}"
    );
}

#[test]
#[ignore = "needs a GPU and ncu"]
fn the_profiler_puts_machine_code_under_its_line() {
    let mut ncu = Command::new("ncu");
    ncu.args(["--section", "SourceCounters", "--page", "source", "--print-source", "cuda,sass", "--csv"]);
    // Paths in the line table start at the workspace's root, and a packed test has no workspace.
    let root = tempfile::tempdir().expect("a folder");
    let source = root.path().join(file!());
    std::fs::create_dir_all(source.with_file_name("")).expect("the source's folder");
    std::fs::write(source, include_str!("toolkit.rs")).expect("the source");
    ncu.current_dir(&root);
    let Some(page) = watched(&mut ncu, "the_profiler_puts_machine_code_under_its_line", 3) else { return };
    let from_the_line = page.split_once(&format!("\n\"{STORE_LINE}\",")).map_or("", |(_, rest)| rest);
    assert!(from_the_line.contains("get_unchecked_mut") && from_the_line.contains("STG"), "{page}");
}

/// It must have the process to itself, and the GPU too.
#[test]
#[ignore = "needs a GPU on Linux, and takes all its memory"]
fn libraries_load_when_needed_and_find_room() -> Result<()> {
    let dev = Device::cuda(0)?;
    let is_loaded = |name| std::fs::read_to_string("/proc/self/maps").expect("this is Linux").contains(name);
    let x = Array::<f32>::ones(&dev, [30, 30])?;
    assert_eq!(linalg::norm(x.matmul(&x).cumsum(0).sort(1).slice(s![0, 0])).item()?, 30.0);
    assert!(
        !["libcublas", "libcufft", "libcusolver", "libcusparse", "libcurand", "libcudnn"]
            .into_iter()
            .any(is_loaded)
    );

    let leave_all_to_the_pool = || {
        let mut held = Vec::new();
        for bytes in [1 << 30, 1 << 24] {
            held.extend(std::iter::from_fn(|| Array::<u8>::zeros(&dev, bytes).ok()));
        }
    };
    leave_all_to_the_pool();
    assert_eq!(
        fft::fft(Array::<f64>::ones(&dev, 1_000_003)?, 0)?.re().slice(s![0]).item()?.round(),
        1_000_003.0
    );
    assert!(is_loaded("libcufft") && !is_loaded("libcublas"));
    let a = Array::<f32>::eye(&dev, [256, 256], 0)?;
    leave_all_to_the_pool();
    assert_eq!(linalg::inv(a.matmul(&a))?.sum().item()?, 256.0);
    Ok(())
}

#[test]
#[ignore = "needs a GPU and Nsight Compute"]
fn nsight_compute_sees_our_ranges() -> Result<()> {
    if std::env::var_os("IS_CHILD").is_some() {
        let x = Array::<f32>::ones(&Device::cuda(0)?, 1000)?;
        let _range = cuprous::profile::range("wanted");
        return x.sum().item().map(drop);
    }
    let mut ncu = Command::new("ncu");
    ncu.args(["--nvtx", "--nvtx-include", "wanted/", "--section", "LaunchStats"])
        .arg(std::env::current_exe().unwrap());
    let text =
        output(ncu.args(["--ignored", "--exact", "nsight_compute_sees_our_ranges"]).env("IS_CHILD", "1"));
    assert!(
        text.contains("<0,wanted>") && text.contains("<1,sum>") && !text.contains("elementwise"),
        "{text}"
    );
    Ok(())
}

//! What kernels print, and what their panics say, is what Rust would.

use std::process::Command;

use cuprous::prelude::*;
use cuprous::{Complex, Result, f16};

use crate::message;

crate::cases! {
    printed_text_is_rusts,
    a_panic_is_worded_as_rusts,
    text_is_out_by_the_next_wait,
    a_full_buffer_says_how_many_lines_were_lost,
}

/// Runs the case `name` again in a process of its own, where it only does `work`. There this gives `None`, and here
/// what `work` wrote to stdout and to stderr.
fn output_of(dev: &Device, name: &str, work: impl FnOnce() -> Result<()>) -> Result<Option<[String; 2]>> {
    const CHILD: &str = "CUPROUS_TEST_CHILD";
    const MARK: &str = "<8>";
    if std::env::var_os(CHILD).is_some() {
        let mark = || (print!("{MARK}"), eprint!("{MARK}"));
        mark();
        work()?;
        mark();
        return Ok(None);
    }
    let case =
        format!("{}::kernels::messages::{name}", if dev.is_gpu() { "cuda".into() } else { dev.to_string() });
    let mut child = Command::new(std::env::current_exe().expect("the tests have a path"));
    let output = child.args(["--exact", &case]).env(CHILD, "1").output().expect("the tests can start");
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{texts:?}");
    Ok(Some(texts.map(|text| text.split(MARK).nth(1).expect("the case ran").to_owned())))
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Cell {
    alive: bool,
    heat: [f32; 2],
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step<T> {
    Rest,
    Move { by: T, r#loop: Turns },
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Turns(Option<u8>);

fn printed_text_is_rusts(dev: &Device) -> Result<()> {
    const WIDTH: usize = 9;

    #[device]
    fn show<T: Float>(x: &[T], n: i8, cell: Cell) {
        let (first, wide, digits) = (&x[0], (n as u64) << 20, x.len());
        println!("{first} {first:.3} {:?} {:>8}|{0:<WIDTH$.digits$}|{{é\"%}}", x[1], x[1]);
        println!("{n:x} {n:#010b} {n:+} {wide:#X} {1:e} {:.*} {name:*^7}", 1, 1234.5, name = n < 0,);
        print!("{:?} {:?} ", (n, [0.5, -0.0], (true,)), [n.checked_add(1).unwrap_or(0); 2]);
        println!("{:?} {:?} {:?}", n.checked_mul(100), n.checked_mul(2), Some((None::<u16>, ())));
        let step = if n < 0 { Step::Move { by: x[1], r#loop: Turns(Some(3)) } } else { Step::Rest };
        println!("{step:?} {:?} {:?} {:?}", Step::<u8>::Rest, n.cmp(&0), Err::<f32, _>(n));
        println!();
        eprintln!("{cell:#?} {} {} {:?} {}", Complex::new(1.0, -2.5), f16::MAX, "text", &&cell.heat[1]);
    }

    #[kernel]
    fn on_device(x: &[f64], n: i8, cell: Cell) {
        show(x, n, cell);
    }

    let (x, cell) = ([1.0 / 3.0, 1e21], Cell { alive: true, heat: [f32::NAN, 1e-7] });
    let both = output_of(dev, "printed_text_is_rusts", || {
        show(&x, -7, cell);
        on_device(Grid::new(1, 1), &Array::from_slice(dev, 2, &x)?, -7, cell)?;
        dev.sync()
    })?;
    for text in both.iter().flatten() {
        let (host, device) = text.split_at(text.len() / 2);
        assert!(host == device && host.lines().count() > 3, "{text}");
    }
    Ok(())
}

fn a_panic_is_worded_as_rusts(dev: &Device) -> Result<()> {
    #[device]
    fn complain(way: u8, cell: Cell) {
        let heat = cell.heat[0];
        match way {
            0 => panic!("{heat:8.2e} in {cell:?}"),
            1 => assert!(heat > 1e9 && !cell.alive,),
            2 => assert!(!cell.alive, "{way:#04x} {{}}"),
            3 => assert_eq!(cell.heat, [0.0; 2]),
            4 => assert_ne!(Some((way, heat)), Some((4, heat)), "at {:>3}", way),
            5 => unreachable!("way {way}"),
            6 => unreachable!(),
            7 => panic!("{way:0$}", 1 << (way + 10)),
            _ => todo!("{{later}}"),
        }
    }

    #[kernel]
    fn on_device(way: u8, cell: Cell) {
        complain(way, cell);
    }

    #[kernel]
    fn apply<F: Fn(Step<u8>)>(f: F) {
        f(Step::Move { by: 2, r#loop: Turns(None) });
    }

    let cell = Cell { alive: true, heat: [1500.0, -0.0] };
    let expected = [
        "  1.50e3 in Cell { alive: true, heat: [1500.0, -0.0] }",
        "assertion failed: heat > 1e9 && !cell.alive",
        "0x02 {}",
        "assertion `left == right` failed\n  left: [1500.0, -0.0]\n right: [0.0, 0.0]",
        "assertion `left != right` failed: at   4\n  left: Some((4, 1500.0))\n right: Some((4, 1500.0))",
        "internal error: entered unreachable code: way 5",
        "internal error: entered unreachable code",
        "(formatting this message panicked)",
        "not yet implemented: {later}",
    ];
    for (way, text) in (0..).zip(expected) {
        on_device(Grid::new(1, 1).on(dev), way, cell)?;
        let found = message(dev.sync());
        assert!(found.ends_with(&format!(": {text} (block [0, 0, 0], thread [0, 0, 0])")), "{found}");
    }
    let limit = 3;
    apply(Grid::new(1, 1).on(dev), closure!(|step: Step<u8>| assert_eq!(step, Step::Rest, "limit {limit}")))?;
    assert!(message(dev.sync()).contains("limit 3\n  left: Move { by: 2, loop: Turns(None) }\n right: Rest"));
    let ptx = Grid::new(1, 1).on(dev).inspect(|grid| on_device(grid, 0, cell))?.ptx();
    assert!(ptx.is_none_or(|ptx| !ptx.contains("assertion")));
    Ok(())
}

fn text_is_out_by_the_next_wait(dev: &Device) -> Result<()> {
    #[kernel]
    fn count(limit: usize, x: &mut [usize]) {
        #[expect(clippy::needless_range_loop, reason = "the index goes out of bounds on purpose")]
        for i in 0..limit {
            print!("{i}");
            x[i] = i;
        }
    }

    let output = output_of(dev, "text_is_out_by_the_next_wait", || {
        let (grid, mut x) = (Grid::new(1, 1), Array::zeros(dev, 3)?);
        count(grid, 2, &mut x)?;
        count(grid, 1, &mut x)?;
        print!(" read {:?} ", x.to_vec()?);
        count(grid.on(&dev.new_stream()?), 3, &mut x)?;
        print!(" dropped ");
        count(grid, 9, &mut x)?;
        print!(" failed {}", dev.sync().is_err());
        Ok(())
    })?;
    assert!(
        output
            .as_ref()
            .is_none_or(|output| output == &["010 read [0, 1, 0] 012 dropped 0123 failed true", ""]),
        "{output:?}"
    );
    Ok(())
}

fn a_full_buffer_says_how_many_lines_were_lost(dev: &Device) -> Result<()> {
    #[kernel]
    fn flood() {
        let i = thread::global_x();
        println!("{:?}", [i; 99]);
    }

    let Some([text, notice]) = output_of(dev, "a_full_buffer_says_how_many_lines_were_lost", || {
        for blocks in [100, 1] {
            flood(Grid::new(blocks, 128).on(dev))?;
            dev.sync()?;
        }
        Ok(())
    })?
    else {
        return Ok(());
    };
    // A line takes 100 of the buffer's 2^20 words.
    assert_eq!(text.lines().count(), 10_486 + 128);
    assert_eq!(
        notice,
        "cuprous: 2314 lines that kernels printed were lost, as the buffer was full: print less between waits\n"
    );
    let is_whole = |line: &str| {
        line.split(['[', ','])
            .nth(1)
            .and_then(|i| i.parse::<usize>().ok())
            .is_some_and(|i| line == format!("{:?}", [i; 99]))
    };
    assert!(text.lines().all(is_whole));
    Ok(())
}

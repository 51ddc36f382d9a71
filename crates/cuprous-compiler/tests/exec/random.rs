//! Random control flow, against an interpreter that runs one thread at a time.

use cuprous_compiler::eval::fold;
use cuprous_compiler::ir::{Body, Constant, Coordinate, Kernel, Label, Op, Stmt, Value};

use crate::{address, kernel, launch, tabulate};

const THREADS: u32 = 70;

/// A label, with the number of values that it takes and, for a loop, the counter that bounds it.
#[derive(Clone)]
struct Target {
    name: String,
    takes: usize,
    counter: Option<String>,
}

struct Generator {
    state: u64,
    text: String,
    names: usize,
    /// Whether loops may poll, which puts lanes out of step.
    polls: bool,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn line(&mut self, line: String) {
        self.text += &(line + "\n");
    }

    fn define(&mut self, op: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {op}"));
        name
    }

    /// Favours recent values, so that results depend on most of the program.
    fn pick(&mut self, values: &[String]) -> String {
        let reach = [3, values.len()][self.below(2)];
        values[values.len() - 1 - self.below(reach)].clone()
    }

    fn condition(&mut self, values: &[String]) -> String {
        let (value, bit) = (self.pick(values), [1, 2, 4, 32][self.below(4)]);
        let masked = self.define(format!("and {value}, {bit}u32"));
        self.define(format!("ne {masked}, 0u32"))
    }

    fn body(&mut self, mut values: Vec<String>, targets: &[Target], depth: usize) {
        for _ in 0..2 + self.below(5) {
            let (a, b) = (self.pick(&values), self.pick(&values));
            match self.below(if depth < 5 { 10 } else { 6 }) {
                0 if self.polls => values.push(self.define("atomic.or [zero], 0u32".into())),
                0 => values.push(self.define(format!("bitcast.u32 {a}"))),
                1 => {
                    let (cell, other) = (self.define(format!("and {a}, 1u32")), self.below(2));
                    self.line(format!("set cells[{cell}], {b}"));
                    values.push(self.define(format!("get cells[{other}u32]")));
                }
                2..6 => {
                    let op = ["add", "sub", "xor", "mul"][self.below(4)];
                    values.push(self.define(format!("{op} {a}, {b}")));
                }
                6 | 7 => {
                    let condition = self.condition(&values);
                    self.line(format!("if {condition} {{"));
                    self.body(values.clone(), targets, depth + 1);
                }
                _ => {
                    let (name, results) = (self.name(), [self.name(), self.name()]);
                    self.line(format!("{}: u32 = block {name} {{", results.join(", ")));
                    let targets = [targets, &[Target { name, takes: 2, counter: None }]].concat();
                    self.body(values.clone(), &targets, depth + 1);
                    values.extend(results);
                }
            }
        }
        if depth < 5 && self.below(3) == 0 {
            self.repeat(values, targets, depth);
        } else {
            self.jump(&values, targets);
        }
        self.line("}".into());
    }

    fn repeat(&mut self, mut values: Vec<String>, targets: &[Target], depth: usize) {
        let (name, counter, params) = (self.name(), self.name(), [self.name(), self.name(), self.name()]);
        let bindings = params.clone().map(|param| format!("{param} = {}", self.pick(&values))).join(", ");
        self.line(format!("loop {name}({counter} = 0u32, {bindings}) {{"));
        values.push(counter.clone());
        values.extend(params);
        self.body(
            values,
            &[targets, &[Target { name, takes: 3, counter: Some(counter) }]].concat(),
            depth + 1,
        );
    }

    fn jump(&mut self, values: &[String], targets: &[Target]) {
        let chosen = [targets.len() - 1, self.below(targets.len())][usize::from(self.below(4) == 0)];
        let Target { name, takes, counter } = &targets[chosen];
        let args = (0..*takes).map(|_| self.pick(values)).collect::<Vec<_>>().join(", ");
        let Some(counter) = counter else { return self.line(format!("jump {name}({args})")) };
        let limit = self.pick(values);
        let limit = self.define(format!("and {limit}, 3u32"));
        let (more, next) =
            (self.define(format!("lt {counter}, {limit}")), self.define(format!("add {counter}, 1u32")));
        self.line(format!("if {more} {{\njump {name}({next}, {args})\n}}"));
        self.jump(values, &targets[..chosen]);
    }
}

struct Thread<'k> {
    kernel: &'k Kernel,
    index: u32,
    values: Vec<Option<Constant>>,
    cells: [Constant; 2],
}

impl Thread<'_> {
    fn read(&self, value: Value) -> Constant {
        self.kernel.constant(value).or(self.values[value.index()]).unwrap()
    }

    fn bind(&mut self, names: &[Value], values: &[Constant]) {
        names.iter().zip(values).for_each(|(name, &value)| self.values[name.index()] = Some(value));
    }

    /// Runs to a jump that leaves `body`, or to the final store, which has no label.
    fn run(&mut self, body: &Body) -> (Option<Label>, Vec<Constant>) {
        for instr in body {
            let mut operands: Vec<_> = instr.stmt.operands().iter().map(|&value| self.read(value)).collect();
            let result = match &instr.stmt {
                Stmt::Let { op: Op::Coordinate(Coordinate::Thread, _), .. } => (self.index % THREADS).into(),
                Stmt::Let { op: Op::Coordinate(..), .. } => (self.index / THREADS).into(),
                Stmt::Let { op: Op::Offset { .. }, .. } | Stmt::Atomic { .. } => 0u32.into(),
                Stmt::Let { op, .. } => fold(*op, |value| Some(self.read(value))).unwrap(),
                Stmt::Get { .. } => self.cells[operands[0].bits() as usize],
                Stmt::Set { .. } => {
                    std::mem::replace(&mut self.cells[operands[0].bits() as usize], operands[1])
                }
                Stmt::If { body, .. } if operands[0].bits() == 1 => return self.run(body),
                Stmt::If { .. } => continue,
                Stmt::Block { label, results, body } => match self.run(body) {
                    (target, args) if target == Some(*label) => {
                        self.bind(results, &args);
                        continue;
                    }
                    outer => return outer,
                },
                Stmt::Loop { label, params, body, .. } => loop {
                    self.bind(params, &operands);
                    match self.run(body) {
                        (target, args) if target == Some(*label) => operands = args,
                        outer => return outer,
                    }
                },
                Stmt::Jump { label, .. } => return (Some(*label), operands),
                _ => return (None, operands.split_off(1)),
            };
            self.bind(instr.stmt.results(), &[result]);
        }
        unreachable!("a body ends in a terminator")
    }
}

#[test]
fn random_programs_match_a_thread_at_a_time() {
    for seed in 0..600 {
        let mut generator = Generator { state: seed, text: String::new(), names: 0, polls: seed % 2 == 1 };
        let values = ["3u32", "this_block", "t", "7u32", "i"].map(String::from).to_vec();
        generator.body(values, &[Target { name: "end".into(), takes: 4, counter: None }], 0);
        let body = format!(
            "local cells: [u32; 2]
            set cells[0u32], 1u32
            set cells[1u32], t
            a, b, c, d: u32 = block end {{
            {}
            to = offset out, i * 16
            store [to], a, b, c, d
            return",
            generator.text
        );
        let kernel = kernel("out, zero: global", [THREADS, 1, 1], &body);
        let (mut out, mut zero) = (vec![0u128; 2 * THREADS as usize], [0u32]);
        launch(&kernel, [2, 1, 1], &[address(&mut out), address(&mut zero)]).unwrap();

        let expected = tabulate(2 * THREADS, |index| {
            let values = vec![Some(0u32.into()); kernel.values.len()];
            let (_, stored) =
                Thread { kernel: &kernel, index, values, cells: [0u32.into(); 2] }.run(&kernel.body);
            let bytes: Vec<_> = stored.iter().flat_map(|value| (value.bits() as u32).to_ne_bytes()).collect();
            u128::from_ne_bytes(bytes.try_into().unwrap())
        });
        assert!(out == expected, "seed {seed}:\n{}", *kernel);
    }
}

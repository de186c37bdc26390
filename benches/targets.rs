//! The benchmark: `cargo xtask bench`. It starts a real apiserver, measures windlass beside a bare client and a shell
//! loop, and prints the table of `docs/performance.md`. Arguments choose among the parts, as in `-- sweep render`.

mod floor;
mod measure;
mod migration;
mod small;

use std::io::Write;

use lab::Lab;

/// What was measured, the figure, and the target.
type Row = [String; 3];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.split_first() {
        Some((role, rest)) if role == "floor" => return floor::run(rest),
        Some((role, command)) if role == "measure" => return measure::run(command),
        _ => {}
    }
    let parts: [(&str, fn(&Lab) -> Vec<Row>); 6] = [
        ("start", small::start),
        ("render", small::workers),
        ("sweep", small::sweep),
        ("teardown", small::teardown),
        ("1000", migration::thousand),
        ("10000", migration::ten_thousand),
    ];
    let lab = Lab::start();
    let print = |line: String| writeln!(std::io::stdout(), "{line}").unwrap();
    print("| Work | Measured | Target |\n| --- | --- | --- |".into());
    for (_, part) in
        parts.into_iter().filter(|(name, _)| arguments.is_empty() || arguments.iter().any(|wanted| wanted == name))
    {
        part(&lab).into_iter().for_each(|row| print(format!("| {} |", row.join(" | "))));
    }
}

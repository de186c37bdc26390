//! The benchmark: `cargo xtask bench`. It starts a real apiserver, measures windlass beside a bare client and a shell
//! loop, and prints the table of `docs/performance.md`. Arguments choose among the parts, as in `cargo xtask bench sweep render`.

#![expect(clippy::print_stdout, reason = "the table is its result")]

mod chart_tests;
mod dump;
mod floor;
mod growth;
mod measure;
mod migration;
mod records;
mod rehearsal;
mod script;
mod secrets;
mod small;
mod sweep;

use lab::Lab;

use crate::measure::Row;

type Part = fn(&Lab) -> Vec<Row>;

fn main() {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    match arguments.split_first() {
        Some((role, rest)) if role == "floor" => return floor::run(rest),
        Some((role, command)) if role == "measure" => return measure::run(command),
        _ => {}
    }
    let parts: [(&str, Part); 28] = [
        ("start", small::start),
        ("script-start", script::start),
        ("render", small::workers),
        ("sweep", small::sweep),
        ("rehearse", rehearsal::five_hooks),
        ("tests", chart_tests::in_memory),
        ("tests-real", chart_tests::real),
        ("script-sweep", script::sweep),
        ("sweep-migrations", sweep::migrations),
        ("sweep-pods", sweep::beside_pods),
        ("teardown", small::teardown),
        ("dump", dump::formats),
        ("large-dump", dump::of_pods),
        ("1000", migration::thousand),
        ("script-1000", script::thousand),
        ("kept-1000", migration::thousand_kept),
        ("10000", migration::ten_thousand),
        ("kept-10000", migration::ten_thousand_kept),
        ("named", growth::named),
        ("crd", growth::definition),
        ("kubectl", growth::beside_kubectl),
        ("wait", growth::wait),
        ("secrets", growth::secrets),
        ("tls", secrets::tls),
        ("removal", growth::removal),
        ("script-10000", script::ten_thousand),
        ("kept", records::requests),
        ("history", records::history),
    ];
    let lab = Lab::start();
    println!("| Work | Measured | Target |\n| --- | --- | --- |");
    for (_, part) in parts
        .into_iter()
        .filter(|(name, _)| arguments.is_empty() || arguments.iter().any(|wanted| wanted == name))
    {
        part(&lab)
            .into_iter()
            .for_each(|row| println!("| {} |", row.join(" | ")));
    }
}

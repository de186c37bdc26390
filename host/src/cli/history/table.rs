//! The history as tables. Every cell is escaped, and on one line.

use console::{measure_text_width, truncate_str};
use windlass::{LedgerVersion, Run, RunStatus};

use crate::terminal::one_line;

/// The widest cell. `history ID` has the whole texts.
const WIDEST: usize = 120;

/// Which columns say where a row was found.
pub struct Places {
    pub contexts: bool,
    pub namespaces: bool,
}

impl Places {
    pub fn runs<'a>(
        &self,
        runs: impl Iterator<Item = (Option<&'a str>, &'a Run)>,
    ) -> Option<String> {
        let columns = [
            ("ID", true),
            ("STARTED", true),
            ("CONTEXT", self.contexts),
            ("NAMESPACE", self.namespaces),
            ("RELEASE", true),
            ("REVISION", true),
            ("HOOK", true),
            ("STATUS", true),
            ("WRITES", true),
            ("NOTE", true),
        ];
        let rows = runs.map(|(context, run)| {
            [
                run.id.clone(),
                humantime::format_rfc3339_seconds(run.started_at).to_string(),
                context.unwrap_or_default().to_owned(),
                run.namespace.clone(),
                run.release.clone(),
                run.revision.map(|it| it.to_string()).unwrap_or_default(),
                run.hook.clone(),
                run.status.to_string(),
                run.writes.to_string(),
                note(run),
            ]
        });
        table(columns, rows)
    }

    pub fn ledgers<'a>(
        &self,
        ledgers: impl Iterator<Item = (Option<&'a str>, &'a LedgerVersion)>,
    ) -> Option<String> {
        let columns = [
            ("LEDGER", true),
            ("CONTEXT", self.contexts),
            ("RELEASE", true),
            ("KEY", true),
            ("VERSION", true),
        ];
        let rows = ledgers.map(|(context, ledger)| {
            [
                format!("{}/{}", ledger.namespace, ledger.name),
                context.unwrap_or_default().to_owned(),
                ledger.release.clone(),
                ledger.key.clone(),
                ledger.version.to_string(),
            ]
        });
        table(columns, rows)
    }
}

fn note(run: &Run) -> String {
    match (&run.failure, run.status) {
        (Some(failure), _) => failure.clone(),
        (None, RunStatus::CutOff) => "killed, or still going; it may have written more".into(),
        _ if run.warnings.is_empty() => String::new(),
        _ => format!("warning: {}", run.warnings.join("; ")),
    }
}

/// The columns that are to be shown, under their headings. With no row there is no table.
fn table<const N: usize>(
    columns: [(&str, bool); N],
    rows: impl Iterator<Item = [String; N]>,
) -> Option<String> {
    let cell = |text: String| match truncate_str(&one_line(&text), WIDEST, "…").into_owned() {
        blank if blank.is_empty() => "-".to_owned(),
        cell => cell,
    };
    let mut lines = vec![columns.map(|(heading, _)| heading.to_owned())];
    lines.extend(rows.map(|row| row.map(cell)));
    lines.get(1)?;

    let width = |column: usize| lines.iter().map(|it| measure_text_width(&it[column])).max();
    let shown = (0..N).filter(|column| columns[*column].1);
    let shown: Vec<_> = shown.map(|at| (at, width(at).unwrap_or(0) + 3)).collect();
    let mut text = String::new();
    for line in &lines {
        let padded = shown
            .iter()
            .map(|&(at, width)| format!("{:width$}", line[at]));
        text += padded.collect::<String>().trim_end();
        text.push('\n');
    }
    Some(text)
}

//! Setting a ledger back, as far as its migrations have been undone.

use windlass_contract::undo::Ledger;
use windlass_sdk::Written;
use windlass_sdk::prelude::*;

use crate::undo::place::{REPLACED, address};

/// Says why, if the ledger does not end as the run found it. `last_left` is the last migration of which something is
/// left: that must not run again, so the ledger stays past it.
pub fn set_back(ledger: &Ledger, last_left: Option<u32>) -> Result<Option<String>, Error> {
    let gone = || (!ledger.is_new).then(|| "the ledger has gone".to_owned());
    let Some(found) = address(&ledger.of).get()? else {
        return Ok(gone());
    };
    let mut why_left = None;
    let attempt = found.write(|found| {
        let (write, why) = decide(ledger, last_left, found);
        why_left = why;
        Ok(write)
    });
    Ok(match attempt.result? {
        Written::Gone => gone(),
        Written::Done | Written::NotNeeded => why_left,
    })
}

fn decide(
    ledger: &Ledger,
    last_left: Option<u32>,
    found: &Object,
) -> (Option<Write>, Option<String>) {
    if ledger.uid.as_deref() != Some(found.uid()) {
        return (None, Some(REPLACED.into()));
    }
    let held = &found["data"][&ledger.key];
    let version = held
        .as_str()
        .and_then(|text| text.trim().parse::<u32>().ok());
    let Some(version) = version.filter(|version| *version <= ledger.to) else {
        let why = format!("the ledger has moved on from {} to {held}", ledger.to);
        return (None, Some(why));
    };
    let holds_nothing_else =
        found["data"] == json!({&ledger.key: held}) && found["binaryData"].is_null();
    if ledger.is_new && last_left.is_none() && holds_nothing_else {
        return (Some(found.delete()), None);
    }
    let target = last_left
        .map_or(ledger.from, |number| number.saturating_add(1))
        .min(version);
    let stamp = json!({"data": {&ledger.key: target.to_string()}});
    let why = last_left.map(|number| {
        format!("the ledger stays at {target}, as migration {number} was not undone whole")
    });
    ((target < version).then(|| found.patch(stamp)), why)
}

//! The Jobs that a helper asks for, which nothing makes.

use serde_json::Value;
use windlass_contract::task::JobCall;
use windlass_core::error::Error;

use crate::call::Call;
pub use crate::deploy::hook_file::HookFile as Job;
use crate::plan::Plan;

/// Objects without their Jobs would pass for the whole result, so a helper that asks for any is refused.
pub fn jobs_of_helper(call: &Call, _: &Plan, jobs: Vec<JobCall>) -> Result<Vec<Value>, Error> {
    let Some(JobCall { task, .. }) = jobs.first() else {
        return Ok(Vec::new());
    };
    let guest = call.guest.origin();
    Err(Error::Usage(format!(
        "the helper returns a Job for {task}, and a hook file takes the place of that: {{phases: [], guest: {guest}, task: {task}, values: VALUES, allow: RULES}}. \
         `windlass job {guest} {task} --hook none --hook-file` prints it whole. Then have the helper return only its objects"
    )))
}

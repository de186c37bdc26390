//! What a task can require of its host.
//!
//! A guest may be newer than its host. A task lists what it relies on in its description, and a host that lacks one of
//! those refuses it before any effect, and not halfway through.

/// The wait test `rolledOut`.
pub const ROLLED_OUT: &str = "rolledOut";

/// A write that failed and may have landed is answered with an [`Uncertain`](crate::answer::Uncertain). The error of
/// WIT 1.0.0 has no field to say so.
pub const UNCERTAIN_WRITES: &str = "uncertainWrites";

/// The effect `discoverGroup`.
pub const DISCOVER_GROUP: &str = "discoverGroup";

/// The effect `discoverField`.
pub const DISCOVER_FIELD: &str = "discoverField";

/// The effect `local`: the time, a pause, a random text and a certificate.
pub const LOCAL: &str = "local";

/// A ledger's `startsAtFirst` and `belongsToRelease`. A host that ignored them would skip migrations.
pub const LEDGER_OPTIONS: &str = "ledgerOptions";

/// A scope's `keep`.
pub const KEEP: &str = "keep";

/// A `get` or a `write` whose `keep` names `metadata.managedFields` is answered with them.
pub const KEEP_MANAGED_FIELDS: &str = "keepManagedFields";

/// A wait's `brief`.
pub const BRIEF_WAITS: &str = "briefWaits";

/// The effect `probe`.
pub const PROBE: &str = "probe";

/// The effect `dryRun`.
pub const DRY_RUN: &str = "dryRun";

/// The local effect `inspect`, and a certificate's `algorithm` and `usages`.
pub const CERTIFICATE_OPTIONS: &str = "certificateOptions";

/// The local effects `randomBytes` and `nameSuffix`, and a random text's `alphabet`.
pub const RANDOM_OPTIONS: &str = "randomOptions";

/// [Listing](crate::glob::LISTING) the granted files that fit a glob.
pub const FILE_GLOBS: &str = "fileGlobs";

/// All that this version of the contract offers: each kind of effect, by its key, and the features above.
pub const ALL: &[&str] = &[
    "discover",
    "discoverKind",
    DISCOVER_GROUP,
    DISCOVER_FIELD,
    "get",
    "list",
    "write",
    "wait",
    PROBE,
    DRY_RUN,
    LOCAL,
    BRIEF_WAITS,
    CERTIFICATE_OPTIONS,
    FILE_GLOBS,
    KEEP,
    KEEP_MANAGED_FIELDS,
    LEDGER_OPTIONS,
    RANDOM_OPTIONS,
    ROLLED_OUT,
    UNCERTAIN_WRITES,
];

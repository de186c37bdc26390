//! The ways in which an effect can go wrong, each as the answer that is left once the host's
//! retries are spent.

use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectError, Reason};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Forbidden,
    Unavailable,
    TimedOut,
    Killed,
    Conflict,
    /// The write lands, and the guest is not told.
    ReplyLost,
    /// Someone else deletes the object just before.
    Gone,
    WaitExpired,
}

/// A fault, and the index of the effect that it breaks.
#[derive(Clone, Copy, Debug)]
pub struct Break {
    pub at: usize,
    pub fault: Fault,
}

impl Break {
    /// A run that is killed gets no further effect done either.
    pub fn hits(self, effect: usize) -> bool {
        effect == self.at || (self.fault == Fault::Killed && effect > self.at)
    }
}

impl Fault {
    /// `can_vanish` says that the effect names an object which exists.
    pub fn all_for(effect: &Effect, can_vanish: bool) -> impl Iterator<Item = Self> + use<> {
        let particular: &[Self] = match effect {
            Effect::Write(_) => &[Self::Conflict, Self::ReplyLost],
            Effect::Wait(_) | Effect::Probe(_) => &[Self::WaitExpired],
            Effect::Discover(_)
            | Effect::DiscoverKind { .. }
            | Effect::DiscoverGroup { .. }
            | Effect::DiscoverField { .. }
            | Effect::Get(_)
            | Effect::List { .. }
            | Effect::DryRun(_)
            | Effect::Local(_) => &[],
        };
        let common: &[Self] = if effect.profile().asks_the_cluster {
            &[
                Self::Forbidden,
                Self::Unavailable,
                Self::TimedOut,
                Self::Killed,
            ]
        } else {
            &[Self::Killed]
        };
        common
            .iter()
            .chain(particular)
            .copied()
            .chain(can_vanish.then_some(Self::Gone))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Forbidden => "forbidden",
            Self::Unavailable => "unavailable",
            Self::TimedOut => "timed-out",
            Self::Killed => "killed",
            Self::Conflict => "conflict",
            Self::ReplyLost => "reply-lost",
            Self::Gone => "gone",
            Self::WaitExpired => "wait-expired",
        }
    }

    pub fn error(self) -> EffectError {
        let reason = match self {
            Self::Forbidden => Reason::Forbidden,
            Self::Unavailable | Self::ReplyLost => Reason::Unavailable,
            Self::TimedOut => Reason::TimedOut,
            Self::Killed => Reason::Interrupted,
            Self::Conflict => Reason::Conflict,
            Self::Gone => Reason::NotFound,
            Self::WaitExpired => Reason::WaitExpired,
        };
        reason
            .because(format_args!("the sweep's fault, {}", self.name()))
            .uncertain_if(self == Self::ReplyLost)
    }
}

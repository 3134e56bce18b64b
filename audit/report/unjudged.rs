//! Files that have no findings. None of them counts as passing.

#[derive(Clone)]
pub struct Unjudged {
    pub file: String,
    pub reason: Reason,
    /// What the terminal says of it.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// Or missing.
    Unreadable,
    /// It is gone, and forge.toml still has a waiver for it.
    StaleWaiver,
    /// A search found it, and it could not be read. It may never have been meant as a model.
    PassedOver,
    NothingToTest,
}

impl Unjudged {
    pub fn nothing_to_test(file: &str) -> Self {
        let text = "nothing to test: it has no art that is meant to collide, or is an avatar with no springs that sway";
        Self { file: file.into(), reason: Reason::NothingToTest, text: text.into() }
    }
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::StaleWaiver => "stale waiver",
            Self::PassedOver => "passed over",
            Self::NothingToTest => "nothing to test",
        }
    }

    pub fn fails_the_run(self) -> bool {
        matches!(self, Self::Unreadable | Self::StaleWaiver)
    }
}

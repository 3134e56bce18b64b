//! What budgets, waivers, reports and baselines need to know of a check.
//!
//! Each check is a constant of [`Check`], declared in the file that measures it and listed in
//! `checks/mod.rs`. No other file has to name it.

use forge_asset::{readable, readable_area};

/// A major and a minor version of forge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u32, pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Metres,
    SquareMetres,
    /// Of these things, in the plural.
    Count(&'static str),
    /// With its symbol.
    Other(&'static str),
}

/// Where a check's budget comes from if forge.toml does not give it one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefaultBudget {
    /// The tolerance: the user's, or else the one that the file says it was cooked to.
    Tolerance,
    /// The check derives it from the ball, which may also be the file's own word.
    FromBall,
    /// The check has one of its own, which no tolerance changes.
    Own,
}

/// Orders findings of one severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prominence {
    /// The author saw it and may have meant it, or it says nothing of the fit.
    Last,
    Usual,
    /// It sums up others.
    First,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Check {
    /// In forge.toml, reports and baselines. One word in snake case, which never changes.
    pub(crate) name: &'static str,
    /// The release that brought it. A baseline from before that may lack its rows.
    pub(crate) since: Release,
    /// Checks that evaluate the same pieces share one count in the summary, under this name.
    pub(crate) family: &'static str,
    pub(crate) unit: Unit,
    pub(crate) budget: DefaultBudget,
    /// Whether its value comes from samples or a simulation, and so is no bound.
    pub(crate) is_sampled: bool,
    pub(crate) prominence: Prominence,
    /// The check that this one was split from, whose budget and waivers go on holding for it.
    pub(crate) parent: Option<&'static Self>,
}

impl Check {
    /// An exact length that is held to the tolerance, in a family of its own. Say what differs with
    /// `Check { is_sampled: true, ..Check::new(name, since) }`.
    pub(crate) const fn new(name: &'static str, since: Release) -> Self {
        Self {
            name,
            since,
            family: name,
            unit: Unit::Metres,
            budget: DefaultBudget::Tolerance,
            is_sampled: false,
            prominence: Prominence::Usual,
            parent: None,
        }
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    /// As in the CSV table.
    pub fn unit(self) -> &'static str {
        match self.unit {
            Unit::Metres => "m",
            Unit::SquareMetres => "m2",
            Unit::Count(_) => "count",
            Unit::Other(symbol) => symbol,
        }
    }

    /// Whether the tolerance is its budget, unless it is given one of its own.
    pub fn follows_tolerance(self) -> bool {
        self.budget == DefaultBudget::Tolerance
    }

    /// The checks whose budgets and waivers hold for it, with itself first.
    pub(crate) fn governed_by(self) -> impl Iterator<Item = Self> {
        std::iter::once(self).chain(self.parent.copied())
    }

    /// A value of this check, for people.
    pub fn readable(self, value: f64) -> String {
        match self.unit {
            Unit::Metres => readable(value),
            Unit::SquareMetres => readable_area(value),
            Unit::Count(things) if value == 1.0 => format!("1 {}", things.trim_end_matches('s')),
            Unit::Count(things) => format!("{value} {things}"),
            Unit::Other(symbol) => format!("{value:.3} {symbol}"),
        }
    }
}

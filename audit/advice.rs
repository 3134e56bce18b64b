//! How a cook would cure a failure, as data.
//!
//! A check gives what an artist would do by hand. That does not suit a collider which forge made, and a cook on
//! the same terms would only make it again. So this looks for what sets the audit's terms apart from the cook's.

use forge_asset::{Asset, Collider, Length, Provenance, Walker};
use forge_formats::gltf::engines::Recook;

use crate::budgets::Budgets;
use crate::check::Check;

/// As in a cook that names none. Every engine takes so many.
const USUAL_HULL_VERTICES: f64 = 32.0;

#[derive(Clone, Debug)]
pub struct Advice {
    pub step: Step,
    /// The budget is in forge.toml, so the settings that meet it belong there too.
    pub belongs_in_project: bool,
}

#[derive(Clone, Debug)]
pub enum Step {
    // These follow the fix by hand.
    Cook(Vec<Setting>),
    /// There is nothing to measure until then.
    CookFirst(Vec<Setting>),
    CookInPlaceOfAdopted(Vec<Setting>),
    /// With the name of the collider's node, if that is only the collider's.
    DeleteAndCook(Option<String>, Vec<Setting>),
    CookMarker(Vec<Setting>),
    MendInSource,
    CookHitboxes,
    FitAvatar,

    // These take its place.
    /// With the key of the setting that closed it.
    Reopen {
        limit: Option<String>,
    },
    LiftLimit {
        limit: String,
        with: Vec<Setting>,
    },
    MatchAudit(Vec<Setting>),
    TellAudit(Setting),
    CookFromSource,
    CookFiner {
        tolerance: f64,
    },
    RefitHitboxes,
    /// With the bone that the garment sinks into.
    RefitAvatar {
        bone: String,
        is_clip: bool,
    },
    Recook(Recook),
}

/// Of a cook.
#[derive(Clone, Copy, Debug)]
pub enum Setting {
    Tolerance(Length),
    HullVertices(f64),
    Track,
    Ball(f64),
    Walker(Walker),
    Dynamic,
}

impl From<Step> for Advice {
    fn from(step: Step) -> Self {
        Self { step, belongs_in_project: false }
    }
}

/// The colliders of one finding, and what they were held to.
pub struct Case<'a> {
    pub asset: &'a Asset,
    pub budgets: &'a Budgets,
    pub colliders: &'a [&'a Collider],
    /// Of the art, in metres.
    pub diagonal: f64,
    /// They were judged as a track for a ball.
    pub is_track: bool,
}

impl Case<'_> {
    /// For a failure of `check` against `budget`.
    pub fn advice(&self, check: Check, budget: f64) -> Advice {
        let records = self.colliders.iter().map(|collider| collider.provenance.as_ref());
        let cooked = records.collect::<Option<Vec<_>>>().and_then(|all| all.first().copied());
        let step = match cooked {
            _ if self.asset.has_adopted_colliders => {
                Step::CookInPlaceOfAdopted(self.first_cook(check))
            }
            Some(cooked) if cooked.authored => Step::MendInSource,
            Some(cooked) => self.for_cooked(check, budget, cooked),
            None => self.for_authored(check),
        };
        let needs_settings =
            !self.lacking(check, cooked.unwrap_or(&Provenance::default())).is_empty();
        Advice {
            step,
            belongs_in_project: needs_settings && self.budgets.by_check.contains_key(&check),
        }
    }

    /// The settings that suit the audit, for art that has had no cook.
    pub fn first_cook(&self, check: Check) -> Vec<Setting> {
        let mut settings = self.lacking(check, &Provenance::default());
        settings.extend((check == Check::DROP && !self.asset.is_robot).then_some(Setting::Dynamic));
        settings
    }

    /// A cook keeps authored colliders, but for those of a robot that fail. It leaves a robot's markers bare.
    fn for_authored(&self, check: Check) -> Step {
        let settings = self.first_cook(check);
        match (self.asset.is_robot, self.colliders.is_empty()) {
            (false, false) => Step::DeleteAndCook(self.name(), settings),
            (true, true) => Step::CookMarker(settings),
            _ => Step::Cook(settings),
        }
    }

    /// Of the colliders, if they are one node that holds no art.
    fn name(&self) -> Option<String> {
        let [collider] = self.colliders else { return None };
        let name = &self.asset.nodes[collider.node].name;
        (!name.is_empty() && self.asset.piece_at(collider.node).is_none()).then(|| name.clone())
    }

    fn for_cooked(&self, check: Check, budget: f64, cooked: &Provenance) -> Step {
        let lacking = self.lacking(check, cooked);
        let tolerance = self.tolerance_of_cook(check);
        if check == Check::OPENING && budget < tolerance && lacking.is_empty() {
            return Step::Reopen { limit: cooked.limit.clone().filter(|it| it != "shape") };
        }
        if let Some(limit) = cooked.limit.clone().filter(|_| check != Check::HULL_SIZE) {
            return Step::LiftLimit { limit, with: lacking };
        }
        if !lacking.is_empty() {
            return Step::MatchAudit(lacking);
        }
        match self.unheeded(check, cooked) {
            Some(setting) => Step::TellAudit(setting),
            None if check.is_sampled => Step::CookFiner { tolerance },
            None => Step::CookFromSource,
        }
    }

    /// In metres.
    fn tolerance_of_cook(&self, check: Check) -> f64 {
        Budgets::default().fit(check, self.colliders, self.diagonal)
    }

    /// What would give a cook the audit's terms.
    fn lacking(&self, check: Check, cooked: &Provenance) -> Vec<Setting> {
        let Budgets { ball, walker, .. } = *self.budgets;
        let is_tighter =
            |given: &Length| given.metres(self.diagonal) < self.tolerance_of_cook(check);
        let given = self.budgets.given(check).filter(|_| check.follows_tolerance());
        let lacks_track = self.is_track && !cooked.track;
        let settings = [
            (check == Check::HULL_SIZE).then(|| {
                Setting::HullVertices(self.budgets.own(check, USUAL_HULL_VERTICES).floor())
            }),
            given.filter(is_tighter).map(Setting::Tolerance),
            ball.filter(|_| lacks_track).map(|_| Setting::Track),
            ball.filter(|_| ball != cooked.ball || lacks_track).map(Setting::Ball),
            walker.filter(|_| walker != cooked.walker).map(Setting::Walker),
        ];
        settings.into_iter().flatten().collect()
    }

    /// What the cook was for, where an audit with a budget of its own gives no credit for that.
    fn unheeded(&self, check: Check, cooked: &Provenance) -> Option<Setting> {
        self.budgets.given(check)?;
        let ball = cooked.ball.filter(|_| self.budgets.ball.is_none()).map(Setting::Ball);
        ball.or(cooked.walker.filter(|_| self.budgets.walker.is_none()).map(Setting::Walker))
    }
}

//! Says how a cook would cure a failure, with the flags that it needs.
//!
//! A check gives what an artist would do by hand. That does not suit a collider which forge made, and a cook on
//! the same terms would only make it again. So this looks for what sets the audit's terms apart from the cook's.

use forge_asset::{Asset, Collider, Length, Provenance, Walker};

use crate::{Budgets, Check, Finding, Verdict};

/// As in a cook that names none. Every engine takes so many.
const USUAL_HULL_VERTICES: f64 = 32.0;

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
    /// Completes the `fix` of a failure.
    pub fn advise(&self, mut finding: Finding) -> Finding {
        if finding.verdict != Verdict::Fail {
            return finding;
        }
        let records = self.colliders.iter().map(|collider| collider.provenance.as_ref());
        let records: Option<Vec<&Provenance>> = records.collect();
        finding.fix = match records.as_deref() {
            _ if self.asset.has_adopted_colliders => {
                let command = self.command(finding.check);
                format!("{}, or run `{command}` on this model in place of --collider", finding.fix)
            }
            Some([cooked, ..]) if cooked.authored => {
                format!("{} in the source, or delete it there, and cook again", finding.fix)
            }
            Some([cooked, ..]) => self.for_cooked(&finding, cooked),
            _ => self.for_authored(&finding),
        };
        let cooked = records.and_then(|it| it.first().copied()).cloned().unwrap_or_default();
        let needs_flags = !self.lacking_flags(finding.check, &cooked).is_empty();
        if needs_flags && self.budgets.by_check.contains_key(&finding.check) {
            finding.fix += "; to last, such flags belong in forge.toml beside the budget";
        }
        finding
    }

    /// The cook that suits the audit, for art that has had none.
    pub fn command(&self, check: Check) -> String {
        let mut command = vec!["forge cook".to_owned()];
        command.extend(self.lacking_flags(check, &Provenance::default()));
        if check == Check::DROP && !self.asset.is_robot {
            command.push("--body dynamic".into());
        }
        command.join(" ")
    }

    fn for_authored(&self, finding: &Finding) -> String {
        let (fix, command) = (&finding.fix, self.command(finding.check));
        // A cook keeps authored colliders, but for those of a robot that fail. It leaves a robot's markers bare.
        match (self.asset.is_robot, self.colliders.is_empty()) {
            (false, false) => format!("{fix}, or delete {} and run `{command}`", self.name()),
            (true, true) => format!("{fix}, or run `{command}`, with --replace for a marker"),
            _ => format!("{fix}, or run `{command}`"),
        }
    }

    /// Of the colliders, if they are one node that holds no art.
    fn name(&self) -> &str {
        let [collider] = self.colliders else { return "it" };
        let name = &self.asset.nodes[collider.node].name;
        if name.is_empty() || self.asset.piece_at(collider.node).is_some() { "it" } else { name }
    }

    fn for_cooked(&self, finding: &Finding, cooked: &Provenance) -> String {
        let flags = self.lacking_flags(finding.check, cooked).join(" ");
        let is_closure = finding.check == Check::OPENING
            && finding.budget < self.tolerance_of_cook(finding.check);
        if is_closure && flags.is_empty() {
            let coarser = cooked
                .limit
                .as_ref()
                .filter(|it| *it != "shape")
                .map_or("a finer `tolerance`".into(), |it| format!("a higher `{it}`"));
            return format!(
                "cook it with {coarser}, or with --walker or --ball for what must pass; if it may be closed, waive it"
            );
        }
        if let Some(limit) = cooked.limit.as_ref().filter(|_| finding.check != Check::HULL_SIZE) {
            let with =
                if flags.is_empty() { String::new() } else { format!("with `{flags}`, and ") };
            return format!(
                "a limit held its cook back: cook it {with}without its `{limit}` setting"
            );
        }
        if !flags.is_empty() {
            return format!("its cook had other terms than this audit: cook it with `{flags}`");
        }
        if let Some(flag) = self.unheeded_flag(finding.check, cooked) {
            return format!(
                "its cook may be coarse where `{flag}` does not reach: give the audit that too, or cook without it"
            );
        }
        if !finding.check.is_sampled {
            return "the art or the collider was changed after the cook: cook it from its source"
                .into();
        }
        let tolerance = self.tolerance_of_cook(finding.check);
        let [finer, same] = [tolerance / 2.0, tolerance].map(typed);
        format!("cook it with `--tolerance {finer}`, and audit it with `--tolerance {same}`")
    }

    /// In metres.
    fn tolerance_of_cook(&self, check: Check) -> f64 {
        Budgets::default().fit(check, self.colliders, self.diagonal)
    }

    /// The flags that would give a cook the audit's terms.
    fn lacking_flags(&self, check: Check, cooked: &Provenance) -> Vec<String> {
        let Budgets { ball, walker, .. } = *self.budgets;
        let mut flags = Vec::new();
        if check == Check::HULL_SIZE {
            let most = self.budgets.own(check, USUAL_HULL_VERTICES).floor();
            flags.push(format!("--hull-vertices {most}"));
        }
        let is_tighter =
            |given: &Length| given.metres(self.diagonal) < self.tolerance_of_cook(check);
        let given = self.budgets.given(check).filter(|_| check.follows_tolerance());
        flags.extend(given.filter(is_tighter).map(|given| format!("--tolerance {given}")));
        if self.is_track && ball.is_some() && !cooked.track {
            flags.push("--shape track".into());
        }
        let lacks_ball = ball != cooked.ball || self.is_track && !cooked.track;
        flags.extend(ball.filter(|_| lacks_ball).map(ball_flag));
        flags.extend(walker.filter(|_| walker != cooked.walker).map(walker_flag));
        flags
    }

    /// What the cook was for, where an audit with a budget of its own gives no credit for that.
    fn unheeded_flag(&self, check: Check, cooked: &Provenance) -> Option<String> {
        self.budgets.given(check)?;
        let ball = cooked.ball.filter(|_| self.budgets.ball.is_none()).map(ball_flag);
        ball.or(cooked.walker.filter(|_| self.budgets.walker.is_none()).map(walker_flag))
    }
}

fn ball_flag(radius: f64) -> String {
    format!("--ball {radius}")
}

pub fn walker_flag(walker: Walker) -> String {
    let Walker { radius, height, step, slope } = walker;
    let mut flag = format!("--walker {radius}x{height}");
    if walker != Walker::new(radius, height, None, None) {
        flag += &format!(" --step-height {step} --max-slope {slope}");
    }
    flag
}

/// A length in metres, as one word for a command line.
fn typed(metres: f64) -> String {
    forge_asset::readable(metres).replace(' ', "")
}

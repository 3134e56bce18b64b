//! One seed: one random model through one shape, held to the oracle.

use std::cell::RefCell;
use std::fmt;

use fastrand::Rng;
use forge_asset::measure::track::Survey;
use forge_fixtures::Scene;
use forge_fixtures::oracle::{Colliders, Errors, File, Truth};
use forge_fixtures::random::{KINDS, Model};

use super::damage::Damage;
use crate::support::{Row, Run, Sandbox};

const SHAPES: [&str; 5] = ["auto", "mesh", "convex", "primitive", "track"];

/// So many seeds in a row try each kind of model through each shape, static and dynamic. Every third has a budget.
pub const COMBINATIONS: u64 = (2 * SHAPES.len() * KINDS) as u64;

/// What the oracle and the audit may differ by in rounding, as a share of the tolerance.
const ROUNDING: f64 = 1e-4;

/// The tolerances that a track is allowed where its ball cannot touch it.
const OFF_THE_LANE: f64 = 10.0;

/// How much deeper than `phantom` an overhang may fill the air.
const OVERHANG_RATIO: f64 = 1.05;

type Outcome<T = ()> = Result<T, String>;

pub struct Trial {
    pub sandbox: Sandbox,
    /// Those that have been run.
    pub commands: RefCell<Vec<String>>,
    model: Model,
    shape: &'static str,
    is_dynamic: bool,
    /// In metres.
    tolerance: f64,
    /// The flag of one, which takes the place of the tolerance.
    budget: Option<String>,
    random: Rng,
}

impl Trial {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let combination = (seed % COMBINATIONS) as usize;
        let shape = SHAPES[combination % SHAPES.len()];
        let is_dynamic = combination / SHAPES.len() % 2 == 1;
        let model = Model::new(combination / SHAPES.len() / 2, is_dynamic, &mut random);
        // From the default to twenty times that, evenly by ratio.
        let tolerance = 0.0025 * 20_f64.powf(random.f64()) * model.truth().art.diagonal();
        let budget = match shape {
            _ if !seed.is_multiple_of(3) => None,
            "mesh" => Some(format!("--triangles {}", random.usize(24..200))),
            "track" => None,
            _ => Some(format!("--hulls {}", random.usize(1..=12))),
        };
        let sandbox = Sandbox::with(&model.scene);
        Self {
            sandbox,
            commands: RefCell::default(),
            model,
            shape,
            is_dynamic,
            tolerance,
            budget,
            random,
        }
    }

    /// Returns the damage that the audit caught, if the cook gave colliders to damage.
    pub fn check(&self) -> Outcome<Option<Damage>> {
        let cook = self.forge(format!("cook model.glb -o out {}", self.flags()));
        let may_give_up = self.shape == "primitive" && self.model.is_curved;
        if cook.status != 0 && !(cook.status == 1 && may_give_up) {
            return Err(format!("the cook exits {}: {}", cook.status, cook.stderr));
        }
        let truth = self.model.truth();
        let cooked = self.sandbox.oracle("out/model.glb");
        let colliders = cooked.colliders();
        let errors = truth.errors(&colliders);
        let audit = self.audit("out");
        if self.budget.is_some() {
            self.holds_its_record(errors)?;
        } else if cook.status == 0 {
            self.holds_its_tolerance(&colliders, errors)?;
            if self.shape == "track" {
                self.passes(&self.forge("audit out --csv -".into()))?;
            } else {
                self.passes(&audit)?;
            }
        }
        self.bounds_hold(&audit, &colliders, errors)?;
        self.has_the_mass_of_the_union(&cooked)?;
        if cook.status != 0 || self.budget.is_some() {
            return Ok(None);
        }
        self.damage_fails(&truth).map(Some)
    }

    fn flags(&self) -> String {
        let body = if self.is_dynamic { "dynamic" } else { "static" };
        let goal = self.budget.clone().unwrap_or_else(|| format!("--tolerance {}", self.tolerance));
        let flags = format!("--shape {} --body {body} {goal}", self.shape);
        match self.shape {
            "track" => format!("{flags} --ball {}", self.ball()),
            _ => flags,
        }
    }

    fn forge(&self, args: String) -> Run {
        let args = format!("{args} --jobs 1");
        self.commands.borrow_mut().push(format!("forge {args}"));
        self.sandbox.forge(&args)
    }

    /// With a budget, so that the file has no say in what is measured.
    fn audit(&self, input: &str) -> Run {
        self.forge(format!("audit {input} --tolerance {} --csv -", self.tolerance))
    }

    /// The error that a cook with a budget found for itself.
    fn holds_its_record(&self, errors: Errors) -> Outcome {
        let colliders = self.sandbox.asset("out/model.glb").asset.colliders;
        let recorded = colliders.iter().filter_map(|it| it.provenance.as_ref()?.tolerance);
        let recorded = recorded.map(|it| it.metres(0.0)).fold(0.0, f64::max);
        match errors.worst() {
            worst if worst > recorded * (1.0 + ROUNDING) => {
                Err(format!("it records {recorded}, but is off by {worst}"))
            }
            _ => Ok(()),
        }
    }

    /// `filled` within the tolerance is air staying air.
    fn holds_its_tolerance(&self, colliders: &Colliders, errors: Errors) -> Outcome {
        let mut limit = self.tolerance * (1.0 + ROUNDING);
        if errors.worst() > limit && self.shape == "track" && self.has_a_lane() {
            self.holds_its_lanes(colliders, limit)?;
            limit *= OFF_THE_LANE;
        }
        match errors.named().into_iter().find(|&(_, value)| value > limit) {
            Some((check, value)) => Err(format!("the cook exits 0, but {check} is {value}")),
            None => Ok(()),
        }
    }

    /// Only the trim has the wider allowance. Where the ball rests, the art is within `limit` of the colliders.
    fn holds_its_lanes(&self, colliders: &Colliders, limit: f64) -> Outcome {
        let asset = self.sandbox.asset("model.glb");
        let survey = |piece| Survey::of(&[piece], self.ball()).ok();
        let rests = asset.pieces.iter().filter_map(survey).flat_map(|it| it.rests);
        match rests.map(|[_, contact]| colliders.distance(contact)).fold(0.0, f64::max) {
            gap if gap > limit => Err(format!("the cook exits 0, but a lane is {gap} off")),
            _ => Ok(()),
        }
    }

    fn has_a_lane(&self) -> bool {
        let run = self.forge(format!("measure model.glb --ball {} --csv -", self.ball()));
        run.rows_where("quantity", "lanes").iter().any(|row| row.number("value") > 0.0)
    }

    fn ball(&self) -> f64 {
        2.0 * self.tolerance
    }

    fn passes(&self, audit: &Run) -> Outcome {
        if audit.status == 0 {
            return Ok(());
        }
        let rows = audit.rows().into_iter().filter(|row| row.text("verdict") != "pass");
        let faults = rows.map(|row| ["check", "verdict", "value"].map(|c| row.text(c)).join(" "));
        let faults = Vec::from_iter(faults).join(", ");
        Err(format!("the cook exits 0, but its audit exits {}: {faults}", audit.status))
    }

    fn bounds_hold(&self, audit: &Run, colliders: &Colliders, errors: Errors) -> Outcome {
        for (check, sampled) in errors.named() {
            let rows = audit.rows_where("check", check);
            // Filled air in the open is the fault that `phantom` has reported, and gets no second row.
            let is_overhang = |row: &Row| {
                row.text("verdict") == "fail" && OVERHANG_RATIO * row.number("value") >= sampled
            };
            let phantom = audit.rows_where("check", "phantom");
            if check == "filled" && rows.is_empty() && phantom.iter().any(is_overhang) {
                continue;
            }
            let is_due = check != "filled" || colliders.has_solids();
            if is_due == rows.is_empty() {
                return Err(format!("the audit has {} rows of {check}", rows.len()));
            }
            let bound = rows.iter().map(|row| row.number("value")).fold(0.0, f64::max);
            if bound < sampled - ROUNDING * self.tolerance {
                return Err(format!(
                    "the bound on {check} is {bound}, under the oracle's {sampled}"
                ));
            }
        }
        Ok(())
    }

    fn has_the_mass_of_the_union(&self, cooked: &File) -> Outcome {
        if !self.is_dynamic {
            return Ok(());
        }
        let masses = cooked.masses();
        let [stated] = masses[..] else { return Err(format!("{} bodies", masses.len())) };
        match &self.model.mass {
            Some(union) => stated.compare(union),
            None if stated.is_positive() => Ok(()),
            None => Err(format!("a mass or an inertia is not positive: {stated:?}")),
        }
    }

    /// Tries a random kind of damage, or a shift where that kind does too little harm.
    fn damage_fails(&self, truth: &Truth) -> Outcome<Damage> {
        let mut random = self.random.clone();
        let cooked = Scene::from_glb(&self.sandbox.read("out/model.glb"));
        let chosen = Damage::ALL[random.usize(..Damage::ALL.len())];
        // A flat sheet has no hull, and a plug is static, which changes what some art means.
        let can_plug = !self.is_dynamic && !self.model.is_flat;
        let kinds = [chosen, Damage::Shift].into_iter();
        for damage in kinds.filter(|&damage| damage != Damage::Plug || can_plug) {
            for scene in damage.versions(&self.model.scene, &cooked, &mut random) {
                let colliders = File::read(&scene.glb()).colliders();
                let errors = truth.errors(&colliders);
                if errors.worst() >= 2.0 * self.tolerance {
                    self.sandbox.write("damaged.glb", scene.glb());
                    let outcome = self.is_caught(&colliders, errors);
                    return outcome.map(|()| damage).map_err(|why| format!("{damage:?}: {why}"));
                }
            }
        }
        Err("no damage reached twice the budget".into())
    }

    fn is_caught(&self, colliders: &Colliders, errors: Errors) -> Outcome {
        let audit = self.audit("damaged.glb");
        let fails = |check| {
            audit.rows_where("check", check).iter().any(|row| row.text("verdict") == "fail")
        };
        if audit.status != 1 || !errors.named().into_iter().any(|(check, _)| fails(check)) {
            return Err(format!("the audit exits {} and misses {errors:?}", audit.status));
        }
        self.bounds_hold(&audit, colliders, errors)
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}; {}", self.model.description, self.flags())
    }
}

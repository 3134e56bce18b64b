//! `convexity` and `hull_size`: whether an engine will make of a hull what its author drew.

use std::sync::Arc;

use forge_asset::{Collider, Hull, Shape, readable};
use forge_geometry::distance::{Exposure, Farthest, Precision, directed_hausdorff};
use forge_geometry::{Surface, greatest_stretch};
use glam::DAffine3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::advice::Case;
use crate::check::{Check, DefaultBudget, Prominence, Release, Unit};
use crate::finding::{Finding, Verdict};
use crate::inspection::Inspection;

impl Check {
    pub const CONVEXITY: Self = Self { family: "hulls", ..Self::new("convexity", Release(0, 1)) };
    pub const HULL_SIZE: Self = Self {
        family: "hulls",
        unit: Unit::Count("vertices"),
        budget: DefaultBudget::Own,
        prominence: Prominence::Last,
        ..Self::new("hull_size", Release(0, 1))
    };
}

/// PhysX and so Unreal take this many vertices.
const MOST_IN_UNREAL: f64 = 255.0;
/// This many make the 255 triangles that Unity takes, the least of any engine on the CPU.
const MOST_ELSEWHERE: f64 = 129.0;

/// Of a hull's diagonal: a twenty-fifth of the default tolerance.
const ROUNDING_SHARE: f64 = 1e-4;
const FIX: &str = "an engine will fill this hollow: split the mesh into convex parts";

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    // A robot's mesh is meant to collide as its hull, and MuJoCo, Bullet and Drake take hulls of any size.
    if inspection.asset.is_robot {
        return Vec::new();
    }
    let plainly_convex = match inspection.brief.measures_each_copy {
        true => FxHashMap::default(),
        false => plainly_convex(&inspection.asset.colliders),
    };
    let judge = |collider: &Collider| {
        let Shape::Hull(hull) = &collider.shape else { return Vec::new() };
        let subject = collider
            .owner
            .map_or_else(|| collider.label.clone(), |owner| inspection.asset.label(owner));
        let art = inspection.art_of(collider);
        let budgets = inspection.budgets_for(&subject, art);
        let bounds = hull.boundary.bounds().transformed(collider.world);
        let diagonal = art.map_or(bounds.diagonal(), |piece| piece.diagonal);
        let budget = budgets.fit(Check::CONVEXITY, &[collider], diagonal);

        let most = if collider.label.to_uppercase().starts_with("UCX_") {
            MOST_IN_UNREAL
        } else {
            MOST_ELSEWHERE
        };
        let most = budgets.own(Check::HULL_SIZE, most);
        let fix = "an engine will refuse or coarsen this hull: simplify it";
        let size = Finding::measured(
            &subject,
            Check::HULL_SIZE,
            hull.boundary.vertices.len() as f64,
            most,
            fix,
        );
        let size = Finding { point: Some(bounds.centre()), samples: 1, ..size };
        let carried_over = |found: &Farthest| {
            let value = found.bound * greatest_stretch(collider.world.matrix3);
            let point = collider.world.transform_point3(found.point);
            let finding = Finding::measured(&subject, Check::CONVEXITY, value, budget, FIX);
            Finding { point: Some(point), samples: found.patches, ..finding }
        };
        let convexity = plainly_convex.get(&Arc::as_ptr(hull).addr()).map(carried_over);
        let convexity = convexity.filter(|finding| finding.verdict == Verdict::Pass);
        let convexity = convexity.or_else(|| self::convexity(&subject, collider, hull, budget));
        let findings = convexity.into_iter().chain([size]);
        let node = collider.owner.unwrap_or(collider.node);
        let (asset, colliders) = (inspection.asset, &[collider]);
        let case = Case { asset, budgets: &budgets, colliders, diagonal, is_track: false };
        findings
            .map(|it| (node, Finding { context: collider.label.clone(), ..it.advised(&case) }))
            .collect()
    };
    Finding::worst_of_each(inspection.asset.colliders.par_iter().flat_map_iter(judge).collect())
}

/// By allocation: the hulls that have several instances and are as convex as rounding lets them be, each
/// measured once in its own axes.
fn plainly_convex(colliders: &[Collider]) -> FxHashMap<usize, Farthest> {
    let mut uses = FxHashMap::<usize, (&Hull, usize)>::default();
    for collider in colliders {
        if let Shape::Hull(hull) = &collider.shape {
            uses.entry(Arc::as_ptr(hull).addr()).or_insert((hull, 0)).1 += 1;
        }
    }
    let measured = |(address, (hull, _)): (usize, (&Hull, usize))| {
        let rounding = ROUNDING_SHARE * hull.boundary.bounds().diagonal();
        let found = concavity(hull, DAffine3::IDENTITY, rounding)?;
        (found.bound <= rounding).then_some((address, found))
    };
    uses.into_par_iter().filter(|(_, (_, count))| *count > 1).filter_map(measured).collect()
}

fn convexity(subject: &str, collider: &Collider, hull: &Hull, budget: f64) -> Option<Finding> {
    let found = concavity(hull, collider.world, budget)?;
    let finding = Finding::measured(subject, Check::CONVEXITY, found.bound, budget, FIX);
    Some(Finding { point: Some(found.point), samples: found.patches, ..finding })
}

/// How far the hull lies from the mesh that it is made of. `None` for a hull of bare points.
fn concavity(hull: &Hull, world: DAffine3, budget: f64) -> Option<Farthest> {
    let written =
        Some(Surface::new(hull.written.placed(world))).filter(|written| !written.is_empty())?;
    let boundary: Vec<_> = hull.boundary.placed(world).collect();
    Some(directed_hausdorff(&boundary, &written, &Exposure::ALL, Precision { budget, slack: 0.0 }))
}

/// A concave mesh that makes `phantom` fail is that finding's cause, and not a second fault.
pub fn fold_into_phantom(findings: &mut Vec<Finding>) {
    let fails = |finding: &Finding, check: Check| {
        finding.check == check && finding.verdict == Verdict::Fail
    };
    for concave in
        findings.extract_if(.., |finding| fails(finding, Check::CONVEXITY)).collect::<Vec<_>>()
    {
        match findings.iter_mut().find(|f| fails(f, Check::PHANTOM) && f.subject == concave.subject)
        {
            Some(phantom) => phantom.add_context(&format!(
                "{} is marked convex, but is concave by {}",
                concave.context,
                readable(concave.value.unwrap_or_default())
            )),
            None => findings.push(concave),
        }
    }
}

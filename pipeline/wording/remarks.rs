//! The notes, warnings and shortfalls of a cook.

use forge_asset::{readable, readable_area, readable_mass};
use forge_cook::remark::{Change, Miss, Note, Remark, Shortfall, Warning, WorstPlace};
use forge_cook::{Clearance, Cooked, Limit};

use super::products;
use crate::remedies;

pub struct Said {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub shortfalls: Vec<String>,
}

impl Said {
    pub fn of(cooked: &Cooked) -> Self {
        let notes = products::describe(&cooked.products)
            .into_iter()
            .chain(cooked.notes.iter().map(note_on));
        let named = |Remark { subject, what }: &Remark<Shortfall>| match subject {
            Some(subject) => format!("{subject}: {}", shortfall(what)),
            None => shortfall(what),
        };
        let mut shortfalls = Vec::from_iter(cooked.shortfalls.iter().map(named));
        shortfalls.dedup();
        Self {
            notes: notes.collect(),
            warnings: cooked.warnings.iter().map(warning).collect(),
            shortfalls,
        }
    }
}

fn note_on(Remark { subject, what }: &Remark<Note>) -> String {
    let is_heading = matches!(
        what,
        Note::GarmentUnchanged { .. } | Note::GarmentFitted { .. } | Note::GarmentChanged(_)
    );
    match subject {
        Some(subject) if is_heading => format!("{subject}: {}", note(what)),
        Some(subject) => format!("{subject} {}", note(what)),
        None => note(what),
    }
}

/// It follows the name of its subject.
fn note(note: &Note) -> String {
    let change_of_area = |sunk: &[f64; 2]| sunk.map(readable_area).join(" → ");
    match note {
        Note::Animated => "is animated, so it is kinematic".into(),
        Note::AnimatedWithinDynamicBody => {
            "is animated within a dynamic body, and is cooked at rest".into()
        }
        Note::SkinnedOrMorphed => "is skinned or morphed, and is cooked at rest".into(),
        Note::KeepsAuthoredMass => "keeps the mass of its authored body".into(),
        Note::KeepsAuthoredCollider { ignores_rules: false } => {
            "keeps its authored collider".into()
        }
        Note::KeepsAuthoredCollider { ignores_rules: true } => {
            "keeps its authored collider, which the rules do not change".into()
        }
        Note::AuthoredColliderInBody(kind) => {
            format!("keeps its authored collider, in a {} body", kind.name())
        }
        Note::ConcaveColliderReplaced => {
            "has a concave collider, which no dynamic body can hold, so it gets convex parts".into()
        }
        Note::NoArea => "has no triangle with area, so it gets no collider".into(),
        Note::CoarserLevels(count) => {
            format!("{count} of the meshes are coarser levels of detail, and get no collider")
        }
        Note::StairsTooSteep { degrees } => format!(
            "keeps its steps: at {degrees:.0}° a ramp would be too steep for the walker; raise max_slope"
        ),
        Note::Ramps(0) => "no flight of stairs became a ramp; if it has any, check its unit and its up axis".into(),
        Note::Ramps(count) => format!("{count} of the flights of stairs became ramps"),
        Note::NoColliderByRules => "it gets no collider, as the rules say".into(),
        Note::Rewritten { target, extensions } => {
            format!("rewritten so that {} does not need {}", target.name(), extensions.join(", "))
        }

        Note::SharesSubstance => {
            "shares its parts between meshes, so all have the largest one's friction and layers"
                .into()
        }
        Note::Merged { pieces } => format!("{pieces} pieces into one collider"),
        Note::LanesMayTurnOver => "can turn its lanes over, so it is tight all over".into(),
        Note::NoLane => "has no lane, so it is tight all over".into(),
        Note::TooLargeForLanes => {
            "is too large to search for the lanes of so small a ball, so it is tight all over"
                .into()
        }
        Note::ProvenError { worst, mean } => {
            let mean = mean.map(|mean| format!(", and a mean error of {}", readable(mean)));
            format!("has a proven error of {}{}", readable(*worst), mean.unwrap_or_default())
        }
        Note::PoorFit => {
            "is off by over a tenth of its size; a higher budget would fit it better".into()
        }
        Note::MoreTrianglesThanArt { colliders, art } => format!(
            "its colliders have more triangles than its art, {colliders} to {art}, mostly since a sheet that is drawn from both sides \
             needs both windings. A rule with `collider = false` for leaves and trim, a wider `--tolerance` or `--triangles` lightens them"
        ),
        Note::FloorsMissed(error) => {
            format!("has floors that its convex parts miss by {}", readable(*error))
        }
        Note::CutBackFor(clearance) => {
            format!("sticks out of its parts where they were cut back for {}", visitor(*clearance))
        }
        Note::Thickened => "has flat parts, which are thickened behind their faces".into(),
        Note::Slabs => "is made of thin slabs, one for each flat patch, since solid parts do not fit it".into(),
        Note::SealedCavity => {
            "has a sealed cavity, which its shapes may fill; it weighs nothing".into()
        }
        Note::GivesUpTopology { triangles } => format!(
            "gives up some of its holes, islands or borders to fit in {triangles} triangles"
        ),
        Note::WalkerMaySink { triangles } => format!(
            "lets the walker sink in by over half its radius to fit in {triangles} triangles, so it may get through where the art stops it"
        ),

        Note::JoinedWith { meshes } => format!("is one body with {meshes} more of the meshes"),
        Note::Weighs { kilograms, is_shell } => {
            let how = if *is_shell { ", as a thin shell, since it is open" } else { "" };
            format!("weighs {}{how}", readable_mass(*kilograms))
        }
        Note::SeveralMasses { greatest } => format!(
            "is given several masses for its one body, and gets the greatest, {greatest} kg"
        ),
        Note::ManyParts { count, usual, others } => {
            let others = (*others > 0)
                .then(|| format!(", and {others} more of the bodies have over {usual}"));
            format!(
                "has {count} convex parts{}. An engine tests each part that is near a contact, so that can cost {} times what 8 parts do; \
                 `--hulls 8` makes the best 8, and `forge measure --curve` gives the error of each number",
                others.unwrap_or_default(),
                count / 8
            )
        }

        Note::KeepsAuthoredHitboxes => "keeps its authored hitboxes".into(),
        Note::Ragdoll { bodies, kilograms, is_humanoid } => {
            let limits =
                if *is_humanoid { "a human's limits" } else { "limits from its animations" };
            format!("is a ragdoll of {bodies} bodies and {kilograms:.1} kg, with {limits}")
        }
        Note::HitboxError { missing, phantom } => {
            let place = |WorstPlace { distance, bone, moment }: &WorstPlace| {
                format!("{} at {bone}, {moment}", readable(*distance))
            };
            format!(
                "sticks out of its hitboxes by up to {}; they stand off it by up to {}",
                place(missing),
                place(phantom)
            )
        }

        Note::NothingToFit => {
            "no hair or cloth swings against a body, so there is nothing to fit".into()
        }
        Note::GarmentUnchanged { sunk } => {
            format!("sunk area {}; left as it was", readable_area(*sunk))
        }
        Note::GarmentFitted { sunk, sunk_in_clips, liveliness } => {
            let in_clips =
                sunk_in_clips.map(|sunk| format!(", and {} in the clips", change_of_area(&sunk)));
            format!(
                "sunk area {} in unseen motions{}; sway {:.2}, jitter {:.2}",
                change_of_area(sunk),
                in_clips.unwrap_or_default(),
                liveliness.sway,
                liveliness.jitter
            )
        }
        Note::GarmentChanged(changes) => Vec::from_iter(changes.iter().map(change)).join("; "),
        Note::SpringColliders([before, after]) => format!("colliders {before} → {after}"),

        Note::Marker => {
            "is left as it is, since its art is only a marker; --replace cooks it".into()
        }
        Note::LinksKept(count) => format!("{count} of the links keep their authored shapes"),
        Note::LinksBare(links) => format!(
            "these links stay without collision, as their author left them, unless you pass --replace: {}",
            links.join(", ")
        ),
        Note::Excluded(pairs) => {
            let pairs = Vec::from_iter(pairs.iter().map(|pair| pair.join(" and "))).join("; ");
            format!("contact is excluded between links that overlap at their joint: {pairs}")
        }
        Note::Twin { of, error } => {
            let error = error.map(|error| format!(", with a proven error of {}", readable(error)));
            format!("has the parts of {of}, whose art is the same or mirrored{}", error.unwrap_or_default())
        }
        Note::PadsFlattened { error } => {
            format!("keeps its flat faces in place, which raises its error to {}", readable(*error))
        }
        Note::FitsClosely { other, gap } => format!(
            "lies {} from {other}; for parts that fit anywhere as the art does, cook both with --tolerance {}",
            readable(*gap),
            readable(gap / 2.0).replace(' ', "")
        ),
        Note::SpheresMayOverlap => {
            "the spheres of neighbouring links may overlap; a planner or a simulator must leave such pairs out".into()
        }
        Note::CutBack { neighbours, error } => {
            let error =
                error.map(|error| format!(", which raises its error to {}", readable(error)));
            format!(
                "is cut back so as not to touch {}{}",
                neighbours.join(", "),
                error.unwrap_or_default()
            )
        }
    }
}

fn change(change: &Change) -> String {
    match change {
        Change::CollidersAdded(count) => format!("colliders added: {count}"),
        Change::CollidersUnlinked(count) => format!("the author's colliders unlinked: {count}"),
        Change::HitRadii => "hit radii changed".into(),
        Change::Reweighted { vertices, toward } if toward.is_empty() => {
            format!("{vertices} vertices reweighted")
        }
        Change::Reweighted { vertices, toward } => {
            format!("{vertices} vertices reweighted, toward {}", toward.join(", "))
        }
        Change::JointsAdded { count, on } => format!("{count} joints added, on {}", on.join(", ")),
        Change::Center => "its center is the hips".into(),
        Change::Stiffness { factor } => format!("{factor:.1} times its stiffness"),
        Change::Drag { added } => format!("{added:+.2} to its drag"),
    }
}

fn warning(warning: &Warning) -> String {
    match warning {
        Warning::OfFormat(text) => text.clone(),
        Warning::LicenceForbidsChanges { field } => format!("its licence forbids changes: {field}; get its author's leave before you use the cooked copy"),
        Warning::NoVisibleMesh => "it gets no collider, since no scene of it shows a mesh with area".into(),
        Warning::UnreadableInGodot { extensions } => format!("Godot cannot read {}; for Godot, cook with --target godot", extensions.join(", ")),
        Warning::PassageSearchStopped { segments } => format!("the search for narrow passages stopped after {segments} segments, so a collider may stop the ball in others; lower the tolerance"),
        Warning::TooManyNodes { most } => format!("it has over {most} nodes now, which is too many to audit; split it, or use --merge"),
        Warning::NoJointsInGodot => "Godot reads no joints from a file, so it gets hitboxes; make the ragdoll with Create Physical Skeleton".into(),
        Warning::RobotKeepsSubstance => "a robot keeps its own masses, friction and layers, whatever the rules say".into(),
    }
}

/// Without its subject.
pub fn shortfall(shortfall: &Shortfall) -> String {
    let figures =
        |miss: &Miss| format!("{}, not {}", readable(miss.error), readable(miss.tolerance));
    match shortfall {
        Shortfall::Failed(error) => format!("{error}{}", remedies::of_cook(error)),
        Shortfall::Parts { count, miss, clearance, limit } => {
            let advice = match limit {
                Some(Limit::Hulls) => "raise --hulls or the tolerance",
                Some(Limit::Spheres) => "raise --spheres or the tolerance",
                Some(_) => "raise --max-hulls or the tolerance",
                None => "to hold that would take thousands, so raise the tolerance or use --hulls",
            };
            let clear = (!clearance.is_empty())
                .then(|| format!(" keep out of {}'s way and", visitor(*clearance)));
            format!(
                "{count} convex parts{} reach an error of {}; {advice}",
                clear.unwrap_or_default(),
                figures(miss)
            )
        }
        Shortfall::Triangles { count, miss } => format!(
            "{count} triangles reach an error of {}; raise --triangles or the tolerance",
            figures(miss)
        ),
        Shortfall::TooFewTriangles { count } => {
            format!(
                "it takes {count} triangles to face every way that its art does; raise --triangles"
            )
        }
        Shortfall::FloorsOverBudget { count } => {
            format!("{count} triangles cannot keep the walker's floors exact; raise --triangles")
        }
        Shortfall::BlocksPassage { clearance, point, limit } => {
            let advice = match limit {
                Some(Limit::Triangles) => "raise --triangles",
                Some(Limit::Hulls) => "raise --hulls",
                Some(Limit::Spheres) => "raise --spheres",
                Some(_) => "allow more parts with --max-hulls, or use --shape mesh",
                None => "lower the tolerance, or use --shape mesh",
            };
            let [x, y, z] = point.to_array();
            format!(
                "its collider stops {} at ({x:.3}, {y:.3}, {z:.3}), where the art lets it pass; {advice}",
                visitor(*clearance)
            )
        }
        Shortfall::Leaks { point, limit } => {
            let advice = advice_for_walker(*limit);
            let [x, y, z] = point.to_array();
            format!(
                "its collider lets the walker through at ({x:.3}, {y:.3}, {z:.3}), where the art stops it; {advice}"
            )
        }
        Shortfall::FalseStep { point, height, limit } => {
            let advice = advice_for_walker(*limit);
            let [x, y, z] = point.to_array();
            format!(
                "its collider has a step of {} at ({x:.3}, {y:.3}, {z:.3}) that the art does not have; {advice}",
                readable(*height)
            )
        }
        Shortfall::Rounding(miss) => format!(
            "in f32, its collider is off by {}; raise the tolerance, or move the mesh nearer its origin",
            figures(miss)
        ),
        Shortfall::NoSkin => "no bone moves any of its skin".into(),
        Shortfall::Hitboxes { miss, limit } => {
            let or_hulls = if limit.is_some() { " or --hulls" } else { "" };
            format!("its hitboxes are off by {}; raise the tolerance{or_hulls}", figures(miss))
        }
        Shortfall::TooManySpringColliders { count, most } => format!(
            "it has {count} colliders, not {most}, since springs that are not fitted need theirs; raise --colliders"
        ),
        Shortfall::WorseThanSource { colliders, motion } => format!(
            "with {colliders} colliders it clips more than its source in {motion}; raise --colliders"
        ),
        Shortfall::CutBack { neighbours, error } => format!(
            "it is cut back so as not to touch {}, and so is off by {}; raise the tolerance, or exclude that contact",
            neighbours.join(", "),
            readable(*error)
        ),
        Shortfall::CutOpen { neighbours, by } => format!(
            "it is cut back so as not to touch {}, and so its art sticks out by {}; raise --hulls, or exclude that contact",
            neighbours.join(", "),
            readable(*by)
        ),
        Shortfall::Touches { link } => format!(
            "it now touches {link}, as one lies within the other; exclude that contact, or give one `collider = false`"
        ),
    }
}

fn visitor(clearance: Clearance) -> &'static str {
    match (clearance.ball, clearance.walker) {
        (Some(_), Some(_)) => "the ball or the walker",
        (Some(_), None) => "the ball",
        (None, _) => "the walker",
    }
}

fn advice_for_walker(limit: Option<Limit>) -> &'static str {
    match limit {
        Some(Limit::Triangles) => "raise --triangles",
        _ => "lower the tolerance, or use --shape mesh",
    }
}

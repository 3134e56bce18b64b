//! Tells art from collision: by `contype` and `conaffinity`, and then by group.

use std::collections::BTreeSet;

use crate::robot::{Geom, Link};

/// MuJoCo's viewer hides this group and those after it.
const FIRST_HIDDEN_GROUP: i64 = 3;

pub fn assign(links: &mut [Link]) {
    // robosuite keeps its collision geoms in group 0, which the viewer shows.
    let mut collision_groups = BTreeSet::new();
    let mut art_groups = BTreeSet::new();
    for link in links.iter_mut() {
        let has_own = assign_by_masks(link) || assign_by_groups(link);
        let own_groups = BTreeSet::from_iter(link.art().map(group));
        link.geoms
            .iter_mut()
            .for_each(|it| it.is_drawn = is_shown(it) && own_groups.contains(&group(it)));
        for geom in link.geoms.iter().filter(|geom| has_own && !geom.is_ground()) {
            if geom.is_art { &mut art_groups } else { &mut collision_groups }.insert(group(geom));
        }
    }
    let is_for_collision =
        |geom: &Geom| collision_groups.contains(&group(geom)) && !art_groups.contains(&group(geom));
    // What is drawn and collides too, where a link has nothing else to show, is its own art.
    for link in links.iter_mut().filter(|link| link.art().next().is_none()) {
        for geom in &mut link.geoms {
            geom.is_art = is_shown(geom) && !is_for_collision(geom);
        }
    }
}

/// Returns whether the link has art that does not collide.
fn assign_by_masks(link: &mut Link) -> bool {
    let has_shown = link.geoms.iter().any(|geom| !geom.is_collision && is_shown(geom));
    for geom in link.geoms.iter_mut().filter(|geom| !geom.is_collision) {
        geom.is_art = if has_shown { is_shown(geom) } else { !is_clear(geom) };
    }
    link.art().next().is_some()
}

/// Groups 1 and 2 are for art, where a link has others too. Returns whether it has both.
fn assign_by_groups(link: &mut Link) -> bool {
    let is_visual = |geom: &Geom| is_shown(geom) && group(geom) > 0;
    let has_both = link.solids().any(is_visual) && !link.solids().all(is_visual);
    link.geoms.iter_mut().for_each(|geom| geom.is_art = has_both && is_visual(geom));
    has_both
}

fn group(geom: &Geom) -> i64 {
    geom.settings.number("group").ok().flatten().unwrap_or_default() as i64
}

fn is_clear(geom: &Geom) -> bool {
    geom.colour.is_some_and(|[.., alpha]| alpha == 0.0)
}

fn is_shown(geom: &Geom) -> bool {
    group(geom) < FIRST_HIDDEN_GROUP && !is_clear(geom)
}

//! A character takes the same walks on a level's art and on the surface that was cooked for it.

use forge_fixtures::levels;
use glam::DVec3;
use serde::Deserialize;

use super::harness::{BACK_ENDS, godot, settings};
use crate::support::Sandbox;

const RADIUS: f64 = 0.3;

#[derive(Deserialize)]
struct Outcome {
    art: Walks,
    colliders: Walks,
}

#[derive(Deserialize)]
struct Walks {
    walks: Vec<Walk>,
}

#[derive(Debug, Deserialize)]
struct Walk {
    end: [f64; 3],
    met_wall: bool,
    is_snagged: bool,
}

#[test]
fn walks_end_within_a_radius_wherever_the_art_does_not_snag() {
    let project = Sandbox::with(&levels::corridor(4));
    project.cook("--walker 0.3x1.7");
    project.write("walks.gd", include_str!("walks.gd"));
    for back_end in BACK_ENDS {
        project.write("project.godot", settings(back_end));
        let pace = ["--fixed-fps", "60", "--quit-after", "1000"];
        let run = godot(
            &project,
            &[&pace[..], &["--script", "walks.gd", "--", "out/model.glb", "300"]].concat(),
        );
        let printed = run.stdout.lines().find(|line| line.starts_with('{'));
        let Outcome { art, colliders } = serde_json::from_str(printed.expect(&run.stderr)).unwrap();

        let pairs = Vec::from_iter(art.walks.iter().zip(&colliders.walks));
        let along_walls = pairs.iter().filter(|(on_art, _)| on_art.met_wall && !on_art.is_snagged);
        assert!(pairs.len() == 300 && along_walls.count() > 30, "{back_end}");
        for (on_art, on_colliders) in pairs {
            let [drawn, made] = [on_art.end, on_colliders.end].map(DVec3::from);
            assert!(
                on_art.is_snagged || drawn.distance(made) <= RADIUS,
                "{back_end}: {on_art:?} {on_colliders:?}"
            );
            assert!(
                drawn.y < 0.0 || made.y > 0.0,
                "{back_end}: it left the level: {on_art:?} {on_colliders:?}"
            );
        }
    }
}
